"""How well two groupings agree."""

from typing import NamedTuple

import numpy as np


class Agreement(NamedTuple):
    """The paper's F-measure over pairs, and the adjusted Rand index, which is 0 by chance."""

    f: float
    ari: float


def agreement(truth: np.ndarray, labels: np.ndarray) -> Agreement:
    """Over the segments whose true label is not negative."""
    known = truth >= 0
    truth, labels = (np.unique(values[known], return_inverse=True)[1] for values in (truth, labels))
    counts = (np.unique(values, return_counts=True)[1] for values in (truth * len(labels) + labels, truth, labels))
    both, theirs, ours = (float(sizes @ (sizes - 1.0)) for sizes in counts)
    mean, chance = (theirs + ours) / 2, theirs * ours / max(len(labels) * (len(labels) - 1), 1)
    return Agreement(both / mean if mean else 1.0, (both - chance) / (mean - chance) if mean > chance else 1.0)
