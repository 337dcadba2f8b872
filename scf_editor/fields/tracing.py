"""Following a pair's θ* field from one keypoint to the other (section 2.3 of the paper).

Every streamline of a pair's θ* joins its two keypoints, and they fan out from each, so a trace that starts at a
keypoint lands on whichever one its first rounding error picks. The trace therefore starts at the field's crest,
midway, and runs to both ends, in which directions the streamlines converge.
"""

from functools import lru_cache
from math import comb

import numpy as np

from scf_editor.fields.green import Green, values_at
from scf_editor.geometry import direction
from scf_editor.kernels import kernel

_STEPS_PER_GAP = 32
_MAX_STEPS = 2 * _STEPS_PER_GAP  # for each half
_ANGLE_STEP = 7.5
_STEERING_REACH = np.intp(4)  # in angle steps; a plain int would have the callee compiled again for that value
_BINOMIALS, _AXES = np.array([comb(5, power) for power in range(6)]), np.eye(2)[:, None]
_ARRIVED, _FADED, _TURNED_ROUND, _LOST = range(4)
_REASONS = {
    _FADED: "the field fades out between them; raise sigma or tau",
    _TURNED_ROUND: "the likeliest path turns back on itself",
    _LOST: "the likeliest path wanders off without arriving",
}


class TraceError(Exception):
    """A pair's field holds no path between its keypoints. The message says why."""


