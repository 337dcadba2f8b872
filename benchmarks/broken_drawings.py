"""Drawings with some of their ink removed, to fit and to measure the closing of gaps."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from scf_editor.drawings.deletion import delete_contours
from scf_editor.drawings.strokes import Drawing, stretches
from scf_editor.files.drawings import read_drawings
from scf_editor.geometry import arc_lengths, resample

BREAKS = ("dashes", "junctions", "middles", "random", "erased", "intact")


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
    if how in ("junctions", "middles", "random"):
        kept, removed = delete_contours(drawing.strokes, how, share, seed)
        return drawing._replace(strokes=kept), removed
    random, size = np.random.default_rng(seed), max(drawing.shape)
    period, spots = size / random.uniform(12, 30), random.choice(dotted(drawing.strokes), random.integers(1, 9))
    kept, removed = [], []
    for stroke in drawing.strokes:
        along = arc_lengths(points := dotted([stroke]))
        if how == "dashes":
            gone = along % period > (1 - share) * period
        else:
            gone = np.linalg.norm(points[:, None] - spots, axis=2).min(axis=1) < share * size / 7
        edges = np.concatenate([[0], along[np.flatnonzero(np.diff(gone))] + 0.01, along[-1:]])
        parts = stretches(points, np.column_stack([edges[:-1], edges[1:]]))
        kept, removed = kept + parts[int(gone[0]) :: 2], removed + parts[1 - gone[0] :: 2]
    return drawing._replace(strokes=kept), removed


def line_patterns(count: int, random: np.random.Generator) -> Iterator[Drawing]:
    """Gratings, grids and fans, whose many free ends are no gaps."""
    for _ in range(count):
        places, way = np.linspace(-1, 1, random.integers(2, 14)), np.exp(1j * random.uniform(0, 7))
        lines = [places[:, None] + 1j * np.array([-1, 1]) * random.uniform(0.3, 1.2)]
        if (kind := random.integers(4)) == 0:
            lines.append(1j * lines[0])
        elif kind == 1:
            lines = [np.exp(2.7j * places)[:, None] * (random.uniform(0.1, 0.7), 1)]
        strokes = [np.column_stack([line.real, line.imag]) for line in np.vstack(lines) * way]
        yield Drawing(strokes, (1, 1), 1)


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
