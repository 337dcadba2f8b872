"""The main window: wiring only."""

from functools import partial
from pathlib import Path
from typing import Any, cast

from PySide6.QtCore import QPoint, QSettings, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtWidgets import (
    QDockWidget,
    QMainWindow,
    QMenu,
    QStackedWidget,
    QUndoView,
    QWidget,
)

from scf_editor.gui import theme
from scf_editor.gui.actions import MENUS, SELECTION_MENU
from scf_editor.gui.bench import BenchFiles
from scf_editor.gui.canvas import Canvas
from scf_editor.gui.commands import Actions
from scf_editor.gui.editor import Editor
from scf_editor.gui.exports import Exports
from scf_editor.gui.jobs import Job
from scf_editor.gui.panels.field import FieldPanel
from scf_editor.gui.panels.notices import Banner, StatusBar
from scf_editor.gui.panels.retouch import RetouchPanel
from scf_editor.gui.panels.shortcuts import Shortcuts
from scf_editor.gui.panels.studies import STUDIES
from scf_editor.gui.panels.tables import Tables
from scf_editor.gui.panels.tabs import TaskTabs
from scf_editor.gui.panels.toolbars import OptionsBar, ToolStrip
from scf_editor.gui.panels.welcome import Welcome
from scf_editor.gui.recovery import Recovery
from scf_editor.gui.session import Selection, Session
from scf_editor.gui.storage import Storage
from scf_editor.gui.tools import TOOLS
from scf_editor.gui.tools.base import Tool
from scf_editor.gui.warmup import WarmUp
from scf_editor.settings.document import Task

_Area = Qt.DockWidgetArea


