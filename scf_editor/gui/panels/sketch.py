"""The view that turns a photo into a sketch, and ranks the classes of people's sketches for it."""

import html

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QIcon, QPixmap
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from scf_editor.gui.editor import Editor
from scf_editor.gui.panels.controls import button, column, label, made
from scf_editor.gui.panels.outcome import Outcome
from scf_editor.gui.panels.settings import Layers, Setting, SettingScale
from scf_editor.gui.tasks.sketch import Sketched
from scf_editor.wording import counted

_LOOKS = {"photo": ("Show the photo", ""), "groups": ("Colour by group", "The export stays black")}
_ICON = 44


class SketchPanel(QWidget):
    def __init__(self, editor: Editor, actions: dict[str, QAction]) -> None:
        super().__init__()
        self._task = editor.sketch
        self.detail = SettingScale(Setting(editor.session, "sketch.detail"), digits=2)
        self.learned = label("", "note")
        self.ranking = made(QTreeWidget, rootIsDecorated=False, iconSize=QSize(_ICON, _ICON), columnCount=2)
        self.ranking.setHeaderLabels(["Class, and its nearest sketch", "Score"])
        self.ranking.setToolTip("Scores only rank these classes. A photo of none of them still has a first.")
        self.ranking.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.ranking.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.ranking.header().setStretchLastSection(False)
        self.ranking.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.ranking.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        layout = column(
            Outcome(editor.sketch, _summary, lines=1),
            self.detail,
            Layers(editor.session, "sketch", _LOOKS),
            button(actions["export_sketch"], primary=True, text="Save sketch…"),
            label("What is it?", "heading"),
            self.learned,
            button(actions["classify"], text="Choose a folder of sketches…"),
            self.ranking,
        )
        self.setLayout(layout)
        editor.sketch.ranked.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        task = self._task
        text = "Rank the classes of people’s sketches for this one. Each class is a subfolder."
        if task.classifier:
            text = f"Learned {len(task.classifier.classes):,} classes from {len(task.classifier.paths):,} sketches"
            text += f" in {task.folder.name}." + (
                f" Skipped {counted(len(task.skipped), 'file')}." * bool(task.skipped)
            )
        self.learned.setText(text)
        self.learned.setToolTip("".join(f"<p>{html.escape(why)}</p>" for why in task.skipped[:10]))
        self.ranking.clear()
        for match, picture in task.ranking:
            item = QTreeWidgetItem(self.ranking, [match.name, f"{match.score:.2f}"])
            item.setIcon(0, QIcon(QPixmap.fromImage(picture)))


def _summary(sketched: Sketched) -> str:
    sketch = sketched.sketch
    return f"{counted(len(sketch.strokes), 'stroke')} in {counted(len(set(sketch.groups.tolist())), 'group')}."
