"""A drawing as polylines, and what can be done to polylines."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from scf_editor.geometry import arc_lengths, points_at
from scf_editor.kernels import kernel

MAX_STROKES = 200_000
MAX_POINTS = 5_000_000


class Drawing(NamedTuple):
    """Lines on a page.

    Attributes
    ----------
    strokes : M x 2 polylines of (x, y), M >= 2. A closed one repeats its first point.
    shape : the page's (height, width).
    width : the pen's, in pixels.
    """

    strokes: list[np.ndarray]
    shape: tuple[int, int]
    width: float


def stroke_segments(strokes: Sequence[np.ndarray], tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """Straight segments that stay within `tolerance` of the strokes (Douglas and Peucker's rule).

    Returns
    -------
    segments : N x 4 of (x1, y1, x2, y2), in the strokes' order. None has zero length.
    owners : the N indices of their strokes.

    Examples
    --------
    >>> stroke_segments([np.array([(0, 0), (5, 0.1), (10, 0), (10, 8)])], 0.5)[0].tolist()
    [[0.0, 0.0, 10.0, 0.0], [10.0, 0.0, 10.0, 8.0]]
    """
    points, bounds = packed(strokes)
    kept = _vertices(points, bounds, float(tolerance))
    points, owners = points[kept], np.repeat(np.arange(len(strokes)), np.diff(bounds))[kept]
    real = (owners[1:] == owners[:-1]) & (points[1:] != points[:-1]).any(axis=1)
    return np.hstack([points[:-1], points[1:]])[real], owners[1:][real]


def packed(strokes: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """All the points in one P x 2 array, and the S + 1 places in it between which the strokes lie."""
    return np.concatenate([np.empty((0, 2)), *strokes]), np.cumsum([0, *map(len, strokes)])


def unpacked(points: np.ndarray, bounds: np.ndarray) -> list[np.ndarray]:
    return [points[start:stop] for start, stop in zip(bounds[:-1].tolist(), bounds[1:].tolist(), strict=True)]


def chains(ends: Sequence[int], partners: Mapping[int, int]) -> Iterator[list[int]]:
    """The ends by which each run of linked lines enters them. End 2i is the start of line i, and 2i + 1 its finish.

    Open runs come first, and what remains are loops.
    """
    seen: set[int] = set()
    for start in sorted(ends, key=partners.__contains__):
        chain: list[int] = []
        end: int | None = start
        while end is not None and end // 2 not in seen:
            seen.add(end // 2)
            chain.append(end)
            end = partners.get(end ^ 1)
        if chain:
            yield chain


def is_closed(stroke: np.ndarray) -> bool:
    return len(stroke) > 2 and stroke[0].tolist() == stroke[-1].tolist()


def ink_length(strokes: Sequence[np.ndarray]) -> float:
    """The length of all the strokes together."""
    return float(sum(arc_lengths(stroke)[-1] for stroke in strokes))


def without_repeats(stroke: np.ndarray) -> np.ndarray:
    """A stroke without the points that equal the one before."""
    return stroke[np.append(True, (stroke[1:] != stroke[:-1]).any(axis=1))]


def stretches(stroke: np.ndarray, spans: np.ndarray) -> list[np.ndarray]:
    """The parts of a stroke between K x 2 distances along it."""
    lengths = arc_lengths(stroke)
    ends = points_at(stroke, lengths, spans.ravel()).reshape(-1, 2, 2)
    # A vertex a rounding error from a cut would leave a last segment without a true direction.
    first, last = np.searchsorted(lengths, (spans + np.array([1e-9, -1e-9]) * lengths[-1]).T)
    return [np.concatenate([end[:1], stroke[i:j], end[1:]]) for end, i, j in zip(ends, first, last, strict=True)]


@kernel
def nearest_on_segment(x: float, y: float, start: np.ndarray, end: np.ndarray) -> tuple[float, float]:
    """The distance from a point to a segment, and the share of the way along it at which it is least."""
    dx, dy = end[0] - start[0], end[1] - start[1]
    share = min(max(((x - start[0]) * dx + (y - start[1]) * dy) / (dx * dx + dy * dy + 1e-300), 0.0), 1.0)
    return np.sqrt((start[0] + share * dx - x) ** 2 + (start[1] + share * dy - y) ** 2), share


@kernel
def _vertices(points: np.ndarray, bounds: np.ndarray, tolerance: float) -> np.ndarray:
    kept, waiting = np.zeros(len(points), np.bool_), np.empty(len(points) + 1, np.int64)
    for stroke in range(len(bounds) - 1):
        first, waiting[0], depth = bounds[stroke], bounds[stroke + 1] - 1, 1
        if waiting[0] < first:
            continue
        kept[first] = True
        while depth:
            last, farthest, most = waiting[depth - 1], -1, tolerance
            start, end = points[first], points[last]
            for i in range(first + 1, last):
                distance = nearest_on_segment(points[i, 0], points[i, 1], start, end)[0]
                if distance > most:
                    farthest, most = i, distance
            if farthest < 0:
                kept[last], first, depth = True, last, depth - 1
            else:
                waiting[depth], depth = farthest, depth + 1
    return kept
