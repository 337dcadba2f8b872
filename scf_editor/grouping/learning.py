"""Learning the rules' importance from labelled segments (section 2 of the paper)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scf_editor.errors import InputError
from scf_editor.grouping.full import evidence_of
from scf_editor.grouping.lessons import PREFERENCES, Lesson
from scf_editor.grouping.pairs import COLOUR_CUE
from scf_editor.grouping.ranking import cross_validated, log_odds_line
from scf_editor.grouping.weights import fit_for
from scf_editor.kernels import serial_blas
from scf_editor.progress import Progress, no_progress
from scf_editor.settings.grouping import RULES, Fit, Importance, Material, Weights

_ENOUGH_FOR_CUES = 20  # drawings; fewer teach only the rules' importance
_LEAST_WEIGHT = 1e-3  # so that a rule which did not help still has cues for its slider


class Learned(NamedTuple):
    """Weights, and the C that cross-validation chose for each material, or under None for all."""

    weights: Weights
    penalties: dict[Material | None, float]


@serial_blas
def weights_from(lessons: Sequence[Lesson], start: Weights, progress: Progress = no_progress) -> Learned:
    """The materials that no lesson is about stay as in `start`."""
    if not lessons:
        raise InputError(
            "there is nothing to learn from: a drawing needs a group of two or more segments, and another group near it"
        )
    if start.rules == "paper":
        better, worse = _joined([lesson.better for lesson in lessons]), _joined([lesson.worse for lesson in lessons])
        preferences = np.column_stack([better[rule] - worse[rule] for rule in RULES["paper"]])
        weights, penalty = cross_validated(preferences, _sources(lessons), progress)
        return Learned(
            Weights(rules="paper", importance=_shares(dict(zip(RULES["paper"], weights, strict=True)))),
            {None: penalty},
        )
    fits = dict(start.fits)
    penalties: dict[Material | None, float] = {}
    for material in sorted({lesson.material for lesson in lessons}):
        alike = [lesson for lesson in lessons if lesson.material == material]
        fits[material], penalties[material] = _fit(alike, start, progress)
    return Learned(Weights(fits=fits), penalties)


def _fit(lessons: Sequence[Lesson], start: Weights, progress: Progress) -> tuple[Fit, float]:
    better, worse, sample = (
        _joined(parts) for parts in zip(*((x.better, x.worse, x.sample) for x in lessons), strict=True)
    )
    sources, material = _sources(lessons), lessons[0].material
    if len(lessons) >= _ENOUGH_FOR_CUES and material != "elements":
        spreads = np.array([values.std() + 1e-6 for values in sample.values()])
        preferences = np.column_stack([better[name] - worse[name] for name in sample]) / spreads
        weights, penalty = cross_validated(preferences, sources, progress)
        weights = np.maximum(weights, _LEAST_WEIGHT) / spreads
        cues = {name: (weight, sample[name].mean()) for name, weight in zip(sample, weights.tolist(), strict=True)}
        # A rule's importance is the spread of what it adds, and its cues are scaled to a spread of 1.
        importance = evidence_of(sample, Fit(importance={}, cues=cues)).std(axis=1, dtype=float) + 1e-9
        scale = dict(zip(map(str, RULES["full"]), importance, strict=True))
        cues = {
            name: (_short(weight / scale[name.partition(".")[0]]), _short(mean))
            for name, (weight, mean) in cues.items()
        }
        fit = Fit(importance={}, cues=cues)
    else:
        fit = fit_for(start, material)
        preferences = (evidence_of(better, fit) - evidence_of(worse, fit)).T.astype(float)
        importance, penalty = cross_validated(preferences, sources, progress)
    taught = [rule for rule in RULES["full"] if rule != "colour" or np.ptp(sample.get(COLOUR_CUE, 0)) > 1e-3]
    shares = _shares({rule: importance[RULES["full"].index(rule)] for rule in taught})
    geometric = np.array([shares.get(rule, 0) * (rule != "colour") for rule in RULES["full"]])
    scores = geometric @ evidence_of(sample, fit) / (geometric.sum() or 1)
    slope, offset = log_odds_line(scores, np.hstack([lesson.together for lesson in lessons]))
    return fit.replace(importance=shares, slope=_short(slope), offset=_short(offset)), penalty


def _joined(parts: Sequence[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """A drawing without a picture has no colour cue, and counts as neutral there."""
    names = dict.fromkeys(name for part in parts for name in part)
    return {name: np.hstack([part.get(name, np.zeros(PREFERENCES)) for part in parts]).astype(float) for name in names}


def _sources(lessons: Sequence[Lesson]) -> np.ndarray:
    """What cross-validation holds out: whole drawings, or among very few their query lines."""
    if len(lessons) >= 3:
        return np.arange(len(lessons)).repeat(PREFERENCES)
    return np.hstack([lesson.queries for lesson in lessons])


def _shares(weights: Importance) -> Importance:
    if not (total := sum(weights.values())) > 1e-6:
        raise InputError("no rule tells these groups apart")
    return {rule: round(float(weight / total), 4) for rule, weight in weights.items()}


def _short(value: float) -> float:
    return float(f"{value:.4g}")
