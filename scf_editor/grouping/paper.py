"""The model of Qi et al., section 3: potential groups as labels, chosen by graph cuts."""

import numpy as np
from scipy.spatial import KDTree

from scf_editor.fields.neighbours import nearest_pairs
from scf_editor.grouping.expansion import Graph, Labelling, cheapest, expand
from scf_editor.grouping.layout import Layout
from scf_editor.grouping.points import as_points
from scf_editor.grouping.weights import PUBLISHED_COSTS
from scf_editor.kernels import fast_kernel
from scf_editor.progress import Progress

_REACH, _NEIGHBOURS = 64, 6
_LIKE_LENGTH, _LIKE_SLOPE, _NEAR = 0.6, 0.8, 0.5
_SMOOTHNESS = 0.03
_COARSE_RANGE = 20.0
_CLOSEST = 0.25  # of the usual distance between neighbours, so that near duplicates do not bind infinitely
_LEAST_COST = 0.1  # or among identical lines a rule would cost nothing, however unimportant
_MAX_SWEEPS = 50


def cost_multipliers(importance: np.ndarray) -> np.ndarray:
    """The paper's alpha. The most important rule gets the smallest published one; no importance costs infinitely."""
    with np.errstate(divide="ignore"):
        return min(PUBLISHED_COSTS.values()) * importance.max() / importance


class PaperModel:
    """Measured once for a layout of two or more lines. Label `rule * N + i` is that rule's potential group round i.

    Attributes
    ----------
    first, second, evidence : the pairs of lines within each other's reach, and rules x pairs of `relatedness`.
    """

    by_best_link = False

    def __init__(self, layout: Layout, progress: Progress) -> None:
        self._lines, count = layout.lines, len(layout.lines)
        centres = as_points(self._lines.mean(axis=1))
        reach = KDTree(centres).query(centres, min(_REACH, count))[1]
        crowded_out = (reach != np.arange(count)[:, None]).all(axis=1)  # by lines that share its centre
        reach[crowded_out, -1] = np.flatnonzero(crowded_out)
        self._scale = float(np.median(_hausdorff(self._lines[:, None], self._lines[reach]))) or 1.0
        self._costs = np.empty((3, *reach.shape))
        for start in range(0, count, 500):
            progress(start / count)
            _data_costs(self._lines, reach, self._scale, start, min(start + 500, count), self._costs)
        self._open_to = np.tile(reach, (3, 1))
        first, second = nearest_pairs(centres, _NEIGHBOURS)
        distances = _hausdorff(self._lines[first], self._lines[second])
        self._graph = Graph.of(count, first, second, 1 / np.maximum(distances / np.median(distances), _CLOSEST))
        self.first, self.second = nearest_pairs(centres, _REACH // 2)
        self.evidence = self.relatedness(self.first, self.second)
        self.evidence -= self.evidence.mean(axis=1, keepdims=True)

    def relatedness(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """3 x pairs, from 0 to 1: the paper's x for proximity, similarity and continuity."""
        return _relatedness(self._lines, first, second, self._scale)

    def factors(self, importance: np.ndarray) -> np.ndarray:
        return importance / importance.sum()

    def solve(self, importance: np.ndarray, coarseness: float) -> tuple[Labelling, Graph]:
        """The labelling that no expansion can improve, and the smoothness term that it was found under."""
        costs = (cost_multipliers(importance)[:, None, None] * self._costs).reshape(self._open_to.shape)
        graph = self._graph._replace(weights=self._graph.weights * _SMOOTHNESS * _COARSE_RANGE ** (2 * coarseness - 1))
        state = cheapest(len(self._lines), self._open_to, costs)
        order = np.argsort(costs.mean(axis=1), kind="stable")[: np.count_nonzero(importance) * len(self._lines)]
        expand(state, graph, self._open_to, costs, order, _MAX_SWEEPS)
        return state, graph

    def labels(self, importance: np.ndarray, coarseness: float) -> np.ndarray:
        return self.solve(importance, coarseness)[0].labels


def _hausdorff(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    a, b = np.broadcast_arrays(a, b)
    return _distances(a.reshape(-1, 2), b.reshape(-1, 2))


@fast_kernel
def _distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    result = np.empty(len(a))
    for pair in range(len(a)):
        result[pair] = _distance(a[pair, 0], a[pair, 1], b[pair, 0], b[pair, 1])
    return result


@fast_kernel
def _distance(a: complex, b: complex, c: complex, d: complex) -> float:
    """The Hausdorff distance between two segments, which one of their ends attains."""
    furthest = 0.0
    for offset, along in ((a - c, d - c), (b - c, d - c), (c - a, b - a), (d - a, b - a)):
        share = (offset * along.conjugate()).real / (along.real**2 + along.imag**2 + 1e-18)
        offset -= min(max(share, 0.0), 1.0) * along
        furthest = max(furthest, offset.real**2 + offset.imag**2)
    return np.sqrt(furthest)


@fast_kernel
def _relations(lines: np.ndarray, i: int, j: int, scale: float) -> tuple[float, float, float]:
    """R_p, R_l and R_s."""
    a, b = lines[i, 1] - lines[i, 0], lines[j, 1] - lines[j, 0]
    squares, turn = (a.real**2 + a.imag**2 + 1e-12, b.real**2 + b.imag**2 + 1e-12), a * b.conjugate()
    nearness = np.exp(-_distance(lines[i, 0], lines[i, 1], lines[j, 0], lines[j, 1]) / scale)
    return nearness, np.sqrt(min(squares) / max(squares)), 1 - np.arctan2(abs(turn.imag), abs(turn.real)) * 2 / np.pi


@fast_kernel
def _relatedness(lines: np.ndarray, first: np.ndarray, second: np.ndarray, scale: float) -> np.ndarray:
    result = np.empty((3, len(first)))
    for pair in range(len(first)):
        nearness, length, slope = _relations(lines, first[pair], second[pair], scale)
        result[0, pair], result[1, pair], result[2, pair] = nearness, (length + slope) / 2, slope
    return result


@fast_kernel
def _data_costs(lines: np.ndarray, reach: np.ndarray, scale: float, start: int, stop: int, costs: np.ndarray) -> None:
    """For each line in reach of a group's seed: 1 less its mean relatedness to the group's other members."""
    size = reach.shape[1]
    sums, counts = np.empty((3, size)), np.empty((3, size))
    for seed in range(start, stop):
        sums[:], counts[:] = 0, 0
        for member in reach[seed]:
            nearness, length, slope = _relations(lines, seed, member, scale)
            belongs = (nearness > _NEAR, length > _LIKE_LENGTH and slope > _LIKE_SLOPE, slope > _LIKE_SLOPE)
            for k in range(size if belongs[0] or belongs[2] else 0):
                if reach[seed, k] != member:
                    nearness, length, slope = _relations(lines, reach[seed, k], member, scale)
                    for rule, value in enumerate((nearness, (length + slope) / 2, slope)):
                        sums[rule, k] += belongs[rule] * value
                        counts[rule, k] += belongs[rule]
        for rule in range(3):
            for k in range(size):
                costs[rule, seed, k] = max(1 - sums[rule, k] / max(counts[rule, k], 1.0), _LEAST_COST)
