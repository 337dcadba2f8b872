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


@fast_kernel
def interpolate_rim(samples: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Inverse-distance means of `rim_colours`, which must be sorted by x."""
    x, y = samples[:, 0].copy(), samples[:, 1].copy()
    result = np.empty((len(points), CHANNELS))
    for i in range(len(points)):
        total, light, a, b, texture = 1e-12, 0.0, 0.0, 0.0, 0.0
        for j in range(np.searchsorted(x, points[i, 0] - _REACH), np.searchsorted(x, points[i, 0] + _REACH)):
            squared = (x[j] - points[i, 0]) ** 2 + (y[j] - points[i, 1]) ** 2
            weight = (max(1 - squared / _REACH**2, 0.0) / (squared + 9)) ** 2
            total, light, texture = total + weight, light + weight * samples[j, 2], texture + weight * samples[j, 5]
            a, b = a + weight * samples[j, 3], b + weight * samples[j, 4]
        result[i] = light / total, a / total, b / total, texture / total
    return result
