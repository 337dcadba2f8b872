"""Guides as walls between neighbouring pixels."""

from collections.abc import Sequence

import numpy as np

from scf_editor.geometry import Curve, arc_lengths
from scf_editor.kernels import kernel

RIGHT, DOWN = 0, 1
SOLID = 255
END_EXTENSION = 3.0


def guide_segments(guides: Sequence[Curve]) -> np.ndarray:
    """Rows of (x0, y0, x1, y1, confidence). Ends are extended a little, to close gaps at rims and junctions."""
    tables = [np.empty((0, 5))]
    for guide in guides:
        if guide.confidence > 0:
            points = np.vstack([_beyond_start(guide.points), guide.points, _beyond_start(guide.points[::-1])])
            tables.append(np.column_stack([points[:-1], points[1:], np.full(len(points) - 1, guide.confidence)]))
    return np.vstack(tables)


def _beyond_start(points: np.ndarray) -> np.ndarray:
    inner = points[min(int(np.searchsorted(arc_lengths(points), END_EXTENSION)), len(points) - 1)]
    outward = points[0] - inner
    return points[0] + outward * END_EXTENSION / max(np.hypot(*outward), 1e-9)


def moved(segments: np.ndarray, left: float, top: float, step: float = 1) -> np.ndarray:
    """The segments on a grid of `step` pixels whose first cell starts with the pixel (left, top)."""
    centre = (step - 1) / 2
    x, y = left + centre, top + centre
    return (segments - (x, y, x, y, 0)) / (step, step, step, step, 1)


def build_walls(segments: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """H x W x 2: how firmly, 0 to SOLID, each pixel is parted from the one to its RIGHT and the one DOWN from it."""
    walls = np.zeros((*shape, 2), np.uint8)
    _cut_links(segments, walls)
    return walls


@kernel
def _cut_links(segments: np.ndarray, walls: np.ndarray) -> None:
    for segment in range(len(segments)):
        firmness = int(SOLID * segments[segment, 4])
        for link in range(2):
            # A link to the RIGHT is cut where a segment crosses a row, a link DOWN where it crosses a column.
            # The uneven nudge moves guides off pixel centres, where rows and columns could disagree on the side.
            nudge = (1.3e-4, 0.7e-4)
            along0, along1 = segments[segment, link] + nudge[link], segments[segment, link + 2] + nudge[link]
            line0, line1 = segments[segment, 1 - link] + nudge[1 - link], segments[segment, 3 - link] + nudge[1 - link]
            first = max(int(np.ceil(min(line0, line1))), 0)
            for line in range(first, min(int(np.ceil(max(line0, line1))), walls.shape[link])):
                along = int(np.floor(along0 + (line - line0) / (line1 - line0) * (along1 - along0)))
                if 0 <= along < walls.shape[1 - link]:
                    y, x = (line, along) if link == RIGHT else (along, line)
                    walls[y, x, link] = max(walls[y, x, link], firmness)
