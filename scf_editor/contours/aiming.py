"""The angle for a keypoint that was placed with a click."""

import cv2
import numpy as np

from scf_editor.contours.edges import CHANNELS, edge_map
from scf_editor.geometry import Grid, angle_of
from scf_editor.masks import window_round

_REACH = 20  # in cells
_CLEAR_OF_CORNER = 2.5
_FAINTEST = 0.6  # Lab units a cell
_TOLERANCE = np.radians(7)
_AWAY = np.radians(np.arange(0, 360, 3))[:, None]


def angle_at(image: np.ndarray, hole: np.ndarray, point: np.ndarray, cell: int = 1) -> float | None:
    """The direction in which the straightest edge that leads to a point would go on. None where there is no edge.

    The image is looked at in cells of `cell` pixels.
    """
    rows, columns = window_round(point[None], _REACH * cell, hole.shape)
    grid = Grid.covering(columns.start, rows.start, columns.stop, rows.stop, cell)
    if min(grid.height, grid.width) < 5:
        return None
    edges = edge_map(image, hole, grid)
    # As complex numbers. Squaring doubles a gradient's angle, so that opposite ones add up.
    gradients = edges.gradients[0]
    squares = ((gradients[..., :3] + 1j * gradients[..., CHANNELS : CHANNELS + 3]) ** 2).sum(axis=2)
    squares = cv2.GaussianBlur(np.dstack([squares.real, squares.imag]), (0, 0), 1) @ (1, 1j) * edges.visible
    y, x = np.nonzero(np.abs(squares) > _FAINTEST**2)
    contrast, courses = np.sqrt(np.abs(squares[y, x])), -squares[y, x] / np.abs(squares[y, x])
    offsets = (x + 1j * y - grid.locate(np.append(point, 0))[:2] @ (1, 1j)) * np.exp(-1j * _AWAY)
    misfit = np.angle(courses * np.exp(-2j * _AWAY)) / 2
    on_ray = (offsets.real > _CLEAR_OF_CORNER) & (offsets.real < _REACH - 2)
    support = contrast * on_ray * np.exp(-0.5 * ((offsets.imag / 2.5) ** 2 + (misfit / _TOLERANCE) ** 2))
    best = support.sum(axis=1).argmax()
    if support[best].sum() < _FAINTEST * _REACH:
        return None
    away = _AWAY[best, 0] + np.average(misfit[best], weights=support[best])
    return float(angle_of((-np.cos(away), -np.sin(away))))
