"""Choosing which ends of fragments join: at corners, and across gaps by the completion field. All in cells."""

from typing import NamedTuple

import numpy as np

from scf_editor.edges.ridges import Fragment, probability_at
from scf_editor.fields.gaps import bend_between, walk_for
from scf_editor.fields.neighbours import pairs_within
from scf_editor.fields.pairing import PairModel, best_matching
from scf_editor.geometry import Curve, angle_of, arc_lengths, direction, resample, turn
from scf_editor.kernels import kernel
from scf_editor.progress import Progress, no_progress, portion
from scf_editor.settings.completion import WalkSettings

GAP = 8.0
SIGMA, TAU = walk_for(GAP, WalkSettings())
"""The walk that closes gaps."""

TOUCHING = 2.5
"""Ends this close were only kept apart by the tracing."""

OVERSHOOT = 4.0
"""How far an operator may carry an edge past its corner."""

_LONGEST_GAP = 20.0
_CORNER_REACH = 3.0
_LEAST_CORNER = np.sin(np.radians(25))
_DOUBLING_BACK = 130  # degrees

# A link's worth is counted in cells of blank gap that it may cross.
_SUREST = 20.0
_PULL, _CORNER_PULL = 0.9, 1.4  # for each unit of sureness
_FIELD_WEIGHT = 0.6  # for each unit of log affinity
_CORNER_COST, _RIVAL_COST, _TURN_COST = 8.0, 2.0, 0.01  # for a corner, each other end in reach, and each degree


class Link(NamedTuple):
    """A path between two ends. End 2 i is the start of fragment i, and end 2 i + 1 its finish.

    Attributes
    ----------
    first, second : the ends.
    points : K x 2, from the first end to the second. The fragments are cut back to where it leaves them.
    """

    first: int
    second: int
    points: np.ndarray


def ends_of(fragments: list[Fragment]) -> np.ndarray:
    """2 N x 3 keypoints, each pointing away from its fragment in the direction that the operators found there."""
    rows = [
        row
        for points, angles, _ in fragments
        for row in ((*points[0], (angles[1] + angles[2]) / 2 + 180), (*points[-1], (angles[-2] + angles[-3]) / 2))
    ]
    table = np.array(rows).reshape(-1, 3)
    table[:, 2] %= 360
    return table


