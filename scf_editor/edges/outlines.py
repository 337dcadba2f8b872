"""Fragments joined into whole outlines, in cells; and outlines drawn as pixels."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from scf_editor.drawings.strokes import chains, packed
from scf_editor.edges.links import (
    OVERSHOOT,
    TOUCHING,
    Link,
    corner_links,
    ends_of,
    field_links,
    sureness_of,
    surpluses_of,
)
from scf_editor.edges.ridges import Fragment
from scf_editor.geometry import Curve
from scf_editor.kernels import kernel
from scf_editor.progress import Progress, no_progress, portion

_BORDER = 1.5  # an end this near the frame leaves the picture
_STEM_PER_SURENESS, _LONGEST_STEM = 0.7, 12.0
_OWN_NEIGHBOURS = 12  # an end cannot meet its own curve within this many points
_LONGEST_CUT = 24


class Outlines(NamedTuple):
    """The joined paths with their mean probabilities, the N x 3 ends that were open, and what was added at them."""

    paths: list[np.ndarray]
    strengths: list[float]
    keypoints: np.ndarray
    completions: list[np.ndarray]


def join_fragments(
    fragments: list[Fragment], volume: np.ndarray, threshold: float, complete: bool, progress: Progress = no_progress
) -> Outlines:
    """Join fragments where they meet and, if asked to `complete`, across gaps."""
    ends = ends_of(fragments)
    corners = corner_links(ends, np.repeat([len(fragment.points) for fragment in fragments], 2))
    is_open = np.minimum(ends[:, :2], np.subtract(volume.shape[1::-1], 1) - ends[:, :2]).min(axis=1) > _BORDER
    is_open[[end for link in corners for end in link[:2]]] = False
    sureness, bridges = np.zeros(len(ends)), []
    if complete:
        surpluses = surpluses_of(fragments, threshold).tolist()
        for entries in chains(range(len(ends)), {a: b for link in corners for a, b in (link[:2], link[1::-1])}):
            sureness[entries[0]] = sureness[entries[-1] ^ 1] = sum(surpluses[end // 2] for end in entries)
        sureness = sureness_of(sureness)
        bridges = field_links(ends, np.flatnonzero(is_open), sureness, volume, threshold, portion(progress, 0.2, 0.8))
    reaches = is_open * np.clip(_STEM_PER_SURENESS * sureness, TOUCHING, _LONGEST_STEM)
    reaches[[end for link in bridges for end in link[:2]]] = 0
    paths, strengths, outer_ends = [], [], []
    for points, entries in _chained(fragments, corners + bridges):
        progress(0.9)
        paths.append(points)
        strengths.append(float(np.concatenate([fragments[end // 2].strengths for end in entries]).mean()))
        outer_ends.append((entries[0], entries[-1] ^ 1))
    stems = _meet_stems(paths, reaches[np.array(outer_ends, int)], volume.shape)
    added = [link.points for link in bridges if len(link.points) > 1] + (stems if complete else [])
    return Outlines(paths, strengths, ends[is_open], added)


def _chained(fragments: list[Fragment], links: list[Link]) -> Iterator[tuple[np.ndarray, list[int]]]:
    """The points of each run of linked fragments, and the ends by which it enters them. A loop ends where it starts."""
    onward = {link.first: link for link in links} | {b: Link(b, a, points[::-1]) for a, b, points in links}
    for entries in chains(range(2 * len(fragments)), {end: link.second for end, link in onward.items()}):
        parts = []
        for end in entries:
            points = fragments[end // 2].points[:: -1 if end % 2 else 1]
            if end in onward:
                points = _cut_back(points[::-1], onward[end].points[0])[::-1]
            link = onward.get(end ^ 1)
            parts += [_cut_back(points, link.points[0]), link.points] if link else [points]
        yield np.concatenate([parts[-1][-1:], *parts] if entries[0] in onward else parts), entries


def _cut_back(points: np.ndarray, target: np.ndarray) -> np.ndarray:
    """A path without the last points that reach or pass `target`."""
    return points[: len(points) - _excess(np.ascontiguousarray(points[-_LONGEST_CUT:]), target[0], target[1])]


@kernel
def _excess(points: np.ndarray, x: float, y: float) -> int:
    last = len(points) - 1
    while last > 1:
        dx, dy = points[last, 0] - points[last - 1, 0], points[last, 1] - points[last - 1, 1]
        if (x - points[last, 0]) * dx + (y - points[last, 1]) * dy > 0.5 * (dx * dx + dy * dy):
            break
        last -= 1
    return len(points) - 1 - last


def _meet_stems(paths: list[np.ndarray], reaches: np.ndarray, shape: tuple[int, ...]) -> list[np.ndarray]:
    """Make open ends stop exactly on the path that they run into, or have just crossed, as in a T.

    `reaches` is N x 2: how far ahead each path's start and finish may look. `paths` is changed in place. Returns the
    2 x 2 points of each stretch that was added across a gap.
    """
    if not paths:
        return []
    points, bounds = packed(paths)
    kept, targets = np.empty((len(paths), 2), np.int64), np.full((len(paths), 2), -1)
    _meet(points, bounds, reaches, np.full(shape[:2], -1, np.int32), kept, targets)
    added = []
    for i in np.flatnonzero((targets >= 0).any(axis=1)):
        before, after = (points[target : target + 1] if target >= 0 else points[:0] for target in targets[i])
        paths[i] = np.concatenate([before, points[kept[i, 0] : kept[i, 1] + 1], after])
        added += [(points[end], points[target]) for end, target in zip(kept[i], targets[i], strict=True) if target >= 0]
    return [np.array([start, stop]) for start, stop in added if np.hypot(*(stop - start)) > TOUCHING + 1]


@kernel
def _meet(
    points: np.ndarray,
    bounds: np.ndarray,
    reaches: np.ndarray,
    owners: np.ndarray,
    kept: np.ndarray,
    targets: np.ndarray,
) -> None:
    """For each path's two ends, fill in the last point to keep, and any point of another path to end on."""
    height, width = owners.shape
    earlier = np.empty(len(points), np.int32)  # with `owners`, a list of the points in each cell
    for i in range(len(points)):
        row, column = min(max(round(points[i, 1]), 0), height - 1), min(max(round(points[i, 0]), 0), width - 1)
        earlier[i], owners[row, column] = owners[row, column], i
    dropped, pinned = np.zeros(len(points), np.bool_), np.zeros(len(points), np.bool_)
    for path in range(len(reaches)):
        size = bounds[path + 1] - bounds[path]
        for side in range(2):
            end, inward = (bounds[path + 1] - 1, -1) if side else (bounds[path], 1)
            kept[path, side], reach, best = end, reaches[path, side], np.inf
            if reach <= 0:
                continue
            x, y, inner = points[end, 0], points[end, 1], end + inward * min(3, size - 1)
            heading = complex(x - points[inner, 0], y - points[inner, 1])
            heading /= abs(heading) + 1e-9
            radius, behind = int(max(reach, OVERSHOOT)) + 2, min(OVERSHOOT, size / 2 - 1.5)
            for row in range(max(round(y) - radius, 0), min(round(y) + radius + 1, height)):
                for column in range(max(round(x) - radius, 0), min(round(x) + radius + 1, width)):
                    other = owners[row, column]
                    while other >= 0:
                        offset = complex(points[other, 0] - x, points[other, 1] - y) * heading.conjugate()
                        ahead, aside = offset.real, abs(offset.imag)
                        own = bounds[path] <= other < bounds[path + 1] and abs(other - end) < _OWN_NEIGHBOURS
                        near = abs(offset) < reach + 0.5 if ahead > 0.5 else -behind < ahead and aside < 1
                        if near and not (own or dropped[other]) and abs(ahead) + 3 * aside < best:
                            best, targets[path, side] = abs(ahead) + 3 * aside, other
                        other = earlier[other]
            target = targets[path, side]
            if target >= 0:
                pinned[target] = True
                while not pinned[end] and abs(end - kept[path, side]) < behind:
                    offset = complex(points[target, 0] - points[end, 0], points[target, 1] - points[end, 1])
                    if (offset * heading.conjugate()).real > 0.5:
                        break
                    dropped[end] = True
                    end += inward
                kept[path, side] = end


