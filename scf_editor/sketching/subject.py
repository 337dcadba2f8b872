"""Telling a photo's subject from its ground, and the picture from a frame round it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, maximum_flow
from scipy.spatial.distance import cdist

from scf_editor.progress import Progress, no_progress
from scf_editor.sketching.contour_map import ContourMap
from scf_editor.sketching.regions import sum_by

_RIM = 6  # pixels in from the picture's edge, past any dark line that scanning left
_COLOUR_STEPS = np.array([6.5, 5, 5, 3])  # just tellable differences of L, a, b and texture
_MOST_COLOURS = 1500
# What a pixel gains by being subject, in log odds: for its colour at most, for being enclosed, and for being central.
_COLOUR, _ENCLOSURE, _CENTRE = 2.5, 2.0, 1.5
_BIAS, _DOUBT, _FAINT_COLOUR = 1.9, 1.2, 0.7
# What a pixel of the subject's outline costs: where there is no contour, the same for thin parts, and on the rim.
_OUTLINE_COST, _LIMB_COST, _RIM_COST = 28.0, 2.0, 8.0
_SMALLEST_SHARE = 0.01

READINGS = 5
"""How many subjects `find_subjects` yields."""


class Subject(NamedTuple):
    """The regions of a contour map by their role.

    Attributes
    ----------
    body : for each region, whether it is part of the subject.
    limbs : the same for a looser subject, which has thin legs and stalks too.
    frame, margin : whether it lies outside the picture; and whether it does so or lies along the picture's edge.
    """

    body: np.ndarray
    limbs: np.ndarray
    frame: np.ndarray
    margin: np.ndarray


def find_subjects(contours: ContourMap, progress: Progress = no_progress) -> Iterator[Subject]:
    """The subject is enclosed by contours, near the middle, and unlike the rim in colour and texture.

    The best reading comes first, then a thinner-limbed one, a tighter, a looser, and one that relies less on colour.
    """
    labels, regions = contours.labels, contours.regions
    frame = _frame(contours)
    depth = cv2.distanceTransform(np.pad(~frame[labels], 1).view(np.uint8), cv2.DIST_C, 3)[1:-1, 1:-1]
    sizes, rim = regions.sizes * ~frame, _per_region(labels, depth == _RIM)
    margin = _per_region(labels, depth <= _RIM) > 0.85 * regions.sizes
    y, x = (np.linspace(-1, 1, side) for side in labels.shape)
    off_centre = _per_region(labels, y[:, None] ** 2 + x**2) / regions.sizes
    central = sizes * np.exp(-2 * off_centre)

    open_to_rim = _openness(contours, sizes, rim, frame)
    ground = _shares(_shares(rim) + 0.5 * _shares(sizes * open_to_rim))
    prior = -_ENCLOSURE * open_to_rim - _CENTRE * off_centre
    costs = regions.lengths * (np.exp(-4 * contours.strengths / contours.clearest) + 0.02)
    colour_odds = _colour_judge(regions.colours)

    first_odds = colour_odds(central * (1 - open_to_rim), ground)

    def read(bias: float, colour_limit: float) -> Subject:
        def cut(odds: np.ndarray, cost: float) -> np.ndarray:
            progress(0.5)
            gains = (odds.clip(-colour_limit, colour_limit) + prior + bias) * sizes - _RIM_COST * rim
            chosen = best_cut(regions.pairs, cost * costs, np.where(frame, -5 * regions.sizes, gains))
            parts = regions.linked_by(chosen[regions.pairs].all(axis=1))
            weights = np.bincount(parts, chosen * central)
            return chosen & (weights[parts] > 0.3 * weights.max())

        odds = first_odds
        if (guess := cut(odds, _OUTLINE_COST)).any():
            odds = (odds + colour_odds(guess * sizes, _shares(~guess * sizes) + 0.3 * ground)) / 2
        body, limbs = cut(odds, _OUTLINE_COST), cut(odds, _LIMB_COST)
        return Subject(body if sizes[body].sum() > _SMALLEST_SHARE * sizes.sum() else limbs, limbs, frame, margin)

    yield (best := read(_BIAS, _COLOUR))
    yield best._replace(body=best.limbs)
    yield read(_BIAS - _DOUBT, _COLOUR)
    yield read(_BIAS + _DOUBT, _COLOUR)
    yield read(_BIAS, _FAINT_COLOUR)


def best_cut(pairs: np.ndarray, costs: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """The bools that make the most of the chosen nodes' `gains`, less the `costs` of the B x 2 `pairs` they part."""
    count = len(gains)
    nodes, source, sink = np.arange(count), count, count + 1
    tails = np.concatenate([*pairs.T, np.where(gains > 0, source, nodes)])
    heads = np.concatenate([*pairs.T[::-1], np.where(gains > 0, nodes, sink)])
    capacities = np.concatenate([costs, costs, np.abs(gains)])
    capacities *= 1e9 / max(capacities.sum(), 1e-9)  # SciPy's flows are 32-bit integers
    graph = sparse.csr_array((capacities.astype(np.int32), (tails, heads)), (count + 2, count + 2))
    spare = graph - maximum_flow(graph, source, sink).flow
    spare.eliminate_zeros()
    return np.isin(nodes, breadth_first_order(spare, source, return_predecessors=False))


