"""Contour deletion: the same amount of a drawing's ink, kept at junctions, between them, or at random."""

from collections.abc import Sequence
from typing import Literal, get_args

import numpy as np

from scf_editor.drawings.junctions import junction_stations, near_miss
from scf_editor.drawings.strokes import is_closed, stretches, without_repeats
from scf_editor.errors import InputError
from scf_editor.geometry import angle_of, arc_lengths

Kept = Literal["junctions", "middles", "random"]


def delete_contours(
    strokes: Sequence[np.ndarray], kind: Kept, share: float, seed: int = 0, *, corners: bool = True
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Split a drawing into the strokes that are kept and those that are removed.

    Strokes are divided into pieces at their ends, junctions and corners.

    Parameters
    ----------
    strokes : M x 2 polylines.
    kind : what is kept. "junctions": both ends of each piece. "middles": the middle of each piece. "random": fragments
        as long as those middles, slid along their stroke by a random distance.
    share : the share of every stroke's length that is removed, 0 to 1. At 0.5, junctions and middles are complements.
    seed : chooses the random fragments.
    corners : whether a sharp turn within one stroke is a junction. In the MLV toolbox it is not.

    Examples
    --------
    >>> kept, removed = delete_contours([np.array([(0, 0), (8, 0)])], "middles", 0.5, 0)
    >>> kept[0].tolist(), len(removed)
    ([[2.0, 0.0], [6.0, 0.0]], 2)
    """
    if kind not in get_args(Kept):
        raise InputError(f"kind must be 'junctions', 'middles' or 'random', not {kind!r}")
    if not 0 <= share <= 1:
        raise InputError(f"the share to delete must be from 0 to 1, not {share}")
    lines = [line for stroke in strokes if len(line := without_repeats(np.asarray(stroke, float))) > 1]
    if share in (0, 1):
        return ([], lines) if share else (lines, [])
    random, middle = np.random.default_rng(seed), share if kind == "junctions" else 1 - share
    middles: list[np.ndarray] = []
    ends: list[np.ndarray] = []
    for line, stations in zip(lines, junction_stations(lines, near_miss(lines), corners=corners), strict=True):
        length, closed = arc_lengths(line)[-1], is_closed(line)
        if closed:
            stations = np.append(stations, stations[0] + length) if len(stations) else np.array([0, length])
        cuts = (stations[:-1, None] + np.diff(stations)[:, None] * [(1 - middle) / 2, (1 + middle) / 2]).ravel()
        cuts = (cuts + (random.uniform(0, length) if kind == "random" else 0)) % length
        starts_in_middle = bool(cuts.argmin() % 2)
        edges = np.concatenate([[0], np.sort(cuts), [length]])
        parts = stretches(line, np.column_stack([edges[:-1], edges[1:]]))
        if closed:
            parts[0] = np.vstack([parts.pop(), parts[0][1:]])
        for index, part in enumerate(map(without_repeats, parts)):
            if len(part) > 1:
                (middles if index % 2 != starts_in_middle else ends).append(part)
    return (ends, middles) if kind == "junctions" else (middles, ends)


def cut_keypoints(kept: Sequence[np.ndarray], removed: Sequence[np.ndarray]) -> np.ndarray:
    """N x 3 (x, y, angle): each end of a kept stroke at which a removed one begins, pointing into the gap.

    Examples
    --------
    >>> cut_keypoints(*delete_contours([np.array([(0, 0), (8, 0)])], "junctions", 0.5, 0)).tolist()
    [[2.0, 0.0, 0.0], [6.0, 0.0, 180.0]]
    """
    cuts = {tuple(stroke[end].tolist()) for stroke in removed for end in (0, -1)}
    tips = [tip for stroke in kept for tip in (stroke[:2], stroke[:-3:-1]) if tuple(tip[0].tolist()) in cuts]
    ends, before = np.reshape(tips, (-1, 2, 2)).swapaxes(0, 1)
    return np.column_stack([ends, angle_of(ends - before)])
