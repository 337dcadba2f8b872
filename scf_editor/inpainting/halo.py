"""Finds the fringe of an object that a tight mask leaves behind."""

import numpy as np

from scf_editor.inpainting.tune import P

WIDEST_HALO = 6
REFERENCE_RINGS = 4
REACH = WIDEST_HALO + REFERENCE_RINGS + 2
MIN_RING_PIXELS = 40
NOISE_FLOOR = 0.04


def halo_width(lanes: np.ndarray, visible: np.ndarray, distance: np.ndarray) -> int:
    """How many rings of pixels round the hole change, going outwards, much faster than the rings beyond them."""
    y, x = np.nonzero(visible & (distance < REACH - 1.5))
    steps = np.array([(0, 1), (1, 0), (0, -1), (-1, 0)])
    v, u = y + steps[:, :1], x + steps[:, 1:]
    outward = distance[v, u].argmax(axis=0), np.arange(len(y))
    v, u = v[outward], u[outward]
    usable = visible[v, u]
    # The root keeps a few strong outlines from passing for a halo.
    change = np.sqrt(np.abs(lanes[y, x] - lanes[v, u]).sum(axis=1))[usable]
    ring = np.rint(distance[y, x]).astype(int)[usable] - 1
    counts = np.bincount(ring, minlength=REACH - 2)
    if counts.min() < MIN_RING_PIXELS:
        return 0
    changes = np.bincount(ring, change) / counts
    fast = changes[:WIDEST_HALO] > P["halo"] * np.median(changes[WIDEST_HALO:]) + NOISE_FLOOR
    return int(np.flatnonzero(fast)[-1]) + 1 if fast.any() else 0
