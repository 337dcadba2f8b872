"""A document's keypoints and curves, and the reasons for them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from scf_editor import solving
from scf_editor.contours.analysis import Cluster
from scf_editor.document import Document
from scf_editor.fields.pairing import WEAKEST_LINK, Completion, Unjoined
from scf_editor.geometry import Curve, Keypoint
from scf_editor.guides import Guide
from scf_editor.masks import Window
from scf_editor.progress import Progress


class Verdict(NamedTuple):
    """What became of a pair of keypoints, by index. The affinity is as in `Candidate`, if it was measured."""

    first: int
    second: int
    log_affinity: float | None
    joined: bool
    reason: str


@dataclass(frozen=True, eq=False)
class Solution:
    document: Document
    analysis: solving.AnyAnalysis
    completion: Completion

    @classmethod
    def of(cls, document: Document, earlier: Self | None, progress: Progress) -> Self:
        """Solve a snapshot, reusing whatever still holds of an earlier solution."""
        hole = document.masks["hole"]
        if earlier and earlier.document.detects_like(document):
            document = replace(document, detected=earlier.document.detected)
        if earlier and earlier.document.traces_like(document):
            # The curves hold, but the fields are read with this document's settings.
            return earlier if earlier.document.settings == document.settings else replace(earlier, document=document)
        reusable = earlier and earlier.analysis.image is document.image and earlier.analysis.mask is hole
        reusable = earlier and reusable and earlier.document.settings.as_drawing == document.settings.as_drawing
        analysis = earlier.analysis if earlier and reusable else solving.analysis_of(document)
        document, completion = solving.solve(document, analysis, progress)
        return cls(document, analysis, completion)

    @cached_property
    def keypoints(self) -> list[Keypoint]:
        return self.document.keypoints

    @cached_property
    def clusters(self) -> list[Cluster]:
        return self.analysis.clusters(self.keypoints, self.document.settings)

    @property
    def curves(self) -> list[Curve]:
        return solving.all_curves(self.document, self.completion)

    @cached_property
    def untraced(self) -> list[Unjoined]:
        """The pairs that the user linked, but whose field gave no curve."""
        forced = self.document.edits.rules(self.keypoints).forced
        return [row for row in self.completion.unjoined if tuple(sorted(row.keypoints)) in forced]

    def curves_in(self, window: Window) -> list[Curve]:
        """The traced curves whose boxes reach into a window."""
        (rows, columns), (low, high) = window, self._boxes
        meets = (high >= (columns.start - 1, rows.start - 1)) & (low <= (columns.stop, rows.stop))
        return [self.completion.curves[index] for index in np.flatnonzero(meets.all(axis=1))]

    @cached_property
    def _boxes(self) -> np.ndarray:
        boxes = [(curve.points.min(axis=0), curve.points.max(axis=0)) for curve in self.completion.curves]
        return np.array(boxes).reshape(-1, 2, 2).swapaxes(0, 1)

    def ends(self, curve: Curve) -> tuple[Keypoint, ...]:
        return tuple(self.keypoints[index] for index in curve.keypoints)

    def as_guide(self, curve: Curve) -> Guide:
        """The guide that a traced curve becomes when it is edited."""
        size = float((curve.points.max(axis=0) - curve.points.min(axis=0)).max())
        return Guide.fitted(curve.points, max(size / 250, 0.3), self.ends(curve))

    def main_cluster(self, selected: tuple[Keypoint, ...] = ()) -> Cluster | None:
        """The cluster with most of the selected keypoints, or else the largest."""

        def rank(cluster: Cluster) -> tuple[int, int]:
            return sum(self.keypoints[index] in selected for index in cluster.indices), len(cluster.indices)

        return max(self.clusters, key=rank, default=None)

    def partners(self, keypoint: Keypoint) -> list[Keypoint]:
        """Those that a keypoint could join, the best first."""
        index = self.keypoints.index(keypoint)
        rows = sorted((c for c in self.completion.candidates if index in c[:2]), key=lambda c: (-c[3], -c[2]))
        return [self.keypoints[c.first + c.second - index] for c in rows if c.log_affinity > WEAKEST_LINK]

    @cached_property
    def verdicts(self) -> list[Verdict]:
        """Every pair that was considered or ruled on: the joined ones first, then by affinity."""
        rules = self.document.edits.rules(self.keypoints)
        joined = {tuple(sorted(curve.keypoints)) for curve in self.completion.curves}
        partner = {a: b for pair in joined if len(pair) == 2 for a, b in (pair, pair[::-1])}
        failures = {tuple(sorted(row.keypoints)): row.reason for row in self.completion.unjoined}
        candidates = {(row.first, row.second): row for row in self.completion.candidates}

        def reason(pair: tuple[int, int]) -> str:
            if pair in joined:
                return "Joined: you linked them" if pair in rules.forced else "Joined: part of the best pairing"
            if pair in rules.forbidden:
                return "You forbade this link"
            if pair in failures:
                return f"No curve: {failures[pair]}"
            if not rules.taken.isdisjoint(pair):
                return "A curve that you shaped is used instead"
            if candidates[pair].worth <= 0:
                if candidates[pair].log_affinity <= WEAKEST_LINK:
                    return "Too unlikely: too far apart or too sharp a bend for this σ and τ"
                return "The picture gives too little support for it"
            if rivals := [f"{index + 1} is joined to {partner[index] + 1}" for index in pair if index in partner]:
                return f"Outranked: {' and '.join(rivals)}"
            return "It would repeat or cross a surer curve"

        rows = [
            Verdict(*pair, candidates[pair].log_affinity if pair in candidates else None, pair in joined, reason(pair))
            for pair in sorted({*candidates, *rules.forced, *rules.forbidden})
        ]
        return sorted(rows, key=lambda row: (not row.joined, -(row.log_affinity or 0)))
