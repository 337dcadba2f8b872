"""Which of N x 2 points are near each other. Pairs are two arrays of indices, the lower first."""

from typing import Any

import numpy as np


def nearest_others(points: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """N x K distances and indices of each point's nearest others, the nearest first. K is `most`, or else N - 1."""
    distances, near = _tree(points).query(points, range(1, min(most + 1, len(points)) + 1))
    others = near != np.arange(len(points))[:, None]
    others[others.all(axis=1), -1] = False  # crowded out by its own duplicates
    return distances[others].reshape(len(points), -1), near[others].reshape(len(points), -1)


def nearest_pairs(points: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The pairs in which one is among the `most` nearest to the other."""
    near = nearest_others(points, most)[1]
    return distinct_pairs(np.arange(len(points))[:, None], near)


def pairs_within(points: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
    first, second = np.ascontiguousarray(_tree(points).query_pairs(reach, output_type="ndarray").T)
    return first, second


def distinct_pairs(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pair once, in order."""
    keys = np.sort(np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second), axis=None)
    return np.divmod(keys[np.diff(keys, prepend=-1) > 0], 1 << 32)


def _tree(points: np.ndarray) -> Any:
    from scipy.spatial import KDTree  # slow to import, and no fill needs it

    return KDTree(points)