def trace_pair(green: Green, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The streamline from one keypoint to another. Raises TraceError if there is none."""
    x, y, heading, value = _crest(green, start, end)
    if not value > 0:
        raise TraceError(_REASONS[_FADED])
    halves = []
    for origin, target, angle in ((end, start, heading + 180), (start, end, heading)):
        points, outcome = _follow(green, origin, target, x, y, angle)
        if outcome != _ARRIVED:
            raise TraceError(_REASONS[outcome])
        halves.append(points)
    return np.concatenate([halves[0][:0:-1], halves[1]])


def bezier_curves(paths: list[np.ndarray], pairs: np.ndarray, scale: float) -> list[np.ndarray]:
    """Curves that follow K paths, tangent to their K x 2 keypoints; times `scale`, with points about a pixel apart.

    One fit takes less time than NumPy's calls for it, so all are made together.
    """
    points = np.repeat(pairs[:, 1:, :2], max(map(len, paths)), axis=1)  # repeats of the end do not move the fit
    for row, path in zip(points, paths, strict=True):
        row[: len(path)] = path
    lengths = np.linalg.norm(np.diff(points, axis=1, prepend=points[:, :1]), axis=2).cumsum(axis=1)
    ends, tangents, basis = pairs[..., :2], direction(pairs[..., 2]), _bernstein(lengths / lengths[:, -1:])
    # Least squares in the two handles' lengths and the two free points.
    handles = (basis[..., None, [1, 4]] * tangents.mT[:, None]).reshape(len(paths), -1, 2)
    design = np.dstack([handles, (basis[..., None, 2:4, None] * _AXES).reshape(len(paths), -1, 4)])
    wanted = (points - basis[..., [0, 1, 4, 5]] @ ends[:, [0, 0, 1, 1]]).reshape(len(paths), -1, 1)
    solution = np.linalg.solve(design.mT @ design, design.mT @ wanted)
    near = ends + np.maximum(solution[:, :2], lengths[:, -1:, None] / 50) * tangents
    controls = scale * np.hstack(
        [ends[:, :1], near[:, :1], solution[:, 2:].reshape(-1, 2, 2), near[:, 1:], ends[:, 1:]]
    )
    spans = np.linalg.norm(np.diff(controls, axis=1), axis=2).sum(axis=1).clip(16, 4096)
    return [_even_bernstein(int(span) + 1) @ own for span, own in zip(spans.tolist(), controls, strict=True)]


@lru_cache(maxsize=64)
def _even_bernstein(count: int) -> np.ndarray:
    return _bernstein(np.linspace(0, 1, count))


def _bernstein(t: np.ndarray) -> np.ndarray:
    powers = np.vander(t.ravel(), 6, increasing=True) * np.vander(1 - t.ravel(), 6)
    return (_BINOMIALS * powers).reshape(*t.shape, 6)


@kernel
def _vertex(values: np.ndarray) -> tuple[float, float]:
    """The fractional index and the value of a sampled peak, by a Gaussian through its top three samples."""
    best = 0
    for index in range(len(values)):  # numba's argmax would import scipy.linalg whenever this kernel is loaded
        best = index if values[index] > values[best] else best
    if 0 < best < len(values) - 1 and min(values[best - 1], values[best + 1]) > 0:
        before, after = np.log(values[best - 1] / values[best]), np.log(values[best + 1] / values[best])
        if before + after < 0:
            offset = (before - after) / (2 * (before + after))
            return best + offset, values[best] * np.exp(offset * (after - before) / 4)
    return float(best), values[best]


@kernel
def _theta_star(
    green: Green, start: np.ndarray, end: np.ndarray, x: float, y: float, around: float, reach: int
) -> tuple[float, float]:
    """The best heading at a point, within `reach` angle steps of `around`, and the field's value there."""
    count = 2 * reach + 1
    angles, reversed_, source, sink = np.empty(count), np.empty(count), np.empty(count), np.empty(count)
    for i in range(count):
        angles[i] = around + _ANGLE_STEP * (i - reach)
        reversed_[i] = angles[i] + 180
    values_at(green, start, x, y, angles, source)
    values_at(green, end, x, y, reversed_, sink)
    for i in range(count):
        source[i] *= sink[i]
    index, value = _vertex(source)
    return angles[0] + index * _ANGLE_STEP, value


@kernel
def _crest(green: Green, start: np.ndarray, end: np.ndarray) -> tuple[float, float, float, float]:
    """The highest point on the perpendicular bisector: x, y, heading and value."""
    dx, dy = end[0] - start[0], end[1] - start[1]
    x, y, heading = (start[0] + end[0]) / 2, (start[1] + end[1]) / 2, np.degrees(np.arctan2(-dy, dx))
    value = 0.0
    for samples, spacing, reach in ((24, 1 / 32, 10), (4, 1 / 64, 3)):
        values = np.empty(2 * samples + 1)
        for i in range(len(values)):
            offset = (i - samples) * spacing
            values[i] = _theta_star(green, start, end, x - offset * dy, y + offset * dx, heading, reach)[1]
        offset = (_vertex(values)[0] - samples) * spacing
        x, y = x - offset * dy, y + offset * dx
        heading, value = _theta_star(green, start, end, x, y, heading, reach)
    return x, y, heading, value


@kernel
def _follow(
    green: Green, start: np.ndarray, end: np.ndarray, x: float, y: float, heading: float
) -> tuple[np.ndarray, int]:
    """Midpoint steps along θ* until `end` is near."""
    step = np.hypot(end[0] - start[0], end[1] - start[1]) / _STEPS_PER_GAP
    points, first_heading = np.empty((_MAX_STEPS + 1, 2)), heading
    for count in range(_MAX_STEPS):
        points[count, 0], points[count, 1] = x, y
        remaining = np.hypot(end[0] - x, end[1] - y)
        # Within the keypoint's own blur, θ* no longer steers towards it.
        if remaining < max(2.5 * step, min(3.0, 12 * step)):
            points[count + 1, 0], points[count + 1, 1] = end[0], end[1]
            return points[: count + 2], _ARRIVED
        for share in (0.5, 1.0):
            heading, value = _theta_star(green, start, end, x, y, heading, _STEERING_REACH)
            if not value > 0:
                return points, _FADED
            x = points[count, 0] + share * step * np.cos(np.radians(heading))
            y = points[count, 1] - share * step * np.sin(np.radians(heading))
        if abs(heading - first_heading) > 200:
            return points, _TURNED_ROUND
    return points, _LOST
