"""One hole's field under other walks, and under both schemes, as small pictures."""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from scf_editor import solving
from scf_editor.colours import draw_paths, heat_picture
from scf_editor.contours.analysis import Cluster
from scf_editor.fields.field import CompletionField
from scf_editor.geometry import Grid
from scf_editor.gui.sampling import Scene
from scf_editor.gui.solution import Solution
from scf_editor.masks import window_round
from scf_editor.progress import Progress, portion
from scf_editor.settings.completion import MAX_SIGMA, MAX_TAU

SIGMA_FACTORS, TAU_FACTORS = (0.25, 0.5, 1, 2, 4), (0.25, 1, 4)
_SHEET_CELLS, _SCHEME_CELLS = 160, 256


class Tile(NamedTuple):
    sigma: float
    tau: float
    picture: np.ndarray


class Schemes(NamedTuple):
    """Both fields on one grid of `step` pixels, and the total variation between their shares of density."""

    exact: np.ndarray
    paper: np.ndarray
    step: float
    difference: float


def contact_sheet(solution: Solution, cluster: Cluster, side: int, progress: Progress) -> list[Tile]:
    """Row by row, tau growing downward and sigma to the right, with the curves that each walk would give."""
    scene = Scene.of(solution, cluster)
    tiles: list[Tile] = []
    grid = _square(scene, _SHEET_CELLS)
    for tau_factor, sigma_factor in product(TAU_FACTORS, SIGMA_FACTORS):
        done = len(tiles) / (len(TAU_FACTORS) * len(SIGMA_FACTORS))
        report = portion(progress, done, done)
        sigma, tau = (
            float(f"{min(scene.sigma * sigma_factor, MAX_SIGMA):.3g}"),
            float(f"{min(scene.tau * tau_factor, MAX_TAU):.3g}"),
        )
        density = scene._replace(sigma=sigma, tau=tau).solver(grid).summary("completion", report).density
        document = replace(solution.document, settings=solution.document.settings.replace(sigma=sigma, tau=tau))
        curves = solving.solve(document, solution.analysis, report)[1].curves
        picture = cv2.resize(heat_picture(density), (side, side))
        cells = [(curve.points - (grid.x, grid.y)) / grid.step for curve in curves]
        draw_paths(picture, [(points + 0.5) * side / grid.width - 0.5 for points in cells])
        tiles.append(Tile(sigma, tau, picture))
    return tiles


def both_schemes(solution: Solution, cluster: Cluster, progress: Progress) -> Schemes:
    """On the image's own pixels round the keypoints, or on a coarser grid if those are too many to step."""
    scene, settings = Scene.of(solution, cluster), solution.document.settings
    shape = solution.document.shape
    rows, columns = window_round(scene.keypoints[:, :2], 0.6 * scene.gap + 8, shape)
    if max(shape) <= _SCHEME_CELLS:
        rows, columns = np.s_[0 : shape[0], 0 : shape[1]]
    step = -(-max(rows.stop - rows.start, columns.stop - columns.start) // _SCHEME_CELLS)
    grid = Grid.covering(columns.start, rows.start, columns.stop, rows.stop, step)
    walk = {"sigma": min(scene.sigma * step**0.5, MAX_SIGMA), "tau": scene.tau / step}
    exact, paper = (
        CompletionField(
            grid.locate(scene.keypoints), scene.roles, grid[:2], settings.replace(scheme=s, **walk), p
        ).density
        for s, p in (("exact", portion(progress, 0, 0.02)), ("paper", progress))
    )
    shares = [density / max(float(density.sum()), 1e-37) for density in (exact, paper)]
    return Schemes(heat_picture(exact), heat_picture(paper), step, float(np.abs(shares[0] - shares[1]).sum() / 2))


def _square(scene: Scene, cells: int) -> Grid:
    low, high = scene.keypoints[:, :2].min(axis=0), scene.keypoints[:, :2].max(axis=0)
    step = (float((high - low).max()) + 0.6 * scene.gap + 8) / cells
    x, y = (low + high) / 2 - step * (cells - 1) / 2
    return Grid(cells, cells, x, y, step)
