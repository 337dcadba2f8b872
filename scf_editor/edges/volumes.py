"""Volumes of h x w x ORIENTATIONS probabilities, and the small fitted models that fill them.

`benchmarks/fit_edges.py` fits the models.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from itertools import product
from typing import Literal

import cv2
import numpy as np

from scf_editor.edges.operators import ORIENTATIONS
from scf_editor.geometry import Grid
from scf_editor.kernels import fast_kernel, parallel_map
from scf_editor.progress import Progress, no_progress
from scf_editor.shipped import shipped_arrays

CERTAIN = 60_000
"""Volumes are uint16, with this value for 1."""

Tile = tuple[slice, slice]

Candidates = Callable[[Tile], Iterable[tuple[np.ndarray, np.ndarray]]]
"""From a tile to batches of flat indices in the volume, each with its N x F features."""

Network = list[np.ndarray]
"""The matrices of a perceptron with ReLU between them. The first input and each layer's first unit are 1, for bias."""

_TILE, _ALIGNMENT = 176, 8  # tiles start on cells of the coarsest octave

BATCH = 1024
"""So many candidates stay in the cache, and OpenCV starts no threads for them."""


@cache
def shipped_network(name: str) -> Network:
    """Either "scales", which combines the operators, or "field", which adds the completion field."""
    return network_in(shipped_arrays("edges"), name)


def network_in(arrays: Mapping[str, np.ndarray], name: str) -> Network:
    return [arrays[key] for key in sorted(arrays) if key.startswith(name)]


def stride_for(grid: Grid) -> int:
    """1, or 2 if only the cells with an even x + y are weighed. At full size an edge is wide enough for that."""
    return 2 if grid.step == 1 else 1


def weigh(grid: Grid, candidates: Candidates, network: Network, progress: Progress = no_progress) -> np.ndarray:
    """The volume of a network's verdicts on the candidates, a little smoothed. It is 0 elsewhere."""
    tiles, rough = tiles_of(grid), np.zeros((grid.height, grid.width, ORIENTATIONS), np.uint16)
    volume = np.empty_like(rough)

    def fill(index: int) -> None:
        for places, features in candidates(tiles[index]):
            progress(0.95 * index / len(tiles))
            rough.ravel()[places] = CERTAIN * probabilities(network, features)

    def smooth(index: int) -> None:
        progress(0.95 + 0.05 * index / len(tiles))
        # The 1-2-1 kernel gives exactly half its weight to each colour of a chessboard.
        blurred = cv2.GaussianBlur(padded_part(rough, tiles[index], 1, "reflect"), (3, 3), 0)
        volume[tiles[index]] = cv2.add(blurred, blurred)[1:-1, 1:-1] if stride_for(grid) == 2 else blurred[1:-1, 1:-1]

    parallel_map(fill, range(len(tiles)))
    parallel_map(smooth, range(len(tiles)))
    return volume


def probabilities(network: Network, features: np.ndarray) -> np.ndarray:
    """N probabilities for N x F features."""
    log_odds = np.empty(len(features), np.float32)
    for start in range(0, len(features), BATCH):
        values = features[start : start + BATCH]
        for matrix in network[:-1]:
            values = values @ matrix
            cv2.threshold(values, 0, 0, cv2.THRESH_TOZERO, values)
        log_odds[start : start + BATCH] = values @ network[-1][:, 0]
    return (1 + np.tanh(log_odds / 2)) / 2


def tiles_of(grid: Grid) -> list[Tile]:
    """Nearly equal tiles that cover a grid."""
    spans = []
    for side in (grid.height, grid.width):
        size = _ALIGNMENT * -(-side // (_ALIGNMENT * -(-side // _TILE)))
        spans.append([slice(start, min(start + size, side)) for start in range(0, side, size)])
    return [(rows, columns) for rows, columns in product(*spans)]


def padded_part(values: np.ndarray, tile: Tile, margin: int, mode: Literal["constant", "reflect"]) -> np.ndarray:
    """A tile with a margin all round, made up by `numpy.pad` where the array ends."""
    part = values[tuple(slice(max(span.start - margin, 0), span.stop + margin) for span in tile)]
    missing = [
        (max(margin - span.start, 0), max(span.stop + margin - side, 0))
        for span, side in zip(tile, values.shape[:2], strict=True)
    ]
    return np.pad(part, missing + [(0, 0)] * (values.ndim - 2), mode)


@fast_kernel
def likeliest(volume: np.ndarray) -> np.ndarray:
    """h x w float32: each cell's highest probability."""
    best = np.empty(volume.shape[:2], np.float32)
    for y in range(volume.shape[0]):
        for x in range(volume.shape[1]):
            top = volume[y, x, 0]
            for k in range(1, ORIENTATIONS):
                top = max(top, volume[y, x, k])
            best[y, x] = top / CERTAIN
    return best
