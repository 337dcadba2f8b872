"""Closing the gaps between a sketch's fragments with completions."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from scf_editor.drawings.strokes import packed
from scf_editor.fields.gaps import walk_for
from scf_editor.fields.neighbours import nearest_others, pairs_within
from scf_editor.fields.pairing import PairModel, best_matching, link_weights
from scf_editor.fields.tracing import TraceError
from scf_editor.geometry import angle_of
from scf_editor.progress import Progress
from scf_editor.settings.completion import WalkSettings
from scf_editor.sketching.pen import end_headings, lengths_of

_USUAL_GAP, _WIDEST_GAP = 16.0, 48.0  # in pixels of the contour map, as are the next two
_OVERSHOOT = 8.0
_TOUCH = 2.0
_WOBBLE = 0.8
_LEAST_WEIGHT = 0.33
_ACROSS_GROUPS = 0.7


class Bridge(NamedTuple):
    """A completion between two ends, numbered as by `end_headings`, and its points between them."""

    first: int
    second: int
    points: np.ndarray


def bridges_between(curves: list[np.ndarray], groups: np.ndarray, progress: Progress) -> list[Bridge]:
    """The best pairing of the curves' ends by field affinity. Ends in one group pair more readily."""
    places, headings = _end_places(curves), end_headings(curves)
    free = _loose_ends(places)
    first, second = pairs_within(places, _WIDEST_GAP)
    chords = places[second] - places[first]
    gaps, lengths = np.hypot(*chords.T), lengths_of(curves).repeat(2)
    facing = np.minimum((chords * headings[first]).sum(axis=1), -(chords * headings[second]).sum(axis=1)) > 0.5 * gaps
    # Neither end may be a mere stub beside the gap, or the line would be mostly guessed.
    kept = facing & free[first] & free[second] & (gaps < 0.8 * np.minimum(lengths[first], lengths[second]))
    first, second = first[kept], second[kept]
    if not len(first):
        return []
    keypoints = np.column_stack([places, angle_of(headings)])
    model = PairModel(keypoints, _USUAL_GAP, *walk_for(_USUAL_GAP, WalkSettings(), _WOBBLE))
    weights = link_weights(model.log_affinity(first, second))
    weights *= np.where(groups[first // 2] == groups[second // 2], 1, _ACROSS_GROUPS)
    bridges, chosen = [], best_matching(first, second, weights - _LEAST_WEIGHT)
    for count, index in enumerate(chosen):
        progress(count / len(chosen))
        ends = int(first[index]), int(second[index])
        with suppress(TraceError):
            bridges.append(Bridge(*ends, model.trace(*ends).points[2:-2:2]))
    return bridges


def landings(curves: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """For each end, the curve that it would run into by going a little further, or -1; and the place where it would."""
    points, bounds = packed(curves)
    owners = np.repeat(np.arange(len(curves)), np.diff(bounds))
    steps = np.arange(_TOUCH + 0.5, _OVERSHOOT + 0.1)[:, None, None]
    places = _end_places(curves)
    distances, nearest = KDTree(points).query(places + steps * end_headings(curves))
    best = distances.argmin(axis=0), np.arange(2 * len(curves))
    lands = (distances[best] < _TOUCH) & _loose_ends(places)
    return np.where(lands, owners[nearest[best]], -1), points[nearest[best]]


def _end_places(curves: list[np.ndarray]) -> np.ndarray:
    return np.concatenate([curve[[0, -1]] for curve in curves])


def _loose_ends(places: np.ndarray) -> np.ndarray:
    """Which ends meet no other, as those of a loop do."""
    return nearest_others(places, 1)[0][:, 0] > _TOUCH / 2
