"""The colour bars in the corner of the canvas."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QLinearGradient, QPainter

from scf_editor.colours import DECADES
from scf_editor.gui.overlay import Overlay, ramp
from scf_editor.gui.pyramids import as_qimage
from scf_editor.settings.document import ViewSettings

_WIDTH, _ROW, _PADDING = 280, 50, 10
_LEFT, _RIGHT = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight


def draw_legend(painter: QPainter, frame: QRectF, overlay: Overlay, view: ViewSettings) -> None:
    fields = [layer for layer, tops in overlay.tops.items() if view.opacity(layer) and max(tops) > 0]
    rows = len(fields) + bool(view.opacity("hue") and overlay.tops)
    if not rows:
        return
    height = rows * _ROW + _PADDING
    plate = QRectF(frame.left() + 12, frame.bottom() - 12 - height, _WIDTH + 2 * _PADDING, height)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(16, 16, 20, 225))
    painter.drawRoundedRect(plate, 6, 6)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(QColor(230, 230, 235))
    font = painter.font()
    font.setPixelSize(11)
    painter.setFont(font)

    def label(row: int, title: str, note: str, low: str, high: str) -> QRectF:
        box = QRectF(plate.left() + _PADDING, plate.top() + 7 + row * _ROW, _WIDTH, _ROW - 6)
        for text, side in ((title, _LEFT), (note, _RIGHT)):
            painter.drawText(box, side | Qt.AlignmentFlag.AlignTop, text)
        for text, side in ((low, _LEFT), (high, _RIGHT)):
            painter.drawText(box, side | Qt.AlignmentFlag.AlignBottom, text)
        return QRectF(box.left(), box.top() + 17, _WIDTH, 10)

    for row, layer in enumerate(fields):
        tops, locked = overlay.tops[layer], (view.tops or {}).get(layer)
        top = locked or (tops[0] if len(tops) == 1 else None)
        floor = 10.0**-DECADES if view.log else 0
        low, high = (f"{top * floor:.2g}", f"{top:.2g} or more") if top else (f"{floor:.1%}", "100%, for each hole")
        title = layer.capitalize() + ("" if view.orientation is None else f" at {view.orientation:g}°")
        note = overlay.walk * (row == 0) + ("log" if view.log else "linear") + (", locked" if locked else "")
        colours = np.ascontiguousarray(ramp(layer)[None])
        painter.drawImage(label(row, title, note, low, high), as_qimage(colours))
    if rows > len(fields):
        bar = label(len(fields), "Best direction θ*", "", "0°", "180°")
        hues = QLinearGradient(bar.topLeft(), bar.topRight())
        for sixth in range(7):
            hues.setColorAt(sixth / 6, QColor.fromHsv(sixth * 60 % 360, 230, 255))
        painter.fillRect(bar, hues)
