"""Tracing a contour away from a hole, and the tangent with which it arrives."""

import numpy as np

from scf_editor.contours.edges import BLURS, CHANNELS, EdgeMap, channel_dot, gradient_at, is_visible
from scf_editor.kernels import kernel

STEP = 1.5
MAX_POINTS = 24
_SEARCH = 0.5 * np.arange(-3, 4)
_FINE_BLUR = 2.0  # above it, a fragment is searched for more widely and turns more slowly
_SWERVE_COST = 0.08
_STEERING = 0.3
_FADED = 0.3
_BEND_PRIOR = 0.035
_STRAIGHT = 0.003  # a slighter bend is noise, and would tilt the tangent at the end


@kernel
def trace_fragment(edges: EdgeMap, scale: int, x: float, y: float, dx: float, dy: float) -> np.ndarray:
    """Follow an edge from a point along a unit vector, for as long as it parts the same two colours.

    Returns rows of (x, y, contrast), `STEP` apart; none if there is no edge.
    """
    sample, colour = np.empty(2 * CHANNELS, np.float32), np.zeros(CHANNELS, np.float32)
    for distance in range(1, 7):
        gradient_at(edges, scale, x + distance * dx, y + distance * dy, dx, dy, sample)
        for c in range(CHANNELS):
            colour[c] += sample[c] / 6
    points, profile = np.empty((MAX_POINTS, 3)), np.empty(len(_SEARCH))
    usual, kept, width = np.sqrt(channel_dot(colour, colour)), 0, max(BLURS[scale] / _FINE_BLUR, 1.0)
    for count in range(MAX_POINTS if usual > 1e-3 else 0):
        x, y = x + STEP * dx, y + STEP * dy
        if count - kept > 2 or (count > 1 and not is_visible(edges, x, y)):
            break
        size, best, best_worth = np.sqrt(channel_dot(colour, colour)) + 1e-9, 0, -np.inf
        for i in range(len(_SEARCH)):
            gradient_at(edges, scale, x - width * _SEARCH[i] * dy, y + width * _SEARCH[i] * dx, dx, dy, sample)
            profile[i] = channel_dot(sample, colour) / size
            worth = profile[i] - _SWERVE_COST * usual * _SEARCH[i] ** 2
            if worth > best_worth:
                best, best_worth = i, worth
        offset = _SEARCH[best]
        if 0 < best < len(profile) - 1:
            before, after = profile[best - 1] - profile[best], profile[best + 1] - profile[best]
            if before + after < 0:
                offset += 0.5 * min(max((before - after) / (2 * (before + after)), -1.0), 1.0)
        if profile[best] > _FADED * usual:
            kept = count + 1
        else:
            offset = 0.0
        x, y = x - offset * dy, y + offset * dx
        points[count, 0], points[count, 1], points[count, 2] = x, y, max(profile[best], 0.0)
        gradient_at(edges, scale, x, y, dx, dy, sample)
        for c in range(CHANNELS):
            colour[c] += 0.15 * (sample[c] - colour[c])
        usual += 0.1 * (max(profile[best], 0.0) - usual)
        steer = _STEERING * offset / (STEP * width) if count else 0.0
        dx, dy = (dx - steer * dy) / np.hypot(1, steer), (dy + steer * dx) / np.hypot(1, steer)
    return points[:kept]


@kernel
def mean_contrast(points: np.ndarray) -> float:
    total = 0.0
    for index in range(len(points)):
        total += points[index, 2]
    return total / max(len(points), 1)


@kernel
def fit_end(points: np.ndarray, x: float, y: float, dx: float, dy: float, reach: float) -> tuple[np.ndarray, float]:
    """A parabola through a fragment's first `reach` or so: sideways offset, slope and bend at (x, y), and the scatter.

    A clean fragment keeps its bend, so that the tangent of an arc is true at its end. A ragged one is fitted more
    nearly as a line, which is steadier.
    """
    normal, moments, total, squares = np.zeros((3, 3)), np.zeros(3), 1e-9, 0.0
    typical = mean_contrast(points) + 1e-9
    for index in range(len(points)):
        px, py = points[index, 0] - x, points[index, 1] - y
        along, aside = px * dx + py * dy, py * dx - px * dy
        # The first point's gradient is lopsided, because the hole hides half of its neighbourhood.
        weight = min(points[index, 2] / typical, 1.0) * np.exp(-0.5 * (index * STEP / reach) ** 2)
        weight *= 1.0 if index else 0.03
        terms = (1.0, along, along * along / 2)
        for i in range(3):
            moments[i] += weight * terms[i] * aside
            for j in range(3):
                normal[i, j] += weight * terms[i] * terms[j]
        total, squares = total + weight, squares + weight * aside * aside
    fit, scatter = np.zeros(3), 0.05
    for _ in range(2):
        fit = _solve(normal, moments, 1e-3, (scatter + 0.01) ** 2 * 40 / _BEND_PRIOR**2)
        error = squares
        for i in range(3):
            error += fit[i] * (normal[i, 0] * fit[0] + normal[i, 1] * fit[1] + normal[i, 2] * fit[2] - 2 * moments[i])
        scatter = np.sqrt(max(error, 0.0) / total)
    if abs(fit[2]) < _STRAIGHT:
        fit = _solve(normal, moments, 1e-3, 1e12)
    return fit, scatter


@kernel
def _solve(normal: np.ndarray, moments: np.ndarray, ridge: float, bend_ridge: float) -> np.ndarray:
    """Gauss-Jordan on the 3 x 3 normal equations; numba's own solver would take seconds to load."""
    matrix, result = normal.copy(), moments.copy()
    for i in range(3):
        matrix[i, i] += bend_ridge if i == 2 else ridge
    for i in range(3):
        for j in range(3):
            if j != i:
                ratio = matrix[j, i] / matrix[i, i]
                result[j] -= ratio * result[i]
                for k in range(3):
                    matrix[j, k] -= ratio * matrix[i, k]
    for i in range(3):
        result[i] /= matrix[i, i]
    return result
