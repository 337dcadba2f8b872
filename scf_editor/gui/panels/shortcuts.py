"""The list of shortcuts."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QGridLayout, QWidget

from scf_editor.gui.commands import Actions
from scf_editor.gui.panels.controls import label, made

_HELD = {
    "Pan": "Space + drag",
    "Zoom at the pointer": "Wheel, pinch",
    "Subtract from the mask": "Alt + drag",
    "See the original": "Hold \\",
}
_COLUMNS = 3


class Shortcuts(QDialog):
    def __init__(self, parent: QWidget, actions: Actions) -> None:
        super().__init__(parent)
        self.setWindowTitle("Shortcuts")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        native = QKeySequence.SequenceFormat.NativeText
        keys = {c.text.rstrip("…"): actions[name].shortcut().toString(native) for name, c in actions.commands.items()}
        lines = [(text, key) for text, key in (keys | _HELD).items() if key]
        grid, height = made(QGridLayout, self, horizontalSpacing=14), -(-len(lines) // _COLUMNS)
        grid.setContentsMargins(20, 16, 20, 16)
        for number, (text, key) in enumerate(lines):
            place, line = divmod(number, height)
            grid.addWidget(shown := label(key, "note"), line, 2 * place, Qt.AlignmentFlag.AlignRight)
            shown.setWordWrap(False)
            grid.addWidget(label(text), line, 2 * place + 1)
