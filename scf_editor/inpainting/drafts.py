"""Holding synthesis to a draft that is right only at a coarse scale, such as a network's result enlarged."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from scf_editor.inpainting.bands import PIXELS_PER_BAND, Pulse, in_runs
from scf_editor.inpainting.pyramid import COLOUR, KNOWN, Level, halved
from scf_editor.kernels import fast_kernel
from scf_editor.simd import LANES, load, multiply_add, splat, store


@dataclass(frozen=True)
class Draft:
    """N x 8 values for a level's hole, whose colours are to be kept on average over each `cell` by `cell` pixels."""

    level: Level
    values: np.ndarray
    cell: int

    def enforce(self, pulse: Pulse) -> None:
        """Give the hole the draft's coarse colours, and leave it its own detail."""
        level, count = self.level, len(self.values)
        shortfalls = np.zeros((*(side // self.cell + 3 for side in level.state.shape), LANES), np.float32)
        arguments = level.features, level.hole_pixels, self.cell, shortfalls
        for start in range(0, count, PIXELS_PER_BAND):  # in turn, since runs share cells
            pulse()
            _gather(*arguments, self.values, start, min(start + PIXELS_PER_BAND, count))
        in_runs(partial(_spread, *arguments), count, PIXELS_PER_BAND, pulse)


def read_drafts(levels: list[Level], step: int, pulse: Pulse) -> list[Draft]:
    """For each level, coarsest first: what the finest one's hole holds now, which was made at every `step` pixels."""
    whole = replace(levels[-1], state=np.where(levels[-1].hole, np.uint8(KNOWN), levels[-1].state), guides=[])
    drafts = []
    for level in reversed(levels):
        whole = whole if whole.step == level.step else halved(whole, pulse)
        drafts.append(Draft(level, level.hole_values(whole.features, pulse), max(round(step / level.step), 1)))
    return drafts[::-1]


@fast_kernel
def _gather(
    features: np.ndarray,
    pixels: np.ndarray,
    cell: int,
    shortfalls: np.ndarray,
    draft: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Each cell's mean shortfall. The cells are framed by one more all round."""
    share = load(COLOUR, 0) * splat(1 / cell**2)
    for index in range(start, stop):
        y, x = divmod(pixels[index], features.shape[1])
        at = ((y // cell + 1) * shortfalls.shape[1] + x // cell + 1) * LANES
        shortfall = load(draft, index * LANES) - load(features, pixels[index] * LANES)
        store(shortfalls, at, multiply_add(shortfall, share, load(shortfalls, at)))


@fast_kernel
def _spread(features: np.ndarray, pixels: np.ndarray, cell: int, shortfalls: np.ndarray, start: int, stop: int) -> None:
    row = shortfalls.shape[1] * LANES
    for index in range(start, stop):
        y, x = divmod(pixels[index], features.shape[1])
        u, v = (x + 0.5) / cell + 0.5, (y + 0.5) / cell + 0.5
        at, right = int(v) * row + int(u) * LANES, splat(u - int(u))
        upper, lower = load(shortfalls, at), load(shortfalls, at + row)
        upper = multiply_add(right, load(shortfalls, at + LANES) - upper, upper)
        lower = multiply_add(right, load(shortfalls, at + row + LANES) - lower, lower)
        correction = multiply_add(splat(v - int(v)), lower - upper, upper)
        store(features, pixels[index] * LANES, load(features, pixels[index] * LANES) + correction)
