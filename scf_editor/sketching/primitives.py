"""A photo's contours as line segments or as curve fragments, for grouping."""

import cv2
import numpy as np

from scf_editor.progress import Progress, no_progress, portion
from scf_editor.settings.sketching import SketchSettings
from scf_editor.sketching.contour_map import ContourMap, contour_map

_SHORTEST = 6.0  # in pixels of the map, as are the next two
_FLANK = 1.75  # from the middle of a contour to where LSD finds its side
_COVER = 2.5
_LSD_SHIFT = np.float64(0.125)  # it shrinks the picture to 0.8, and scales back about the first pixel's centre


def photo_segments(image: np.ndarray, detail: float = 0.5, progress: Progress = no_progress) -> np.ndarray:
    """N x 4 segments (x1, y1, x2, y2) along a photo's contours, found by LSD: one for a contour, not one for each side.

    >>> photo = np.zeros((240, 360), np.uint8)
    >>> photo[60:180, 100:260] = 200
    >>> len(photo_segments(photo))
    4
    """
    contours, marks = _marks(image, detail, progress)
    found = cv2.createLineSegmentDetector().detect(cv2.GaussianBlur(marks.view(np.uint8) * np.uint8(255), (0, 0), 0.7))
    sides = np.empty((0, 2, 2)) if found[0] is None else found[0].reshape(-1, 2, 2) + _LSD_SHIFT
    return contours.in_photo(_one_for_each_contour(sides)).reshape(-1, 4)


def photo_fragments(image: np.ndarray, detail: float = 0.5, progress: Progress = no_progress) -> list[np.ndarray]:
    """A photo's contours as curves, each M x 2.

    >>> photo = cv2.circle(np.zeros((240, 360), np.uint8), (180, 120), 80, 200, -1)
    >>> [round(np.hypot(*(fragment - (180, 120)).T).mean()) for fragment in photo_fragments(photo)]
    [80]
    """
    from scf_editor.drawings.tracing import trace_lines

    contours, marks = _marks(image, detail, progress)
    return [contours.in_photo(line) for line in trace_lines(marks)]


def _marks(image: np.ndarray, detail: float, progress: Progress) -> tuple[ContourMap, np.ndarray]:
    detail = SketchSettings.checked({"detail": detail}).detail
    contours = contour_map(image, progress=portion(progress, 0, 0.95))
    return contours, contours.picture() >= contours.clearest * np.interp(detail, (0, 0.5, 1), (1, 0.55, 0.25))


def _one_for_each_contour(sides: np.ndarray) -> np.ndarray:
    """N x 2 x 2: LSD's segments moved to the middle of their contours, less what a longer one already covers."""
    lengths = np.linalg.norm(sides[:, 1] - sides[:, 0], axis=1)
    headings = (sides[:, 1] - sides[:, 0]) / lengths[:, None]
    middles = sides + _FLANK * (headings[:, ::-1] * (1, -1))[:, None]  # LSD keeps the bright side on the left
    kept = np.empty((0, 2, 2))
    for index in np.argsort(-lengths, kind="stable"):
        start, heading = middles[index, 0], headings[index]
        along, aside = (kept - start) @ heading, (kept - start) @ (heading[::-1] * (1, -1))
        parallel = np.ptp(aside, axis=1) < 0.7 * np.ptp(along, axis=1)
        along, aside = along[parallel], aside[parallel]
        stations = np.linspace(0, lengths[index], int(lengths[index]) + 2)
        shares = (stations[:, None] - along[:, 0]) / (along[:, 1] - along[:, 0])
        apart = np.abs(aside[:, 0] + shares * (aside[:, 1] - aside[:, 0]))
        free = ~((shares >= 0) & (shares <= 1) & (apart < _COVER)).any(axis=1)
        runs = stations[np.flatnonzero(np.diff(free, prepend=False, append=False)).reshape(-1, 2) - (0, 1)]
        kept = np.vstack([kept, start + runs[runs[:, 1] - runs[:, 0] >= _SHORTEST][..., None] * heading])
    return kept
