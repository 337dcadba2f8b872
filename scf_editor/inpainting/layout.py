"""Which patches of a level are to be matched, and which may be copied."""

from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from scf_editor.inpainting.bands import Pulse, in_runs
from scf_editor.inpainting.patches import Patch, round_patch
from scf_editor.inpainting.pyramid import MAX_DEPTH, SOURCE, VOID, Level
from scf_editor.inpainting.walls import DOWN, RIGHT, SOLID
from scf_editor.kernels import fast_kernel

TARGETS_PER_CALL = 16384
MIN_SOURCE_SHARE = 0.05
SAMPLED_SOURCES = 50_000
FIRST_TRUST, LATER_TRUST = 0.2, 0.2
TRUST_DECAY = 0.8


class Targets(NamedTuple):
    """The N patches that overlap the hole, centred on a lattice of `stride` pixels.

    Attributes
    ----------
    centres : N x 2 (x, y), row by row.
    lattice : each lattice point's index into `centres`, or -1.
    weights : N x K, how much each pixel of each patch counts in a match. Rows sum to 1.
    reach : N x K, from 1 for a pixel on the centre's side of all walls to 0 behind a solid one.
    """

    centres: np.ndarray
    lattice: np.ndarray
    stride: int
    weights: np.ndarray
    reach: np.ndarray


class Sources(NamedTuple):
    """Where a whole `patch` may be copied from, as a mask and as some flat indices; and its POSES x K flat offsets."""

    patch: Patch
    allowed: np.ndarray
    sample: np.ndarray
    offsets: np.ndarray


def find_sources(level: Level, radius: int, pulse: Pulse) -> Sources | None:
    """The sources of a patch of this radius, or of a smaller one where too few fit. None if there are none."""
    free = (level.state == SOURCE).view(np.uint8)
    needed = max(MIN_SOURCE_SHARE * cv2.countNonZero(free), 1)
    for patch in map(round_patch, range(radius, -1, -1)):
        pulse()
        allowed = cv2.erode(free, patch.footprint).view(bool)
        if (count := np.count_nonzero(allowed)) >= needed:
            step = 1 + count // SAMPLED_SOURCES
            first = int(allowed.argmax())
            sample = first + step * np.flatnonzero(allowed.ravel()[first::step])
            return Sources(patch, allowed, sample, patch.offsets @ (1, allowed.shape[1]))
    return None


def find_targets(level: Level, patch: Patch, stride: int, first: bool, pulse: Pulse) -> Targets:
    """The patches that overlap the hole. Pixels count for less the deeper in it they lie, so that the rim leads."""
    stride = min(stride, patch.widest_stride)
    pulse()
    covered = cv2.dilate(level.hole.view(np.uint8), (patch.slots >= 0).view(np.uint8))[::stride, ::stride]
    rows, columns = np.nonzero(covered.view(bool))
    lattice = np.full(covered.shape, -1, np.int32)
    lattice[rows, columns] = np.arange(len(rows))
    weights, reach = np.empty((2, len(rows), len(patch.inward)), np.float32)
    targets = Targets(np.column_stack([columns, rows]) * stride, lattice, stride, weights, reach)
    trust = np.append(1, (FIRST_TRUST if first else LATER_TRUST) * TRUST_DECAY ** np.arange(MAX_DEPTH))
    pulse()
    work = partial(_weigh, level.state, level.depths, level.walls, trust, patch.offsets[0], patch.inward, targets)
    in_runs(work, len(rows), TARGETS_PER_CALL, pulse)
    return targets


@fast_kernel
def _weigh(
    state: np.ndarray,
    depths: np.ndarray,
    walls: np.ndarray,
    trust: np.ndarray,
    offsets: np.ndarray,
    inward: np.ndarray,
    targets: Targets,
    start: int,
    stop: int,
) -> None:
    centres, weights, reach = targets.centres, targets.weights, targets.reach
    for target in range(start, stop):
        total = 0.0
        for k in range(len(offsets)):
            x, y = centres[target, 0] + offsets[k, 0], centres[target, 1] + offsets[k, 1]
            u, v = centres[target, 0] + offsets[inward[k], 0], centres[target, 1] + offsets[inward[k], 1]
            wall = walls[min(y, v), min(x, u), RIGHT if y == v else DOWN]
            reach[target, k] = min(reach[target, inward[k]], (SOLID - wall) / SOLID) if k else 1
            weights[target, k] = 0 if state[y, x] == VOID else trust[depths[y, x]]
            total += weights[target, k]
        for k in range(len(offsets)):
            weights[target, k] /= total
