"""A line on how a task's work stands."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QWidget

from scf_editor.gui.panels.controls import column, flush, label, made
from scf_editor.gui.tasks.base import CANCELLED, Follower


class Outcome(QWidget):
    """`describe` of the result, or why there is none. It keeps its height, so that the sliders hold still."""

    def __init__(
        self,
        follower: Follower[Any],
        describe: Callable[[Any], str],
        lines: int = 2,
        reword: Callable[[str], str] = str,
    ) -> None:
        super().__init__()
        self._follower, self._describe, self._reword = follower, describe, reword
        self.text = label("", "note")
        self.text.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.text.setMinimumHeight(lines * self.fontMetrics().lineSpacing())
        self._again = made(QPushButton, "Try again", visible=False, focusPolicy=Qt.FocusPolicy.TabFocus)
        self._again.clicked.connect(follower.retry)
        self.setLayout(flush(column(self.text, self._again)))
        follower.changed.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        problem, result = self._reword(self._follower.problem), self._follower.result
        working = f"{self._follower.label}…"
        text = self._describe(result) if result else working
        text = f"{working} This is a coarse draft." if result and self._follower.drafting else text
        self.text.setText(f"{problem[:1].upper()}{problem[1:]}." if problem else text)
        self._again.setVisible(problem == CANCELLED)
        if bool(problem) != bool(self.text.property("problem")):
            self.text.setProperty("problem", bool(problem))
            self.text.style().polish(self.text)
