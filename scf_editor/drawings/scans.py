"""Drawings that come as pixels: telling them from photos, and tracing them."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from scf_editor.drawings.ink import Ink, depth_of, differences, ink_of, without_pinholes
from scf_editor.drawings.pen_lines import FREE, PenLine, branches_of, pen_lines, pen_radius
from scf_editor.drawings.shapes import GROUND, Outline, filled_shapes, outlines_of, radii_of, visible_strokes
from scf_editor.drawings.strokes import Drawing
from scf_editor.pixels import as_image
from scf_editor.progress import Progress, no_progress, portion

_GLANCE = 768  # pixels along the longer side
_LEAST_GROUND = 0.15
_MOST_SHADING = 0.16
_MOTTLE_WEIGHT = 0.25


class Figure(NamedTuple):
    """What a picture shows, traced.

    Attributes
    ----------
    lines, outlines : its pen lines, and the boundaries of its filled shapes.
    shapes : H x W int8, the tone of the shape at each pixel, or GROUND.
    marks : H x W bool, all its ink.
    blur : the distance in pixels over which its edges fade.
    """

    lines: list[PenLine]
    outlines: list[Outline]
    shapes: np.ndarray
    marks: np.ndarray
    blur: float


def is_drawing(image: ArrayLike) -> bool:
    """Whether an image shows lines or flat figures on a plain ground. A photo does not, nor does a blank page.

    The ground may have any colour or be transparent, and the image may be noisy, unevenly lit or compressed.

    Examples
    --------
    >>> page = np.ones((64, 64))
    >>> page[30:32, 10:50] = 0
    >>> is_drawing(page), is_drawing(np.random.default_rng(0).random((64, 64)))
    (True, False)
    """
    image = as_image(image)
    stride = -(-max(image.shape[:2]) // _GLANCE)
    ink = ink_of(image[::stride, ::stride])
    inked = ink.depth > ink.faintest_tone
    if not ink.contrast or not inked.any() or inked.mean() > 1 - _LEAST_GROUND:
        return False
    flat = ink.flat()
    shading = _shading(ink, inked, flat)
    return shading <= _MOST_SHADING and shading + _MOTTLE_WEIGHT * _mottle(ink, flat) <= _MOST_SHADING


def traced_drawing(image: ArrayLike, progress: Progress = no_progress) -> Drawing:
    """The centre line of each pen line in an image, and the outline of each filled shape, to a fraction of a pixel.

    Lines that cross stay whole, and a T gives its bar and its stem.

    Examples
    --------
    >>> page = np.ones((64, 64))
    >>> page[30:32, 10:50] = 0
    >>> drawing = traced_drawing(page)
    >>> len(drawing.strokes), round(drawing.strokes[0][:, 1].mean(), 1).item(), round(drawing.width)
    (1, 30.5, 2)
    """
    figure = traced_figure(as_image(image), progress)
    strokes = [line.points for line in figure.lines]
    widths = np.repeat([line.width for line in figure.lines], [len(stroke) for stroke in strokes] or 0)
    strokes += [stroke for outline in figure.outlines for stroke in visible_strokes(outline)]
    height, width = figure.marks.shape
    return Drawing(strokes, (height, width), float(np.median(widths)) if len(widths) else 1.0)


def traced_figure(image: np.ndarray, progress: Progress = no_progress) -> Figure:
    """The lines and shapes of a checked image."""
    progress(0.0)
    ink = ink_of(image)
    progress(0.15)
    marks = without_pinholes(ink.marks(), ink.reach**2 / 2)
    progress(0.25)
    radii, branches = radii_of(marks), branches_of(marks)
    progress(0.35)
    shapes = filled_shapes(ink, marks, radii, pen_radius(branches, radii), portion(progress, 0.4, 0.4))
    outlines, near_shapes = outlines_of(ink, shapes, portion(progress, 0.5, 0.5)), shapes != GROUND
    if outlines:
        near_shapes = cv2.dilate(near_shapes.view(np.uint8), np.ones((3, 3), np.uint8), iterations=2).view(bool)
        branches = branches_of(marks > near_shapes)
    lines = pen_lines(ink, branches, radii, near_shapes, portion(progress, 0.6, 1))
    if outlines:  # crumbs from a shape's edge are no lines
        lines = [line for line in lines if len(line.points) > 3 * ink.reach or line.ends == (FREE, FREE)]
    return Figure(lines, outlines, shapes, marks.view(bool) | (shapes != GROUND), ink.reach)


def _shading(ink: Ink, inked: np.ndarray, flat: np.ndarray) -> float:
    """The share of the inked pixels that lie away from any edge and yet have none of a few flat tones."""
    side = 2 * int(min(max(ink.reach, 3 * ink.reach - 7.5), 16)) + 1  # wider still round soft edges
    inner = ink.colours[cv2.erode(inked.view(np.uint8), np.ones((side, side), np.uint8)).view(bool)]
    sample = inner[:: len(inner) // 4000 + 1]
    tones = np.vstack([ink.tones(ink.colours[flat]), ink.tones(inner)[:1]])  # a pen's lines are too narrow to be flat
    toned = (differences(sample, tones) <= ink.faintest_tone / 2).any(axis=1)
    return float((~toned).sum() / max(len(sample), 1) * len(inner) / inked.sum())


def _mottle(ink: Ink, flat: np.ndarray) -> float:
    """The share of the open ground that stays uneven under a blur. A scanner's noise averages out; grass does not."""
    taken = (ink.depth > 0.4 * ink.contrast) | flat
    open_ground = cv2.dilate(taken.view(np.uint8), np.ones((9, 9), np.uint8)) == 0
    depth = depth_of(np.atleast_3d(cv2.blur(ink.colours, (5, 5))), 0)[1][open_ground]
    return float((depth > 0.025 * ink.contrast + 0.4 * ink.noise).sum() / max(len(depth), 1))