def edge_map(curves: Sequence[Curve], shape: tuple[int, ...]) -> np.ndarray:
    """H x W bool: the curves as unbroken lines, one pixel wide.

    >>> edge_map([Curve([(0, 0), (3, 1)])], (2, 4)).astype(int).tolist()
    [[1, 1, 0, 0], [0, 0, 1, 1]]
    """
    marks = np.zeros(shape[:2], bool)
    for curve in curves:
        _draw(curve.points, marks)
    return marks


@kernel
def _draw(points: np.ndarray, marks: np.ndarray) -> None:
    """Walk from pixel to pixel, and leave out each one whose two neighbours on the path touch."""
    height, width = marks.shape
    held = drawn = round(points[0, 0]), round(points[0, 1])
    pixels = [drawn]
    for i in range(1, len(points)):
        dx, dy = points[i, 0] - points[i - 1, 0], points[i, 1] - points[i - 1, 1]
        count = int(2 * max(abs(dx), abs(dy))) + 1
        for part in range(count - 1, -1, -1):
            pixel = round(points[i, 0] - dx * part / count), round(points[i, 1] - dy * part / count)
            if max(abs(pixel[0] - drawn[0]), abs(pixel[1] - drawn[1])) > 1:
                drawn = held
                pixels.append(drawn)
            held = pixel
    pixels.append(held)
    for x, y in pixels:
        if 0 <= x < width and 0 <= y < height:
            marks[y, x] = True
