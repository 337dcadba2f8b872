"""Where to stop joining."""

import numpy as np

from scf_editor.grouping.merging import Merges, root
from scf_editor.kernels import kernel

_TIE = 1e-4
_SURE, _HOPELESS = 0.6, 0.15  # so that one plain figure is not split, nor strangers joined, for want of a better cut
_SLIGHTEST_STEP, _CLEAR_STEP = 0.03, 0.15  # the second as a share of the strengths' spread
_UNKNOWN_STEP = 0.4
_EVEN, _STRONGEST = 0.35, 0.3


def likeliest_cut(merges: Merges) -> int:
    """The number of joins with the highest expected adjusted Rand index, given strengths that are probabilities."""
    ours, both = (np.r_[0, np.cumsum(merges.weight * share)] for share in (1, merges.strength))
    mean, chance = (ours + both[-1]) / 2 + 1e-9, ours * both[-1] / ours[-1]
    agreement = (both - chance) / (mean - chance)
    fewest, most = (int(np.count_nonzero(merges.strength > level)) for level in (_SURE, _HOPELESS))
    return fewest + int(agreement[fewest : most + 1].argmax())


def plainest_cut(merges: Merges, items: int) -> int:
    """The number of joins before the largest step down in strength.

    A step counts for less if it leaves most items single, or nearly all in one group. Without a clear one, an even
    texture is one group, and in clutter only the strongest links hold.
    """
    largest, grouped = _growth(merges.first, merges.second, items) / items
    spread = float(np.ptp(np.percentile(merges.strength, [10, 90])))
    # Parts so far apart that no pair between them was weighed are a step too, of unknown height.
    heights = np.r_[-np.diff(merges.strength), _UNKNOWN_STEP * spread]
    steps = heights * grouped**2 * np.sqrt(np.minimum(4 * (1 - largest), 1))
    if steps.max() > max(_SLIGHTEST_STEP, _CLEAR_STEP * spread):
        return 1 + int(steps.argmax())
    return len(merges.strength) if spread < _EVEN else round(_STRONGEST * items)


def shifted_cut(merges: Merges, items: int, natural: int, coarseness: float) -> int:
    """The natural cut at 0.5, no joins at 0 and all at 1. Joins of equal strength are made together."""
    counts = np.log([items, items - natural, items - len(merges.strength)])
    joins = items - np.exp(np.interp(coarseness, (0, 0.5, 1), counts))
    allowed = np.flatnonzero(-np.diff(merges.strength, prepend=np.inf, append=-np.inf) > _TIE)
    return int(allowed[abs(allowed - joins).argmin()])


@kernel
def _growth(first: np.ndarray, second: np.ndarray, items: int) -> np.ndarray:
    """After each join: the size of the largest cluster, and how many items are not single."""
    parents, sizes, result = np.arange(items), np.ones(items), np.empty((2, len(first)))
    largest = grouped = 0.0
    for join in range(len(first)):
        a, b = root(parents, first[join]), root(parents, second[join])
        grouped += int(sizes[a] == 1) + int(sizes[b] == 1)
        parents[b] = a
        sizes[a] += sizes[b]
        largest = max(largest, sizes[a])
        result[0, join], result[1, join] = largest, grouped
    return result
