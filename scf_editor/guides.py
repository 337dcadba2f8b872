"""Curves that the user shapes by a few control points."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import cv2
import numpy as np

from scf_editor.errors import InputError
from scf_editor.geometry import MAX_COORDINATE, Keypoint, angle_of, arc_lengths, resample, turn

MAX_CONTROLS = 500
_MOST_FITTED = 16
_CORNER_DEGREES = 28
_MAX_POINTS = 4096


@dataclass(frozen=True)
class Guide:
    """A cubic spline through control points, with a break in its tangent at each corner.

    Attributes
    ----------
    controls : (x, y, is_corner) for each point, at least two.
    keypoints : those whose traced curve it replaces.
    """

    controls: tuple[tuple[float, float, bool], ...]
    keypoints: tuple[Keypoint, ...] = ()

    def __post_init__(self) -> None:
        if not 2 <= len(self.controls) <= MAX_CONTROLS or not np.abs(self.controls).max() <= MAX_COORDINATE:
            raise InputError(f"a guide needs 2 to {MAX_CONTROLS} control points within ±{MAX_COORDINATE:,.0f}")

    @classmethod
    def fitted(cls, path: np.ndarray, tolerance: float, keypoints: tuple[Keypoint, ...] = ()) -> Self:
        """A guide with few control points that stays within `tolerance` of a path."""
        count = int(np.clip(arc_lengths(path)[-1] / tolerance * 2, 16, 600))
        path = resample(path, count)
        corners = _corners(path, tolerance)
        chosen = {0, count - 1, *corners}
        while True:
            guide = cls(tuple((float(path[i, 0]), float(path[i, 1]), i in corners) for i in sorted(chosen)), keypoints)
            errors = np.hypot(*(path[:, None] - resample(guide.points, 2 * count)).T).min(axis=0)
            if errors.max() <= tolerance or len(chosen) >= _MOST_FITTED or errors.argmax() in chosen:
                return guide
            chosen.add(int(errors.argmax()))

    @cached_property
    def points(self) -> np.ndarray:
        """M x 2, about a pixel apart."""
        return np.vstack([self.controls[0][:2], *self._spans])

    def moved(self, index: int, x: float, y: float) -> Self:
        return self._with(index, (x, y, self.controls[index][2]))

    def toggled(self, index: int) -> Self:
        """With a corner made smooth, or a smooth point a corner."""
        x, y, corner = self.controls[index]
        return self._with(index, (x, y, not corner))

    def without(self, index: int) -> Self:
        return self._with(index)

    def inserted(self, x: float, y: float) -> tuple[Self, int]:
        """With a new control point in the span nearest to it, and that point's index."""
        span = int(np.argmin([np.hypot(*(points - (x, y)).T).min() for points in self._spans]))
        return self._with(span, self.controls[span], (x, y, False)), span + 1

    def _with(self, index: int, *controls: tuple[float, float, bool]) -> Self:
        return replace(self, controls=(*self.controls[:index], *controls, *self.controls[index + 1 :]))

    @cached_property
    def _spans(self) -> list[np.ndarray]:
        """The points after each control point, up to and including the next."""
        from scipy.interpolate import CubicSpline  # slow to import, and most programs never draw a guide

        controls = np.array(self.controls)[:, :2]
        breaks = sorted({0, len(controls) - 1, *(i for i, control in enumerate(self.controls) if control[2])})
        spans = []
        for first, last in pairwise(breaks):
            knots = arc_lengths(controls[first : last + 1]) + 1e-3 * np.arange(last - first + 1)
            spline = CubicSpline(knots, controls[first : last + 1])
            spans += [spline(np.linspace(a, b, min(int(b - a) + 3, _MAX_POINTS))[1:]) for a, b in pairwise(knots)]
        return spans


def _corners(path: np.ndarray, tolerance: float) -> list[int]:
    """The points of an evenly spaced path at which it turns abruptly."""
    vertices = cv2.approxPolyDP(path.astype(np.float32), 1.5 * tolerance, False)[1:-1, 0]
    indices = [int(np.hypot(*(path - vertex).T).argmin()) for vertex in vertices]
    reach = max(len(path) // 40, 3)
    return [
        i
        for i in indices
        if reach <= i < len(path) - reach
        and abs(turn(angle_of(path[i] - path[i - reach]), angle_of(path[i + reach] - path[i]))) > _CORNER_DEGREES
    ]
