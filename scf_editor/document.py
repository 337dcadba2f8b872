"""What the user has made. Fields, traced curves and unapplied fills are derived from it."""

from dataclasses import dataclass, field
from typing import Literal, Self, get_args

import numpy as np

from scf_editor.drawings.strokes import Drawing
from scf_editor.edits import Edits
from scf_editor.geometry import Keypoint
from scf_editor.lines import Lines
from scf_editor.pictures import Picture
from scf_editor.settings.document import DocumentSettings, ViewSettings

MaskName = Literal["hole", "allow", "avoid"]
"""What to fill, where alone the fill may copy from, and where it may not."""
MASK_NAMES: tuple[MaskName, ...] = get_args(MaskName)


@dataclass
class Document:
    """An image and the work on it. Only the masks are ever changed in place.

    Attributes
    ----------
    original : the picture as it was opened.
    image : the same with all applied fills.
    detected : the keypoints found on the hole's rim, or None until they have been looked for.
    lines : the segments to group, or None while they are simply those found in the image.
    drawing : exact strokes, from a vector file or imported, for the stimuli that need some.
    """

    name: str
    original: Picture
    image: np.ndarray
    masks: dict[MaskName, np.ndarray]
    edits: Edits = field(default_factory=Edits)
    settings: DocumentSettings = field(default_factory=DocumentSettings)
    detected: tuple[Keypoint, ...] | None = None
    view: ViewSettings = field(default_factory=ViewSettings)
    lines: Lines | None = None
    drawing: Drawing | None = None

    @classmethod
    def new(cls, name: str, picture: Picture) -> Self:
        masks = {mask: np.zeros(picture.pixels.shape[:2], bool) for mask in MASK_NAMES}
        return cls(name, picture, picture.pixels, masks)

    @property
    def shape(self) -> tuple[int, int]:
        return self.image.shape[0], self.image.shape[1]

    @property
    def keypoints(self) -> list[Keypoint]:
        return self.edits.merged(self.detected or ())

    def detects_like(self, other: Self) -> bool:
        """Whether both must have the same detected keypoints. It compares arrays by identity."""
        ours, theirs = self.settings, other.settings
        same_arrays = self.image is other.image and self.masks["hole"] is other.masks["hole"]
        names = "detect", "sensitivity", "as_drawing"
        return same_arrays and all(getattr(ours, name) == getattr(theirs, name) for name in names)

    def traces_like(self, other: Self) -> bool:
        """Whether both must have the same curves."""
        same_walk = (self.settings.sigma, self.settings.tau) == (other.settings.sigma, other.settings.tau)
        return same_walk and self.detects_like(other) and self.edits == other.edits

    def fills_like(self, other: Self) -> bool:
        """Whether both must have the same fill."""
        same_masks = all(self.masks[name] is other.masks[name] for name in MASK_NAMES)
        same_look = (self.settings.seed, self.settings.feather) == (other.settings.seed, other.settings.feather)
        return same_masks and same_look and self.traces_like(other)

    def sample_area(self) -> np.ndarray | None:
        """Where the fill may copy from; None for anywhere."""
        allow, avoid = self.masks["allow"], self.masks["avoid"]
        if allow.any():
            return allow & ~avoid
        return ~avoid if avoid.any() else None
