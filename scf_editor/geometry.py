"""Keypoints, curves and grids: the one place that knows the coordinate conventions.

Points are (x, y) in image pixels, y down, pixel centres at whole numbers. Angles are degrees, anticlockwise as seen
on screen, 0 pointing right. Every keypoint points into the gap.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntFlag
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from scf_editor.errors import InputError

MAX_KEYPOINTS = 20_000
MAX_SEGMENTS = 50_000
MAX_COORDINATE = 1e6


class Role(IntFlag):
    """Whether walks may start at a keypoint, end there, or both."""

    SOURCE = 1
    SINK = 2
    AUTO = SOURCE | SINK

    @property
    def word(self) -> str:
        return str(self.name).lower()

    @classmethod
    def named(cls, name: str) -> Self:
        try:
            return cls[str(name).upper()]
        except KeyError:
            raise InputError(f"a role must be 'source', 'sink' or 'auto', not {name!r}") from None


class Keypoint(NamedTuple):
    """Where a contour breaks off, and the direction in which it would go on.

    A detected keypoint is weighed against the photo. One that the user placed or moved is taken at its word.
    """

    x: float
    y: float
    angle: float
    role: Role = Role.AUTO
    detected: bool = False


@dataclass(frozen=True, eq=False)
class Curve:
    """A completed contour.

    Attributes
    ----------
    points : M x 2 array of (x, y), M >= 2.
    confidence : from 0, a guess that a fill may ignore, to 1, a curve that it must obey.
    sigma, tau : the walk that the curve was traced with, or None if it was drawn.
    keypoints : the indices of the keypoints that it runs from and, if any, to.
    """

    points: np.ndarray
    confidence: float = 1.0
    sigma: float | None = None
    tau: float | None = None
    keypoints: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        points = _number_table(self.points, 2, "a curve must be rows of (x, y)")
        if len(points) < 2:
            raise InputError("a curve needs at least two points")
        if not 0 <= self.confidence <= 1:
            raise InputError(f"a curve's confidence must be from 0 to 1, not {self.confidence}")
        object.__setattr__(self, "points", points)

    def extended(self, length: float) -> Self:
        """The curve carried straight on at both ends."""
        ends = self.points[[0, -1]]
        before, after = ends + length * direction(angle_of(ends - self.points[[1, -2]]))
        return replace(self, points=np.vstack([before, self.points, after]))


class Grid(NamedTuple):
    """Sample points `step` pixels apart, the first of them at (x, y)."""

    height: int
    width: int
    x: float = 0.0
    y: float = 0.0
    step: float = 1.0

    @classmethod
    def covering(cls, left: int, top: int, right: int, bottom: int, step: int) -> Self:
        """Cells of `step` pixels over columns left..right-1 and rows top..bottom-1, aligned to the image's corner."""
        column, row = left // step, top // step
        centre = (step - 1) / 2
        return cls(
            -(-bottom // step) - row, -(-right // step) - column, column * step + centre, row * step + centre, step
        )

    def locate(self, keypoints: np.ndarray) -> np.ndarray:
        """The N x 3 keypoints with positions in cells."""
        return (keypoints - (self.x, self.y, 0)) / (self.step, self.step, 1)


def direction(angle: ArrayLike) -> np.ndarray:
    """The unit vectors (..., 2) of angles."""
    radians = np.radians(angle)
    return np.stack([np.cos(radians), -np.sin(radians)], axis=-1)


def angle_of(vector: ArrayLike) -> np.ndarray:
    """The angles, 0 to 360, of vectors (..., 2)."""
    vector = np.asarray(vector)
    return np.degrees(np.arctan2(-vector[..., 1], vector[..., 0])) % 360


def turn(start: ArrayLike, end: ArrayLike) -> np.ndarray:
    """The shortest turn, -180 to 180, from one angle to another."""
    return (np.subtract(end, start) + 180) % 360 - 180


def arc_lengths(points: np.ndarray) -> np.ndarray:
    """The distance along a polyline to each of its points."""
    steps, lengths = points[1:] - points[:-1], np.zeros(max(len(points), 1))
    np.cumsum(np.hypot(steps[:, 0], steps[:, 1]), out=lengths[1:])
    return lengths


def points_at(stroke: np.ndarray, lengths: np.ndarray, stations: np.ndarray) -> np.ndarray:
    """The points so far along a stroke whose `arc_lengths` are `lengths`."""
    return np.column_stack([np.interp(stations, lengths, axis) for axis in stroke.T])


def resample(points: np.ndarray, count: int) -> np.ndarray:
    """`count` evenly spaced points along a polyline, its ends included."""
    lengths = arc_lengths(points)
    return points_at(points, lengths, np.linspace(0, lengths[-1], count))


def crossings(path: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Where, in segments along `path`, it crosses `other`."""
    ours, theirs = path @ (1, 1j), other @ (1, 1j)
    step, other_step, between = np.diff(ours)[:, None], np.diff(theirs), theirs[:-1] - ours[:-1, None]
    area = (step.conj() * other_step).imag
    area[area == 0] = np.nan
    along, along_other = (between.conj() * other_step).imag / area, (between.conj() * step).imag / area
    crossing = (along >= 0) & (along <= 1) & (along_other >= 0) & (along_other <= 1)
    return along[crossing] + np.nonzero(crossing)[0]


def subdivided(path: np.ndarray) -> np.ndarray:
    """Points about a pixel apart on a polyline, its corners among them."""
    lengths = arc_lengths(path)
    legs = [np.linspace(path[i], path[i + 1], int(lengths[i + 1] - lengths[i]) + 2)[1:] for i in range(len(path) - 1)]
    return np.vstack([path[:1], *legs])


def as_keypoints(keypoints: ArrayLike, shape: tuple[int, int] | None = None) -> np.ndarray:
    """A checked N x 3 array of (x, y, angle). Given a shape, every keypoint must lie on an image of that shape."""
    table = _number_table(keypoints, 3, "keypoints must be rows of (x, y, angle)")
    if len(table) > MAX_KEYPOINTS:
        raise InputError(f"{len(table):,} keypoints are more than the limit of {MAX_KEYPOINTS:,}")
    if shape is not None:
        height, width = shape
        outside = ((table[:, :2] < -0.5) | (table[:, :2] > (width - 0.5, height - 0.5))).any(axis=1)
        if outside.any():
            x, y, _ = table[outside][0]
            raise InputError(f"the keypoint at ({x:g}, {y:g}) is off the {width} x {height} image")
    return table


def as_segments(segments: ArrayLike) -> np.ndarray:
    """A checked N x 4 array of (x1, y1, x2, y2)."""
    table = _number_table(segments, 4, "segments must be rows of (x1, y1, x2, y2)")
    if len(table) > MAX_SEGMENTS:
        raise InputError(f"{len(table):,} segments are more than the limit of {MAX_SEGMENTS:,}")
    return table


def segment_lengths(segments: np.ndarray) -> np.ndarray:
    return np.hypot(*(segments[:, 2:] - segments[:, :2]).T)


def keypoint_arrays(keypoints: Sequence[Keypoint]) -> tuple[np.ndarray, np.ndarray]:
    """The N x 3 table and the N roles of keypoints."""
    table = np.array(keypoints, dtype=float).reshape(-1, len(Keypoint._fields))
    return np.ascontiguousarray(table[:, :3]), table[:, 3].astype(np.int64)


def _number_table(rows: ArrayLike, columns: int, requirement: str) -> np.ndarray:
    try:
        table = np.array(rows, dtype=float, ndmin=2, order="C")
    except (TypeError, ValueError, OverflowError):
        raise InputError(requirement) from None
    if table.size == 0:
        return np.empty((0, columns))
    if table.ndim != 2 or table.shape[1] != columns:
        raise InputError(f"{requirement}, not an array of shape {table.shape}")
    if not np.isfinite(table).all():
        raise InputError(f"{requirement}, without NaN or infinity")
    if np.abs(table).max() > MAX_COORDINATE:
        raise InputError(f"{requirement}, each within ±{MAX_COORDINATE:,.0f}")
    return table
