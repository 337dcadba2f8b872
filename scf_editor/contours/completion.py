"""Choosing the curves through a hole: smooth pairs, corners, and lone contours that end on another or fade out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from scf_editor.contours import candidates
from scf_editor.contours.candidates import STATIONS, Pairs
from scf_editor.contours.scorer import log_odds, pairs_at, shipped_networks
from scf_editor.contours.surroundings import Surroundings
from scf_editor.fields.pairing import (
    NO_RULES,
    WEAKEST_LINK,
    Completion,
    PairModel,
    Rules,
    Unjoined,
    best_matching,
    candidate_list,
    link_weights,
)
from scf_editor.fields.tracing import TraceError
from scf_editor.geometry import Curve, angle_of, crossings, direction, resample, subdivided, turn
from scf_editor.progress import Progress, no_progress
from scf_editor.settings.completion import WalkSettings

_WORTH_DRAWING = 0.25  # the chance of being right at which a curve neither helps nor harms
_EVIDENCE = (0.75, 0.25)  # how much it counts to be an object's outline, and to be a visible edge
_STUB_SHARE = 0.3  # a whole curve guides a fill better than two stubs that cover as much
_CERTAIN = 0.8
_SHORTEST_STUB = 6
_SAME_LINE = 3.0
_MOST_OVERLAP = 0.4
_OUTRANKED = 0.85
_TANGENT_ERROR = 6.0  # degrees
_MAY_CROSS = 0.6  # true crossings are rare, so two doubtful curves that cross are more likely a mix-up
_STRETCH = 1.8
_SMOOTH, _CORNER = 0, 1


@dataclass(frozen=True)
class Link:
    """A chosen candidate: the keypoints that it uses, a rough path, and the share of it expected to be right."""

    keypoints: tuple[int, ...]
    path: np.ndarray
    chance: float
    smooth: bool = False

    @cached_property
    def box(self) -> list[float]:
        """Left, top, right and bottom."""
        return [*self.path.min(axis=0).tolist(), *self.path.max(axis=0).tolist()]

    @cached_property
    def samples(self) -> np.ndarray:
        """Points close together along the path."""
        return resample(self.path, 4 * STATIONS)

    def near(self, others: list["Link"], margin: float) -> list["Link"]:
        """The links whose boxes come within a margin of this one's."""
        left, top, right, bottom = self.box
        left, top, right, bottom = left - margin, top - margin, right + margin, bottom + margin
        return [o for o in others if o.box[0] <= right and o.box[1] <= bottom and o.box[2] >= left and o.box[3] >= top]


