"""The visible image round one hole, analysed at the hole's scale and a tile at a time."""

from functools import lru_cache

import numpy as np

from scf_editor.contours.appearance import Appearance, appearance
from scf_editor.contours.edges import BLURS, CHANNELS, EdgeMap, edge_map
from scf_editor.contours.fragments import trace_fragment
from scf_editor.contours.holes import Hole
from scf_editor.contours.keypoints import offset_to_edge, rim_keypoints
from scf_editor.contours.rim_colours import interpolate_rim, rim_colours
from scf_editor.geometry import Grid, direction
from scf_editor.kernels import parallel_map
from scf_editor.progress import Progress, no_progress

_TILE = 256
_MARGIN = 40
_SHARPENING_MARGIN = 14
_RIM_SPACING = 4
FEWEST_CELLS = 4

Tile = tuple[int, int]


class Surroundings:
    """Measurements round a hole, at a cost that follows its rim and not the photo. All positions are image pixels.

    Attributes
    ----------
    keypoints : N x 3: wherever something that might be a contour meets the rim.
    variety : the standard deviation of the colours along the rim.
    """

    def __init__(self, image: np.ndarray, mask: np.ndarray, hole: Hole, progress: Progress = no_progress) -> None:
        self.image, self.mask, self.hole = image, mask, hole
        self.cell = max(min(hole.cell, min(mask.shape) // FEWEST_CELLS), 1)
        self._tile = lru_cache(maxsize=4)(self._analyse_tile)
        self._seen: dict[bytes, tuple[np.ndarray, ...]] = {}
        self._survey(progress)

    def _survey(self, progress: Progress) -> None:
        rim = self.hole.rim()
        self._rims = {tile: rim[members] for tile, members in self._by_tile(rim)}
        depth = float(np.clip(self.hole.thickness / 2 - 1, 0, 3))

        def survey(tile: Tile) -> tuple[np.ndarray, np.ndarray]:
            progress(0.0)
            grid, edges = self._tile(tile)
            points = (self._rims[tile] - (grid.x, grid.y)) / self.cell
            found = self._onto_rim(
                rim_keypoints(edges, points, depth) * (self.cell, self.cell, 1) + (grid.x, grid.y, 0)
            )
            self._look(grid, edges, found)  # now, while the tile is at hand
            samples = rim_colours(edges, points[::_RIM_SPACING].copy())
            samples[:, :2] += grid.x / self.cell, grid.y / self.cell
            return found, samples

        self.keypoints, rim_samples = map(np.vstack, zip(*parallel_map(survey, self._rims), strict=True))
        self._rim_colours = rim_samples[np.argsort(rim_samples[:, 0])]
        self.variety = float(np.sqrt(rim_samples[:, 2:].var(axis=0).sum())) if len(rim_samples) else 0.0

    def appearance(self, keypoints: np.ndarray, progress: Progress = no_progress) -> Appearance:
        """How the contour behind each keypoint looks."""
        new = keypoints[[row.tobytes() not in self._seen for row in keypoints]]
        for tile, members in self._by_tile(new):
            progress(0.0)
            self._look(*self._tile(tile), new[members])
        rows = [self._seen[keypoint.tobytes()] for keypoint in keypoints]
        return Appearance(*(np.array([row[part] for row in rows]) for part in range(len(Appearance._fields))))

    def _look(self, grid: Grid, edges: EdgeMap, keypoints: np.ndarray) -> None:
        for keypoint, *measures in zip(keypoints, *appearance(edges, grid.locate(keypoints)), strict=True):
            self._seen[keypoint.tobytes()] = tuple(measures)

    def fragment(self, keypoint: np.ndarray) -> np.ndarray:
        """M x 2: the visible contour behind a keypoint, starting at it."""
        grid, edges = self._tile(self._by_tile(keypoint[None])[0][0])
        start = (*grid.locate(keypoint)[:2], *-direction(keypoint[2]))
        longest = max((trace_fragment(edges, scale, *start) for scale in range(len(BLURS))), key=len)
        return np.vstack([keypoint[:2], longest[:, :2] * self.cell + (grid.x, grid.y)])

    def guess(self, points: np.ndarray) -> np.ndarray:
        """(..., 4): the channels at points in the hole, as the nearest parts of the rim would have them."""
        flat = np.ascontiguousarray(points.reshape(-1, 2)) / self.cell
        return interpolate_rim(self._rim_colours, flat).reshape(*points.shape[:-1], CHANNELS)

    def on_image(self, points: np.ndarray) -> np.ndarray:
        height, width = self.mask.shape
        x, y = points[..., 0], points[..., 1]
        return (x >= -0.5) & (y >= -0.5) & (x <= width - 0.5) & (y <= height - 0.5)

    def hidden(self, points: np.ndarray) -> np.ndarray:
        """Whether each of the points (..., 2) is under the mask."""
        height, width = self.mask.shape
        x, y = np.rint(points[..., 0]).astype(np.intp), np.rint(points[..., 1]).astype(np.intp)
        return self.mask[np.clip(y, 0, height - 1), np.clip(x, 0, width - 1)] & self.on_image(points)

    def sharpen(self, keypoints: np.ndarray, progress: Progress = no_progress) -> np.ndarray:
        """Keypoints found in coarse cells, moved sideways onto the edge as ever finer cells show it."""
        result = keypoints.copy()
        for keypoint in result:
            progress(0.0)
            cell = self.cell
            while cell > 1:
                cell = max(cell // 3, 1)
                x, y = keypoint[:2].astype(int).tolist()
                grid = self._grid(x, y, x + 1, y + 1, cell, _SHARPENING_MARGIN)
                edges = edge_map(self.image, self.mask, grid)
                keypoint[:2] += cell * offset_to_edge(edges, grid.locate(keypoint))
        return np.where(self.on_image(result)[:, None], result, keypoints)

    def _onto_rim(self, keypoints: np.ndarray) -> np.ndarray:
        """Slide keypoints along their tangents to where they enter the hole. Those that never do are dropped."""
        slides = np.arange(-4, 4.01, 0.25)[:, None] * self.cell
        points = keypoints[:, None, :2] + slides * direction(keypoints[:, 2])[:, None]
        hidden = self.hidden(points)
        entries = hidden[:, 1:] & ~hidden[:, :-1] & self.on_image(points[:, :-1])
        nearest = np.where(entries, np.abs(slides[:-1, 0]), np.inf).argmin(axis=1)
        moved = np.column_stack([points[np.arange(len(points)), nearest], keypoints[:, 2]])
        return moved[entries.any(axis=1)]

    def _by_tile(self, points: np.ndarray) -> list[tuple[Tile, list[int]]]:
        left, top, right, bottom = self.hole.box
        inside = np.clip(points[:, :2], (left, top), (right - 1, bottom - 1))
        members: dict[Tile, list[int]] = {}
        for index, (column, row) in enumerate(((inside - (left, top)) // (_TILE * self.cell)).astype(int).tolist()):
            members.setdefault((column, row), []).append(index)
        return list(members.items())

    def _analyse_tile(self, tile: Tile) -> tuple[Grid, EdgeMap]:
        """The edges round the tile's stretch of the rim, or round the whole tile if it has none."""
        corners = self.hole.box[:2] + np.add(tile, [[0], [1]]) * _TILE * self.cell
        points = self._rims.get(tile, corners).astype(int)
        (left, top), (right, bottom) = points.min(axis=0).tolist(), (points.max(axis=0) + 1).tolist()
        grid = self._grid(left, top, right, bottom, self.cell, _MARGIN)
        return grid, edge_map(self.image, self.mask, grid)

    def _grid(self, left: int, top: int, right: int, bottom: int, cell: int, margin: int) -> Grid:
        """The whole cells of the image within `margin` cells of a box."""
        height, width = (size - size % cell for size in self.mask.shape)
        reach = margin * cell
        return Grid.covering(
            max(left - reach, 0), max(top - reach, 0), min(right + reach, width), min(bottom + reach, height), cell
        )
