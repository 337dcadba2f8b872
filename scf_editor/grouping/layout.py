"""Segments in a frame of their own, so that nothing later can depend on their order, place, size or rotation."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from scf_editor.grouping.joints import JOINED, joints_of
from scf_editor.grouping.points import as_points
from scf_editor.grouping.shapes import Shapes
from scf_editor.grouping.twins import single_lines
from scf_editor.settings.grouping import Material

_DECIMALS = 7
_STROKE_SHARE = 0.35  # of the ends are joined in a sketch, at the least; in a photo's contours, hardly any
_EVEN_LENGTHS, _WIDE_GAPS = 0.25, 0.75
_FEWEST_FIGURES, _LIKE_SIZE = 4, 0.04


class Layout(NamedTuple):
    """The distinct lines that a set of segments shows.

    Attributes
    ----------
    lines : M x 2 complex ends, in a fixed order, centred and of unit spread.
    line_of : for each segment, its line. Duplicates, and the two sides of one contour, share one.
    shapes : those of the lines or, where each line stands for a whole small figure, those of the figures.
    """

    lines: np.ndarray
    line_of: np.ndarray
    material: Material
    shapes: Shapes


def lay_out(segments: np.ndarray, material: Material | None, whole_figures: bool = False) -> Layout:
    """The layout of at least one checked segment. Left out, the material is judged from the segments.

    With `whole_figures`, the elements of a display may be brackets, rings or other strokes of several segments.
    """
    ends, first = _distinct(segments.view(complex))
    lines, second = _distinct(_in_own_frame(ends).round(_DECIMALS) + 0)  # adding 0 turns -0.0 into 0.0
    judged = _material(lines)
    if whole_figures and judged == "strokes" and material in (None, "elements"):
        stroke, tips = joints_of(lines, float(np.median(abs(np.diff(lines))))).strokes(JOINED)
        shapes = Shapes.of(lines, stroke)
        if material or _repeated(shapes):
            return Layout(
                np.where(tips < 0, shapes.axes(), lines.ravel()[tips]), stroke[second[first]], "elements", shapes
            )
    material = material or judged
    lines, third = single_lines(lines) if material == "contours" else (lines, np.arange(len(lines)))
    return Layout(lines, third[second[first]], material, Shapes.of(lines, np.arange(len(lines))))


def _repeated(shapes: Shapes) -> bool:
    """Whether strokes are copies of a few, set apart from each other, as no sketch's are."""
    if len(shapes.centre) < _FEWEST_FIGURES:
        return False
    forms, centres = np.column_stack([np.log(shapes.radius), abs(shapes.axis) / 2]), as_points(shapes.centre)
    copied = KDTree(forms).query(forms, [3])[0] < _LIKE_SIZE
    return bool(copied.mean() > 0.9 and np.median(KDTree(centres).query(centres, [2])[0][:, 0] / shapes.radius) > 0.4)


def _distinct(ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows, inverse = np.unique(np.sort(ends, axis=1).view(float), axis=0, return_inverse=True)
    return rows.view(complex), inverse


def _in_own_frame(ends: np.ndarray) -> np.ndarray:
    """Turned by the lowest angular moment that the figure's own symmetry does not cancel."""
    ends = ends - ends.mean()
    ends = ends / (np.sqrt(np.mean(abs(ends) ** 2)) or 1)
    moments = ((order, np.mean(ends**order * abs(ends) ** 2)) for order in range(1, 7))
    order, moment = next(((order, moment) for order, moment in moments if abs(moment) > 1e-4), (1, 1))
    ends = ends * np.exp(-1j * np.angle(moment) / order)
    return ends.conj() if np.mean(ends**2).imag < -1e-6 else ends


def _material(lines: np.ndarray) -> Material:
    lengths = abs(lines[:, 1] - lines[:, 0])
    typical = np.median(lengths)
    if len(lines) < 2 or not typical:
        return "elements"
    points = as_points(lines[lengths > 0])
    distances, near = KDTree(points).query(points, 3)
    gaps = np.where(near // 2 == np.arange(len(points))[:, None] // 2, np.inf, distances).min(axis=1)
    if np.mean(gaps < JOINED * typical) > _STROKE_SHARE:
        return "strokes"
    even = np.log(lengths[lengths > 0]).std() < _EVEN_LENGTHS
    return "elements" if even or np.median(gaps) > _WIDE_GAPS * typical else "contours"
