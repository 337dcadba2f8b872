"""Cuts a hole's surroundings into tiles, so that the cost of its edges follows its rim and not its box."""

import numpy as np

from scf_editor.contours.edges import EdgeMap, edge_map
from scf_editor.contours.holes import Hole
from scf_editor.geometry import Grid

_TILE = 256
_MARGIN = 40

Tile = tuple[int, int]


class Tiling:
    """Tiles of cells of `cell` pixels, from the corner of the hole's box.

    Attributes
    ----------
    rims : the points of the rim in each tile that has any, in the rim's order.
    """

    def __init__(self, image: np.ndarray, mask: np.ndarray, hole: Hole, cell: int) -> None:
        self._image, self._mask, self._box, self._cell = image, mask, hole.box, cell
        rim = hole.rim()
        self.rims = {tile: rim[members] for tile, members in self.members(rim).items()}

    def members(self, points: np.ndarray) -> dict[Tile, list[int]]:
        """The indices of the points in each tile. Those outside the box go to the nearest."""
        left, top, right, bottom = self._box
        inside = np.clip(points[:, :2], (left, top), (right - 1, bottom - 1))
        members: dict[Tile, list[int]] = {}
        for index, (column, row) in enumerate(((inside - (left, top)) // (_TILE * self._cell)).astype(int).tolist()):
            members.setdefault((column, row), []).append(index)
        return members

    def edges_of(self, tile: Tile) -> tuple[Grid, EdgeMap]:
        """The edges round the tile's stretch of the rim, or round the whole tile if it has none."""
        corners = self._box[:2] + np.add(tile, [[0], [1]]) * _TILE * self._cell
        return self.edges_round(self.rims.get(tile, corners), self._cell, _MARGIN)

    def edges_round(self, points: np.ndarray, cell: int, margin: int) -> tuple[Grid, EdgeMap]:
        """The edges in the whole cells of the image within `margin` cells of the points' box."""
        whole, size = points.astype(int), np.array(self._mask.shape[::-1])
        left, top = np.maximum(whole.min(axis=0) - margin * cell, 0).tolist()
        right, bottom = np.minimum(whole.max(axis=0) + 1 + margin * cell, size - size % cell).tolist()
        grid = Grid.covering(left, top, right, bottom, cell)
        return grid, edge_map(self._image, self._mask, grid)
