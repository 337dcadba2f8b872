"""The widget that shows the picture, and turns mouse, pen and key events into drags."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QFocusEvent,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QPalette,
    QResizeEvent,
    QSinglePointEvent,
    QTabletEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from scf_editor.geometry import MAX_COORDINATE
from scf_editor.gui import marks
from scf_editor.gui.editor import Editor
from scf_editor.gui.picture import draw_picture
from scf_editor.gui.tools.base import Drag, Pointer, Tool
from scf_editor.masks import Window

PAN_KEY, PEEK_KEY = Qt.Key.Key_Space, Qt.Key.Key_Backslash
_ZOOM_PER_NOTCH = 1.2
_PATIENCE_MS = 60
_Modifier, _Button = Qt.KeyboardModifier, Qt.MouseButton


class Canvas(QWidget):
    """Modifiers are read from each event and held keys are forgotten with the focus, so none can stick."""

    hovered = Signal(object)  # the point of the image
    framed = Signal()

    def __init__(self, editor: Editor, tool: Tool) -> None:
        super().__init__()
        self._editor, self._viewport, self.tool = editor, editor.viewport, tool
        self._drag: Drag | None = None
        self._pointer: Pointer | None = None
        self._hovering = self._space = False
        self._panning_from: QPointF | None = None
        self._pressure = 1.0
        self._patience = QTimer(self, singleShot=True, interval=_PATIENCE_MS)
        self._patience.timeout.connect(self.update)
        for signal in (editor.live.drawn, *(task.changed for task in editor.followers)):
            signal.connect(self._patience.stop)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(320, 240)
        session = editor.session
        for signal in (editor.viewport.changed, editor.options_changed, editor.live.drawn, editor.backdrop.changed):
            signal.connect(self.update)
        for signal in (session.viewed, session.settled, *(task.changed for task in editor.followers)):
            signal.connect(self.update)
        for signal in (session.changed, session.selected):
            signal.connect(self._update_soon)
        session.painted.connect(self._update_window)
        session.opened.connect(self._forget_drag)

    @property
    def dragging(self) -> bool:
        return self._drag is not None

    def use(self, tool: Tool) -> None:
        self.finish_drag()
        self.tool = tool
        self._show_cursor()
        self.update()

    def finish_drag(self) -> None:
        if self._drag and self._pointer:
            self._send(self._pointer._replace(down=False, final=True))
        self._editor.session.commit()

    def cancel_drag(self) -> None:
        self._forget_drag()
        self._editor.session.abort()

    def picture(self) -> QImage:
        """The part of the canvas that shows the image, with its layers and without the tool's cursor."""
        ratio, area = self.devicePixelRatioF(), self._viewport.page().toRect() & self.rect()
        image = QImage(area.size() * ratio, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(ratio)
        with QPainter(image) as painter:
            painter.translate(-area.topLeft())
            self._draw(painter, QRectF(area), QRectF(area))
        return image

    def _draw(self, painter: QPainter, area: QRectF, frame: QRectF) -> None:
        painter.fillRect(area, self.palette().color(QPalette.ColorRole.Dark))
        painter.setClipRect(area.toAlignedRect())
        draw_picture(painter, area, frame, self._editor, self.tool.edits_curves)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._draw(painter, QRectF(event.rect()), QRectF(self.rect()))
            shows_tool = self._hovering and not self._space and self._panning_from is None and not self._on_divider()
            self.tool.draw(painter, self._pointer.at if self._pointer and shows_tool else None)
        self.framed.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._viewport.resize(self.width(), self.height(), self.devicePixelRatioF())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._press(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._move(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._move(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() != _Button.LeftButton or self._space:
            self._press(event)
        elif self._drag or self.tool.double_click(self._read(event)):
            self.finish_drag()
        else:
            self._press(event)

    def tabletEvent(self, event: QTabletEvent) -> None:
        """Only a pen's pressure is taken from here. Qt then sends the same movement as a mouse event."""
        self._pressure = event.pressure() if event.type() != QEvent.Type.TabletRelease else 1.0
        event.ignore()

    def wheelEvent(self, event: QWheelEvent) -> None:
        on_touchpad = event.phase() != Qt.ScrollPhase.NoScrollPhase and not event.pixelDelta().isNull()
        if on_touchpad and not event.modifiers() & _Modifier.ControlModifier:
            self._viewport.pan((event.pixelDelta().x(), event.pixelDelta().y()))
        else:
            notches = (event.angleDelta().y() or event.angleDelta().x()) / 120
            self._viewport.zoom_by(_ZOOM_PER_NOTCH**notches, event.position())

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self._viewport.zoom_by(1 + event.value(), event.position())
            return True
        if event.type() == QEvent.Type.DevicePixelRatioChange:
            self._viewport.resize(self.width(), self.height(), self.devicePixelRatioF())
        return super().event(event)

    def leaveEvent(self, event: QEvent) -> None:
        self._hovering = False
        self._update_footprint()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self._hold(event, True)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        self._hold(event, False)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._space, self._panning_from = False, None
        if self._drag and self._pointer and self._pointer.down:
            self._send(self._pointer._replace(down=False))
        if self._editor.peeking:
            self._editor.set_options(peeking=False)
        self._show_cursor()

    def _hold(self, event: QKeyEvent, down: bool) -> None:
        if event.key() not in (PAN_KEY, PEEK_KEY):
            event.ignore()
        elif event.key() == PAN_KEY and not event.isAutoRepeat():
            self._space = down
            self._show_cursor()
            self._update_footprint()
        elif not event.isAutoRepeat():
            self._editor.set_options(peeking=down)

    def _read(self, event: QSinglePointEvent) -> Pointer:
        held = event.modifiers()
        return Pointer(
            np.clip(self._viewport.to_image(event.position()), -MAX_COORDINATE / 4, MAX_COORDINATE / 4),
            down=bool(event.buttons() & _Button.LeftButton),
            shift=bool(held & _Modifier.ShiftModifier),
            alt=bool(held & _Modifier.AltModifier),
            control=bool(held & _Modifier.ControlModifier),
            pressure=self._pressure,
        )

    def _press(self, event: QMouseEvent) -> None:
        self._hovering, self._pointer = True, self._read(event)
        if event.button() == _Button.MiddleButton or (self._space and event.button() == _Button.LeftButton):
            self._panning_from = event.position()
            self._show_cursor()
        elif event.button() == _Button.LeftButton and self._drag:
            self._send(self._pointer)
        elif event.button() == _Button.LeftButton:
            self._editor.session.commit()
            self._drag = self._move_divider() if self._on_divider() else self.tool.drag(self._pointer)
            self._send(None)

    def _move(self, event: QMouseEvent) -> None:
        if not self.window().focusWidget():
            self.setFocus()
        if self._panning_from is not None:
            shift = event.position() - self._panning_from
            held = event.buttons() & (_Button.LeftButton | _Button.MiddleButton)
            self._panning_from = event.position() if held else None
            self._viewport.pan((shift.x(), shift.y()))
        self._update_footprint()
        self._hovering, self._pointer = True, self._read(event)
        self._update_footprint()
        if self._drag and self._panning_from is None:
            self._send(self._pointer)
        elif self._panning_from is None:
            self.hovered.emit(self._pointer.at)
        if not self._drag:
            self._show_cursor()

    def _send(self, pointer: Pointer | None) -> None:
        drag, self._drag = self._drag, None  # so that a tool that fails does not keep the mouse
        if drag:
            try:
                next(drag) if pointer is None else drag.send(pointer)
            except StopIteration:
                self._forget_drag()
                self._editor.session.commit()
            else:
                self._drag = drag
                if self.tool.trail is not None:
                    self.update()

    def _forget_drag(self) -> None:
        self._drag = self.tool.trail = None
        self.update()

    def _on_divider(self) -> bool:
        if self._editor.split is None or not self._pointer:
            return False
        return abs(self._viewport.to_canvas(self._pointer.at)[0] - self._editor.split * self.width()) < marks.GRIP

    def _move_divider(self) -> Drag:
        while (pointer := (yield)).down:
            share = self._viewport.to_canvas(pointer.at)[0] / self.width()
            self._editor.set_options(split=float(np.clip(share, 0.02, 0.98)))

    def _show_cursor(self) -> None:
        if self._panning_from is not None:
            self.setCursor(Qt.CursorShape.ClosedHandCursor)
        elif self._space:
            self.setCursor(Qt.CursorShape.OpenHandCursor)
        elif self._on_divider():
            self.setCursor(Qt.CursorShape.SplitHCursor)
        elif self._pointer:
            self.setCursor(self.tool.cursor(self._pointer.at))

    def _update_soon(self) -> None:
        """The field that follows in a few milliseconds brings a frame of its own, which one now would delay."""
        if self._editor.lanes.live.idle and all(task.lane.idle for task in self._editor.followers):
            self.update()
        elif not self._patience.isActive():
            self._patience.start()

    def _update_footprint(self) -> None:
        if self._pointer:
            self.update(self.tool.footprint(self._pointer.at).toAlignedRect())

    def _update_window(self, window: Window) -> None:
        if self._editor.filling.proposal:  # the whole mask comes back into view
            self.update()
        rows, columns = window
        area = self._viewport.rectangle(columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start)
        self.update((area & QRectF(self.rect())).toAlignedRect().adjusted(-3, -3, 3, 3))
