"""Telling the user what is going on, without ever blocking the window."""

import time
from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QProgressBar, QPushButton, QSizePolicy, QStatusBar, QToolButton, QWidget

from scf_editor.gui.editor import Editor
from scf_editor.gui.panels.controls import label, made, row
from scf_editor.gui.warmup import WarmUp

_QUICK_SECONDS = 0.25  # shorter jobs would only make the bar flicker
_TOLD_MS = 5000


class Banner(QFrame):
    """A message that floats near the top of the window, so that nothing moves under the pointer."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.hide()
        self.setObjectName("banner")
        self.text, self._offer, close = label(""), QPushButton(), made(QToolButton, text="✕", toolTip="Close")
        self.text.setWordWrap(True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._about_file = self._lapses = False
        self._accept: Callable[[], object] = lambda: None
        self._offer.clicked.connect(self.hide)
        self._offer.clicked.connect(lambda: self._accept())
        close.clicked.connect(self.hide)
        layout = row(self.text, self._offer, close)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def fail(self, message: str) -> None:
        self._about_file = ": " in message and "." in message.partition(": ")[0]
        self._show(message if self._about_file else message[:1].upper() + message[1:], failure=True)

    def forget_failure(self) -> None:
        if self.property("failure"):
            self.hide()

    def withdraw_offer(self) -> None:
        """An offer that `lapses` does so once the user gets on with something else."""
        if self._lapses and not self.property("failure"):
            self.hide()

    def forget_failed_edit(self) -> None:
        """A save that failed is still news after the next stroke."""
        if not self._about_file:
            self.forget_failure()

    def offer(self, message: str, caption: str, accept: Callable[[], object], lapses: bool = False) -> None:
        self._accept, self._lapses = accept, lapses
        self._offer.setText(caption)
        self._show(message, failure=False)

    def _show(self, message: str, failure: bool) -> None:
        self.text.setText(message)
        self._offer.setVisible(not failure)
        self.setProperty("failure", failure)
        self.style().polish(self)
        room, line = self.window().width(), self.fontMetrics().horizontalAdvance(message)
        width = min(line + (100 if failure else 200), 760, room - 32)
        self.setGeometry((room - width) // 2, 76, width, self.heightForWidth(width))
        self.show()
        self.raise_()


class StatusBar(QStatusBar):
    """The tool's hint, the job in progress with a way to cancel it, and the zoom."""

    def __init__(self, editor: Editor, warm_up: WarmUp) -> None:
        super().__init__(sizeGripEnabled=False)
        self._editor, self._warm_up = editor, warm_up
        self.hint, self.job, self.zoom = label("", "note"), label(""), label("")
        self.hint.setWordWrap(False)
        self.hint.setIndent(6)
        self.hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.zoom.setMinimumWidth(56)
        self.zoom.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedSize(130, 10)
        self.cancel = made(QToolButton, text="Cancel", toolTip="Cancel  (Esc)")
        self.cancel.clicked.connect(editor.cancel_work)
        self.setFixedHeight(self.cancel.sizeHint().height() + 10)  # the canvas must not move when a job starts
        self.addWidget(self.hint, 1)
        for widget in (self.job, self.bar, self.cancel, self.zoom):
            self.addPermanentWidget(widget)
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._refresh)
        for signal in (warm_up.changed, *(lane.changed for lane in editor.lanes.all)):
            signal.connect(lambda: self._timer.isActive() or self._timer.start())
        editor.told.connect(lambda message: self.showMessage(message, _TOLD_MS))
        editor.viewport.changed.connect(self._show_zoom)
        self._refresh()

    def _show_zoom(self) -> None:
        self.zoom.setText(f"{self._editor.viewport.magnification:.0%}" if self._editor.session.is_open else "")

    def _refresh(self) -> None:
        lanes = self._editor.lanes
        jobs = [(lane, job) for lane in (*lanes.cancellable, lanes.live) if (job := lane.current) and job.label]
        slow = [(lane, job) for lane, job in jobs if time.monotonic() - job.started > _QUICK_SECONDS]
        if slow and not self._warm_up.compiling:
            text, share = f"{slow[0][1].label}…", slow[0][1].share
        else:
            text, share = "First run: compiling the solver. You can go on meanwhile." * self._warm_up.compiling, 0
        self.job.setText(text)
        self.bar.setVisible(bool(text))
        self.bar.setMaximum(100 if share else 0)
        self.bar.setValue(round(100 * share))
        self.cancel.setVisible(bool(slow) and slow[0][0] is not lanes.live)
        if not jobs:
            self._timer.stop()
