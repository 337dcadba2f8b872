"""Multi-label graph cuts by alpha-expansion (Boykov, Veksler and Zabih 2001), where each label is open to few nodes.

A move involves only the nodes that may take its label, so there are thousands of tiny cuts. A library call for each
would cost a hundred times more than the cut.
"""

from typing import NamedTuple, Self

import numpy as np

from scf_editor.kernels import inner_kernel, kernel

_NOISE = 1e-9
_FIXED, _FREE, _SWITCHING = range(3)


class Graph(NamedTuple):
    """Undirected edges, each stored from both ends: those of node `n` are `starts[n]` to `starts[n + 1]`."""

    starts: np.ndarray
    heads: np.ndarray
    reverse: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, nodes: int, first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> Self:
        tails, heads = np.r_[first, second], np.r_[second, first]
        order = np.argsort(tails, kind="stable")
        reverse = np.argsort(order)[(order + len(first)) % len(order)]
        return cls(
            np.searchsorted(tails[order], np.arange(nodes + 1)), heads[order], reverse, np.tile(weights, 2)[order]
        )


class Labelling(NamedTuple):
    """Each node's label, and what it pays for it."""

    labels: np.ndarray
    paid: np.ndarray

    def energy(self, graph: Graph) -> float:
        """The data costs, and the weight of each edge whose labels differ."""
        differ = self.labels.repeat(np.diff(graph.starts)) != self.labels[graph.heads]
        return float(self.paid.sum() + graph.weights[differ].sum() / 2)


@kernel
def cheapest(nodes: int, open_to: np.ndarray, costs: np.ndarray) -> Labelling:
    """Each node's cheapest label. Label `l` costs `costs[l, k]` for node `open_to[l, k]`, and is closed to the rest."""
    labels, paid = np.zeros(nodes, np.intp), np.full(nodes, np.inf)
    for label in range(len(costs)):
        for k in range(costs.shape[1]):
            if costs[label, k] < paid[open_to[label, k]]:
                labels[open_to[label, k]], paid[open_to[label, k]] = label, costs[label, k]
    return Labelling(labels, paid)


@kernel
def expand(
    state: Labelling, graph: Graph, open_to: np.ndarray, costs: np.ndarray, order: np.ndarray, sweeps: int
) -> None:
    """Make the best move to each label of `order` in turn, in place, until none lowers the energy."""
    nodes = len(state.labels)
    roles, excess, residual = np.zeros(nodes, np.int8), np.empty(nodes), np.empty(len(graph.heads))
    queue, via = np.empty(nodes, np.intp), np.full(nodes, -1)
    disturbed, tried, clock = np.zeros(nodes, np.intp), np.full(len(costs), -1), 0
    for _ in range(sweeps):
        began = clock
        for label in order:
            members, stale = open_to[label], False
            for node in members:
                stale |= disturbed[node] > tried[label]
            if not stale:
                continue
            _pose(state, graph, label, members, costs[label], roles, excess, residual)
            moved = _cut(graph, members, roles, excess, residual, queue, via)
            tried[label] = clock = clock + moved
            for k, node in enumerate(members):
                if roles[node] == _SWITCHING:
                    state.labels[node], state.paid[node], disturbed[node] = label, costs[label, k], clock
                    for edge in range(graph.starts[node], graph.starts[node + 1]):
                        disturbed[graph.heads[edge]] = clock
                roles[node] = _FIXED
        if clock == began:
            break


@inner_kernel
def _pose(
    state: Labelling,
    graph: Graph,
    label: int,
    members: np.ndarray,
    costs: np.ndarray,
    roles: np.ndarray,
    excess: np.ndarray,
    residual: np.ndarray,
) -> None:
    """The move as a flow problem: a node's excess is what it gains by switching, and edges resist being cut."""
    for node in members:
        roles[node] = _FIXED if state.labels[node] == label else _FREE
    for k, node in enumerate(members):
        gain = state.paid[node] - costs[k]
        for edge in range(graph.starts[node], graph.starts[node + 1]):
            other, weight = graph.heads[edge], graph.weights[edge]
            together = state.labels[other] == state.labels[node]
            if roles[other] == _FREE:
                residual[edge] = weight if together else weight / 2
                gain += weight - residual[edge]
            else:
                gain += weight * (int(state.labels[other] == label) - int(together))
        excess[node] = gain


@inner_kernel
def _cut(
    graph: Graph,
    members: np.ndarray,
    roles: np.ndarray,
    excess: np.ndarray,
    residual: np.ndarray,
    queue: np.ndarray,
    via: np.ndarray,
) -> bool:
    """Send each excess along shortest paths to a deficit. Where it is trapped, all that it can reach switch."""
    moved = False
    for source in members:
        while roles[source] == _FREE and excess[source] > _NOISE:
            queue[0], via[source], first, last, sink = source, 0, 0, 1, -1
            while first < last and sink < 0:
                for edge in range(graph.starts[queue[first]], graph.starts[queue[first] + 1]):
                    other = graph.heads[edge]
                    if roles[other] == _FREE and via[other] < 0 and residual[edge] > 0:
                        queue[last], via[other], last = other, graph.reverse[edge], last + 1
                        if excess[other] < 0:
                            sink = other
                            break
                first += 1
            if sink >= 0:
                flow, node = min(excess[source], -excess[sink]), sink
                while node != source:
                    flow, node = min(flow, residual[graph.reverse[via[node]]]), graph.heads[via[node]]
                excess[source] -= flow
                excess[sink] += flow
                node = sink
                while node != source:
                    residual[graph.reverse[via[node]]] -= flow
                    residual[via[node]] += flow
                    node = graph.heads[via[node]]
            for node in queue[:last]:
                via[node] = -1
                if sink < 0:
                    roles[node], moved = _SWITCHING, True
    return moved
