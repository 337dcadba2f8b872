"""A quick look at a large fill: the same fill on every few pixels, enlarged."""

from collections.abc import Sequence

import cv2
import numpy as np

from scf_editor.geometry import Curve
from scf_editor.inpainting.bands import Pulse, in_bands
from scf_editor.inpainting.boxes import Box
from scf_editor.inpainting.colours import in_type

PREVIEW_HOLE_PIXELS = 15_000
PREVIEW_PIXELS = 1_000_000


def preview_step(hole: np.ndarray) -> int:
    """Every how many pixels a preview looks. Small holes need none, unless they are strewn over a large area."""
    span = np.prod(Box.around(hole).shape)
    return int(np.ceil(np.sqrt(max(np.count_nonzero(hole) / PREVIEW_HOLE_PIXELS, span / PREVIEW_PIXELS))))


def shrunk_curves(curves: Sequence[Curve], step: int) -> list[Curve]:
    return [Curve(curve.points / step, curve.confidence) for curve in curves]


def paste_enlarged(small: np.ndarray, step: int, pixels: np.ndarray, hole: np.ndarray, pulse: Pulse) -> None:
    """Set the hole in H x W x channels `pixels` from an image of every `step`th pixel."""
    box = Box.around(hole)
    values: np.ndarray = small.astype(np.float32 if small.itemsize <= 4 else np.float64)

    def paste(top: int, bottom: int) -> None:
        band = Box(box.left, box.top + top, box.right, box.top + bottom)
        to_small = np.array([[1, 0, band.left], [0, 1, band.top]]) / step
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        large = cv2.warpAffine(values, to_small, band.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
        np.copyto(pixels[band.slices], in_type(np.atleast_3d(large), pixels.dtype), where=hole[band.slices][..., None])

    in_bands(paste, box.shape, pulse)
