"""Finds the fringe of an object that a tight mask leaves behind."""

import cv2
import numpy as np

from scf_editor.inpainting.bands import Pulse
from scf_editor.inpainting.boxes import Box
from scf_editor.inpainting.colours import COLOUR_LANES
from scf_editor.inpainting.pyramid import HOLE, KNOWN, SOURCE

WIDEST_HALO = 6
RINGS = WIDEST_HALO + 4
REACH = RINGS + 2
"""How many pixels round the hole must be passed to `_halo_width`."""

STRETCH = 16
MIN_RING_PIXELS = 40
CONTRAST = 1.45
NOISE_FLOOR = 0.02
SPECK_PER_DEPTH = 0.15
MOST_SPECKS = 0.05
FRINGE_PER_DEPTH = 0.04


def hide_halo(features: np.ndarray, state: np.ndarray, depth: float, pulse: Pulse) -> int:
    """Add any halo to the hole, to be filled and thrown away, and return its width.

    A fringe too faint or too patchy to be found is at least not copied.
    """
    near = Box.around(state == HOLE).grown(REACH, state.shape).slices
    state = state[near]
    state[_missed_specks(state == HOLE, state >= KNOWN, depth)] = HOLE
    pulse()
    distance = cv2.distanceTransform((state != HOLE).view(np.uint8), cv2.DIST_L2, 5)
    pulse()
    width = _halo_width(features[near][..., :COLOUR_LANES], state >= KNOWN, distance)
    pulse()
    state[(state == SOURCE) & (distance < min(depth * FRINGE_PER_DEPTH, WIDEST_HALO))] = KNOWN
    state[(state >= KNOWN) & (distance < width + 0.5)] = HOLE
    return width


def _missed_specks(hole: np.ndarray, visible: np.ndarray, depth: float) -> np.ndarray:
    """Small visible islands in a deep hole. They are bits of the object that the brush missed, not background."""
    outlines, links = cv2.findContours(hole.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    islands = [outline for outline, link in zip(outlines, links[0], strict=True) if link[3] >= 0]
    small = [outline for outline in islands if cv2.contourArea(outline) < (SPECK_PER_DEPTH * depth) ** 2]
    specks = cv2.drawContours(np.zeros(hole.shape, np.uint8), small, -1, (1,), cv2.FILLED).view(bool) & visible
    # Under a mask with many gaps, specks are all there is to go by.
    return specks & (np.count_nonzero(specks) < MOST_SPECKS * np.count_nonzero(visible))


def _halo_width(lanes: np.ndarray, visible: np.ndarray, distance: np.ndarray) -> int:
    """How many rings of pixels round the hole change, going outwards, much faster than the rings beyond them.

    `lanes` are H x W x 4 colours, `distance` is that from the hole, and no pixel at the arrays' edge is `visible`
    within REACH of the hole.
    """
    y, x = np.nonzero(visible & (distance < RINGS + 0.5))
    v, u = y + np.array([[0], [0], [1], [-1]]), x + np.array([[1], [-1], [0], [0]])
    outward = distance[v, u].argmax(axis=0), np.arange(len(y))
    v, u = v[outward], u[outward]
    y, x, v, u = np.compress(visible[v, u], [y, x, v, u], axis=1)
    ring = np.rint(distance[y, x]).astype(int) - 1
    counts = np.bincount(ring, minlength=RINGS)
    if counts.min() < MIN_RING_PIXELS:
        return 0
    # Along a short stretch of a ring, grain cancels and a halo adds up.
    stretch = (y // STRETCH * (visible.shape[1] // STRETCH + 1) + x // STRETCH) * RINGS + ring
    drift = sum(np.abs(np.bincount(stretch, change)) for change in (lanes[y, x] - lanes[v, u]).T)
    # The root keeps a few strong outlines from passing for a halo.
    changes = np.bincount(ring, np.sqrt(drift / np.maximum(np.bincount(stretch), 1))[stretch]) / counts
    fast = changes[:WIDEST_HALO] > CONTRAST * np.median(changes[WIDEST_HALO:]) + NOISE_FLOOR
    return int(np.flatnonzero(fast)[-1]) + 2 if fast.any() else 0
