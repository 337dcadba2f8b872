"""The direction in which a traced contour arrives at its end."""

from typing import NamedTuple

import numpy as np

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
    # v = a + b u + c (u² + v²) is a circle, or a line if c is 0. Fit both to ever more points.
    terms = np.column_stack([np.ones_like(u), u, u**2 + v**2, v])
    counts = np.geomspace(_FEWEST, len(u), int(np.log(len(u) / _FEWEST) / np.log(_GROWTH)) + 2).round().astype(int)
    sums = np.cumsum(terms[:, :, None] * terms[:, None], axis=0)[counts - 1]
    choices = []
    for size in (2, 3):
        inverses = np.linalg.inv(sums[:, :size, :size] + 1e-9 * np.eye(size))
        fits = np.einsum("nij,nj->ni", inverses, sums[:, :size, 3])
        scatter = np.sqrt(np.maximum(sums[:, 3, 3] - (fits * sums[:, :size, 3]).sum(axis=1), 0) / counts)
        # The end matters most, and a long fit could hide a misfit there.
        misfit = np.abs(terms[:_FEWEST, :size] @ fits.T - v[:_FEWEST, None]).mean(axis=0)
        holds = (scatter <= tolerance) & (misfit <= 2 * tolerance)
        best = int(np.flatnonzero(holds).max(initial=0))
        choices.append((counts[best], scatter[best], np.append(fits[best], 0)[:3], inverses[best, 1, 1]))
    line, arc = choices
    # An arc must earn its extra freedom, by holding much further or much more closely.
    curved = arc[0] > 1.5 * line[0] or (arc[0] >= max(line[0], 3 * _FEWEST) and line[1] > 2.5 * arc[1] + 0.06)
    count, scatter, (offset, slope, half_bend), variance = arc if curved else line
    stretch = np.hypot(1, slope)
    error = np.degrees(max(scatter, _PLACEMENT) * np.sqrt(_CORRELATED * variance))
    way = -(back + slope * frame[1]) / stretch
    return Arm(end + offset * frame[1], way, float(2 * half_bend / stretch), float(error), float(count))
