"""Where lines meet or continue each other, and the strokes that they form."""

from typing import NamedTuple

import numpy as np

from scf_editor.fields.neighbours import nearest_pairs
from scf_editor.grouping.merging import components
from scf_editor.grouping.points import as_points
from scf_editor.grouping.shapes import continuation, unit

JOINED = 0.01
"""Ends this close, in typical lengths, are one point of a pen stroke."""

_NEAREST_ENDS = 16
_GAP_OF_A_BEND = 0.04  # the gap, in typical lengths, that is as bad as one unit of log affinity


class Joints(NamedTuple):
    """Pairs of nearby ends. End `e` belongs to line `e // 2`, and each pair is listed both ways round.

    Attributes
    ----------
    gap : in typical lengths.
    affinity : as from `continuation`.
    best : for each end, its best pair, or -1 if it has none.
    """

    first: np.ndarray
    second: np.ndarray
    gap: np.ndarray
    affinity: np.ndarray
    cost: np.ndarray
    best: np.ndarray

    def bridges(self, lines: np.ndarray, costliest: float) -> np.ndarray:
        """Lines from each end to its best partner."""
        pairs = self.best[self.best >= 0]
        pairs = pairs[self.cost[pairs] < costliest]
        return lines.ravel()[np.column_stack([self.first[pairs], self.second[pairs]])]

    def strokes(self, widest: float, weakest: float = -np.inf) -> tuple[np.ndarray, np.ndarray]:
        """The stroke that each line is part of, and the two loose ends of each stroke: -1 if it is closed.

        A stroke runs on where two ends are each other's best, within the `widest` gap and the `weakest` affinity.
        """
        best, count = self.best[self.best >= 0], len(self.best) // 2
        mutual = self.second[self.best[self.second[best]]] == self.first[best]
        pairs = best[mutual & (self.gap[best] <= widest) & (self.affinity[best] >= weakest)]
        stroke = components(self.first[pairs] // 2, self.second[pairs] // 2, count)
        loose = np.flatnonzero(np.bincount(self.first[pairs], minlength=2 * count) == 0)
        ends, tips = (
            loose[np.argsort(stroke[loose // 2], kind="stable")].reshape(-1, 2),
            np.full((stroke.max() + 1, 2), -1),
        )
        tips[stroke[ends[:, 0] // 2]] = ends
        return stroke, tips


def joints_of(lines: np.ndarray, typical: float) -> Joints:
    ends, outward = lines.ravel(), lines - lines[:, ::-1]
    # Set back from the ends, where two lines that touch or overlap would have no chord between them.
    keypoints = (lines - unit(outward) * np.minimum(abs(outward), typical) / 2).ravel()
    outward = unit(outward).ravel()
    first, second = nearest_pairs(as_points(ends), _NEAREST_ENDS)
    apart = first // 2 != second // 2
    first, second = first[apart], second[apart]
    affinity = np.tile(continuation(keypoints[first], outward[first], keypoints[second], outward[second]), 2)
    first, second = np.r_[first, second], np.r_[second, first]
    gap = abs(ends[first] - ends[second]) / typical
    cost = np.where(gap < JOINED, -1e-4 * affinity, gap - affinity * (_GAP_OF_A_BEND + 0.25 * gap))
    best, worst_first = np.full(len(ends), -1), np.argsort(-cost, kind="stable")
    np.maximum.at(best, first[worst_first], np.arange(len(cost)))
    best[best >= 0] = worst_first[best[best >= 0]]
    return Joints(first, second, gap, affinity, cost, best)
