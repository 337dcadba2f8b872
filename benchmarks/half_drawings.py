"""The paper's experiment (section 4.1), by the protocol in docs/drawings.md."""

import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import cv2
import numpy as np
from report import Row
from scipy.stats import ttest_rel

from scf_editor import completion_field
from scf_editor.drawings.deletion import cut_keypoints, delete_contours
from scf_editor.drawings.strokes import Drawing
from scf_editor.geometry import angle_of

GRID, SCALE = (256, 256), 8
Strokes = list[np.ndarray]


def cut_field(kept: Strokes, removed: Strokes, sigma: float, tau: float) -> np.ndarray:
    return completion_field(cut_keypoints(kept, removed), GRID, sigma=sigma, tau=tau).density


def authors_field(kept: Strokes, removed: Strokes, sigma: float, tau: float) -> np.ndarray:
    sinks, sources = (
        [(*stroke[end], angle_of(stroke[end] - stroke[inner])) for stroke in kept] for end, inner in ((0, 1), (-1, -2))
    )
    return completion_field(sources, GRID, sinks=sinks, sigma=sigma, tau=tau).density / len(kept) ** 2


class Protocol(NamedTuple):
    name: str
    field: Callable[[Strokes, Strokes, float, float], np.ndarray] = cut_field
    corners: bool = False
    sigma: float = 0.158
    tau: float = 70.0


MAIN = Protocol("The paper's experiment")
VARIATIONS = (
    Protocol("With the authors' keypoints", field=authors_field),
    Protocol("With corners as junctions", corners=True),
    Protocol("With sigma 0.071, tau 20", sigma=0.071, tau=20.0),
)


def scores(drawing: Drawing, protocol: Protocol) -> np.ndarray:
    """2 x 2: the raw and the normalised score of the junction half, then of the middle half."""
    halves = delete_contours([stroke / SCALE for stroke in drawing.strokes], "junctions", 0.5, corners=protocol.corners)
    rows = []
    for kept, removed in (halves, halves[::-1]):
        density, missing = protocol.field(kept, removed, protocol.sigma, protocol.tau), np.zeros(GRID, np.uint8)
        cv2.polylines(missing, [np.rint(stroke).astype(np.int32) for stroke in removed], False, 1)
        raw, mass = density[missing > 0].sum(dtype=float), density.sum(dtype=float)
        rows.append((raw, raw / mass if mass else 0.0))
    return np.array(rows)


def outcome(name: str, table: np.ndarray) -> Iterator[Row]:
    for score, (junctions, middles) in zip(("raw", "normalised"), table.transpose(2, 1, 0), strict=True):
        test = ttest_rel(junctions, middles)
        means = ", ".join(f"{half.mean():.3g} (sd {half.std(ddof=1):.2g})" for half in (junctions, middles))
        note = f"of {len(table)}; t({test.df}) = {test.statistic:.2f}, p = {test.pvalue:.1g}; means {means}"
        yield Row(f"{name}: junction half better, {score}", (junctions > middles).sum(), note=note)


def experiment_rows(drawings: list[Drawing]) -> Iterator[Row]:
    scores(drawings[0], MAIN)  # loads the kernels
    start = time.perf_counter()
    table = np.array([scores(drawing, MAIN) for drawing in drawings])
    yield Row(f"{MAIN.name}: {2 * len(table)} fields", time.perf_counter() - start, 60, "s")
    yield from outcome(MAIN.name, table)
    # Not in the protocol: the authors' evaluation script divides each drawing's scores by the larger of the two.
    raw = table[..., 0] / np.maximum(table[..., 0].max(axis=1, keepdims=True), 1e-300)
    yield Row("After the fact: t of the raw scores, each over its pair's larger", ttest_rel(*raw.T).statistic)
    yield from outcome("Every fourth drawing", table[::4])
    for protocol in VARIATIONS:
        yield from outcome(protocol.name, np.array([scores(drawing, protocol) for drawing in drawings[::4]]))
