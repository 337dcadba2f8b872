"""Pixels, with all that a saved copy needs."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

Tags = Mapping[str, str | int | float | tuple[int | float, ...]]


class Inks(NamedTuple):
    """A CMYK image as it was stored, with its colour profile and the RGB pixels that stand for it."""

    values: np.ndarray
    profile: bytes
    shown: np.ndarray


class Picture(NamedTuple):
    """Upright pixels, with the colour profile and the tags that belong in a saved copy."""

    pixels: np.ndarray
    profile: bytes = b""
    tags: Tags = MappingProxyType({})
    inks: Inks | None = None
