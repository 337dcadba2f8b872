"""Line drawings as stimuli: scaled to size, and with part of their contour taken out."""

from collections.abc import Sequence

import numpy as np

from scf_editor.drawings.deletion import Kept, cut_keypoints, delete_contours
from scf_editor.drawings.strokes import Drawing, ink_length, without_repeats
from scf_editor.errors import InputError
from scf_editor.geometry import angle_of, arc_lengths, as_keypoints
from scf_editor.settings.stimuli_figures import ContourDeletion
from scf_editor.stimuli.layout import Layout, Strokes, element_table, turned
from scf_editor.stimuli.levels import Levels
from scf_editor.stimuli.raster import add_strokes

_CONTROLS: dict[Kept, Kept] = {"junctions": "middles", "middles": "junctions", "random": "random"}
_INK_TOLERANCE, _MOST_STEPS = 0.002, 6


def fitted(drawing: Drawing, size: float) -> list[np.ndarray]:
    """The strokes about the origin, with the longer side of their box `size` long."""
    strokes = [line for stroke in drawing.strokes if len(line := without_repeats(np.asarray(stroke, float))) > 1]
    if not strokes:
        raise InputError("the drawing has no lines")
    points = np.vstack(strokes)
    low, high = points.min(axis=0), points.max(axis=0)
    return [(stroke - (low + high) / 2) * (size / (high - low).max()) for stroke in strokes]


def contour_deletion(design: ContourDeletion, levels: Levels, strokes: Sequence[np.ndarray]) -> Layout:
    if design.line_width > design.drawing_size:
        raise InputError("the lines are wider than the drawing; lower line_width")
    kept, removed, inked = _split(design, strokes)
    keypoints = as_keypoints(cut_keypoints(kept, removed))
    index = {(x, y): i for i, (x, y, _) in enumerate(keypoints.tolist())}

    def at_ends(lines: Sequence[np.ndarray]) -> np.ndarray:
        found = [index.get(tuple(line[end].tolist()), -1) for line in lines for end in (0, -1)]
        return np.array(found, np.intp).reshape(-1, 2)

    tips, gaps = at_ends(kept), at_ends(removed)
    owners, through = np.zeros(len(keypoints), np.intp), np.full(len(keypoints), -1)
    owners[tips[tips >= 0]], through[tips[tips >= 0]] = np.nonzero(tips >= 0)[0], tips[:, ::-1][tips >= 0]
    starts, ends = np.array([line[[0, -1]] for line in kept]).swapaxes(0, 1)
    ink, lengths = float(levels.ink(design)), [arc_lengths(line)[-1] for line in kept]
    elements = element_table(
        "fragment",
        (starts + ends) / 2,
        angle_of(ends - starts),
        np.hypot(*(ends - starts).T),
        design.line_width,
        luminance=ink,
        arc_length=lengths,
    )
    return Layout(
        elements,
        keypoints,
        owners,
        through,
        gaps[(gaps >= 0).all(axis=1)],
        strokes=Strokes(kept, design.line_width, ink),
        measures={"ink_length_px": ink_length(kept), "ink_share": inked},
    )


def _split(design: ContourDeletion, strokes: Sequence[np.ndarray]) -> tuple[list[np.ndarray], list[np.ndarray], float]:
    """The strokes kept and removed, and the share of the whole drawing's ink that is kept."""
    keep = _CONTROLS[design.keep] if design.control else design.keep
    whole, wanted = _inked_area(strokes, design), 1 - design.share_deleted
    length, before = wanted, (0.0, 0.0)
    for _ in range(_MOST_STEPS):
        kept, removed = delete_contours(strokes, keep, 1 - length, 2 * design.seed + design.control)
        inked = _inked_area(kept, design) / whole
        if design.equal == "length" or abs(inked - wanted) < _INK_TOLERANCE * wanted or inked == before[1]:
            break
        slope = max((inked - before[1]) / (length - before[0]), 0.2)
        before, length = (length, inked), min(max(length + (wanted - inked) / slope, length / 2), (1 + length) / 2)
    return kept, removed, inked


def _inked_area(strokes: Sequence[np.ndarray], design: ContourDeletion) -> float:
    """In the pixels of a small sketch. It is drawn askew, so that level lines do not all round the same way."""
    scale = min(max(1 / design.line_width, 100 / design.drawing_size), 1000 / design.drawing_size)
    side = int(scale * (1.5 * design.drawing_size + design.line_width)) + 4
    sketch = Strokes([turned(line * scale, 31) + side / 2 for line in strokes], design.line_width * scale, 1)
    band = np.zeros((side, side))
    add_strokes(band, 0, sketch.segments(), sketch.width / 2, 1.0)
    return max(float(band.sum()), 1e-9)
