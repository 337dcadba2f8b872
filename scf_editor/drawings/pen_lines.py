"""One centre line for each line of the pen, through crossings and without spurs.

End 2i is the first point of branch i, and end 2i + 1 its last.
"""

from collections import defaultdict
from itertools import combinations
from typing import NamedTuple

import numpy as np

from scf_editor.drawings.ink import Ink
from scf_editor.drawings.profiles import centred, profiles, smoothed
from scf_editor.drawings.shapes import widest_pen
from scf_editor.drawings.strokes import MAX_STROKES, chains, is_closed, packed, unpacked, without_repeats
from scf_editor.drawings.tracing import trace_lines
from scf_editor.errors import InputError
from scf_editor.geometry import arc_lengths, resample
from scf_editor.progress import Progress

FREE, STEM, JOINED = range(3)
"""How a line ends: in the open; against a line that runs on, or a shape; or in a fork, a loop or the frame."""

_STRAIGHT_ON = np.cos(np.radians(40))
_SLENDER, _EVEN = 14.0, 0.3  # a pen line's length over its half width, and that width's relative spread


class PenLine(NamedTuple):
    """M x 2 points about a pixel apart, the line's width, and how its first and last points end."""

    points: np.ndarray
    width: float
    ends: tuple[int, int]


def branches_of(marks: np.ndarray) -> list[np.ndarray]:
    branches = trace_lines(marks.view(bool))
    if len(branches) > MAX_STROKES:
        raise InputError(f"the picture's {len(branches):,} lines are more than the limit of {MAX_STROKES:,}")
    return branches


def pen_radius(branches: list[np.ndarray], radii: np.ndarray) -> float:
    """The usual half width of the branches that are long and even, as a pen's are; 1 without any."""
    points, bounds = packed(branches)
    if not len(points):
        return 1.0
    along, counts = _at(radii, points).astype(float), np.diff(bounds)
    mean, square = (np.add.reduceat(values, bounds[:-1]) / counts for values in (along, along**2))
    even = (counts > _SLENDER * mean) & (square < (1 + _EVEN**2) * mean**2) & (mean <= widest_pen(radii.shape))
    return float(np.median(np.repeat(mean[even], counts[even]))) if even.any() else 1.0


def pen_lines(
    ink: Ink, branches: list[np.ndarray], radii: np.ndarray, near_shapes: np.ndarray, progress: Progress
) -> list[PenLine]:
    """The lines that a skeleton's branches make up. `near_shapes` marks where a line would touch a filled shape."""
    if not branches:
        return []
    raw, bounds = packed(branches)
    along = _at(radii, raw).astype(float)
    usual = float(np.median(along))
    points, normals = smoothed(raw, bounds, 1 + usual / 2)
    placed = centred(ink.depth[..., None], points, normals, along + ink.reach)
    placed[:, 2] = np.where(np.isnan(placed[:, 2]), 2 * along - 1, placed[:, 2])
    parts = unpacked(placed, bounds)
    nodes = _nodes(branches, radii, usual)
    partners: dict[int, int] = {}
    kinds: dict[int, int] = {}
    for place, arms in nodes.items():
        progress(0.3)
        if len(arms) == 2:
            partners |= {arms[0]: arms[1], arms[1]: arms[0]}
        elif len(arms) > 2:
            _resolve(np.array(place), arms, parts, usual, partners, kinds)
    lines = []
    for chain in chains(sorted(end for arms in nodes.values() for end in arms), partners):
        progress(0.6)
        rows, first, last = np.concatenate([_outward(parts, end) for end in chain]), chain[0], chain[-1] ^ 1
        width, line = float(np.median(rows[:, 2])), _evenly(rows[:, :2], closed=first in partners)
        ends = (JOINED, JOINED) if first in partners else (kinds.get(first, FREE), kinds.get(last, FREE))
        lines.append(_finished(ink, PenLine(line, width, ends), near_shapes))
    return [line for line in lines if len(line.points) > 1]


def _at(values: np.ndarray, points: np.ndarray) -> np.ndarray:
    x, y = np.clip(np.rint(points).astype(int), 0, np.array(values.shape[::-1]) - 1).T
    return values[y, x]


