"""Rectangles of whole pixels."""

from typing import NamedTuple

import cv2
import numpy as np


class Box(NamedTuple):
    """Columns left..right-1 of rows top..bottom-1."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def around(cls, mask: np.ndarray) -> "Box":
        left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
        return cls(left, top, left + width, top + height)

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    @property
    def shape(self) -> tuple[int, int]:
        return self.bottom - self.top, self.right - self.left

    def grown(self, margin: int, shape: tuple[int, ...]) -> "Box":
        """With a margin all round, as far as an image of that shape goes."""
        left, top, right, bottom = self
        return Box(
            max(left - margin, 0), max(top - margin, 0), min(right + margin, shape[1]), min(bottom + margin, shape[0])
        )

    def meets(self, points: np.ndarray) -> bool:
        """Whether it overlaps the box round some N x 2 points."""
        return bool((points.max(axis=0) > self[:2]).all() and (points.min(axis=0) < self[2:]).all())

    def within(self, outer: "Box") -> "Box":
        """In the coordinates of a box that holds this one."""
        return Box(self.left - outer.left, self.top - outer.top, self.right - outer.left, self.bottom - outer.top)
