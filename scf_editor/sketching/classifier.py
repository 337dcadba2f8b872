"""Ranking the classes of people's sketches for a photo, by way of its own sketch."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from scipy.special import softmax

from scf_editor.errors import InputError
from scf_editor.kernels import parallel_map
from scf_editor.progress import Progress, no_progress, portion
from scf_editor.settings.sketching import SketchSettings
from scf_editor.sketching.descriptors import describe, fitted, learn_words
from scf_editor.sketching.machines import fit_machines, likeness
from scf_editor.sketching.marks import image_marks, is_line_drawing, stroke_marks
from scf_editor.sketching.sketch import Sketch, SketchPlan, subject_plans

MAX_SKETCHES, MAX_CLASSES = 25_000, 2_000

# A query is tried at these tilts and squarings, since people draw things more upright and plumper than they are.
_VIEWS = ((0, 0.5), (-14, 0.5), (14, 0.5), (0, 0.2), (0, 0.8))
_TEMPERATURE = 0.07
_WORD_SKETCHES = 160


class Example(NamedTuple):
    """A sketch to learn from: its class, its `fitted` square, and its file if it has one."""

    name: str
    square: np.ndarray
    path: Path | None = None


class Match(NamedTuple):
    """A class in a ranking.

    Attributes
    ----------
    name : the class.
    score : 0 to 1. The scores of all classes add up to 1.
    nearest, path : the index of the class's most similar sketch among those learned from, and its file if it has one.
    reading : which of the sketches given to `rank_sketches` is most like the class; otherwise 0.
    """

    name: str
    score: float
    nearest: int
    path: Path | None
    reading: int


class Query(NamedTuple):
    """An image made ready to rank at any detail: a line drawing's marks, or else the plans of a photo's subject."""

    marks: np.ndarray | None
    plans: list[SketchPlan]

    @classmethod
    def of(cls, image: np.ndarray, progress: Progress = no_progress) -> Self:
        if is_line_drawing(image):
            return cls(image_marks(image), [])
        return cls(None, subject_plans(image, progress=progress))


@dataclass(frozen=True, eq=False)
class SketchClassifier:
    """SVMs trained on sketches. It never changes, so it can be kept and used from any thread.

    Attributes
    ----------
    classes : the names, sorted.
    labels, paths, descriptors : for each sketch learned from, its class's index, its file and what the SVMs see.
    words, weights : what was learned.
    """

    classes: list[str]
    labels: np.ndarray
    paths: list[Path | None]
    descriptors: np.ndarray
    words: np.ndarray
    weights: np.ndarray

    def rank(self, image: np.ndarray, *, detail: float = 0.5, progress: Progress = no_progress) -> list[Match]:
        """Every class, the likeliest first, for the sketches of a photo's subject, or for a line drawing as it is."""
        SketchSettings.checked({"detail": detail})
        return self.rank_query(Query.of(image, progress), detail)

    def rank_query(self, query: Query, detail: float = 0.5) -> list[Match]:
        """The quick part of `rank`."""
        if query.marks is not None:
            return self.rank_marks(query.marks)
        return self.rank_sketches([plan.sketch(detail) for plan in query.plans])

    def rank_sketches(self, sketches: Sequence[Sketch]) -> list[Match]:
        """As `rank`, for several readings of one thing. Each class is scored mostly by the reading that suits it."""
        return self._ranking([stroke_marks(sketch.strokes) for sketch in sketches])

    def rank_strokes(self, strokes: Sequence[np.ndarray]) -> list[Match]:
        """As `rank`, for M x 2 polylines at any place and size."""
        return self._ranking([stroke_marks(strokes)])

    def rank_marks(self, marks: np.ndarray) -> list[Match]:
        """As `rank`, for H x W bool lines, such as an edge detector's."""
        marks = np.asarray(marks)
        if marks.dtype != bool or marks.ndim != 2:
            raise InputError(f"marks must be H x W bool, not {marks.dtype} of shape {marks.shape}")
        return self._ranking([marks])

    def _ranking(self, readings: list[np.ndarray]) -> list[Match]:
        drawn = [index for index, marks in enumerate(readings) if marks.any()]
        if not drawn:
            raise InputError("there are no lines to classify")
        views = [describe(fitted(readings[index], *view), self.words) for index in drawn for view in _VIEWS]
        alike = likeness(np.array(views), self.descriptors)
        alike = alike.reshape(len(drawn), len(_VIEWS), -1)
        shares = softmax((alike @ self.weights).astype(float) / _TEMPERATURE).sum(axis=1)
        scores, matches = shares.sum(axis=0), []
        for label in np.argsort(-scores, kind="stable"):
            best, members = shares[:, label].argmax(), np.flatnonzero(self.labels == label)
            nearest, reading = int(members[alike[best][:, members].max(axis=0).argmax()]), drawn[best]
            matches.append(Match(self.classes[label], float(scores[label]), nearest, self.paths[nearest], reading))
        return matches


def train_classifier(
    sketches: Sequence[np.ndarray], names: Sequence[str], *, progress: Progress = no_progress
) -> SketchClassifier:
    """Learn from images of sketches, and the name of each one's class.

    Examples
    --------
    >>> y, x = np.abs(np.mgrid[-40:41, -40:41])
    >>> ring, cross = np.abs(np.hypot(x, y) - 30) < 1, x == y
    >>> classifier = train_classifier([1.0 - ring, 1.0 - cross], ["ring", "cross"])
    >>> classifier.rank_strokes([np.array([(0, 0), (9, 8)]), np.array([(0, 9), (8, 0)])])[0].name
    'cross'
    """
    if len(sketches) != len(names):
        raise InputError(f"there are {len(sketches):,} sketches but {len(names):,} names")
    check_counts(names)
    examples = []
    for index, (sketch, name) in enumerate(zip(sketches, names, strict=True)):
        progress(0.2 * index / len(names))
        if not (marks := image_marks(sketch)).any():
            raise InputError(f"sketch {index} is blank")
        examples.append(Example(str(name), fitted(marks)))
    return train_on_examples(examples, portion(progress, 0.2, 1))


def train_on_examples(examples: Sequence[Example], progress: Progress = no_progress) -> SketchClassifier:
    names = [example.name for example in examples]
    check_counts(names)
    classes, labels = np.unique(names, return_inverse=True)
    progress(0)
    words = learn_words(
        [example.square for example in examples[:: -(-len(examples) // _WORD_SKETCHES)]], portion(progress, 0, 0.05)
    )

    def described(index: int) -> np.ndarray:
        progress(0.05 + 0.7 * index / len(examples))
        return describe(examples[index].square, words)

    descriptors = np.array(parallel_map(described, range(len(examples))))
    weights = fit_machines(descriptors, labels, portion(progress, 0.75, 1))
    return SketchClassifier(
        classes.tolist(), labels, [example.path for example in examples], descriptors, words, weights
    )


def check_counts(names: Sequence[str]) -> None:
    """Refuse too few or too many sketches, given each one's class."""
    classes = set(names)
    if len(classes) < 2:
        found = f"all the sketches are of one class, {names[0]}" if classes else "there are no sketches"
        raise InputError(f"{found}; at least two classes are needed")
    for count, limit, kind in (len(names), MAX_SKETCHES, "sketches"), (len(classes), MAX_CLASSES, "classes"):
        if count > limit:
            raise InputError(f"{count:,} {kind} are more than the limit of {limit:,}")