def _outward(parts: list[np.ndarray], end: int) -> np.ndarray:
    """A branch's rows, starting from one of its ends."""
    return parts[end // 2][:: -1 if end % 2 else 1]


def _set_outward(parts: list[np.ndarray], end: int, rows: np.ndarray) -> None:
    parts[end // 2] = rows[:: -1 if end % 2 else 1]


def _nodes(branches: list[np.ndarray], radii: np.ndarray, usual: float) -> dict[tuple[float, ...], list[int]]:
    """The ends that meet at each place, with spurs dropped and the two halves of each crossing made one."""
    tips = np.array([(branch[0], branch[-1]) for branch in branches])
    places = [(tuple(first), tuple(last)) for first, last in tips.tolist()]
    sizes = _at(radii, tips.reshape(-1, 2)).reshape(-1, 2).tolist()
    nodes: dict[tuple[float, ...], list[int]] = defaultdict(list)
    for index, pair in enumerate(places):
        for side, place in enumerate(pair):
            nodes[place].append(2 * index + side)
    by_length = sorted(range(len(branches)), key=lambda index: len(branches[index]))

    def drop(index: int) -> None:
        for side, place in enumerate(places[index]):
            nodes[place].remove(2 * index + side)

    degrees = {place: len(arms) for place, arms in nodes.items()}
    for index in by_length:
        fewer, more = sorted(degrees[place] for place in places[index])
        dangles = (fewer == 1 or places[index][0] == places[index][1]) and more > 2
        short = len(branches[index]) <= max(sizes[index]) + usual + 2
        if dangles and short and max(len(nodes[place]) for place in places[index]) > 1:
            drop(index)
    for index in by_length:
        first, last = places[index]
        bridge = first != last and min(len(nodes[first]), len(nodes[last])) > 2 and 2 * index in nodes[first]
        if bridge and len(branches[index]) <= 1.6 * sum(sizes[index]) + 1:
            drop(index)
            arms = nodes.pop(first) + nodes.pop(last)
            nodes[(first[0] + last[0]) / 2, (first[1] + last[1]) / 2] += arms
    return nodes


def _resolve(
    place: np.ndarray,
    arms: list[int],
    parts: list[np.ndarray],
    usual: float,
    partners: dict[int, int],
    kinds: dict[int, int],
) -> None:
    """Cut back the arms that thinning has bent at a junction, pair those that run through, and lead in the rest."""
    starts, ways = [], []
    for end in arms:
        rows = _outward(parts, end)
        cut = min(int(2 * usual + 1.5), (len(rows) - 1) // 3)
        way = rows[min(cut + int(4 * usual + 4), len(rows) - 1), :2] - rows[cut, :2]
        starts.append(rows[cut, :2])
        ways.append(way / (np.hypot(*way) + 1e-9))
        _set_outward(parts, end, rows[cut:])
    left, through = set(range(len(arms))), []
    for facing, a, b in sorted((ways[a] @ ways[b], a, b) for a, b in combinations(left, 2)):
        if -facing > _STRAIGHT_ON and {a, b} <= left:
            partners |= {arms[a]: arms[b], arms[b]: arms[a]}
            left -= {a, b}
            through.append((starts[a] + starts[b]) / 2)
    for a in left:
        rows = _outward(parts, arms[a])
        tip = starts[a] - ways[a] * max((starts[a] - through[0]) @ ways[a], 0) if through else place
        _set_outward(parts, arms[a], np.vstack([(*tip, rows[0, 2]), rows]))
        kinds[arms[a]] = STEM if through else JOINED


def _evenly(points: np.ndarray, closed: bool) -> np.ndarray:
    """A polyline with its points a pixel apart, and the pixels' steps smoothed out."""
    points = np.vstack([points, points[:1]]) if closed else points
    even = resample(points, max(round(arc_lengths(points)[-1]), 1) + 1)
    return smoothed(even, np.array([0, len(even)]), 1.0)[0]


def _finished(ink: Ink, line: PenLine, near_shapes: np.ndarray) -> PenLine:
    """A line whose free ends lie where a round pen would have stopped, half a width short of the ink's end."""
    points, ends, half = line.points, list(line.ends), line.width / 2
    for side in (0, 1):
        if ends[side] == FREE and not is_closed(points):
            cut = min(int(half + 1), (len(points) - 1) // 4)  # thinning hooks into the corners of a square end
            way = points[cut] - points[min(cut + int(3 * half + 4), len(points) - 1)]
            way /= np.hypot(*way) + 1e-9
            offsets = np.arange(0, cut + 2 * line.width + 2 * ink.reach, 0.25)
            ahead = profiles(ink.depth[..., None], points[cut : cut + 1], way[None], offsets)[0, :, 0]
            out = ahead < np.maximum.accumulate(ahead) / 2
            length = offsets[out.argmax()] - 0.125 if out.any() else cut + half
            beyond = points[cut] + (length + 1) * way
            if (beyond < 0).any() or (beyond > np.array(near_shapes.shape[::-1]) - 1).any():
                ends[side] = JOINED
            elif _at(near_shapes, beyond[None])[0]:
                ends[side] = STEM
            tip = points[cut] + (length - half) * way
            behind = np.flatnonzero((points[cut:] - tip) @ way < -0.25)
            points = np.vstack([tip, points[cut + behind[0] :]]) if len(behind) else points
        points = points[::-1].copy()
    return PenLine(without_repeats(points), line.width, (ends[0], ends[1]))
