"""Stimuli as PNG and SVG, their predictions, display profiles, and exact copies of drawings."""

import base64
import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import cv2
import numpy as np
from pydantic import Field

from scf_editor.drawings.strokes import MAX_POINTS, MAX_STROKES, Drawing, is_closed
from scf_editor.errors import InputError
from scf_editor.files.access import concerning, read_small, suffix_of, write_small
from scf_editor.files.markup import svg_text
from scf_editor.files.records import TypedRecord, json_content
from scf_editor.geometry import MAX_COORDINATE, Curve, resample
from scf_editor.pixels import as_shape
from scf_editor.settings.display import Display
from scf_editor.settings.record import Record
from scf_editor.stimuli.layout import Shapes
from scf_editor.stimuli.stimulus import Stimulus

STIMULUS_SUFFIXES = (".png", ".svg")
_CURVE_POINTS = 33
_DISPLAY_BYTES, _DISPLAY_VALUES = 2**20, 10_000


class _DisplayFile(TypedRecord, Display):
    pass


class _DrawingFile(Record):
    strokes: Annotated[list[Any], Field(min_length=1, max_length=MAX_STROKES, fail_fast=True)]
    shape: tuple[int, int]
    width: Annotated[float, Field(ge=0, le=MAX_COORDINATE)]


def write_stimulus(path: Path | str, stimulus: Stimulus) -> None:
    """A .png or .svg of the stimulus alone. The same design always gives the same bytes."""
    data = png_bytes(stimulus.image) if suffix_of(Path(path), STIMULUS_SUFFIXES) == ".png" else svg_bytes(stimulus)
    write_small(Path(path), data)


def png_bytes(image: np.ndarray) -> bytes:
    """Grey, with no date, and no gamma or profile that would make a viewer correct the values again."""
    return cv2.imencode(".png", image)[1].tobytes()


def svg_bytes(stimulus: Stimulus) -> bytes:
    """Outlines, in the greys of the PNG. SVG has no exact Gabor patch, so those come as the PNG itself."""
    layout, levels, (height, width) = stimulus.layout, stimulus.levels, stimulus.design.shape

    def grey(luminance: float) -> str:
        value = int(levels.value(luminance))
        return "#" + f"{value:02x}" * 3 if levels.white < 256 else f"rgb({','.join([f'{value / 655.35:.4f}%'] * 3)})"

    parts = [f'<rect width="{width}" height="{height}" fill="{grey(levels.background)}"/>']
    for group in layout.shapes:
        parts += [f'<path d="{_outline(group, i)}" fill="{grey(shade)}"/>' for i, shade in enumerate(group.luminances)]
    if strokes := layout.strokes:
        pen = f'stroke="{grey(strokes.luminance)}" stroke-width="{strokes.width:.6g}" stroke-linejoin="round"'
        lines = [f'<path d="M {" L ".join(map(_point, line))}{" Z" * is_closed(line)}"/>' for line in strokes.lines]
        parts += [f'<g fill="none" {pen}>', *lines, "</g>"]
    if layout.gabors:
        address = f"data:image/png;base64,{base64.b64encode(png_bytes(stimulus.image)).decode()}"
        parts.append(f'<image width="{width}" height="{height}" xlink:href="{address}"/>')
    return svg_text((height, width), 'xmlns:xlink="http://www.w3.org/1999/xlink"', parts).encode()


def _outline(group: Shapes, index: int) -> str:
    corners = group.corners[index]
    steps = [f"M {_point(corners[0])}"]
    for start, end, sweep in zip(corners, np.roll(corners, -1, axis=0), group.sweeps, strict=True):
        if not sweep:
            steps.append(f"L {_point(end)}")
            continue
        # In two halves: the centre of an arc near a half-turn would move far with the rounding of its ends.
        (dx, dy), quarter = end - start, np.radians(sweep) / 4
        radius = np.hypot(dx, dy) / (2 * np.sin(2 * quarter))
        middle = (start + end + np.tan(quarter) * np.array([-dy, dx])) / 2
        steps += [f"A {radius:.4f} {radius:.4f} 0 0 0 {_point(point)}" for point in (middle, end)]
    return " ".join([*steps, "Z"])


def _point(point: np.ndarray) -> str:
    return f"{point[0] + 0.5:.4f} {point[1] + 0.5:.4f}"  # SVG counts from a pixel's corner


def prediction_bytes(stimulus: Stimulus) -> bytes:
    """A curves file that also holds the walk, the keypoints and the designed contour's links."""
    prediction = stimulus.prediction
    content = {
        "size": stimulus.design.shape[::-1],
        "sigma": prediction.sigma,
        "tau": prediction.tau,
        "strength": float(f"{prediction.strength:.6g}"),
        "pairs": prediction.pairs.tolist(),
        "affinities": [float(f"{affinity:.6g}") for affinity in prediction.affinities],
        "keypoints": prediction.keypoints.round(6).tolist(),
        "curves": [
            {"keypoints": curve.keypoints, "points": resample(curve.points, _CURVE_POINTS).round(3).tolist()}
            for curve in prediction.curves
        ],
    }
    return json.dumps(content).encode() + b"\n"


def read_display(path: Path | str) -> Display:
    with concerning(path := Path(path)):
        content = _DisplayFile.checked(json_content(read_small(path, _DISPLAY_BYTES), _DISPLAY_VALUES))
        if not content.model_fields_set:
            raise InputError(f"a display profile needs some of {', '.join(Display.model_fields)}")
        return Display.checked(dict(content))


def write_display(path: Path | str, display: Display) -> None:
    suffix_of(Path(path), (".json",))
    write_small(Path(path), display.model_dump_json(indent=2, exclude_none=True).encode() + b"\n")


def drawing_bytes(drawing: Drawing) -> bytes:
    """JSON that gives back the very same numbers."""
    strokes = [np.asarray(stroke, float).tolist() for stroke in drawing.strokes]
    return json.dumps({"shape": [*map(int, drawing.shape)], "width": float(drawing.width), "strokes": strokes}).encode()


def read_design_drawing(path: Path, which: int | str | None = None) -> Drawing:
    return design_drawing_reader(path)(which)


def design_drawing_reader(path: Path) -> Callable[[int | str | None], Drawing]:
    """For any drawing, or the copy of one that a set keeps."""
    if path.suffix.lower() != ".json":
        from scf_editor.files.drawings import drawing_reader

        return drawing_reader(path)
    with concerning(path):
        content = _DrawingFile.checked(json_content(read_small(path), 2 * MAX_POINTS))
        drawing = Drawing([Curve(stroke).points for stroke in content.strokes], as_shape(content.shape), content.width)
    return lambda which: drawing
