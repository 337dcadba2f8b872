"""Choosing which keypoints join, and tracing those that do."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scf_editor.fields.blossoms import heaviest_matching
from scf_editor.fields.gaps import bend_between, may_join
from scf_editor.fields.green import green_function, pair_affinities
from scf_editor.fields.neighbours import distinct_pairs
from scf_editor.fields.tracing import TraceError, bezier_curves, trace_pair
from scf_editor.geometry import Curve, Role
from scf_editor.kernels import kernel, parallel_map
from scf_editor.progress import Progress, no_progress, portion

WEAKEST_LINK = -11.0
"""The log affinity, relative to a straight pair one gap apart, below which keypoints stay unjoined."""

_CELLS_PER_GAP = 128
_MAX_CANDIDATES = 12  # for each keypoint
_KEYPOINTS_PER_CALL, _PAIRS_PER_FIT = 500, 100


class Unjoined(NamedTuple):
    """Keypoints, by index, that got no curve, and why."""

    keypoints: tuple[int, ...]
    reason: str


class Candidate(NamedTuple):
    """A pair that was considered.

    Attributes
    ----------
    first, second : keypoint indices, the lower first.
    log_affinity : the natural log of their affinity over that of a straight pair one gap apart.
    worth : their weight in the matching; at or below 0, they are better left apart.
    """

    first: int
    second: int
    log_affinity: float
    worth: float


class Completion(NamedTuple):
    """The curves through a set of keypoints, and what else was considered."""

    curves: list[Curve]
    unjoined: list[Unjoined]
    candidates: list[Candidate]


class Rules(NamedTuple):
    """The user's say in a pairing. Pairs are keypoint indices, the lower first.

    Attributes
    ----------
    forced, forbidden : pairs that must, or must not, be joined.
    taken : keypoints that already have a curve drawn by hand.
    """

    forced: frozenset[tuple[int, int]] = frozenset()
    forbidden: frozenset[tuple[int, int]] = frozenset()
    taken: frozenset[int] = frozenset()

    @property
    def busy(self) -> frozenset[int]:
        return self.taken.union(*self.forced)

    def allow(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Which of the pairs are left to the matching."""
        busy, pairs = self.busy, zip(first.tolist(), second.tolist(), strict=True)
        return np.array([pair not in self.forbidden and busy.isdisjoint(pair) for pair in pairs], bool)

    def among(self, indices: list[int]) -> "Rules":
        """The rules on some of the keypoints, numbered by position in the ascending `indices`."""
        local = {index: position for position, index in enumerate(indices)}
        forced, forbidden = (
            frozenset((local[a], local[b]) for a, b in pairs if a in local and b in local)
            for pairs in (self.forced, self.forbidden)
        )
        return Rules(forced, forbidden, frozenset(local[index] for index in self.taken if index in local))


NO_RULES = Rules()


