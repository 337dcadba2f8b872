"""The default scheme: fields summed from turned and shifted copies of one Green's function."""

import numpy as np

from scf_editor.fields.gaps import facing_pairs, twins
from scf_editor.fields.green import green_function, pair_affinities
from scf_editor.fields.summary import Layer, Summary
from scf_editor.fields.tiles import TILE, Tolerance, lay_copies, near_band, render_band
from scf_editor.geometry import Grid, Role
from scf_editor.kernels import parallel_map
from scf_editor.progress import Progress, no_progress

_NEGLIGIBLE, _FAINT = 1e-7, 3e-5  # the two errors of a `Tolerance`, as shares of a typical completion's peak
_LAYER_ROLES = {"source": Role.SOURCE, "sink": Role.SINK, "completion": Role.AUTO}


class ExactSolver:
    """Fields on any grid, for keypoints anywhere. Values are per grid cell."""

    def __init__(
        self, keypoints: np.ndarray, roles: np.ndarray, grid: Grid, sigma: float, tau: float, bins: int
    ) -> None:
        self._keypoints, self._roles, self._grid, self._bins = grid.locate(keypoints), roles, grid, bins
        corners = np.vstack([self._keypoints[:, :2], (0, 0), (grid.width, grid.height)])
        self._walk = (sigma * np.sqrt(grid.step), tau / grid.step, bins, float(np.hypot(*np.ptp(corners, axis=0))))

    def volume(self, layer: Layer, progress: Progress = no_progress) -> np.ndarray:
        """H x W x bins."""
        volume = np.zeros((self._grid.height, self._grid.width, self._bins), np.float32)
        self._render(layer, volume, np.zeros((3, 0, 0), np.float32), progress)
        return volume

    def summary(self, layer: Layer, progress: Progress = no_progress) -> Summary:
        """The same reduced over orientation, without ever holding the volume."""
        planes = np.zeros((3, self._grid.height, self._grid.width), np.float32)
        self._render(layer, np.zeros((0, 0, 0), np.float32), planes, progress)
        return Summary(*planes)

    def affinities(self, progress: Progress = no_progress) -> np.ndarray:
        """N x N: each keypoint's source field at each other keypoint."""
        green, everyone = green_function(*self._walk), np.arange(len(self._keypoints))
        result = np.empty((len(everyone), len(everyone)), np.float32)
        for source in everyone:
            result[source] = pair_affinities(green, self._keypoints, np.full_like(everyone, source), everyone)
            progress(source / len(everyone))
        pairs = twins(self._keypoints)
        result[pairs, pairs[:, ::-1]] = 0
        return result

    def _render(self, layer: Layer, volume: np.ndarray, planes: np.ndarray, progress: Progress) -> None:
        green = green_function(*self._walk)
        peak = float(green.ceiling[0, 0])
        if layer == "completion":
            typical = pair_affinities(green, self._keypoints, *facing_pairs(self._keypoints, self._roles))
            scale = peak * float(np.median(typical)) if len(typical) else 0.0
        else:
            scale = peak * _NEGLIGIBLE  # kept finer, because a far tail can be one factor of a strong product
        reach = green.radius_at(_NEGLIGIBLE * scale / (max(peak, 1e-30) if layer == "completion" else 1))
        tolerance = Tolerance(_NEGLIGIBLE * scale, _FAINT * scale, reach)
        wanted = int(_LAYER_ROLES[layer])
        taking_part = self._roles & wanted > 0
        copies = lay_copies(self._keypoints[taking_part], self._roles[taking_part] & wanted, *self._walk[:3])
        height, width = self._grid.height, self._grid.width

        def render(top: int) -> None:
            progress(top / height)
            nearby, bottom = near_band(copies, top, reach), min(top + TILE, height)
            render_band(green, copies, nearby, wanted, tolerance, top, bottom, width, volume, planes)

        parallel_map(render, range(0, height, TILE))
