"""Drawing the lines and handles that lie over the image. Their sizes do not follow the zoom."""

from collections.abc import Sequence

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from scf_editor.colours import CURVE_COLOUR
from scf_editor.geometry import Keypoint, Role, direction
from scf_editor.gui.overlay import ARROW_SPACING, Raster
from scf_editor.gui.pyramids import as_qimage
from scf_editor.gui.viewport import Viewport
from scf_editor.guides import Guide

TRACED, DRAWN, SELECTED = QColor(*CURVE_COLOUR), QColor(255, 214, 64), QColor(255, 255, 255)
SHADOW = QColor(0, 0, 0, 170)
ROLE_COLOURS = {Role.AUTO: TRACED, Role.SOURCE: QColor(80, 230, 130), Role.SINK: QColor(120, 160, 255)}
HANDLE_LENGTH = 26
GRIP = 9  # how near a press must be to what it takes hold of


def polyline(points: np.ndarray) -> QPolygonF:
    """Without the points that make no visible difference."""
    few = cv2.approxPolyDP(points.astype(np.float32), 0.15, False)[:, 0] if len(points) > 8 else points
    return QPolygonF([QPointF(x, y) for x, y in few.tolist()])


def pen(colour: QColor, width: float, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    return QPen(colour, width, style, Qt.PenCapStyle.FlatCap, Qt.PenJoinStyle.BevelJoin)


def draw_line(painter: QPainter, points: np.ndarray, colour: QColor, width: float = 1.8, dashed: bool = False) -> None:
    """Edged in black, so that it shows on any ground."""
    line = polyline(points)
    painter.setPen(pen(SHADOW, width + 1.8))
    painter.drawPolyline(line)
    painter.setPen(pen(colour, width, Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine))
    painter.drawPolyline(line)


def draw_raster(painter: QPainter, viewport: Viewport, raster: Raster) -> None:
    height, width, x, y, step = raster.grid
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    target = viewport.rectangle(x + (1 - step) / 2, y + (1 - step) / 2, width * step, height * step)
    painter.drawImage(target, as_qimage(raster.pixels))


def draw_hairlines(painter: QPainter, paths: Sequence[np.ndarray], colour: QColor) -> None:
    painter.setPen(pen(colour, 0))
    for path in paths:
        painter.drawPolyline(polyline(path))


def draw_arrows(painter: QPainter, places: np.ndarray, angles: np.ndarray, strengths: np.ndarray, ink: QColor) -> None:
    lengths = (ARROW_SPACING * (0.35 + 0.5 * strengths))[:, None]
    tips = places + direction(angles) * lengths / 2
    tails = [tips - direction(angles + turn) * size for turn, size in ((0, lengths), (28, 4.5), (-28, 4.5))]
    ends = np.stack([np.tile(tips, (3, 1)), np.vstack(tails)], axis=1).reshape(-1, 2)
    points = [QPointF(x, y) for x, y in ends.tolist()]
    # Qt draws lines one pixel wide many times faster than any others, so a bolder one is drawn as two.
    for colour, shift in ((SHADOW if ink.lightness() > 128 else ink, 0.6), (ink, -0.6)):
        painter.translate(shift, shift)
        painter.setPen(pen(colour, 1))
        painter.drawLines(points)


def draw_dots(painter: QPainter, places: np.ndarray) -> None:
    painter.setPen(pen(TRACED, 4))
    painter.drawPoints([QPointF(x, y) for x, y in places.tolist()])


def draw_keypoint(painter: QPainter, place: np.ndarray, keypoint: Keypoint, selected: bool, label: str) -> None:
    """A ring if it was detected, a disc if it was placed, with an arrow to turn it by."""
    colour = SELECTED if selected else ROLE_COLOURS[keypoint.role]
    painter.save()
    painter.translate(*place)
    if label:
        x, y = -15 * direction(keypoint.angle + 40)
        for ink, shift in ((QColor(0, 0, 0), 1), (colour, 0)):
            painter.setPen(ink)
            painter.drawText(QRectF(x - 20 + shift, y - 10 + shift, 40, 20), Qt.AlignmentFlag.AlignCenter, label)
    painter.rotate(-keypoint.angle)
    painter.setPen(pen(SHADOW, 1))
    painter.setBrush(colour)
    painter.drawPolygon(_ARROW)
    painter.setBrush(ROLE_COLOURS[keypoint.role])
    painter.drawEllipse(QPointF(), 5.5, 5.5)
    if keypoint.detected:
        painter.setBrush(QColor(20, 20, 24))
        painter.drawEllipse(QPointF(), 2.8, 2.8)
    painter.restore()


_HALF_ARROW = [(0, 1.4), (HANDLE_LENGTH - 5, 1.4), (HANDLE_LENGTH - 6, 4.8), (HANDLE_LENGTH + 5, 0)]
_ARROW = QPolygonF([QPointF(x, y) for x, y in _HALF_ARROW] + [QPointF(x, -y) for x, y in _HALF_ARROW[-2::-1]])


def draw_controls(painter: QPainter, places: np.ndarray, guide: Guide, chosen: int | None) -> None:
    """Smooth points are round, and corners square."""
    painter.setPen(pen(QColor(0, 0, 0), 1))
    for index, ((x, y), (_, _, corner)) in enumerate(zip(places.tolist(), guide.controls, strict=True)):
        painter.setBrush(DRAWN if index == chosen else SELECTED)
        (painter.drawRect if corner else painter.drawEllipse)(QRectF(x - 5, y - 5, 10, 10))
    painter.setBrush(Qt.BrushStyle.NoBrush)


def draw_tag(painter: QPainter, text: str, x: float, y: float, alignment: Qt.AlignmentFlag) -> None:
    """A word on a dark plate, whose top left or top right corner is at (x, y)."""
    width = painter.fontMetrics().horizontalAdvance(text) + 16
    plate = QRectF(x - width if alignment == Qt.AlignmentFlag.AlignRight else x, y, width, 24)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(SHADOW)
    painter.drawRoundedRect(plate, 5, 5)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(SELECTED)
    painter.drawText(plate, Qt.AlignmentFlag.AlignCenter, text)
