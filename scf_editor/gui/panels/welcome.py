"""The first page: open a file, try an example, or recover work."""

from datetime import datetime
from functools import partial
from importlib.resources import files
from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QAction, QIcon, QShowEvent
from PySide6.QtWidgets import QPushButton, QToolButton, QVBoxLayout, QWidget

from scf_editor.gui import dialogs
from scf_editor.gui.examples import EXAMPLES
from scf_editor.gui.panels.controls import button, column, flush, label, made, row, scrolling
from scf_editor.gui.recovery import Recovery, discard, name_of
from scf_editor.gui.storage import Storage

_MOST_LISTED = 4


class Welcome(QWidget):
    left = Signal()

    def __init__(self, storage: Storage, recovery: Recovery, actions: dict[str, QAction]) -> None:
        super().__init__()
        self._storage, self._recovery = storage, recovery
        self.cards = []
        for example in EXAMPLES:
            card = made(QToolButton, text=f"{example.title}\n{example.caption}", iconSize=QSize(240, 160))
            card.setObjectName("card")
            card.setIcon(QIcon(str(files("scf_editor.resources") / f"{example.make.__name__}.jpg")))
            card.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            card.clicked.connect(lambda _=False, example=example: storage.load(example.make))
            self.cards.append(card)
        self.back = made(QPushButton, "Back to your work", visible=False)
        self.back.clicked.connect(self.left)
        opening = button(actions["open"], primary=True, text="Open a photo or a project…")
        dropping = label("or drop a file here, or paste an image", "note")
        dropping.setWordWrap(False)
        self._listed, self._place = QWidget(), QVBoxLayout()
        self._place.addWidget(self._listed)
        page = column(
            None,
            label("SCF Editor", "title"),
            label("Sees how broken outlines continue.", "note"),
            row(opening, dropping, None, self.back),
            label("Examples", "heading"),
            row(*self.cards[:4]),
            row(*self.cards[4:]),
            self._place,
            None,
        )
        page.setSpacing(14)
        self.setLayout(flush(column(area := scrolling(row(None, page, None)))))
        area.setMinimumWidth(1)

    def showEvent(self, event: QShowEvent) -> None:
        self._list_files()

    def _list_files(self) -> None:
        layout = flush(column())
        if orphans := self._recovery.orphans()[:_MOST_LISTED]:
            layout.addWidget(label("Unsaved work", "heading"))
        for orphan in orphans:
            recover, drop = QPushButton("Recover"), QPushButton("Discard")
            recover.clicked.connect(partial(self._storage.recover, orphan))
            drop.clicked.connect(partial(self._discard, orphan))
            when = datetime.fromtimestamp(orphan.stat().st_mtime)
            layout.addLayout(row(label(f"{name_of(orphan)}, as it was on {when:%d %B at %H:%M}"), recover, drop, None))
        if recent := self._storage.recent[:_MOST_LISTED]:
            layout.addWidget(label("Recent", "heading"))
        for path in recent:
            entry, folder = made(QToolButton, text=path.name.replace("&", "&&")), label(str(path.parent)[-70:], "note")
            folder.setWordWrap(False)
            entry.clicked.connect(partial(self._storage.open, path))
            layout.addLayout(row(entry, folder, None))
        old, self._listed = self._listed, QWidget()
        self._listed.setLayout(layout)
        self._place.replaceWidget(old, self._listed)
        old.hide()
        old.deleteLater()

    def _discard(self, orphan: Path) -> None:
        if dialogs.confirm_discard(self, "Discard this unsaved work for good?"):
            discard(orphan)
            self._list_files()
