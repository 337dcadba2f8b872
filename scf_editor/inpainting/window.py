"""Cuts the part of the photo that a region needs, fills it, and reads the region's pixels back."""

from functools import partial
from typing import NamedTuple

import numpy as np

from scf_editor.inpainting.bands import Pulse, in_bands
from scf_editor.inpainting.boxes import Box
from scf_editor.inpainting.canvas import Canvas
from scf_editor.inpainting.colours import COLOUR_LANES, SAMPLES, ColourCode
from scf_editor.inpainting.guides import guides_near
from scf_editor.inpainting.halo import hide_halo
from scf_editor.inpainting.pyramid import BORDER, HOLE, KNOWN, SOURCE, VOID, Level
from scf_editor.inpainting.regions import Region
from scf_editor.inpainting.synthesis import synthesise
from scf_editor.progress import Progress
from scf_editor.simd import LANES

MARGIN, MARGIN_PER_DEPTH = 40, 2
END_EXTENSION = 3.0
SOURCES_PER_HOLE_PIXEL = 4
MIN_SOURCES = 2000


class Strip(NamedTuple):
    """The N x channels `values` of the pixels that are `own` within a box."""

    box: Box
    own: np.ndarray
    values: np.ndarray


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
    halo_width = hide_halo(features, state, region.depth, pulse)
    guides = guides_near(canvas.guides, origin, END_EXTENSION + halo_width)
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
