"""Least-squares support vector machines (Suykens and Vandewalle, 1999), one for each class against the rest."""

import numpy as np
from scipy.linalg import solve_triangular

from scf_editor.progress import Progress

SLACK = 0.1
"""1 / C, for classes of average size."""

_GAMMA = 4.5
_TILE = 400


def likeness(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """The kernel between two sets of descriptors: a Gaussian of their distance, plus that of one's mirror image."""
    half = ours.shape[1] // 2
    even, odd = ours[:, :half] @ theirs[:, :half].T - 1, ours[:, half:] @ theirs[:, half:].T
    return np.exp(_GAMMA * (even + odd)) + np.exp(_GAMMA * (even - odd))


def fit_machines(descriptors: np.ndarray, labels: np.ndarray, progress: Progress) -> np.ndarray:
    """N x classes weights. `likeness` to the N descriptors, times these, is each class's output.

    The machines share one Cholesky factor. It is built tile by tile, so that the kernel matrix is never held, only its
    lower half is computed, and the work can be cancelled.
    """
    sizes = np.bincount(labels)
    slack = (SLACK * sizes / sizes.mean())[labels]  # a small class counts as much as a large one
    tiles = [slice(start, min(start + _TILE, len(labels))) for start in range(0, len(labels), _TILE)]
    weights = np.eye(len(sizes), dtype=np.float32)[labels] - np.float32(1 / len(sizes))
    rows: list[np.ndarray] = []
    for tile in tiles:
        rows.append(row := np.empty((tile.stop - tile.start, tile.stop), np.float32))
        for other, above in zip(tiles, rows, strict=False):
            progress((tile.start / len(labels)) ** 2)
            done = np.s_[:, : other.start]
            rest = likeness(descriptors[tile], descriptors[other]) - row[done] @ above[done].T
            if other is tile:
                row[:, tile] = np.linalg.cholesky(rest + np.diag(slack[tile]))
            else:
                row[:, other] = solve_triangular(above[:, other], rest.T, lower=True).T
        known = row[:, : tile.start] @ weights[: tile.start]
        weights[tile] = solve_triangular(row[:, tile], weights[tile] - known, lower=True)
    for tile, row in zip(tiles[::-1], rows[::-1], strict=True):
        progress(1)
        weights[tile] = solve_triangular(row[:, tile], weights[tile], lower=True, trans="T")
        weights[: tile.start] -= row[:, : tile.start].T @ weights[tile]
    return weights
