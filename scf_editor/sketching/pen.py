"""Turning traced pixels into the strokes of a pen: long, smooth, and sharp only at true corners."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np
from scipy.linalg.lapack import dpbsv

from scf_editor.drawings.strokes import chains, is_closed
from scf_editor.geometry import arc_lengths, resample

SPACING = 1.5
"""Between the points of a smoothed stroke, in pixels of the contour map, as are all lengths here."""

_SPUR = 7.0
_TANGENT_POINTS = 7
_STIFFNESS = 60.0
_GENTLE_BEND = 0.12  # between neighbouring points; a sharper bend costs only in proportion
_WRAP = 30


def long_lines(lines: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Lines from `trace_lines`, rid of spurs and carried on through each junction by its two straightest arms."""
    meetings = _meetings(lines)
    ends_free = [any(len(meetings[tuple(point)]) == 1 for point in line[[0, -1]].tolist()) for line in lines]
    lines = [line for line, free in zip(lines, ends_free, strict=True) if not (free and len(line) < _SPUR)]
    headings, links = end_headings(lines), []
    for ends in _meetings(lines).values():
        waiting = set(ends)
        for pair in sorted(combinations(ends, 2), key=lambda pair: headings[pair[0]] @ headings[pair[1]]):
            if waiting.issuperset(pair):
                waiting.difference_update(pair)
                links.append((*pair, np.empty((0, 2))))
    return [line for line, _ in chained(lines, links)]


def end_headings(lines: Sequence[np.ndarray]) -> np.ndarray:
    """2N x 2 unit vectors out of the lines' ends. End 2i is the start of line i, and end 2i + 1 its last point."""
    reaches = [min(_TANGENT_POINTS, len(line) - 1) for line in lines]
    steps = np.reshape([line[[0, -1]] - line[[n, -1 - n]] for line, n in zip(lines, reaches, strict=True)], (-1, 2))
    return steps / (np.linalg.norm(steps, axis=1, keepdims=True) + 1e-9)


def chained(
    lines: Sequence[np.ndarray], links: Iterable[tuple[int, int, np.ndarray]]
) -> list[tuple[np.ndarray, list[int]]]:
    """Strokes, each with the indices of its lines. A link is two ends and the points from one to the other."""
    onward: dict[int, tuple[int, np.ndarray]] = {}
    for first, second, points in links:
        onward[first], onward[second] = (second, points), (first, points[::-1])
    strokes = []
    for entries in chains(range(2 * len(lines)), {end: other for end, (other, _) in onward.items()}):
        parts = []
        for end in entries:
            parts.append(lines[end // 2][:: -1 if end % 2 else 1])
            if end ^ 1 in onward:
                parts.append(onward[end ^ 1][1])
        if entries[0] in onward:
            parts.append(parts[0][:1])
        strokes.append((np.concatenate(parts), [end // 2 for end in entries]))
    return strokes


def evenly_spaced(line: np.ndarray) -> np.ndarray:
    return resample(line, max(round(arc_lengths(line)[-1] / SPACING), 3) + 1)


def lengths_of(curves: Sequence[np.ndarray]) -> np.ndarray:
    """Roughly how long each of some evenly spaced curves is."""
    return SPACING * np.array([len(curve) - 1 for curve in curves], float)


def smoothed(line: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """The curve that bends least and stays near each of the evenly spaced points as far as it is trusted, 0 to 1."""
    closed = is_closed(line)
    if closed:
        around = np.arange(-_WRAP, len(line) + _WRAP) % (len(line) - 1)
        # A stiff pen would shrink a small loop to a dot.
        line, trust = line[around], np.maximum(trust[around], (40 / len(line)) ** 2)
    stiffness = np.full(len(line) - 2, _STIFFNESS)
    for _ in range(4):
        bands = np.zeros((3, len(line)))
        bands[0] = trust + np.convolve(stiffness, (1, 4, 1))
        bands[1, :-1], bands[2, :-2] = np.convolve(stiffness, (-2, -2)), stiffness
        curve = dpbsv(bands, trust[:, None] * line, lower=True)[1]  # solveh_banded's checks take longer than this
        stiffness = _STIFFNESS / (1 + (np.diff(curve, 2, axis=0) ** 2).sum(axis=1) / _GENTLE_BEND**2)
    if closed:
        curve = curve[_WRAP:-_WRAP]
        curve[-1] = curve[0]
    return curve


def _meetings(lines: Sequence[np.ndarray]) -> dict[tuple[float, ...], list[int]]:
    meetings = defaultdict(list)
    for index, line in enumerate(lines):
        for side, point in enumerate(line[[0, -1]].tolist()):
            meetings[tuple(point)].append(2 * index + side)
    return meetings
