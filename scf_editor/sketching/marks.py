"""Sketches in any form as marks: H x W bool, true where there is ink."""

from collections.abc import Sequence

import cv2
import numpy as np

from scf_editor.drawings.ink import ink_of, strongest
from scf_editor.geometry import Curve
from scf_editor.pixels import as_image, display_rgb
from scf_editor.sketching.contour_map import LARGEST_SIDE, working_copy

_PAGE, _BITS = 256, 4
_FAINTEST = 0.2  # of the deepest ink
_MOST_INK, _MOST_FILL = 0.25, 0.2


def stroke_marks(strokes: Sequence[np.ndarray]) -> np.ndarray:
    """M x 2 polylines drawn at a standard size, wherever they lie."""
    strokes = [Curve(stroke).points for stroke in strokes if len(stroke) > 1]
    page = np.zeros((_PAGE + 5, _PAGE + 5), np.uint8)
    if strokes:
        points = np.concatenate(strokes)
        corner, zoom = points.min(axis=0), _PAGE / max(np.ptp(points, axis=0).max(), 1e-9)
        paths = [np.rint(((stroke - corner) * zoom + 2) * 2**_BITS).astype(np.int32) for stroke in strokes]
        cv2.polylines(page, paths, False, (1,), 2, shift=_BITS)
    return page.view(bool)


def image_marks(image: np.ndarray) -> np.ndarray:
    """The ink of a sketch in any colours, whether drawn on a screen or scanned."""
    image = _bounded(image)
    colours = image if image.ndim == 2 and image.dtype == np.uint8 else display_rgb(image)
    paper = np.median(colours[::3, ::3], axis=(0, 1))
    depth = strongest(cv2.absdiff(colours, np.full_like(colours, paper)))
    # Spotless paper needs no model of light and noise, which would take ten times as long as all the rest.
    if depth.max() > 64 and cv2.countNonZero(depth) < 0.5 * depth.size:
        return depth > _FAINTEST * depth.max()
    return ink_of(image).marks().view(bool)


def is_line_drawing(image: np.ndarray) -> bool:
    """Whether an image is thin lines on plain paper, and so a sketch already.

    This is stricter than `drawings.scans.is_drawing`: filled figures and photos on white rank better once sketched.
    """
    ink = ink_of(_bounded(image))
    inked = (ink.depth > ink.faintest_tone).view(np.uint8)
    side = 2 * max(round(max(inked.shape) / 70), 2) + 1
    filled = cv2.morphologyEx(inked, cv2.MORPH_OPEN, np.ones((side, side), np.uint8))
    plain = ink.noise < 0.05 * ink.contrast
    return bool(plain and 0 < inked.mean() < _MOST_INK and filled.sum() < _MOST_FILL * inked.sum())


def _bounded(image: np.ndarray) -> np.ndarray:
    image = as_image(image)
    return working_copy(image) if max(image.shape[:2]) > LARGEST_SIDE else image
