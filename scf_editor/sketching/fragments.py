"""A contour map as smooth curve fragments, traced in the order in which a person would draw them.

Strengths here are shares of that of the photo's clearest contours, and lengths are in pixels of the map.
"""

from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from scf_editor.drawings.tracing import trace_lines
from scf_editor.progress import Progress
from scf_editor.sketching.contour_map import ContourMap
from scf_editor.sketching.pen import evenly_spaced, long_lines, smoothed
from scf_editor.sketching.subject import Subject

OUTLINE = 2.0
"""The salience of the subject's outline, where it can be seen. That of any other contour is at most its strength."""

_LAYERS = (OUTLINE, 0.9, 0.65, 0.45, 0.3, 0.2, 0.13, 0.07)
_FAINTEST = 0.2  # below this, borders are a mesh of noise
_SEEN_OUTLINE, _UNSEEN_OUTLINE = 0.42, 0.35  # the least strength of the one, and the salience of the other
_LEAST_EVIDENCE = 0.55  # of a border's level; where there is less, the contour has a gap
_LIMB = 0.8  # how much a contour counts there, against one inside the subject
_CLARITY, _GROUND = (0.4, 0.6), (0.8, 0.2)  # the less clear the subject's outline, the more the ground counts
_SHORTEST, _CLEARANCE = 12, 4
_MOST_FRAGMENTS = 600
_BOX = np.ones((3, 3), np.uint8)


class Fragments(NamedTuple):
    """Curves in the pixels of a contour map, the salience of each, and whether it is part of the subject's outline."""

    curves: list[np.ndarray]
    saliences: np.ndarray
    outlines: np.ndarray


def trace_fragments(contours: ContourMap, subject: Subject, progress: Progress) -> Fragments:
    """Each layer of contours is traced whole, in the room that clearer ones leave, so faint ones never break it up."""
    clearest = contours.clearest
    levels, evidence, strengths = (v / clearest for v in (contours.levels, contours.evidence, contours.strengths))
    outline, interest = _roles(contours, subject, strengths)
    seen = (levels > _FAINTEST) & (evidence > _LEAST_EVIDENCE * levels)
    order = contours.picture(np.where(outline, OUTLINE, interest * levels * seen))
    salience, trust = (cv2.dilate(contours.picture(v), _BOX) for v in (interest * strengths, evidence))

    taken = np.zeros(order.shape, np.uint8)
    curves: list[np.ndarray] = []
    saliences, outlines = [], []
    for index, layer in enumerate(_LAYERS):
        progress(index / len(_LAYERS))
        # Closing turns the two sides of a thin thing into one line.
        marks = cv2.morphologyEx(((order >= layer) & (taken == 0)).view(np.uint8), cv2.MORPH_CLOSE, _BOX)
        lines = [line for line in long_lines(trace_lines(marks > 0)) if len(line) >= _SHORTEST]
        for line in sorted(lines, key=len, reverse=True)[: max(_MOST_FRAGMENTS - len(curves), 0)]:
            line = evenly_spaced(line)
            x, y = np.rint(line).astype(int).T
            curve, along = smoothed(line, trust[y, x].astype(float).clip(0.15, 1) ** 2), salience[y, x]
            for part, worth in _seen_and_unseen(curve, along) if layer == OUTLINE else [(curve, along.mean())]:
                curves.append(part)
                saliences.append(worth)
                outlines.append(layer == OUTLINE)
            paths = [np.rint(path).astype(np.int32) for path in (line, curve)]
            cv2.polylines(taken, paths, False, (1,), 2 * _CLEARANCE)
    return Fragments(curves, np.array(saliences, float), np.array(outlines, bool))


def _roles(contours: ContourMap, subject: Subject, strengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each border: whether it is the subject's outline, and how much it counts, 0 to 1."""
    pairs, lengths = contours.regions.pairs, contours.regions.lengths
    body, limbs = subject.body[pairs], subject.limbs[pairs]
    outline = (body[:, 0] != body[:, 1]) & ~subject.frame[pairs].any(axis=1)
    clarity = (lengths * strengths.clip(0, 1))[outline].sum() / max(lengths[outline].sum() + 2 * subject.cut_off, 1)
    places = [outline, subject.margin[pairs].any(axis=1), body.all(axis=1), limbs[:, 0] != limbs[:, 1]]
    return outline, np.select(places, [1, 0, 1, _LIMB], np.interp(clarity, _CLARITY, _GROUND))


def _seen_and_unseen(curve: np.ndarray, strengths: np.ndarray) -> list[tuple[np.ndarray, float]]:
    """An outline in parts, with their salience. It is faint where it only closes the subject off."""
    seen = gaussian_filter1d(strengths, 10) > _SEEN_OUTLINE
    cuts = [0]
    for cut in np.flatnonzero(np.diff(seen)):
        if min(cut - cuts[-1], len(curve) - cut) > _SHORTEST:
            cuts.append(cut)
    parts = [np.s_[start : stop + 1] for start, stop in pairwise([*cuts, len(curve) - 1])]
    return [(curve[part], OUTLINE if seen[part].mean() > 0.5 else _UNSEEN_OUTLINE) for part in parts]
