"""Checks and conversions for image and mask arrays."""

from collections.abc import Sequence
from functools import reduce
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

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


def as_mask(mask: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    """A mask for an image of `shape`, as contiguous H x W bool. White or True is the hole; greys split at half."""
    mask = np.asarray(mask)
    if mask.ndim not in (2, 3) or mask.dtype.kind not in "buif" or (mask.ndim == 3 and not 1 <= mask.shape[2] <= 4):
        raise InputError(f"a mask must be an image of numbers or booleans, not {mask.dtype} of shape {mask.shape}")
    if mask.shape[:2] != shape[:2]:
        raise InputError(f"the mask is {mask.shape[1]} x {mask.shape[0]} but the image is {shape[1]} x {shape[0]}")
    if mask.dtype == bool and mask.ndim == 2:
        return np.ascontiguousarray(mask)
    if mask.dtype.kind == "f" and not np.isfinite(mask).all():
        raise InputError("the mask holds NaN or infinity")
    colour = colour_channels(mask)
    marks = reduce(np.maximum, np.moveaxis(colour, 2, 0))
    if has_alpha(mask) and ((alpha := mask[..., -1]).min() < alpha.max() or not alpha.any()):
        # Strokes on a transparent layer, in any colour; or white and black that someone cut round.
        painted = _upper_half(alpha)
        light, tones = _upper_half(marks) & painted, marks[painted]
        is_cut_round = 0.001 * len(tones) < light.sum() < 0.9 * len(tones) and _is_black_and_white(tones)
        return light if is_cut_round else painted
    return _upper_half(marks)


def _is_black_and_white(values: np.ndarray) -> bool:
    """Unlike a photo that has a part erased."""
    return bool(np.mean((values > 0.1 * values.max()) & (values < 0.9 * values.max())) < 0.25)


def _upper_half(values: np.ndarray) -> np.ndarray:
    """Above half of white, where white is 1, 255 or 65535, whichever the values call for."""
    peak = values.max()  # resampling leaves floats a little over white
    return np.ascontiguousarray(values > (0.5 if peak < 2 else 127.5 if peak < 510 else 32767.5))


def as_shape(shape: Sequence[int]) -> tuple[int, int]:
    """A checked (height, width)."""
    if np.shape(shape) != (2,) or not all(isinstance(side, Integral) and side > 0 for side in shape):
        raise InputError(f"shape must be (height, width) in positive whole pixels, not {shape}")
    check_size(int(shape[0]), int(shape[1]))
    return int(shape[0]), int(shape[1])


def check_size(height: int, width: int) -> None:
    if height * width > MAX_PIXELS:
        raise InputError(f"{width} x {height} pixels are more than the limit of {MAX_PIXELS // 10**6} megapixels")


def white_level(image: np.ndarray) -> float:
    """The value of white in an image's type."""
    return float(np.iinfo(image.dtype).max) if image.dtype.kind == "u" else 1.0


def at_depth(image: np.ndarray, dtype: DTypeLike) -> np.ndarray:
    """The image as whole numbers of another depth, with the same black and white; or floats as other floats."""
    if image.dtype == dtype or np.dtype(dtype).kind == image.dtype.kind == "f":
        return image.astype(dtype, copy=False)
    white = white_level(np.empty(0, dtype))
    values = np.nan_to_num(image.astype(np.float32), copy=False) * np.float32(white / white_level(image))
    return np.rint(values.clip(0, white, out=values), out=values).astype(dtype)


def is_blank(image: np.ndarray) -> bool:
    """Whether it has one value everywhere. Most pictures are told at a glance."""
    return all(part.min() == part.max() for part in (image[::16, ::16], image))


def has_alpha(image: np.ndarray) -> bool:
    return image.ndim == 3 and image.shape[2] in (2, 4)


def colour_channels(image: np.ndarray) -> np.ndarray:
    """An H x W x 1 or H x W x 3 view without alpha."""
    return np.atleast_3d(image)[..., : -1 if has_alpha(image) else None]


def display_rgb(image: np.ndarray) -> np.ndarray:
    """A new H x W x 3 uint8 array for showing, with transparency laid over mid grey."""
    values = np.atleast_3d(image)
    if values.dtype != np.uint8 or has_alpha(values):
        values = np.clip(np.nan_to_num(values.astype(np.float32)) / np.float32(white_level(image)), 0, 1)
        if has_alpha(values):
            values = (values[..., :-1] - 0.5) * values[..., -1:] + 0.5
        values = (values * 255 + 0.5).astype(np.uint8)
    return np.array(np.broadcast_to(values, (*values.shape[:2], 3)), order="C")
