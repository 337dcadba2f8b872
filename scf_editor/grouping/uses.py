"""What a group can become: keypoints to complete, or a mask."""

import cv2
import numpy as np

from scf_editor.geometry import angle_of, segment_lengths
from scf_editor.grouping.joints import joints_of
from scf_editor.grouping.twins import single_lines
from scf_editor.masks import Stamp, grown, window_round

_MEETING = 2.0  # pixels; a narrower gap has nothing to complete
_MASK_CELLS = 600


def loose_ends(segments: np.ndarray) -> np.ndarray:
    """K x 3 keypoints at the ends that meet no other end of the group, each pointing on along its segment."""
    if not len(segments := segments[segment_lengths(segments) > 0]):
        return np.empty((0, 3))
    lines = single_lines(np.unique(segments, axis=0).view(complex))[0]
    joints = joints_of(lines, 1.0)
    loose = np.bincount(joints.first, joints.gap < _MEETING, 2 * len(lines)) == 0
    ends, outward = (points.ravel()[loose] for points in (lines, lines - lines[:, ::-1]))
    return np.column_stack([ends.real, ends.imag, angle_of(np.column_stack([outward.real, outward.imag]))])


def covered_area(segments: np.ndarray, shape: tuple[int, int]) -> Stamp:
    """The group's lines with a margin, and all that they enclose once their gaps are closed."""
    typical, margin = max(float(np.median(segment_lengths(segments))), 1), max(max(shape) / 150, 2)
    lines = segments.view(complex)
    bridges = joints_of(lines, typical).bridges(lines, 7).view(float)
    points = np.vstack([segments, bridges]).reshape(-1, 2)
    window = rows, columns = window_round(points, margin + 1, shape)
    size = columns.stop - columns.start, rows.stop - rows.start
    if not min(size):
        return Stamp(window, np.zeros(size[::-1], bool))
    scale = min(_MASK_CELLS / max(size), 1)
    gap = int(min(typical, max(size) / 8) * scale) + 1
    width, height = (max(round(side * scale), 1) for side in size)
    pad = gap + int(margin) + 2
    ink = np.zeros((height + 2 * pad, width + 2 * pad), np.uint8)
    ends = np.rint((points - (columns.start, rows.start)) * scale + pad).astype(np.int32)
    cv2.polylines(ink, list(ends.reshape(-1, 2, 2)), False, 1)
    closed = grown(ink.view(bool), gap).view(np.uint8)
    cv2.drawContours(closed, cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], -1, 1, cv2.FILLED)
    area = grown(grown(closed.view(bool), -gap) | ink.view(bool), margin * scale)[pad:-pad, pad:-pad]
    return Stamp(window, cv2.resize(area * np.uint8(255), size) > 127)
