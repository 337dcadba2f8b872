"""The shapes that an SVG file paints, as polylines. Text, images, markers, masks and clipping are left out."""

import io
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.parsers import expat

import numpy as np
import svgelements as svg

from scf_editor.drawings.painting import Colour, Mark
from scf_editor.drawings.strokes import MAX_POINTS, MAX_STROKES, stretches, without_repeats
from scf_editor.errors import InputError
from scf_editor.files.access import read_small
from scf_editor.geometry import MAX_COORDINATE, arc_lengths
from scf_editor.pixels import as_shape

_FLATNESS = 0.02  # pixels between a curve and its polyline
_LONGEST_ENTITY, _DEEPEST = 200, 200
_UNPAINTED = ("marker", "mask", "metadata", "foreignObject", "font")


def read_svg(path: Path) -> tuple[list[Mark], tuple[int, int]]:
    """The marks in the order of painting, and the page's (height, width) in pixels, 96 to the inch."""
    root = _tree(read_small(path))
    sized = "viewBox" in root.attrib or not any(root.get(side, "%").endswith("%") for side in ("width", "height"))
    try:
        if sized and "viewBox" not in root.attrib:  # or svgelements would swap the axes of percentages
            root.set("viewBox", f"0 0 {_number(root.attrib['width'])} {_number(root.attrib['height'])}")
        page = svg.SVG.parse(io.BytesIO(ElementTree.tostring(root)), reify=False, on_error="raise")
        marks, count = [], 0
        for element in page.elements():
            for mark in _marks(element) if isinstance(element, svg.Shape) else ():
                marks.append(mark)
                if (count := count + sum(map(len, mark.paths))) > MAX_POINTS:
                    raise InputError(f"the drawing has more than the limit of {MAX_POINTS:,} points")
        size = np.array([float(page.height), float(page.width)])
    except InputError:
        raise
    except (ValueError, TypeError, IndexError, AttributeError, ArithmeticError):
        raise InputError("the SVG holds a path, a length or a transform that cannot be read") from None
    if marks and not sized:
        points = np.concatenate([line for mark in marks for line in mark.paths]) + 0.5
        size = (points.max(axis=0) + np.maximum(points.min(axis=0), 1))[::-1]
    height, width = np.ceil(np.clip(np.nan_to_num(size) - 1e-3, 1, 1e9)).astype(int).tolist()
    return marks, as_shape((height, width))


