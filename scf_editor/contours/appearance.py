"""What the contour behind a keypoint looks like. It is measured from the keypoint alone, wherever that came from."""

from typing import NamedTuple

import numpy as np

from scf_editor.contours.edges import BLURS, CHANNELS, EdgeMap, channel_dot, gradient_at, is_visible
from scf_editor.contours.fragments import MAX_POINTS, STEP, fit_end, mean_contrast, trace_fragment
from scf_editor.kernels import kernel

_BANDS = np.array([[1.2, 1.8, 2.4, 3.0], [3.0, 4.5, 6.0, 8.0], [8.0, 11.0, 15.0, 20.0]])
_BAND_POINTS = (6, 9, 12)
_PER_SCALE = 12


class Appearance(NamedTuple):
    """One row for each keypoint.

    Attributes
    ----------
    features : N x F, which do not change when the picture is turned or mirrored.
    colours : N x 3 x 2 x 4: the channels' means in a near, a middle and a far band, left and right of the contour.
    spreads : N x 3 x 2: the standard deviations in those bands.
    courses : N x BLURS x 3: at each scale, the fragment's mean heading less the keypoint's; its curvature; and the
        heading of the edges beside it, less the keypoint's. All are positive to the left.
    """

    features: np.ndarray
    colours: np.ndarray
    spreads: np.ndarray
    courses: np.ndarray


def appearance(edges: EdgeMap, keypoints: np.ndarray) -> Appearance:
    """For N x 3 keypoints, in cells."""
    count = len(keypoints)
    lines, courses = np.zeros((count, len(BLURS), _PER_SCALE)), np.zeros((count, len(BLURS), 3))
    sums = np.zeros((count, len(_BANDS), 2, CHANNELS + 2))
    _measure(edges, keypoints, lines, courses, sums)
    seen = sums[..., -1]
    colours = sums[..., :CHANNELS] / np.maximum(seen, 1)[..., None]
    spreads = np.sqrt(np.maximum(sums[..., -2] / np.maximum(seen, 1) - (colours**2).sum(axis=3), 0))
    for band in range(1, len(_BANDS)):
        colours[:, band] = np.where(seen[:, band, :, None] > 0, colours[:, band], colours[:, band - 1])
    step = colours[:, :, 0] - colours[:, :, 1]
    size = np.linalg.norm(step, axis=2)
    features = np.column_stack([
        lines.reshape(count, len(BLURS) * _PER_SCALE),
        np.log(np.abs(step[..., 0]) + 1),
        np.log(np.hypot(step[..., 1], step[..., 2]) + 1),
        np.log(np.abs(step[..., 3]) + 1),
        np.log((size + 1) / (spreads.sum(axis=2) + 1)),
        np.log(spreads.min(axis=2) + 1),
        np.log(spreads.max(axis=2) + 1),
        seen.min(axis=2) / _BAND_POINTS / _BANDS.shape[1],
        (step[:, 1:] * step[:, :1]).sum(axis=2) / (size[:, 1:] * size[:, :1] + 1),
        np.log(colours[:, 0, :, 3].min(axis=1) + 1),
    ])  # fmt: skip
    return Appearance(features, colours, spreads, courses)


@kernel
def _measure(edges: EdgeMap, keypoints: np.ndarray, lines: np.ndarray, courses: np.ndarray, sums: np.ndarray) -> None:
    for i in range(len(keypoints)):
        x, y, radians = keypoints[i, 0], keypoints[i, 1], np.radians(keypoints[i, 2])
        dx, dy = -np.cos(radians), np.sin(radians)
        longest = np.empty((0, 3))
        for scale in range(len(BLURS)):
            fragment = trace_fragment(edges, scale, x, y, dx, dy)
            _measure_line(edges, scale, fragment, x, y, dx, dy, lines[i, scale], courses[i, scale])
            if min(len(fragment), _BAND_POINTS[-1]) > len(longest):
                longest = fragment
        for point in range(_BAND_POINTS[-1]):
            x, y = (longest[point, 0], longest[point, 1]) if point < len(longest) else (x + STEP * dx, y + STEP * dy)
            for band in range(len(_BANDS)):
                if point < _BAND_POINTS[band]:
                    _add_band(edges, x, y, dx, dy, band, sums[i, band])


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
    course: np.ndarray,
) -> None:
    sample = np.empty(2 * CHANNELS, np.float32)
    on_line = crossing = around = parallel = skew = energy = 0.0
    for distance in range(2, 14, 2):
        for offset in (0, -3, 3, -6, 6, -10, 10):
            gradient_at(edges, scale, x + distance * dx - offset * dy, y + distance * dy + offset * dx, dx, dy, sample)
            across, along = channel_dot(sample, sample), channel_dot(sample[CHANNELS:], sample[CHANNELS:])
            parallel, energy = parallel + across - along, energy + across + along
            skew += 2 * channel_dot(sample, sample[CHANNELS:])
            if offset == 0:
                on_line, crossing = on_line + np.sqrt(across) / 6, crossing + np.sqrt(along) / 6
            else:
                around += np.sqrt(across + along) / 36
    course[2] = np.arctan2(skew, parallel) / 2
    features[0], features[1], features[2] = np.log(on_line + 0.2), np.log(crossing + 0.2), np.log(around + 0.2)
    features[3] = len(fragment) / MAX_POINTS
    features[4], features[5] = np.log(mean_contrast(fragment[:3]) + 0.2), np.log(mean_contrast(fragment) + 0.2)
    features[10], features[11] = np.hypot(skew, parallel) / (energy + 1e-3), np.sqrt(abs(course[2]))
    if len(fragment) >= 3:
        fit, scatter = fit_end(fragment, x, y, dx, dy, 16.0)
        curvature = fit_end(fragment, x, y, dx, dy, 7.0)[0][2] + fit[2]
        course[0], course[1] = -np.arctan(fit[1] + 8 * fit[2]), curvature / 2
        features[6], features[7] = np.log(scatter + 0.05), min(abs(fit[0]), 3.0)
        features[8], features[9] = np.sqrt(abs(course[0])), np.sqrt(min(abs(curvature), 0.2))


@kernel
def _add_band(edges: EdgeMap, x: float, y: float, dx: float, dy: float, band: int, sums: np.ndarray) -> None:
    """For each side of a point, add up the band's visible channels, then their squares, then their count."""
    for side in range(2):
        for k in range(_BANDS.shape[1]):
            u, v = x - (1 - 2 * side) * _BANDS[band, k] * dy, y + (1 - 2 * side) * _BANDS[band, k] * dx
            if is_visible(edges, u, v):
                sums[side, CHANNELS + 1] += 1
                for c in range(CHANNELS):
                    value = edges.channels[int(v + 0.5), int(u + 0.5), c]
                    sums[side, c] += value
                    sums[side, CHANNELS] += value * value
