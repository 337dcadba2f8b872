"""The tool of the tasks that have nothing to paint."""

import numpy as np
from PySide6.QtCore import Qt

from scf_editor.gui.tools.base import Drag, Pointer, Tool


class Hand(Tool):
    title, icon, shortcut = "Pan", "mdi6.hand-back-right-outline", "H"
    hint = "Drag to pan, and scroll to zoom.   Hold \\ to see the picture alone"
    tasks = ("edges", "sketch", "stimulus")

    def drag(self, press: Pointer) -> Drag:
        while (pointer := (yield)).down:
            self.viewport.pan((pointer.at - press.at) * self.viewport.zoom)

    def cursor(self, at: np.ndarray) -> Qt.CursorShape:
        return Qt.CursorShape.OpenHandCursor
