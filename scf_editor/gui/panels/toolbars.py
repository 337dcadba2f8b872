"""The strip of tools, and the bar with the files and the tool's options."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QSizePolicy, QToolBar, QWidget

from scf_editor.document import MaskName
from scf_editor.gui.editor import LARGEST_BRUSH, Editor
from scf_editor.gui.panels.controls import NumberBox, Scale, label, made, row
from scf_editor.gui.tools.base import Tool
from scf_editor.gui.tools.curves import Curves
from scf_editor.gui.tools.masking import Brush, MaskTool

_TARGETS: dict[MaskName, str] = {
    "hole": "what to remove",
    "allow": "where to copy from",
    "avoid": "where not to copy from",
}


class _Bar(QToolBar):
    def __init__(self, name: str, icon_side: int) -> None:
        super().__init__(name, movable=False, iconSize=QSize(icon_side, icon_side))
        self.setObjectName(name)
        self.toggleViewAction().setVisible(False)


class ToolStrip(_Bar):
    """Shows the tools of the task in hand."""

    def __init__(self, editor: Editor, actions: dict[str, QAction], tools: list[Tool]) -> None:
        super().__init__("Tools", 24)
        self._session, self._actions, self._tools, self._task = editor.session, actions, tools, ""
        editor.session.viewed.connect(self._refresh)

    def _refresh(self) -> None:
        if (task := self._session.document.view.task) != self._task:
            self._task = task
            self.clear()
            for tool in (tool for tool in self._tools if task in tool.tasks):
                if isinstance(tool, Curves):
                    self.addSeparator()
                self.addAction(self._actions[tool.title])


class OptionsBar(_Bar):
    def __init__(self, editor: Editor, actions: dict[str, QAction]) -> None:
        super().__init__("Options", 20)
        self._editor = editor
        for group in (("open", "save"), ("undo", "redo")):
            self.addActions([actions[name] for name in group])
            self.addSeparator()
        self.target = made(QComboBox, focusPolicy=Qt.FocusPolicy.TabFocus)
        self.target.addItems(list(_TARGETS.values()))
        self.target.activated.connect(lambda index: editor.set_options(target=list(_TARGETS)[index]))
        marking = QWidget()
        marking.setLayout(_tight(row(label("Mark"), self.target)))
        self.brush = size = Scale("Size", NumberBox(1, LARGEST_BRUSH, "px"), (1, LARGEST_BRUSH), log=True)
        size.slider.setFixedWidth(160)
        size.box.setFixedWidth(72)
        size.setLayout(_tight(row(size.title, size.slider, size.box)))
        size.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        size.moved.connect(lambda value: editor.set_options(brush_size=round(value)))
        self._options = {MaskTool: self.addWidget(marking), Brush: self.addWidget(size)}
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        gap.setMinimumHeight(marking.sizeHint().height() + 8)
        self.addWidget(gap)
        self.addActions([actions["fit"], actions["actual"]])
        editor.options_changed.connect(self._refresh)

    def show_options_of(self, tool: Tool) -> None:
        for kind, option in self._options.items():
            option.setVisible(isinstance(tool, kind))

    def _refresh(self) -> None:
        self.target.setCurrentText(_TARGETS[self._editor.target])
        self.brush.show_value(self._editor.brush_size)


def _tight(layout: QHBoxLayout) -> QHBoxLayout:
    layout.setContentsMargins(8, 0, 8, 0)
    return layout
