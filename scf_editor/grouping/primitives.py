"""A drawing's strokes as the segments that are grouped."""

from collections.abc import Sequence

import numpy as np

from scf_editor.drawings.strokes import is_closed, stroke_segments
from scf_editor.grouping.shapes import Shapes

_TOLERANCE = 1 / 200  # of the drawing's diagonal, about as in the sketches that the weights were learned on
_FEWEST_BLOBS, _LARGEST_BLOB = 6, 0.1


def curve_segments(curves: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Curves as straight segments, alike at any size, and the curve that each is from."""
    return stroke_segments(curves, _diagonal(curves) * _TOLERANCE)


def drawing_segments(strokes: Sequence[np.ndarray]) -> np.ndarray:
    """As `curve_segments`; but in a display of small outlined blobs, a disc becomes a dot and a bar its axis."""
    small = _LARGEST_BLOB * _diagonal(strokes)
    is_blob = [is_closed(stroke) and _diagonal([stroke]) < small * 1.42 for stroke in strokes]
    if sum(is_blob) < max(_FEWEST_BLOBS, 0.4 * len(strokes)):
        return curve_segments(strokes)[0]
    blobs, rest = ([s for s, blob in zip(strokes, is_blob, strict=True) if blob == wanted] for wanted in (True, False))
    sides, owners = stroke_segments(blobs, 0)
    axes = Shapes.of(sides.view(complex), np.unique(owners, return_inverse=True)[1]).axes().view(float)
    return np.vstack([axes, stroke_segments(rest, _diagonal(strokes) * _TOLERANCE)[0]])


def _diagonal(strokes: Sequence[np.ndarray]) -> float:
    return float(np.hypot(*np.ptp(np.vstack(strokes), axis=0))) if len(strokes) else 1.0
