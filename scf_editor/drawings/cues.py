"""The places in a traced figure at which a contour breaks off."""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from scf_editor.drawings.arms import Arm, fit_arm
from scf_editor.drawings.corners import find_corners
from scf_editor.drawings.pen_lines import FREE, JOINED, PenLine
from scf_editor.drawings.rows import find_rows
from scf_editor.drawings.scans import Figure
from scf_editor.drawings.shapes import FRAME, GROUND, Outline
from scf_editor.errors import InputError
from scf_editor.geometry import MAX_KEYPOINTS, angle_of, arc_lengths
from scf_editor.progress import Progress

_LINE_TOLERANCE, _EDGE_TOLERANCE = 0.2, 0.3  # pixels; an edge without antialiasing scatters by up to 0.29
_SHARP_EDGE = 2.3  # the blur of a crisp picture; any more leaves fewer independent points along an arm
_CORNER_TURN = 24.0
_CORNER_REACH = 1 / 80  # of an outline's length
_HOLLOW, _ROUND = 0.12, 0.5  # radians of turn along an arm


class Kind(IntEnum):
    """Why a contour may go on. Only cues of one kind join each other."""

    END = 0
    """A line stops in the open."""
    STEM = 1
    """A line runs into another, or into a shape, and may go on behind."""
    INDUCER = 2
    """A shape looks bitten, and the edge of what covers it may go on."""
    HIDDEN = 3
    """A shape's outline runs under another shape."""
    ACROSS = 4
    """A line's end lies on an edge that runs across it."""


class Cue(NamedTuple):
    """A keypoint, with what the picture says about it.

    Attributes
    ----------
    group : the line's number; the shape's tone; or the number of a step along a row, which one other cue shares.
    side : 1 if the shape is on its left, -1 if on its right, 0 for a line.
    bend, error, fitted : the `Arm`'s curvature, the error of its direction, and its length.
    support : the length of the contour that leads to it.
    width : the line's, or the blur of the edge.
    in_row : whether it is a line end in a row of them.
    shows_from : the least sensitivity at which it is detected.
    fragment : M x 2, the visible contour, leading away from it.
    """

    x: float
    y: float
    angle: float
    kind: Kind
    group: int = 0
    side: int = 0
    bend: float = 0.0
    error: float = 0.0
    fitted: float = 0.0
    support: float = 0.0
    width: float = 1.0
    in_row: bool = False
    shows_from: float = 0.0
    fragment: np.ndarray = np.empty((0, 2))


def find_cues(figure: Figure, progress: Progress) -> list[Cue]:
    """Every cue that some sensitivity would use."""
    if (count := sum(end != JOINED for line in figure.lines for end in line.ends)) > MAX_KEYPOINTS:
        raise InputError(f"the drawing's {count:,} line ends are more than the limit of {MAX_KEYPOINTS:,}")
    cues: list[Cue] = []
    for number, line in enumerate(figure.lines):
        progress(0.8 * number / len(figure.lines))
        cues += [cue._replace(group=number) for cue in _line_cues(line)]
    cues = _with_rows(cues)
    for outline in figure.outlines:
        progress(0.9)
        cues += _corner_cues(outline, figure.blur, max(figure.shapes.shape))
    right, bottom = np.array(figure.shapes.shape[::-1]) - 0.5
    return [cue for cue in cues if -0.5 <= cue.x <= right and -0.5 <= cue.y <= bottom]


def _cue(point: np.ndarray, arm: Arm, kind: Kind, fragment: np.ndarray, width: float) -> Cue:
    x, y = point.tolist()
    return Cue(x, y, float(angle_of(arm.way)), kind)._replace(
        bend=arm.bend,
        error=arm.error,
        fitted=arm.length,
        support=float(arc_lengths(fragment)[-1]) + width,
        width=width,
        fragment=fragment,
    )


