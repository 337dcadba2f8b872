"""Curves as JSON, as SVG, or drawn over their image."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from scf_editor.colours import draw_paths
from scf_editor.document import Picture
from scf_editor.files.access import concerning, parse_json, read_small, suffix_of, writing
from scf_editor.files.images import write_picture
from scf_editor.geometry import Curve
from scf_editor.masks import window_of
from scf_editor.pixels import display_rgb
from scf_editor.settings import Record

CURVE_SUFFIXES = (".json", ".svg", ".png")
MAX_CURVES = 20_000


class _CurveRecord(Record):
    points: list[tuple[float, float]]
    confidence: float = 1.0


class _CurvesFile(Record):
    curves: Annotated[list[_CurveRecord], Field(max_length=MAX_CURVES)]


def read_curves(path: Path) -> list[Curve]:
    with concerning(path):
        records = _CurvesFile.checked(parse_json(read_small(path))).curves
        return [Curve(np.array(record.points), record.confidence) for record in records]


def write_curves(path: Path, curves: Sequence[Curve], image: np.ndarray, mask: np.ndarray) -> None:
    suffix = suffix_of(path, CURVE_SUFFIXES)
    height, width = mask.shape
    if suffix == ".png":
        picture, window = display_rgb(image), window_of(mask)
        picture[window][mask[window]] = (96, 96, 104)  # opaque, so that what was masked is not passed on
        draw_paths(picture, [curve.points for curve in curves], max(round(max(height, width) / 800), 1))
        return write_picture(path, Picture(picture))
    text = _as_json(curves, width, height) if suffix == ".json" else _as_svg(curves, width, height)
    with writing(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def _as_json(curves: Sequence[Curve], width: int, height: int) -> str:
    rows = [
        json.dumps({"confidence": round(c.confidence, 6), "sigma": c.sigma, "tau": c.tau, "points": c.points.tolist()})
        for c in curves
    ]
    return f'{{"size": [{width}, {height}], "curves": [\n' + ",\n".join(rows) + "\n]}\n"


def _as_svg(curves: Sequence[Curve], width: int, height: int) -> str:
    # SVG counts from a pixel's corner, and curves from its centre.
    lines = [" ".join(f"{x:.2f},{y:.2f}" for x, y in curve.points + 0.5) for curve in curves]
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"',
        ' fill="none" stroke="black" stroke-linecap="round" stroke-linejoin="round">',
        *(f'<polyline points="{line}"/>' for line in lines),
        "</svg>\n",
    ])  # fmt: skip
