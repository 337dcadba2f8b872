"""Checks and conversions for image and mask arrays."""

import numpy as np
from numpy.typing import ArrayLike

from scf_editor.errors import InputError

MAX_PIXELS = 300_000_000


def as_image(image: ArrayLike) -> np.ndarray:
    """A checked image: H x W or H x W x 1 to 4 channels; uint8, uint16 or float."""
    image = np.asarray(image)
    if not (image.ndim == 2 or (image.ndim == 3 and 1 <= image.shape[2] <= 4)) or image.size == 0:
        raise InputError(f"an image must be H x W, or H x W x 1 to 4 channels, not of shape {image.shape}")
    if image.dtype not in (np.uint8, np.uint16) and image.dtype.kind != "f":
        raise InputError(f"an image must be uint8, uint16 or float, not {image.dtype}")
    check_size(image.shape[0], image.shape[1])
    return image


def check_size(height: int, width: int) -> None:
    if height * width > MAX_PIXELS:
        raise InputError(f"{width} x {height} pixels are more than the limit of {MAX_PIXELS // 10**6} megapixels")


def white_level(image: np.ndarray) -> float:
    """The value of white in an image's type."""
    return float(np.iinfo(image.dtype).max) if image.dtype.kind == "u" else 1.0


def has_alpha(image: np.ndarray) -> bool:
    return image.ndim == 3 and image.shape[2] in (2, 4)


def colour_channels(image: np.ndarray) -> np.ndarray:
    """An H x W x 1 or H x W x 3 view without alpha."""
    return np.atleast_3d(image)[..., : -1 if has_alpha(image) else None]
