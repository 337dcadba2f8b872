"""A drawing's keypoints and curves, found without a mask."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from scf_editor.contours.analysis import Cluster
from scf_editor.drawings.cues import Cue, Kind, find_cues
from scf_editor.drawings.links import CORNER, Links, candidate_pairs, measure_links
from scf_editor.drawings.odds import log_odds
from scf_editor.drawings.paths import STUB_CONFIDENCE, aimed, corner_path, repeats, stubs
from scf_editor.drawings.scans import Figure, traced_figure
from scf_editor.fields.gaps import facing_pairs, typical_gap, walk_for
from scf_editor.fields.pairing import (
    NO_RULES,
    WEAKEST_LINK,
    Candidate,
    Completion,
    PairModel,
    Rules,
    Unjoined,
    best_matching,
    link_weights,
)
from scf_editor.fields.tracing import TraceError
from scf_editor.geometry import Curve, Keypoint, Role, keypoint_arrays
from scf_editor.kernels import serial_blas
from scf_editor.pixels import as_image
from scf_editor.progress import Progress, no_progress, portion
from scf_editor.settings.completion import CurveSettings, WalkSettings

_WORTH_DRAWING = 0.33  # the chance of being right from which a curve is drawn, at the middle sensitivity
_CERTAIN = 0.8
_BY_HAND = 4.0  # against a detected pair's worth, which is below 1
_SCALE_STEP = 8.0  # between the walks of one cluster; large, so that most pairs share one


class _Offer(NamedTuple):
    """A candidate, with the chance that it is right and its rough path. Neither is known for a pair placed by hand."""

    candidate: Candidate
    chance: float = 1.0
    path: np.ndarray | None = None
    cornered: bool = False


class DrawingAnalysis:
    """What has been measured on one drawing, with the interface of `contours.analysis.Analysis`.

    The image may not change while this is in use. It is traced when first needed. `mask` is empty.
    """

    def __init__(self, image: np.ndarray, mask: np.ndarray | None = None) -> None:
        self.image, self.mask = image, np.zeros(image.shape[:2], bool) if mask is None else mask
        self._traced: tuple[Figure, dict[tuple[float, ...], Cue]] | None = None

    def detect(self, sensitivity: float, progress: Progress = no_progress) -> list[Keypoint]:
        """The keypoints on line ends, on the stems of T junctions, and on the corners of inducers."""
        cues = self._trace(progress)[1].values()
        return [Keypoint(cue.x, cue.y, cue.angle, detected=True) for cue in cues if cue.shows_from <= sensitivity]

    def clusters(self, keypoints: Sequence[Keypoint], settings: WalkSettings) -> list[Cluster]:
        """One for each kind of cue. A lone keypoint placed by hand belongs with the one that it faces best."""
        kinds = np.array([cue.kind if cue else -1 for cue in self._cues(keypoints)], int)
        table, roles = keypoint_arrays(keypoints)
        if 0 < (kinds < 0).sum() < len(kinds):
            looking, faced = facing_pairs(table, roles)
            joins = (kinds[looking] < 0) & ~np.isin(looking, faced[kinds[looking] < 0])
            kinds[looking[joins]] = kinds[faced[joins]]
        clusters = []
        for kind in np.unique(kinds):
            members = np.flatnonzero(kinds == kind)
            gap = typical_gap(table[members], roles[members], self.mask.shape)
            clusters.append(Cluster(members.tolist(), None, gap, *walk_for(gap, settings)))
        return clusters

    def complete(
        self,
        keypoints: Sequence[Keypoint],
        settings: CurveSettings,
        rules: Rules = NO_RULES,
        drawn: Sequence[np.ndarray] = (),
        progress: Progress = no_progress,
    ) -> Completion:
        """The curves through any keypoints. Detected ones give way to the `drawn` paths."""
        cues, (table, roles) = self._cues(keypoints, portion(progress, 0, 0)), keypoint_arrays(keypoints)
        doubt = _WORTH_DRAWING * 2.7 ** (1 - 2 * settings.sensitivity)
        offers, gaps, pulse = [], np.empty(len(keypoints)), portion(progress, 0, 0)
        for cluster in self.clusters(keypoints, settings):
            offers += self._offers(cluster, cues, table, roles, settings, doubt, pulse)
            gaps[cluster.indices] = cluster.gap
        pulse(0)
        result = Completion([], [], [offer.candidate for offer in offers])
        first, second = (np.array([row[side] for row in result.candidates], int) for side in (0, 1))
        worth = np.array([row.worth for row in result.candidates]) * rules.allow(first, second)
        matched = [offers[index] for index in best_matching(first, second, worth, portion(progress, 0.2, 0.3))]
        chosen = [_Offer(Candidate(*pair, 0, 0)) for pair in sorted(rules.forced)]
        chosen += [offer for offer in matched if offer.path is None or not repeats(offer.path, drawn)]
        for number, offer in enumerate(chosen):
            progress(0.3 + 0.6 * number / len(chosen))
            a, b = offer.candidate[:2]
            pair = (b, a) if roles[a] == Role.SINK or roles[b] == Role.SOURCE else (a, b)
            try:
                result.curves.append(_curve(offer, pair, table, cues, gaps[a], settings))
            except TraceError as error:
                result.unjoined.append(Unjoined((a, b), str(error)))
        single = set(range(len(keypoints))).difference(rules.taken, *(offer.candidate[:2] for offer in chosen))
        ends = {index: cue for index in sorted(single) if (cue := cues[index]) and cue.kind == Kind.END}
        closing = [curve for curve in result.curves if (cue := cues[curve.keypoints[0]]) and cue.kind == Kind.END]
        if ends and closing and doubt < STUB_CONFIDENCE:
            found = stubs(ends, closing, portion(progress, 0.9, 1))
            result.curves.extend(stub for stub in found if not repeats(stub.points, drawn))
        single.difference_update(*(curve.keypoints for curve in result.curves))
        result.unjoined.extend(Unjoined((index,), "no free partner continues it well") for index in sorted(single))
        return result

    def fragments(self, keypoints: Sequence[Keypoint]) -> list[np.ndarray]:
        """The visible contours that lead to the detected keypoints."""
        return [cue.fragment for cue in self._cues(keypoints) if cue]

    def kinds(self, keypoints: Sequence[Keypoint]) -> list[Kind | None]:
        """Why each keypoint was detected; None for one that was not."""
        return [cue.kind if cue else None for cue in self._cues(keypoints)]

    def _trace(self, progress: Progress) -> tuple[Figure, dict[tuple[float, ...], Cue]]:
        if self._traced is None:
            figure = traced_figure(self.image, portion(progress, 0, 0.8))
            self._traced = figure, {_key(cue): cue for cue in find_cues(figure, portion(progress, 0.8, 1))}
        return self._traced

    def _cues(self, keypoints: Sequence[Keypoint], progress: Progress = no_progress) -> list[Cue | None]:
        return [self._trace(progress)[1].get(_key(keypoint)) if keypoint.detected else None for keypoint in keypoints]

    def _offers(
        self,
        cluster: Cluster,
        cues: list[Cue | None],
        table: np.ndarray,
        roles: np.ndarray,
        settings: WalkSettings,
        doubt: float,
        progress: Progress,
    ) -> list[_Offer]:
        """The pairs within a cluster, numbered as in the whole."""
        members = np.array(cluster.indices)
        model = PairModel(table[members], *cluster[2:])
        line_ends = np.array([bool((cue := cues[index]) and cue.kind == Kind.END) for index in cluster.indices])
        first, second = candidate_pairs(model, table[members], roles[members], line_ends, progress)
        log_affinity = model.log_affinity(first, second)
        progress(0)
        own = [cue for index in cluster.indices if (cue := cues[index])]
        detected = np.array([cues[index] is not None for index in cluster.indices])
        judged, rank = detected[first] & detected[second], np.cumsum(detected) - 1
        rows = zip(members[first].tolist(), members[second].tolist(), log_affinity.tolist(), strict=True)
        worth = _BY_HAND * link_weights(log_affinity)
        offers = [_Offer(Candidate(*row, value)) for row, value in zip(rows, worth.tolist(), strict=True)]
        if judged.any():
            progress(0)
            links = measure_links(own, rank[first[judged]], rank[second[judged]])
            progress(0)
            odds = log_odds(self._trace(no_progress)[0], own, links)
            progress(0)
            if settings.sigma or settings.tau:
                odds[log_affinity[judged] < WEAKEST_LINK] = -np.inf
            _judge(offers, np.flatnonzero(judged), links, odds, doubt)
        return offers


@serial_blas
def complete_drawing(
    image: ArrayLike, settings: CurveSettings | None = None, progress: Progress = no_progress
) -> list[Curve]:
    """The contours that are seen across the gaps of a drawing, behind its occluders and between its inducers.

    Examples
    --------
    >>> page = np.ones((64, 128))
    >>> page[30:33, 10:50] = page[30:33, 70:118] = 0
    >>> [curve.points.mean(axis=0).round(1).tolist() for curve in complete_drawing(page)]
    [[59.5, 31.0]]
    """
    analysis, settings = DrawingAnalysis(as_image(image)), settings or CurveSettings()
    keypoints = analysis.detect(settings.sensitivity, portion(progress, 0, 0.7))
    return analysis.complete(keypoints, settings, progress=portion(progress, 0.7, 1)).curves


def _key(keypoint: Cue | Keypoint) -> tuple[float, ...]:
    return keypoint.x, keypoint.y, keypoint.angle


def _judge(offers: list[_Offer], indices: np.ndarray, links: Links, odds: np.ndarray, doubt: float) -> None:
    """Give the offers between detected keypoints the worth that the picture supports."""
    shapes, chances = odds.argmax(axis=1).tolist(), ((1 + np.tanh(odds.max(axis=1) / 2)) / 2).tolist()
    for index, paths, shape, chance in zip(indices.tolist(), links.paths, shapes, chances, strict=True):
        # Convex, so that one sure link outweighs two doubtful ones.
        candidate = offers[index].candidate._replace(worth=(chance - doubt) * chance**2)
        offers[index] = _Offer(candidate, chance, paths[shape], shape == CORNER)


def _curve(
    offer: _Offer, pair: tuple[int, int], table: np.ndarray, cues: list[Cue | None], gap: float, settings: WalkSettings
) -> Curve:
    """A pair's curve. One far longer or shorter than its cluster's gap gets a walk of its own scale."""
    ends, confidence = table[list(pair)], min(offer.chance / _CERTAIN, 1.0)
    span = max(float(np.hypot(*(ends[0, :2] - ends[1, :2]))), 0.5)
    gap = float(gap * _SCALE_STEP ** round(np.log(span / gap) / np.log(_SCALE_STEP)))
    walk = walk_for(gap, settings)
    if offer.path is not None and offer.cornered:
        return Curve(corner_path(offer.path), confidence, *walk, offer.candidate[:2])
    if (a := cues[pair[0]]) and (b := cues[pair[1]]):
        ends = aimed(a, b)
    return replace(PairModel(ends, gap, *walk).trace(0, 1, confidence), keypoints=pair)
