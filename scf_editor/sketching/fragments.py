"""A contour map as smooth curve fragments, traced in the order in which a person would draw them."""

from typing import NamedTuple

import cv2
import numpy as np

from scf_editor.drawings.tracing import trace_lines
from scf_editor.progress import Progress
from scf_editor.sketching.contour_map import ContourMap
from scf_editor.sketching.pen import SPACING, evenly_spaced, long_lines, smoothed
from scf_editor.sketching.subject import Subject

OUTLINE = 2.0
"""The salience of the subject's own outline. That of the photo's clearest other contours is about 1."""

_LAYERS = (OUTLINE, 0.9, 0.65, 0.45, 0.3, 0.18, 0.1, 0.06)
_LIMB, _GROUND = 0.8, 0.12  # how much a contour counts there, against one inside the subject
_LEAST_EVIDENCE = 0.4  # of a border's level; where there is less, the contour has a gap
_SHORTEST = 12  # in pixels of the map, as is the next
_CLEARANCE = 4
_MOST_FRAGMENTS = 600
_BOX = np.ones((3, 3), np.uint8)


class Fragments(NamedTuple):
    """Curves in the pixels of a contour map, and the salience of each, up to OUTLINE."""

    curves: list[np.ndarray]
    saliences: np.ndarray


def trace_fragments(contours: ContourMap, subject: Subject, progress: Progress) -> Fragments:
    """Each layer of contours is traced whole, in the room that clearer ones leave, so faint ones never break it up."""
    pairs, clearest = contours.regions.pairs, contours.clearest
    body, limbs = subject.body[pairs], subject.limbs[pairs]
    outline = (body[:, 0] != body[:, 1]) & ~subject.frame[pairs].any(axis=1)
    interest = np.select([body.all(axis=1), limbs[:, 0] != limbs[:, 1]], [1, _LIMB], _GROUND)
    interest *= ~subject.margin[pairs].any(axis=1) / clearest
    seen = contours.evidence > _LEAST_EVIDENCE * contours.levels
    levels = contours.picture(np.where(outline, OUTLINE, interest * contours.levels * seen))
    salience = cv2.dilate(contours.picture(np.where(outline, OUTLINE, interest * contours.strengths)), _BOX)
    trust = cv2.dilate(contours.picture((contours.evidence / clearest).clip(0.15, 1) ** 2), _BOX).clip(0.02)

    taken, curves, saliences = np.zeros(levels.shape, np.uint8), [], []
    for index, layer in enumerate(_LAYERS):
        progress(index / len(_LAYERS))
        # Closing turns the two sides of a thin thing into one line.
        marks = cv2.morphologyEx(((levels >= layer) & (taken == 0)).view(np.uint8), cv2.MORPH_CLOSE, _BOX)
        lines = [line for line in long_lines(trace_lines(marks > 0)) if len(line) >= _SHORTEST]
        for line in sorted(lines, key=len, reverse=True)[: _MOST_FRAGMENTS - len(curves)]:
            line = evenly_spaced(line)
            x, y = np.rint(line).astype(np.int32).T
            curves.append(smoothed(line, trust[y, x].astype(float)))
            saliences.append(OUTLINE if layer == OUTLINE else min(salience[y, x].mean(), 1.5))
            cv2.polylines(
                taken, [np.rint(path).astype(np.int32) for path in (line, curves[-1])], False, (1,), 2 * _CLEARANCE
            )
    return Fragments(curves, np.array(saliences))


def lengths_of(curves: list[np.ndarray]) -> np.ndarray:
    return SPACING * np.array([len(curve) - 1 for curve in curves], float)
