"""A picture of vector shapes, so that a drawing from a vector file is seen as its scan would be."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from scf_editor.drawings.strokes import Drawing, is_closed

Colour = tuple[int, int, int, float]
"""Red, green and blue from 0 to 255, and opacity from 0 to 1."""

_MOST_SAMPLES, _FINEST = 48e6, 8
_BITS = 4  # of the fixed-point coordinates that OpenCV draws with


class Mark(NamedTuple):
    """Polylines drawn with a round pen of some width or, at width 0, filled together."""

    paths: list[np.ndarray]
    colour: Colour
    width: float
    even_odd: bool = False


def drawing_picture(drawing: Drawing) -> np.ndarray:
    """H x W uint8: a drawing's strokes, antialiased, in black on white.

    Examples
    --------
    >>> (drawing_picture(Drawing([np.array([(1, 2), (7, 2)])], (5, 9), 1.0))[:, 4] < 128).tolist()
    [False, False, True, False, False]
    """
    return painted([Mark(drawing.strokes, (0, 0, 0, 1.0), drawing.width)], drawing.shape)


def painted(marks: Sequence[Mark], shape: tuple[int, int]) -> np.ndarray:
    """H x W uint8, or H x W x 3 if there is colour. The page is white, or black if every mark is nearly white."""
    channels = 1 if all(mark.colour[0] == mark.colour[1] == mark.colour[2] for mark in marks) else 3
    fine = int(np.clip(np.sqrt(_MOST_SAMPLES / (channels * shape[0] * shape[1])), 1, _FINEST))
    page = 0 if marks and all(min(mark.colour[:3]) > 230 for mark in marks) else 255
    canvas = np.full((shape[0] * fine, shape[1] * fine, channels), page, np.uint8)
    for mark in marks:
        _paint(canvas, mark, fine)
    return cv2.resize(canvas, shape[::-1], interpolation=cv2.INTER_AREA)


def marks_drawing(marks: Sequence[Mark], shape: tuple[int, int]) -> Drawing:
    """The pen lines, and the outlines of the fills that have none. The page's own rectangle is neither."""
    ground = next((mark.colour for mark in marks if not mark.width and _is_page(mark, shape)), (255, 255, 255, 1.0))
    showing = [mark for mark in marks if not _is_page(mark, shape)]
    showing = [mark for mark in showing if mark.colour != ground] or showing
    lined = {mark.paths[0].tobytes() for mark in showing if mark.width}
    strokes: list[np.ndarray] = []
    for mark in showing:
        if mark.width:
            strokes += mark.paths
        elif mark.paths[0].tobytes() not in lined:
            strokes += [path if is_closed(path) or len(path) < 3 else np.vstack([path, path[0]]) for path in mark.paths]
    widths = [mark.width for mark in showing if mark.width]
    return Drawing(strokes, shape, float(np.median(widths)) if widths else 1.0)


def _is_page(mark: Mark, shape: tuple[int, int]) -> bool:
    """Whether a mark is one rectangle that reaches all four sides of the page."""
    path, size = mark.paths[0], np.array(shape[::-1])
    reaches = (path.min(axis=0) < 0.01 * size).all() and (path.max(axis=0) > 0.99 * size - 1).all()
    return bool(len(mark.paths) == 1 and reaches and cv2.contourArea(path.astype(np.float32)) > 0.97 * size.prod())


def _paint(canvas: np.ndarray, mark: Mark, fine: int) -> None:
    paths = [(path + 0.5) * fine - 0.5 for path in mark.paths]
    if not paths:
        return
    # A hairline must stay visible. OpenCV's pen is one sample wider than it is asked to be.
    pen = int(np.clip(round(max(mark.width, 1) * fine) - 1, 1, 32767)) if mark.width else 0
    points, size = np.concatenate(paths), canvas.shape[1::-1]
    low = np.clip(points.min(axis=0) - pen - 1, 0, size).astype(int)
    high = np.clip(points.max(axis=0) + pen + 2, 0, size).astype(int)
    window, colour = canvas[low[1] : high[1], low[0] : high[0]], mark.colour[: canvas.shape[2]]
    if not window.size:
        return
    layer = window if mark.colour[3] == 1 else window.copy()
    fixed = [np.rint((path - low) * 2**_BITS).astype(np.int32) for path in paths]
    if pen:
        cv2.polylines(layer, fixed, False, colour, pen, shift=_BITS)
    else:
        # Subpaths that all wind the same way add up; otherwise some are holes.
        same_way = not mark.even_odd and len({cv2.contourArea(path, oriented=True) > 0 for path in fixed}) == 1
        for group in [[path] for path in fixed] if same_way else [fixed]:
            cv2.fillPoly(layer, group, colour, shift=_BITS)
    if layer is not window:
        window[:] = np.atleast_3d(cv2.addWeighted(layer, mark.colour[3], window, 1 - mark.colour[3], 0))
