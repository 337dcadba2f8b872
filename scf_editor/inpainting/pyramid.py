"""A window of the photo at every scale, as eight numbers a pixel: four of colour and four of texture."""

from dataclasses import dataclass
from functools import cached_property, partial

import cv2
import numpy as np

from scf_editor.inpainting.bands import Pulse, in_bands
from scf_editor.inpainting.walls import build_walls, moved
from scf_editor.kernels import fast_kernel
from scf_editor.simd import LANES, load, splat, store

COLOUR_LANES = 4
VOID, HOLE, KNOWN, SOURCE = range(4)
"""A pixel is unusable, to be filled, visible, or visible and free to copy."""

BORDER = 12
"""Every level is framed by this many VOID pixels, so that kernels need not check bounds."""


@dataclass(frozen=True)
class Level:
    """One scale. `step` is the side of its pixels in those of the finest level."""

    features: np.ndarray
    state: np.ndarray
    segments: np.ndarray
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
        return build_walls(self.segments, self.state.shape)


def inside_border(array: np.ndarray) -> np.ndarray:
    return array[BORDER:-BORDER, BORDER:-BORDER]


def blank_level(state: np.ndarray, segments: np.ndarray) -> Level:
    """The finest level, for the caller to write colours into."""
    framed = cv2.copyMakeBorder(state, BORDER, BORDER, BORDER, BORDER, cv2.BORDER_CONSTANT, value=VOID)
    return Level(np.zeros((*framed.shape, LANES), np.float32), framed, moved(segments, -BORDER, -BORDER), 1)


def measure_texture(level: Level, pulse: Pulse) -> None:
    """Fill the texture lanes. Unlike grain itself, its energy survives averaging, in votes and at coarse scales."""
    in_bands(partial(_measure_texture, level.features, level.state), level.state.shape, pulse)


@fast_kernel
def _measure_texture(features: np.ndarray, state: np.ndarray, top: int, bottom: int) -> None:
    for y in range(top, bottom):
        for x in range(state.shape[1]):
            if state[y, x] < KNOWN:
                continue
            for lane, (dy, dx) in enumerate(((0, 1), (1, 0), (1, 1), (1, -1))):
                # The gentler side only: an outline between two smooth areas is not texture.
                gentler = np.float32(1e9)
                for sign in (-1, 1):
                    v, u = y + sign * dy, x + sign * dx
                    if state[v, u] >= KNOWN:
                        change = np.float32(0)
                        for channel in range(3):
                            change += abs(features[v, u, channel] - features[y, x, channel])
                        gentler = min(gentler, change)
                features[y, x, COLOUR_LANES + lane] = gentler if gentler < 1e9 else 0


def halved(level: Level, pulse: Pulse) -> Level:
    """The next coarser level. Only visible pixels are averaged."""
    shape = tuple((side + 1) // 2 + BORDER for side in level.state.shape)
    features, state = np.zeros((*shape, LANES), np.float32), np.zeros(shape, np.uint8)
    in_bands(partial(_halve, level.features, level.state, features, state), shape, pulse)
    return Level(features, state, moved(level.segments, -BORDER, -BORDER, 2), 2 * level.step)


@fast_kernel
def _halve(
    fine: np.ndarray, fine_state: np.ndarray, coarse: np.ndarray, state: np.ndarray, top: int, bottom: int
) -> None:
    height, width = state.shape
    for y in range(max(top, BORDER), min(bottom, height - BORDER)):
        for x in range(BORDER, width - BORDER):
            total = splat(0)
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


@fast_kernel
def enlarge(
    coarse: np.ndarray, coarse_state: np.ndarray, fine: np.ndarray, pixels: np.ndarray, start: int, stop: int
) -> None:
    """Set the listed pixels of a level from the next coarser one."""
    for pixel in pixels[start:stop]:
        y, x = divmod(pixel, fine.shape[1])
        parent = (y + BORDER) // 2 * coarse_state.shape[1] + (x + BORDER) // 2
        store(fine, pixel * LANES, load(coarse, parent * LANES))
