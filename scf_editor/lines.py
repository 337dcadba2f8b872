"""The segments that a document groups, and what the user has said about their groups."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from scf_editor.errors import InputError
from scf_editor.geometry import as_segments
from scf_editor.settings.grouping import GroupSettings, Material
from scf_editor.wording import counted

FREE = -1


@dataclass(frozen=True, eq=False)
class Lines:
    """No array is ever changed in place.

    Attributes
    ----------
    segments : N x 4 of (x1, y1, x2, y2).
    taught : for each, the group that the user put it in, or FREE.
    truth : for each, the label that came with its file, or FREE.
    material : what they are, where their source makes that certain.
    """

    segments: np.ndarray
    taught: np.ndarray
    truth: np.ndarray
    material: Material | None = None

    @classmethod
    def of(
        cls,
        segments: ArrayLike,
        material: Material | None = None,
        truth: ArrayLike | None = None,
        taught: ArrayLike | None = None,
    ) -> Self:
        segments = as_segments(segments)
        return cls(segments, as_labels(taught, len(segments)), as_labels(truth, len(segments)), material)

    def __len__(self) -> int:
        return len(self.segments)

    @property
    def known(self) -> np.ndarray:
        """The labels to learn from and to score against: the user's own, or without any the file's."""
        return self.taught if (self.taught != FREE).any() else self.truth

    def settings(self, chosen: GroupSettings) -> GroupSettings:
        """With their own material, unless one was chosen."""
        return chosen.replace(material=self.material) if self.material and chosen.material == "auto" else chosen

    def overruling(self, labels: np.ndarray) -> np.ndarray:
        """A model's labels, with the taught groups taken out as groups of their own."""
        return np.unique(np.where(self.taught == FREE, labels, len(self) + self.taught), return_inverse=True)[1]

    def teaching(self, *groups: np.ndarray) -> Self:
        """With each set of segments, given by index or as a mask, made a group by hand."""
        taught = self.taught.copy()
        for members in groups:
            taught[members] = taught.max(initial=FREE) + 1
        return replace(self, taught=taught)

    def releasing(self, members: np.ndarray) -> Self:
        return replace(self, taught=np.where(members, FREE, self.taught))

    def adding(self, segments: np.ndarray) -> Self:
        free = np.full(len(segments), FREE)
        return self.of(
            np.vstack([self.segments, segments]), self.material, np.r_[self.truth, free], np.r_[self.taught, free]
        )

    def without(self, members: np.ndarray) -> Self:
        return replace(self, segments=self.segments[~members], taught=self.taught[~members], truth=self.truth[~members])


def as_labels(labels: ArrayLike | None, count: int) -> np.ndarray:
    """One whole number for each of `count` segments. Any negative one, or None for all, is FREE."""
    values = np.full(count, FREE) if labels is None else np.asarray(labels)
    if values.shape != (count,) or (count and values.dtype.kind not in "iu"):
        raise InputError(f"{counted(count, 'segment')} need one whole number each as their labels")
    return np.maximum(values.astype(np.int64), FREE)
