"""Learning the rules' importance from labelled segments (section 2 of the paper)."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from scf_editor.errors import InputError
from scf_editor.geometry import as_segments
from scf_editor.grouping.full import evidence_of
from scf_editor.grouping.grouper import described
from scf_editor.grouping.pairs import COLOUR_CUE, Pairs, measure_pairs
from scf_editor.grouping.paper import PaperModel
from scf_editor.grouping.ranking import cross_validated, log_odds_line
from scf_editor.grouping.weights import fit_for
from scf_editor.pixels import as_image
from scf_editor.progress import Progress, no_progress, portion
from scf_editor.settings.grouping import RULES, Fit, GroupSettings, Importance, Material, Weights
from scf_editor.wording import counted

_PREFERENCES = 600  # from each drawing, so that all count alike
_ENOUGH_FOR_CUES = 20  # drawings; fewer teach only the rules' importance
_LEAST_WEIGHT = 1e-3  # so that a rule which did not help still has cues for its slider


class Example(NamedTuple):
    """Checked segments and their groups. A negative label means: in none of the other groups."""

    segments: np.ndarray
    labels: np.ndarray
    image: np.ndarray | None = None

    @classmethod
    def checked(cls, segments: ArrayLike, labels: ArrayLike, image: ArrayLike | None = None) -> Self:
        segments, labels = as_segments(segments), np.asarray(labels)
        if labels.shape != (len(segments),) or (labels.size and labels.dtype.kind not in "iu"):
            raise InputError(f"{counted(len(segments), 'segment')} need as many whole numbers for labels")
        return cls(segments, np.maximum(labels.astype(int), -1), None if image is None else as_image(image))


class Lesson(NamedTuple):
    """What one drawing teaches.

    Attributes
    ----------
    better, worse : cues, by name, from a query line to one of its own group and to one of another.
    queries : the line that each of those preferences starts from.
    sample, together : the cues of random pairs, and whether each shares a group.
    """

    material: Material
    better: dict[str, np.ndarray]
    worse: dict[str, np.ndarray]
    queries: np.ndarray
    sample: dict[str, np.ndarray]
    together: np.ndarray


class Learned(NamedTuple):
    """Weights, and the C that cross-validation chose for each material, or for "all"."""

    weights: Weights
    penalties: dict[str, float]


def learn_weights(examples: Sequence[Example], settings: GroupSettings, progress: Progress = no_progress) -> Learned:
    count = len(examples)
    lessons = [
        lesson_of(example, settings, portion(progress, 0.8 * i / count, 0.8 * (i + 1) / count))
        for i, example in enumerate(examples)
    ]
    return weights_from(list(filter(None, lessons)), settings.weights, portion(progress, 0.8, 1))


def lesson_of(example: Example, settings: GroupSettings, progress: Progress = no_progress) -> Lesson | None:
    """None if the drawing has no segment with both a partner and a stranger."""
    if len(example.segments) < 3:
        return None
    layout, tints = described(example.segments, example.image, settings)
    labels = np.full(len(layout.lines), -1)
    np.maximum.at(labels, layout.line_of, example.labels)
    if len(labels) < 3 or labels.max() < 0 or np.ptp(labels) == 0:
        return None
    random = np.random.default_rng(len(labels))
    if settings.weights.rules == "paper":
        return _paper_lesson(PaperModel(layout, progress), layout.material, labels, random)
    share = min(2000 / len(labels), 1)  # a very large drawing need not keep all of its pairs

    def keep(pairs: Pairs) -> Pairs:
        known = np.flatnonzero(np.maximum(labels[pairs.first], labels[pairs.second]) >= 0)[:: round(1 / share)]
        return Pairs(
            pairs.first[known], pairs.second[known], {name: values[known] for name, values in pairs.cues.items()}
        )

    firsts, seconds, batches = zip(*measure_pairs(layout, tints, keep, progress), strict=True)
    first, second = np.hstack(firsts), np.hstack(seconds)
    cues = {name: np.hstack([batch[name] for batch in batches]) for name in batches[0]}
    together = labels[first] == labels[second]
    # Each pair serves both of its lines as a query. Sorted so, a query's strangers come just before its partners.
    keys = 2 * np.r_[first, second] + np.tile(together, 2)
    pairs, counts = np.argsort(keys, kind="stable") % len(first), np.bincount(keys, minlength=2 * len(labels))
    choices = counts[::2] * counts[1::2]
    if not choices.any():
        return None
    queries = random.choice(len(labels), _PREFERENCES, p=choices / choices.sum())
    worse, better = (
        pairs[counts.cumsum()[key] - 1 - random.integers(counts[key])] for key in (2 * queries, 2 * queries + 1)
    )
    sample = random.integers(len(first), size=_PREFERENCES)
    picked = [{name: values[rows] for name, values in cues.items()} for rows in (better, worse, sample)]
    return Lesson(layout.material, picked[0], picked[1], queries, picked[2], together[sample])


def _paper_lesson(
    model: PaperModel, material: Material, labels: np.ndarray, random: np.random.Generator
) -> Lesson | None:
    """As in section 2.3, every group gives the same number of segments, however large it is."""
    _, group_of, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    eligible = np.flatnonzero((sizes > 1) & (np.unique(labels) >= 0))
    if not len(eligible):
        return None
    members, starts = np.argsort(group_of, kind="stable"), sizes.cumsum() - sizes
    own = random.choice(eligible, _PREFERENCES)
    other = (own + random.integers(1, len(sizes), _PREFERENCES)) % len(sizes)
    place = random.integers(sizes[own])
    queries, partners = (
        members[starts[own] + at % sizes[own]] for at in (place, place + random.integers(1, sizes[own]))
    )
    strangers = members[starts[other] + random.integers(sizes[other])]
    better, worse = (
        dict(zip(RULES["paper"], model.relatedness(queries, to), strict=True)) for to in (partners, strangers)
    )
    return Lesson(material, better, worse, queries, {}, np.empty(0, bool))


def weights_from(lessons: Sequence[Lesson], start: Weights, progress: Progress = no_progress) -> Learned:
    """The materials that no lesson is about stay as in `start`."""
    if not lessons:
        raise InputError(
            "there is nothing to learn from: a drawing needs a group of two or more segments, and another group near it"
        )
    if start.rules == "paper":
        better, worse = (_joined([lesson[part] for lesson in lessons]) for part in (1, 2))
        preferences = np.column_stack([better[rule] - worse[rule] for rule in RULES["paper"]])
        weights, penalty = cross_validated(preferences, _sources(lessons), progress)
        return Learned(
            Weights(rules="paper", importance=_shares(dict(zip(RULES["paper"], weights, strict=True)))),
            {"all": penalty},
        )
    fits, penalties = dict(start.fits), {}
    for material in sorted({lesson.material for lesson in lessons}):
        alike = [lesson for lesson in lessons if lesson.material == material]
        fits[material], penalties[str(material)] = _fit(alike, start, progress)
    return Learned(Weights(fits=fits), penalties)


def _fit(lessons: Sequence[Lesson], start: Weights, progress: Progress) -> tuple[Fit, float]:
    better, worse, sample = (_joined([lesson[part] for lesson in lessons]) for part in (1, 2, 4))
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
    return {name: np.hstack([part.get(name, np.zeros(_PREFERENCES)) for part in parts]).astype(float) for name in names}


def _sources(lessons: Sequence[Lesson]) -> np.ndarray:
    """What cross-validation holds out: whole drawings, or among very few their query lines."""
    if len(lessons) >= 3:
        return np.arange(len(lessons)).repeat(_PREFERENCES)
    return np.hstack([lesson.queries for lesson in lessons])


def _shares(weights: Importance) -> Importance:
    if not (total := sum(weights.values())) > 1e-6:
        raise InputError("no rule tells these groups apart")
    return {rule: round(float(weight / total), 4) for rule, weight in weights.items()}


def _short(value: float) -> float:
    return float(f"{value:.4g}")