def _line_cues(line: PenLine) -> Iterator[Cue]:
    for end, points in zip(line.ends, (line.points, line.points[::-1]), strict=True):
        if end != JOINED and len(points) > line.width / 2 + 1:  # a dot has no direction
            skipped = min(int(line.width / 2 + 1), (len(points) - 2) // 4) * (1 if end == FREE else 2)
            arm = fit_arm(points[skipped:], points[0], _LINE_TOLERANCE)
            tip = arm.point + arm.way * line.width / 2 * (end == FREE)
            yield _cue(tip, arm, Kind.END if end == FREE else Kind.STEM, points, line.width)


def _with_rows(cues: list[Cue]) -> list[Cue]:
    """Ends in a vivid row mark an edge and do not go on. Those on a grating's border do both, at high sensitivity."""
    ends = [index for index, cue in enumerate(cues) if cue.kind == Kind.END and cue.fitted > 1.5 * cue.width]
    table = np.array([(*cues[index][:3], cues[index].support) for index in ends]).reshape(-1, 4)
    across: list[Cue] = []
    for row in find_rows(table[:, :2], table[:, 2], table[:, 3]):
        for step, angles in zip(row.steps.tolist(), row.angles.tolist(), strict=True):
            number = len(across) // 2
            for end, angle in zip(step, angles, strict=True):
                cue = cues[ends[end]]
                least = 0 if row.vivid else 0.65
                across.append(Cue(cue.x, cue.y, angle, Kind.ACROSS, number, shows_from=least, fragment=cue.fragment))
                cues[ends[end]] = cue._replace(in_row=True, shows_from=max(cue.shows_from, 0.85 * row.vivid))
    return cues + across


def _corner_cues(outline: Outline, blur: float, size: int) -> Iterator[Cue]:
    """Each convex corner may carry on one of the two arms that meet in it."""
    lengths = arc_lengths(outline.points)
    reach = max(1.25 * blur, min(_CORNER_REACH * lengths[-1], size / 100))
    stations, turns = find_corners(outline.points, reach, _CORNER_TURN)
    # On a small round shape, a pixel's step looks like a blunt corner.
    real = (turns < 0) | (turns > _CORNER_TURN + 60 / reach)
    stations, turns = stations[real], turns[real]
    corners, count = np.searchsorted(lengths, stations), len(outline.points) - 1
    for number in np.flatnonzero(turns > 0).tolist() if len(corners) > 1 else ():
        here, arms, paths, besides = corners[number], [], [], []
        for way in (-1, 1):
            path = (here + way * np.arange((corners[(number + way) % len(corners)] - here) * way % count + 1)) % count
            trim = min(round(blur), (len(path) - 2) // 3)  # blur rounds the corners off
            inner = path[trim : len(path) - trim]
            arms.append(fit_arm(outline.points[inner], outline.points[here], _EDGE_TOLERANCE))
            paths.append(outline.points[path])
            besides.append(int(np.median(outline.beside[inner[: 2 * round(reach) + 1]])))
        if FRAME in besides:
            continue
        tip = _meeting(arms[0], arms[1], 0.6 * blur)
        for own, side in ((0, 1), (1, -1)):
            arm, other = arms[own], arms[1 - own]
            if besides[own] != besides[1 - own]:
                kind, counts = Kind.HIDDEN, besides[1 - own] != GROUND
            else:
                # What a cover cuts from a shape is a notch, a hollow, or a chord of something round.
                sweep, others = side * arm.bend * arm.length, -side * other.bend * other.length
                notch = turns[(number - side) % len(corners)] < 0 and sweep < 2 * _ROUND
                kind, counts = Kind.INDUCER, notch or sweep < -_HOLLOW or (sweep < _HOLLOW and others > _ROUND)
            if counts and len(paths[own]) > 2 * blur:
                place = arm.point + arm.way * ((tip - arm.point) @ arm.way)
                arm = arm._replace(error=arm.error * max(blur / _SHARP_EDGE, 1) ** 2)
                yield _cue(place, arm, kind, paths[own], blur)._replace(group=outline.tone, side=side)


def _meeting(a: Arm, b: Arm, farthest: float) -> np.ndarray:
    """Where two arms cross, but at most so far from their ends: the corner as it was before the blur."""
    ways = np.column_stack([a.way, -b.way])
    along = np.linalg.lstsq(ways, b.point - a.point)[0]
    return a.point + a.way * along[0] * farthest / max(np.abs(along).max(), farthest)
