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
    start, along = segments.view(complex)[:, :1], np.diff(segments.view(complex))
    steps = _SIDE * max(image.shape[:2]) * np.array([0.6, 1, 1.4]) if material == "contours" else np.arange(3) * 0.7
    across = 1j * np.exp(1j * np.angle(along)) * np.r_[steps, -steps]
    samples = _lab_at(image, (start + along * _STATIONS)[:, None] + across[..., None])
    if material == "contours":
        return np.median(samples.reshape(len(segments), 2, -1, 3), axis=2)
    # Antialiasing dilutes a thin line, so its ink is the sample that is least like the ground.
    grid = np.linspace(0, image.shape[1], 32) + 1j * np.linspace(0, image.shape[0], 32)[:, None]
    ground = np.median(_lab_at(image, grid), axis=(0, 1))
    boldest = np.linalg.norm(samples - ground, axis=2).argmax(axis=1)
    return samples[np.arange(len(segments)), boldest, None].repeat(2, axis=1)


def _lab_at(image: np.ndarray, spots: np.ndarray) -> np.ndarray:
    spots = np.rint(spots).reshape(len(spots), -1)
    rows, columns = (
        np.clip(at, 0, side - 1).astype(int) for at, side in zip((spots.imag, spots.real), image.shape, strict=False)
    )
    return cv2.cvtColor(display_rgb(image[rows, columns]) / np.float32(255), cv2.COLOR_RGB2Lab)


def likeness(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """From 0 to 4. One side in common suggests one object, and both sides one contour."""
    sides = np.exp(-np.linalg.norm(a[:, :, None] - b[:, None], axis=3) / _DISTINCT)
    return 2 * sides.max(axis=(1, 2)) + np.maximum(sides[:, 0, 0] + sides[:, 1, 1], sides[:, 0, 1] + sides[:, 1, 0])
