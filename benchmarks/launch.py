"""Opens the window, prints the time at which its first page is painted, and closes it."""

import time

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QApplication

from scf_editor.cli import main

real_exec = QApplication.exec


class Watch(QObject):
    def eventFilter(self, widget: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint:
            QTimer.singleShot(0, lambda: (print(time.time(), flush=True), self.parent().close()))
        return False


def run(_: QApplication) -> int:
    (window,) = (widget for widget in QApplication.topLevelWidgets() if widget.isVisible())
    window.welcome.cards[0].installEventFilter(Watch(window))
    return real_exec()


if __name__ == "__main__":
    QApplication.exec = run
    main([])
