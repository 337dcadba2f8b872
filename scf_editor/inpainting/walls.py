"""The walls that guides put between neighbouring pixels."""

from collections.abc import Sequence

import numpy as np

from scf_editor.inpainting.guides import Guide
from scf_editor.kernels import kernel

RIGHT, DOWN = 0, 1
SOLID = 255
NUDGE = (1.3e-4, 0.7e-4)
"""Moves guides off pixel centres, where rows and columns could disagree on the side that a pixel is on."""


def _segment_table(guides: Sequence[Guide]) -> np.ndarray:
    """Rows of (x0, y0, x1, y1, confidence)."""
    tables = [
        np.column_stack([points[:-1], points[1:], np.full(len(points) - 1, confidence)])
        for points, confidence in guides
    ]
    return np.vstack([np.empty((0, 5)), *tables])


def build_walls(guides: Sequence[Guide], shape: tuple[int, ...]) -> np.ndarray:
    """H x W x 2: how firmly, 0 to SOLID, each pixel is parted from the one to its RIGHT and the one DOWN from it."""
    walls = np.zeros((*shape, 2), np.uint8)
    _cut_links(_segment_table(guides), walls)
    return walls


@kernel
def _cut_links(segments: np.ndarray, walls: np.ndarray) -> None:
    for segment in range(len(segments)):
        firmness = int(SOLID * segments[segment, 4])
        for link in range(2):
            # A link to the RIGHT is cut where a segment crosses a row, a link DOWN where it crosses a column.
            along0, along1 = segments[segment, link] + NUDGE[link], segments[segment, link + 2] + NUDGE[link]
            line0, line1 = segments[segment, 1 - link] + NUDGE[1 - link], segments[segment, 3 - link] + NUDGE[1 - link]
            first = max(int(np.ceil(min(line0, line1))), 0)
            for line in range(first, min(int(np.ceil(max(line0, line1))), walls.shape[link])):
                along = int(np.floor(along0 + (line - line0) / (line1 - line0) * (along1 - along0)))
                if 0 <= along < walls.shape[1 - link]:
                    y, x = (line, along) if link == RIGHT else (along, line)
                    walls[y, x, link] = max(walls[y, x, link], firmness)
