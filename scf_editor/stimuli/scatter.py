"""Distractors that are as crowded as the contour among them, and the test of that."""

import math
from typing import NamedTuple

import numpy as np

from scf_editor.errors import InputError
from scf_editor.kernels import kernel

CLOSEST = 0.8
"""The least distance between two elements, in spacings."""

AREA_EACH = 1.07
"""The area for each element, in square spacings, at which distractors' neighbours are as near as a path's."""

GIVEN_AWAY = 0.05
"""The p below which density marks the contour."""

_WELL_HIDDEN = 0.2
_NEIGHBOURS = 6
_DARTS_EACH = 2000
_MOST_REDRAWN = 5000  # elements, over all the draws for one display


class DensityCheck(NamedTuple):
    """How well crowding tells the contour's elements from distractors, by the worse of two measures.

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

    With `match`, they are drawn again until density hides the fixed ones, or else the best draw is kept.
    """
    best = None
    for _ in range(max(_MOST_REDRAWN // (count + len(fixed)), 3) if match else 3):
        points = np.vstack([fixed, np.empty((count, 2))])
        if not _throw_darts(points, len(fixed), size, closest, random):
            continue
        check = density_check(points, len(fixed), size)
        if best is None or check.p > best[1].p:
            best = points[len(fixed) :], check
        if check.p > _WELL_HIDDEN or not match:
            break
    if best is None:
        raise InputError(f"{count} distractors do not fit round the contour; lower distractors or noise_spacing")
    return best


def density_check(points: np.ndarray, marked: int, size: np.ndarray) -> DensityCheck:
    """Compare the first `marked` points with the rest, by the distance to the nearest and to the six nearest.

    The box wraps round, as it did when they were placed, so that those at its rim do not count as lonely.
    """
    from scipy.spatial import cKDTree

    others, wrapped = len(points) - marked, np.minimum(points % size, np.nextafter(size, 0))
    distances = cKDTree(wrapped, boxsize=size).query(wrapped, min(_NEIGHBOURS + 1, len(points)))[0][:, 1:]
    aucs = [
        float(1 - np.searchsorted(np.sort(measure[marked:]), measure[:marked]).mean() / others)
        for measure in (distances[:, 0], distances.mean(axis=1))
    ]
    auc = max(aucs, key=lambda value: abs(value - 0.5))
    return DensityCheck(auc, math.erfc(abs(auc - 0.5) / math.sqrt((len(points) + 1) / (6 * marked * others))))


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
                dx, dy = abs(points[other, 0] - x), abs(points[other, 1] - y)
                clear = min(dx, size[0] - dx) ** 2 + min(dy, size[1] - dy) ** 2 >= closest**2
                other = earlier[other]
        if clear:
            points[placed, 0], points[placed, 1] = x, y
            earlier[placed], latest[row, column] = latest[row, column], placed
            placed += 1
            if placed == len(points):
                return True
    return False
