"""A contour map as smooth curve fragments, traced in the order in which a person would draw them.

Strengths here are shares of that of the photo's clearest contours, and lengths are in pixels of the map.
"""

from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from scf_editor.drawings.tracing import trace_lines
from scf_editor.progress import Progress
from scf_editor.sketching.contour_map import ContourMap
from scf_editor.sketching.pen import evenly_spaced, long_lines, smoothed
from scf_editor.sketching.subject import Subject

BOLDEST = 2.0
"""The salience of the subject's outline, where it can be seen. That of any other contour is at most its strength."""

_LAYERS = (BOLDEST, 0.9, 0.65, 0.45, 0.3, 0.2, 0.13, 0.08, 0.04)
_FAINTEST = 0.2  # below this, borders are a mesh of noise
_SEEN_OUTLINE = 0.42
_LEAST_EVIDENCE = 0.55  # of a faint border's level; where there is less, the contour has a gap
_LIMB = 0.8  # how much a contour counts there, against one inside the subject
# A subject with few of the clear contours is a doubtful one. Then the ground counts more, and a guessed outline less.
_DOMINANCE, _GROUND, _UNSEEN_OUTLINE = (0.4, 0.85), (0.7, 0.22), (0.05, 0.35)
_SHORTEST, _CLEARANCE = 12, 4
_MOST_FRAGMENTS = 600
_BOX = np.ones((3, 3), np.uint8)


class Part(IntEnum):
    """What a contour belongs to."""

    GROUND = 0
    INSIDE = 1
    OUTLINE = 2


class Fragments(NamedTuple):
    """Curves in the pixels of a contour map, with the salience and the `Part` of each."""

    curves: list[np.ndarray]
    saliences: np.ndarray
    parts: np.ndarray


def trace_fragments(contours: ContourMap, subject: Subject, ground: bool, progress: Progress) -> Fragments:
    """Each layer of contours is traced whole, in the room that clearer ones leave, so faint ones never break it up.

    Without the `ground`, the subject is taken on trust, and its whole outline is bold.
    """
    clearest = contours.clearest
    levels, evidence, strengths = (v / clearest for v in (contours.levels, contours.evidence, contours.strengths))
    parts, interest, dominance = _roles(contours, subject, strengths)
    interest *= ground | (parts != Part.GROUND)
    seen = (levels > _FAINTEST) & (evidence > _LEAST_EVIDENCE * np.minimum(levels, 0.5))
    order = contours.picture(np.where(parts == Part.OUTLINE, BOLDEST, interest * levels * seen))
    salience, trust = (cv2.dilate(contours.picture(v), _BOX) for v in (interest * strengths, evidence))
    on_subject = cv2.dilate(contours.picture(parts != Part.GROUND), _BOX)

    taken, rows = np.zeros(order.shape, np.uint8), list[tuple[np.ndarray, float, Part]]()
    for index, layer in enumerate(_LAYERS):
        progress(index / len(_LAYERS))
        # Closing turns the two sides of a thin thing into one line.
        marks = cv2.morphologyEx(((order >= layer) & (taken == 0)).view(np.uint8), cv2.MORPH_CLOSE, _BOX)
        lines = [line for line in long_lines(trace_lines(marks > 0)) if len(line) >= _SHORTEST]
        for line in sorted(lines, key=len, reverse=True)[: max(_MOST_FRAGMENTS - len(rows), 0)]:
            line = evenly_spaced(line)
            x, y = np.rint(line).astype(int).T
            curve = smoothed(line, trust[y, x].astype(float).clip(0.15, 1) ** 2)
            if layer == BOLDEST:
                unseen = np.interp(dominance, _DOMINANCE, _UNSEEN_OUTLINE)
                for piece, visible in _by_visibility(curve, salience[y, x]):
                    rows.append((piece, BOLDEST if visible or not ground else unseen, Part.OUTLINE))
            else:
                rows.append(
                    (curve, salience[y, x].mean(), Part.INSIDE if on_subject[y, x].mean() > 0.6 else Part.GROUND)
                )
            paths = [np.rint(path).astype(np.int32) for path in (line, curve)]
            cv2.polylines(taken, paths, False, (1,), 2 * _CLEARANCE)
    return Fragments([row[0] for row in rows], np.array([row[1] for row in rows]), np.array([row[2] for row in rows]))


def _roles(contours: ContourMap, subject: Subject, strengths: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Each border's `Part` and how much it counts, 0 to 1; and the subject's share of the clearest contours."""
    pairs, lengths = contours.regions.pairs, contours.regions.lengths
    body, limbs, margin = subject.body[pairs], subject.limbs[pairs], subject.margin[pairs].any(axis=1)
    outline = (body[:, 0] != body[:, 1]) & ~subject.frame[pairs].any(axis=1)
    places = [outline, margin, body.all(axis=1), limbs[:, 0] != limbs[:, 1]]
    parts = np.select(places, [Part.OUTLINE, Part.GROUND, Part.INSIDE, Part.INSIDE], Part.GROUND)
    clear = lengths * strengths**4 * (outline | ~margin)
    dominance = float(clear[parts != Part.GROUND].sum() / (clear.sum() + 1e-9))
    ground = np.interp(dominance, _DOMINANCE, _GROUND) * (contours.levels / contours.clearest).clip(0.4, 1)
    return parts, np.select(places, [1, 0, 1, _LIMB], ground), dominance


def _by_visibility(curve: np.ndarray, strengths: np.ndarray) -> list[tuple[np.ndarray, bool]]:
    """An outline in pieces, and whether each can be seen or only closes the subject off."""
    seen = cv2.GaussianBlur(strengths[None], (81, 1), 10, borderType=cv2.BORDER_REFLECT)[0] > _SEEN_OUTLINE
    cuts = [0]
    for cut in np.flatnonzero(np.diff(seen)).tolist():
        if min(cut - cuts[-1], len(curve) - cut) > _SHORTEST:
            cuts.append(cut)
    pieces = [np.s_[start : stop + 1] for start, stop in pairwise([*cuts, len(curve) - 1])]
    return [(curve[piece], seen[piece].mean() > 0.5) for piece in pieces]
