"""The cues of each rule between the neighbouring elements of a display. All are on about one scale."""

import numpy as np

from scf_editor.fields.neighbours import distinct_pairs, nearest_others
from scf_editor.grouping.joints import joints_of
from scf_editor.grouping.points import as_points
from scf_editor.grouping.shapes import TINY, Shapes, continuation, mirrored, side_by_side, size_difference, unit

_NEIGHBOURS = 16
_DETOUR = 1.15  # a third element is between two if the way by it is no longer than this
_WEAKEST = -4.0  # no bend is worse than this log affinity


def element_cues(lines: np.ndarray, shapes: Shapes) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
    """The pairs of neighbours, and their cues. A dot has no direction, so it continues and parallels nothing."""
    first, second = _neighbours(shapes.centre)
    a, b = shapes.at(first), shapes.at(second)
    chord = b.centre - a.centre
    nearest = np.full(len(lines), np.inf)
    np.minimum.at(nearest, np.r_[first, second], np.tile(abs(chord), 2))
    spacing = float(np.median(nearest)) or 1.0
    headings = unit(lines[:, 1] - lines[:, 0])
    leaving, arriving = (h * np.sign((h * chord.conj()).real) for h in (headings[first], headings[second]))
    tilt = np.minimum(abs(a.axis - b.axis) / np.sqrt(2), 1)  # all of it by 45°
    gap = abs(lines[first, :, None] - lines[second, None]).min(axis=(1, 2))
    stroke, tips = joints_of(lines, spacing).strokes(1.5, _WEAKEST / 2)
    in_loop = (tips[stroke, 0] < 0) & (np.bincount(stroke)[stroke] > 2) & (abs(headings) > TINY)
    mouth = (lines.mean(axis=1) - shapes.centre) / shapes.radius * 4  # towards a bent figure's open side
    facing = [np.clip((mouth[end] * unit(way).conj()).real, 0, 1) for end, way in ((first, chord), (second, -chord))]
    cues = {
        "proximity.distance": -4 * np.log(abs(chord) / spacing + 0.05),
        "similarity.shape": -2
        * np.minimum(tilt + abs(a.bulge - b.bulge) + 1.5 * size_difference(a, b, 0.02 * spacing), 1.5),
        "continuity.affinity": np.maximum(continuation(a.centre, leaving, b.centre, -arriving), _WEAKEST) / 2,
        "closure.loop": 2.0 * (in_loop[first] & (stroke[first] == stroke[second])),
        "closure.facing": 4 * facing[0] * facing[1],
        "parallelism.pair": 4 * side_by_side(a, b) * np.exp(-3 * abs(a.bulge - b.bulge)),
        "symmetry.pair": 2 * mirrored(a, b, 0.02 * spacing),
        "connectedness.gap": 2 * np.exp(-gap / (0.1 * spacing)),
    }
    return first, second, cues


def _neighbours(centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pairs that are near each other, with nothing between them."""
    nearest = nearest_others(as_points(centres), _NEIGHBOURS)[1]
    first, second = distinct_pairs(np.arange(len(centres))[:, None], nearest)
    others = centres[nearest[:, : _NEIGHBOURS - 1]]
    direct, clear = abs(centres[first] - centres[second]), np.ones(len(first), bool)
    for near, far in ((first, second), (second, first)):
        legs = abs(others[near] - centres[near, None]), abs(others[near] - centres[far, None])
        between = (np.maximum(*legs) < 0.9 * direct[:, None]) & (legs[0] + legs[1] < _DETOUR * direct[:, None])
        clear &= ~between.any(axis=1)
    return first[clear], second[clear]
