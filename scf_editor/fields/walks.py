"""Simulated random walks: the process that the fields describe, with no solver involved."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import NonNegativeInt, model_validator

from scf_editor.errors import InputError
from scf_editor.fields.field import check_volume
from scf_editor.geometry import as_keypoints, direction
from scf_editor.kernels import kernel, parallel_map
from scf_editor.pixels import as_shape
from scf_editor.settings.completion import FieldSettings

MAX_SAMPLED_LENGTH = 50_000_000
"""The limit on count * tau, in pixels, for walks that are kept point by point."""

_STEP = 0.5
_SHARES = 4  # fixed, so that a seed gives the same result on any number of cores


class _Simulation(FieldSettings):
    count: NonNegativeInt
    seed: NonNegativeInt

    @model_validator(mode="after")
    def _needs_a_walk(self) -> Self:
        if self.sigma is None or self.tau is None:
            raise ValueError("walks need both sigma and tau, because one keypoint has no gap for them to follow")
        return self


def sample_walks(keypoint: ArrayLike, *, sigma: float, tau: float, count: int = 100, seed: int = 0) -> list[np.ndarray]:
    """`count` walks from a keypoint (x, y, angle), each as M x 2 points half a pixel apart."""
    _Simulation.checked({"sigma": sigma, "tau": tau, "count": count, "seed": seed})
    if count * tau > MAX_SAMPLED_LENGTH:
        raise InputError(f"count times tau is more than the limit of {MAX_SAMPLED_LENGTH:,} pixels of walk")
    start, random = _one_keypoint(keypoint), np.random.default_rng(seed)
    walks = []
    for length in random.exponential(tau, count):
        turns = random.normal(0, sigma * np.sqrt(_STEP), int(length / _STEP) + 1)
        steps = _STEP * direction(start[2] + np.degrees(np.cumsum(turns) - turns / 2))
        walks.append(start[:2] + np.vstack([(0, 0), np.cumsum(steps, axis=0)]))
    return walks


def simulate_source_field(
    keypoint: ArrayLike,
    shape: tuple[int, int],
    *,
    sigma: float,
    tau: float,
    bins: int = 36,
    count: int = 100_000,
    seed: int = 0,
) -> np.ndarray:
    """The mean time that `count` walks from a keypoint spend in each pixel and orientation bin, H x W x bins."""
    _Simulation.checked({"sigma": sigma, "tau": tau, "bins": bins, "count": count, "seed": seed})
    check_volume(as_shape(shape), bins)
    x, y, angle = _one_keypoint(keypoint)

    def simulate(share: tuple[int, np.random.Generator]) -> np.ndarray:
        visits = np.zeros((*shape, bins), np.uint32)
        walks = len(range(share[0], count, _SHARES))
        _count_visits(x, y, np.radians(angle), float(sigma), float(tau), walks, share[1], visits)
        return visits

    visits = parallel_map(simulate, enumerate(np.random.default_rng(seed).spawn(_SHARES)))
    return (np.sum(visits, axis=0) * (_STEP / max(count, 1))).astype(np.float32)


def _one_keypoint(keypoint: ArrayLike) -> np.ndarray:
    table = as_keypoints(keypoint)
    if len(table) != 1:
        raise InputError(f"walks start from one keypoint, not {len(table)}")
    return table[0]


@kernel
def _count_visits(
    start_x: float,
    start_y: float,
    start_heading: float,
    sigma: float,
    tau: float,
    walks: int,
    random: np.random.Generator,
    visits: np.ndarray,
) -> None:
    height, width, bins = visits.shape
    for _ in range(walks):
        x, y, heading = start_x, start_y, start_heading
        # A first step of random length keeps the samples from lining up with the pixels.
        life, step = random.exponential(tau), _STEP * random.random()
        while step < life:
            turn = sigma * np.sqrt(step) * random.standard_normal()
            x, y = x + step * np.cos(heading + turn / 2), y - step * np.sin(heading + turn / 2)
            heading, life, step = heading + turn, life - step, _STEP
            column, row = int(np.floor(x + 0.5)), int(np.floor(y + 0.5))
            if 0 <= column < width and 0 <= row < height:
                visits[row, column, int(np.floor(heading * bins / (2 * np.pi) + 0.5)) % bins] += 1