def corner_links(ends: np.ndarray, sizes: np.ndarray) -> list[Link]:
    """Join ends that touch, or whose lines cross close to both. `sizes` counts the points of each end's fragment."""
    first, second = pairs_within(ends[:, :2], 2 * OVERSHOOT)
    headings, offsets = direction(ends[:, 2]), ends[second, :2] - ends[first, :2]
    u, v = headings[first], headings[second]
    sine, facing = _cross(u, v), (u * v).sum(axis=1) < 0
    angled = np.abs(sine) > _LEAST_CORNER
    ahead = np.array([_cross(offsets, v), _cross(offsets, u)]) / np.where(angled, sine, 1)
    room = np.minimum(OVERSHOOT, sizes[[first, second]] / 2 - 1)
    crossing = angled & ((ahead > -room) & (ahead < _CORNER_REACH)).all(axis=0)
    distance = np.hypot(*offsets.T)
    # Ends that face each other may also have run a little past each other.
    beside = np.abs([_cross(offsets, u), _cross(offsets, v)]).mean(axis=0) < TOUCHING
    touching = ~crossing & facing & beside & (distance < OVERSHOOT)
    allowed = (crossing | touching) & ((first // 2 != second // 2) | (sizes[first] > 8))
    costs = np.where(crossing, np.abs(ahead).sum(axis=0), distance)
    # The longer pieces have the better claim, or a splinter beside an outline would break it.
    worth = allowed * (1 + np.log(np.minimum(sizes[first], sizes[second])) - costs / (2 * OVERSHOOT))
    places = ends[first, :2] + np.where(crossing[:, None], ahead[0][:, None] * u, offsets / 2)
    return [Link(int(first[i]), int(second[i]), places[i, None]) for i in best_matching(first, second, worth)]


def surpluses_of(fragments: list[Fragment], threshold: float) -> np.ndarray:
    """How far each fragment stands above the threshold in all."""
    return np.array([fragment.strengths.sum() / threshold - len(fragment.points) for fragment in fragments])


def sureness_of(surplus: np.ndarray) -> np.ndarray:
    """It grows as a z-score does: with the root of the sum."""
    return np.sqrt(np.clip(surplus, 0, _SUREST**2))


def field_links(
    ends: np.ndarray,
    free: np.ndarray,
    sureness: np.ndarray,
    volume: np.ndarray,
    threshold: float,
    progress: Progress = no_progress,
) -> list[Link]:
    """Complete pairs among the `free` ends, by index, where the field and the picture together speak for it.

    A sure outline seldom just stops, so the greater two ends' `sureness`, the longer the blank that they bridge.
    """
    first, second = (free[side] for side in pairs_within(ends[free, :2], _LONGEST_GAP))
    if not len(first):
        return []
    pairs = np.stack([ends[first], ends[second]], axis=1)
    # A walk cannot turn a sharp corner, so each pair is also tried with its ends turned to face each other.
    turned = pairs.copy()
    turned[..., 2] = angle_of(pairs[:, 1, :2] - pairs[:, 0, :2])[:, None] + (0, 180)
    turns, tried = np.abs(turn(pairs[..., 2], turned[..., 2])), np.concatenate([pairs, turned])
    model, starts = PairModel(tried.reshape(-1, 3), GAP, SIGMA, TAU), 2 * np.arange(len(tried))
    progress(0)
    worth = _FIELD_WEIGHT * model.log_affinity(starts, starts + 1)
    pull, in_reach = np.minimum(sureness[first], sureness[second]), np.bincount(np.concatenate([first, second]))
    rivals = in_reach[first] + in_reach[second] - 2
    smooth, cornered = worth.reshape(2, -1)
    smooth += _PULL * pull
    cornered += _CORNER_PULL * pull - _CORNER_COST - _RIVAL_COST * rivals - _TURN_COST * turns.sum(axis=1)
    worth[worth > 0] -= _shortfalls(tried[worth > 0], volume, threshold)
    chosen, links = best_matching(first, second, np.maximum(smooth, cornered), portion(progress, 0, 0)), []
    walked = [i for i in chosen if smooth[i] >= cornered[i]]
    traced = model.trace_all([(2 * i, 2 * i + 1) for i in walked], progress=portion(progress, 0, 0.7))
    paths = {i: curve.points for i, curve in zip(walked, traced, strict=True) if isinstance(curve, Curve)}
    for done, i in enumerate(chosen):
        progress(0.7 + 0.3 * done / len(chosen))
        points = paths.get(i, pairs[i, :, :2])  # without a trace, the chord will do
        points = resample(points, int(arc_lengths(points)[-1]) + 2)
        if smooth[i] < cornered[i] and turns[i].max() > _DOUBLING_BACK:  # one end has run past the corner
            points = pairs[i, turns[i].argmin(), None, :2]
        links.append(Link(int(first[i]), int(second[i]), points))
    return links


def _cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.asarray(a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0])


@kernel
def _shortfalls(pairs: np.ndarray, volume: np.ndarray, threshold: float) -> np.ndarray:
    """For N x 2 keypoints: the length of gap that the picture does not account for, on a cubic between each two."""
    result = np.full(len(pairs), np.inf)
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        if bend_between(a, b) == np.inf:
            continue
        start, chord = complex(a[0], a[1]), complex(b[0] - a[0], b[1] - a[1])
        leave, arrive = abs(chord) * np.exp(-1j * np.radians(a[2])), -abs(chord) * np.exp(-1j * np.radians(b[2]))
        square, cube = 3 * chord - 2 * leave - arrive, leave + arrive - 2 * chord
        count, result[pair] = int(abs(chord)) + 1, 0
        for i in range(count):
            t = (i + 0.5) / count
            place, speed = start + t * (leave + t * (square + t * cube)), leave + t * (2 * square + 3 * t * cube)
            seen = probability_at(volume, place.real, place.imag, -np.angle(speed)) / threshold
            result[pair] += max(1 - seen, 0.0) * abs(speed) / count
    return result
