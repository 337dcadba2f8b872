"""The visible image round one hole, analysed at the hole's scale and a tile at a time."""

from functools import lru_cache

import numpy as np

from scf_editor.contours.appearance import Appearance, appearance
from scf_editor.contours.edges import BLURS, CHANNELS, EdgeMap
from scf_editor.contours.fragments import trace_fragment
from scf_editor.contours.holes import Hole
from scf_editor.contours.keypoints import offset_to_edge, rim_keypoints
from scf_editor.contours.rim_colours import interpolate_rim, rim_colours
from scf_editor.contours.tiling import Tile, Tiling
from scf_editor.geometry import Grid, direction
from scf_editor.kernels import parallel_map
from scf_editor.progress import Progress, no_progress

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
        self.mask, self.hole = mask, hole
        self.cell = max(min(hole.cell, min(mask.shape) // FEWEST_CELLS), 1)
        self._tiling = Tiling(image, mask, hole, self.cell)
        self._tile = lru_cache(maxsize=4)(self._tiling.edges_of)
        self._seen: dict[bytes, tuple[np.ndarray, ...]] = {}
        self._survey(progress)

    def _survey(self, progress: Progress) -> None:
        rims = self._tiling.rims
        depth = float(np.clip(self.hole.thickness / 2 - 1, 0, 3))

        def survey(tile: Tile) -> tuple[np.ndarray, np.ndarray]:
            progress(0.0)
            grid, edges = self._tile(tile)
            points = (rims[tile] - (grid.x, grid.y)) / self.cell
            found = self._onto_rim(
                rim_keypoints(edges, points, depth) * (self.cell, self.cell, 1) + (grid.x, grid.y, 0)
            )
            self._look(grid, edges, found)  # now, while the tile is at hand
            samples = rim_colours(edges, points[::_RIM_SPACING].copy())
            samples[:, :2] += grid.x / self.cell, grid.y / self.cell
            return found, samples

        self.keypoints, rim_samples = map(np.vstack, zip(*parallel_map(survey, rims), strict=True))
        self._rim_colours = rim_samples[np.argsort(rim_samples[:, 0])]
        self.variety = float(np.sqrt(rim_samples[:, 2:].var(axis=0).sum())) if len(rim_samples) else 0.0

    def appearance(self, keypoints: np.ndarray, progress: Progress = no_progress) -> Appearance:
        """How the contour behind each keypoint looks."""
        self._look_at_new(keypoints, progress)
        rows = [self._seen[keypoint.tobytes()] for keypoint in keypoints]
        return Appearance(*(np.array([row[part] for row in rows]) for part in range(len(Appearance._fields))))

    def release(self, keypoints: np.ndarray, progress: Progress = no_progress) -> None:
        """Free the tiles, once these keypoints have been measured on them. A tile that is needed again is made anew."""
        self._look_at_new(keypoints, progress)
        self._tile.cache_clear()

    def _look_at_new(self, keypoints: np.ndarray, progress: Progress) -> None:
        new = keypoints[[row.tobytes() not in self._seen for row in keypoints]]
        for tile, members in self._tiling.members(new).items():
            progress(0.0)
            self._look(*self._tile(tile), new[members])

    def _look(self, grid: Grid, edges: EdgeMap, keypoints: np.ndarray) -> None:
        for keypoint, *measures in zip(keypoints, *appearance(edges, grid.locate(keypoints)), strict=True):
            self._seen[keypoint.tobytes()] = tuple(measures)

    def fragment(self, keypoint: np.ndarray) -> np.ndarray:
        """M x 2: the visible contour behind a keypoint, starting at it."""
        grid, edges = self._tile(*self._tiling.members(keypoint[None]))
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
                grid, edges = self._tiling.edges_round(keypoint[None, :2], cell, _SHARPENING_MARGIN)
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