def _tree(data: bytes) -> ElementTree.Element:
    """The file's elements, checked for size, and rearranged where svgelements would paint what a viewer does not."""

    def check_entity(name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        # Illustrator declares its namespaces as entities.
        if value is None or len(value) > _LONGEST_ENTITY or "&" in value:
            raise InputError(f"the XML entity {name:.30} is external, nested or too long")

    try:
        checker = expat.ParserCreate()
        checker.EntityDeclHandler = check_entity
        checker.Parse(data := data.lstrip(b" \t\r\n"), True)
        root = ElementTree.fromstring(data)
    except (expat.ExpatError, ElementTree.ParseError, LookupError, ValueError) as error:
        raise error if isinstance(error, InputError) else InputError(f"this is not valid SVG ({error})") from None
    for element in root.iter():
        element.tag = element.tag.removeprefix("{http://www.w3.org/2000/svg}")
    if root.tag != "svg":
        raise InputError("this is XML, but not SVG")
    _check_expansion(root)
    symbols = ElementTree.Element("defs")
    for parent in list(root.iter()):
        symbols.extend(child for child in parent if child.tag == "symbol")
        parent[:] = [child for child in parent if child.tag not in (*_UNPAINTED, "symbol")]
    # A style sheet applies to what comes before it too.
    root[:0] = [*root.iter("style"), symbols]
    return root


def _target(use: ElementTree.Element) -> str:
    return use.get("href", use.get("{http://www.w3.org/1999/xlink}href", ""))[1:] if use.tag == "use" else ""


def _check_expansion(root: ElementTree.Element) -> None:
    """Refuse a file whose <use> elements, written out, would be endless or too many."""
    named = {element.get("id"): element for element in root.iter() if element.get("id")}

    @cache
    def size(element: ElementTree.Element, depth: int) -> tuple[int, int]:
        if depth > _DEEPEST:
            raise InputError(f"the SVG's elements use themselves, or nest more than {_DEEPEST} deep")
        elements, letters = 1, len(element.get("d", "")) + len(element.get("points", ""))
        for child in [*element, named[_target(element)]] if _target(element) in named else element:
            more = size(child, depth + 1)
            elements, letters = elements + more[0], letters + more[1]
            if elements > MAX_STROKES or letters > 4 * MAX_POINTS:
                raise InputError(f"the SVG has more than the limit of {MAX_STROKES:,} elements or 20 MB of paths")
        return elements, letters

    size(root, 0)


def _marks(shape: Any) -> Iterator[Mark]:
    """A shape's fill and then its line, of those that show."""
    values, matrix = shape.values, shape.transform
    if values.get("visibility") in ("hidden", "collapse"):
        return
    linear = np.array([(matrix.a, matrix.b), (matrix.c, matrix.d)], float)
    scale = float(np.sqrt(abs(np.linalg.det(linear))))
    own = list(_polylines(shape.segments(transformed=False), np.linalg.norm(linear, 2) / _FLATNESS))

    def placed(lines: list[np.ndarray]) -> list[np.ndarray]:
        # SVG counts from a pixel's corner, and strokes from its centre.
        lines = [without_repeats(line @ linear + (float(matrix.e) - 0.5, float(matrix.f) - 0.5)) for line in lines]
        if not all((np.abs(line) <= MAX_COORDINATE).all() for line in lines):
            raise InputError(f"a drawing's coordinates must be numbers within ±{MAX_COORDINATE:,.0f}")
        return [line for line in lines if len(line) > 1]

    opacity = _number(values.get("opacity", "1"))
    if (colour := _colour(shape.fill, opacity)) and (paths := placed(own)):
        yield Mark(paths, colour, 0.0, values.get("fill-rule") == "evenodd")
    width = float(shape.stroke_width) * (1 if values.get("vector-effect") == "non-scaling-stroke" else scale)
    if (colour := _colour(shape.stroke, opacity)) and width > 0:
        lines = [dash for line in own for dash in _dashes(line, values)]
        if paths := placed(lines):
            yield Mark(paths, colour, width)


def _number(text: str) -> float:
    return float(svg.Length(text).value(ppi=96, relative_length=1))


def _colour(paint: Any, opacity: float) -> Colour | None:
    if paint is None or paint.value is None or paint.opacity * opacity <= 0:
        return None
    return paint.red, paint.green, paint.blue, min(paint.opacity * opacity, 1.0)


def _polylines(segments: Any, fineness: float) -> Iterator[np.ndarray]:
    """One for each subpath. A curve gets enough points to stay within 1 / `fineness` of itself."""
    points: list[Any] = []
    for segment in segments:
        if isinstance(segment, svg.Move) or (points and segment.start is None):
            if len(points) > 1:
                yield np.array(points, float)
            points = [tuple(segment.end)]
        elif isinstance(segment, svg.Linear):
            points.append(tuple(segment.end))
        else:
            bend = np.abs(np.diff(segment.npoint(np.linspace(0, 1, 9)), 2, axis=0)).sum(axis=1).max()
            count = int(np.clip(8 * np.sqrt(bend * fineness / 8), 1, 2000)) + 2
            points += [*np.asarray(segment.npoint(np.linspace(0, 1, count)))[1:-1].tolist(), tuple(segment.end)]
    if len(points) > 1:
        if np.allclose(points[0], points[-1], 0, 1e-6 / fineness):
            points[-1] = points[0]
        yield np.array(points, float)


def _dashes(line: np.ndarray, values: dict[str, str]) -> list[np.ndarray]:
    words = re.findall(r"[^\s,]+", values.get("stroke-dasharray", "none"))
    pattern = [] if words in (["none"], ["inherit"]) else [_number(word) for word in words]
    if not pattern or min(pattern) < 0 or not sum(pattern):
        return [line]
    marks, length = np.cumsum([0, *pattern, *pattern]), arc_lengths(line)[-1]
    if length / marks[-1] * len(pattern) > MAX_STROKES:
        raise InputError(f"a line has more than the limit of {MAX_STROKES:,} dashes")
    starts = np.arange(-(_number(values.get("stroke-dashoffset", "0")) % marks[-1]), length, marks[-1])
    spans = np.clip((starts[:, None] + marks[:-1]).reshape(-1, 2), 0, length)
    return stretches(line, spans[spans[:, 1] > spans[:, 0]])
