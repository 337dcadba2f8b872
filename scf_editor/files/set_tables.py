"""The tables of a set: its conditions, its elements and its predictions."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from scf_editor.files.access import suffix_of, write_small
from scf_editor.stimuli.cells import cell_text
from scf_editor.stimuli.stimulus import Stimulus

RESULT_COLUMNS = (
    *("pair_id", "pixels_per_degree", "background_value", "shown_background", "shown_contrast", "predicted_strength"),
    *("svg_file", "image_sha256"),
)
"""The columns of a conditions table that are worked out from the others."""

_HEADINGS = {
    "x": "x_px_from_left",
    "y": "y_px_from_top",
    "angle": "angle_deg_anticlockwise_from_right",
    "length": "length_px",
    "width": "width_px",
    "opening": "opening_deg",
    "phase": "phase_deg",
    "arc_length": "arc_length_px",
}


def table_bytes(rows: Sequence[Mapping[str, object]], columns: Iterable[str]) -> bytes:
    """CSV, marked as UTF-8 only if it is not ASCII, because Excel needs the mark and R keeps it in the first name."""
    writer = csv.DictWriter(text := io.StringIO(), [*columns], lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: cell_text(value) for name, value in row.items()} for row in rows)
    return text.getvalue().encode("utf-8" if text.getvalue().isascii() else "utf-8-sig")


def prediction_row(stimulus: Stimulus) -> dict[str, float]:
    prediction = stimulus.prediction
    names = ("strength", "rival_strength", "found_strength", "found_share")
    values = {name: getattr(prediction, name) for name in names} | {"curves": len(prediction.curves)}
    return short(values | dict(stimulus.layout.measures)) | {"sigma": stimulus.sigma, "tau": stimulus.tau}


def short(values: Mapping[str, float | None]) -> dict[str, float]:
    """Measured values to six digits, which is more than they are good for."""
    return {name: float(f"{value:.6g}") for name, value in values.items() if value is not None}


def element_header(names: Iterable[str]) -> str:
    """The first line of a table of elements that have these columns."""
    headings = [_HEADINGS.get(name, name) for name in names]
    return ",".join(["element", *headings, "saliency", "psychopy_x_px", "psychopy_y_px", "psychopy_ori_deg"]) + "\n"


def element_lines(stimulus: Stimulus, names: Iterable[str], prefix: str = "") -> str:
    """A line for each element, with an empty cell for each of `names` that its kind lacks."""
    elements, (height, width) = stimulus.elements, stimulus.design.shape
    as_psychopy = elements["x"] - (width - 1) / 2, (height - 1) / 2 - elements["y"], (90 - elements["angle"]) % 360
    columns = [np.arange(len(elements["x"])), *map(elements.get, names), stimulus.prediction.saliency, *as_psychopy]
    line = ",".join("" if column is None else "%s" for column in columns) + "\n"
    cells = [
        (column.round(6) + 0.0 if column.dtype.kind == "f" else column).tolist()
        for column in columns
        if column is not None
    ]
    return "".join(prefix + line % row for row in zip(*cells, strict=True))


def write_elements(path: Path | str, stimulus: Stimulus) -> None:
    """The elements of one stimulus, as CSV."""
    suffix_of(Path(path), (".csv",))
    write_small(Path(path), element_header(stimulus.elements) + element_lines(stimulus, stimulus.elements))
