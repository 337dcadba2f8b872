"""Positions, which this package holds as complex numbers."""

import numpy as np
from scipy.spatial import KDTree


def as_points(positions: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(positions).view(float).reshape(-1, 2)


def nearest_others(positions: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Index pairs, the lower first, in which one is among the `count` nearest to the other."""
    points = as_points(positions)
    near = KDTree(points).query(points, range(1, min(count + 1, len(points)) + 1))[1]
    own = np.arange(len(points))[:, None]
    keys = np.unique((np.minimum(own, near) * len(points) + np.maximum(own, near))[near != own])
    return keys // len(points), keys % len(points)
