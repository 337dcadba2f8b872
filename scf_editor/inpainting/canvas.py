"""The whole photo while its regions are filled one after another."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from scf_editor.errors import InputError
from scf_editor.geometry import Curve
from scf_editor.inpainting.bands import Pulse, in_bands
from scf_editor.inpainting.boxes import Box
from scf_editor.inpainting.pyramid import KNOWN, SOURCE

DONOR_CANDIDATES = 10_000
PATCH_SIDE = 5


@dataclass
class Canvas:
    """A fill in progress: H x W x channels `pixels`, of which those in `unfilled` mean nothing yet."""

    pixels: np.ndarray
    hole: np.ndarray
    unfilled: np.ndarray
    sample_area: np.ndarray | None
    guides: Sequence[Curve]

    def state(self, box: Box) -> np.ndarray:
        """VOID, KNOWN or SOURCE for each pixel of a box."""
        visible = ~self.unfilled[box.slices] & finite_pixels(self.pixels[box.slices])
        source = visible & ~self.hole[box.slices]
        if self.sample_area is not None:
            source &= self.sample_area[box.slices]
        return visible.view(np.uint8) * np.uint8(KNOWN) + source

    @cached_property
    def sources(self) -> tuple[Box, np.ndarray]:
        """The box round all that may be copied, and some (x, y) spread over it: where a patch fits, if any does."""
        height, width = self.hole.shape
        allowed = self.state(Box(0, 0, width, height)) == SOURCE
        if not allowed.any():
            where = "the image" if self.sample_area is None else "the sample area"
            raise InputError(f"{where} has no usable pixel outside the mask, which leaves nothing to copy from")
        roomy = cv2.erode(allowed.view(np.uint8), np.ones((PATCH_SIDE, PATCH_SIDE), np.uint8)).view(bool)
        pixels = np.flatnonzero(roomy if roomy.any() else allowed)
        y, x = np.divmod(pixels[:: 1 + len(pixels) // DONOR_CANDIDATES], width)
        return Box.around(allowed), np.column_stack([x, y])


def new_canvas(
    image: np.ndarray, hole: np.ndarray, guides: Sequence[Curve], sample_area: np.ndarray | None, pulse: Pulse
) -> Canvas:
    """A copy of the image, with all of the hole still to fill."""
    hole = np.ascontiguousarray(hole, dtype=bool)
    if hole.all():
        raise InputError("the mask covers the whole image, which leaves nothing to copy from")
    pixels = np.empty(image.shape, image.dtype)
    in_bands(lambda top, bottom: np.copyto(pixels[top:bottom], image[top:bottom]), image.shape, pulse)
    return Canvas(np.atleast_3d(pixels), hole, hole.copy(), sample_area, guides)


def finite_pixels(pixels: np.ndarray) -> np.ndarray:
    finite = np.ones(pixels.shape[:2], bool)
    if pixels.dtype.kind == "f":
        for channel in range(pixels.shape[2]):
            finite &= np.isfinite(pixels[..., channel])
    return finite
