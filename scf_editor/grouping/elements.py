"""The cues of each rule between the neighbouring elements of a display. All are on about one scale."""

import numpy as np

from scf_editor.grouping.joints import joints_of
from scf_editor.grouping.layout import nearest_others
from scf_editor.grouping.shapes import TINY, Shapes, continuation, mirrored, side_by_side, size_difference, unit

_NEIGHBOURS = 8
_WEAKEST = -4.0  # no bend is worse than this log affinity


def element_cues(lines: np.ndarray) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
    """The pairs of neighbours, and their cues. A dot has no direction, so it continues and parallels nothing."""
    shapes = Shapes.of(lines, np.arange(len(lines)))
    first, second = nearest_others(shapes.centre, _NEIGHBOURS)
    a, b = shapes.at(first), shapes.at(second)
    chord = b.centre - a.centre
    nearest = np.full(len(lines), np.inf)
    np.minimum.at(nearest, np.r_[first, second], np.tile(abs(chord), 2))
    spacing = float(np.median(nearest)) or 1.0
    headings = unit(lines[:, 1] - lines[:, 0])
    leaving, arriving = (h * np.sign((h * chord.conj()).real) for h in (headings[first], headings[second]))
    tilt = np.minimum(abs(a.axis - b.axis) / np.sqrt(2), 1)  # all of it by 45°
    gap = abs(lines[first, :, None] - lines[second, None]).min(axis=(1, 2))
    stroke, loose = joints_of(lines, spacing).strokes(1.5)
    in_loop = np.bincount(stroke.repeat(2), loose)[stroke] == 0
    in_loop &= (np.bincount(stroke)[stroke] > 2) & (abs(headings) > TINY)
    cues = {
        "proximity.distance": -4 * np.log(abs(chord) / spacing + 0.05),
        "similarity.shape": -2 * np.minimum(tilt + 1.5 * size_difference(a, b, 0.02 * spacing), 1.5),
        "continuity.affinity": np.maximum(continuation(a.centre, leaving, b.centre, -arriving), _WEAKEST) / 2,
        "closure.loop": 2.0 * (in_loop[first] & (stroke[first] == stroke[second])),
        "parallelism.pair": 4 * side_by_side(a, b),
        "symmetry.pair": 2 * mirrored(a, b, 0.02 * spacing),
        "connectedness.gap": 2 * np.exp(-gap / (0.1 * spacing)),
    }
    return first, second, cues
