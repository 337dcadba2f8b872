"""The colours along a hole's rim, and the smooth guess at its inside that they give."""

import numpy as np

from scf_editor.contours.edges import CHANNELS, EdgeMap, is_visible
from scf_editor.kernels import fast_kernel, kernel

_RADIUS = 4
_REACH = 90.0


@kernel
def rim_colours(edges: EdgeMap, rim: np.ndarray) -> np.ndarray:
    """Rows of x, y and the mean visible channels, for the rim points that have something visible nearby."""
    samples, count = np.zeros((len(rim), 2 + CHANNELS)), 0
    for point in rim:
        seen = 0
        for y in range(int(point[1] + 0.5) - _RADIUS, int(point[1] + 0.5) + _RADIUS + 1):
            for x in range(int(point[0] + 0.5) - _RADIUS, int(point[0] + 0.5) + _RADIUS + 1):
                if is_visible(edges, float(x), float(y)):
                    seen += 1
                    for c in range(CHANNELS):
                        samples[count, 2 + c] += (edges.channels[y, x, c] - samples[count, 2 + c]) / seen
        if seen:
            samples[count, 0], samples[count, 1] = point[0], point[1]
            count += 1
    return samples[:count]


def interpolate_rim(samples: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Inverse-distance means of `rim_colours`, which must be sorted by x."""
    spans = np.searchsorted(samples[:, 0], points[:, :1] + (-_REACH, _REACH))
    return _interpolate(np.ascontiguousarray(samples.T, np.float32), points.astype(np.float32), spans)


@fast_kernel
def _interpolate(columns: np.ndarray, points: np.ndarray, spans: np.ndarray) -> np.ndarray:
    result, zero = np.empty((len(points), CHANNELS)), np.float32(0)
    for i in range(len(points)):
        total, light, a, b, texture = np.float32(1e-12), zero, zero, zero, zero
        # Unsigned indices cannot wrap round, which lets the loop vectorise.
        for j in range(np.uint64(spans[i, 0]), np.uint64(spans[i, 1])):
            squared = (columns[0, j] - points[i, 0]) ** 2 + (columns[1, j] - points[i, 1]) ** 2
            weight = (max(np.float32(1) - squared / np.float32(_REACH**2), zero) / (squared + np.float32(9))) ** 2
            total, light, texture = total + weight, light + weight * columns[2, j], texture + weight * columns[5, j]
            a, b = a + weight * columns[3, j], b + weight * columns[4, j]
        result[i, 0], result[i, 1], result[i, 2], result[i, 3] = light / total, a / total, b / total, texture / total
    return result
