"""The preferences between pairs of lines that a labelled drawing shows."""

from typing import NamedTuple

import numpy as np

from scf_editor.grouping.grouper import described
from scf_editor.grouping.pairs import Pairs, measure_pairs
from scf_editor.grouping.paper import PaperModel
from scf_editor.lines import Lines
from scf_editor.progress import Progress, no_progress
from scf_editor.settings.grouping import RULES, GroupSettings, Material

PREFERENCES = 2000  # from each drawing, so that all count alike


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


def lesson_of(
    lines: Lines, image: np.ndarray | None, settings: GroupSettings, progress: Progress = no_progress
) -> Lesson | None:
    """None if no segment has both a partner and a stranger. An unlabelled one is a stranger to the labelled."""
    if len(lines) < 3:
        return None
    layout, tints = described(lines.segments, image, lines.settings(settings))
    labels = np.full(len(layout.lines), -1)
    np.maximum.at(labels, layout.line_of, lines.known)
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
    queries = random.choice(len(labels), PREFERENCES, p=choices / choices.sum())
    worse, better = (
        pairs[counts.cumsum()[key] - 1 - random.integers(counts[key])] for key in (2 * queries, 2 * queries + 1)
    )
    sample = random.integers(len(first), size=PREFERENCES)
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
    own = random.choice(eligible, PREFERENCES)
    other = (own + random.integers(1, len(sizes), PREFERENCES)) % len(sizes)
    place = random.integers(sizes[own])
    queries, partners = (
        members[starts[own] + at % sizes[own]] for at in (place, place + random.integers(1, sizes[own]))
    )
    strangers = members[starts[other] + random.integers(sizes[other])]
    better, worse = (
        dict(zip(RULES["paper"], model.relatedness(queries, to), strict=True)) for to in (partners, strangers)
    )
    return Lesson(material, better, worse, queries, {}, np.empty(0, bool))
