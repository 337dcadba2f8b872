"""The regions that lines enclose, once their gaps are closed."""

from typing import NamedTuple

import cv2
import numpy as np

from scf_editor.grouping.plans import Plan, figure_side, shares
from scf_editor.grouping.points import as_points
from scf_editor.kernels import kernel

_CELLS = 70  # to the lines' spread


class Enclosure(NamedTuple):
    """Each is N x N, from 0 to 1, but for `enclosing`, which is N.

    Attributes
    ----------
    figure : how far two lines bound the same figure. A line belongs to the smaller region beside it.
    region : how far they bound the same region, be it figure or ground.
    silhouette : how far they bound closed regions that hang together.
    enclosing : how far a line bounds any closed region.
    """

    figure: np.ndarray
    region: np.ndarray
    silhouette: np.ndarray
    enclosing: np.ndarray


def enclosure(lines: np.ndarray, bridges: np.ndarray, leak: float) -> Enclosure:
    """With the gaps closed by `bridges`, and wherever they are narrower than `leak`. Lines have unit spread."""
    plan = Plan.of(
        lines, bridges, cv2.convexHull(as_points(lines).astype(np.float32))[:, 0] @ np.array([1, 1j]), _CELLS
    )
    wide = (plan.room > max(leak * plan.cells / 2, 1)).view(np.uint8) & plan.inside
    count, regions = cv2.connectedComponents(wide, connectivity=4)
    mouths = np.bincount(regions[plan.rim()], minlength=count)
    # Past the wide regions come two more: slivers, which are closed, and the outside, which is not.
    areas = _flood(regions, (plan.room > 0) & plan.inside, plan.inside, count) + 1
    areas += np.r_[(mouths > 0) * 1000 + mouths * plan.cells, 1e8, 1e9]
    closed, beside = np.r_[mouths == 0, True, False], regions[plan.sides]
    figures = shares(beside, figure_side(areas[beside]) * (beside < count))
    bounds = np.minimum(shares(beside, beside < count), 1)
    solids = cv2.connectedComponents((closed.take(regions) | (plan.room <= 1)).view(np.uint8))[1]
    silhouettes = np.minimum(shares(solids[plan.sides], closed[beside]), 1)
    region = np.minimum(bounds @ bounds.T, 1)
    return Enclosure(figures @ figures.T, region, silhouettes @ silhouettes.T, silhouettes.sum(axis=1))


@kernel
def _flood(regions: np.ndarray, clear: np.ndarray, hull: np.ndarray, count: int) -> np.ndarray:
    """Grow the regions in place up to the ink, label the rest, and return the areas."""
    width, labels, free = regions.shape[1], regions.reshape(-1), clear.reshape(-1)
    queue, last, first = np.empty(len(labels), np.int32), 0, 0
    for cell in range(len(labels)):
        if labels[cell]:
            queue[last], last = cell, last + 1
    while first < last:
        cell, first = queue[first], first + 1
        for other in (cell - 1, cell + 1, cell - width, cell + width):
            if free[other] and not labels[other]:
                labels[other], queue[last], last = labels[cell], other, last + 1
    areas, inside = np.zeros(count + 2), hull.reshape(-1)
    for cell in range(len(labels)):
        if not labels[cell]:
            labels[cell] = count if inside[cell] else count + 1
        areas[labels[cell]] += 1
    return areas
