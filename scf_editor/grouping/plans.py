"""Lines drawn on a small grid, on which the space between them can be measured."""

from typing import NamedTuple, Self

import cv2
import numpy as np

from scf_editor.grouping.points import as_points
from scf_editor.grouping.shapes import unit

_MOST_CELLS = 400
_BORDER = 4
_SIDE = 2.0  # how many cells from a line its side is sampled
_STATIONS = np.array([[0.8, 0.5, 0.2], [0.2, 0.5, 0.8]])


class Plan(NamedTuple):
    """
    Attributes
    ----------
    cells : how many make one unit of length.
    inside : 1 within the frame, which never reaches the grid's edge.
    room : each cell's distance from the ink, in cells.
    sides : the rows and the columns, lines x 3 stations x 2 sides, of the cells beside each line.
    """

    cells: float
    inside: np.ndarray
    room: np.ndarray
    sides: tuple[np.ndarray, np.ndarray]

    @classmethod
    def of(cls, lines: np.ndarray, bridges: np.ndarray, frame: np.ndarray, cells: float) -> Self:
        """`frame` is a convex polygon round the lines, and `bridges` are more ink."""
        corner = complex(frame.real.min(), frame.imag.min())
        cells = min(cells, _MOST_CELLS / (abs(frame - corner).max() + 1e-9))
        lines, bridges, frame = ((ends - corner) * cells + _BORDER * (1 + 1j) for ends in (lines, bridges, frame))
        ink, outline = (np.rint(as_points(ends) * 16).astype(np.int32) for ends in (np.vstack([lines, bridges]), frame))
        clear = np.ones((int(frame.imag.max()) + _BORDER + 1, int(frame.real.max()) + _BORDER + 1), np.uint8)
        inside = cv2.fillConvexPoly(np.zeros_like(clear), outline, 1, shift=4)
        cv2.polylines(clear, list(ink.reshape(-1, 2, 2)), False, 0, shift=4)
        sides = np.rint((lines @ _STATIONS)[..., None] + _SIDE * unit(np.diff(lines))[..., None] * np.array([1j, -1j]))
        room = cv2.distanceTransform(clear, cv2.DIST_L2, 5)
        return cls(cells, inside, room, (sides.imag.astype(int), sides.real.astype(int)))

    def rim(self) -> np.ndarray:
        return self.inside > cv2.erode(self.inside, np.ones((3, 3), np.uint8))


def figure_side(areas: np.ndarray) -> np.ndarray:
    """How far each side of a line, on the last axis, is the figure: the smaller region tends to be."""
    return 1 / (1 + (areas / areas[..., ::-1]) ** 2)


def shares(regions: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Lines x regions: the weight of each region beside a line, averaged along it."""
    lines, count = len(regions), regions.max() + 1
    cells = np.arange(lines)[:, None, None] * count + regions
    table = np.zeros(lines * count, np.float32)
    np.add.at(table, cells.ravel(), np.float32(weights / regions.shape[1]).ravel())
    return table.reshape(lines, count)
