"""How alike two things are, be they single lines or whole strokes. Positions and headings are complex numbers."""

from functools import cache
from typing import NamedTuple, Self

import numpy as np

from scf_editor.fields.gaps import WOBBLE_PER_GAP
from scf_editor.fields.pairing import WEAKEST_LINK, PairModel

TINY = 1e-9
_TABLE_DEGREES = 2
_ROUND = 0.2


class Shapes(NamedTuple):
    """Things by their moments. The measures below broadcast over two of these.

    Attributes
    ----------
    radius : the root mean square distance of the ink from its centre.
    axis : at twice the angle of the long axis; of size 1 for a line and 0 for a circle or a dot.
    bulge : towards the side on which the ink reaches further out.
    """

    centre: np.ndarray
    radius: np.ndarray
    axis: np.ndarray
    bulge: np.ndarray

    @classmethod
    def of(cls, lines: np.ndarray, owners: np.ndarray) -> Self:
        """One shape for the lines of each owner."""
        ink = abs(lines[:, 1] - lines[:, 0]) + TINY
        points = lines.mean(axis=1)[:, None] + np.diff(lines) * np.array([-1, 1]) / np.sqrt(12)  # exact up to cubes

        def mean(values: np.ndarray) -> np.ndarray:
            sums = np.zeros(owners.max() + 1, values.dtype)
            np.add.at(sums, owners, values.mean(axis=1) * ink)
            return sums / np.bincount(owners, ink)

        centre = mean(points)
        points = points - centre[owners, None]
        radius = np.sqrt(mean(abs(points) ** 2)) + 1e-6
        return cls(centre, radius, mean(points**2) / radius**2, mean(points * abs(points) ** 2) / radius**3)

    def axes(self) -> np.ndarray:
        """N x 2 ends of the long axes. A round shape's is a dot."""
        half = np.sqrt(3 * self.axis * (abs(self.axis) > _ROUND)) * self.radius
        return np.column_stack([self.centre - half, self.centre + half])

    def at(self, index: np.ndarray | tuple[slice, None]) -> Self:
        return type(self)(*(values[index] for values in self))


def unit(vectors: np.ndarray) -> np.ndarray:
    """Of length 1, or 0 where they have none."""
    return vectors / (abs(vectors) + TINY)


def size_difference(a: Shapes, b: Shapes, floor: float) -> np.ndarray:
    """The log of the ratio. Sizes below `floor` look much the same."""
    return abs(np.log(a.radius + floor) - np.log(b.radius + floor))


def side_by_side(a: Shapes, b: Shapes) -> np.ndarray:
    """From 0 to 1: how far two things are parallel, abreast, and close for their length."""
    apart = b.centre - a.centre
    abreast = (1 - (unit(apart) ** 2 * (a.axis + b.axis).conj()).real / 2) / 2
    return np.maximum((a.axis * b.axis.conj()).real, 0) ** 4 * abreast / (1 + abs(apart) / (a.radius + b.radius) / 2)


def mirrored(a: Shapes, b: Shapes, floor: float) -> np.ndarray:
    """From 0 to 1: how well one is the other's reflection in the line half way between them."""
    flip = unit(b.centre - a.centre) ** 2
    misfit = abs(flip**2 * a.axis.conj() - b.axis) + abs(flip * a.bulge.conj() + b.bulge)
    return np.exp(-1.5 * (misfit + size_difference(a, b, floor)))


def continuation(start: np.ndarray, leaving: np.ndarray, end: np.ndarray, facing: np.ndarray) -> np.ndarray:
    """The log affinity in the completion field of two keypoints, over that of a straight pair as far apart."""
    chord = (end - start).conj()
    row, column = (
        np.rint(np.angle(heading * chord, deg=True) / _TABLE_DEGREES).astype(int) for heading in (leaving, -facing)
    )
    return np.where(abs(leaving * facing * chord) > TINY, _affinities()[row, column], WEAKEST_LINK)


@cache
def _affinities() -> np.ndarray:
    """By the angles to the chord at which a curve leaves and arrives. The walk is in proportion to the gap."""
    angles = np.arange(0.0, 360, _TABLE_DEGREES)
    zeros, count = np.zeros_like(angles), len(angles)
    keypoints = np.vstack([np.column_stack([zeros, zeros, angles]), np.column_stack([zeros + 1, zeros, angles + 180])])
    first, second = np.divmod(np.arange(count**2), count)
    model = PairModel(keypoints, 1, np.sqrt(2 * WOBBLE_PER_GAP), 1)
    return np.clip(model.log_affinity(first, second + count), WEAKEST_LINK, 0).reshape(count, count)