def _openness(contours: ContourMap, sizes: np.ndarray, rim: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """For each region, 0 to 1: how much the areas that it merges into lie along the rim, for their size.

    This is the boundary connectivity of Zhu, Liang, Wei and Sun (2014), averaged over levels of the contour map.
    """
    pairs = contours.regions.pairs
    inside, shares = ~frame[pairs].any(axis=1), []
    for level in np.linspace(0.2, 1, 9) * contours.clearest:
        areas = contours.regions.linked_by(inside & (contours.levels < level))
        shares.append(1 - np.exp(-1.5 * np.bincount(areas, rim) ** 2 / (np.bincount(areas, sizes) + 1))[areas])
    return np.mean(shares, axis=0)


def _colour_judge(colours: np.ndarray) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """From two weightings of the regions, the log of how much commoner each one's colour is under the first."""
    colours = colours / _COLOUR_STEPS
    for step in 0.8 * 1.3 ** np.arange(20):
        bins = np.unique(np.rint(colours / step) @ 256.0 ** np.arange(4), return_inverse=True)[1]
        if bins.max() < _MOST_COLOURS:
            break
    palette = sum_by(bins, colours) / np.bincount(bins)[:, None]
    likeness = np.square(np.square(5 / (5 + cdist(palette, palette, "sqeuclidean"))))

    def judge(subject: np.ndarray, ground: np.ndarray) -> np.ndarray:
        densities = likeness @ sum_by(bins, np.column_stack([_shares(subject), _shares(ground)])) + 1e-5
        return np.log(densities[:, 0] / densities[:, 1])[bins]

    return judge


def _frame(contours: ContourMap) -> np.ndarray:
    """The black or white regions round a rectangle at any tilt: a mat, or the corners of a turned photo."""
    labels, colours, sizes = contours.labels, contours.regions.colours, contours.regions.sizes
    frame, edge = np.zeros(len(sizes), bool), np.concatenate([*labels[[1, -2]], *labels.T[[1, -2]]])
    box = np.ones((5, 5), np.uint8)
    for tone in colours[:, 0] < 6, colours[:, 0] > 94:
        plain = tone & (np.hypot(colours[:, 1], colours[:, 2]) < 10)
        if plain[edge].mean() < 0.12:
            continue
        rest = cv2.morphologyEx((~(plain | frame))[labels].view(np.uint8), cv2.MORPH_OPEN, box)
        outline = max(cv2.findContours(rest, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], key=len, default=None)
        if outline is not None and _is_picture(outline[:, 0], labels.shape):
            picture = cv2.erode(cv2.fillConvexPoly(np.zeros_like(rest), cv2.convexHull(outline), (1,)), box)
            frame |= _per_region(labels, picture) < sizes / 2
    return frame


def _is_picture(outline: np.ndarray, shape: tuple[int, ...]) -> bool:
    """Whether an outline is large and central and, away from the image's edge, mostly follows one rectangle."""
    size, hull = np.array(shape[::-1]), cv2.convexHull(outline)[:, 0]
    free = outline[((outline > 1) & (outline < size - 2)).all(axis=1)][::3]
    if len(free) < 7 or cv2.contourArea(hull) < 0.45 * size.prod() or (np.ptp(hull, axis=0) / size).max() < 0.85:
        return False
    if (np.abs(hull.min(axis=0) + hull.max(axis=0) - size) > 0.2 * size).any():  # a white sky is no mat
        return False
    angles = np.radians(np.arange(0, 360, 0.5))
    normals = np.array([np.cos(angles), np.sin(angles)])
    inward = (hull @ normals).max(axis=0) - free @ normals
    return bool((inward.reshape(len(free), 4, -1).min(axis=1) < 4).mean(axis=0).max() > 0.6)


def _per_region(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.bincount(labels.ravel(), values.ravel())


def _shares(weights: np.ndarray) -> np.ndarray:
    return weights / (weights.sum() + 1e-9)
