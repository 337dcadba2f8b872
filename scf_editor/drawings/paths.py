"""The geometry of a drawing's curves, other than their trace through a field."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from scf_editor.drawings.cues import Cue
from scf_editor.geometry import Curve, angle_of, crossings, direction, resample, subdivided, turn
from scf_editor.progress import Progress

_AIM = 3.0  # standard deviations within which a miss is taken for an error of measurement
_LONGEST_STUB = 0.8  # in lengths of the line that it continues
STUB_CONFIDENCE = 0.6
_SAME_LINE, _MOST_OVERLAP = 3.0, 0.4


def aimed(a: Cue, b: Cue) -> np.ndarray:
    """2 x 3 keypoints, set on one line as far as their measurement is in doubt, lest a straight side wave."""
    ends = np.array([a[:3], b[:3]])
    if not (a.error and b.error):
        return ends
    # A straight arm is known best at its middle.
    middles = ends[:, :2] - direction(ends[:, 2]) * [[cue.fitted / 2 * (cue.bend == 0)] for cue in (a, b)]
    chord = angle_of(middles[::-1] - middles)
    off, across = turn(chord, ends[:, 2]), direction(chord[0] + 90)
    straight = np.exp(-0.5 * np.mean((off / (_AIM * np.array([a.error, b.error]))) ** 2) ** 2)
    shifts = np.clip((ends[:, :2] - middles) @ across * straight, -0.5, 0.5)
    return ends - np.column_stack([np.outer(shifts, across), off * straight])


def corner_path(rough: np.ndarray) -> np.ndarray:
    """Points about a pixel apart from the first of a rough path's, by its middle one, to its last."""
    return subdivided(rough[[0, len(rough) // 2, -1]])


def stubs(ends: dict[int, Cue], curves: Sequence[Curve], progress: Progress) -> Iterator[Curve]:
    """Line ends, by index, carried straight on to the curve that they soon meet: the stems of lost junctions."""
    left, top, right, bottom = np.array([(*c.points.min(axis=0), *c.points.max(axis=0)) for c in curves]).T.copy()
    for done, (index, cue) in enumerate(ends.items()):
        progress(done / len(ends))
        ray = np.array(cue[:2]) + np.outer([0, _LONGEST_STUB * cue.support], direction(cue.angle))
        low, high = np.sort(ray, axis=0)
        near = np.flatnonzero((left <= high[0]) & (top <= high[1]) & (right >= low[0]) & (bottom >= low[1]))
        if met := [(share, other) for other in near.tolist() for share in crossings(ray, curves[other].points)]:
            share, other = min(met)
            path = subdivided(np.array([ray[0], ray[0] + share * (ray[1] - ray[0])]))
            confidence = STUB_CONFIDENCE * curves[other].confidence
            yield replace(curves[other], points=path, confidence=confidence, keypoints=(index,))


def repeats(path: np.ndarray, others: Sequence[np.ndarray]) -> bool:
    """Whether much of a path runs along any of the others."""
    ours = resample(path, 16) if len(others) else path
    for other in others:
        theirs = resample(other, 512)
        if (np.hypot(*(ours[:, None] - theirs).T).min(axis=0) < _SAME_LINE).mean() > _MOST_OVERLAP:
            return True
    return False
