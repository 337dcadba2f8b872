"""What the contour behind a keypoint looks like. It is measured from the keypoint alone, wherever that came from."""

from typing import NamedTuple

import numpy as np

from scf_editor.contours.edges import BLURS, CHANNELS, EdgeMap, gradient_at, is_visible
from scf_editor.contours.fragments import MAX_POINTS, STEP, fit_end, trace_fragment
from scf_editor.kernels import kernel

_BANDS = np.array([[1.2, 1.8, 2.4, 3.0], [3.0, 4.5, 6.0, 8.0], [8.0, 11.0, 15.0, 20.0]])
_BAND_POINTS = (6, 9, 12)
_PER_SCALE, _PER_BAND = 10, 8
FEATURES = _PER_SCALE * len(BLURS) + _PER_BAND * len(_BANDS)


class Appearance(NamedTuple):
    """One row for each keypoint.

    Attributes
    ----------
    features : N x FEATURES, which do not change when the picture is turned or mirrored.
    colours : N x 3 x 2 x 4: the channels' means in a near, a middle and a far band, left and right of the contour.
    spreads : N x 3 x 2: the standard deviations in those bands.
    courses : N x 2 x 2: at each scale, the fragment's mean heading less the keypoint's, and its curvature; both are
        positive to the left.
    """

    features: np.ndarray
    colours: np.ndarray
    spreads: np.ndarray
    courses: np.ndarray


def appearance(edges: EdgeMap, keypoints: np.ndarray) -> Appearance:
    """For N x 3 keypoints, in cells."""
    count = len(keypoints)
    result = Appearance(
        np.zeros((count, FEATURES)),
        np.zeros((count, len(_BANDS), 2, CHANNELS)),
        np.zeros((count, len(_BANDS), 2)),
        np.zeros((count, len(BLURS), 2)),
    )
    _measure(edges, keypoints, result)
    return result


@kernel
def _measure(edges: EdgeMap, keypoints: np.ndarray, out: Appearance) -> None:
    path = np.empty((MAX_POINTS, 2))
    for i in range(len(keypoints)):
        x, y, radians = keypoints[i, 0], keypoints[i, 1], np.radians(keypoints[i, 2])
        dx, dy = -np.cos(radians), np.sin(radians)
        longest = 0
        for point in range(MAX_POINTS):
            path[point] = x + (point + 1) * STEP * dx, y + (point + 1) * STEP * dy
        for scale in range(len(BLURS)):
            fragment = trace_fragment(edges, scale, x, y, dx, dy)
            _measure_line(edges, scale, fragment, x, y, dx, dy, out.features[i, scale * _PER_SCALE :], out.courses[i])
            if len(fragment) > longest:
                longest = len(fragment)
                for point in range(MAX_POINTS):
                    last = min(point, longest - 1)
                    beyond = (point - last) * STEP
                    path[point] = fragment[last, 0] + beyond * dx, fragment[last, 1] + beyond * dy
        for band in range(len(_BANDS)):
            features = out.features[i, len(BLURS) * _PER_SCALE + band * _PER_BAND :]
            _measure_band(edges, path[: _BAND_POINTS[band]], dx, dy, band, out.colours[i], out.spreads[i], features)


@kernel
def _measure_line(
    edges: EdgeMap,
    scale: int,
    fragment: np.ndarray,
    x: float,
    y: float,
    dx: float,
    dy: float,
    features: np.ndarray,
    courses: np.ndarray,
) -> None:
    sample = np.empty(2 * CHANNELS, np.float32)
    on_line = crossing = around = 0.0
    for distance in range(2, 14, 2):
        for offset in (0, -3, 3, -6, 6, -10, 10):
            gradient_at(edges, scale, x + distance * dx - offset * dy, y + distance * dy + offset * dx, dx, dy, sample)
            across = along = 0.0
            for c in range(CHANNELS):
                across, along = across + sample[c] ** 2, along + sample[c + CHANNELS] ** 2
            if offset == 0:
                on_line, crossing = on_line + np.sqrt(across) / 6, crossing + np.sqrt(along) / 6
            else:
                around += np.sqrt(across + along) / 36
    features[0], features[1], features[2] = np.log(on_line + 0.2), np.log(crossing + 0.2), np.log(around + 0.2)
    features[3] = len(fragment) / MAX_POINTS
    if len(fragment) < 3:
        features[4] = features[5] = np.log(0.2)
        return
    features[4], features[5] = np.log(fragment[:3, 2].mean() + 0.2), np.log(fragment[:, 2].mean() + 0.2)
    fit, scatter = fit_end(fragment, x, y, dx, dy, 16.0)
    curvature = fit_end(fragment, x, y, dx, dy, 7.0)[0][2] + fit[2]
    courses[scale] = -np.arctan(fit[1] + 8 * fit[2]), curvature / 2
    features[6], features[7] = np.log(scatter + 0.05), min(abs(fit[0]), 3.0)
    features[8], features[9] = np.sqrt(abs(courses[scale, 0])), np.sqrt(min(abs(curvature), 0.2))


@kernel
def _measure_band(
    edges: EdgeMap,
    path: np.ndarray,
    dx: float,
    dy: float,
    band: int,
    colours: np.ndarray,
    spreads: np.ndarray,
    features: np.ndarray,
) -> None:
    fewest = 1.0
    for side in range(2):
        mean, squares, count = colours[band, side], 0.0, 0
        for point in path:
            for offset in _BANDS[band]:
                x, y = point[0] - (1 - 2 * side) * offset * dy, point[1] + (1 - 2 * side) * offset * dx
                if is_visible(edges, x, y):
                    count += 1
                    for c in range(CHANNELS):
                        value = edges.channels[int(y + 0.5), int(x + 0.5), c]
                        mean[c] += value
                        squares += value * value
        for c in range(CHANNELS):
            mean[c] = mean[c] / count if count else colours[max(band - 1, 0), side, c]
            squares -= count * mean[c] ** 2
        spreads[band, side] = np.sqrt(max(squares, 0.0) / max(count, 1))
        fewest = min(fewest, count / (len(path) * _BANDS.shape[1]))
    step, nearest = colours[band, 0] - colours[band, 1], colours[0, 0] - colours[0, 1]
    size = np.sqrt((step**2).sum())
    features[0], features[1] = np.log(abs(step[0]) + 1), np.log(np.hypot(step[1], step[2]) + 1)
    features[2], features[3] = np.log(abs(step[3]) + 1), np.log((size + 1) / (spreads[band].sum() + 1))
    features[4], features[5] = np.log(spreads[band].min() + 1), np.log(spreads[band].max() + 1)
    features[6] = fewest
    if band:
        features[7] = (step * nearest).sum() / (size * np.sqrt((nearest**2).sum()) + 1)
    else:
        features[7] = np.log(colours[0, :, 3].min() + 1)
