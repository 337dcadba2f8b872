"""The full model: every rule gives evidence on pairs of lines, and the closest kin join."""

import numpy as np

from scf_editor.grouping.cuts import likeliest_cut, plainest_cut, shifted_cut
from scf_editor.grouping.layout import Layout
from scf_editor.grouping.merging import merge
from scf_editor.grouping.pairs import Pairs, measure_pairs
from scf_editor.progress import Progress
from scf_editor.settings.grouping import RULES, Fit


def evidence_of(cues: dict[str, np.ndarray], fit: Fit) -> np.ndarray:
    """Rules x pairs. A cue that the fit does not name counts as it is, unless the fit names others of its rule."""
    evidence = np.zeros((len(RULES["full"]), len(next(iter(cues.values())))), np.float32)
    fitted = {name.partition(".")[0] for name in fit.cues}
    for name, values in cues.items():
        rule = name.partition(".")[0]
        weight, mean = fit.cues.get(name, (rule not in fitted, 0))
        evidence[RULES["full"].index(rule)] += weight * (values - mean)
    return evidence


class FullModel:
    """Measured once for a layout of two or more lines, after which any weighting is quick.

    Attributes
    ----------
    first, second, evidence : the pairs of lines that are weighed, and rules x pairs of evidence.
    """

    def __init__(self, layout: Layout, tints: np.ndarray | None, fit: Fit, progress: Progress) -> None:
        def keep(pairs: Pairs) -> tuple[np.ndarray, ...]:
            return pairs.first.astype(np.int32), pairs.second.astype(np.int32), evidence_of(pairs.cues, fit)

        batches = measure_pairs(layout, tints, keep, progress)
        self.first, self.second, self.evidence = (np.hstack(parts) for parts in zip(*batches, strict=True))
        self.by_best_link, self._count = layout.material == "elements", len(layout.lines)
        means = self.evidence.mean(axis=1, dtype=float)
        self.evidence -= means[:, None]
        self._covariance = np.einsum("ip,jp->ij", self.evidence, self.evidence, dtype=float) / len(self.first)
        usual = np.array([fit.importance.get(rule, 0) * (rule != "colour") for rule in RULES["full"]], float)
        usual *= fit.slope / (usual.sum() or 1)
        self._level, self._spread = float(fit.offset + usual @ means), np.sqrt(usual @ self._covariance @ usual)
        self._ones = np.ones(len(self.first), np.float32)

    def factors(self, importance: np.ndarray) -> np.ndarray:
        """What each rule's evidence is multiplied by.

        The log odds keep the mean and the spread that the fit gives them. So importance decides which lines go
        together, and leaves it to coarseness how many do.
        """
        shares = importance / importance.sum()
        spread = np.sqrt(max(shares @ self._covariance @ shares, 0))
        return shares if self.by_best_link else shares * self._spread / max(spread, 0.05 * self._spread + 1e-9)

    def labels(self, importance: np.ndarray, coarseness: float) -> np.ndarray:
        values = np.einsum("r,rp->p", self.factors(importance).astype(np.float32), self.evidence)
        if not self.by_best_link:
            values = 0.5 + 0.5 * np.tanh((values + self._level) / 2)
        merges = merge(self._count, self.first, self.second, values, self._ones, self.by_best_link)
        natural = plainest_cut(merges, self._count) if self.by_best_link else likeliest_cut(merges)
        return merges.labels(self._count, shifted_cut(merges, self._count, natural, coarseness))
