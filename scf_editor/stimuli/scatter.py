"""Distractors that are as crowded as the contour among them, and the test of that."""

import math
from typing import NamedTuple

import numpy as np

from scf_editor.errors import InputError
from scf_editor.kernels import kernel

CLOSEST = 0.8
"""The least distance between two elements, in spacings."""

AREA_EACH = 1.13
"""The area for each element, in square spacings, at which distractors' neighbours are as near as a path's."""

GIVEN_AWAY = 0.05
"""The p below which density marks the contour."""

_WELL_HIDDEN = 0.5
_MEASURES = (1, 2, 3, 6)  # crowding is the mean distance to this many nearest elements
_WATCHED = 14  # neighbours that may be among the six nearest after some nudges
_DARTS_EACH, _NUDGES_EACH, _ROUNDS = 2000, 100, 6
_NUDGE = 0.2  # the furthest that one round moves a point along an axis, as a share of the least distance


class DensityCheck(NamedTuple):
    """How well crowding tells the contour's elements from distractors, by the worst of four measures.

    Attributes
    ----------
    auc : the chance that a contour element is the more crowded of a random pair; 0.5 gives nothing away.
    p : from a two-sided Mann-Whitney test.
    """

    auc: float
    p: float


def scatter(
    fixed: np.ndarray, count: int, size: np.ndarray, closest: float, match: bool, random: np.random.Generator
) -> tuple[np.ndarray, DensityCheck]:
    """`count` points round the `fixed` ones, in a box from (0, 0) to `size`, none within `closest` of another.

    With `match`, those next to the fixed ones are then nudged until both sorts are equally crowded. Left alone, the
    even steps of a path would keep its elements a little further from their nearest neighbours.
    """
    points = np.vstack([fixed, np.empty((count, 2))])
    if not _throw_darts(points, len(fixed), size, closest, random):
        raise InputError(f"{count} distractors do not fit round the contour; lower distractors or noise_spacing")
    for rounds_left in range(_ROUNDS if match else 0, -1, -1):
        neighbours = _neighbours(points, size)
        crowding = _crowding_of_all(points, neighbours, size)
        others = np.ascontiguousarray(np.sort(crowding[len(fixed) :], axis=0).T)
        check = _compare(crowding[: len(fixed)].T, others)
        if check.p > _WELL_HIDDEN or not rounds_left:
            break
        _nudge(points, len(fixed), neighbours, others, size, closest, random)
    return points[len(fixed) :], check


def _neighbours(points: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Each point's nearest others. The box wraps round, so that points at its rim do not count as lonely."""
    from scipy.spatial import cKDTree

    wrapped = np.minimum(points % size, np.nextafter(size, 0))
    return np.ascontiguousarray(cKDTree(wrapped, boxsize=size).query(wrapped, min(_WATCHED + 1, len(points)))[1][:, 1:])


def _compare(marked: np.ndarray, others: np.ndarray) -> DensityCheck:
    """Both are indexed by measure and then by point; `others` is sorted."""
    count, rest = marked.shape[1], others.shape[1]
    aucs = [1 - float(np.searchsorted(b, a).mean()) / rest for a, b in zip(marked, others, strict=True)]
    auc = max(aucs, key=lambda value: abs(value - 0.5))
    return DensityCheck(auc, math.erfc(abs(auc - 0.5) / math.sqrt((count + rest + 1) / (6 * count * rest))))


@kernel
def _distance(points: np.ndarray, other: int, x: float, y: float, size: np.ndarray) -> float:
    dx, dy = abs(points[other, 0] - x), abs(points[other, 1] - y)
    return np.sqrt(min(dx, size[0] - dx) ** 2 + min(dy, size[1] - dy) ** 2)


@kernel
def _crowding(points: np.ndarray, point: int, neighbours: np.ndarray, size: np.ndarray, out: np.ndarray) -> None:
    nearest = np.empty(neighbours.shape[1])
    for i in range(len(nearest)):
        distance, place = _distance(points, neighbours[point, i], points[point, 0], points[point, 1], size), i
        while place and nearest[place - 1] > distance:
            nearest[place], place = nearest[place - 1], place - 1
        nearest[place] = distance
    for measure, count in enumerate(_MEASURES):
        out[measure] = nearest[:count].mean()


@kernel
def _crowding_of_all(points: np.ndarray, neighbours: np.ndarray, size: np.ndarray) -> np.ndarray:
    result = np.empty((len(points), len(_MEASURES)))
    for point in range(len(points)):
        _crowding(points, point, neighbours, size, result[point])
    return result


@kernel
def _nudge(
    points: np.ndarray,
    fixed: int,
    neighbours: np.ndarray,
    others: np.ndarray,
    size: np.ndarray,
    closest: float,
    random: np.random.Generator,
) -> None:
    """Try small moves, and keep those that bring the fixed points' mean rank among the `others` nearer the middle."""
    start, crowding = points.copy(), np.empty(len(_MEASURES))

    def add_ranks(point: int, sign: int, total: np.ndarray) -> None:
        _crowding(points, point, neighbours, size, crowding)
        for measure in range(len(total)):
            total[measure] += sign * (np.searchsorted(others[measure], crowding[measure]) / others.shape[1] - 0.5)

    bias = np.zeros(len(_MEASURES))
    for point in range(fixed):
        add_ranks(point, 1, bias)
    for _ in range(_NUDGES_EACH * fixed):
        worst = 0.0
        for value in bias:
            worst = max(worst, abs(value))
        if worst < 0.05 * np.sqrt(fixed):
            break
        moved = neighbours[int(random.random() * fixed), int(random.random() * min(6, neighbours.shape[1]))]
        x = start[moved, 0] + _NUDGE * closest * (2 * random.random() - 1)
        y = start[moved, 1] + _NUDGE * closest * (2 * random.random() - 1)
        clear = moved >= fixed and 0 <= x < size[0] and 0 <= y < size[1]
        for other in neighbours[moved]:
            clear = clear and _distance(points, other, x, y, size) >= closest
        if not clear:
            continue
        trial = bias.copy()
        for sign in (-1, 1):
            for other in neighbours[moved]:
                if other < fixed:
                    add_ranks(other, sign, trial)
            if sign < 0 or (trial**2).sum() >= (bias**2).sum():
                points[moved, 0], points[moved, 1], x, y = x, y, points[moved, 0], points[moved, 1]
            else:
                bias = trial


@kernel
def _throw_darts(points: np.ndarray, fixed: int, size: np.ndarray, closest: float, random: np.random.Generator) -> bool:
    """Fill in all but the first `fixed` points. The box wraps round, or points would gather along its rim."""
    across, down = max(int(size[0] / closest), 1), max(int(size[1] / closest), 1)
    across, down = min(across, 128), min(down, 128)
    latest, earlier = np.full((down, across), -1), np.empty(len(points), np.int64)
    placed = 0
    for _ in range(_DARTS_EACH * len(points)):
        if placed < fixed:
            x, y = points[placed, 0], points[placed, 1]
        else:
            x, y = size[0] * random.random(), size[1] * random.random()
        column, row, clear = int(x / size[0] * across) % across, int(y / size[1] * down) % down, True
        for near in range(0 if placed < fixed else 9):
            other = latest[(row + near // 3 - 1) % down, (column + near % 3 - 1) % across]
            while other >= 0 and clear:
                clear, other = _distance(points, other, x, y, size) >= closest, earlier[other]
        if clear:
            points[placed, 0], points[placed, 1] = x, y
            earlier[placed], latest[row, column] = latest[row, column], placed
            placed += 1
            if placed == len(points):
                return True
    return False
