"""The Sketch task: a photo's sketch, and the classes that it most resembles."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PySide6.QtCore import QRectF, Signal
from PySide6.QtGui import QColor, QImage, QImageReader, QPainter

from scf_editor.colours import GROUP_COLOURS
from scf_editor.document import Document
from scf_editor.errors import InputError
from scf_editor.gui.jobs import Job, Lane
from scf_editor.gui.session import Session
from scf_editor.gui.tasks.base import Follower, Inputs
from scf_editor.gui.tasks.paths import Paths, round_pen
from scf_editor.gui.viewport import Viewport
from scf_editor.progress import Progress

if TYPE_CHECKING:
    from scf_editor.sketching.classifier import Match, Query, SketchClassifier
    from scf_editor.sketching.sketch import Sketch, SketchPlan

RANKED = 10


class Sketched(NamedTuple):
    image: np.ndarray
    detail: float
    plan: "SketchPlan"
    sketch: "Sketch"
    paths: Paths


class _Ranked(NamedTuple):
    image: np.ndarray
    query: "Query"
    ranking: list[tuple["Match", QImage]]


class SketchTask(Follower[Sketched]):
    """
    Attributes
    ----------
    classifier, folder, skipped : what was learned from a folder of sketches, and why any were passed over.
    ranking : the best classes for the sketch on show, each with a picture of its nearest sketch.
    """

    task, label = "sketch", "Sketching"
    ranked = Signal()

    def __init__(self, session: Session, viewport: Viewport, lane: Lane, training: Lane, ranking: Lane) -> None:
        super().__init__(session, viewport, lane)
        self._training, self._ranking = training, ranking
        self.classifier: SketchClassifier | None = None
        self.folder, self.skipped = Path(), list[str]()
        self.ranking: list[tuple[Match, QImage]] = []
        self._ranked: tuple[object, object] = None, None
        self._earlier: _Ranked | None = None
        for signal in (self.changed, session.settled):
            signal.connect(self._rank)

    def inputs(self, document: Document) -> Inputs:
        return (document.image,), (document.settings.sketch,)

    def work(self, document: Document) -> Callable[[Sketched | None, Progress], Sketched]:
        return partial(_sketched, document)

    def train(self, folder: Path) -> None:
        skipped: list[str] = []

        def work(progress: Progress) -> "SketchClassifier":
            from scf_editor.files.sketches import train_on_folder

            return train_on_folder(folder, progress=progress, skipped=skipped.append)

        def done(classifier: "SketchClassifier") -> None:
            self.classifier, self.folder, self.skipped = classifier, folder, skipped
            self._rank()

        self._training.submit(Job("Learning from the sketches", work, done, yields=True, needs=self.task))

    def draw(self, painter: QPainter, area: QRectF) -> None:
        looks = self.session.document.view.sketch
        painter.fillRect(
            self.viewport.page(), QColor(255, 255, 255, 150 if "photo" in looks or not self.result else 255)
        )
        if self.result and (sketch := self.result.sketch).strokes:
            inks = [GROUP_COLOURS[g % len(GROUP_COLOURS)] if "groups" in looks else (0, 0, 0) for g in sketch.groups]
            pens = [round_pen(QColor(*ink), width) for ink, width in zip(inks, sketch.widths.tolist(), strict=True)]
            self.result.paths.draw(painter, self.viewport, area, pens)

    def _rank(self) -> None:
        def done(ranked: _Ranked | None) -> None:
            self._earlier, self.ranking = ranked, ranked.ranking if ranked else []
            self.ranked.emit()

        if self.session.in_gesture or (self._ranked[0] is self.classifier and self._ranked[1] is self.result):
            return
        self._ranked = self.classifier, self.result
        if self.classifier and self.result:
            work = partial(_ranked, self.classifier, self.result, self._earlier)
            self._ranking.submit(Job("Classifying", work, done, yields=True))
        else:
            self._ranking.clear()
            done(None)


def _sketched(document: Document, earlier: Sketched | None, progress: Progress) -> Sketched:
    from scf_editor.sketching.sketch import plan_sketch

    plan = (
        earlier.plan if earlier and earlier.image is document.image else plan_sketch(document.image, progress=progress)
    )
    sketch = plan.sketch(document.settings.sketch.detail)
    return Sketched(document.image, document.settings.sketch.detail, plan, sketch, Paths(sketch.strokes))


def _ranked(classifier: "SketchClassifier", sketched: Sketched, earlier: _Ranked | None, progress: Progress) -> _Ranked:
    from scf_editor.sketching.classifier import Query

    query = earlier.query if earlier and earlier.image is sketched.image else Query.of(sketched.image, progress)
    try:
        matches = classifier.rank_query(query, sketched.detail)[:RANKED]
    except InputError:  # an empty sketch resembles nothing
        matches = []
    return _Ranked(sketched.image, query, [(match, QImageReader(str(match.path)).read()) for match in matches])
