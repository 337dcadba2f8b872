"""Curves as pixels."""

from collections.abc import Sequence

import numpy as np

from scf_editor.geometry import Curve
from scf_editor.kernels import kernel


def edge_map(curves: Sequence[Curve], shape: tuple[int, ...]) -> np.ndarray:
    """H x W bool: the curves as unbroken lines, one pixel wide.

    >>> edge_map([Curve([(0, 0), (3, 1)])], (2, 4)).astype(int).tolist()
    [[1, 1, 0, 0], [0, 0, 1, 1]]
    """
    marks = np.zeros(shape[:2], bool)
    for curve in curves:
        _draw(curve.points, marks)
    return marks


@kernel
def _draw(points: np.ndarray, marks: np.ndarray) -> None:
    """Walk from pixel to pixel, and leave out each one whose two neighbours on the path touch."""
    height, width = marks.shape
    held = drawn = round(points[0, 0]), round(points[0, 1])
    pixels = [drawn]
    for i in range(1, len(points)):
        dx, dy = points[i, 0] - points[i - 1, 0], points[i, 1] - points[i - 1, 1]
        count = int(2 * max(abs(dx), abs(dy))) + 1
        for part in range(count - 1, -1, -1):
            pixel = round(points[i, 0] - dx * part / count), round(points[i, 1] - dy * part / count)
            if max(abs(pixel[0] - drawn[0]), abs(pixel[1] - drawn[1])) > 1:
                drawn = held
                pixels.append(drawn)
            held = pixel
    pixels.append(held)
    for x, y in pixels:
        if 0 <= x < width and 0 <= y < height:
            marks[y, x] = True
