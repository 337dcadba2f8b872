"""RankSVM in the primal (Chapelle and Keerthi 2010), with weights that may not be negative."""

from functools import partial

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from scf_editor.kernels import parallel_map
from scf_editor.progress import Progress, no_progress

PENALTIES = (1.0, 10.0, 100.0, 1000.0)
"""The values of C that are tried, per preference."""

_FOLDS = 3
_ROUNDING = 0.5  # the hinge's corner is rounded over this much of the margin, so that it has a gradient


def rank_svm(preferences: np.ndarray, penalty: float) -> np.ndarray:
    """The weights that best give each row, a positive pair's features less a negative pair's, a margin of 1."""

    def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        shortfall = np.maximum(1 - preferences @ weights, 0)
        slope = np.minimum(shortfall / _ROUNDING, 1)
        loss = slope @ (shortfall - slope * _ROUNDING / 2) / len(slope)
        return loss + weights @ weights / (2 * penalty), weights / penalty - slope @ preferences / len(slope)

    start = np.zeros(preferences.shape[1])
    return minimize(objective, start, jac=True, method="L-BFGS-B", bounds=[(0, None)] * len(start), tol=1e-8).x


def cross_validated(
    preferences: np.ndarray, sources: np.ndarray, progress: Progress = no_progress
) -> tuple[np.ndarray, float]:
    """The weights and their C: the one that ranks the most preferences rightly when their `sources` are held out."""
    sources = np.unique(sources, return_inverse=True)[1]
    right = np.zeros(len(PENALTIES))
    for fold in range(_FOLDS if sources.max() else 0):
        progress(fold / _FOLDS)
        held = sources % _FOLDS == fold
        fits = parallel_map(partial(rank_svm, preferences[~held]), PENALTIES[::-1])[::-1]  # the slowest first
        right += np.sign(preferences[held] @ np.transpose(fits)).sum(axis=0)
    penalty = PENALTIES[int(right.argmax())]
    return rank_svm(preferences, penalty), penalty


def log_odds_line(scores: np.ndarray, together: np.ndarray) -> tuple[float, float]:
    """The slope and offset that turn scores into the log odds of `together`."""
    design = np.column_stack([scores, np.ones_like(scores)])

    def objective(line: np.ndarray) -> tuple[float, np.ndarray]:
        odds = design @ line
        loss = np.mean(np.logaddexp(0, odds) - together * odds) + 1e-4 * line @ line
        return loss, (expit(odds) - together) @ design / len(odds) + 2e-4 * line

    slope, offset = minimize(objective, (1, 0), jac=True, method="L-BFGS-B", bounds=[(0.1, None), (None, None)]).x
    return float(slope), float(offset)
