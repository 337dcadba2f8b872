"""Works the window with real mouse and key events, for the tests and for benchmarks/window.py."""

import time

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QKeySequence, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QFileDialog, QLineEdit, QMessageBox, QScrollArea

LEFT, MIDDLE = Qt.MouseButton.LeftButton, Qt.MouseButton.MiddleButton
NONE, SHIFT = Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier
ALT, CONTROL = Qt.KeyboardModifier.AltModifier, Qt.KeyboardModifier.ControlModifier


class User:
    """Points are in image pixels. Events go to the top-level window, so Qt routes them as it would a person's."""

    def __init__(self, window):
        self.window, self.editor, self.session, self.canvas = window, window.editor, window.session, window.canvas

    @property
    def document(self):
        return self.session.document

    @property
    def curves(self):
        return self.editor.live.solution.curves

    def until(self, condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "waited in vain"
            loop = QEventLoop()
            QTimer.singleShot(1, loop.quit)
            loop.exec()

    def wait(self):
        """Until no work is left."""
        QApplication.processEvents()
        self.until(lambda: self.editor.idle)
        QApplication.processEvents()

    def focus(self):
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        self.window.activateWindow()
        self.until(self.window.isActiveWindow, 5)

    def load(self, document):
        self.session.history.setClean()
        self.window.storage.load(lambda: document)
        self.wait()

    def place(self, point):
        return self.canvas.mapTo(self.window, QPoint(*np.rint(self.editor.viewport.to_canvas(point)).astype(int)))

    def press(self, point, held=NONE, button=LEFT):
        QTest.mousePress(self.window.windowHandle(), button, held, self.place(point))

    def move(self, point, held=NONE):
        self.move_to(self.place(point), held)

    def move_to(self, position, held=NONE):
        QTest.mouseEvent(
            QTest.MouseAction.MouseMove, self.window.windowHandle(), Qt.MouseButton.NoButton, held, position
        )

    def release(self, point, held=NONE, button=LEFT):
        QTest.mouseRelease(self.window.windowHandle(), button, held, self.place(point))

    def drag(self, *points, held=NONE, steps=3):
        self.press(points[0], held)
        for start, end in zip(points, points[1:], strict=False):  # noqa: RUF007
            for point in np.linspace(start, end, steps + 1)[1:]:
                self.move(point, held)
        self.release(points[-1], held)

    def click(self, point, held=NONE):
        self.drag(point, held=held)

    def double_click(self, point):
        QTest.mouseDClick(self.window.windowHandle(), LEFT, NONE, self.place(point))

    def wheel(self, point, notches):
        at = QPointF(*self.editor.viewport.to_canvas(point))
        turn, phase = QPoint(0, round(120 * notches)), Qt.ScrollPhase.NoScrollPhase
        QApplication.sendEvent(
            self.canvas, QWheelEvent(at, at, QPoint(), turn, Qt.MouseButton.NoButton, NONE, phase, False)
        )

    def keys(self, *keys):
        for key in keys:
            combination = QKeySequence(key)[0]
            QTest.keyClick(self.window.windowHandle(), combination.key(), combination.keyboardModifiers())

    def push(self, text, parent=None):
        """Click the one visible button or check box with this text."""
        buttons = (parent or self.window).findChildren(QAbstractButton)
        (button,) = (b for b in buttons if b.isVisible() and b.text().split("\n")[0] == text)
        QTest.mouseClick(button, LEFT, NONE, QPoint(8, button.height() // 2))

    def choose(self, box, text):
        """Pick from a drop-down list."""
        box.showPopup()
        view = box.view()
        view.setCurrentIndex(view.model().index(box.findText(text), 0))
        QTest.keyClick(view, Qt.Key.Key_Return)
        self.wait()
        if not QApplication.activeModalWidget():
            self.focus()

    def type_into(self, box, text):
        box.setFocus()
        box.selectAll()
        QTest.keyClicks(box, f"{text}\r")
        self.wait()

    def handle_of(self, slider):
        share = (slider.value() - slider.minimum()) / (slider.maximum() - slider.minimum())
        return slider.mapTo(self.window, QPoint(round(8 + share * (slider.width() - 16)), slider.height() // 2))

    def slide(self, slider, pixels):
        for area in self.window.findChildren(QScrollArea):
            if area.isAncestorOf(slider):
                area.ensureWidgetVisible(slider)
        handle, start = self.window.windowHandle(), self.handle_of(slider)
        QTest.mousePress(handle, LEFT, NONE, start)
        for step in range(1, 5):
            self.move_to(start + QPoint(pixels * step // 4, 0))
        QTest.mouseRelease(handle, LEFT, NONE, start + QPoint(pixels, 0))

    def answering(self, action, *answers):
        """Do something that opens dialogs, and give each its answer: a file's path, or the name of a button."""
        pending, timer = list(answers), QTimer(self.window, interval=5)

        def answer():
            dialog = QApplication.activeModalWidget()
            if isinstance(dialog, QFileDialog | QMessageBox) and not dialog.property("answered"):
                dialog.setProperty("answered", True)
                reply = pending.pop(0) if pending else "Cancel"
                if isinstance(dialog, QMessageBox):
                    QTimer.singleShot(0, dialog.button(getattr(QMessageBox.StandardButton, reply)).click)
                elif reply == "Cancel":
                    dialog.reject()
                else:
                    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(reply))
                    QTimer.singleShot(0, dialog.accept)

        timer.timeout.connect(answer)
        timer.start()
        action()
        self.until(lambda: not pending and self.editor.idle and not QApplication.activeModalWidget(), 30)
        timer.stop()
        if self.window.isVisible():
            self.focus()

    def dialog(self):
        (dialog,) = (child for child in self.window.findChildren(QDialog) if child.isVisible())
        return dialog

    def quit(self):
        """Close the window, giving up any unsaved work."""
        if self.window.isVisible():
            self.canvas.cancel_drag()
            self.session.history.setClean()
            self.window.close()
            self.until(self.window.isHidden)
        self.window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
