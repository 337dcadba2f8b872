"""Illusory figures. Like all layouts, they are built upright about the origin, from a design in pixels."""

import numpy as np

from scf_editor.errors import InputError
from scf_editor.geometry import direction
from scf_editor.settings.stimuli_figures import AbuttingGratings, Ehrenstein, Kanizsa
from scf_editor.stimuli.layout import Layout, Shapes, bars, both_ways, element_table, in_a_row, two_each
from scf_editor.stimuli.levels import Levels

_STAGGER = 0.7  # how far the lines of an Ehrenstein control slide either way, in inner radii


def kanizsa(design: Kanizsa, levels: Levels) -> Layout:
    count, radius = design.sides, design.support_ratio * design.side_length / 2
    half_step = 180 / count
    bearings = -90 + half_step * (2 * np.arange(count) + 1)  # anticlockwise, from the right end of the lowest side
    sine = np.sin(np.radians(half_step))
    # A shift round the centre moves a disc's two edges off their sides in opposite senses, and keeps the gaps.
    centres = (design.side_length * direction(bearings) + design.misalignment * direction(bearings + 90)) / (2 * sine)
    facing, opening = bearings + (0 if design.control else 180), 180 - 2 * half_step
    if count % 2:
        opening += 2 * design.fat_thin
    else:
        facing = facing - design.fat_thin * (-1) ** np.arange(count)
    if not 0 < opening < 360:
        raise InputError(f"a fat_thin of {design.fat_thin:g} closes the notches")
    edges = facing[:, None] + np.array([-opening, opening]) / 2
    tips = centres[:, None] + radius * direction(edges)
    ink = levels.ink(design)
    return Layout(
        element_table("inducer", centres, facing, 0.0, 2 * radius, opening=opening, luminance=ink),
        np.dstack([tips, edges]).reshape(-1, 3),
        *two_each(count),
        in_a_row(count, closed=True),
        shapes=(Shapes(np.hstack([centres[:, None], tips[:, ::-1]]), (0, 360 - opening, 0), np.full(count, ink)),),
    )


def ehrenstein(design: Ehrenstein, levels: Levels) -> Layout:
    count = design.lines
    bearings, radii = 360 / count * np.arange(count), np.full(count, design.inner_radius)
    nearest = design.line_width / (2 * np.tan(np.pi / count))  # where neighbours touch
    if design.control:
        # Golden-ratio steps put no three neighbours on a smooth curve, and evenly spread radii keep the mean.
        ranks = np.argsort(np.argsort(np.arange(count) * 0.618034 % 1))
        radii = max((1 - _STAGGER) * radii[0], nearest) + 2 * _STAGGER * radii[0] * ranks / (count - 1)
    ends, angles = radii[:, None] * direction(bearings), bearings + design.tilt
    centres, ink = ends + design.line_length / 2 * direction(angles), levels.ink(design)
    if _overlap(centres, angles, design.line_length, design.line_width):
        advice = "lower lines, line_width or tilt, or raise inner_radius"
        raise InputError(f"the {'control' if design.control else 'figure'}'s lines would overlap; {advice}")
    return Layout(
        element_table("line", centres, angles, design.line_length, design.line_width, luminance=ink),
        both_ways(ends, angles + 90),
        *two_each(count),
        in_a_row(count, closed=True),
        shapes=(bars(centres, angles, design.line_length, design.line_width, ink),),
    )


def _overlap(centres: np.ndarray, angles: np.ndarray, length: float, width: float) -> bool:
    """Whether any two equal bars overlap: they do unless a side of one of them separates them."""
    offsets, between = centres - centres[:, None], np.radians(angles - angles[:, None])
    cos, sin = np.abs(np.cos(between)), np.abs(np.sin(between))
    along, aside = (np.abs((offsets * direction(angles + turn)[:, None]).sum(axis=2)) + 1e-9 for turn in (0, 90))
    apart = (2 * along > length * (1 + cos) + width * sin) | (2 * aside > width * (1 + cos) + length * sin)
    return bool(np.triu(~(apart | apart.T), 1).any())


def abutting_gratings(design: AbuttingGratings, levels: Levels) -> Layout:
    count, step = design.lines, design.shift * design.period
    if design.line_width >= design.period:
        raise InputError("the lines would merge; line_width must be less than period")
    if design.line_width > min(step, design.period - step) and (design.misalignment < 0 or design.bow):
        raise InputError("the two gratings' lines would overlap; make them thinner, or bring shift nearer 0.5")
    sides = np.tile([-1, 1], count)  # from the top down, left and right in turn
    y = np.repeat(np.arange(count) - (count - 1) / 2, 2) * design.period + sides * step / 2
    bulge = 1 - (y / y[-1]) ** 2
    border = design.bow * (bulge - bulge.mean())
    inner, outer = border + sides * design.misalignment / 2, sides * (design.line_length + design.misalignment / 2)
    if (sides * (outer - inner)).min() <= 0:
        raise InputError("the bow is deeper than the lines are long")
    ends, lengths, ink = np.column_stack([inner, y]), np.abs(outer - inner), levels.ink(design)
    if design.control:
        # The lines no longer end at the border, so they give the model no keypoints there.
        centres = np.column_stack([np.zeros(count), y.reshape(-1, 2).mean(axis=1)])
        lengths, ends = np.full(count, 2 * design.line_length), ends[:0]
    else:
        centres = np.column_stack([(inner + outer) / 2, y])
    return Layout(
        element_table("line", centres, 0.0, lengths, design.line_width, luminance=ink),
        both_ways(ends, 270),
        *two_each(len(ends)),
        in_a_row(len(ends), closed=False),
        shapes=(bars(centres, 0, lengths, design.line_width, ink),),
    )
