"""A stimulus as exact geometry, in pixels: what is drawn, and what the model is told."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from scf_editor.drawings.strokes import packed
from scf_editor.errors import InputError
from scf_editor.geometry import direction

GABOR_REACH = 5.0
"""The standard deviations beyond which a Gabor patch is under half a step of 16 bits."""

_ARC_ERROR = 0.002  # pixels between an arc and the chords that stand for it
_NO_PAIRS = np.empty((0, 2), np.intp)

Table = dict[str, np.ndarray]


class Shapes(NamedTuple):
    """Filled shapes of one form. The shapes of a layout never overlap.

    Attributes
    ----------
    corners : K x V x 2.
    sweeps : V angles through which the outline turns on its arc to the next corner; 0 is a straight line.
    luminances : K.
    """

    corners: np.ndarray
    sweeps: tuple[float, ...]
    luminances: np.ndarray

    def polygons(self) -> np.ndarray:
        """K x M x 2, with each arc as short chords."""
        points, parts = self.corners[..., 0] + 1j * self.corners[..., 1], []
        for start, end, sweep in zip(points.T, np.roll(points, -1, axis=1).T, np.radians(self.sweeps), strict=True):
            spoke = (end - start) / (np.exp(-1j * sweep) - 1) if sweep else 0 * start
            steps = int(abs(sweep) * np.sqrt(np.abs(spoke).max(initial=0) / (8 * _ARC_ERROR))) + 1
            parts.append(start[:, None] + spoke[:, None] * (np.exp(-1j * sweep * np.arange(steps) / steps) - 1))
        outlines = np.hstack(parts)
        return np.stack([outlines.real, outlines.imag], axis=-1)


class Strokes(NamedTuple):
    """Polylines with square-cut ends and round joins, which may cross."""

    lines: Sequence[np.ndarray]
    width: float
    luminance: float

    def segments(self) -> np.ndarray:
        """N x 6: (x1, y1, x2, y2) and the step that the next segment takes, which is zero at a line's end."""
        points, bounds = packed(self.lines)
        moves = np.diff(points, axis=0, append=points[-1:])
        first, last = bounds[:-1], bounds[1:] - 1
        real = np.hypot(*moves.T) > 0
        real[last], moves[last] = False, moves[first] * (points[first] == points[last]).all(axis=1, keepdims=True)
        return np.hstack([points[:-1], points[1:], moves[1:]])[real[:-1]]


class Gabors(NamedTuple):
    """Patches as N x 4 of (x, y, angle of the stripes, phase), and what they share."""

    patches: np.ndarray
    wavelength: float
    envelope: float
    amplitude: float


@dataclass(frozen=True, eq=False)
class Layout:
    """
    Attributes
    ----------
    elements : columns of N values: role, x, y, angle, length, width, and whatever else the kind has.
    keypoints : K x 3 of (x, y, angle).
    owners : the element of each keypoint.
    through : for each keypoint, the one at the other end of its visible contour, or -1.
    pairs : P x 2 keypoints that the design means to be joined, or in a control those that stand for them.
    rival_pairs : those of the competing organisation, if there is one.
    chain : if the contour has to be searched for, its number of elements.
    measures : what came out of the design, by name.
    """

    elements: Table
    keypoints: np.ndarray
    owners: np.ndarray
    through: np.ndarray
    pairs: np.ndarray
    rival_pairs: np.ndarray = field(default_factory=_NO_PAIRS.copy)
    shapes: tuple[Shapes, ...] = ()
    strokes: Strokes | None = None
    gabors: Gabors | None = None
    chain: int = 0
    measures: Mapping[str, float] = field(default_factory=dict)

    def placed(self, rotation: float, shape: tuple[int, int]) -> Self:
        """Turned about the origin, which then moves to the middle of an image that must hold it all."""
        middle = (np.array(shape[::-1]) - 1) / 2

        def move(points: np.ndarray) -> np.ndarray:
            return turned(points, rotation) + middle

        def move_rows(rows: np.ndarray) -> np.ndarray:
            return np.column_stack([move(rows[:, :2]), (rows[:, 2] + rotation) % 360, rows[:, 3:]])

        x, y, angle = move_rows(np.column_stack([self.elements[name] for name in ("x", "y", "angle")])).T
        result = replace(
            self,
            elements=self.elements | {"x": x, "y": y, "angle": angle},
            keypoints=move_rows(self.keypoints),
            shapes=tuple(group._replace(corners=move(group.corners)) for group in self.shapes),
            strokes=self.strokes and self.strokes._replace(lines=[move(line) for line in self.strokes.lines]),
            gabors=self.gabors and self.gabors._replace(patches=move_rows(self.gabors.patches)),
        )
        extents = [np.abs(group.polygons() - middle).max(axis=(0, 1)) for group in result.shapes]
        if result.strokes:
            extents.append(np.abs(np.vstack(result.strokes.lines) - middle).max(axis=0) + result.strokes.width / 2)
        check_fit(2 * np.max([(0, 0), *extents], axis=0), shape)
        return result


