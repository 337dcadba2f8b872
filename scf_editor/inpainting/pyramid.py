"""A window of the photo at every scale, as eight lanes a pixel: four of colour and four of texture."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import cv2
import numpy as np

from scf_editor.inpainting.bands import PIXELS_PER_BAND, Pulse, in_bands, in_runs
from scf_editor.inpainting.boxes import Box
from scf_editor.inpainting.colours import COLOUR_LANES
from scf_editor.inpainting.guides import Guide, extended, on_grid
from scf_editor.inpainting.walls import build_walls
from scf_editor.kernels import fast_kernel
from scf_editor.simd import LANES, load, splat, store, where_greater

VOID, HOLE, KNOWN, SOURCE = range(4)
"""A pixel is unusable, to be filled, visible, or visible and free to copy."""

BORDER = 12
"""Every level is framed by this many VOID pixels, so that kernels need not check bounds."""

MAX_DEPTH = 12
COLOUR = (np.arange(LANES) < COLOUR_LANES).astype(np.float32)
"""1 in the colour lanes, 0 in the texture lanes."""

RIM_DRIFT = 0.75
"""The rim moves by up to this many pixels at each halving, and guides must still reach it."""


@dataclass(frozen=True)
class Level:
    """One scale: H x W x 8 features, H x W state, and guides. `step` is the side of its pixels in the photo's."""

    features: np.ndarray
    state: np.ndarray
    guides: list[Guide]
    step: int

    @cached_property
    def hole(self) -> np.ndarray:
        return self.state == HOLE

    @cached_property
    def hole_pixels(self) -> np.ndarray:
        """Flat indices, in order."""
        return np.flatnonzero(self.hole)

    @cached_property
    def walls(self) -> np.ndarray:
        return build_walls(self.guides, self.state.shape)

    @cached_property
    def depths(self) -> np.ndarray:
        """H x W uint8: how many pixels each one in the hole is from the nearest visible one, up to MAX_DEPTH."""
        near = Box.around(self.hole).grown(1, self.state.shape).slices
        depths = np.zeros_like(self.state)
        distances = cv2.distanceTransform((self.state[near] < KNOWN).view(np.uint8), cv2.DIST_L2, 3)
        depths[near] = np.rint(distances.clip(0, MAX_DEPTH))
        return depths

    def hole_values(self, features: np.ndarray, pulse: Pulse) -> np.ndarray:
        """N x 8: a copy of what some features of this level's shape hold in its hole."""
        values = np.empty((len(self.hole_pixels), LANES), np.float32)

        def read(start: int, stop: int) -> None:
            values[start:stop] = features.reshape(-1, LANES).take(self.hole_pixels[start:stop], axis=0)

        in_runs(read, len(values), PIXELS_PER_BAND, pulse)
        return values


@fast_kernel
def limited(lanes: Any, limit: Any) -> Any:
    """Each lane kept within plus and minus its limit."""
    lowest = splat(0.0) - limit
    return where_greater(lanes, limit, limit, where_greater(lowest, lanes, lowest, lanes))


def halved(level: Level, pulse: Pulse) -> Level:
    """The next coarser level. Only visible pixels are averaged."""
    shape = tuple((side + 1) // 2 + BORDER for side in level.state.shape)
    features, state = np.zeros((*shape, LANES), np.float32), np.zeros(shape, np.uint8)
    in_bands(partial(_halve, level.features, level.state, features, state), shape, pulse)
    guides = [extended(on_grid(guide, -BORDER, -BORDER, 2), RIM_DRIFT) for guide in level.guides]
    return Level(features, state, guides, 2 * level.step)


@fast_kernel
def _halve(
    fine: np.ndarray, fine_state: np.ndarray, coarse: np.ndarray, state: np.ndarray, top: int, bottom: int
) -> None:
    height, width = state.shape
    for y in range(max(top, BORDER), min(bottom, height - BORDER)):
        for x in range(BORDER, width - BORDER):
            total = splat(0.0)
            visible = sources = holes = 0
            for v in range(2 * y - BORDER, 2 * y - BORDER + 2):
                for u in range(2 * x - BORDER, 2 * x - BORDER + 2):
                    holes += fine_state[v, u] == HOLE
                    sources += fine_state[v, u] == SOURCE
                    if fine_state[v, u] >= KNOWN:
                        visible += 1
                        total = total + load(fine, (v * fine_state.shape[1] + u) * LANES)
            if holes > visible:
                state[y, x] = HOLE
            elif visible:
                state[y, x] = SOURCE if sources >= 2 else KNOWN
                store(coarse, (y * width + x) * LANES, total * splat(1 / visible))


def enlarge(coarse: Level, fine: Level, pulse: Pulse) -> None:
    """Set the hole of a level from the next coarser one."""
    work = partial(_enlarge, coarse.features, fine.features, fine.hole_pixels)
    in_runs(work, len(fine.hole_pixels), PIXELS_PER_BAND, pulse)


@fast_kernel
def _enlarge(coarse: np.ndarray, fine: np.ndarray, pixels: np.ndarray, start: int, stop: int) -> None:
    for index in range(start, stop):
        y, x = divmod(pixels[index], fine.shape[1])
        parent = (y + BORDER) // 2 * coarse.shape[1] + (x + BORDER) // 2
        store(fine, pixels[index] * LANES, load(coarse, parent * LANES))
