"""A solution's fields on a grid, in units of image pixels whatever the grid's step."""

from typing import NamedTuple

import numpy as np

from scf_editor.contours.analysis import Cluster
from scf_editor.fields.exact import ExactSolver
from scf_editor.fields.summary import FIELDS, Layer, Summary
from scf_editor.geometry import Grid, Keypoint, Role, keypoint_arrays
from scf_editor.gui.solution import Solution
from scf_editor.masks import Window
from scf_editor.progress import Progress

_DRAFT_BINS = 24


class Scene(NamedTuple):
    """The keypoints whose fields are shown together, and their walk."""

    keypoints: np.ndarray
    roles: np.ndarray
    sigma: float
    tau: float
    bins: int
    gap: float

    @classmethod
    def of(cls, solution: Solution, cluster: Cluster) -> "Scene":
        table, roles = keypoint_arrays([solution.keypoints[index] for index in cluster.indices])
        return cls(table, roles, cluster.sigma, cluster.tau, solution.document.settings.bins, cluster.gap)

    def solver(self, grid: Grid) -> ExactSolver:
        return ExactSolver(self.keypoints, self.roles, grid, self.sigma, self.tau, self.bins)

    def summary(self, layer: Layer, grid: Grid, orientation: float | None, draft: bool, progress: Progress) -> Summary:
        """Given an orientation, the density is that of its bin alone. Otherwise a draft makes do with fewer bins."""
        bins = min(self.bins, _DRAFT_BINS) if draft and orientation is None else self.bins
        if orientation is None:
            summary = self._replace(bins=bins).solver(grid).summary(layer, progress)
        else:
            volume = self.solver(grid).volume(layer, progress)
            summary = Summary.of(volume)._replace(density=volume[..., round(orientation * self.bins / 360) % self.bins])
        scale = np.float32(bins / self.bins / grid.step**2 if layer == "completion" else 1 / grid.step)
        return Summary(summary.density * scale, summary.theta_star, summary.magnitude * scale)


def scenes(solution: Solution, selected: tuple[Keypoint, ...] = ()) -> list[Scene]:
    """One for each cluster. A lone selected keypoint meets all the others; several meet only each other."""
    result = []
    for cluster in solution.clusters:
        scene = Scene.of(solution, cluster)
        chosen = np.array([solution.keypoints[index] in selected for index in cluster.indices])
        if len(selected) == 1 and chosen.any():
            own = Role.SINK if selected[0].role == Role.SINK else Role.SOURCE
            roles = np.where(chosen, own, scene.roles & ~own)
            result.append(scene._replace(keypoints=scene.keypoints[roles > 0], roles=roles[roles > 0]))
        elif chosen.any():
            result.append(scene._replace(keypoints=scene.keypoints[chosen], roles=scene.roles[chosen]))
        elif not selected:
            result.append(scene)
    return result


def step_for(pixels: float, cells: float) -> float:
    """The step that covers an area with at most so many cells. Few steps occur, so their tables get reused."""
    return float(2 ** (np.ceil(2 * np.log2(max(pixels / cells, 1))) / 4))


def grid_over(window: Window, step: float) -> Grid:
    """Its cells stay in place as the window moves."""
    (top, bottom), (left, right) = ((int(side.start / step), int(np.ceil(side.stop / step))) for side in window)
    return Grid(bottom - top, right - left, (left + 0.5) * step - 0.5, (top + 0.5) * step - 0.5, step)


def probe(solution: Solution, selected: tuple[Keypoint, ...], point: np.ndarray) -> dict[Layer, np.ndarray]:
    """Each field at one pixel, by orientation bin: the values that an export holds there."""
    values = {layer: np.zeros(solution.document.settings.bins, np.float32) for layer in FIELDS}
    for scene in scenes(solution, selected):
        solver = scene.solver(Grid(1, 1, *point))
        for layer in FIELDS:
            values[layer] += solver.volume(layer)[0, 0]
    return values
