"""The colours that go with segments, and how alike they are."""

import cv2
import numpy as np

from scf_editor.pixels import display_rgb
from scf_editor.settings.grouping import Material

_STATIONS = np.linspace(0.15, 0.85, 5)
_SIDE = 0.007  # of the image's longer side
_DISTINCT = 25.0  # in CIE Lab


def tints_of(segments: np.ndarray, image: np.ndarray, material: Material) -> np.ndarray:
    """N x 2 x 3, in Lab: the two sides of a photo's contours, or else the ink, twice."""
    ends = segments.view(complex)
    along = ends[:, 1:] - ends[:, :1]
    aside = np.outer([1, -1], [0.6, 1, 1.4]) * _SIDE * max(image.shape[:2]) * (material == "contours")
    spots = (ends[:, :1] + along * _STATIONS)[:, None, None] + (1j * np.exp(1j * np.angle(along)))[
        ..., None, None
    ] * aside[..., None]
    rows = np.clip(np.rint(spots.imag), 0, image.shape[0] - 1).astype(int)
    columns = np.clip(np.rint(spots.real), 0, image.shape[1] - 1).astype(int)
    samples = display_rgb(image[rows.reshape(2 * len(ends), -1), columns.reshape(2 * len(ends), -1)])
    return np.median(cv2.cvtColor(samples / np.float32(255), cv2.COLOR_RGB2Lab), axis=1).reshape(-1, 2, 3)


def likeness(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """From 0 to 4. One side in common suggests one object, and both sides one contour."""
    sides = np.exp(-np.linalg.norm(a[:, :, None] - b[:, None], axis=3) / _DISTINCT)
    return 2 * sides.max(axis=(1, 2)) + np.maximum(sides[:, 0, 0] + sides[:, 1, 1], sides[:, 0, 1] + sides[:, 1, 0])
