"""The regions that lines enclose, once their gaps are closed."""

from typing import NamedTuple

import cv2
import numpy as np

from scf_editor.grouping.layout import as_points
from scf_editor.grouping.shapes import unit
from scf_editor.kernels import kernel

_CELLS = 70  # to the lines' spread
_MOST_CELLS = 500
_MARGIN = 5
_SIDE = 2.2  # how many cells from a line its side is sampled
_STATIONS = np.array([[0.8, 0.5, 0.2], [0.2, 0.5, 0.8]])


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
    corner = complex(lines.real.min(), lines.imag.min())
    cells = min(_CELLS, _MOST_CELLS / (abs(lines - corner).max() + 1e-9))
    lines, bridges = ((ends - corner) * cells + _MARGIN * (1 + 1j) for ends in (lines, bridges))
    clear = np.ones((int(lines.imag.max()) + _MARGIN + 1, int(lines.real.max()) + _MARGIN + 1), np.uint8)
    ink = np.rint(as_points(np.vstack([lines, bridges])) * 16).astype(np.int32).reshape(-1, 2, 2)
    cv2.polylines(clear, list(ink), False, 0, shift=4)
    hull = cv2.fillConvexPoly(np.zeros_like(clear), cv2.convexHull(ink.reshape(-1, 2)), 1, shift=4)
    room = cv2.distanceTransform(clear, cv2.DIST_L2, 5)
    wide = (room > max(leak * cells / 2, 1)).view(np.uint8) & hull
    count, regions = cv2.connectedComponents(wide, connectivity=4)
    mouths = np.bincount(regions[hull > cv2.erode(hull, np.ones((3, 3), np.uint8))], minlength=count)
    # Past the wide regions come two more: slivers, which are closed, and the outside, which is not.
    areas = _flood(regions, clear, hull, count) + np.r_[(mouths > 0) * 1000 + mouths * cells, 1e8, 1e9]
    closed = np.r_[mouths == 0, True, False]

    across = _SIDE * 1j * unit(np.diff(lines))[..., None] * np.array([1, -1])
    sides = np.rint((lines @ _STATIONS)[..., None] + across)
    at = sides.imag.astype(int), sides.real.astype(int)
    beside = regions[at]
    smaller = 1 / (1 + ((areas[beside] + 1) / (areas[beside[..., ::-1]] + 1)) ** 2)
    figures = _shares(beside, smaller * (beside < count))
    solids = cv2.connectedComponents((closed[regions] | (room <= 1)).view(np.uint8))[1]
    silhouettes = np.minimum(_shares(solids[at], closed[beside]), 1)
    bounds = np.minimum(_shares(beside, beside < count), 1)
    return Enclosure(
        figures @ figures.T, np.minimum(bounds @ bounds.T, 1), silhouettes @ silhouettes.T, silhouettes.sum(axis=1)
    )


def _shares(regions: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Lines x regions: the weight at each, averaged along the line."""
    shares = np.zeros((len(regions), regions.max() + 1), np.float32)
    np.add.at(shares, (np.arange(len(regions))[:, None, None], regions), weights / regions.shape[1])
    return shares


@kernel
def _flood(regions: np.ndarray, clear: np.ndarray, hull: np.ndarray, count: int) -> np.ndarray:
    """Grow the regions in place up to the ink, label the rest, and return the areas."""
    width, labels, free = regions.shape[1], regions.reshape(-1), (clear & hull).reshape(-1)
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
