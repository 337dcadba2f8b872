"""Drawings with some of their ink removed, to fit and to measure the closing of gaps."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from scf_editor.drawings.deletion import delete_contours
from scf_editor.drawings.strokes import Drawing, stretches
from scf_editor.files.drawings import read_drawings
from scf_editor.geometry import arc_lengths, resample

BREAKS = ("dashes", "junctions", "middles", "random", "intact")


def objects(shared: Path) -> list[Drawing]:
    return read_drawings(shared / "data/drawings/Snodgrass_Vanderwart.mat")


def cropped(drawing: Drawing, size: int, width: float) -> Drawing:
    """The strokes scaled to fill a page whose longer side is `size`."""
    points = np.concatenate(drawing.strokes)
    low, scale = points.min(axis=0), 0.9 * size / np.ptp(points, axis=0).max()
    columns, rows = (np.ptp(points, axis=0) * scale + 0.1 * size).round().astype(int).tolist()
    return Drawing([(stroke - low) * scale + 0.05 * size for stroke in drawing.strokes], (rows, columns), width)


def broken(drawing: Drawing, how: str, share: float, seed: int) -> tuple[Drawing, list[np.ndarray]]:
    """What is left of a drawing, and the strokes that were removed."""
    if how == "intact":
        return drawing, []
    if how != "dashes":
        kept, removed = delete_contours(drawing.strokes, how, share, seed)
        return drawing._replace(strokes=kept), removed
    kept, removed, period = [], [], max(drawing.shape) / 25
    for stroke in drawing.strokes:
        length = arc_lengths(stroke)[-1]
        edges = (np.arange(0, length, period)[:, None] + (0, (1 - share) * period)).ravel()
        edges = np.append(edges[edges < length], length)
        parts = stretches(stroke, np.column_stack([edges[:-1], edges[1:]]))
        kept, removed = kept + parts[::2], removed + parts[1::2]
    return drawing._replace(strokes=kept), removed


def plain_shapes(count: int, random: np.random.Generator) -> Iterator[Drawing]:
    """One or two polygons or smooth blobs on a page, as experiments use."""
    for _ in range(count):
        strokes = []
        for _ in range(random.integers(1, 3)):
            angles = np.linspace(0, 2 * np.pi, random.choice([4, 5, 5, 6, 7, 120, 120, 120]))
            waves = np.arange(2, 5)[:, None] * angles + random.uniform(0, 7, (3, 1))
            radii = 1 + random.choice([0, 0.1]) * np.sin(waves).sum(axis=0)
            turned = angles + random.uniform(0, 7)
            stroke = radii[:, None] * np.column_stack([np.cos(turned), np.sin(turned)]) * (1, random.uniform(0.6, 1))
            strokes.append(np.vstack([stroke[:-1], stroke[0]]) + random.uniform(0, 1.5, 2))
        yield Drawing(strokes, (1, 1), 1)


def dotted(strokes: list[np.ndarray]) -> np.ndarray:
    """Points a pixel apart along strokes."""
    return np.concatenate([np.empty((0, 2)), *(resample(line, int(arc_lengths(line)[-1]) + 2) for line in strokes)])
