"""Which patches of a level are to be matched, and which may be copied."""

from functools import partial

import cv2
import numpy as np

from scf_editor.inpainting.bands import Pulse, in_runs
from scf_editor.inpainting.guides import DOWN, RIGHT, SOLID
from scf_editor.inpainting.matching import Sources, Targets
from scf_editor.inpainting.patches import Patch
from scf_editor.inpainting.pyramid import SOURCE, VOID, Level
from scf_editor.inpainting.tune import P
from scf_editor.kernels import fast_kernel

TARGETS_PER_CALL = 16384
TRUSTED_DEPTH = 12


def find_sources(level: Level, patch: Patch) -> Sources:
    allowed = cv2.erode((level.state == SOURCE).view(np.uint8), patch.footprint).view(bool)
    return Sources(allowed, np.flatnonzero(allowed), patch.offsets @ (1, allowed.shape[1]))


def find_targets(level: Level, patch: Patch, stride: int, hole_weight: float, held, pulse: Pulse) -> Targets:
    """The patches that overlap the hole. Pixels count for less the deeper in it they lie, so the rim leads."""
    covered = cv2.dilate(level.hole.view(np.uint8), (patch.slots >= 0).view(np.uint8))[::stride, ::stride].view(bool)
    rows, columns = np.nonzero(covered)
    lattice = np.full(covered.shape, -1, np.int32)
    lattice[rows, columns] = np.arange(len(rows))
    centres = np.column_stack([columns, rows]) * stride
    weights, reach = np.empty((2, len(centres), len(patch.inward)), np.float32)
    trust = np.append(1, hole_weight * P["decay"] ** np.minimum(np.arange(255), TRUSTED_DEPTH))
    passing = 1 - (np.arange(SOLID + 1) / SOLID) ** P["reachp"]
    work = partial(_weigh, level.state, level.depths, level.walls, held * np.float32(P["gtrust"]), trust, passing, centres, patch.offsets[0], patch.inward, P["across"], weights, reach)
    in_runs(work, len(centres), TARGETS_PER_CALL, pulse)
    return Targets(centres, lattice, stride, weights, reach)


@fast_kernel
def _weigh(
    state: np.ndarray,
    depths: np.ndarray,
    walls: np.ndarray,
    held: np.ndarray,
    trust: np.ndarray,
    passing: np.ndarray,
    centres: np.ndarray,
    offsets: np.ndarray,
    inward: np.ndarray,
    across: float,
    weights: np.ndarray,
    reach: np.ndarray,
    start: int,
    stop: int,
) -> None:
    for target in range(start, stop):
        total = 0.0
        for k in range(len(offsets)):
            x, y = centres[target, 0] + offsets[k, 0], centres[target, 1] + offsets[k, 1]
            u, v = centres[target, 0] + offsets[inward[k], 0], centres[target, 1] + offsets[inward[k], 1]
            wall = walls[min(y, v), min(x, u), RIGHT if y == v else DOWN]
            reach[target, k] = min(reach[target, inward[k]], passing[wall]) if k else 1
            weight = 0 if state[y, x] == VOID else max(trust[depths[y, x]], held[y, x])
            weights[target, k] = weight * (across + (1 - across) * reach[target, k])
            total += weights[target, k]
        for k in range(len(offsets)):
            weights[target, k] /= total
