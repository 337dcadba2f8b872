"""Sketches as SVG or PNG, and folders of sketches to learn from."""

import json
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from scf_editor.drawings.painting import Mark, painted
from scf_editor.drawings.strokes import is_closed, without_repeats
from scf_editor.errors import InputError
from scf_editor.files.access import concerning, suffix_of, write_small
from scf_editor.files.drawings import read_drawing
from scf_editor.files.folders import DRAWING_SUFFIXES, files_in
from scf_editor.files.formats import IMAGE_SUFFIXES
from scf_editor.files.images import read_picture, write_picture
from scf_editor.files.markup import svg_text
from scf_editor.geometry import angle_of, arc_lengths, turn
from scf_editor.kernels import parallel_map
from scf_editor.pictures import Picture
from scf_editor.progress import Progress, no_progress, portion
from scf_editor.sketching.classifier import Example, Match, SketchClassifier, check_counts, train_on_examples
from scf_editor.sketching.descriptors import fitted
from scf_editor.sketching.marks import image_marks, stroke_marks
from scf_editor.sketching.sketch import Sketch

SKETCH_SUFFIXES = (".svg", ".png")
EXAMPLE_SUFFIXES = (".svg", *IMAGE_SUFFIXES)

_NODE_TURN = 35.0  # degrees between the nodes of an SVG path
_NODE_POINTS = 30


def write_sketch(path: Path, sketch: Sketch) -> None:
    """Black on white at the photo's size. In an SVG each stroke is a path of Bézier curves, within its group."""
    path = Path(path)
    if suffix_of(path, SKETCH_SUFFIXES) == ".png":
        pens = zip(sketch.strokes, sketch.widths.tolist(), strict=True)
        marks = [Mark([stroke], (0, 0, 0, 1.0), width) for stroke, width in pens]
        return write_picture(path, Picture(painted(marks, sketch.shape)))
    lines = []
    for group, members in groupby(np.argsort(sketch.groups, kind="stable"), sketch.groups.__getitem__):
        paths = [f'<path stroke-width="{sketch.widths[i]:.3g}" d="{_path_data(sketch.strokes[i])}"/>' for i in members]
        lines += [f'<g id="group-{group}">', *paths, "</g>"]
    pen = 'fill="none" stroke="black" stroke-linecap="round" stroke-linejoin="round"'
    write_small(path, svg_text(sketch.shape, pen, lines))


def train_on_folder(
    folder: Path, *, progress: Progress = no_progress, skipped: Callable[[str], object] = lambda message: None
) -> SketchClassifier:
    """Learn from a folder that has a subfolder of sketches, as images or SVG, for each class.

    Other files are passed over. So is a sketch that is damaged or blank, for which `skipped` gets a line that says why.
    """
    folder = Path(folder)
    with concerning(folder):
        subfolders = sorted(path for path in folder.iterdir() if path.is_dir() and not path.name.startswith("."))
        paths = [path for subfolder in subfolders for path in files_in(subfolder, EXAMPLE_SUFFIXES)]
        if not paths:
            raise InputError("no subfolder holds sketches; put those of each class in a subfolder named after it")
        check_counts([path.parent.name for path in paths])

        def example(index: int) -> Example | str:
            progress(0.3 * index / len(paths))
            try:
                return Example(paths[index].parent.name, fitted(_read_marks(paths[index])), paths[index])
            except InputError as error:
                return str(error)

        results = parallel_map(example, range(len(paths)))
        for result in results:
            if isinstance(result, str):
                skipped(result)
        examples = [result for result in results if isinstance(result, Example)]
        return train_on_examples(examples, portion(progress, 0.3, 1))


def rank_file(classifier: SketchClassifier, path: Path, *, detail: float = 0.5) -> list[Match]:
    """The ranking for a photo, or for a drawing as an image, SVG or vecLD."""
    with concerning(path):
        if path.suffix.lower() in DRAWING_SUFFIXES:
            return classifier.rank_strokes(read_drawing(path).strokes)
        return classifier.rank(read_picture(path).pixels, detail=detail)


def write_rankings(path: Path, rankings: Sequence[tuple[Path, Sequence[Match]]]) -> None:
    """JSON: for each image, its classes in order."""
    rows = [
        {"image": str(image), "classes": [{"name": m.name, "score": m.score, "nearest": str(m.path)} for m in matches]}
        for image, matches in rankings
    ]
    write_small(path, json.dumps({"rankings": rows}, indent=1) + "\n")


def _read_marks(path: Path) -> np.ndarray:
    with concerning(path):
        if path.suffix.lower() == ".svg":
            return stroke_marks(read_drawing(path).strokes)
        if not (marks := image_marks(read_picture(path).pixels)).any():
            raise InputError("the sketch is blank")
        return marks


def _path_data(stroke: np.ndarray) -> str:
    """Few enough nodes to edit by hand, with the stroke's own tangents at each."""
    points = without_repeats(stroke) + 0.5  # SVG counts from a pixel's corner
    lengths, steps = arc_lengths(points), np.diff(points, axis=0)
    headings = angle_of(steps)
    effort = np.cumsum(np.abs(turn(headings[:-1], headings[1:])) / _NODE_TURN + 1 / _NODE_POINTS)
    nodes = np.concatenate([[0], 1 + np.flatnonzero(np.diff(effort.astype(int), prepend=0)), [len(points) - 1]])
    tangents = np.gradient(points, lengths, axis=0)
    start, end, reach = nodes[:-1], nodes[1:], np.diff(lengths[nodes])[:, None] / 3
    curves = np.hstack([points[start] + reach * tangents[start], points[end] - reach * tangents[end], points[end]])
    commands = ["C{:.2f},{:.2f} {:.2f},{:.2f} {:.2f},{:.2f}".format(*curve) for curve in curves]
    return " ".join(["M{:.2f},{:.2f}".format(*points[0]), *commands, *["Z"] * is_closed(stroke)])
