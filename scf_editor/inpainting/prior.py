"""Structure first: a smooth guess at the hole that has the guides' outlines, to which synthesis is tethered."""

from functools import partial
from typing import NamedTuple

import numpy as np

from scf_editor.inpainting.bands import PIXELS_PER_BAND, Pulse, in_runs
from scf_editor.inpainting.diffusion import diffuse
from scf_editor.inpainting.profiles import carry_profiles
from scf_editor.inpainting.pyramid import COLOUR, KNOWN, Level, enlarge, limited
from scf_editor.inpainting.texture import grain_amplitude
from scf_editor.kernels import fast_kernel
from scf_editor.simd import LANES, load, multiply_add, splat, store

FIRST_SWEEPS, LATER_SWEEPS = 60, 20
GENERAL_PULL = np.where(COLOUR, 0.08, 0.2).astype(np.float32)
GUIDE_PULL = 0.9
CAUTION, CAUTION_PER_LEVEL = 1.0, 0.75
"""A doubtful guide holds less at each finer level: it may be right about the layout, but hardly to the pixel."""


class Prior(NamedTuple):
    """For each pixel of a level's hole: the guess; how firmly, 0 to 1, a guide holds it; and how far its colour may
    stray before it is held, which leaves room for the grain."""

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
        priors.append(_prior(level, max(CAUTION, CAUTION_PER_LEVEL * index), pulse))
    return priors


def _prior(level: Level, caution: float, pulse: Pulse) -> Prior:
    values = level.hole_values(level.features, pulse)
    play = np.empty(len(values), np.float32)

    def measure(start: int, stop: int) -> None:
        play[start:stop] = grain_amplitude(values[start:stop]) / level.step

    in_runs(measure, len(values), PIXELS_PER_BAND, pulse)
    return Prior(values, carry_profiles(level, values, caution, pulse), play)


def tether(level: Level, prior: Prior, everywhere: bool, pulse: Pulse) -> None:
    """Move the hole towards the prior: firmly along guides, and if asked a little everywhere, so it cannot drift."""
    if everywhere or level.guides:
        work = partial(_pull, level.features, level.hole_pixels, prior, GENERAL_PULL * everywhere)
        in_runs(work, len(prior.hold), PIXELS_PER_BAND, pulse)


@fast_kernel
def _pull(features: np.ndarray, pixels: np.ndarray, prior: Prior, general: np.ndarray, start: int, stop: int) -> None:
    for index in range(start, stop):
        guess, value = load(prior.values, index * LANES), load(features, pixels[index] * LANES)
        value = multiply_add(guess - value, load(general, 0), value)
        excess = guess - value - limited(guess - value, load(COLOUR, 0) * splat(prior.play[index]))
        store(features, pixels[index] * LANES, multiply_add(excess, splat(GUIDE_PULL * prior.hold[index]), value))
