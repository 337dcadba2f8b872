"""The shapes that an SVG file paints, as polylines."""

import math
import re
import warnings
from collections.abc import Collection, Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

import cv2
import numpy as np
from numpy.typing import ArrayLike
from svgelements import Color, Matrix

from scf_editor.drawings.painting import Colour, Mark
from scf_editor.drawings.strokes import MAX_POINTS, MAX_STROKES, stretches, without_repeats
from scf_editor.errors import InputError
from scf_editor.files.access import read_small
from scf_editor.files.svg_shapes import clipped, flattened, numbers_in, shape_runs
from scf_editor.files.svg_tree import PROPERTIES, svg_tree
from scf_editor.geometry import MAX_COORDINATE, arc_lengths
from scf_editor.pixels import MAX_PIXELS, as_shape

_SHAPES = ("path", "rect", "circle", "ellipse", "line", "polyline", "polygon")
_UNREAD = {"text": "text", "flowRoot": "text", "foreignObject": "text", "image": "images"}
_AXES = dict.fromkeys(("x", "x1", "x2", "cx", "rx", "width"), 0) | dict.fromkeys(
    ("y", "y1", "y2", "cy", "ry", "height"), 1
)
_UNITS = {"": 1, "px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4, "em": 16, "ex": 8}
_SMALLEST_PAGE, _USUAL_PAGE = 16, 800
_MOST_SIDES = 400  # of all the clipping paths round a shape


class LeftOut(UserWarning):
    """An SVG file shows something that is not read."""


class _Context(NamedTuple):
    """What an element takes over from its parent.

    Attributes
    ----------
    matrix : 3 x 3, from the element's own coordinates to those of strokes.
    sides : K x 3 of (a, b, c); a point shows if a x + b y + c >= 0 for all of them.
    """

    style: Mapping[str, str]
    matrix: np.ndarray
    viewport: tuple[float, float]
    opacity: float = 1.0
    sides: np.ndarray = np.empty((0, 3))


def read_svg(path: Path, unwanted: Collection[str] = ()) -> tuple[list[Mark], tuple[int, int]]:
    """The marks in the order of painting, and the page's (height, width) in pixels, 96 to the inch.

    Whatever a viewer shows and these do not is named in a `LeftOut` warning, unless it is `unwanted`, such as "images".
    """
    root, named = svg_tree(read_small(path))
    reader = _Reader(named)
    try:
        with np.errstate(all="ignore"):
            viewport = (size := _page_size(root)) or (1000.0, 1000.0)
            shape = _in_pixels(viewport)
            # SVG counts from a pixel's corner, and strokes from its centre.
            page = _Context({"fill": "black"}, _moved(-0.5, -0.5), viewport)
            if context := reader.entered(root, page):
                reader.add_children(root, _framed(root, context, (0, 0, *viewport)))
    except InputError:
        raise
    except (ValueError, TypeError, IndexError, AttributeError, ArithmeticError, RecursionError):
        raise InputError("the SVG holds a path, a length, a colour or a transform that cannot be read") from None
    marks = reader.marks
    if size:
        marks = [mark._replace(paths=paths) for mark in marks if (paths := _on_page(mark, size))]
    else:
        points = np.concatenate([line for mark in marks for line in mark.paths] or [np.zeros((1, 2))]) + 0.5
        shape = _in_pixels(points.max(axis=0) + np.maximum(points.min(axis=0), 1))
    if missing := sorted(reader.left_out - {*unwanted}):
        message = f"{path}: read without its {', '.join(missing)}; only plain paths and shapes are read"
        warnings.warn(message, LeftOut, stacklevel=1)
    return marks, shape


def _in_pixels(size: ArrayLike) -> tuple[int, int]:
    width, height = np.ceil(np.clip(np.nan_to_num(size) - 1e-3, 1, 1e9)).astype(int).tolist()
    return as_shape((height, width))


def _page_size(root: Element) -> tuple[float, float] | None:
    texts = [root.get(side, "").strip() for side in ("width", "height")]
    width, height = (0.0 if text.endswith("%") or text in ("", "auto") else _length(text) for text in texts)
    if not (0 <= width < math.inf and 0 <= height < math.inf):
        raise InputError("the SVG's width and height must be positive")
    if width and height:
        return width, height
    if not root.get("viewBox"):
        return None
    _, _, across, down = numbers_in(root.attrib["viewBox"])
    usable = max(across, down) >= _SMALLEST_PAGE and across * down <= MAX_PIXELS  # its units need not be pixels
    scale = width / across or height / down or (1 if usable else _USUAL_PAGE / max(across, down))
    return across * scale, down * scale


def _on_page(mark: Mark, size: tuple[float, float]) -> list[np.ndarray]:
    """Without the scraps that an artist keeps beside the page."""
    low, high = -0.5 - mark.width / 2, np.add(size, mark.width / 2 - 0.5)
    return [line for line in mark.paths if line.max(axis=0).min() >= low and (line.min(axis=0) <= high).all()]


class _Reader:
    def __init__(self, named: Mapping[str, Element]) -> None:
        self.marks: list[Mark] = []
        self.left_out: set[str] = set()
        self._named, self._points, self._strokes = named, 0.0, 0.0
        self._clips: dict[tuple[Element, bytes], np.ndarray | None] = {}
        self._gradients: dict[Element, Colour | None] = {}

    def entered(self, element: Element, outer: _Context) -> _Context | None:
        """None if the element is hidden."""
        own = element.attrib
        if own.get("display", "").strip().lower() == "none":
            return None
        style = {name: own[name].strip() for name in PROPERTIES & own.keys() if own[name].strip() != "inherit"}
        matrix = outer.matrix
        if "transform" in own:
            origin = own.get("transform-origin", "0 0").replace("center", "50%").split()
            x, y = map(_length, (origin * 2)[:2], outer.viewport)
            matrix = matrix @ _moved(x, y) @ _matrix(own["transform"]) @ _moved(-x, -y)
        if element.tag == "use":
            matrix = matrix @ _moved(*(_attribute(element, name, outer) for name in "xy"))
        opacity = outer.opacity * _share(own.get("opacity", "1"))
        inner = _Context({**outer.style, **style}, matrix, outer.viewport, opacity, outer.sides)
        if self._linked(own.get("mask", "")) is not None:
            self.left_out.add("masks")
        if (clip := self._linked(own.get("clip-path", ""))) is not None:
            return self._within(inner, self._clip_sides(clip, inner))
        return inner

    def add_children(self, parent: Element, context: _Context) -> None:
        children = [*parent]
        if parent.tag == "switch":  # Illustrator puts its own data first
            children = [child for child in children if "requiredExtensions" not in child.attrib][:1]
        for child in children:
            if child.tag != "symbol":
                self._add(child, context)

    def _add(self, element: Element, outer: _Context, use: Element | None = None) -> None:
        tag = element.tag
        if tag not in (*_SHAPES, *_UNREAD, "g", "a", "switch", "use", "svg", "symbol"):
            return
        if not (context := self.entered(element, outer)) or context.opacity <= 0:
            return
        if tag == "use":
            if (used := self._named.get(element.get("href", ""))) is not None:
                self._add(used, context, element)
            else:
                self.left_out.add("links to other files")
        elif tag in ("svg", "symbol"):
            sized = {side: use if use is not None and side in use.attrib else element for side in ("width", "height")}
            x, y = (_attribute(element, name, outer) for name in "xy")
            width, height = (_attribute(source, side, outer, "100%") for side, source in sized.items())
            if min(width, height) > 0:
                if element.get("overflow") not in ("visible", "auto"):
                    corners = np.array([(x, y), (x + width, y), (x + width, y + height), (x, y + height)])
                    context = self._within(context, _sides(_placed(corners, context.matrix)))
                self.add_children(element, _framed(element, context, (x, y, width, height)))
        elif tag not in (*_SHAPES, *_UNREAD):
            self.add_children(element, context)
        elif context.style.get("visibility") in ("hidden", "collapse"):
            return
        elif tag in _SHAPES:
            self._add_shape(element, context)
        elif tag == "image" or any(text.strip() for text in element.itertext()):
            self.left_out.add(_UNREAD[tag])

    def _add_shape(self, shape: Element, context: _Context) -> None:
        """Its fill and then its line, of those that show."""
        style, lines = context.style, self._outline(shape, context)
        if any(value.startswith("url") for name, value in style.items() if name.startswith("marker")):
            self.left_out.add("markers")
        if any(len(line) > 2 for line in lines) and (colour := self._paint("fill", context)):
            self._add_mark(Mark(lines, colour, 0.0, style.get("fill-rule") == "evenodd"), context)
        if not (colour := self._paint("stroke", context)):
            return
        pen = _length(style.get("stroke-width", "1"), math.hypot(*context.viewport) / math.sqrt(2))
        (a, b, _), (c, d, _), _ = context.matrix.tolist()
        width = pen * (1 if shape.get("vector-effect") == "non-scaling-stroke" else math.sqrt(abs(a * d - b * c)))
        if not 0 < width < math.inf:
            return
        lines = [dash for line in lines for dash in self._dashes(line, style)]
        self._add_mark(Mark(lines, colour, width), context)
        if style.get("stroke-linecap") == "round" and (dots := [line[0] for line in lines if (line == line[0]).all()]):
            (disc,) = self._outline(Element("circle", r=str(pen / 2)), context)
            self._spend(len(dots) * len(disc))
            self._add_mark(Mark([disc + dot for dot in dots], colour, 0.0), context)

    def _add_mark(self, mark: Mark, context: _Context) -> None:
        lines = [_placed(line, context.matrix) for line in mark.paths]
        if len(context.sides):
            lines = [part for line in lines for part in clipped(line, context.sides, filled=not mark.width)]
        if not all(np.abs(line).max() <= MAX_COORDINATE for line in lines):
            raise InputError(f"a drawing's coordinates must be numbers within ±{MAX_COORDINATE:,.0f}")
        if paths := [line for line in map(without_repeats, lines) if len(line) > 1]:
            self.marks.append(mark._replace(paths=paths))

    def _outline(self, shape: Element, context: _Context) -> list[np.ndarray]:
        runs = shape_runs(shape.tag, lambda name: shape.get(name, ""), lambda name: _attribute(shape, name, context))
        (a, b, _), (c, d, _), _ = context.matrix.tolist()
        greatest_scale = (math.hypot(a + d, b - c) + math.hypot(a - d, b + c)) / 2
        return flattened(runs, greatest_scale, lambda points: self._spend(points, len(runs)))

    def _spend(self, points: float, strokes: float = 0) -> None:
        self._points, self._strokes = self._points + points, self._strokes + strokes
        if not (self._points <= MAX_POINTS and self._strokes <= MAX_STROKES):
            raise InputError(
                f"the SVG has more than the limit of {MAX_POINTS:,} points or {MAX_STROKES:,} lines and dashes"
            )

    def _dashes(self, line: np.ndarray, style: Mapping[str, str]) -> list[np.ndarray]:
        text = style.get("stroke-dasharray", "none")
        pattern = [] if text == "none" else [_length(word) for word in re.findall(r"[^\s,]+", text)]
        if not pattern or min(pattern) < 0 or not sum(pattern) or not any([*pattern, *pattern][1::2]):
            return [line]
        marks, length = np.cumsum([0, *pattern, *pattern]), arc_lengths(line)[-1]
        self._spend(0, length / marks[-1] * len(pattern))
        starts = np.arange(-(_length(style.get("stroke-dashoffset", "0")) % marks[-1]), length, marks[-1])
        spans = (starts[:, None] + marks[:-1]).reshape(-1, 2)
        showing = (spans[:, 0] < length) & ((spans[:, 1] > 0) | (spans[:, 0] == 0))  # a dash of no length is a dot
        return stretches(line, np.clip(spans[showing], 0, length))

    def _linked(self, value: str) -> Element | None:
        link = re.match(r"""\s*url\(\s*["']?([^"')\s]*)""", value)
        return self._named.get(link[1]) if link else None

    def _paint(self, name: str, context: _Context) -> Colour | None:
        text = context.style.get(name, "none")
        if not text.startswith("url"):
            colour = _colour(context.style.get("color", "black") if text.lower() == "currentcolor" else text)
        elif (server := self._linked(text)) is None:
            colour = _colour(text.partition(")")[2].strip() or "none")
        else:
            colour = self._gradient(server)
        opacity = context.opacity * _share(context.style.get(f"{name}-opacity", "1")) * (colour[3] if colour else 0)
        return (*colour[:3], opacity) if colour and opacity > 0 else None

    def _gradient(self, server: Element) -> Colour | None:
        """The mean of its stops, which it may borrow from another."""
        if server not in self._gradients:
            stops = [
                (_colour(s.get("stop-color", "black")), s.get("stop-opacity", "1")) for s in server.findall("stop")
            ]
            mean = None
            if server.tag == "pattern":
                self.left_out.add("patterns")
            elif rows := [(*colour[:3], colour[3] * _share(opacity)) for colour, opacity in stops if colour]:
                red, green, blue, alpha = np.mean(rows, axis=0).tolist()
                mean = round(red), round(green), round(blue), alpha
            elif (source := self._named.get(server.get("href", ""))) is not None:
                mean = self._gradient(source)
            self._gradients[server] = mean
        return self._gradients[server]

    def _clip_sides(self, clip: Element, context: _Context) -> np.ndarray | None:
        """None unless the clipping path is one convex shape."""
        if len(clip) != 1 or clip.get("clipPathUnits") == "objectBoundingBox":
            return None
        if (key := (clip, context.matrix.tobytes())) not in self._clips:
            chain, lines = [clip, clip[0]], []
            if clip[0].tag == "use":  # as Illustrator writes them
                chain.append(self._named.get(clip[0].get("href", ""), clip))
            if chain[-1].tag in _SHAPES and not any("clip-path" in element.attrib for element in chain):
                for element in chain:
                    context = self.entered(element, context) or context
                lines = [line for line in self._outline(chain[-1], context) if np.ptp(line, axis=0).all()]
            self._clips[key] = _sides(_placed(lines[0], context.matrix)) if len(lines) == 1 else None
        return self._clips[key]

    def _within(self, context: _Context, sides: np.ndarray | None) -> _Context:
        if sides is None or len(sides) + len(context.sides) > _MOST_SIDES:
            self.left_out.add("clipping paths that are not one convex shape")
            return context
        return context._replace(sides=np.vstack([context.sides, sides]))


def _sides(polygon: np.ndarray) -> np.ndarray | None:
    """None if it is not convex."""
    if not np.abs(points := polygon.astype(np.float32)).max() < 1e9:
        return None
    hull = cv2.convexHull(points)
    if not 0 < cv2.contourArea(hull) < 1.001 * cv2.contourArea(points):
        return None
    corners = cv2.approxPolyDP(hull, 0.05, True)[:, 0].astype(float)
    normals = (np.roll(corners, -1, axis=0) - corners) @ ((0, 1), (-1, 0))
    normals /= np.hypot(*normals.T)[:, None]
    return np.column_stack([normals, -(normals * corners).sum(axis=1)]) if len(corners) > 2 else None


def _framed(element: Element, context: _Context, frame: tuple[float, float, float, float]) -> _Context:
    """Inside an element's viewBox, which is fitted into a frame of (x, y, width, height)."""
    box = numbers_in(element.get("viewBox", "")) or [0, 0, *frame[2:]]
    align, *fit = element.get("preserveAspectRatio", "").lower().split() or ["xmidymid"]
    scale = np.array(frame[2:]) / box[2:]
    if align != "none":
        scale[:] = scale.max() if "slice" in fit else scale.min()
    shares = [0 if f"{axis}min" in align else 1 if f"{axis}max" in align else 0.5 for axis in "xy"]
    corner = frame[:2] + (frame[2:] - scale * box[2:]) * shares - scale * box[:2]
    return context._replace(matrix=context.matrix @ _moved(*corner) @ np.diag([*scale, 1]), viewport=(box[2], box[3]))


def _placed(line: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return line @ matrix[:2, :2].T + matrix[:2, 2]


def _moved(x: float, y: float) -> np.ndarray:
    return np.array([(1, 0, x), (0, 1, y), (0, 0, 1.0)])


def _matrix(text: str) -> np.ndarray:
    m = Matrix(text, ppi=96)
    return np.array([(m.a, m.c, m.e), (m.b, m.d, m.f), (0, 0, 1)], float)


def _attribute(element: Element, name: str, context: _Context, default: str = "0") -> float:
    whole = context.viewport[_AXES[name]] if name in _AXES else math.hypot(*context.viewport) / math.sqrt(2)
    return _length(element.get(name, "").replace("auto", "") or default, whole)


def _length(text: str, whole: float = 1.0) -> float:
    text = text.strip().lower()
    unit = text[len(number := text.rstrip("abcdefghijklmnopqrstuvwxyz%")) :]
    if unit != "%" and unit not in _UNITS:
        raise ValueError(text)
    return float(number) * (whole / 100 if unit == "%" else _UNITS[unit])


def _share(text: str) -> float:
    return 1.0 if text.strip() in ("", "inherit", "null") else min(max(_length(text), 0.0), 1.0)


@lru_cache(256)
def _colour(text: str) -> Colour | None:
    colour = Color(text.lower().partition(" icc-")[0].partition(" device-")[0])
    return None if colour.value is None else (colour.red, colour.green, colour.blue, colour.opacity)
