"""Segments in a frame of their own, so that nothing later can depend on their order, place, size or rotation."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from scf_editor.grouping.twins import single_lines
from scf_editor.settings.grouping import Material

JOINED = 0.01
"""Ends this close, in typical lengths, are one point of a pen stroke."""

_DECIMALS = 7
_STROKE_SHARE = 0.35  # of the ends are joined in a sketch, at the least; in a photo's contours, hardly any
_EVEN_LENGTHS, _WIDE_GAPS = 0.25, 0.75


class Layout(NamedTuple):
    """The distinct lines that a set of segments shows.

    Attributes
    ----------
    lines : M x 2 complex ends, in a fixed order, centred and of unit spread.
    line_of : for each segment, its line. Duplicates, and the two sides of one contour, share one.
    """

    lines: np.ndarray
    line_of: np.ndarray
    material: Material


def lay_out(segments: np.ndarray, material: Material | None) -> Layout:
    """The layout of at least one checked segment. Left out, the material is judged from the segments."""
    ends, first = _distinct(segments.view(complex))
    lines, second = _distinct(_in_own_frame(ends).round(_DECIMALS) + 0)  # adding 0 turns -0.0 into 0.0
    material = material or _material(lines)
    lines, third = single_lines(lines) if material == "contours" else (lines, np.arange(len(lines)))
    return Layout(lines, third[second[first]], material)


def as_points(positions: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(positions).view(float).reshape(-1, 2)


def nearest_others(positions: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Index pairs, the lower first, in which one is among the `count` nearest to the other."""
    points = as_points(positions)
    near = KDTree(points).query(points, range(1, min(count + 1, len(points)) + 1))[1]
    own = np.arange(len(points))[:, None]
    keys = np.unique((np.minimum(own, near) * len(points) + np.maximum(own, near))[near != own])
    return keys // len(points), keys % len(points)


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
