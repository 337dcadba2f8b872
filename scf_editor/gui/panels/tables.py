"""The keypoints and their pairs as tables, selected together with the canvas."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    QTimer,
)
from PySide6.QtGui import QGuiApplication, QKeySequence, QShowEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QComboBox,
    QHeaderView,
    QSplitter,
    QStyledItemDelegate,
    QTableView,
    QWidget,
)

from scf_editor.errors import InputError
from scf_editor.geometry import Keypoint, Role, as_keypoints
from scf_editor.gui import editing
from scf_editor.gui.editor import Editor
from scf_editor.gui.panels.controls import made, typed_number
from scf_editor.gui.session import Selection
from scf_editor.gui.solution import Verdict

Index = QModelIndex | QPersistentModelIndex
_ROLES = {"source": Role.SOURCE, "sink": Role.SINK, "either": Role.AUTO}
_ROLE_WORDS = {role: word for word, role in _ROLES.items()}
_REFRESH_MS = 120


class Rows(QAbstractTableModel):
    """Items shown through a function that gives each one's cells. `write` takes what is typed in the first columns."""

    def __init__(
        self,
        headers: dict[str, str],
        cells: Callable[[Any], Sequence[str]],
        write: Callable[[Any, int, str], None] | None = None,
        writable: int = 0,
    ) -> None:
        super().__init__()
        self._headers, self._cells, self._write, self._writable = list(headers.items()), cells, write, writable
        self.items: Sequence[Any] = ()

    def show(self, items: Sequence[Any]) -> None:
        if len(items) != len(self.items):
            self.beginResetModel()
            self.items = items
            self.endResetModel()
        elif items and items != self.items:
            self.items = items
            self.dataChanged.emit(self.index(0, 0), self.index(len(items) - 1, len(self._headers) - 1))

    def as_text(self) -> str:
        """Separated by tabs, as spreadsheets paste it."""
        lines = [["#", *(title for title, _ in self._headers)]]
        lines += [[str(number), *self._cells(item)] for number, item in enumerate(self.items, 1)]
        return "".join("\t".join(line) + "\n" for line in lines)

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.items)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self._headers)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return section + 1 if role == Qt.ItemDataRole.DisplayRole else None
        return dict(zip(_HEADER_ROLES, self._headers[section], strict=True)).get(role)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        return self._cells(self.items[index.row()])[index.column()] if role in _TEXT_ROLES else None

    def flags(self, index: Index) -> Qt.ItemFlag:
        return _EDITABLE if index.column() < self._writable else _READ_ONLY

    def setData(self, index: Index, value: Any, role: int = Qt.ItemDataRole.EditRole) -> bool:
        if self._write and value != self.data(index):
            self._write(self.items[index.row()], index.column(), value)
        return True


_HEADER_ROLES: tuple[int, int] = Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole
_TEXT_ROLES = Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.EditRole
_READ_ONLY = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_EDITABLE = _READ_ONLY | Qt.ItemFlag.ItemIsEditable


class _RoleChooser(QStyledItemDelegate):
    def createEditor(self, parent: QWidget, option: Any, index: Index) -> QWidget:
        box = QComboBox(parent)
        box.addItems(list(_ROLES))
        box.activated.connect(lambda: self.commitData.emit(box))
        return box


