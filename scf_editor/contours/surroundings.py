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
from scf_editor.progress import Progress, no_progress

_TILE = 256
_MARGIN = 40
_SHARPENING_MARGIN = 14
_RIM_SPACING = 4
FEWEST_CELLS = 4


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
        found, samples = [], []
        rim = self.hole.rim()
        tiles, depth = self._by_tile(rim), float(np.clip(self.hole.thickness / 2 - 1, 0, 3))
        for done, (tile, members) in enumerate(tiles):
            progress(done / len(tiles))
            grid, edges = self._tile(*tile)
            in_cells = rim_keypoints(edges, (rim[members] - (grid.x, grid.y)) / self.cell, depth)
            found.append(self._onto_rim(in_cells * (self.cell, self.cell, 1) + (grid.x, grid.y, 0)))
            self.appearance(found[-1])  # now, while the tile is at hand
            samples.append(rim_colours(edges, (rim[members][::_RIM_SPACING] - (grid.x, grid.y)) / self.cell))
            samples[-1][:, :2] += grid.x / self.cell, grid.y / self.cell
        self.keypoints, rim_samples = np.vstack(found), np.vstack(samples)
        self._rim_colours = rim_samples[np.argsort(rim_samples[:, 0])]
        self.variety = float(np.sqrt(rim_samples[:, 2:].var(axis=0).sum())) if len(rim_samples) else 0.0

    def appearance(self, keypoints: np.ndarray) -> Appearance:
        """How the contour behind each keypoint looks."""
        new = keypoints[[row.tobytes() not in self._seen for row in keypoints]]
        for tile, members in self._by_tile(new):
            grid, edges = self._tile(*tile)
            for keypoint, *measures in zip(new[members], *appearance(edges, grid.locate(new[members])), strict=True):
                self._seen[keypoint.tobytes()] = tuple(measures)
        rows = [self._seen[keypoint.tobytes()] for keypoint in keypoints]
        return Appearance(*(np.array([row[part] for row in rows]) for part in range(len(Appearance._fields))))

    def fragment(self, keypoint: np.ndarray) -> np.ndarray:
        """M x 2: the visible contour behind a keypoint, starting at it."""
        grid, edges = self._tile(*self._by_tile(keypoint[None])[0][0])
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

    def sharpen(self, keypoints: np.ndarray) -> np.ndarray:
        """Keypoints found in coarse cells, moved sideways onto the edge as ever finer cells show it."""
        result = keypoints.copy()
        for keypoint in result:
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

    def _by_tile(self, points: np.ndarray) -> list[tuple[list[int], np.ndarray]]:
        left, top, right, bottom = self.hole.box
        inside = np.clip(points[:, :2], (left, top), (right - 1, bottom - 1))
        tiles, which = np.unique((inside - (left, top)) // (_TILE * self.cell), axis=0, return_inverse=True)
        return [(tile.astype(int).tolist(), np.flatnonzero(which.ravel() == i)) for i, tile in enumerate(tiles)]

    def _analyse_tile(self, column: int, row: int) -> tuple[Grid, EdgeMap]:
        left, top, right, bottom = self.hole.box
        side = _TILE * self.cell
        left, top = left + column * side, top + row * side
        grid = self._grid(left, top, min(left + side, right), min(top + side, bottom), self.cell, _MARGIN)
        return grid, edge_map(self.image, self.mask, grid)

    def _grid(self, left: int, top: int, right: int, bottom: int, cell: int, margin: int) -> Grid:
        """The whole cells of the image within `margin` cells of a box."""
        height, width = (size - size % cell for size in self.mask.shape)
        reach = margin * cell
        return Grid.covering(
            max(left - reach, 0), max(top - reach, 0), min(right + reach, width), min(bottom + reach, height), cell
        )
