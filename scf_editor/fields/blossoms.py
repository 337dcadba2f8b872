"""Maximum-weight matching by Edmonds' blossoms, for large sparse graphs.

Libraries grow a tree from every single vertex at once and start over after each gain, which takes over a minute for
20,000 keypoints. Here one tree grows at a time, and it stops as soon as leaving some vertex single costs nothing, so
a search stays near its root.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from heapq import heappop, heappush

from scf_editor.progress import Progress

_SINGLE = -1
_OUTER, _IDLE, _INNER = -1, 0, 1  # the rate at which a vertex's price changes as the search goes on
_FREED, _TIGHT, _SPENT = range(3)  # events: a vertex's price is 0, an edge's slack is, or a blossom's price is

Edge = tuple[int, int]


@dataclass(slots=True, eq=False)
class _Node:
    """A vertex, or a blossom: an odd ring of nodes, all matched within it but for its base.

    Attributes
    ----------
    ring, links : the nodes, the base's first, and the edge from each to the next.
    price : half the blossom's dual value, plus `rate` times the search's clock.
    entry : the edge by which the tree reaches it from its parent.
    """

    vertices: list[int]
    base: int
    ring: list["_Node"] = field(default_factory=list)
    links: list[Edge] = field(default_factory=list)
    price: int = 0
    rate: int = _IDLE
    entry: Edge | None = None

    def place_of(self, vertex: int) -> int:
        return next(place for place, node in enumerate(self.ring) if vertex in node.vertices)


def heaviest_matching(count: int, edges: Iterable[tuple[int, int, int]], progress: Progress) -> list[int]:
    """The mate of each of `count` vertices, or -1. Edges are two vertices and a whole weight above 0."""
    matching = _Matching(count, edges)
    for root in range(count):
        if matching.mates[root] == _SINGLE and matching.prices[root]:
            progress(root / count)
            matching.search(root)
    return matching.mates


class _Matching:
    """No edge weighs more than its two vertices' prices. The matching is the best once no single vertex has any."""

    def __init__(self, count: int, edges: Iterable[tuple[int, int, int]]) -> None:
        self._edges: list[list[tuple[int, int]]] = [[] for _ in range(count)]
        for a, b, weight in edges:  # doubled, so that prices stay whole
            self._edges[a].append((b, 2 * weight))
            self._edges[b].append((a, 2 * weight))
        self.prices = [max([weight for _, weight in own], default=0) // 2 for own in self._edges]
        self.mates, self._tops = [_SINGLE] * count, [_Node([vertex], vertex) for vertex in range(count)]
        for a, own in enumerate(self._edges):  # two that like each other best need no search
            for b, weight in own:
                if self.prices[a] + self.prices[b] == weight and self.mates[a] == self.mates[b] == _SINGLE:
                    self.mates[a], self.mates[b] = b, a
        self._events: list[tuple[int, int, int, int, int]] = []
        self._touched: list[int] = []
        self._clock = self._deadline = 0

    def search(self, root: int) -> None:
        """Match a single vertex, or bring its price down to 0."""
        tops, prices = self._tops, self.prices
        self._events, self._touched, self._clock, self._deadline = [], [], 0, prices[root] + 1
        self._label(tops[root], _OUTER, None)
        while True:
            self._clock, event, a, b, weight = heappop(self._events)
            near, far = tops[a], tops[b]
            if event == _FREED:
                self._flip(a, _SINGLE)
                break
            if event == _SPENT:
                if near.ring and near.rate == _INNER and near.price == self._clock:
                    self._expand(near)
            elif near is far or far.rate == _INNER or prices[a] + prices[b] + (far.rate - 1) * self._clock > weight:
                continue  # overtaken by other events
            elif far.rate == _OUTER:
                self._shrink(a, b)
            elif (mate := self.mates[far.base]) == _SINGLE:
                self._flip(a, b)
                self._rebase(far, b, a)
                break
            else:
                self._label(far, _INNER, (a, b))
                self._label(tops[mate], _OUTER, (far.base, mate))
        for vertex in self._touched:
            if tops[vertex].rate:
                self._set_rate(tops[vertex], _IDLE)

    def _set_rate(self, node: _Node, rate: int) -> None:
        """Prices are kept as they would have been at clock 0, so that none needs updating as it runs."""
        shift, node.rate = (node.rate - rate) * self._clock, rate
        node.price -= shift
        prices = self.prices
        for vertex in node.vertices if shift else ():
            prices[vertex] += shift

    def _label(self, node: _Node, rate: int, entry: Edge | None) -> None:
        """Give a node its place in the tree, or none, and foresee the events that follow."""
        self._set_rate(node, rate)
        node.entry, tops, prices, events = entry, self._tops, self.prices, self._events
        self._touched.append(node.base)
        if rate == _INNER:
            if node.ring:
                heappush(events, (node.price, _SPENT, node.base, node.base, 0))
            return
        for a in node.vertices:
            if rate == _OUTER and prices[a] < self._deadline:
                self._deadline = prices[a]
                heappush(events, (prices[a], _FREED, a, a, 0))
            price, deadline = prices[a], self._deadline
            for b, weight in self._edges[a]:
                closing = -rate - tops[b].rate
                if closing > 0 and (time := (price + prices[b] - weight) // closing) < deadline and tops[b] is not node:
                    heappush(events, (time, _TIGHT, a, b, weight) if rate else (time, _TIGHT, b, a, weight))

    def _shrink(self, a: int, b: int) -> None:
        """Make a blossom of the ring that an edge closes between two outer nodes."""
        down, up = self._lineage(a), self._lineage(b)
        while down and up and down[-1] is up[-1]:
            stem, _ = down.pop(), up.pop()
        down.reverse()
        ring = [stem, *down, *up]
        links = [node.entry for node in down if node.entry] + [(a, b)] + [node.entry[::-1] for node in up if node.entry]
        for node in ring:
            if node.rate == _INNER:
                self._label(node, _OUTER, node.entry)
        vertices = [vertex for node in ring for vertex in node.vertices]
        blossom = _Node(vertices, stem.base, ring, links, -self._clock, _OUTER, stem.entry)
        for node in ring:
            node.price += self._clock  # it stands still while inside
        for vertex in vertices:
            self._tops[vertex] = blossom

    def _lineage(self, vertex: int) -> list[_Node]:
        nodes = [self._tops[vertex]]
        while entry := nodes[-1].entry:
            nodes.append(self._tops[entry[0]])
        return nodes

    def _expand(self, blossom: _Node) -> None:
        """Open an inner blossom. The even way round from its entry to its base stays in the tree."""
        assert blossom.entry
        ring, links, place = blossom.ring, blossom.links, blossom.place_of(blossom.entry[1])
        if place % 2:
            ring, links, place = ring[:1] + ring[:0:-1], [(b, a) for a, b in links[::-1]], len(ring) - place
        for node in ring:
            node.rate, node.price = _INNER, node.price + self._clock
            for vertex in node.vertices:
                self._tops[vertex] = node
        for index, node in enumerate(ring):
            entry = blossom.entry if index == place else links[index][::-1]
            self._label(node, _IDLE if index > place else _OUTER if index % 2 else _INNER, entry)

    def _flip(self, vertex: int, mate: int) -> None:
        """Give an outer vertex a new mate, and swap the matched and unmatched edges from there to the root."""
        while True:
            self._rebase(outer := self._tops[vertex], vertex, mate)
            if not outer.entry:
                return
            inner = self._tops[outer.entry[0]]
            assert inner.entry
            vertex, mate = inner.entry
            self._rebase(inner, mate, vertex)

    def _rebase(self, node: _Node, base: int, mate: int) -> None:
        """Match a vertex to one outside its node, and the rest of the node within itself."""
        self.mates[base], waiting = mate, [(node, base)]
        while waiting:
            node, base = waiting.pop()
            if node.base != base:
                place = node.place_of(base)
                ring, links = node.ring[place:] + node.ring[:place], node.links[place:] + node.links[:place]
                node.base, node.ring, node.links = base, ring, links
                waiting.append((ring[0], base))
                for index in range(1, len(ring), 2):
                    a, b = links[index]
                    self.mates[a], self.mates[b] = b, a
                    waiting += [(ring[index], a), (ring[index + 1], b)]