class Tables(QSplitter):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor, self._syncing = editor, False
        self._numbered: list[Keypoint] = []
        places = {"x": "Pixels from the left", "y": "Pixels from the top", "Angle °": "Anticlockwise from the right"}
        self._keypoints = Rows(places | {"Role": "", "Origin": ""}, _keypoint_cells, self._write, writable=4)
        affinity = "How likely a walk is to join them, as a multiple of that for a straight pair one typical gap apart"
        self._pairs = Rows({"Pair": "", "Affinity": affinity, "Outcome": ""}, _pair_cells)
        self.keypoint_table, self.pair_table = (self._table(rows) for rows in (self._keypoints, self._pairs))
        self.keypoint_table.setItemDelegateForColumn(3, _RoleChooser(self))
        self.keypoint_table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.keypoint_table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.pair_table.verticalHeader().hide()
        self.pair_table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setHandleWidth(10)
        self.setSizes([480, 720])
        self._timer = QTimer(self, singleShot=True, interval=_REFRESH_MS)
        self._timer.timeout.connect(self.refresh)
        for signal in (editor.live.solved, editor.session.selected, editor.session.settled):
            signal.connect(lambda: self._timer.isActive() or self._timer.start())

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        session, solution = self._editor.session, self._editor.live.solution
        if not self.isVisible():
            return
        self._syncing, self._numbered = True, solution.keypoints if solution else []
        self._keypoints.show(session.keypoints)
        self._pairs.show(solution.verdicts if solution else [])
        chosen = set(session.selection.keypoints)
        _select(self.keypoint_table, [row for row, keypoint in enumerate(self._keypoints.items) if keypoint in chosen])
        pairs = enumerate(self._pairs.items if len(chosen) == 2 else ())
        _select(self.pair_table, [row for row, verdict in pairs if set(self._ends(verdict)) == chosen])
        self._syncing = False

    def _table(self, rows: Rows) -> QTableView:
        table = made(QTableView, self, alternatingRowColors=True, showGrid=False, wordWrap=False)
        rows.setParent(table)
        table.setModel(rows)
        table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        table.horizontalHeader().setStretchLastSection(True)
        table.horizontalHeader().setDefaultSectionSize(80)
        table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        table.verticalHeader().setDefaultSectionSize(self.fontMetrics().lineSpacing() + 7)
        copy = table.addAction("Copy table", QKeySequence.StandardKey.Copy)
        copy.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        copy.triggered.connect(lambda: QGuiApplication.clipboard().setText(rows.as_text()))
        table.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        table.selectionModel().selectionChanged.connect(lambda: self._picked(table, rows))
        return table

    def _ends(self, verdict: Verdict) -> tuple[Keypoint, ...]:
        return self._numbered[verdict.first], self._numbered[verdict.second]

    def _picked(self, table: QTableView, rows: Rows) -> None:
        if self._syncing:
            return
        items, session = (
            [rows.items[index.row()] for index in table.selectionModel().selectedRows()],
            self._editor.session,
        )
        ends = self._ends(items[0]) if items and rows is self._pairs else items
        present = set(session.keypoints)
        session.select(Selection(tuple(keypoint for keypoint in ends if keypoint in present)))
        if ends:
            self._editor.viewport.reveal(np.mean([keypoint[:2] for keypoint in ends], axis=0))

    def _write(self, keypoint: Keypoint, column: int, text: str) -> None:
        session = self._editor.session
        value = _ROLES[text] if column == 3 else typed_number(text)
        new = Keypoint._make([*keypoint[:column], value % 360 if column == 2 else value, *keypoint[column + 1 :]])
        try:
            if not math.isfinite(value):
                raise InputError(f"“{text}” is not a number")
            as_keypoints([new[:3]], session.document.shape)
        except InputError as error:
            self._editor.failed.emit(str(error))
            return
        if keypoint in session.keypoints:
            editing.change_keypoints(session, "Edit keypoint", {keypoint: new})
            session.commit()
            self.refresh()


def _select(table: QTableView, rows: list[int]) -> None:
    model, selection = table.model(), QItemSelection()
    if set(rows) == {index.row() for index in table.selectionModel().selectedRows()}:
        return
    for row in rows:
        selection.select(model.index(row, 0), model.index(row, model.columnCount() - 1))
    table.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
    if rows:
        table.scrollTo(model.index(rows[0], 0))


def _keypoint_cells(keypoint: Keypoint) -> list[str]:
    numbers = [f"{round(value, 2) if keypoint.detected else value:.10g}" for value in keypoint[:3]]
    return [*numbers, _ROLE_WORDS[keypoint.role], "detected" if keypoint.detected else "by hand"]


def _pair_cells(verdict: Verdict) -> list[str]:
    affinity = "" if verdict.log_affinity is None else f"{math.exp(verdict.log_affinity):.3g}"
    affinity = "< 1e-10" if (verdict.log_affinity or 0) < math.log(1e-10) else affinity
    return [f"{verdict.first + 1} and {verdict.second + 1}", affinity, verdict.reason]
