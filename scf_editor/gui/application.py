"""Starting Qt and the window."""

import signal
import sys
import warnings
from importlib.resources import files
from pathlib import Path

from PySide6.QtCore import QStandardPaths
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from scf_editor.gui.jobs import message_of
from scf_editor.gui.window import Window


def start(arguments: list[str], file: Path | None = None, folder: Path | None = None) -> tuple[QApplication, Window]:
    """Show the window. `folder` keeps its preferences and autosaves, by default in the user's application data."""
    application = QApplication(arguments)
    application.setApplicationName("scf-editor")
    application.setWindowIcon(QIcon(str(files("scf_editor.resources") / "icon.svg")))
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # One frame takes the interpreter's lock back from a job many times, and by default waits 5 ms for each.
    sys.setswitchinterval(0.0005)
    data = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppLocalDataLocation)
    window = Window(folder or Path(data))
    sys.excepthook = lambda kind, error, trace: window.editor.failed.emit(message_of(error))
    warnings.filterwarnings("always", module="scf_editor.files")  # what was left out of a file, each time it is opened
    warnings.showwarning = lambda message, *_: window.editor.told.emit(str(message))
    window.show()
    if file:
        window.storage.open(file)
        window.offer_recovery()
    window.warm_up.start()
    return application, window
