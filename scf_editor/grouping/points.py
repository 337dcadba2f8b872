"""Positions, which this package holds as complex numbers."""

import numpy as np


def as_points(positions: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(positions).view(float).reshape(-1, 2)
