"""Where polylines meet, cross and turn a corner."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from scf_editor.drawings.corners import find_corners
from scf_editor.drawings.strokes import is_closed, nearest_on_segment, packed
from scf_editor.geometry import angle_of, arc_lengths, points_at, turn
from scf_editor.kernels import kernel

_NEAR_MISS = 0.003  # of the drawing's size
_CORNER_REACH = 3  # in near misses
_CORNER_TURN = 45.0
_STRAIGHT_THROUGH = 20.0


class Junction(NamedTuple):
    """A meeting of lines: "L" is a corner, "T" has three arms of which two run straight through, "Y" is any other
    three, and "X" has four or more. `arms` holds the angles at which the lines leave it."""

    x: float
    y: float
    kind: Literal["L", "T", "Y", "X"]
    arms: tuple[float, ...]


def find_junctions(strokes: Sequence[np.ndarray], *, tolerance: float | None = None) -> list[Junction]:
    """The junctions and corners of M x 2 polylines.

    A line that stops within `tolerance` of another meets it. By default that is 0.3% of the drawing's size.

    Examples
    --------
    >>> bar, stem = np.array([(0.0, 0), (100, 0)]), np.array([(40.0, 0.2), (40, 60), (90, 60)])
    >>> [(round(j.x), round(j.y), j.kind) for j in find_junctions([bar, stem])]
    [(40, 0, 'T'), (40, 60, 'L')]
    """
    from scipy.cluster.hierarchy import DisjointSet
    from scipy.spatial import KDTree

    tolerance = near_miss(strokes) if tolerance is None else tolerance
    rows = [np.empty((0, 3))]
    for stroke, stations in zip(strokes, junction_stations(strokes, tolerance), strict=True):
        lengths = arc_lengths(stroke)
        for way in (-1, 1):
            onward = stations + way * _CORNER_REACH * tolerance
            onward = onward % lengths[-1] if is_closed(stroke) else np.clip(onward, 0, lengths[-1])
            here, there = points_at(stroke, lengths, stations), points_at(stroke, lengths, onward)
            rows.append(np.column_stack([here, angle_of(there - here)])[onward != stations])
    arms = np.vstack(rows)
    groups = DisjointSet(range(len(arms)))
    for pair in sorted(KDTree(arms[:, :2]).query_pairs(2 * tolerance)):
        groups.merge(*pair)
    junctions = []
    for members in groups.subsets():
        own = arms[sorted(members)]
        (x, y), angles = own[:, :2].mean(axis=0).tolist(), tuple(np.sort(own[:, 2]).tolist())
        straightest = 180 - np.abs(turn(own[:, 2], own[:, 2:])).max()
        if len(own) > 2:
            three: Literal["T", "Y"] = "T" if straightest < _STRAIGHT_THROUGH else "Y"
            junctions.append(Junction(x, y, three if len(own) == 3 else "X", angles))
        elif len(own) == 2 and straightest > _STRAIGHT_THROUGH:
            junctions.append(Junction(x, y, "L", angles))
    return junctions


def near_miss(strokes: Sequence[np.ndarray]) -> float:
    """How far short of a line another may stop and still meet it."""
    return _NEAR_MISS * float(np.ptp(np.concatenate(strokes), axis=0).max()) if len(strokes) else 0.0


def junction_stations(strokes: Sequence[np.ndarray], tolerance: float, *, corners: bool = True) -> list[np.ndarray]:
    """For each stroke, the ascending distances along it of its junctions. An open stroke's ends are among them."""
    points, bounds = packed(strokes)
    lengths = [arc_lengths(stroke) for stroke in strokes]
    along, owners = np.concatenate([[], *lengths]), np.repeat(np.arange(len(strokes)), np.diff(bounds))
    loops = np.array([own[-1] * is_closed(stroke) for stroke, own in zip(strokes, lengths, strict=True)], float)
    segments = np.flatnonzero(owners[1:] == owners[:-1])
    segments = segments[np.argsort(np.minimum(points[segments, 0], points[segments + 1, 0]), kind="stable")]
    met = np.array(_contacts(points, along, owners, bounds, loops, segments, tolerance)).reshape(-1, 2)
    met = met[np.argsort(met[:, 0], kind="stable")]
    parts = np.split(met[:, 1], np.searchsorted(met[:, 0], np.arange(1, len(strokes))))
    result = []
    for stroke, own, stations in zip(strokes, lengths, parts, strict=False):
        if corners:
            stations = np.append(stations, find_corners(stroke, _CORNER_REACH * tolerance, _CORNER_TURN)[0])
        result.append(_merged(np.sort(stations), own[-1], is_closed(stroke), 2 * tolerance))
    return result


