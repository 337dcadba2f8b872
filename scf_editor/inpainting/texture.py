"""The texture lanes: how fast brightness changes in four directions. Unlike grain itself, that survives averaging."""

from functools import partial

import cv2
import numpy as np

from scf_editor.inpainting.bands import Pulse, in_bands
from scf_editor.inpainting.boxes import Box
from scf_editor.inpainting.colours import COLOUR_LANES
from scf_editor.inpainting.pyramid import COLOUR, KNOWN, Level
from scf_editor.kernels import fast_kernel

BLUR_RADIUS = 2
BLUR_SIGMA = 1.0
FINEST_WEIGHT = 1.0
COARSE_WEIGHT = 0.15
"""A coarse level inherits the finest one's texture, and adds this much of what it measures at its own scale."""

GRAIN_RADIUS = 4
LARGEST_GAIN = 1.0
FAINT_GRAIN, STRONGEST_GRAIN = 0.025, 0.02
"""Only faint grain is restored, and by no more than this. The rest would be outlines sharpened."""

DIRECTIONS = ((1, 0), (0, 1), (1, 1), (-1, 1))


def add_texture(level: Level, pulse: Pulse) -> None:
    """Add the texture at this level's own scale to the lanes of its visible pixels."""
    weight = FINEST_WEIGHT if level.step == 1 else COARSE_WEIGHT
    in_bands(partial(_add_to_band, level, weight), level.state.shape, pulse)


def grain_amplitude(features: np.ndarray) -> np.ndarray:
    """The typical change of brightness between adjacent pixels, for N x 8 features."""
    return (np.einsum("nl->n", features[:, COLOUR_LANES:]) / (len(DIRECTIONS) * FINEST_WEIGHT)) ** 2


def restore_grain(level: Level, pulse: Pulse) -> None:
    """Give the finished hole the grain that its texture lanes promise. Averaging unlike patches has worn it down."""
    box = Box.around(level.hole).grown(1, level.state.shape)
    features, hole = level.features[box.slices], level.hole[box.slices]

    def missing_grain(top: int, bottom: int) -> tuple[int, int, np.ndarray]:
        rows = slice(max(top - GRAIN_RADIUS - 1, 0), bottom + GRAIN_RADIUS + 1)
        lanes, inside = np.ascontiguousarray(features[rows]), hole[rows].copy()
        inside[[0, -1]] = False
        changes = np.zeros((*inside.shape, len(DIRECTIONS)), np.float32)
        _measure(lanes, inside * np.uint8(KNOWN), 0, changes)
        nearby = partial(cv2.blur, ksize=(2 * GRAIN_RADIUS + 1,) * 2)
        promised = nearby(np.einsum("yxl,l->yx", lanes, 1 - COLOUR) * inside) / FINEST_WEIGHT
        gain = np.clip((promised / (nearby(np.einsum("yxl->yx", changes)) + 1e-6)) ** 2 - 1, 0, LARGEST_GAIN) * inside
        gain /= 1 + ((promised / len(DIRECTIONS)) ** 2 / FAINT_GRAIN) ** 2
        grain = (lanes - cv2.blur(lanes, (3, 3)))[..., :COLOUR_LANES] * gain[..., None]
        return top, bottom, grain[top - rows.start : bottom - rows.start].clip(-STRONGEST_GRAIN, STRONGEST_GRAIN)

    for top, bottom, grain in in_bands(missing_grain, hole.shape, pulse):
        pulse()
        features[top:bottom, :, :COLOUR_LANES] += grain


def _add_to_band(level: Level, weight: float, top: int, bottom: int) -> None:
    first = max(top - BLUR_RADIUS, 0)
    visible = level.state[first : bottom + BLUR_RADIUS] >= KNOWN
    changes = np.zeros((*visible.shape, len(DIRECTIONS)), np.float32)
    _measure(level.features, level.state, first, changes)
    blur = partial(cv2.GaussianBlur, ksize=(2 * BLUR_RADIUS + 1,) * 2, sigmaX=BLUR_SIGMA)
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
                change = (
                    abs(features[y + dy, x + dx, 0] - here) * ahead + abs(features[y - dy, x - dx, 0] - here) * behind
                )
                # The root keeps faint grain from being drowned by strong outlines.
                changes[y - top, x, lane] = np.sqrt(change * np.float32(0.5 if ahead and behind else 1))


@fast_kernel
def _add_scaled(features: np.ndarray, changes: np.ndarray, scale: np.ndarray) -> None:
    for y in range(len(scale)):
        for x in range(scale.shape[1]):
            for lane in range(len(DIRECTIONS)):
                features[y, x, COLOUR_LANES + lane] += changes[y, x, lane] * scale[y, x]
