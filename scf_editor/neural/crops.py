"""The parts of a photo that a network is shown, and their scale."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from math import ceil, prod, sqrt
from typing import NamedTuple, Self

import cv2
import numpy as np

from scf_editor.inpainting.bands import PIXELS_PER_BAND, Pulse, in_bands, in_runs
from scf_editor.inpainting.boxes import Box
from scf_editor.inpainting.canvas import finite_pixels
from scf_editor.inpainting.colours import in_type
from scf_editor.inpainting.regions import Region
from scf_editor.neural.network import Kind
from scf_editor.pixels import colour_channels, has_alpha, white_level

TRAINED_SIDE = 256
_MARGIN, _MARGIN_PER_DEPTH = 64, 1.5
_HIGHLIGHTS = 99.5
_DIM = 0.25
_ROUNDING = 1e-5


class Reach(NamedTuple):
    """In a network's own pixels: the deepest hole that it is given, and the largest crop."""

    depth: int
    area: int


REACH = {Kind.INPAINTING: Reach(48, 512**2), Kind.PROGRAM: Reach(96, 768**2)}


class Crop(NamedTuple):
    """A box that is shown at one cell for every `step` pixels, so as to fill some regions."""

    box: Box
    step: int
    regions: list[Region]


def plan_crops(regions: Iterable[Region], reach: Reach, shape: tuple[int, ...], pulse: Pulse) -> list[Crop]:
    """A crop round each region. Neighbours share one where that costs no more."""
    crops: list[Crop] = []
    for region in regions:
        pulse()
        crop = _crop_round(region, reach, shape)
        for index, other in enumerate(crops):
            both = Box(*map(min, crop.box[:2], other.box[:2]), *map(max, crop.box[2:], other.box[2:]))
            affordable = min(prod(crop.box.shape) + prod(other.box.shape), reach.area * crop.step**2)
            if other.step == crop.step and prod(both.shape) <= affordable:
                crops[index] = Crop(both, crop.step, [*other.regions, region])
                break
        else:
            crops.append(crop)
    return crops


def _crop_round(region: Region, reach: Reach, shape: tuple[int, ...]) -> Crop:
    step = max(ceil(region.depth / reach.depth), ceil(sqrt(prod(region.box.shape) / reach.area)))
    while True:
        margin = max(_MARGIN * step, int(_MARGIN_PER_DEPTH * region.depth))
        left, top, right, bottom = region.box.grown(margin, shape)
        (left, right), (top, bottom) = _span(left, right, step, shape[1]), _span(top, bottom, step, shape[0])
        if (right - left) * (bottom - top) <= reach.area * step**2:
            return Crop(Box(left, top, right, bottom), step, [region])
        step += 1


def _span(start: int, stop: int, step: int, side: int) -> tuple[int, int]:
    """Widened to the size that the networks were trained at, and to whole cells, as far as the image goes."""
    length = max(stop - start, TRAINED_SIDE * step)
    start = max(min((start + stop - length) // 2, side - length), 0)
    return start // step * step, min(ceil((start + length) / step) * step, side)


@dataclass(frozen=True)
class Scene:
    """A box of the photo at a network's scale.

    Attributes
    ----------
    box, step : where it is, and the side of its cells in pixels.
    values : h x w x channels float32, in the photo's own units; zero in the hole.
    hole : h x w bool.
    white : the value of white in the photo's type.
    """

    box: Box
    step: int
    values: np.ndarray
    hole: np.ndarray
    white: float

    @classmethod
    def cut(cls, pixels: np.ndarray, hidden: np.ndarray, box: Box, step: int, pulse: Pulse) -> Self:
        """Of H x W x channels pixels. Only visible ones are averaged."""
        height, width = (ceil(side / step) for side in box.shape)
        values = np.empty((height, width, pixels.shape[2]), np.float32)
        shown = np.empty((height, width), np.float32)

        def shrink(first: int, last: int) -> None:
            band = box._replace(top=box.top + first * step, bottom=min(box.top + last * step, box.bottom))
            part = pixels[band.slices].astype(np.float32)
            visible = ~hidden[band.slices] & finite_pixels(part)
            part[~visible] = 0
            for out, fine in ((values, part), (shown, visible.astype(np.float32))):
                below, beside = (-side % step for side in band.shape)
                whole = cv2.copyMakeBorder(fine, 0, below, 0, beside, cv2.BORDER_REPLICATE)
                cells = cv2.resize(whole, (width, last - first), interpolation=cv2.INTER_AREA)
                out[first:last] = cells.reshape(out[first:last].shape)

        in_runs(shrink, height, max(PIXELS_PER_BAND // (width * step**2), 1), pulse)
        # A cell that touches the mask is in the hole, unless the mask is so dense that most do.
        hole = shown < (np.median(shown[shown > 0]) if shown.any() else 1) - 0.5 / step**2
        values = np.where(hole[..., None], 0, values / np.maximum(shown, 1e-9)[..., None])
        return cls(box, step, values, hole, white_level(pixels))

    @cached_property
    def tones(self) -> tuple[float, float]:
        """The values that the network sees as black and white. 12 bits in 16, or HDR, are brought into its range."""
        visible = colour_channels(self.values)[~self.hole]
        if self.white == 255 or not visible.size:
            return 0.0, self.white
        low, high = np.percentile(visible, [100 - _HIGHLIGHTS, _HIGHLIGHTS]).tolist()
        if high > self.white:
            return min(low, 0.0), high
        return min(low, 0.0), 2 * high if 0 < high < _DIM * self.white else self.white

    def as_rgb(self, values: np.ndarray) -> np.ndarray:
        """h x w x 3 from 0 to 1."""
        black, white = self.tones
        return np.broadcast_to(((colour_channels(values) - black) / (white - black)).clip(0, 1), (*self.hole.shape, 3))

    def with_colours(self, values: np.ndarray, rgb: np.ndarray) -> np.ndarray:
        """The values with the hole's colours taken from a network's result."""
        (black, white), result = self.tones, values.copy()
        colours = colour_channels(result)
        painted = rgb if colours.shape[2] == 3 else rgb.mean(axis=2, keepdims=True)
        colours[self.hole] = painted[self.hole] * (white - black) + black
        return result

    @property
    def varies_in_alpha(self) -> bool:
        alpha = self.values[~self.hole, -1]
        return has_alpha(self.values) and alpha.size > 0 and np.ptp(alpha) > _ROUNDING * self.white

    def paste(self, values: np.ndarray, pixels: np.ndarray, where: np.ndarray, pulse: Pulse) -> None:
        """Enlarge h x w x channels values into the photo, wherever it is marked within the box."""
        area = Box.around(np.ascontiguousarray(where[self.box.slices]))
        # Channel by channel, so that overshoot leaves no value that the scene lacks, and even alpha stays even.
        limits = values.min(axis=(0, 1)), values.max(axis=(0, 1))

        def enlarge(top: int, bottom: int) -> None:
            band = area._replace(top=area.top + top, bottom=area.top + bottom)
            to_cells = np.column_stack([np.eye(2), np.array(band[:2]) - (self.step - 1) / 2]) / self.step
            flags = (cv2.INTER_CUBIC if self.step > 1 else cv2.INTER_NEAREST) | cv2.WARP_INVERSE_MAP
            large = cv2.warpAffine(values, to_cells, band.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
            marked = where[self.box.slices][band.slices]
            fine = np.atleast_3d(large)[marked].clip(*limits)
            pixels[self.box.slices][band.slices][marked] = in_type(fine, pixels.dtype)

        if area.right:
            in_bands(enlarge, area.shape, pulse)
