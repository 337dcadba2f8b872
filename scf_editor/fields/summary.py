"""A field reduced over orientation."""

from typing import Literal, NamedTuple, get_args

import numpy as np

Layer = Literal["source", "sink", "completion"]
FIELDS: tuple[Layer, ...] = get_args(Layer)


class Summary(NamedTuple):
    """Per pixel: the sum over orientation, the best orientation in degrees, and the value there."""

    density: np.ndarray
    theta_star: np.ndarray
    magnitude: np.ndarray

    @classmethod
    def of(cls, volume: np.ndarray) -> "Summary":
        best = volume.argmax(axis=2)
        magnitude = np.take_along_axis(volume, best[..., None], axis=2)[..., 0]
        return cls(volume.sum(axis=2), (best * (360 / volume.shape[2])).astype(np.float32), magnitude)
