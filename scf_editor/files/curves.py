"""Curves as JSON, as SVG, or drawn over their image."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from scf_editor.colours import draw_paths
from scf_editor.document import Picture
from scf_editor.errors import InputError
from scf_editor.files.access import concerning, parse_json, read_small, suffix_of, write_small
from scf_editor.files.images import write_picture
from scf_editor.files.markup import svg_text
from scf_editor.files.records import TypedRecord
from scf_editor.geometry import Curve
from scf_editor.masks import window_of
from scf_editor.pixels import display_rgb

CURVE_SUFFIXES = (".json", ".svg", ".png")
MAX_CURVES = 20_000
_HOLE_COLOUR = (88, 88, 98)  # opaque, so that what was masked is not passed on


class _CurveRecord(TypedRecord):
    points: list[tuple[float, float]]
    confidence: float = 1.0


class _CurvesFile(TypedRecord):
    curves: list[_CurveRecord]
    size: tuple[int, int] | None = None


def read_curves(path: Path, shape: tuple[int, ...] | None = None) -> list[Curve]:
    """Given an image's shape, curves that state another size are refused."""
    with concerning(path):
        content = _CurvesFile.checked(parse_json(read_small(path)))
        if len(content.curves) > MAX_CURVES:
            raise InputError(f"{len(content.curves):,} curves are more than the limit of {MAX_CURVES:,}")
        if shape and content.size and content.size != (shape[1], shape[0]):
            width, height = content.size
            raise InputError(f"the curves are for a {width} x {height} image, not for {shape[1]} x {shape[0]}")
        curves = []
        for index, record in enumerate(content.curves):
            try:
                curves.append(Curve(np.array(record.points), record.confidence))
            except InputError as error:
                raise InputError(f"curves[{index}]: {error}") from None
        return curves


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
