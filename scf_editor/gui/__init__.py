"""The window. Nothing outside this package imports Qt."""

import gc
import sys
from pathlib import Path

from scf_editor.gui.system import check_system


def run(file: Path | None = None) -> int:
    """Open the window, on a file if one is given, and return the exit status once it is closed."""
    check_system()
    gc.disable()  # imports make objects that all live on, and looking through them slows the launch
    from scf_editor.gui.application import start

    application, _window = start(sys.argv[:1], file)
    gc.enable()
    return application.exec()