def _merged(stations: np.ndarray, length: float, closed: bool, apart: float) -> np.ndarray:
    """Stations with each run of near ones as one."""
    if not closed:
        stations = stations[(stations > apart) & (stations < length - apart)]
    if len(stations):
        runs = np.cumsum(np.diff(stations, prepend=stations[0]) > apart)
        stations = np.bincount(runs, stations) / np.bincount(runs)
    if not closed:
        return np.concatenate([[0], stations, [length]])
    return stations[:-1] if len(stations) > 1 and stations[0] + length - stations[-1] <= apart else stations


@kernel
def _contacts(
    points: np.ndarray,
    along: np.ndarray,
    owners: np.ndarray,
    bounds: np.ndarray,
    loops: np.ndarray,
    segments: np.ndarray,
    tolerance: float,
) -> list[tuple[float, float]]:
    """(stroke, distance along it) wherever a segment crosses it or a stroke's end comes near. Sweeps from the left."""
    found = [(0.0, 0.0) for _ in range(0)]
    for rank in range(len(segments)):
        i = segments[rank]
        right = max(points[i, 0], points[i + 1, 0]) + tolerance
        top, bottom = min(points[i, 1], points[i + 1, 1]) - tolerance, max(points[i, 1], points[i + 1, 1]) + tolerance
        for later in range(rank + 1, len(segments)):
            j = segments[later]
            if min(points[j, 0], points[j + 1, 0]) > right:
                break
            if min(points[j, 1], points[j + 1, 1]) > bottom or max(points[j, 1], points[j + 1, 1]) < top:
                continue
            if owners[i] == owners[j]:
                between = along[max(i, j)] - along[min(i, j) + 1]
                round_the_back = loops[owners[i]] - along[max(i, j) + 1] + along[min(i, j)]
                if between <= 3 * tolerance or (loops[owners[i]] > 0 and round_the_back <= 3 * tolerance):
                    continue
            for a, b in ((i, j), (j, i)):
                share = _crossing(points, a, b)
                if share >= 0:
                    found.append((float(owners[a]), along[a] + share * (along[a + 1] - along[a])))
                for end in (b, b + 1):
                    if loops[owners[b]] == 0 and (end == bounds[owners[b]] or end == bounds[owners[b] + 1] - 1):
                        distance, share = nearest_on_segment(points[end, 0], points[end, 1], points[a], points[a + 1])
                        if distance <= tolerance:
                            found.append((float(owners[a]), along[a] + share * (along[a + 1] - along[a])))
    return found


@kernel
def _crossing(points: np.ndarray, a: int, b: int) -> float:
    """The share of the way along the segment from point `a` at which that from `b` crosses it, or -1."""
    ax, ay = points[a + 1, 0] - points[a, 0], points[a + 1, 1] - points[a, 1]
    bx, by = points[b + 1, 0] - points[b, 0], points[b + 1, 1] - points[b, 1]
    dx, dy, area = points[b, 0] - points[a, 0], points[b, 1] - points[a, 1], ax * by - ay * bx
    ours, theirs = (dx * by - dy * bx) / area, (dx * ay - dy * ax) / area
    return min(max(ours, 0.0), 1.0) if abs(ours - 0.5) < 0.500001 and abs(theirs - 0.5) < 0.500001 else -1.0
