"""What the user has done by hand to keypoints and curves."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from scf_editor.fields.pairing import Rules
from scf_editor.geometry import Keypoint, turn
from scf_editor.guides import Guide

_SAME_PLACE, _SAME_ANGLE = 1.5, 20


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
        held = [*self.keypoints, *self.dismissed]
        if not held or not detected:
            return [*detected, *dict.fromkeys(self.keypoints)]
        from scipy.spatial import KDTree

        ours, theirs = (np.array([keypoint[:3] for keypoint in keypoints]) for keypoints in (held, detected))
        near = KDTree(theirs[:, :2]).sparse_distance_matrix(KDTree(ours[:, :2]), _SAME_PLACE, output_type="ndarray")
        alike = (near["v"] < _SAME_PLACE) & (np.abs(turn(ours[near["j"], 2], theirs[near["i"], 2])) < _SAME_ANGLE)
        gone, own = np.unique(near["i"][alike]), [*dict.fromkeys(self.keypoints)]
        places: list[Keypoint | None] = [*detected]
        for place in gone:
            places[place] = None
        while len(gone) and own:  # those that are each other's nearest, as the nearest pair of all always is
            points = np.array([keypoint[:2] for keypoint in own])
            (distances, nearest), back = KDTree(points).query(theirs[gone, :2]), KDTree(theirs[gone, :2]).query(points)
            mutual = back[1][nearest] == np.arange(len(gone))
            mutual[distances.argmin()] |= not mutual.any()
            for place, index in zip(gone[mutual], nearest[mutual], strict=True):
                places[place] = own[index]
            gone, own = gone[~mutual], [own[index] for index in np.setdiff1d(range(len(own)), nearest[mutual])]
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
