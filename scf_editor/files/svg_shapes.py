"""The geometry of SVG shapes. A point is the complex number x + yi, and every outline a run of cubic Bézier curves.

svgelements reads path data too, but several times more slowly, and in quadratic time if a path closes often.
"""

import cmath
import math
import re
from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

_NUMBER = r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?"
_NUMBERS = re.compile(rf"{_NUMBER}|[^\s,]")  # anything else is kept, for float() to refuse
_ARC = re.compile(r"[\s,]*+".join(["", *[f"((?>{_NUMBER}))"] * 3, "([01])", "([01])", *[f"((?>{_NUMBER}))"] * 2, ""]))
_COMMAND = re.compile(r"([MLHVCSQTAZmlhvcsqtaz]|^(?=\s*[^\sMm]))([^MLHVCSQTAZmlhvcsqtaz]*)")
_POINTS_TAKEN = {"M": 1, "L": 1, "T": 1, "S": 2, "Q": 2, "C": 3}
_FLATNESS = 0.02  # pixels between a curve and its polyline
_MOST_STEPS = 2000

Run = list[complex]
"""A start, and then two controls and an end for each curve."""


def numbers_in(text: str) -> list[float]:
    return [*map(float, _NUMBERS.findall(text))]


def shape_runs(tag: str, text: Callable[[str], str], length: Callable[[str], float]) -> list[Run]:
    """The outline of a shape, given its attributes as text and as lengths, which are 0 if absent."""
    if tag == "path":
        return _path_runs(text("d"))
    if tag in ("polyline", "polygon"):
        return _path_runs(f"M{text('points')}{'Z' * (tag == 'polygon')}") if text("points").strip() else []
    if tag == "line":
        return _path_runs("M{} {} {} {}".format(*map(length, ("x1", "y1", "x2", "y2"))))
    rx, ry = (length("r"),) * 2 if tag == "circle" else (length("rx"), length("ry"))
    rx, ry = rx if text("rx") or tag == "circle" else ry, ry if text("ry") or tag == "circle" else rx
    if tag != "rect":
        x, y, arc = length("cx"), length("cy"), f"A{rx} {ry} 0 0 1"
        return _path_runs(f"M{x + rx} {y}{arc} {x - rx} {y}{arc} {x + rx} {y}") if min(rx, ry) > 0 else []
    x, y, width, height = map(length, ("x", "y", "width", "height"))
    if min(width, height) <= 0:
        return []
    rx, ry = (min(rx, width / 2), min(ry, height / 2)) if min(rx, ry) > 0 else (0, 0)
    right, bottom, arc = x + width, y + height, f"A{rx} {ry} 0 0 1"
    top_and_right = f"M{x + rx} {y}H{right - rx}{arc} {right} {y + ry}V{bottom - ry}{arc} {right - rx} {bottom}"
    return _path_runs(f"{top_and_right}H{x + rx}{arc} {x} {bottom - ry}V{y + ry}{arc} {x + rx} {y}")


