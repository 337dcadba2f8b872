"""Smooth interpolation across the hole that does not pass through walls."""

import numpy as np

from scf_editor.inpainting.bands import Pulse
from scf_editor.inpainting.pyramid import VOID, Level
from scf_editor.inpainting.guides import DOWN, RIGHT, SOLID
from scf_editor.kernels import fast_kernel
from scf_editor.simd import LANES, load, multiply_add, splat, store

from scf_editor.inpainting.tune import P
OVER_RELAXATION = 1.7
UPDATES_PER_CALL = 2_000_000
# Even a solid wall leaks a little, so that a walled-in area takes the colour around it.
CONDUCTANCE = np.maximum((1 - np.arange(SOLID + 1) / SOLID) ** 4, 1e-4).astype(np.float32)


def diffuse(values: np.ndarray, level: Level, sweeps: int, pulse: Pulse) -> None:
    """Move the hole's values towards the solution of Laplace's equation, in place."""
    pixels = level.hole_pixels
    shares = _neighbour_shares(level.state.ravel(), level.walls.reshape(-1, 2), pixels, values.shape[1], np.maximum((1 - np.arange(SOLID + 1) / SOLID) ** P['wallp'], 1e-4).astype(np.float32))
    per_call = max(1, UPDATES_PER_CALL // max(len(pixels), 1))
    for done in range(0, sweeps, per_call):
        pulse()
        _relax(values, pixels, shares, min(per_call, sweeps - done))


@fast_kernel
def _neighbour_shares(
    state: np.ndarray, walls: np.ndarray, pixels: np.ndarray, width: int, conductance: np.ndarray
) -> np.ndarray:
    shares = np.empty((len(pixels), 4), np.float32)
    for index, pixel in enumerate(pixels):
        total = 1e-20
        for side, (step, link) in enumerate(((-1, RIGHT), (1, RIGHT), (-width, DOWN), (width, DOWN))):
            share = conductance[walls[min(pixel, pixel + step), link]] * (state[pixel + step] != VOID)
            shares[index, side] = share
            total += share
        for side in range(4):
            shares[index, side] /= total
    return shares


@fast_kernel
def _relax(values: np.ndarray, pixels: np.ndarray, shares: np.ndarray, sweeps: int) -> None:
    row = values.shape[1] * LANES
    for _ in range(sweeps):
        for index in range(len(pixels)):
            at = pixels[index] * LANES
            mean = load(values, at + row) * splat(shares[index, 3])
            mean = multiply_add(load(values, at - row), splat(shares[index, 2]), mean)
            mean = multiply_add(load(values, at + LANES), splat(shares[index, 1]), mean)
            mean = multiply_add(load(values, at - LANES), splat(shares[index, 0]), mean)
            old = load(values, at)
            store(values, at, multiply_add(mean - old, splat(OVER_RELAXATION), old))
