"""vecLD: the line drawings of the MLV toolbox, in MATLAB files."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from scf_editor.drawings.strokes import MAX_POINTS, MAX_STROKES, Drawing, without_repeats
from scf_editor.errors import InputError
from scf_editor.files.access import read_small
from scf_editor.files.matfiles import MAX_MAT_BYTES, MatFile, Structure
from scf_editor.geometry import MAX_COORDINATE
from scf_editor.pixels import as_shape

_PEN = 1 / 500  # of the longer side; the format states no width


def vecld_records(path: Path) -> list[Structure]:
    """The structures with `contours` in a file, whatever its variables are called."""
    variables = MatFile(read_small(path, MAX_MAT_BYTES)).variables
    if not (records := [record for value in variables for record in _records_in(value)]):
        raise InputError("the file holds no vecLD drawing: a structure with contours and imsize")
    return records


def vecld_name(record: Structure) -> str:
    """The name of the image that was traced, or nothing."""
    names = np.ravel(getattr(record, "originalImage", ()))
    return str(names[0])[:255] if len(names) and names.dtype.kind == "U" else ""


def vecld_drawing(record: Structure) -> Drawing:
    contours = record.contours.ravel() if record.contours.dtype == object else [record.contours]
    _check_counts(len(contours), sum(len(rows) for rows in contours if isinstance(rows, np.ndarray) and rows.ndim))
    try:
        width, height = np.ravel(record.imsize)[:2].astype(float).tolist()
        shape = round(height), round(width)
        with np.errstate(all="ignore"):
            tables = [rows[:, :4].reshape(len(rows), 4).astype(float) for rows in contours if rows.size]
    except (AttributeError, ValueError, TypeError, IndexError, OverflowError):
        raise InputError("a drawing needs imsize as (width, height) and contours as rows of (x1, y1, x2, y2)") from None
    if not all((np.abs(table) <= MAX_COORDINATE).all() for table in tables):
        raise InputError(f"a drawing's coordinates must be numbers within ±{MAX_COORDINATE:,.0f}")
    # A stroke is a run of segments that follow on from each other.
    breaks = [np.flatnonzero((np.abs(table[1:, :2] - table[:-1, 2:]) > 1e-6).any(axis=1)) + 1 for table in tables]
    _check_counts(sum(map(len, breaks)) + len(tables), 0)
    runs = [run for table, places in zip(tables, breaks, strict=True) for run in np.split(table, places)]
    strokes = [without_repeats(np.vstack([run[0, :2], run[:, 2:]]) - 1) for run in runs]  # MATLAB counts from 1
    return Drawing([stroke for stroke in strokes if len(stroke) > 1], as_shape(shape), max(_PEN * max(shape), 1.0))


def _check_counts(strokes: int, points: int) -> None:
    if strokes > MAX_STROKES or points > MAX_POINTS:
        raise InputError(f"the drawing has more than the limit of {MAX_STROKES:,} strokes or {MAX_POINTS:,} points")


def _records_in(value: np.ndarray | Structure) -> Iterator[Structure]:
    if isinstance(value, Structure):
        if "contours" in value:
            yield value
    elif value.dtype == object:
        for item in value.ravel(order="F"):
            yield from _records_in(item)
