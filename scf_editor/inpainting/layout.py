"""Which patches of a level are to be matched, and which may be copied."""

import cv2
import numpy as np

from scf_editor.inpainting.matching import Sources, Targets
from scf_editor.inpainting.patches import Patch
from scf_editor.inpainting.pyramid import HOLE, SOURCE, VOID, Level
from scf_editor.inpainting.walls import DOWN, RIGHT, SOLID
from scf_editor.kernels import fast_kernel


def find_sources(level: Level, patch: Patch) -> Sources:
    allowed = cv2.erode((level.state == SOURCE).view(np.uint8), patch.footprint).view(bool)
    return Sources(allowed, np.flatnonzero(allowed), patch.offsets @ (1, allowed.shape[1]))


def find_targets(level: Level, patch: Patch, stride: int, hole_weight: float, across: float) -> Targets:
    covered = cv2.dilate(level.hole.view(np.uint8), patch.footprint)[::stride, ::stride].view(bool)
    rows, columns = np.nonzero(covered)
    lattice = np.full(covered.shape, -1, np.int32)
    lattice[rows, columns] = np.arange(len(rows))
    centres = np.column_stack([columns, rows]) * stride
    weights, reach = np.empty((2, len(centres), len(patch.inward)), np.float32)
    _weigh(level.state, level.walls, centres, patch.offsets[0], patch.inward, hole_weight, across, weights, reach)
    return Targets(centres, lattice, stride, weights, reach)


@fast_kernel
def _weigh(
    state: np.ndarray,
    walls: np.ndarray,
    centres: np.ndarray,
    offsets: np.ndarray,
    inward: np.ndarray,
    hole_weight: float,
    across: float,
    weights: np.ndarray,
    reach: np.ndarray,
) -> None:
    for target in range(len(centres)):
        total = 0.0
        for k in range(len(offsets)):
            x, y = centres[target, 0] + offsets[k, 0], centres[target, 1] + offsets[k, 1]
            u, v = centres[target, 0] + offsets[inward[k], 0], centres[target, 1] + offsets[inward[k], 1]
            wall = walls[min(y, v), min(x, u), RIGHT if y == v else DOWN] / SOLID
            reach[target, k] = min(reach[target, inward[k]], 1 - wall**4) if k else 1
            weight = 0 if state[y, x] == VOID else hole_weight if state[y, x] == HOLE else 1
            weights[target, k] = weight * (across + (1 - across) * reach[target, k])
            total += weights[target, k]
        for k in range(len(offsets)):
            weights[target, k] /= total
