"""Smooth interpolation across the hole that does not pass through walls."""

from functools import partial

import numpy as np

from scf_editor.inpainting.bands import PIXELS_PER_BAND, Pulse, in_runs
from scf_editor.inpainting.pyramid import VOID, Level
from scf_editor.inpainting.walls import DOWN, RIGHT, SOLID
from scf_editor.kernels import fast_kernel
from scf_editor.simd import LANES, load, multiply_add, splat, store

OVER_RELAXATION = 1.7
# Even a solid wall leaks a little, so that a walled-in area takes the colour around it.
CONDUCTANCE = np.maximum((1 - np.arange(SOLID + 1) / SOLID) ** 4, 1e-4).astype(np.float32)


def diffuse(values: np.ndarray, level: Level, sweeps: int, pulse: Pulse) -> None:
    """Move the hole's values towards the solution of Laplace's equation, in place."""
    pixels = level.hole_pixels
    shares = np.empty((len(pixels), 4), np.float32)
    work = partial(_neighbour_shares, level.state.ravel(), level.walls.reshape(-1, 2), pixels, values.shape[1], shares)
    in_runs(work, len(pixels), PIXELS_PER_BAND, pulse)
    # Each update reads the ones before it, so runs go in order. A large hole gets all its sweeps a run at a time,
    # while the run is in the cache; that is close enough, since a coarser level has settled the broad shape.
    for start in range(0, len(pixels), PIXELS_PER_BAND):
        pulse()
        _relax(values, pixels[start : start + PIXELS_PER_BAND], shares[start:], sweeps)


@fast_kernel
def _neighbour_shares(
    state: np.ndarray, walls: np.ndarray, pixels: np.ndarray, width: int, shares: np.ndarray, start: int, stop: int
) -> None:
    for index in range(start, stop):
        pixel, total = pixels[index], 1e-20
        for side in range(4):
            step, link = (-1, 1, -width, width)[side], RIGHT if side < 2 else DOWN
            shares[index, side] = CONDUCTANCE[walls[min(pixel, pixel + step), link]] * (state[pixel + step] != VOID)
            total += shares[index, side]
        for side in range(4):
            shares[index, side] /= total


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
