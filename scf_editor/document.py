"""What the user has made. Fields, traced curves and unapplied fills are derived from it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import Literal, NamedTuple, Self, get_args

import numpy as np

from scf_editor.drawings.strokes import Drawing
from scf_editor.fields.pairing import Rules
from scf_editor.geometry import Keypoint, turn
from scf_editor.guides import Guide
from scf_editor.lines import Lines
from scf_editor.settings.document import DocumentSettings, ViewSettings

MaskName = Literal["hole", "allow", "avoid"]
"""What to fill, where alone the fill may copy from, and where it may not."""
MASK_NAMES: tuple[MaskName, ...] = get_args(MaskName)

Tags = Mapping[str, str | int | float | tuple[int | float, ...]]

_SAME_PLACE, _SAME_ANGLE = 1.5, 20


class Inks(NamedTuple):
    """A CMYK image as it was stored, with its colour profile and the RGB pixels that stand for it."""

    values: np.ndarray
    profile: bytes
    shown: np.ndarray


class Picture(NamedTuple):
    """Upright pixels, with the colour profile and the tags that belong in a saved copy."""

    pixels: np.ndarray
    profile: bytes = b""
    tags: Tags = MappingProxyType({})
    inks: Inks | None = None


class Link(NamedTuple):
    """Two keypoints that must be joined, or must not."""

    a: Keypoint
    b: Keypoint
    joined: bool


@dataclass(frozen=True)
class Edits:
    """Everything done by hand to keypoints and curves. It outlasts any new detection.

    Attributes
    ----------
    keypoints : those placed or moved by hand, and detected ones that a link or a guide depends on.
    dismissed : detected ones that were deleted or moved; detection does not bring them back.
    """

    keypoints: tuple[Keypoint, ...] = ()
    dismissed: tuple[Keypoint, ...] = ()
    links: tuple[Link, ...] = ()
    guides: tuple[Guide, ...] = ()

    def merged(self, detected: Sequence[Keypoint]) -> list[Keypoint]:
        """The keypoints in force: the detected ones, then the user's.

        One of the user's takes the place of the nearest detected one that has gone, so that edits keep the numbering.
        """
        held = np.array([keypoint[:3] for keypoint in (*self.keypoints, *self.dismissed)]).reshape(-1, 3)

        def has_gone(keypoint: Keypoint) -> bool:
            near = np.hypot(held[:, 0] - keypoint.x, held[:, 1] - keypoint.y) < _SAME_PLACE
            return bool((np.abs(turn(held[near, 2], keypoint.angle)) < _SAME_ANGLE).any())

        gone = {place for place, keypoint in enumerate(detected) if has_gone(keypoint)} if len(held) else set()
        places: list[Keypoint | None] = [None if place in gone else keypoint for place, keypoint in enumerate(detected)]
        own = dict.fromkeys(self.keypoints)
        for _, place, keypoint in sorted((math.dist(detected[p][:2], k[:2]), p, k) for p in gone for k in own):
            if places[place] is None and keypoint in own:
                places[place] = keypoint
                del own[keypoint]
        return [*filter(None, places), *own]

    def rules(self, keypoints: Sequence[Keypoint]) -> Rules:
        """The links and guides, by index into the `merged` keypoints."""
        index = {keypoint: i for i, keypoint in enumerate(keypoints)}
        pairs = [(tuple(sorted((index[link.a], index[link.b]))), link.joined) for link in self.links]
        forced, forbidden = (frozenset((a, b) for (a, b), j in pairs if j == kind and a != b) for kind in (True, False))
        return Rules(forced, forbidden, frozenset(index[k] for guide in self.guides for k in guide.keypoints))

    def adding(self, *keypoints: Keypoint) -> Self:
        return replace(self, keypoints=tuple(dict.fromkeys((*self.keypoints, *keypoints))))

    def changing(self, changes: Mapping[Keypoint, Keypoint | None]) -> Self:
        """With some keypoints replaced, or deleted where mapped to None. Their links and guides follow them."""

        def after(keypoints: Iterable[Keypoint]) -> tuple[Keypoint, ...]:
            return tuple(filter(None, (changes.get(keypoint, keypoint) for keypoint in keypoints)))

        links = [(after(link[:2]), link.joined) for link in self.links]
        return replace(
            self,
            keypoints=tuple(dict.fromkeys(after(self.adding(*changes).keypoints))),
            dismissed=(*self.dismissed, *(keypoint for keypoint in changes if keypoint.detected)),
            links=tuple(Link(ends[0], ends[1], joined) for ends, joined in links if len(ends) == 2),
            guides=tuple(replace(g, keypoints=after(g.keypoints)) if g.keypoints else g for g in self.guides),
        )

    def linking(self, a: Keypoint, b: Keypoint, joined: bool | None) -> Self:
        """With a pair forced, forbidden or, given None, left to the pairing again."""
        others = tuple(link for link in self.links if {link.a, link.b} != {a, b})
        if joined is None:
            return replace(self, links=others)
        guides = self.guides
        if joined:  # a keypoint has one partner
            others = tuple(link for link in others if not link.joined or {a, b}.isdisjoint(link[:2]))
            guides = tuple(guide for guide in guides if {a, b}.isdisjoint(guide.keypoints))
        return replace(self.adding(a, b), links=(*others, Link(a, b, joined)), guides=guides)

    def guiding(self, old: Guide | None, new: Guide | None) -> Self:
        """With a guide added, replaced or removed."""
        guides = [new if guide == old else guide for guide in self.guides] if old else [*self.guides, new]
        taken = set(new.keypoints if new else ())
        links = tuple(link for link in self.links if not link.joined or taken.isdisjoint(link[:2]))
        return replace(self.adding(*(new.keypoints if new else ())), guides=tuple(filter(None, guides)), links=links)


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
