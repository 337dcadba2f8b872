"""Grouping as users meet it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from scf_editor.errors import InputError
from scf_editor.geometry import as_segments, segment_lengths
from scf_editor.grouping.grouper import Grouper
from scf_editor.grouping.lessons import lesson_of
from scf_editor.grouping.primitives import curve_segments
from scf_editor.grouping.weights import preset
from scf_editor.lines import Lines
from scf_editor.pixels import as_image
from scf_editor.progress import Progress, no_progress, portion
from scf_editor.settings.grouping import RULES, GroupSettings, Material, RuleSet, Weights


def group(
    segments: ArrayLike,
    *,
    rules: RuleSet | None = None,
    weights: str | Mapping[str, float] | Weights = "learned",
    coarseness: float = 0.5,
    material: Literal["auto", Material] = "auto",
    image: ArrayLike | None = None,
    progress: Progress = no_progress,
) -> np.ndarray:
    """Group line segments as people would (after Qi et al., Perceptual Grouping via Untangling Gestalt Principles).

    Parameters
    ----------
    segments : N x 4 of (x1, y1, x2, y2). Their order, scale and rotation make no difference. A dot has zero length.
    rules : "full", the default, or "paper" for the paper's three rules and graph cuts.
    weights : "learned", "equal", "published" (the paper's), a rule's name for that rule alone, what `learn` returned,
        or the importance of some rules by name, the rest staying as learned.
    coarseness : from 0, many small groups, to 1, few large ones.
    material : "strokes" of a pen, "contours" of a photo or "elements" of a display; by default it is judged.
    image : the picture that the segments lie on, for the colour rule.
    progress : called with the finished share; it may raise to cancel.

    Returns
    -------
    N integers from 0, which is the largest group.

    Examples
    --------
    >>> group([(0, 0, 9, 0), (12, 0, 21, 0), (24, 0, 33, 0), (0, 40, 0, 49), (0, 52, 0, 61)]).tolist()
    [0, 0, 0, 1, 1]
    """
    values = {"coarseness": coarseness, "material": material, "weights": chosen_weights(rules, weights)}
    settings = GroupSettings.checked(values)
    return Grouper(as_segments(segments), None if image is None else as_image(image), settings, progress).labels(
        settings
    )


def chosen_weights(rules: RuleSet | None, weights: str | Mapping[str, float] | Weights) -> Weights:
    if rules is not None and rules not in RULES:
        raise InputError(f"rules must be 'full' or 'paper', not {rules!r}")
    if isinstance(weights, str):
        return preset(rules or "full", weights)
    if not isinstance(weights, Weights):
        return Weights.checked({"rules": rules or "full", "importance": weights})
    if rules not in (None, weights.rules):
        raise InputError(f"these weights are for the {weights.rules} model, not the {rules} one")
    return weights


def learn(
    examples: Iterable[Sequence[ArrayLike]], *, rules: RuleSet = "full", progress: Progress = no_progress
) -> Weights:
    """Learn the rules' importance by RankSVM, for `group`'s `weights`.

    Parameters
    ----------
    examples : for each drawing (segments, labels) or (segments, labels, image). A negative label means that the
        segment is in none of the labelled groups.
    rules, progress : as in `group`.
    """
    from scf_editor.grouping.learning import weights_from  # SciPy's optimisers are slow to import

    settings, drawings, lessons = GroupSettings(weights=chosen_weights(rules, "learned")), list(examples), []
    for number, (segments, labels, *picture) in enumerate(drawings):
        report = portion(progress, 0.8 * number / len(drawings), 0.8 * (number + 1) / len(drawings))
        lines = Lines.of(segments, truth=labels)
        lessons.append(lesson_of(lines, as_image(picture[0]) if picture else None, settings, report))
    return weights_from(list(filter(None, lessons)), settings.weights, portion(progress, 0.8, 1)).weights


def group_fragments(
    fragments: Sequence[np.ndarray],
    *,
    image: np.ndarray | None = None,
    settings: GroupSettings | None = None,
    progress: Progress = no_progress,
) -> np.ndarray:
    """A label for each of a photo's curve fragments: the group that most of its length is in."""
    if not fragments:
        return np.empty(0, int)
    settings = (settings or GroupSettings()).replace(material="contours")
    segments, owners = curve_segments(fragments)
    labels = Grouper(segments, image, settings, progress).labels(settings)
    keys, key_of = np.unique(owners * len(labels) + labels, return_inverse=True)
    keys = keys[np.argsort(np.bincount(key_of, segment_lengths(segments)), kind="stable")]
    result = len(labels) + np.arange(len(fragments))
    result[keys // len(labels)] = keys % len(labels)  # the last, which is the longest, stays
    return np.unique(result, return_inverse=True)[1]