class HoleCompleter:
    """Weighs every way to complete one hole's keypoints, once; choosing among them is then quick."""

    def __init__(
        self,
        around: Surroundings,
        keypoints: np.ndarray,
        roles: np.ndarray,
        settings: WalkSettings,
        progress: Progress = no_progress,
    ) -> None:
        self._keypoints, self._cell, self._gap = keypoints, around.cell, around.hole.gap
        self._model = PairModel(keypoints, around.hole.gap, *around.hole.walk(settings))
        look = around.appearance(keypoints, progress)
        self._courses = look.courses
        self._colour_steps = look.colours[:, 0, 0] - look.colours[:, 0, 1]
        self._pairs = pairs = candidates.pairs(around, self._model, keypoints, roles, look)
        progress(0.0)
        self._rays = rays = candidates.rays(around, keypoints, look)
        features = candidates.keypoint_features(around, look)
        ends = np.column_stack(pairs[:2])
        rivals = pairs_at(ends, len(keypoints))
        verdicts = [log_odds(net, features, ends, rivals, pairs.features, rays.features) for net in shipped_networks()]
        odds = (np.mean(values, axis=0) for values in zip(*verdicts, strict=True))
        self._pair_chance, self._ray_chance = ((1 + np.tanh(values / 2)) / 2 @ _EVIDENCE for values in odds)

    def choose(
        self, sensitivity: float, by_hand: np.ndarray, rules: Rules = NO_RULES, drawn: Sequence[np.ndarray] = ()
    ) -> tuple[list[Link], np.ndarray]:
        """The links that are expected to get the most outline right, the surest first, and each pair's worth.

        `by_hand` marks the keypoints that need no support from the photo. Links give way to the `drawn` paths.
        """
        pairs, doubt = self._pairs, _WORTH_DRAWING * 3 ** (1 - 2 * sensitivity)
        ray_gain = np.cumsum(self._ray_chance - doubt, axis=1) * self._rays.length[:, None] / (STATIONS * self._cell)
        alone = np.maximum(ray_gain.max(axis=1), 0)
        gain = (self._pair_chance - doubt) * pairs.hidden_length
        gain[pairs.log_affinity < WEAKEST_LINK, _SMOOTH] = 0
        shapes = gain.argmax(axis=1)
        worth = gain.max(axis=1) - _STUB_SHARE * (alone[pairs.first] + alone[pairs.second])
        chances = self._pair_chance[np.arange(len(shapes)), shapes]
        # Otherwise two half-right curves, from each end of one contour to a stray keypoint, outweigh the right one.
        worth *= chances**3
        vouched = link_weights(pairs.log_affinity) * (by_hand[pairs.first].astype(int) + by_hand[pairs.second])
        worth = np.where(vouched > 0, np.maximum(worth, 0) + vouched * self._gap / self._cell, worth)
        shapes[vouched > 0], chances[vouched > 0] = _SMOOTH, 1.0

        kept = [Link((), path, 1.0) for path in drawn]
        kept += [Link(pair, self._keypoints[list(pair), :2], 1.0, smooth=True) for pair in sorted(rules.forced)]
        matched = best_matching(pairs.first, pairs.second, worth * rules.allow(pairs.first, pairs.second))
        for i in sorted(matched, key=lambda i: -chances[i]):
            link = _pair_link(self._keypoints, pairs, i, shapes[i], chances[i])
            if vouched[i] or not self._clashes(link, kept):
                kept.append(link)
        busy = rules.busy.union(*(link.keypoints for link in kept))
        for index in np.argsort(-alone, kind="stable").tolist():
            if alone[index] > 0 and index not in busy:
                ray = self._ray_link(index, int(ray_gain[index].argmax()) + 1, kept)
                if ray and not self._clashes(ray, kept):
                    kept.append(ray)
        return kept[len(drawn) :], worth

    def complete(
        self, sensitivity: float, by_hand: np.ndarray, rules: Rules = NO_RULES, drawn: Sequence[np.ndarray] = ()
    ) -> Completion:
        """The curves of the links that `choose` gives. Smooth ones are traced through their field."""
        links, worth = self.choose(sensitivity, by_hand, rules, drawn)
        result = Completion([], [], candidate_list(*self._pairs[:3], worth))
        for link in links:
            confidence = min(link.chance / _CERTAIN, 1.0)
            try:
                if link.smooth:
                    result.curves.append(self._trace(list(link.keypoints), by_hand, confidence))
                else:
                    result.curves.append(Curve(subdivided(link.path), confidence, *self._model.walk, link.keypoints))
            except TraceError as error:
                result.unjoined.append(Unjoined(link.keypoints, str(error)))
        unused = set(range(len(by_hand))).difference(rules.taken, *(link.keypoints for link in links))
        result.unjoined.extend(Unjoined((i,), "no free partner fits its direction and colours") for i in sorted(unused))
        return result

    def _trace(self, pair: list[int], by_hand: np.ndarray, confidence: float) -> Curve:
        """The curve between two keypoints. Detected ones that nearly face each other are aimed, lest a line wave."""
        ends = self._keypoints[pair]
        if not by_hand[pair].any():
            chord = angle_of(ends[::-1, :2] - ends[:, :2])
            off = turn(chord, ends[:, 2])
            further_back = off + np.degrees(self._courses[pair, 1, 0])
            bent = np.mean(np.minimum(off**2, further_back**2)) / _TANGENT_ERROR**2
            ends[:, 2] = chord + off * (1 - np.exp(-0.5 * bent**2))
        return replace(PairModel(ends, self._gap, *self._model.walk).trace(0, 1, confidence), keypoints=tuple(pair))

    def _ray_link(self, index: int, stations: int, others: list[Link]) -> Link | None:
        """A lone contour, as far as it is likely. It stops at another curve or the border, and stretches to one."""
        origin, heading = self._keypoints[index, :2], direction(self._keypoints[index, 2])
        whole = self._rays.length[index]
        length, line = whole * stations / STATIONS, np.array([origin, origin + whole * heading])
        stops = [share * whole for other in Link((), line, 0).near(others, 0) for share in crossings(line, other.path)]
        stops = [stop for stop in stops if stop > 2 * self._cell] + [whole] * bool(self._rays.to_border[index])
        if stops and min(stops) < _STRETCH * length:
            length = min(stops)
        if length < _SHORTEST_STUB * self._cell:
            return None
        chance = self._ray_chance[index, : max(round(length / whole * STATIONS), 1)].mean()
        return Link((index,), np.array([origin, origin + length * heading]), float(chance))

    def _clashes(self, link: Link, surer_ones: list[Link]) -> bool:
        """Whether a link repeats a surer one, or cuts across a much surer one."""
        margin = _SAME_LINE * self._cell
        if not (near := link.near(surer_ones, margin)):
            return False
        ours = resample(link.path, STATIONS)
        for surer in near:
            theirs = surer.samples
            outranked = len(link.keypoints) == 2 and link.chance < max(_OUTRANKED * surer.chance, _MAY_CROSS)
            if (np.hypot(*(ours[:, None] - theirs).T).min(axis=0) < margin).mean() > _MOST_OVERLAP:
                if not surer.keypoints:
                    return True
                # The two sides of a thin line run together too, but with opposite contrast.
                same_way = (ours[-1] - ours[0]) @ (theirs[-1] - theirs[0])
                if same_way * self._colour_steps[link.keypoints[0]] @ self._colour_steps[surer.keypoints[0]] > 0:
                    return True
            elif outranked and len(crossings(ours[1:-1], surer.path)):
                return True
        return False


def _pair_link(keypoints: np.ndarray, pairs: Pairs, i: int, shape: int, chance: float) -> Link:
    first, second = int(pairs.first[i]), int(pairs.second[i])
    between = pairs.corners[i] if shape == _CORNER else pairs.points[i, shape]
    path = np.vstack([keypoints[first, :2], between, keypoints[second, :2]])
    return Link((first, second), path, float(chance), shape == _SMOOTH)
