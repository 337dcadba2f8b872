"""The angle for a keypoint that was placed with a click."""

import cv2
import numpy as np

from scf_editor.contours.edges import CHANNELS, edge_map
from scf_editor.geometry import Grid, angle_of
from scf_editor.masks import window_round

_REACH = 14  # in cells
_NEIGHBOURHOOD = 3.5
_FAINTEST = 0.3  # Lab units a cell


def angle_at(image: np.ndarray, hole: np.ndarray, point: np.ndarray, cell: int = 1) -> float | None:
    """Along the edge under a point, towards the side on which it is hidden or fades. None where there is no edge.

    The image is looked at in cells of `cell` pixels.
    """
    rows, columns = window_round(point[None], _REACH * cell, hole.shape)
    grid = Grid.covering(columns.start, rows.start, columns.stop, rows.stop, cell)
    if min(grid.height, grid.width) < 5:
        return None
    edges = edge_map(image, hole, grid)
    gradients = edges.gradients[0].reshape(grid.height, grid.width, 2, CHANNELS)[..., :3]
    gradients = gradients * cv2.erode(edges.visible.view(np.uint8), np.ones((3, 3), np.uint8))[..., None, None]
    offsets = (
        np.dstack(np.meshgrid(np.arange(grid.width), np.arange(grid.height))) - grid.locate(np.append(point, 0))[:2]
    )
    weights = np.exp(-0.5 * (offsets**2).sum(axis=2) / _NEIGHBOURHOOD**2)
    strengths, axes = np.linalg.eigh(np.einsum("yx,yxic,yxjc->ij", weights / weights.sum(), gradients, gradients))
    if strengths[1] < _FAINTEST**2:
        return None
    along, across = axes.T
    contrast = np.linalg.norm(np.einsum("yxic,i->yxc", gradients, across), axis=2)
    on_line = np.exp(-0.5 * (offsets @ across / 2) ** 2) * (np.hypot(*offsets.T).T < _REACH)
    goes_on = (contrast * on_line * np.sign(offsets @ along)).sum()
    return float(angle_of(-along if goes_on > 0 else along))
