"""Asking the user for a file or a decision."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QInputDialog,
    QMessageBox,
    QSpinBox,
    QWidget,
)

Kinds = Mapping[str, Sequence[str]]
"""The kinds of file on offer, each with its suffixes."""

JSON: Kinds = {"JSON": (".json",)}

_Button, _Choice = QMessageBox.StandardButton, QDialogButtonBox.StandardButton


def ask_to_open(parent: QWidget, title: str, folder: Path, kinds: Kinds) -> Path | None:
    dialog = QFileDialog(parent, title, str(folder), ";;".join([*_filters(kinds), "All files (*)"]))
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    chosen = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return chosen


def ask_for_folder(parent: QWidget, title: str, folder: Path) -> Path | None:
    chosen = QFileDialog.getExistingDirectory(parent, title, str(folder))
    return Path(chosen) if chosen else None


def ask_which(parent: QWidget, question: str, names: Sequence[str]) -> int | None:
    """The number, from 1, of the one that is chosen."""
    items = [f"{number}  {name}" for number, name in enumerate(names, 1)]
    item, accepted = QInputDialog.getItem(parent, "SCF Editor", question, items, editable=False)
    return items.index(item) + 1 if accepted else None


def ask_to_save(parent: QWidget, title: str, suggestion: Path, kinds: Kinds) -> tuple[Path, str] | None:
    """The file and its kind. The dialog adds a missing suffix itself, so that it asks before replacing that file."""
    filters = dict(zip(_filters(kinds), kinds, strict=True))
    dialog = QFileDialog(parent, title, str(suggestion.parent), ";;".join(filters))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.selectNameFilter(next(name for name, kind in filters.items() if suggestion.suffix in kinds[kind]))
    dialog.setDefaultSuffix(suggestion.suffix)
    dialog.selectFile(suggestion.name)
    dialog.filterSelected.connect(lambda name: dialog.setDefaultSuffix(kinds[filters[name]][0]))
    chosen = (Path(dialog.selectedFiles()[0]), filters[dialog.selectedNameFilter()]) if dialog.exec() else None
    dialog.deleteLater()
    if chosen and not chosen[0].suffix[1:].isalpha():  # as in "sigma0.05", which the dialog takes for a suffix
        path = chosen[0].with_name(chosen[0].name + kinds[chosen[1]][0])
        return ask_to_save(parent, title, path, kinds) if path.exists() else (path, chosen[1])
    return chosen


def ask_for_size(parent: QWidget) -> tuple[int, int] | None:
    """(height, width)."""
    dialog = QDialog(parent)
    dialog.setWindowTitle("New blank scene")
    form, buttons = QFormLayout(dialog), QDialogButtonBox(_Choice.Ok | _Choice.Cancel)
    width, height = (QSpinBox(suffix=" px", minimum=8, maximum=16384, value=512) for _ in range(2))
    form.addRow("Width", width)
    form.addRow("Height", height)
    form.addRow(buttons)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    shape = (height.value(), width.value()) if dialog.exec() else None
    dialog.deleteLater()
    return shape


def ask_about_unsaved(parent: QWidget, name: str, is_project: bool) -> Literal["save", "discard", "cancel"]:
    text = f"Save the changes to “{name}”?" if is_project else f"Save your work on “{name}” as a project?"
    box = _question(parent, text, _Button.Save | _Button.Discard)
    box.setInformativeText("Otherwise the changes that are in no saved project or image will be lost.")
    box.setDefaultButton(_Button.Save)
    answer = box.exec()
    return "save" if answer == _Button.Save else "discard" if answer == _Button.Discard else "cancel"


def confirm(parent: QWidget, question: str) -> bool:
    box = _question(parent, question, _Button.Yes)
    box.setDefaultButton(_Button.Cancel)
    return box.exec() == _Button.Yes


def confirm_discard(parent: QWidget, question: str) -> bool:
    return _question(parent, question, _Button.Discard).exec() == _Button.Discard


def _question(parent: QWidget, text: str, buttons: QMessageBox.StandardButton) -> QMessageBox:
    box = QMessageBox(QMessageBox.Icon.Question, "SCF Editor", text, buttons | _Button.Cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box


def _filters(kinds: Kinds) -> list[str]:
    return [f"{kind} ({' '.join(f'*{suffix}' for suffix in suffixes)})" for kind, suffixes in kinds.items()]
