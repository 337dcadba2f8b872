"""Structure first: a smooth guess at the hole that has the guides' outlines, to which synthesis is tethered."""

from typing import NamedTuple

import numpy as np

from scf_editor.inpainting.bands import PIXELS_PER_BAND, Pulse, in_runs
from scf_editor.inpainting.diffusion import diffuse
from scf_editor.inpainting.profiles import carry_profiles
from scf_editor.inpainting.pyramid import KNOWN, Level, enlarge
from scf_editor.inpainting.tune import P
from scf_editor.kernels import fast_kernel
from scf_editor.simd import LANES, load, multiply_add, splat, store, where_greater
COL = np.repeat(np.float32([1, 0]), 4)

FIRST_SWEEPS = 60
LATER_SWEEPS = 20


class Prior(NamedTuple):
    """For each pixel of a level's hole: the guess, and from 0 to 1 how firmly a guide nearby holds it."""

    values: np.ndarray
    hold: np.ndarray
    play: np.ndarray


def build_priors(levels: list[Level], pulse: Pulse) -> list[Prior]:
    """The prior of each level, coarsest first. Each level's hole is left filled by diffusion."""
    priors = []
    for index, level in enumerate(levels):
        if index:
            enlarge(levels[index - 1], level, pulse)
        else:
            level.features[level.hole] = level.features[level.state >= KNOWN].mean(axis=0)
        diffuse(level.features, level, LATER_SWEEPS if index else FIRST_SWEEPS, pulse)
        values = level.features.reshape(-1, LANES).take(level.hole_pixels, axis=0)
        play = (np.float32(P["dead"] * 2 / level.step / P["tw"] ** 2) * values[:, 4:].mean(1) ** 2)
        priors.append(Prior(values, carry_profiles(level, values, pulse), play))
    return priors


def tether(level: Level, prior: Prior, loose, pulse: Pulse) -> None:
    """Move the hole towards the prior: a little everywhere, so that it cannot drift, and firmly along guides."""
    slack = np.repeat(np.float32([P["canchor"], P["tanchor"]]), 4)
    slack *= loose
    in_runs(lambda start, stop: _pull(level.features, level.hole_pixels, prior.values, prior.hold, prior.play, slack, start, stop), len(prior.hold), PIXELS_PER_BAND, pulse)


@fast_kernel
def _pull(features: np.ndarray, pixels: np.ndarray, values: np.ndarray, hold: np.ndarray, play: np.ndarray, least: np.ndarray, start: int, stop: int) -> None:
    for index in range(start, stop):
        old = load(features, pixels[index] * LANES)
        old = multiply_add(load(values, index * LANES) - old, load(least, 0), old)
        gap = load(values, index * LANES) - old
        high = splat(play[index]) * load(COL, 0); low = splat(0) - high
        gap = gap - where_greater(gap, high, high, where_greater(low, gap, low, gap))
        store(features, pixels[index] * LANES, multiply_add(gap, splat(hold[index]), old))
