"""The texture lanes: how fast colour changes along four directions. Unlike grain itself, that survives averaging."""

from functools import partial

import cv2
import numpy as np

from scf_editor.inpainting.bands import Pulse, in_bands
from scf_editor.inpainting.colours import COLOUR_LANES
from scf_editor.inpainting.pyramid import KNOWN, Level
from scf_editor.inpainting.tune import P
from scf_editor.kernels import fast_kernel
from scf_editor.simd import LANES

BLUR_RADIUS = 2
DIRECTIONS = ((1, 0), (0, 1), (1, 1), (-1, 1))


def add_texture(level: Level, weight: float, pulse: Pulse) -> None:
    """Add the texture at this level's own scale to the lanes of its visible pixels."""
    in_bands(partial(_add_to_band, level, weight), level.state.shape, pulse)


def _add_to_band(level: Level, weight: float, top: int, bottom: int) -> None:
    first = max(top - BLUR_RADIUS, 0)
    visible = level.state[first : bottom + BLUR_RADIUS] >= KNOWN
    changes = np.zeros((*visible.shape, len(DIRECTIONS)), np.float32)
    _measure(level.features, level.state, first, changes)
    blur = partial(cv2.GaussianBlur, ksize=(2 * BLUR_RADIUS + 1,) * 2, sigmaX=P["tblur"])
    rows = slice(top - first, bottom - first)
    scale = np.float32(weight) * visible[rows] / (blur(visible.astype(np.float32))[rows] + 1e-6)
    _add_scaled(level.features[top:bottom], blur(changes)[rows], scale)


@fast_kernel
def _measure(features: np.ndarray, state: np.ndarray, top: int, changes: np.ndarray) -> None:
    for y in range(top, top + len(changes)):
        for x in range(state.shape[1]):
            if state[y, x] < KNOWN:
                continue
            for lane in range(len(DIRECTIONS)):
                dx, dy = DIRECTIONS[lane]
                ahead, behind = state[y + dy, x + dx] >= KNOWN, state[y - dy, x - dx] >= KNOWN
                here = features[y, x, 0]
                change = abs(features[y + dy, x + dx, 0] - here) * ahead + abs(features[y - dy, x - dx, 0] - here) * behind
                # The root keeps faint grain from being drowned by strong outlines.
                changes[y - top, x, lane] = np.sqrt(change * np.float32(0.25 if ahead and behind else 0.5))


@fast_kernel
def _add_scaled(features: np.ndarray, changes: np.ndarray, scale: np.ndarray) -> None:
    for y in range(len(scale)):
        for x in range(scale.shape[1]):
            for lane in range(LANES - COLOUR_LANES):
                features[y, x, COLOUR_LANES + lane] += changes[y, x, lane] * scale[y, x]
