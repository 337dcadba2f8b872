"""Cuts the part of the photo that a region needs, fills it, and reads the region's pixels back."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import cv2
import numpy as np

from scf_editor.errors import InputError
from scf_editor.geometry import Curve
from scf_editor.inpainting import halo
from scf_editor.inpainting.bands import Pulse, in_bands
from scf_editor.inpainting.colours import COLOUR_LANES, SAMPLES, ColourCode
from scf_editor.inpainting.guides import guides_near
from scf_editor.inpainting.pyramid import BORDER, HOLE, KNOWN, SOURCE, VOID, Level
from scf_editor.inpainting.regions import Box, Region
from scf_editor.inpainting.synthesis import synthesise
from scf_editor.progress import Progress
from scf_editor.simd import LANES

MARGIN, MARGIN_PER_DEPTH = 40, 2
FRINGE_PER_DEPTH = 0.04
SOURCES_PER_HOLE_PIXEL = 4
MIN_SOURCES = 2000
DONOR_CANDIDATES = 10_000
PATCH_SIDE = 5


class Strip(NamedTuple):
    """The N x channels `values` of the pixels that are `own` within a box."""

    box: Box
    own: np.ndarray
    values: np.ndarray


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


def finite_pixels(pixels: np.ndarray) -> np.ndarray:
    finite = np.ones(pixels.shape[:2], bool)
    if pixels.dtype.kind == "f":
        for channel in range(pixels.shape[2]):
            finite &= np.isfinite(pixels[..., channel])
    return finite


def fill_region(canvas: Canvas, region: Region, seed: int, progress: Progress) -> list[Strip]:
    """The region's new pixels, a few rows at a time."""
    pulse = partial(progress, 0.0)
    box = region.box.grown(int(MARGIN + MARGIN_PER_DEPTH * region.depth), canvas.hole.shape)
    state = canvas.state(box)
    # Where a tile ends inside a longer hole, fill on past its end, so that the rim is within reach of every pixel.
    reach = region.box.grown(int(region.depth) + BORDER, canvas.hole.shape)
    state[reach.within(box).slices][canvas.unfilled[reach.slices] & region.cells(reach)] = HOLE
    own = state[region.box.within(box).slices] == HOLE
    pieces = [(canvas.pixels[box.slices], state)]
    if donor := _donor_box(canvas, box, state):
        pieces.append((canvas.pixels[donor.slices], canvas.state(donor)))
    pulse()

    code = ColourCode.fitted(np.vstack([_visible_samples(*piece) for piece in pieces]))
    features, state = _stack(pieces, code, HOLE if region.draft_step else KNOWN, pulse)
    origin = Box(box.left - BORDER, box.top - BORDER, box.right, box.bottom)
    halo_width = _hide_halo(features, state, region.depth, pulse)
    guides = guides_near(canvas.guides, origin, halo_width)
    random = np.random.default_rng([seed % 2**64, *region.box])
    synthesise(Level(features, state, guides, 1), region.depth + halo_width, random, progress, region.draft_step)

    lanes = features[region.box.within(origin).slices][..., :COLOUR_LANES]

    def strip(top: int, bottom: int) -> Strip:
        rows = region.box._replace(top=region.box.top + top, bottom=region.box.top + bottom)
        return Strip(rows, own[top:bottom], code.decode(lanes[top:bottom][own[top:bottom]]))

    return in_bands(strip, own.shape, pulse)


def _donor_box(canvas: Canvas, window: Box, state: np.ndarray) -> Box | None:
    """A second box to copy from, as large as the window and as near as can be, if the window offers too little."""
    offered = np.count_nonzero(state == SOURCE)
    wanted = max(SOURCES_PER_HOLE_PIXEL * int(np.count_nonzero(state == HOLE)), MIN_SOURCES)
    if offered >= (1 if canvas.sample_area is None else wanted):
        return None
    bounds, points = canvas.sources
    size = np.minimum(window.shape, bounds.shape)[::-1]
    nearest = points[np.hypot(*(points - np.add(window[:2], window[2:]) / 2).T).argmin()]
    corner = np.clip(nearest - size // 2, bounds[:2], bounds[2:] - size)
    donor = Box(*corner.tolist(), *(corner + size).tolist())
    return donor if np.count_nonzero(canvas.state(donor) == SOURCE) > offered else None


def _visible_samples(pixels: np.ndarray, state: np.ndarray) -> np.ndarray:
    step = 1 + int(np.sqrt(np.count_nonzero(state >= KNOWN) / SAMPLES))
    samples = pixels[::step, ::step][state[::step, ::step] >= KNOWN]
    return samples if len(samples) else pixels[state >= KNOWN]


def _stack(
    pieces: list[tuple[np.ndarray, np.ndarray]], code: ColourCode, least: int, pulse: Pulse
) -> tuple[np.ndarray, np.ndarray]:
    """The features and the state of pieces of the photo, one below the other, each framed by VOID.

    Only pixels whose state is at `least` this are read.
    """
    shape = sum(len(state) + BORDER for _, state in pieces) + BORDER, pieces[0][1].shape[1] + 2 * BORDER
    features, stacked = np.zeros((*shape, LANES), np.float32), np.full(shape, VOID, np.uint8)
    top = BORDER
    for pixels, state in pieces:
        place = Box(BORDER, top, BORDER + state.shape[1], top + len(state)).slices
        stacked[place] = state
        in_bands(partial(_encode_band, code, pixels, state >= least, features[place]), state.shape, pulse)
        top += len(state) + BORDER
    return features, stacked


def _encode_band(
    code: ColourCode, pixels: np.ndarray, wanted: np.ndarray, features: np.ndarray, top: int, bottom: int
) -> None:
    lanes = code.encode(pixels[top:bottom], wanted[top:bottom])
    # As one 16-byte item a pixel, NumPy copies the four lanes much faster.
    features[top:bottom].view("V16")[..., :1] = lanes.view("V16")


def _hide_halo(features: np.ndarray, state: np.ndarray, depth: float, pulse: Pulse) -> int:
    """Add any halo to the hole, to be filled and thrown away, and return its width.

    A fringe too faint or too patchy to be found is at least not copied.
    """
    near = Box.around(state == HOLE).grown(halo.REACH, state.shape).slices
    state = state[near]
    state[halo.missed_specks(state == HOLE, state >= KNOWN, depth)] = HOLE
    pulse()
    distance = cv2.distanceTransform((state != HOLE).view(np.uint8), cv2.DIST_L2, 5)
    pulse()
    width = halo.halo_width(features[near][..., :COLOUR_LANES], state >= KNOWN, distance)
    pulse()
    state[(state == SOURCE) & (distance < min(depth * FRINGE_PER_DEPTH, halo.WIDEST_HALO))] = KNOWN
    state[(state >= KNOWN) & (distance < width + 0.5)] = HOLE
    return width
