"""The Stimulus task: the design's own picture, in place of the document's, under the model's prediction."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from scf_editor.document import Document
from scf_editor.drawings.strokes import Drawing
from scf_editor.edits import Edits
from scf_editor.errors import InputError
from scf_editor.geometry import Keypoint, Role
from scf_editor.gui import marks
from scf_editor.gui.overlay import Raster, field_raster
from scf_editor.gui.pyramids import Pyramid
from scf_editor.gui.sampling import Scene
from scf_editor.gui.tasks.base import Follower, Inputs
from scf_editor.gui.tasks.paths import Paths, screen_pen
from scf_editor.lines import Lines
from scf_editor.pictures import Picture
from scf_editor.progress import Progress, no_progress, portion
from scf_editor.settings.document import BenchSettings, DocumentSettings, ViewSettings

if TYPE_CHECKING:
    from scf_editor.stimuli.stimulus import Stimulus

OF_THE_IMAGE = ("background", "width", "height", "bits", "unit")
"""The settings that stay as they are from one kind to the next."""

_SALIENT = QColor(255, 214, 64)
_FEW = 60  # keypoints


class Bench(NamedTuple):
    """A stimulus, with those layers of its prediction that are on show, and its figures by name."""

    settings: BenchSettings
    drawing: Drawing | None
    stimulus: "Stimulus"
    picture: Pyramid
    field: Raster | None
    curves: Paths | None
    saliency: np.ndarray | None
    figures: dict[str, float]


class StimulusTask(Follower[Bench]):
    task, label = "stimulus", "Drawing the stimulus"

    def inputs(self, document: Document) -> Inputs:
        bench = document.settings.bench
        return (document.drawing,), (_made_from(bench), document.view.predictions, self.session.in_gesture)

    def work(self, document: Document) -> Callable[[Bench | None, Progress], Bench]:
        return partial(_bench, document, self.session.in_gesture)

    def draw(self, painter: QPainter, area: QRectF, bare: bool = False) -> None:
        if not (bench := self.result) or bench.stimulus.design.shape != self.viewport.shape:
            painter.fillRect(self.viewport.page(), QColor(128, 128, 128))
            return
        bench.picture.draw(painter, self.viewport, area)
        if self.problem:  # it is the last design that was possible
            painter.fillRect(self.viewport.page(), QColor(128, 128, 128, 200))
        if bare or self.problem:
            return
        if bench.field:
            painter.setOpacity(0.85 if len(bench.stimulus.keypoints) <= _FEW else 0.5)
            marks.draw_raster(painter, self.viewport, bench.field)
            painter.setOpacity(1)
        if bench.curves:
            bench.curves.draw(painter, self.viewport, area, [screen_pen(marks.TRACED, 1.8)], edged=True)
        if bench.saliency is not None:
            places = self.viewport.to_canvas(np.column_stack([bench.stimulus.elements[axis] for axis in "xy"]))
            shares = bench.saliency / (bench.saliency.max(initial=0) or 1)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for (x, y), share in zip(places[shares > 0.02].tolist(), shares[shares > 0.02].tolist(), strict=True):
                painter.setPen(marks.pen(_SALIENT, 0.6 + 3.4 * share))
                painter.drawEllipse(QPointF(x, y), 15, 15)
        if "keypoints" in self.session.document.view.predictions:
            keypoints = bench.stimulus.keypoints
            places = self.viewport.to_canvas(keypoints[:, :2])
            if len(keypoints) > _FEW:
                marks.draw_arrows(painter, places, keypoints[:, 2], np.full(len(places), 0.5), marks.TRACED)
            for place, row in zip(places, keypoints.tolist(), strict=True) if len(keypoints) <= _FEW else ():
                marks.draw_keypoint(painter, place, Keypoint(*row), False, "")


def stimulus_of(document: Document, progress: Progress) -> "Stimulus":
    from scf_editor.stimuli.stimulus import build

    bench = document.settings.bench
    if bench.design.needs_drawing and not document.drawing:
        raise InputError("this kind is made from a line drawing; choose one")
    return build(bench.design, bench.display, document.drawing, bench, progress)


def as_document(stimulus: "Stimulus", source: Document) -> Document:
    """The stimulus as a picture with its keypoints, its walk and its elements, to take into the other tasks."""
    document = Document.new(stimulus.design.kind.replace("_", " "), Picture(stimulus.image))
    document.edits = Edits(tuple(Keypoint(*row) for row in stimulus.keypoints.tolist()))
    document.settings = DocumentSettings(sigma=stimulus.sigma, tau=stimulus.tau, bench=source.settings.bench)
    document.view, document.drawing = ViewSettings(task="field"), source.drawing
    if not stimulus.design.needs_drawing or stimulus.layout.gabors:
        document.lines = Lines.of(stimulus.segments, "elements")
    return document


def _made_from(bench: BenchSettings) -> tuple[object, ...]:
    return bench.design, bench.display, bench.sigma, bench.tau


def _bench(document: Document, draft: bool, earlier: Bench | None, progress: Progress) -> Bench:
    from scf_editor.stimuli.stimulus import predict, render

    settings, shown = document.settings.bench, document.view.predictions
    if earlier and earlier.drawing is document.drawing and _made_from(earlier.settings) == _made_from(settings):
        stimulus, picture = earlier.stimulus, earlier.picture
    else:
        stimulus = stimulus_of(document, no_progress)
        picture = Pyramid(Picture(render(stimulus, portion(progress, 0, 0.3))))
    prediction, field = predict(stimulus, portion(progress, 0.3, 0.3)), None
    if "field" in shown and len(stimulus.keypoints):
        roles = np.full(len(stimulus.keypoints), int(Role.AUTO))
        scene = Scene(stimulus.keypoints, roles, stimulus.sigma, stimulus.tau, 36, stimulus.tau)
        log = len(roles) <= _FEW  # among many elements, every weak completion would hide the display
        field = field_raster(scene, stimulus.design.shape, log, draft, portion(progress, 0.3, 0.9))
    curves = Paths([curve.points for curve in prediction.curves]) if "curves" in shown else None
    values = {name: getattr(prediction, name) for name in ("strength", "rival_strength", "found_share")}
    figures = {name: value for name, value in values.items() if value is not None} | stimulus.measures
    saliency = prediction.saliency if "saliency" in shown else None
    return Bench(settings, document.drawing, stimulus, picture, field, curves, saliency, figures)
