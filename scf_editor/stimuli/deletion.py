"""Line drawings as stimuli: scaled to size, and with part of their contour taken out."""

from collections.abc import Sequence

import numpy as np

from scf_editor.drawings.deletion import Kept, cut_keypoints, delete_contours
from scf_editor.drawings.strokes import Drawing, ink_length, without_repeats
from scf_editor.errors import InputError
from scf_editor.geometry import angle_of, arc_lengths, as_keypoints
from scf_editor.settings.stimuli_figures import ContourDeletion
from scf_editor.stimuli.layout import Layout, Strokes, element_table
from scf_editor.stimuli.levels import Levels

_CONTROLS: dict[Kept, Kept] = {"junctions": "middles", "middles": "junctions", "random": "random"}


def fitted(drawing: Drawing, size: float) -> list[np.ndarray]:
    """The strokes about the origin, with the longer side of their box `size` long."""
    strokes = [line for stroke in drawing.strokes if len(line := without_repeats(np.asarray(stroke, float))) > 1]
    if not strokes:
        raise InputError("the drawing has no lines")
    points = np.vstack(strokes)
    low, high = points.min(axis=0), points.max(axis=0)
    return [(stroke - (low + high) / 2) * (size / (high - low).max()) for stroke in strokes]


def contour_deletion(design: ContourDeletion, levels: Levels, strokes: Sequence[np.ndarray]) -> Layout:
    keep = _CONTROLS[design.keep] if design.control else design.keep
    kept, removed = delete_contours(strokes, keep, design.share_deleted, 2 * design.seed + design.control)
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
        measures={"ink_length_px": ink_length(kept)},
    )
