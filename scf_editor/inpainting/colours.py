"""Between an image's own values and the four colour lanes in which patches are compared."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from scf_editor.pixels import white_level

COLOUR_LANES = 4
SAMPLES = 4096
HUE_WEIGHT = 3
LARGEST = 1e4
"""Encoded values are clipped to this, so that costs and votes stay within float32."""


@dataclass(frozen=True)
class ColourCode:
    """An affine map to brightness, two colour opponents and alpha, in which the photo's highlights are near 1.

    The same settings then suit a dark frame, 12 bits stored in 16, and high dynamic range.
    """

    offset: np.ndarray
    spread: np.ndarray
    matrix: np.ndarray
    dtype: np.dtype
    limits: tuple[np.ndarray, np.ndarray]

    @classmethod
    def fitted(cls, samples: np.ndarray) -> Self:
        """The code for N x channels finite pixels."""
        channels = samples.shape[1]
        colours = 3 if channels >= 3 else 1
        work_type = np.promote_types(samples.dtype, np.float32)
        low, middle, high = np.sort(samples.astype(work_type), axis=0)[
            (len(samples) * np.array([0.01, 0.5, 0.99])).astype(int)
        ]
        white = work_type.type(white_level(samples))
        peak = np.abs([low[:colours], high[:colours]]).max() or white
        spread = np.full(channels, white)
        spread[:colours] = 2 * peak if peak < white / 2 else max(peak, white)
        matrix = np.zeros((COLOUR_LANES, channels), np.float32)
        if colours == 3:
            opponents = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])
            # Hue tells materials apart better than brightness, which also varies with the light.
            matrix[:3, :3] = opponents * [[1], [HUE_WEIGHT], [HUE_WEIGHT]]
        else:
            matrix[0, 0] = np.sqrt(3)
        matrix[3, colours:] = np.sqrt(3)
        # Shifted patches can overshoot. Keep to black and white, unless the photo itself goes beyond them.
        limits = np.minimum(samples.min(axis=0), 0), np.maximum(samples.max(axis=0), white)
        return cls(middle, spread, matrix, samples.dtype, limits)

    def encode(self, pixels: np.ndarray, visible: np.ndarray) -> np.ndarray:
        """H x W x 4 lanes of H x W x channels pixels; zero wherever they are not visible."""
        height, width = visible.shape
        # NumPy is several times quicker along whole rows than along a few channels.
        rows = pixels.astype(self.offset.dtype, order="C").reshape(height, -1)
        with np.errstate(all="ignore"):
            rows -= np.tile(self.offset, width)
            rows /= np.tile(self.spread, width)
        scaled = rows.clip(-LARGEST, LARGEST, out=rows).astype(np.float32, copy=False).reshape(pixels.shape)
        return cv2.copyTo(
            cv2.transform(scaled, self.matrix),
            visible.view(np.uint8),
            np.zeros((height, width, COLOUR_LANES), np.float32),
        )

    def decode(self, lanes: np.ndarray) -> np.ndarray:
        """N x channels pixels of N x 4 lanes."""
        with np.errstate(over="ignore"):
            values = np.einsum("nl,cl->nc", lanes, np.linalg.pinv(self.matrix)) * self.spread + self.offset
        return in_type(values.clip(*self.limits), self.dtype)


def in_type(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Values that are within a type's range, as that type."""
    return (np.rint(values) if dtype.kind == "u" else values).astype(dtype)
