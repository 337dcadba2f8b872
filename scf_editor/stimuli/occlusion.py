"""A convex shape whose middle is hidden by an upright bar."""

import numpy as np

from scf_editor.errors import InputError
from scf_editor.geometry import angle_of, direction
from scf_editor.settings.stimuli_figures import Occlusion
from scf_editor.stimuli.layout import Layout, Shapes, bars, element_table, turned, two_each
from scf_editor.stimuli.levels import Levels

_SQUARE = np.array([(0.5, 0.5), (0.5, -0.5), (-0.5, -0.5), (-0.5, 0.5)])
_POLYGONS = {"square": _SQUARE, "rod": _SQUARE * (1, 0.2), "triangle": direction([330, 90, 210]) / np.sqrt(3)}


def occlusion(design: Occlusion, levels: Levels) -> Layout:
    ink, edge = levels.ink(design), design.occluder_width / 2
    shapes, keypoints, centres = [], [], []
    for side, half_turn in ((1, 0), (-1, 180)):
        corners, sweeps, headings = _right_part(design, design.figure_rotation - half_turn)
        corners = corners - (0, design.misalignment / 2)
        if np.abs(corners[[0, -1], 1]).max() > design.occluder_length / 2:
            raise InputError("the occluder is too short to cover the shape; raise occluder_length")
        outline = Shapes(corners[None], sweeps, np.full(1, ink)).polygons()[0]
        centre = (outline.min(axis=0) + outline.max(axis=0)) / 2
        if design.control:
            corners, headings = 2 * centre - corners, headings + 180
        shapes.append(Shapes(side * corners[None], sweeps, np.full(1, ink)))
        keypoints.append(np.column_stack([side * corners[[0, -1]], headings + half_turn]))
        centres.append(side * centre)
    shade = levels.shown(design.occluder_luminance)
    elements = element_table(
        ["part", "part", "occluder"],
        np.vstack([*centres, (0, 0)]),
        np.array([180.0 * design.control, 180.0 * (not design.control), 90]),
        [0, 0, design.occluder_length],
        [2 * (centres[0][0] - edge), 2 * (-centres[1][0] - edge), design.occluder_width],
        luminance=[ink, ink, shade],
    )
    shapes.append(bars(np.zeros((1, 2)), 90, design.occluder_length, design.occluder_width, shade))
    return Layout(elements, np.vstack(keypoints), *two_each(2), np.array([(0, 3), (1, 2)]), shapes=tuple(shapes))


def _right_part(design: Occlusion, rotation: float) -> tuple[np.ndarray, tuple[float, ...], np.ndarray]:
    """The corners and sweeps of what shows right of the bar, from its lower cut anticlockwise to its upper one, and
    the headings with which the outline goes under the bar at those two."""
    edge = design.occluder_width / 2
    if design.figure == "disc":
        reach = design.figure_size / 2
    else:
        polygon = turned(_POLYGONS[design.figure] * design.figure_size, rotation)
        reach = polygon[:, 0].max()
    if reach <= edge + 1e-6:
        raise InputError("the shape must show on both sides of the occluder; lower occluder_width")
    if design.figure == "disc":
        half = float(np.degrees(np.arccos(edge / reach)))
        return reach * direction([-half, half]), (2 * half, 0), np.array([-half - 90, half + 90])
    shows = polygon[:, 0] > edge + 1e-6
    first = int(np.flatnonzero(shows & ~np.roll(shows, 1))[0])
    run = polygon[np.arange(first - 1, first + shows.sum() + 1) % len(polygon)]
    inward = run[[0, -1]] - run[[1, -2]]
    run[[0, -1]] = run[[1, -2]] + inward * ((edge - run[[1, -2], 0]) / inward[:, 0])[:, None]
    return run, (0,) * len(run), angle_of(inward)
