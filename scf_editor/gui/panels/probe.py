"""The fields' raw values under the pointer, and a polar plot of them over θ."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import QWidget

from scf_editor.fields.summary import Layer
from scf_editor.geometry import direction
from scf_editor.gui import marks
from scf_editor.gui.editor import Editor
from scf_editor.gui.jobs import Job
from scf_editor.gui.sampling import probe

_COLOURS: dict[Layer, QColor] = {
    "source": QColor(40, 175, 95),
    "sink": QColor(80, 135, 250),
    "completion": QColor(235, 120, 30),
}
_RADIUS = 52


class Probe(QWidget):
    """Each curve of the plot is scaled to its own peak."""

    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor = editor
        self.point: np.ndarray | None = None
        self._asked: np.ndarray | None = None  # its reading may not have arrived yet
        self.values: dict[Layer, np.ndarray] = {}
        self.setFixedHeight(2 * _RADIUS + 26)
        self.setToolTip("Expected length of walk per pixel, summed over orientation. Each curve has its own scale.")
        editor.session.opened.connect(self._forget)
        for signal in (editor.live.solved, editor.session.viewed, editor.session.selected):
            signal.connect(lambda: self.look_at(None if editor.session.in_gesture else self._asked))

    def look_at(self, at: np.ndarray | None) -> None:
        """The last reading stays when the pointer leaves the image."""
        editor, view = self._editor, self._editor.session.document.view
        if at is None or view.task != "field" or not (solution := editor.live.solution):
            return
        point, selected = np.rint(at), editor.session.selection.keypoints if view.only_selected else ()
        if (editor.viewport.clamp(point) == point).all():
            self._asked = point
            job = Job("", lambda _: probe(solution, selected, point), lambda values: self._show(point, values))
            editor.lanes.probe.submit(job)

    def _forget(self) -> None:
        self._asked = None
        self._show(None, {})

    def _show(self, point: np.ndarray | None, values: dict[Layer, np.ndarray]) -> None:
        self.point, self.values = point, values
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._draw_plot(painter, np.array([_RADIUS + 2, self.height() / 2]))
            self._draw_numbers(painter, QRectF(self.rect()).adjusted(2 * _RADIUS + 26, 10, 0, 0))

    def _draw_plot(self, painter: QPainter, centre: np.ndarray) -> None:
        painter.setPen(self.palette().color(QPalette.ColorRole.Mid))
        for radius in (_RADIUS / 2, _RADIUS):
            painter.drawEllipse(QPointF(*centre), radius, radius)
        for spoke in _RADIUS * direction([0, 45, 90, 135]):
            painter.drawLine(QLineF(*(centre - spoke), *(centre + spoke)))
        for layer, values in self.values.items():
            if values.max() > 0:
                rim = _RADIUS * values[:, None] / values.max() * direction(np.arange(len(values)) * 360 / len(values))
                wash = QColor(_COLOURS[layer])
                wash.setAlpha(50)
                painter.setPen(marks.pen(_COLOURS[layer], 1.5))
                painter.setBrush(wash)
                painter.drawPolygon(marks.polyline(centre + rim))

    def _draw_numbers(self, painter: QPainter, box: QRectF) -> None:
        ink = self.palette().color(QPalette.ColorRole.Text)
        if self.point is None:
            painter.setPen(self.palette().color(QPalette.ColorRole.PlaceholderText))
            painter.drawText(box, Qt.TextFlag.TextWordWrap, "Point at the image to read the fields there.")
            return
        completion = self.values["completion"]
        best = f"{completion.argmax() * 360 / len(completion):g}°" if completion.max() > 0 else "none"
        lines = [(ink, "At", f"{self.point[0]:.0f}, {self.point[1]:.0f}")]
        lines += [(_COLOURS[name], name.capitalize(), f"{values.sum():.3g}") for name, values in self.values.items()]
        lines += [(ink, "θ*", best), (ink, "Value at θ*", f"{completion.max():.3g}")]
        for number, (colour, name, value) in enumerate(lines):
            line = box.translated(0, number * box.height() / len(lines))
            painter.setPen(colour)
            painter.drawText(line, Qt.AlignmentFlag.AlignLeft, name)
            painter.setPen(ink)
            painter.drawText(line, Qt.AlignmentFlag.AlignRight, value)
