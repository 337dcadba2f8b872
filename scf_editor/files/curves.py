"""Curves as JSON, as SVG, or drawn over their image."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from scf_editor.colours import draw_paths
from scf_editor.errors import InputError, naming
from scf_editor.files.access import concerning, read_small, suffix_of, write_small
from scf_editor.files.images import write_picture
from scf_editor.files.markup import svg_text
from scf_editor.files.records import TypedRecord, json_content
from scf_editor.geometry import Curve
from scf_editor.masks import window_of
from scf_editor.pictures import Picture
from scf_editor.pixels import display_rgb

CURVE_SUFFIXES = (".json", ".svg", ".png")
MAX_CURVES = 20_000
_MAX_VALUES = 4_000_000
_HOLE_COLOUR = (88, 88, 98)  # opaque, so that what was masked is not passed on


class _CurveRecord(TypedRecord):
    points: Annotated[list[tuple[float, float]], Field(fail_fast=True)]
    confidence: float = 1.0


class _CurvesFile(TypedRecord):
    curves: Annotated[list[_CurveRecord], Field(max_length=MAX_CURVES, fail_fast=True)]
    size: tuple[int, int] | None = None


def read_curves(path: Path, shape: tuple[int, ...] | None = None) -> list[Curve]:
    """From JSON or SVG. Given an image's shape, curves that state another size are refused."""
    with concerning(path):
        curves, size = _from_svg(path) if path.suffix.lower() == ".svg" else _from_json(read_small(path))
        if shape and size and size != (shape[1], shape[0]):
            raise InputError(f"the curves are for a {size[0]} x {size[1]} image, not for {shape[1]} x {shape[0]}")
        return curves


def _from_json(data: bytes) -> tuple[list[Curve], tuple[int, int] | None]:
    _check_count(data.count(b'"points"'))  # far quicker than parsing
    content, curves = _CurvesFile.checked(json_content(data, _MAX_VALUES)), []
    for index, record in enumerate(content.curves):
        with naming(f"curves[{index}]"):
            curves.append(Curve(np.array(record.points), record.confidence))
    return curves, content.size


def _from_svg(path: Path) -> tuple[list[Curve], tuple[int, int]]:
    from scf_editor.drawings.painting import marks_drawing
    from scf_editor.files.svg import read_svg

    marks, shape = read_svg(path, unwanted=["images"])  # the photo, laid under the lines
    # Over a dark photo, a guide may well be drawn in the white of the page.
    strokes = marks_drawing([mark._replace(colour=(0, 0, 0, 1.0)) for mark in marks], shape).strokes
    _check_count(len(strokes))
    return [Curve(stroke) for stroke in strokes], shape[::-1]


def _check_count(count: int) -> None:
    if count > MAX_CURVES:
        raise InputError(f"{count:,} curves are more than the limit of {MAX_CURVES:,}")


def write_curves(
    path: Path, curves: Sequence[Curve], image: np.ndarray, mask: np.ndarray, profile: bytes = b""
) -> None:
    """The image, with its colour `profile`, and the mask show only in a .png."""
    suffix = suffix_of(path, CURVE_SUFFIXES)
    height, width = mask.shape
    if suffix == ".png":
        picture, window = display_rgb(image), window_of(mask)
        picture[window][mask[window]] = _HOLE_COLOUR
        draw_paths(picture, [curve.points for curve in curves], _stroke_width(width, height))
        return write_picture(path, Picture(picture, profile))
    text = _as_json(curves, width, height) if suffix == ".json" else _as_svg(curves, width, height)
    write_small(path, text)


def _stroke_width(width: int, height: int) -> int:
    """Thick enough to see with the whole image on a screen."""
    return 1 + round(max(width, height) / 700)


def _as_json(curves: Sequence[Curve], width: int, height: int) -> str:
    rows = [
        json.dumps({"confidence": round(c.confidence, 6), "sigma": c.sigma, "tau": c.tau, "points": c.points.tolist()})
        for c in curves
    ]
    return f'{{"size": [{width}, {height}], "curves": [\n' + ",\n".join(rows) + "\n]}\n"


def _as_svg(curves: Sequence[Curve], width: int, height: int) -> str:
    lines = [" ".join(f"{x:.2f},{y:.2f}" for x, y in curve.points + 0.5) for curve in curves]
    pen = f'stroke="black" stroke-width="{_stroke_width(width, height)}" stroke-linecap="round" stroke-linejoin="round"'
    return svg_text((height, width), f'fill="none" {pen}', (f'<polyline points="{line}"/>' for line in lines))
