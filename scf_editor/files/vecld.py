"""vecLD: the line drawings of the MLV toolbox, in MATLAB files."""

import io
import warnings
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from scf_editor.drawings.strokes import Drawing, without_repeats
from scf_editor.errors import InputError
from scf_editor.files.access import read_small
from scf_editor.geometry import MAX_COORDINATE
from scf_editor.pixels import as_shape

_PEN = 1 / 500  # of the longer side; the format states no width


def vecld_records(path: Path) -> list[Any]:
    """The structures with `contours` in a file, whatever its variables are called."""
    from scipy.io.matlab import MatReadError, loadmat

    data = read_small(path, 256 * 2**20)
    try:
        with warnings.catch_warnings(action="ignore"):
            variables = loadmat(io.BytesIO(data), struct_as_record=False)
    except NotImplementedError:
        raise InputError("MATLAB's version 7.3 files cannot be read; save it with the option -v7") from None
    except (MatReadError, ValueError, TypeError, IndexError, OSError, zlib.error):
        raise InputError("this is not a MATLAB file, or it is damaged") from None
    if not (records := [record for value in variables.values() for record in _records_in(value)]):
        raise InputError("the file holds no vecLD drawing: a structure with contours and imsize")
    return records


def vecld_name(record: Any) -> str:
    """The name of the image that was traced, or nothing."""
    names = np.ravel(getattr(record, "originalImage", ()))
    return str(names[0]) if len(names) and names.dtype.kind == "U" else ""


def vecld_drawing(record: Any) -> Drawing:
    try:
        width, height = np.ravel(record.imsize)[:2].astype(float).tolist()
        shape = round(height), round(width)
        contours = record.contours.ravel() if record.contours.dtype == object else [record.contours]
        tables = [np.asarray(rows, float)[:, :4].reshape(len(rows), 4) for rows in contours if np.size(rows)]
    except (AttributeError, ValueError, TypeError, IndexError, OverflowError):
        raise InputError("a drawing needs imsize as (width, height) and contours as rows of (x1, y1, x2, y2)") from None
    if not all((np.abs(table) <= MAX_COORDINATE).all() for table in tables):
        raise InputError(f"a drawing's coordinates must be numbers within ±{MAX_COORDINATE:,.0f}")
    # MATLAB counts pixels from 1.
    strokes = [stroke for table in tables for stroke in _polylines(table - 1) if len(stroke) > 1]
    return Drawing(strokes, as_shape(shape), max(_PEN * max(shape), 1.0))


def _records_in(value: Any) -> Iterator[Any]:
    if hasattr(value, "contours"):
        yield value
    elif isinstance(value, np.ndarray) and value.dtype == object:
        for item in value.ravel(order="F"):
            yield from _records_in(item)


def _polylines(segments: np.ndarray) -> list[np.ndarray]:
    """One for each run of segments that follow on from each other."""
    breaks = np.flatnonzero((np.abs(segments[1:, :2] - segments[:-1, 2:]) > 1e-6).any(axis=1)) + 1
    return [without_repeats(np.vstack([run[0, :2], run[:, 2:]])) for run in np.split(segments, breaks)]
