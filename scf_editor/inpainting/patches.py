"""The round patch, and the poses (turns and mirrorings) in which it can be copied."""

from functools import cache
from typing import NamedTuple

import numpy as np

TURNS = 32
POSES = 2 * TURNS
"""Pose p turns by p % TURNS steps, after mirroring left to right if p >= TURNS."""

_angles = np.arange(TURNS) * 2 * np.pi / TURNS
_turns = np.array([[np.cos(_angles), -np.sin(_angles)], [np.sin(_angles), np.cos(_angles)]]).transpose(2, 0, 1)
POSE_MATRICES = np.ascontiguousarray(np.concatenate([_turns, _turns * (-1, 1)]))
"""POSES x 2 x 2: from an (x, y) offset in the hole to the offset in the source."""


class Patch(NamedTuple):
    """A disc of K pixels, listed from the centre outwards.

    Attributes
    ----------
    offsets : POSES x K x 2 whole (x, y) offsets; pose 0 leaves them as they are.
    inward : K indices of the adjacent pixel on the way to the centre.
    slots : square table of each offset's index, or -1 outside the disc.
    footprint : square uint8 mask of all that any pose reads.
    """

    offsets: np.ndarray
    inward: np.ndarray
    slots: np.ndarray
    footprint: np.ndarray

    @property
    def widest_stride(self) -> int:
        """The furthest apart that patches may lie and still cover every pixel."""
        radius = len(self.slots) // 2
        return radius + 1 if radius > 1 else 1


@cache
def round_patch(radius: int) -> Patch:
    span = range(-radius, radius + 1)
    disc = [(x, y) for y in span for x in span if np.hypot(x, y) < radius + 0.4]
    disc.sort(key=lambda offset: np.hypot(*offset))
    inward = [disc.index((x - np.sign(x), y) if abs(x) > abs(y) else (x, y - np.sign(y))) for x, y in disc]
    offsets = np.ascontiguousarray(np.rint(np.array(disc) @ POSE_MATRICES.transpose(0, 2, 1)), np.int64)
    footprint = np.zeros((len(span), len(span)), np.uint8)
    footprint[offsets[..., 1] + radius, offsets[..., 0] + radius] = 1
    slots = np.array([[disc.index((x, y)) if (x, y) in disc else -1 for x in span] for y in span])
    return Patch(offsets, np.array(inward), slots, footprint)
