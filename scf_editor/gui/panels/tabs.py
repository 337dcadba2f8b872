"""The tabs of the tasks."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, get_args

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QTabWidget, QWidget

from scf_editor.gui.editor import Editor
from scf_editor.gui.panels.controls import column, flush
from scf_editor.settings.document import Task

_TASKS: tuple[Task, ...] = get_args(Task)


class TaskTabs(QTabWidget):
    """A task's panel is `NamePanel` in the module of its name. It is made when it is first needed."""

    def __init__(self, editor: Editor, actions: dict[str, QAction]) -> None:
        super().__init__(documentMode=True, usesScrollButtons=False)
        self._editor, self._actions = editor, actions
        self._panels: dict[Task, Any] = {}
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.tabBar().setExpanding(True)
        self.tabBar().setDrawBase(False)
        self._pages = {task: flush(column()) for task in _TASKS}
        for task, layout in self._pages.items():
            self.addTab(page := QWidget(), task.capitalize())
            page.setLayout(layout)
        self.currentChanged.connect(lambda index: editor.session.show(task=_TASKS[index]))
        editor.session.viewed.connect(self._follow)

    def panel(self, task: Task) -> Any:
        if task not in self._panels:
            kind: Callable[..., QWidget] = getattr(import_module(f"{__package__}.{task}"), f"{task.capitalize()}Panel")
            self._panels[task] = kind(self._editor, self._actions)
            self._pages[task].addWidget(self._panels[task])
        return self._panels[task]

    def _follow(self) -> None:
        task = self._editor.session.document.view.task
        self.panel(task)
        self.setCurrentIndex(_TASKS.index(task))
