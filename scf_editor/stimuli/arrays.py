"""Lattices of dots and of lines, whose rows and columns compete."""

import numpy as np

from scf_editor.errors import InputError
from scf_editor.geometry import direction
from scf_editor.settings.stimuli_arrays import DotLattice, SegmentArray
from scf_editor.settings.stimuli_base import MAX_ELEMENTS
from scf_editor.stimuli.layout import Layout, Shapes, bars, both_ways, element_table, shuffled, stream, two_each
from scf_editor.stimuli.levels import Levels

_JITTER, _FEATURES, _TURNS = range(3)


def dot_lattice(design: DotLattice, levels: Levels) -> Layout:
    axes, radius = direction([0, design.lattice_angle]), design.aperture / 2
    basis = axes * design.spacing * np.array([[1], [design.aspect_ratio]])
    cell = abs(np.linalg.det(basis))
    _check_count(int(np.pi * radius**2 / cell))
    cells, distances = _lattice(basis, radius)
    if (count := int((distances <= radius + 1e-9).sum())) < 5 or not np.ptp(cells[:count], axis=0).all():
        raise InputError("the aperture is too small to hold rows and columns of dots")
    differs = cells[:count, 0] % 2 == 1
    if design.control:
        basis = basis * np.sqrt(design.aspect_ratio) ** np.array([[1], [-1]])
        cells = _lattice(basis, radius)[0]
        differs = shuffled(differs, stream(design.seed, _FEATURES))
    cells = cells[:count]
    widths = design.dot_diameter * np.where(differs, design.size_ratio, 1)
    if widths.max() + 2 * abs(design.position_jitter) > np.hypot(*(cells[1] @ basis)):
        raise InputError("the dots could overlap; lower dot_diameter or position_jitter, or raise spacing")
    shares, bearings = stream(design.seed, _JITTER).random((2, count))
    centres = cells @ basis + design.position_jitter * np.sqrt(shares)[:, None] * direction(360 * bearings)
    inks = levels.ink(design, np.where(differs, design.contrast_ratio, 1))
    # A dot has no direction of its own, so it offers the model both of the lattice's.
    keypoints = both_ways(np.repeat(centres, 2, axis=0), np.tile([0, design.lattice_angle], count))
    column, row = (cells - cells.min(axis=0)).T
    return Layout(
        element_table("dot", centres, 0.0, 0.0, widths, luminance=inks, row=row.max() - row, column=column),
        keypoints,
        np.arange(4 * count) // 4,
        np.arange(4 * count) ^ 1,
        4 * _neighbours(cells, (1, 0)) + (0, 1),
        4 * _neighbours(cells, (0, 1)) + (2, 3),
        shapes=(Shapes(centres[:, None] + widths[:, None, None] * [(0.5, 0), (-0.5, 0)], (180, 180), inks),),
    )


def segment_array(design: SegmentArray, levels: Levels) -> Layout:
    _check_count(count := design.rows * design.columns)
    row, column = np.divmod(np.arange(count), design.columns)
    cells = np.column_stack([column, row])
    centres = (cells - cells[-1] / 2) * (design.column_spacing, design.row_spacing)
    differs = (column if design.alternate == "columns" else row) % 2 == 1
    jitter = design.orientation_jitter * (2 * stream(design.seed, _JITTER).random(count) - 1)
    angles = design.line_angle + design.angle_difference * differs + jitter
    if design.control:
        differs = shuffled(differs, stream(design.seed, _FEATURES))
        angles = 180 * stream(design.seed, _TURNS).random(count)
    lengths = design.line_length * np.where(differs, design.size_ratio, 1)
    if np.hypot(lengths.max(), design.line_width) > min(design.row_spacing, design.column_spacing):
        raise InputError("the lines could touch, here or in the control; make them shorter than both spacings")
    inks = levels.ink(design, np.where(differs, design.contrast_ratio, 1))

    def facing_ends(step: tuple[int, int]) -> np.ndarray:
        backward = direction(angles) @ step < -1e-9
        neighbours = _neighbours(cells, step)
        return 2 * neighbours + (backward[neighbours] ^ np.array([False, True]))

    return Layout(
        element_table("line", centres, angles, lengths, design.line_width, luminance=inks, row=row, column=column),
        both_ways(centres, angles, lengths / 2),
        *two_each(count),
        facing_ends((1, 0)),
        facing_ends((0, 1)),
        shapes=(bars(centres, angles, lengths, design.line_width, inks),),
    )


def _check_count(count: int) -> None:
    if count > MAX_ELEMENTS:
        raise InputError(f"{count:,} elements are more than the limit of {MAX_ELEMENTS:,}")


def _lattice(basis: np.ndarray, radius: float) -> tuple[np.ndarray, np.ndarray]:
    """The (column, row) of the points out to a little past `radius`, nearest first, and their distances."""
    spans = (radius * np.hypot(*np.linalg.inv(basis))).astype(int) + 2
    cells = np.mgrid[-spans[0] : spans[0] + 1, -spans[1] : spans[1] + 1].reshape(2, -1).T
    distances = np.hypot(*(cells @ basis).T)
    order = np.argsort(distances.round(6), kind="stable")
    return cells[order], distances[order]


def _neighbours(cells: np.ndarray, step: tuple[int, int]) -> np.ndarray:
    """P x 2 indices of the cells that lie a step apart."""
    index = {(column, row): i for i, (column, row) in enumerate(cells.tolist())}
    pairs = [(i, index.get((column + step[0], row + step[1]))) for (column, row), i in index.items()]
    return np.array([pair for pair in pairs if pair[1] is not None], np.intp).reshape(-1, 2)
