"""Qt actions and menus, made from the table of commands."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from scf_editor.gui import theme
from scf_editor.gui.actions import COMMANDS, Command
from scf_editor.gui.tools.base import Tool

if TYPE_CHECKING:
    from scf_editor.gui.window import Window


class Actions(dict[str, QAction]):
    """By the command's name, or for a tool by its title."""

    def __init__(self, window: "Window", tools: list[Tool]) -> None:
        super().__init__()
        self._window = window
        self.commands = COMMANDS | {tool.title: _choosing(tool) for tool in tools}
        for name, command in self.commands.items():
            action = self[name] = QAction(command.text, window, checkable=command.checked is not None)
            action.setShortcuts([QKeySequence(key) for key in command.keys.split()])
            keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            action.setToolTip(command.text + (f"  ({keys})" if keys else ""))
            action.triggered.connect(partial(self._run, command))
            if command.on_canvas:
                action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
            (window.canvas if command.on_canvas else window).addAction(action)

    def refresh(self) -> None:
        window = self._window
        for name, command in self.commands.items():
            self[name].setEnabled(command.available(window))
            if command.checked:
                self[name].setChecked(bool(command.checked(window)))
        history = window.session.history
        for name, step in (("undo", history.undoText()), ("redo", history.redoText())):
            text = f"{self.commands[name].text} {step[:1].lower()}{step[1:]}".strip()
            self[name].setText(text)
            self[name].setToolTip(text)

    def paint_icons(self) -> None:
        for name, command in self.commands.items():
            if command.icon:
                self[name].setIcon(theme.icon(command.icon))

    def fill_menu(self, menu: QMenu, entries: str, submenus: dict[str, QMenu] | None = None) -> None:
        for entry in entries.split():
            if entry == "|":
                menu.addSeparator()
            elif submenus and entry in submenus:
                menu.addMenu(submenus[entry])
            else:
                menu.addAction(self[entry])

    def _run(self, command: Command, _checked: bool = False) -> None:
        window = self._window
        if command.interrupts:
            window.canvas.finish_drag()
        if command.available(window):
            command.run(window)
        if command.interrupts:
            window.session.commit()
        self.refresh()


def _choosing(tool: Tool) -> Command:
    return Command(tool.title, lambda w: w.use(tool), tool.shortcut, tool.icon, checked=lambda w: w.canvas.tool is tool)
