"""The filled shapes among a picture's marks, and their outlines."""

from typing import NamedTuple

import cv2
import numpy as np

from scf_editor.drawings.ink import Ink, strongest
from scf_editor.drawings.profiles import profiles, smoothed
from scf_editor.drawings.strokes import packed, unpacked
from scf_editor.progress import Progress

GROUND, FRAME = -1, -2
_LINE_LIKE = 24.0  # area over the square of the largest inscribed radius: 3.1 for a disc, 10 for a Pac-Man
_DASH_SHAPE, _DASH_SOLID = 1.6, 0.9
_BOX = np.ones((3, 3), np.uint8)


class Outline(NamedTuple):
    """The closed boundary of a shape, or of a hole in one.

    Attributes
    ----------
    points : M x 2, about a pixel apart, with what they enclose on their left. The last repeats the first.
    tone : the number of the enclosed colour, or GROUND for a hole.
    beside : for each point, the tone on its right, GROUND, or FRAME on the picture's border.
    """

    points: np.ndarray
    tone: int
    beside: np.ndarray


def widest_pen(shape: tuple[int, ...]) -> float:
    """The half width above which a mark is a shape, however long."""
    return max(0.0175 * max(shape), 3.0)


def radii_of(marks: np.ndarray) -> np.ndarray:
    """Each marked pixel's distance to the nearest unmarked one."""
    return cv2.distanceTransform(marks, cv2.DIST_L2, cv2.DIST_MASK_5)


def filled_shapes(ink: Ink, marks: np.ndarray, radii: np.ndarray, pen: float, progress: Progress) -> np.ndarray:
    """H x W int8: the tone of each pixel in a filled shape, and GROUND elsewhere. `pen` is the lines' half width."""
    result = np.full(marks.shape, GROUND, np.int8)
    tones = ink.tones(ink.colours[flat := ink.flat()])
    progress(0.0)
    if len(tones) < 2:
        result[_thick_parts(marks, radii, pen, progress)] = 0
        return result
    nearest, least = result.copy(), ink.depth
    for number, tone in enumerate(tones):
        progress(0.0)
        distance = strongest(cv2.absdiff(ink.colours, (*tone.tolist(), 0, 0, 0)[:4]))  # type: ignore[call-overload]
        nearest[distance < least], least = number, np.minimum(distance, least)
    for number in range(len(tones)):
        progress(0.0)
        # Where two tones meet, the blend may pass for a thread of a third.
        layer = cv2.morphologyEx((nearest == number).view(np.uint8), cv2.MORPH_OPEN, _BOX)
        count, labels = cv2.connectedComponents(layer)
        real = np.bincount(labels[flat], minlength=count) > 0
        layer = layer * real.take(labels.astype(np.int32, copy=False))
        result[_thick_parts(layer, radii_of(layer), pen, progress)] = number
    return result


def outlines_of(ink: Ink, shapes: np.ndarray, progress: Progress) -> list[Outline]:
    """The outlines of `filled_shapes`, each point where the colour is halfway between those on its two sides."""
    outlines = []
    for tone in range(shapes.max() + 1):
        progress(0.0)
        rings, nesting = cv2.findContours((shapes == tone).view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
        for ring, parent in zip(rings, nesting[0, :, 3] if rings else (), strict=True):
            if cv2.contourArea(ring) > 2 * ink.reach**2:
                points, beside = _refined(ink, shapes, np.vstack([ring[:, 0], ring[0]]).astype(float))
                if parent < 0:
                    outlines.append(Outline(points, tone, beside))
                elif (beside == GROUND).mean() > 0.5:  # any other hole is the outline of what lies in it
                    outlines.append(Outline(points[::-1], GROUND, np.full_like(beside, tone)))
                progress(0.0)
    return outlines


def visible_strokes(outline: Outline) -> list[np.ndarray]:
    """An outline without its stretches along the frame, or along an earlier tone, whose outline has them."""
    own = (outline.beside != FRAME) & ((outline.beside == GROUND) | (outline.beside >= outline.tone))
    if own.all():
        return [outline.points]
    order = np.roll(np.arange(len(own) - 1), -int(own.argmin()))
    runs = np.flatnonzero(np.diff(own[order], append=False)) + 1
    return [part for part in unpacked(outline.points[order], runs)[::2] if len(part) > 3]


def _refined(ink: Ink, shapes: np.ndarray, ring: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A ring of a shape's outermost pixels moved onto its edge, and what lies outside each point."""
    bounds, size = packed([ring])[1], np.array(shapes.shape[::-1])
    points, inward = smoothed(ring, bounds, ink.reach / 2)
    points -= 0.5 * inward
    outside = np.clip(np.rint(points - ink.reach * inward).astype(int), 0, size - 1)
    beside = np.where(((ring == 0) | (ring == size - 1)).any(axis=1), FRAME, shapes[outside[:, 1], outside[:, 0]])
    beside[beside == shapes[int(ring[0, 1]), int(ring[0, 0])]] = GROUND  # across a narrow notch
    offsets = np.linspace(-ink.reach, ink.reach, 13)
    across = profiles(ink.colours, points, inward, offsets)
    across -= across[:, :1]
    step = across[:, -1]
    inside = np.einsum("pkc,pc->pk", across, step) / ((step**2).sum(axis=1, keepdims=True) + 1)
    shift = ink.reach - np.trapezoid(np.clip(2 * inside - 0.5, 0, 1), offsets)
    sure = np.abs(step).max(axis=1) > ink.faintest_tone / 2
    return smoothed(points + (shift * sure)[:, None] * inward, bounds, 0.8)[0], beside


def _thick_parts(marks: np.ndarray, radii: np.ndarray, pen: float, progress: Progress) -> np.ndarray:
    """H x W bool: the marks that no pen would have left, with their sharp tips but not the lines that touch them."""
    least, widest = min(1.6 * pen + 0.7, widest_pen(marks.shape)), widest_pen(marks.shape)
    result = np.zeros(marks.shape, bool)
    if radii.max() <= least:
        return result
    progress(0.0)
    from_core = radii_of((radii <= least).view(np.uint8))
    progress(0.0)
    bulk = marks & (from_core <= least + 1)
    count, labels = cv2.connectedComponents(rest := marks - bulk)
    in_rest = np.flatnonzero(rest.view(bool))
    long = np.bincount(labels.flat[in_rest], from_core.flat[in_rest] > 4 * least + 2, count) > 0
    touched = np.bincount(labels.flat[in_rest], from_core.flat[in_rest] <= least + 2.5, count) > 0
    bulk.flat[in_rest] = (touched & ~long)[labels.flat[in_rest]]
    beside_lines = cv2.dilate(marks - bulk, _BOX).view(bool)
    progress(0.0)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(bulk)
    for label, (left, top, width, height, area) in enumerate(stats[1:].tolist(), 1):
        progress(0.0)
        window = np.s_[top : top + height, left : left + width]
        own = labels[window] == label
        radius = float(radii[window][own].max())
        blot = radius < 3 * pen + 1 and beside_lines[window][own].any()  # where lines meet
        if radius > widest or not (blot or area > _LINE_LIKE * radius**2 or _is_dash(own, area)):
            result[window] |= own
    return result


def _is_dash(own: np.ndarray, area: int) -> bool:
    hull = cv2.convexHull(
        np.vstack(cv2.findContours(own.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0])
    )
    short, long = sorted(cv2.minAreaRect(hull)[1])
    hull_pixels = cv2.contourArea(hull) + cv2.arcLength(hull, True) / 4
    return long + 1 > _DASH_SHAPE * (short + 1) and area > _DASH_SOLID * hull_pixels