class Window(QMainWindow):
    """`folder` holds the preferences and the autosaves."""

    editor: Editor
    session: Session
    storage: Storage
    exports: Exports
    bench: BenchFiles
    canvas: Canvas
    docks: dict[str, QDockWidget]

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.preferences = QSettings(str(folder / "preferences.ini"), QSettings.Format.IniFormat, self)
        self.theme = str(self.preferences.value("theme", "system"))
        theme.apply_theme(self.theme)
        self.editor = editor = Editor(self)
        self.session, lanes = editor.session, editor.lanes
        waiting = dict.fromkeys(lanes.all, tuple[str, ...]()) | {lanes.fill: ("curves", "fill")}
        waiting |= dict.fromkeys((lanes.live, lanes.study, lanes.probe), ("curves",))
        self.warm_up = WarmUp(self, self.preferences, waiting, lanes.loading)
        self.recovery = Recovery(editor, folder / "recovery")
        self.storage = Storage(self, editor, self.preferences, self.recovery)
        self.exports = Exports(self, editor, self.storage)
        self.bench = BenchFiles(self, editor, self.storage)
        self.tools = {kind.title: kind(editor) for kind in TOOLS}
        self.canvas = Canvas(editor, self.tools["Brush"])
        self.commands = Actions(self, list(self.tools.values()))
        self._may_close, self._task = False, "retouch"
        self._build_pages()
        self._build_menus()
        self._connect()
        self.commands.paint_icons()
        self.setAcceptDrops(True)
        self.resize(self.screen().availableSize().boundedTo(QSize(1500, 1000)) * 0.95)
        self.restoreGeometry(cast(bytes, self.preferences.value("geometry", b"")))
        self.workspace.restoreState(cast(bytes, self.preferences.value("layout", b"")))
        self.docks["tasks"].show()
        self._refresh()

    def use(self, tool: Tool) -> None:
        self.canvas.use(tool)
        if tool.needs_keypoints:
            layers = tuple(dict.fromkeys((*self.session.document.view.layers, "keypoints")))
            self.session.show(task="field", layers=layers)
        elif self.session.document.view.task not in tool.tasks:
            self.session.show(task=tool.tasks[0])
        if self.session.selection.guide or not tool.edits_curves:
            self.session.select(Selection())
        self.options.show_options_of(tool)
        self.canvas.setFocus()
        self._refresh()

    def escape(self) -> None:
        """Back out of the innermost thing that is going on."""
        if self.canvas.dragging:
            self.canvas.cancel_drag()
        elif self.banner.isVisible():
            self.banner.hide()
        elif self.session.selection != Selection():
            self.session.select(Selection())
        elif self.editor.groups.active and self.editor.groups.picked:
            self.editor.groups.pick()
        elif not self.editor.cancel_work() and self.commands["discard"].isEnabled():
            self.editor.filling.discard()

    def confirm(self) -> None:
        if self.canvas.dragging:
            self.canvas.finish_drag()
        else:
            self.commands["apply" if self.editor.filling.wanted else "fill"].trigger()

    def paste(self) -> None:
        if not self.storage.receive(QGuiApplication.clipboard().mimeData()):
            self.editor.told.emit("The clipboard holds no image.")

    def study(self, name: str) -> None:
        STUDIES[name](self, self.editor, partial(self.exports.view, ending=name)).open()

    def show_shortcuts(self) -> None:
        Shortcuts(self, self.commands).show()

    def show_welcome(self) -> None:
        self.welcome.back.setVisible(self.session.is_open)
        self._pages.setCurrentWidget(self.welcome)
        self._refresh()

    def offer_recovery(self) -> None:
        if self.recovery.orphans():
            self.banner.offer("Work that was never saved can be recovered.", "Show", self.show_welcome)

    @property
    def working(self) -> bool:
        return self._pages.currentWidget() is self.workspace

    def toggle_dock(self, name: str) -> None:
        self.docks[name].setVisible(self.docks[name].isHidden())
        if name == "tables" and not self.docks[name].isHidden():
            self.session.show(task="field")

    def set_theme(self, name: str) -> None:
        self.theme = name
        self.preferences.setValue("theme", name)
        theme.apply_theme(name)
        self.commands.paint_icons()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasImage() or any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.storage.receive(event.mimeData())

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._may_close:
            event.ignore()
            self.canvas.finish_drag()
            # Behind any file that is still being written.
            self.editor.lanes.files.submit(Job("", lambda _: None, lambda _: self.storage.when_safe(self._close_now)))
            return
        self.preferences.setValue("geometry", self.saveGeometry())
        self.preferences.setValue("layout", self.workspace.saveState())
        self.preferences.sync()
        self.warm_up.stop()
        self.editor.close()
        self.recovery.close()

    def _close_now(self) -> None:
        self._may_close = True
        self.close()

    def _build_pages(self) -> None:
        editor, actions = self.editor, self.commands
        self.tasks, self.tables = TaskTabs(editor, actions), Tables(editor)
        self.retouch: RetouchPanel = self.tasks.panel("retouch")
        self.field: FieldPanel = self.tasks.panel("field")

        self.workspace = QMainWindow()
        self.workspace.setWindowFlags(Qt.WindowType.Widget)
        self.workspace.setCentralWidget(self.canvas)
        self.workspace.setCorner(Qt.Corner.BottomRightCorner, _Area.RightDockWidgetArea)
        self.options = OptionsBar(editor, actions)
        self.workspace.addToolBar(self.options)
        self.workspace.addToolBar(Qt.ToolBarArea.LeftToolBarArea, ToolStrip(editor, actions, list(self.tools.values())))
        history = QUndoView(self.session.history, emptyLabel="Opened")
        history.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.docks = {
            "tasks": self._dock("Tasks", self.tasks, _Area.RightDockWidgetArea),
            "tables": self._dock("Keypoints and pairs", self.tables, _Area.BottomDockWidgetArea),
            "history": self._dock("History", history, _Area.LeftDockWidgetArea),
        }
        self.docks["tasks"].setTitleBarWidget(QWidget())
        self.docks["tasks"].toggleViewAction().setVisible(False)

        self.welcome, self._pages = Welcome(self.storage, self.recovery, actions), QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self.workspace)
        self.setCentralWidget(self._pages)
        self.banner, self.status = Banner(self), StatusBar(editor, self.warm_up)
        self.setStatusBar(self.status)

    def _dock(self, title: str, content: QWidget, area: Qt.DockWidgetArea) -> QDockWidget:
        dock = QDockWidget(title)
        dock.setObjectName(title)
        dock.setWidget(content)
        self.workspace.addDockWidget(area, dock)
        dock.hide()
        return dock

    def _build_menus(self) -> None:
        self._recent, tools = QMenu("Open recent", self), QMenu("Tools", self)
        self._recent.aboutToShow.connect(self._list_recent)
        tools.addActions([self.commands[title] for title in self.tools])
        for title, entries in MENUS.items():
            self.commands.fill_menu(self.menuBar().addMenu(title), entries, {"recent": self._recent, "tools": tools})

    def _list_recent(self) -> None:
        self._recent.clear()
        for path in self.storage.recent:
            self._recent.addAction(str(path).replace("&", "&&"), partial(self.storage.open, path))

    def _show_selection_menu(self, position: QPoint) -> None:
        if self.session.selection != Selection() and not self.canvas.dragging:
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            self.commands.fill_menu(menu, SELECTION_MENU)
            menu.popup(self.canvas.mapToGlobal(position))

    def _connect(self) -> None:
        editor, session = self.editor, self.session
        session.opened.connect(self._opened)
        session.viewed.connect(self._show_task)
        self.welcome.left.connect(self._show_workspace)
        editor.tool_wanted.connect(lambda title: self.use(self.tools[title]))
        self.canvas.hovered.connect(self.field.probe.look_at)
        self.canvas.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.canvas.customContextMenuRequested.connect(self._show_selection_menu)
        editor.failed.connect(self.banner.fail)
        session.settled.connect(self.banner.forget_failed_edit)
        editor.told.connect(self.banner.forget_failure)
        session.painted.connect(self.banner.withdraw_offer)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system_theme)
        signals = session.settled, session.selected, session.history.indexChanged, session.history.cleanChanged
        for signal in (*signals, editor.live.solved, editor.backdrop.changed, self.storage.changed):
            signal.connect(self._refresh)
        for signal in (editor.options_changed, *(dock.visibilityChanged for dock in self.docks.values())):
            signal.connect(self._refresh)
        for task in editor.followers:
            task.changed.connect(self._refresh)

    def _follow_system_theme(self) -> None:
        self.set_theme(self.theme)

    def _opened(self) -> None:
        self._show_workspace()
        task = self._task = self.session.document.view.task
        self.banner.forget_failure()
        self.banner.withdraw_offer()
        if task == "retouch" and self.session.unmasked_drawing:
            self.banner.offer(
                "This looks like a drawing.", "Complete its gaps", partial(self.session.show, task="field"), lapses=True
            )
        for_field = (
            "Move keypoints" if self.session.keypoints or self.session.coverage["hole"].any() else "Add keypoints"
        )
        self.use(self.tools[for_field] if task == "field" else self._first_tool(task))

    def _first_tool(self, task: Task) -> Tool:
        return (
            self.tools["Move keypoints"] if task == "field" else next(t for t in self.tools.values() if task in t.tasks)
        )

    def _show_workspace(self) -> None:
        self._pages.setCurrentWidget(self.workspace)
        self.canvas.setFocus()
        self._refresh()

    def _show_task(self) -> None:
        task = self.session.document.view.task
        if task != self._task:
            self.banner.withdraw_offer()
            if self._task == "stimulus" and self.editor.stimulus.result and self.bench.is_all_there_is:
                self.banner.offer(
                    "The stimulus is not on this page yet.",
                    "Open it as a picture",
                    self.bench.open_as_picture,
                    lapses=True,
                )
            self._task = task
        if task not in self.canvas.tool.tasks:
            self.use(self._first_tool(task))
        self._refresh()

    def _refresh(self, *_: Any) -> None:
        if self.session.in_gesture:
            return
        self.commands.refresh()
        self.status.hint.setText(self.canvas.tool.hint if self.working else "")
        self._recent.setEnabled(bool(self.storage.recent))
        name = self.storage.name
        self.setWindowTitle(f"{name.replace('[*]', '[*][*]')}[*] – SCF Editor" if name else "SCF Editor[*]")
        self.setWindowModified(not self.session.history.isClean())