def flattened(runs: list[Run], scale: float, spend: Callable[[int], None]) -> list[np.ndarray]:
    """M x 2 polylines that are smooth when shown at a scale. `spend` is told the number of points before they exist."""
    if not runs:
        return []
    a, b, c, d = (np.array([p for run in runs for p in run[i : len(run) - (i < 3) : 3]]) for i in range(4))
    bend = np.maximum(np.abs(a - 2 * b + c), np.abs(b - 2 * c + d))
    steps = np.clip(np.nan_to_num(np.ceil(np.sqrt(0.75 * bend * scale / _FLATNESS))), 1, _MOST_STEPS).astype(int)
    ends = np.cumsum(steps)
    spend(int(ends[-1]) + len(runs))
    curve = np.repeat(np.arange(len(steps)), steps)
    left = (ends[curve] - 1 - np.arange(len(curve))) / steps[curve]
    gone = 1 - left
    points = left**2 * (left * a[curve] + 3 * gone * b[curve]) + gone**2 * (3 * left * c[curve] + gone * d[curve])
    lines, curves, first = [], 0, 0
    for run in runs:
        last = ends[(curves := curves + len(run) // 3) - 1]
        line, first = np.concatenate([run[:1], points[first:last]]), last
        if abs(line[-1] - line[0]) * scale < 1e-6:
            line[-1] = line[0]
        lines.append(line.view(float).reshape(-1, 2))
    return lines


def clipped(line: np.ndarray, sides: np.ndarray, filled: bool) -> list[np.ndarray]:
    """The parts of a polyline, or the part of a polygon, where a x + b y + c >= 0 for each of K x 3 sides."""
    corners = sides[:, :2] * line.min(axis=0), sides[:, :2] * line.max(axis=0)
    least, most = (extreme(*corners).sum(axis=1) + sides[:, 2] for extreme in (np.minimum, np.maximum))
    if most.min() < 0:
        return []
    drawn = np.ones(len(line), bool)  # the step to each point
    for side in sides[least < -1e-3]:
        if filled:
            line, drawn = np.vstack([line, line[:1]]), np.append(drawn, True)
        inside = (depth := line @ side[:2] + side[2]) >= 0
        if not inside.any():
            return []
        after = np.flatnonzero(inside[1:] != inside[:-1]) + 1
        share = depth[after - 1] / (depth[after - 1] - depth[after])
        kept = np.insert(inside, after, True)
        line = np.insert(line, after, line[after - 1] + share[:, None] * (line[after] - line[after - 1]), axis=0)[kept]
        drawn = np.insert(drawn, after, drawn[after] & ~inside[after])[kept]
    return [line] if filled else np.split(line, np.flatnonzero(~drawn[1:]) + 1)


def _path_runs(data: str) -> list[Run]:
    """Faulty data raises a ValueError."""
    runs: list[Run] = [[0j]]
    at = control = 0j
    before = ""
    for letter, values in _commands(data):
        kind, origin = letter.upper(), at if letter.islower() else 0j
        if kind == "Z":
            end = runs[-1][0]
        elif kind == "H":
            end = complex(origin.real + values[0], at.imag)
        elif kind == "V":
            end = complex(at.real, origin.imag + values[0])
        else:
            end = origin + complex(*values[-2:])
        if kind == "M":
            runs.append([end])
        elif kind in "CS":
            first = origin + complex(*values[:2]) if kind == "C" else 2 * at - control if before in ("C", "S") else at
            runs[-1] += first, (control := origin + complex(*values[-4:-2])), end
        elif kind in "QT":
            control = origin + complex(*values[:2]) if kind == "Q" else 2 * at - control if before in ("Q", "T") else at
            runs[-1] += (at + 2 * control) / 3, (end + 2 * control) / 3, end
        elif kind == "A" and values[0] and values[1] and end != at:
            runs[-1] += _arc(at, end, *values[:5])
        else:
            runs[-1] += (2 * at + end) / 3, (at + 2 * end) / 3, end
        if kind == "Z":
            runs.append([end])
        at, before = end, kind
    return [run for run in runs if len(run) > 1]


def _commands(data: str) -> Iterator[tuple[str, list[float]]]:
    """Each command with its numbers, those that are implied included."""
    for command in _COMMAND.finditer(data):
        letter, text = command.groups()
        kind, place = letter.upper(), 0
        while kind == "A" and (arc := _ARC.match(text, place)):  # its two flags need no separators
            place = arc.end()
            yield letter, [*map(float, arc.groups())]
        values = numbers_in(text[place:])
        count = 1 if kind in ("H", "V") else 2 * _POINTS_TAKEN.get(kind, 0)
        if not letter or (not values or len(values) % count if count else values):
            raise ValueError(f"{command[0]:.30}")
        if kind == "Z":
            yield letter, values
        for first in range(0, len(values), count or 1):
            yield {"M": "L", "m": "l"}.get(letter, letter) if first else letter, values[first : first + count]


def _arc(start: complex, end: complex, rx: float, ry: float, tilt: float, large: float, sweep: float) -> Run:
    """Worked out where the ellipse is the unit circle. Radii that are too small grow to fit."""
    axis, rx, ry = cmath.rect(1, math.radians(tilt)), abs(rx), abs(ry)
    half = (start - end) / 2 / axis
    half = complex(half.real / rx, half.imag / ry)
    growth = max(abs(half), 1)
    half /= growth
    centre = half * math.sqrt(max(abs(half) ** -2 - 1, 0)) * (1j if large == sweep else -1j)
    turn = cmath.phase((-half - centre) / (half - centre)) % math.tau - (0 if sweep else math.tau)
    count = math.ceil(abs(turn) / 0.8) or 1
    reach = 4j / 3 * math.tan(turn / count / 4)
    spokes = [(half - centre) * cmath.rect(1, turn * i / count) for i in range(count + 1)]
    points = [centre + p for a, b in pairwise(spokes) for p in (a + reach * a, b - reach * b, b)]
    return [*((start + end) / 2 + growth * axis * complex(rx * p.real, ry * p.imag) for p in points[:-1]), end]
