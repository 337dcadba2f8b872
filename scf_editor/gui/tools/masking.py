"""The tools that paint the hole and the sampling areas. With any of them, Alt subtracts."""

from collections.abc import Generator

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from scf_editor import masks
from scf_editor.gui import marks
from scf_editor.gui.jobs import Job
from scf_editor.gui.tools.base import Drag, Pointer, Tool


class MaskTool(Tool):
    def paint(self, stamp: masks.Stamp, erase: bool) -> None:
        self.session.paint("Erase" if erase else self.title, self.editor.target, stamp, not erase)


class Brush(MaskTool):
    title, icon, shortcut = "Brush", "mdi6.brush", "B"
    hint = "Paint over what should go.   Alt erases · Shift-click draws a straight line · [ and ] change the size"
    erases = False
    _last_end: np.ndarray | None = None

    def drag(self, press: Pointer) -> Drag:
        pointer, start = press, self._last_end if press.shift and self._last_end is not None else press.at
        while pointer.down:
            size = max(self.editor.brush_size * pointer.pressure, 1)
            self.paint(masks.stroke(start, pointer.at, size, self.viewport.shape), self.erases != press.alt)
            start = self._last_end = pointer.at
            pointer = yield

    def cursor(self, at: np.ndarray) -> Qt.CursorShape:
        return Qt.CursorShape.BlankCursor

    def footprint(self, at: np.ndarray) -> QRectF:
        (x, y), reach = self.viewport.to_canvas(np.rint(at)), self._radius + 14
        return QRectF(x - reach, y - reach, 2 * reach, 2 * reach)

    def draw(self, painter: QPainter, at: np.ndarray | None) -> None:
        if at is None:
            return
        centre, radius = self.footprint(at).center(), self._radius
        for colour, width in ((marks.SHADOW, 3), (marks.SELECTED, 1)):
            painter.setPen(marks.pen(colour, width))
            painter.drawEllipse(centre, radius, radius)
            # A ring this small would be lost, so ticks point at it.
            for tick in (QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1)) if radius < 5 else ():
                painter.drawLine(centre + tick * (radius + 4), centre + tick * (radius + 10))

    @property
    def _radius(self) -> float:
        return self.editor.brush_size * self.viewport.zoom / 2


class Eraser(Brush):
    title, icon, shortcut = "Eraser", "mdi6.eraser", "E"
    hint = "Paint to take away from the mask.   Alt adds · [ and ] change the size"
    erases = True


class Lasso(MaskTool):
    title, icon, shortcut = "Lasso", "mdi6.lasso", "L"
    hint = "Drag round what should go.   Alt subtracts"

    def drag(self, press: Pointer) -> Drag:
        self.trail = press.at[None]
        while (pointer := (yield)).down:
            self.trail = np.vstack([self.trail, pointer.at])
        if len(self.trail) > 2:
            self.paint(masks.polygon(self.trail, self.viewport.shape), press.alt or pointer.alt)


class Polygon(MaskTool):
    title, icon, shortcut = "Polygon", "mdi6.vector-polygon", "P"
    hint = "Click each corner, then the first again, or double-click, or press Enter.   Alt subtracts · Esc cancels"

    def drag(self, press: Pointer) -> Drag:
        corners, was_down = [press.at], True
        while not (pointer := (yield)).final:
            if pointer.down and not was_down:
                if len(corners) > 2 and self.nearest(corners[0], pointer.at) is not None:
                    break
                corners.append(pointer.at)
            self.trail, was_down = np.array([*corners, pointer.at]), pointer.down
        if len(corners) > 2:
            self.paint(masks.polygon(np.array(corners), self.viewport.shape), press.alt or pointer.alt)


class Rectangle(MaskTool):
    title, icon, shortcut = "Rectangle", "mdi6.selection", "R"
    hint = "Drag a rectangle.   Shift makes a square · Alt subtracts"
    outline = staticmethod(masks.box_corners)

    def drag(self, press: Pointer) -> Drag:
        if end := (yield from self.span(press)):
            self.paint(masks.polygon(self.outline(press.at, end.at), self.viewport.shape), press.alt or end.alt)

    def span(self, press: Pointer) -> Generator[None, Pointer, Pointer | None]:
        """Follow the far corner, and return the pointer there; None for a mere click."""
        if not (pointer := (yield from self.past_click(press))).down:
            return None
        while True:
            size = pointer.at - press.at
            corner = press.at + (np.copysign(np.abs(size).max(), size) if pointer.shift else size)
            if not pointer.down:
                return pointer._replace(at=corner)
            outline = self.outline(press.at, corner)
            self.trail = np.vstack([outline, outline[:1]])
            pointer = yield


class Ellipse(Rectangle):
    title, icon, shortcut = "Ellipse", "mdi6.selection-ellipse", "O"
    hint = "Drag an ellipse.   Shift makes a circle · Alt subtracts"
    outline = staticmethod(masks.ellipse_points)


class ObjectBox(Rectangle):
    title, icon, shortcut = "Select object", "mdi6.auto-fix", "W"
    hint = "Drag a rough box round an object, and the mask snaps to it.   Alt subtracts"

    def drag(self, press: Pointer) -> Drag:
        if not (end := (yield from self.span(press))):
            return
        editor, image, target = self.editor, self.session.document.image, self.editor.target

        def done(stamp: masks.Stamp) -> None:
            if not stamp.pixels.any():
                editor.told.emit("Nothing in that box stands out from its surroundings. Try the brush or the lasso.")
            self.session.paint_apart(self.title, target, stamp, not (press.alt or end.alt))

        editor.lanes.masks.submit(
            Job("Finding the object", lambda _: masks.object_in_box(image, press.at, end.at), done)
        )
