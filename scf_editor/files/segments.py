"""Segments and their groups as JSON, as SVG, or as a picture."""

import json
import unicodedata
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import cv2
import numpy as np
from pydantic import BeforeValidator, Field

from scf_editor.colours import GROUP_COLOURS
from scf_editor.errors import InputError
from scf_editor.files.access import concerning, read_small, suffix_of, write_small
from scf_editor.files.curves import CURVE_SUFFIXES
from scf_editor.files.images import write_picture
from scf_editor.files.markup import svg_text
from scf_editor.files.records import TypedRecord, json_content
from scf_editor.geometry import MAX_SEGMENTS
from scf_editor.lines import FREE, Lines
from scf_editor.pictures import Picture
from scf_editor.pixels import check_size, display_rgb
from scf_editor.settings.grouping import Material
from scf_editor.wording import counted

SEGMENTS_SUFFIX = ".json"
_MAX_BYTES, _MAX_VALUES = 16 * 2**20, 20 * MAX_SEGMENTS
_PAGE, _PAGE_MARGIN = 800, 40
_USUAL_SIDES = 64, 8000


def _flattened(row: Any) -> Any:
    """OpenCV gives [[x1, y1, x2, y2]], and others [[x1, y1], [x2, y2]]."""
    nested = isinstance(row, list) and all(isinstance(part, list) for part in row)
    return [value for part in row for value in part] if nested else row


def _not_too_many(rows: Any) -> Any:
    """pydantic's own limit applies only once it has validated that many."""
    if isinstance(rows, list) and len(rows) > MAX_SEGMENTS:
        raise ValueError(f"{len(rows):,} are more than the limit of {MAX_SEGMENTS:,}")
    return rows


def _label_name(label: Any) -> str:
    """Empty for none. "Wing " is "wing", and "2" is 2."""
    if isinstance(label, list | dict):
        raise ValueError("a label must be a number or a name")
    name = unicodedata.normalize("NFKC", "" if label is None else str(label)).strip().casefold()
    try:
        return repr(float(name) + 0.0) if float(name) >= 0 else ""  # pandas writes NaN for none
    except ValueError:
        return name


_Segment = Annotated[tuple[float, float, float, float], BeforeValidator(_flattened)]
_Label = Annotated[str, BeforeValidator(_label_name)]
_Side = Annotated[int, Field(gt=0, le=2**31)]


class _SegmentsFile(TypedRecord):
    segments: Annotated[list[_Segment], Field(fail_fast=True), BeforeValidator(_not_too_many)]
    size: tuple[_Side, _Side] | None = None
    labels: Annotated[list[_Label], Field(fail_fast=True), BeforeValidator(_not_too_many)] = []
    material: Material | None = None


class Page(NamedTuple):
    """Lines, and the (height, width) of what they are on, if that is known."""

    lines: Lines
    shape: tuple[int, int] | None

    def fitted(self) -> tuple[np.ndarray, tuple[int, int]]:
        """Segments in pixels and a shape that holds them: their own, unless that would be no picture to look at."""
        points = self.lines.segments.reshape(-1, 2)
        low, high = (points.min(axis=0), points.max(axis=0)) if len(points) else (np.zeros(2), np.zeros(2))
        width, height = (
            self.shape[::-1] if self.shape else (high + np.minimum(low, _PAGE_MARGIN) + 1).astype(int).tolist()
        )
        if (
            (self.shape or low.min() >= 0)
            and _USUAL_SIDES[0] <= max(width, height)
            and (self.shape or max(high) <= _USUAL_SIDES[1])
        ):
            check_size(height, width)
            return self.lines.segments, (height, width)
        points = (points - low) * (_PAGE - 2 * _PAGE_MARGIN) / ((high - low).max() or 1) + _PAGE_MARGIN
        width, height = (points.max(axis=0, initial=_PAGE_MARGIN) + _PAGE_MARGIN).round().astype(int).tolist()
        return points.reshape(-1, 4), (height, width)


def read_segments(path: Path, labelled: bool = True) -> Page:
    """Labels may be numbers or names; null, or a negative number, is none. Unless `labelled`, they are not read."""
    with concerning(path):
        data = json_content(read_small(path, _MAX_BYTES), _MAX_VALUES)
        data = {"segments": data} if isinstance(data, list) else data
        if isinstance(data, dict) and not labelled:
            data = {name: value for name, value in data.items() if name.lower() != "labels"}
        content = _SegmentsFile.checked(data)
        if content.labels and len(content.labels) != len(content.segments):
            counts = counted(len(content.labels), "label"), counted(len(content.segments), "segment")
            raise InputError(f"it has {counts[0]} for {counts[1]}")
        numbers: dict[str, int] = {}
        truth = [numbers.setdefault(name, len(numbers)) if name else FREE for name in content.labels] or None
        lines = Lines.of(content.segments, content.material, truth)
    return Page(lines, (content.size[1], content.size[0]) if content.size else None)


def write_groups(
    path: Path, page: Page, labels: np.ndarray, photo: np.ndarray | None = None, colours: np.ndarray | None = None
) -> None:
    """A photo shows, faded, only in a .png. `colours` index GROUP_COLOURS for each segment; else the labels do."""
    inks = [GROUP_COLOURS[index % len(GROUP_COLOURS)] for index in (labels if colours is None else colours)]
    suffix, (segments, (height, width)) = suffix_of(path, CURVE_SUFFIXES), page.fitted()
    pen = max(width, height, 400) / 300
    if suffix == ".png":
        picture = np.full((height, width, 3), 255, np.uint8) if photo is None else display_rgb(photo) // 4 + 191
        for (x1, y1, x2, y2), ink in zip(np.rint(segments * 16).astype(int).tolist(), inks, strict=True):
            thickness = round(pen * (3 if (x1, y1) == (x2, y2) else 1.2))
            cv2.line(picture, (x1, y1), (x2, y2), ink, thickness, cv2.LINE_AA, 4)
        return write_picture(path, Picture(picture))
    if suffix == ".json":
        content = {"size": page.shape and page.shape[::-1], "material": page.lines.material}
        content |= {"segments": page.lines.segments.tolist(), "labels": labels.tolist()}
        text = json.dumps({name: value for name, value in content.items() if value is not None}) + "\n"
    else:
        text = _as_svg(segments + 0.5, labels, dict(zip(labels.tolist(), inks, strict=True)), (height, width), pen)
    write_small(path, text)


def _as_svg(
    segments: np.ndarray, labels: np.ndarray, inks: dict[int, tuple[int, int, int]], shape: tuple[int, int], pen: float
) -> str:
    groups: dict[int, list[str]] = {label: [] for label in np.unique(labels).tolist()}
    for (x1, y1, x2, y2), label in zip(segments.tolist(), labels.tolist(), strict=True):
        dot = f' stroke-width="{3 * pen:.3g}"' if (x1, y1) == (x2, y2) else ""
        groups[label].append(f'<line x1="{x1:.2f}" y1="{y1:.2f}" x2="{x2:.2f}" y2="{y2:.2f}"{dot}/>')
    parts = [
        f'<g id="group-{label}" stroke="#{bytes(inks[label]).hex()}">{"".join(rows)}</g>'
        for label, rows in groups.items()
    ]
    return svg_text(shape, f'stroke-width="{pen:.3g}" stroke-linecap="round"', parts)
