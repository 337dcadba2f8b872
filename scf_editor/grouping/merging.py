"""Joining the closest kin again and again, in time and memory that follow the number of pairs that are known."""

from typing import NamedTuple

import numpy as np

from scf_editor.kernels import inner_kernel, kernel


class Merges(NamedTuple):
    """Joins, strongest first.

    Attributes
    ----------
    first, second : a member of each of the two clusters.
    strength : the mean, or the best, value of the pairs between them.
    weight : the total weight of those pairs.
    """

    first: np.ndarray
    second: np.ndarray
    strength: np.ndarray
    weight: np.ndarray

    def labels(self, items: int, joins: int) -> np.ndarray:
        """For each item, its cluster after that many joins, numbered from 0."""
        return components(self.first[:joins], self.second[:joins], items)


def merge(
    items: int, first: np.ndarray, second: np.ndarray, values: np.ndarray, weights: np.ndarray, by_best: bool = False
) -> Merges:
    """Average linkage over the listed pairs, or single linkage `by_best`. A pair may be listed many times."""
    pairs = (np.asarray(index, np.int32) for index in (first, second))
    columns = _merge(items, *pairs, np.asarray(values, np.float32), np.asarray(weights, np.float32), by_best)
    order = np.argsort(-columns[2], kind="stable")
    return Merges(*(column[order] for column in columns))


@inner_kernel
def root(parents: np.ndarray, item: int) -> int:
    while parents[item] != item:
        parents[item] = parents[parents[item]]
        item = parents[item]
    return item


@kernel
def components(first: np.ndarray, second: np.ndarray, items: int) -> np.ndarray:
    """A label for each item, alike for those that the pairs link, numbered in the order of their first items.

    SciPy takes many times longer to check a small graph than to label it, and there are hundreds to each photo.
    """
    parents, count = np.arange(items), 0
    for pair in range(len(first)):
        a, b = root(parents, first[pair]), root(parents, second[pair])
        parents[max(a, b)] = min(a, b)
    for item in range(items):  # a parent comes before its child, so it has its label already
        if parents[item] == item:
            parents[item], count = count, count + 1
        else:
            parents[item] = parents[parents[item]]
    return parents


@kernel
def _merge(
    items: int, first: np.ndarray, second: np.ndarray, values: np.ndarray, weights: np.ndarray, by_best: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The nearest-neighbour chain. A cluster's links lie in its members' blocks, and are packed when it is visited."""
    starts, used = np.zeros(items + 1, np.intp), np.zeros(items, np.intp)
    for pair in range(len(first)):
        starts[first[pair] + 1] += 1
        starts[second[pair] + 1] += 1
    for item in range(items):
        starts[item + 1] += starts[item]
    others, links = np.empty(2 * len(first), np.int32), np.empty((2 * len(first), 2), np.float32)
    for pair in range(len(first)):
        for a, b in ((first[pair], second[pair]), (second[pair], first[pair])):
            at = starts[a] + used[a]
            others[at], links[at, 0], links[at, 1] = b, values[pair], weights[pair]
            used[a] += 1
    parents, following, last = np.arange(items), np.full(items, -1), np.arange(items)
    total, weight, met = np.zeros(items), np.zeros(items), np.empty(items, np.intp)
    ends, strengths, masses = np.empty((2, items), np.intp), np.empty(items), np.empty(items)
    chain, joins = np.empty(items, np.intp), 0
    for seed in range(items):
        chain[0], depth = seed, int(parents[seed] == seed)
        while depth:
            top, count = chain[depth - 1], 0
            block = top
            while block >= 0:
                for at in range(starts[block], starts[block] + used[block]):
                    other = root(parents, np.intp(others[at]))
                    if other != top:
                        if not weight[other]:
                            met[count], total[other], count = other, -np.inf if by_best else 0.0, count + 1
                        value, mass = np.float64(links[at, 0]), np.float64(links[at, 1])
                        total[other] = max(total[other], value) if by_best else total[other] + value * mass
                        weight[other] += mass
                used[block], block = 0, following[block]
            behind = chain[depth - 2] if depth > 1 else -1
            best, most, best_mass, block = -1, -np.inf, 0.0, top
            for other in met[:count]:
                while starts[block] + used[block] == starts[block + 1]:
                    block = following[block]
                at, value = starts[block] + used[block], total[other] if by_best else total[other] / weight[other]
                others[at], links[at, 0], links[at, 1] = other, value, weight[other]
                used[block] += 1
                value += 1e-6 * (1 + abs(value)) * (other == behind)  # or rounding could send the chain in circles
                if value > most:
                    best, most, best_mass = other, value, weight[other]
                weight[other] = 0
            following[block], last[top] = -1, block
            if best < 0:
                depth -= 1
            elif best == behind:
                ends[0, joins], ends[1, joins], strengths[joins], masses[joins] = top, best, most, best_mass
                kept, gone = max(top, best), min(top, best)  # a later seed, so that no cluster goes unvisited
                parents[gone], following[last[kept]], last[kept] = kept, gone, last[gone]
                joins, depth = joins + 1, depth - 2
                if not depth:
                    chain[0], depth = kept, 1
            else:
                chain[depth], depth = best, depth + 1
    return ends[0, :joins], ends[1, :joins], strengths[:joins], masses[:joins]