def check_fit(size: ArrayLike, shape: tuple[int, int]) -> None:
    """Refuse a figure that needs `size`, as (width, height), of a smaller image."""
    width, height = np.ceil(np.broadcast_to(size, 2) - 1e-6).astype(int)
    if width > shape[1] or height > shape[0]:
        raise InputError(
            f"the figure needs an image of {width} x {height} px, and this one is {shape[1]} x {shape[0]}; "
            "make the figure smaller, or raise width and height"
        )


def element_table(role: Any, centres: np.ndarray, angle: Any, length: Any, width: Any, **more: Any) -> Table:
    """Columns from values, each of which is one for all or one for each."""
    columns = {"role": role, "x": centres[:, 0], "y": centres[:, 1], "angle": angle, "length": length, "width": width}
    return {name: np.full(len(centres), values) for name, values in (columns | more).items()}


def turned(points: np.ndarray, angle: float) -> np.ndarray:
    """Points (..., 2) turned anticlockwise about the origin."""
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    return points[..., :1] * (cos, -sin) + points[..., 1:] * (sin, cos)


def bars(centres: np.ndarray, angles: Any, lengths: Any, width: float, luminances: Any) -> Shapes:
    angles = np.broadcast_to(angles, len(centres))
    along, aside = direction(angles) * np.reshape(lengths, (-1, 1)) / 2, direction(angles + 90) * width / 2
    corners = np.stack([along + aside, aside - along, -along - aside, along - aside], axis=1) + centres[:, None]
    return Shapes(corners, (0, 0, 0, 0), np.full(len(centres), luminances))


def both_ways(points: np.ndarray, angles: Any, reach: Any = 0.0) -> np.ndarray:
    """2N x 3 keypoints `reach` from the points: number 2i heads along angle i, and 2i + 1 the opposite way."""
    headings = np.broadcast_to(angles, len(points))[:, None] + np.array([0.0, 180.0])
    places = points[:, None] + np.reshape(reach, (-1, 1, 1)) * direction(headings)
    return np.dstack([places, headings]).reshape(-1, 3)


def two_each(count: int) -> tuple[np.ndarray, np.ndarray]:
    """`owners` and `through` where element i has the keypoints 2i and 2i + 1."""
    return np.arange(2 * count) // 2, np.arange(2 * count) ^ 1


def in_a_row(count: int, closed: bool) -> np.ndarray:
    """The pairs from each element's first keypoint to the next element's second."""
    first = np.arange(count if closed else count - 1)
    return np.column_stack([2 * first, 2 * ((first + 1) % count) + 1])


def stream(seed: int, purpose: int) -> np.random.Generator:
    """Random numbers for one purpose, so that a setting changes nothing but its own part of a display."""
    return np.random.default_rng([seed, purpose])


def shuffled(values: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return values[np.argsort(random.random(len(values)))]