class PairModel:
    """The walk between pairs of keypoints, measured in gaps so that a scene joins alike at any size."""

    def __init__(self, keypoints: np.ndarray, gap: float, sigma: float, tau: float) -> None:
        self.walk, self._cell = (sigma, tau), gap / _CELLS_PER_GAP
        self._keypoints = keypoints / (self._cell, self._cell, 1)
        extent = np.hypot(*np.ptp(self._keypoints[:, :2], axis=0)) if len(keypoints) else 0
        reach = max(3.5 * _CELLS_PER_GAP, 2 * extent)  # a curve may bulge past the keypoints
        self._green = green_function(sigma * np.sqrt(self._cell), tau / self._cell, 36, reach)
        straight = np.array([(0.0, 0, 0), (_CELLS_PER_GAP, 0, 180)])
        self._reference = max(pair_affinities(self._green, straight, np.array([0]), np.array([1]))[0], 1e-14)

    def log_affinity(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """For pairs of indices: the log of their affinity over that of a straight pair one gap apart."""
        both_ways = sum(pair_affinities(self._green, self._keypoints, *p) for p in ((first, second), (second, first)))
        return np.log(both_ways / (2 * self._reference) + 1e-12)

    def candidates(self, roles: np.ndarray, progress: Progress = no_progress) -> tuple[np.ndarray, np.ndarray]:
        """The index pairs, lower index first, in which one is among the other's likeliest partners."""
        count, order = len(roles), np.argsort(self._keypoints[:, 0], kind="stable")
        keypoints, roles, nearest = self._keypoints[order], roles[order], np.full((count, _MAX_CANDIDATES), -1)

        def fill(start: int) -> None:
            progress(start / count)
            _likeliest(keypoints, roles, start, min(start + _KEYPOINTS_PER_CALL, count), nearest)

        parallel_map(fill, range(0, count, _KEYPOINTS_PER_CALL))
        return distinct_pairs(order[np.nonzero(nearest >= 0)[0]], order[nearest[nearest >= 0]])

    def trace(self, first: int, second: int, confidence: float = 1.0) -> Curve:
        """The curve from one keypoint to another. Raises TraceError if there is none."""
        (curve,) = self.trace_all([(first, second)], confidence)
        if isinstance(curve, TraceError):
            raise curve
        return curve

    def trace_all(
        self, pairs: Sequence[tuple[int, int]], confidence: float = 1.0, progress: Progress = no_progress
    ) -> list[Curve | TraceError]:
        """For each pair its curve, or why it has none."""
        results: dict[tuple[int, int], Curve | TraceError] = {}
        for start in range(0, len(pairs), _PAIRS_PER_FIT):
            paths = {}
            for done, pair in enumerate(pairs[start : start + _PAIRS_PER_FIT], start):
                progress(done / len(pairs))
                try:
                    paths[pair] = trace_pair(self._green, self._keypoints[pair[0]], self._keypoints[pair[1]])
                except TraceError as error:
                    results[pair] = error
            fitted = bezier_curves([*paths.values()], self._keypoints[[*paths]], self._cell) if paths else []
            for pair, points in zip(paths, fitted, strict=True):
                results[pair] = Curve(points, confidence, *self.walk, pair)
        return [results[pair] for pair in pairs]


def best_matching(
    first: np.ndarray, second: np.ndarray, weights: np.ndarray, progress: Progress = no_progress
) -> list[int]:
    """The candidates, by position, that have the most weight in all and use no keypoint twice. No pair may repeat."""
    useful = np.flatnonzero(weights > 0)
    keypoints, ends = np.unique([first[useful], second[useful]], return_inverse=True)
    whole = (weights[useful] * 1e6).astype(np.int64) + 1
    mates = heaviest_matching(len(keypoints), zip(*ends.tolist(), whole.tolist(), strict=True), progress)
    return list(useful[np.array(mates, int)[ends[0]] == ends[1]].tolist())


def link_weights(log_affinity: np.ndarray) -> np.ndarray:
    """Matching weights from geometry alone. They are convex, so one good link outweighs two poor ones."""
    return np.clip(1 - log_affinity / WEAKEST_LINK, 0, 1.2) ** 2


def candidate_list(*columns: np.ndarray) -> list[Candidate]:
    return [Candidate(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]


def join_keypoints(
    model: PairModel, roles: np.ndarray, rules: Rules = NO_RULES, progress: Progress = no_progress
) -> Completion:
    """Pair keypoints by affinity, leaving single those that fit nobody, and trace each pair."""
    first, second = model.candidates(roles, portion(progress, 0, 0.1))
    log_affinity = model.log_affinity(first, second)
    weights = link_weights(log_affinity)
    result = Completion([], [], candidate_list(first, second, log_affinity, weights))
    chosen = best_matching(first, second, weights * rules.allow(first, second), portion(progress, 0.1, 0.25))
    pairs = [*sorted(rules.forced), *(result.candidates[i][:2] for i in chosen)]
    directed = [(b, a) if roles[a] == Role.SINK or roles[b] == Role.SOURCE else (a, b) for a, b in pairs]
    for pair, curve in zip(pairs, model.trace_all(directed, progress=portion(progress, 0.25, 1)), strict=True):
        if isinstance(curve, Curve):
            result.curves.append(curve)
        else:
            result.unjoined.append(Unjoined(pair, str(curve)))
    facing, viable = {*first.tolist(), *second.tolist()}, {*first[weights > 0].tolist(), *second[weights > 0].tolist()}
    for single in sorted(set(range(len(roles))).difference(rules.taken, *pairs)):
        if single in viable:
            reason = "its likely partners are taken or ruled out"
        elif single in facing:
            reason = "every partner is too unlikely; raise sigma or tau"
        else:
            reason = "it faces no keypoint that it could join"
        result.unjoined.append(Unjoined((single,), reason))
    return result


@kernel
def _likeliest(keypoints: np.ndarray, roles: np.ndarray, start: int, stop: int, partners: np.ndarray) -> None:
    """Fill in some rows of `partners` by a rough cost of length and bend. The keypoints are sorted by x."""
    costs = np.empty(_MAX_CANDIDATES)
    for i in range(start, stop):
        costs[:], worst = np.inf, 0
        for offset in range(1, len(keypoints)):
            in_reach = False
            for j in (i - offset, i + offset):
                if not 0 <= j < len(keypoints):
                    continue
                dx, dy = keypoints[j, 0] - keypoints[i, 0], keypoints[j, 1] - keypoints[i, 1]
                distance = np.sqrt(dx * dx + dy * dy) / _CELLS_PER_GAP
                in_reach |= abs(dx) < costs[worst] * _CELLS_PER_GAP
                if distance < costs[worst] and may_join(roles[i], roles[j]):
                    cost = distance + bend_between(keypoints[i], keypoints[j]) / max(distance, 1e-3)
                    if cost < costs[worst]:
                        costs[worst], partners[i, worst] = cost, j
                        for k in range(_MAX_CANDIDATES):
                            worst = k if costs[k] > costs[worst] else worst
            if not in_reach:
                break
