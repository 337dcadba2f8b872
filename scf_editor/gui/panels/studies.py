"""The dialogs that show the contact sheet, and the two schemes side by side."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QImage, QPixmap
from PySide6.QtWidgets import QDialog, QGridLayout, QLabel, QProgressBar, QPushButton, QToolButton, QWidget

from scf_editor.contours.analysis import Cluster
from scf_editor.gui import studies
from scf_editor.gui.editor import Editor
from scf_editor.gui.jobs import Job
from scf_editor.gui.panels.controls import column, label, made, row
from scf_editor.gui.pyramids import as_qimage
from scf_editor.gui.solution import Solution
from scf_editor.progress import Progress

_TILE, _SCHEME = 170, 440


class Study(QDialog):
    """Opens at once, and fills in when its job is done. Closing it cancels the job."""

    title: str
    size_of_content: tuple[int, int]

    def __init__(self, parent: QWidget, editor: Editor, export: Callable[[QImage], None]) -> None:
        super().__init__(parent)
        self.editor = editor
        self.setWindowTitle(self.title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.content, self.note = QWidget(), label("Computing…", "note")
        self.content.setMinimumSize(*self.size_of_content)
        self.grid, self._bar = QGridLayout(self.content), QProgressBar(maximum=0, textVisible=False)
        self._save, close = made(QPushButton, "Save as PNG…", enabled=False), made(QPushButton, "Close", default=True)
        self._save.clicked.connect(lambda: export(self.content.grab().toImage()))
        close.clicked.connect(self.reject)
        self.setLayout(column(self.content, self.note, row(self._bar, None, self._save, close)))
        self.finished.connect(lambda: editor.lanes.study.clear())
        editor.lanes.study.failed.connect(self.reject)
        solve, selected = editor.live.solver(), editor.session.selection.keypoints

        def work(progress: Progress) -> Any:
            solution = solve(progress)
            cluster = solution.main_cluster(selected)
            return self.compute(solution, cluster, progress) if cluster else None

        self._ratio = self.devicePixelRatioF()
        editor.lanes.study.submit(Job(self.title, work, self._finish, yields=True, stopped=self.reject))

    def compute(self, solution: Solution, cluster: Cluster, progress: Progress) -> Any:
        raise NotImplementedError

    def present(self, result: Any) -> None:
        raise NotImplementedError

    def pixmap(self, picture: np.ndarray, side: int) -> QPixmap:
        size, keep = round(side * self._ratio), Qt.AspectRatioMode.KeepAspectRatio
        picture = np.ascontiguousarray(picture)
        image = as_qimage(picture, QImage.Format.Format_RGB888)
        pixmap = QPixmap.fromImage(image.scaled(size, size, keep, Qt.TransformationMode.SmoothTransformation))
        pixmap.setDevicePixelRatio(self._ratio)
        return pixmap

    def _finish(self, result: Any) -> None:
        self._bar.hide()
        self._save.setEnabled(result is not None)
        self.note.setText("There are no keypoints.") if result is None else self.present(result)


class ContactSheet(Study):
    title = "Contact sheet"
    size_of_content = len(studies.SIGMA_FACTORS) * (_TILE + 20), len(studies.TAU_FACTORS) * (_TILE + 42)

    def compute(self, solution: Solution, cluster: Cluster, progress: Progress) -> list[studies.Tile]:
        return studies.contact_sheet(solution, cluster, round(_TILE * self._ratio), progress)

    def present(self, result: list[studies.Tile]) -> None:
        self.note.setText("Wobble σ grows to the right, and reach τ downward. Click a picture to use its settings.")
        for number, tile in enumerate(result):
            choice = made(QToolButton, text=f"σ {tile.sigma:g}    τ {tile.tau:g}", iconSize=QSize(_TILE, _TILE))
            choice.setIcon(QIcon(self.pixmap(tile.picture, _TILE)))
            choice.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            choice.setCheckable(True)
            choice.setChecked(number == len(result) // 2)
            choice.clicked.connect(partial(self._adopt, tile))
            self.grid.addWidget(choice, *divmod(number, len(studies.SIGMA_FACTORS)))

    def _adopt(self, tile: studies.Tile, _checked: bool = False) -> None:
        self.editor.session.adjust("Set σ and τ", sigma=tile.sigma, tau=tile.tau)
        self.editor.session.commit()
        self.accept()


class SchemeComparison(Study):
    title = "Exact and paper scheme"
    size_of_content = 2 * _SCHEME + 30, _SCHEME + 50

    def compute(self, solution: Solution, cluster: Cluster, progress: Progress) -> studies.Schemes:
        return studies.both_schemes(solution, cluster, progress)

    def present(self, result: studies.Schemes) -> None:
        captions = "Exact: the same at every rotation", "Paper: Algorithm 1, which blurs oblique headings"
        for place, (caption, picture) in enumerate(zip(captions, result[:2], strict=True)):
            self.grid.addWidget(label(caption, "heading"), 0, place, Qt.AlignmentFlag.AlignHCenter)
            self.grid.addWidget(QLabel(pixmap=self.pixmap(picture, _SCHEME)), 1, place, Qt.AlignmentFlag.AlignCenter)
        self.grid.setRowStretch(1, 1)
        self.note.setText(
            f"Completion density on a grid of {result.step:g} px, each on its own logarithmic scale. "
            f"They place {result.difference:.0%} of their mass differently."
        )


STUDIES: dict[str, type[Study]] = {"sheet": ContactSheet, "schemes": SchemeComparison}
