"""The direction in which a traced contour arrives at its end."""

import math
from typing import NamedTuple

import numpy as np

from scf_editor.kernels import kernel

_FEWEST = 4
_GROWTH = 1.4
_CORRELATED = 3.0  # neighbouring points share their errors, so only one in so many counts
_PLACEMENT = 0.12  # pixels; a smaller scatter about a fit is luck


class Arm(NamedTuple):
    """The last straight or circular stretch of a contour.

    Attributes
    ----------
    point, way : the place on the fit beside the contour's end, and the unit vector in which it would go on from there.
    bend : its curvature, going on; positive to the left.
    error : the standard deviation of that direction, in degrees.
    length : how far back the fit holds.
    """

    point: np.ndarray
    way: np.ndarray
    bend: float
    error: float
    length: float


def fit_arm(points: np.ndarray, end: np.ndarray, tolerance: float) -> Arm:
    """The longest line or arc that stays within `tolerance`, as a root mean square, of the first of M x 2 points.

    The points lead away from `end`, about a pixel apart.
    """
    back = points[min(len(points) - 1, 8)] - (points[0] if len(points) > 2 else end)
    back = back / (np.hypot(*back) + 1e-12)
    frame = np.array([back, (-back[1], back[0])])  # u runs back along the contour, and v to the left of the way on
    u, v = frame @ (points - end).T
    if len(points) < _FEWEST:
        return Arm(end + v.mean() * frame[1], -back, 0.0, 20.0, len(points))
    line, arc = (_longest_fit(u, v, bends, tolerance) for bends in (False, True))
    # An arc must earn its extra freedom, by holding much further or much more closely.
    curved = arc[0] > 1.5 * line[0] or (arc[0] >= max(line[0], 3 * _FEWEST) and line[1] > 2.5 * arc[1] + 0.06)
    count, scatter, offset, slope, half_bend, variance = arc if curved else line
    stretch, error = math.hypot(1, slope), math.degrees(max(scatter, _PLACEMENT) * math.sqrt(_CORRELATED * variance))
    way = -(back + slope * frame[1]) / stretch
    return Arm(end + offset * frame[1], way, 2 * half_bend / stretch, error, count)


@kernel
def _longest_fit(u: np.ndarray, v: np.ndarray, bends: bool, tolerance: float) -> tuple[float, ...]:
    """Fit v = a + b u + c (u² + v²), a circle or with c = 0 a line, to ever more points.

    Returns, for the most points that it holds for: their number, their scatter, a, b, c, and b's variance per unit.
    """
    stages, stage = int(np.log(len(u) / _FEWEST) / np.log(_GROWTH)) + 1, 0
    means, moments, steps = np.zeros(3), np.zeros((3, 3)), np.empty(3)  # of u, u² + v² and v, by Welford's rule
    best = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    for count in range(1, len(u) + 1):
        for i, value in enumerate((u[count - 1], u[count - 1] ** 2 + v[count - 1] ** 2, v[count - 1])):
            steps[i] = value - means[i]
            means[i] += steps[i] / count
        for i in range(3):
            for j in range(3):
                moments[i, j] += steps[i] * steps[j] * (count - 1) / count
        if count < _FEWEST * (len(u) / _FEWEST) ** (stage / stages) - 0.5:
            continue
        uu, uq, qq = moments[0, 0] + 1e-9, moments[0, 1] * bends, moments[1, 1] + 1e-9
        determinant = max(uu * qq - uq * uq, 1e-18)
        b = (qq * moments[0, 2] - uq * moments[1, 2]) / determinant
        c = (uu * moments[1, 2] - uq * moments[0, 2]) / determinant * bends
        a, misfit = means[2] - b * means[0] - c * means[1], 0.0
        scatter = np.sqrt(max(moments[2, 2] - b * moments[0, 2] - c * moments[1, 2], 0.0) / count)
        for i in range(_FEWEST):  # the end matters most, and a long fit could hide a misfit there
            misfit += abs(a + b * u[i] + c * (u[i] ** 2 + v[i] ** 2) - v[i]) / _FEWEST
        if not stage or (scatter <= tolerance and misfit <= 2 * tolerance):
            best = (float(count), scatter, a, b, c, qq / determinant)
        stage += 1
    return best
