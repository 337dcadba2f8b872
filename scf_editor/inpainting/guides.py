"""Guides on a level's grid."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scf_editor.geometry import Curve, arc_lengths
from scf_editor.inpainting.boxes import Box


class Guide(NamedTuple):
    """A curve's M x 2 points on a level's grid, and its confidence."""

    points: np.ndarray
    confidence: float


def guides_near(curves: Sequence[Curve], box: Box, extension: float, step: int = 1) -> list[Guide]:
    """The curves that may enter a box, on its grid. Ends are extended, to close gaps at rims and junctions."""
    return [
        extended(on_grid(Guide(curve.points, curve.confidence), box.left, box.top, step), extension)
        for curve in curves
        if curve.confidence > 0 and box.meets(curve.points)
    ]


def on_grid(guide: Guide, left: int, top: int, step: int) -> Guide:
    """The guide on a grid of `step` pixels whose first cell starts with the pixel (left, top)."""
    return Guide((guide.points - (left, top) - (step - 1) / 2) / step, guide.confidence)


def extended(guide: Guide, length: float) -> Guide:
    """The guide with both ends carried straight on."""

    def beyond_start(points: np.ndarray) -> np.ndarray:
        inner = points[min(int(np.searchsorted(arc_lengths(points), length)), len(points) - 1)]
        outward = points[0] - inner
        return points[0] + outward * length / max(np.hypot(*outward), 1e-9)

    points = guide.points
    return Guide(np.vstack([beyond_start(points), points, beyond_start(points[::-1])]), guide.confidence)
