"""The contours that Gabor patches are strung along."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scf_editor.drawings.strokes import ink_length, is_closed
from scf_editor.errors import InputError
from scf_editor.geometry import angle_of, arc_lengths, direction, points_at
from scf_editor.settings.stimuli_arrays import GaborPath
from scf_editor.settings.stimuli_base import MAX_ELEMENTS
from scf_editor.stimuli.layout import in_a_row, shuffled
from scf_editor.stimuli.scatter import CLOSEST

_MOST_TRIED = 2400  # elements, over all the attempts at one path, so that a refusal is quick
_LOOPS_PER_ATTEMPT = 16
_STOPS = 16  # places tried along an outline, in each spacing
_CROWDING = 0.93  # spacings; with lines packed closer, no distractors could be as crowded
LONGEST_LINK = 1.6  # spacings


class Path(NamedTuple):
    """N x 2 centres about the origin, the contour's direction at each, and the pairs of keypoints that join them."""

    centres: np.ndarray
    angles: np.ndarray
    pairs: np.ndarray


def random_path(design: GaborPath, widest: float, random: np.random.Generator) -> Path:
    """A path that keeps clear of itself and fits a circle `widest` across, so that it fits at any rotation.

    As in Field, Hayes and Hess (1993), the line between two neighbours makes equal angles with both.
    """
    if design.closed and design.elements < 4:
        raise InputError("a closed path needs at least 4 elements")
    heading, narrowest = 360 * random.random(), np.inf
    for _ in range(min(_MOST_TRIED // design.elements, 100)):
        signs, wobbles, stretches = 2 * random.random((3, design.elements)) - 1
        sizes = design.path_angle + design.angle_jitter * wobbles
        steps = design.spacing * (1 + design.spacing_jitter * stretches)
        turns = _closing_turns(sizes, steps, random) if design.closed else _open_turns(np.sign(signs) * sizes, steps)
        if turns is None:
            continue
        angles = heading + np.cumsum(turns) - turns
        moves = steps[:, None] * direction(angles + turns / 2)
        centres = np.cumsum(moves, axis=0) - moves
        distances = np.hypot(*(centres[:, None] - centres).T) + np.diag(np.full(len(centres), np.inf))
        if distances.min() < min(CLOSEST * design.spacing, steps.min()) - 1e-6:
            continue
        centres -= centres.mean(axis=0)
        if (narrowest := min(narrowest, 2 * np.hypot(*centres.T).max())) <= widest:
            return Path(centres, angles, in_a_row(design.elements, design.closed))
    if np.isfinite(narrowest):
        raise InputError(
            f"the path is {narrowest:.0f} px across and the image has room for {max(widest, 0):.0f}; "
            "lower elements or spacing, or raise width and height"
        )
    fault = "closes without running" if design.closed else "avoids running"
    raise InputError(f"no path of {design.elements} elements {fault} into itself; lower path_angle")


def _open_turns(turns: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """The turns, with those reversed that would curl the path back into itself."""
    centres, heading = np.zeros((len(turns), 2)), 0.0
    for i in range(len(turns) - 1):
        for _ in range(2):
            centres[i + 1] = centres[i] + steps[i] * direction(heading + turns[i] / 2)
            if i < 2 or np.hypot(*(centres[: i - 1] - centres[i + 1]).T).min() > 1.5 * steps[i]:
                break
            turns[i] *= -1
        heading += turns[i]
    return turns


def _closing_turns(sizes: np.ndarray, steps: np.ndarray, random: np.random.Generator) -> np.ndarray | None:
    """A circle's turns plus or minus `sizes`, changed as little as closes the loop and keeps their mean size."""
    count = len(sizes)

    def chords(extra: np.ndarray) -> np.ndarray:
        turns = extra + 2 * np.pi / count
        return steps / steps.mean() * np.exp(1j * (np.cumsum(turns, axis=-1) - turns / 2))

    choices = np.array([shuffled((-1.0) ** np.arange(count), random) for _ in range(_LOOPS_PER_ATTEMPT)])
    signs = choices[np.abs(chords(choices * np.radians(sizes)).sum(axis=1)).argmin()]
    extra = signs * np.radians(sizes)
    for _ in range(12):
        links = chords(extra)
        faults = np.array([links.sum().real, links.sum().imag, extra.sum(), signs @ extra - np.radians(sizes.sum())])
        if np.abs(faults).max() < 1e-11:
            return np.degrees(extra) + 360 / count
        swing = 1j * (np.cumsum(links[::-1])[::-1] - links / 2)
        extra = extra - np.linalg.lstsq(np.array([swing.real, swing.imag, np.ones(count), signs]), faults, 1e-9)[0]
    return None


def outline_path(strokes: Sequence[np.ndarray], spacing: float, smoothing: float) -> Path:
    """Elements along strokes, the longest first. One that would crowd another slides on along its stroke."""
    if ink_length(strokes) > MAX_ELEMENTS * spacing:
        raise InputError(f"the drawing would take more than the limit of {MAX_ELEMENTS:,} elements; raise spacing")
    centres, angles, links = np.empty((0, 2)), [], []
    for stroke, lengths in sorted(((s, arc_lengths(s)) for s in strokes), key=lambda item: -item[1][-1].round(6)):
        whole, closed = lengths[-1], is_closed(stroke)
        if whole < spacing / 2:
            break
        step = whole / max(int(whole / spacing + 0.25), 1) if closed else spacing
        start = 0 if closed else (whole - spacing * max(round(whole / spacing) - 1, 0)) / 2
        stations = np.arange(start, whole - 1e-6, step / _STOPS)
        places, first = points_at(stroke, lengths, stations), len(centres)
        stop = 0
        while stop < len(stations):
            if np.hypot(*(centres - places[stop]).T).min(initial=np.inf) < _CROWDING * spacing:
                stop += 1
                continue
            around = stations[stop] + np.array([-smoothing, smoothing])
            before, after = points_at(stroke, lengths, around % whole if closed else around)
            centres = np.vstack([centres, places[stop]])
            angles.append(float(angle_of(after - before)))
            stop += _STOPS
        links += (2 * first + in_a_row(len(centres) - first, closed and len(centres) - first > 2)).tolist()
    pairs = np.array(links, np.intp).reshape(-1, 2)
    pairs = pairs[np.hypot(*(centres[pairs[:, 0] // 2] - centres[pairs[:, 1] // 2]).T) < LONGEST_LINK * spacing]
    if not len(pairs):
        raise InputError("no line of the drawing is long enough for two elements; lower spacing or raise drawing_size")
    return Path(centres, np.array(angles), pairs)
