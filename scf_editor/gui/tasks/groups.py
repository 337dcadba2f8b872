"""The Group task: the lines, their groups, and colours that stay with the groups."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QColor, QPainter

from scf_editor.colours import GROUP_COLOURS
from scf_editor.document import Document
from scf_editor.geometry import segment_lengths
from scf_editor.gui.tasks.base import Follower, Inputs
from scf_editor.gui.tasks.paths import round_pen
from scf_editor.lines import FREE, Lines
from scf_editor.progress import Progress, portion
from scf_editor.settings.grouping import GroupSettings

if TYPE_CHECKING:
    from scf_editor.grouping.grouper import Grouper

_VEIL, _PICKED, _TAUGHT = QColor(255, 255, 255, 185), QColor(255, 225, 90), QColor(25, 25, 30)
_UNGROUPED = QColor(110, 110, 120)
_CROWD = 10_000


class Groups(NamedTuple):
    """
    Attributes
    ----------
    unaided : the model's own labels.
    labels : the same under the groups made by hand.
    colours : each segment's, as an index.
    """

    document: Document
    lines: Lines
    settings: GroupSettings
    grouper: "Grouper"
    unaided: np.ndarray
    labels: np.ndarray
    colours: np.ndarray

    def members(self, segments: tuple[int, ...]) -> np.ndarray:
        """Which segments share a group with any of these."""
        return np.isin(self.labels, self.labels[list(segments)])


class GroupTask(Follower[Groups]):
    """
    Attributes
    ----------
    picked : the segments that were clicked, which stand for their groups.
    """

    task, label = "group", "Grouping"
    picked: tuple[int, ...] = ()

    @property
    def lines(self) -> Lines | None:
        """The document's own, or those found in its picture once they are known."""
        if self.session.document.lines is not None:
            return self.session.document.lines
        found = self.result and _finds_like(self.result.document, self.session.document)
        return self.result.lines if self.result and found else None

    @property
    def shown(self) -> Groups | None:
        """The latest result, if it is for the segments as they are."""
        lines = self.lines
        return (
            self.result if self.result and lines is not None and self.result.lines.segments is lines.segments else None
        )

    def pick(self, *segments: int) -> None:
        self.picked = segments
        self.changed.emit()

    def inputs(self, document: Document) -> Inputs:
        return (document.image, document.lines), (document.settings.primitives, document.settings.grouping)

    def work(self, document: Document) -> Callable[[Groups | None, Progress], Groups]:
        return partial(_groups, document)

    def needs(self) -> str:
        return "primitives" if self.session.document.lines is None else "group"

    def adopt(self, result: Groups) -> None:
        if not self.result or self.result.lines.segments is not result.lines.segments:
            self.picked = ()
        self.result = result

    def reset(self) -> None:
        self.picked = ()
        super().reset()

    def draw(self, painter: QPainter, area: QRectF) -> None:
        painter.fillRect(self.viewport.page(), _VEIL)
        lines, result = self.lines, self.result
        if lines and not self.shown:  # just drawn or opened, and not grouped yet
            painter.setPen(round_pen(_UNGROUPED, 1))
            painter.drawLines(
                [QLineF(*row) for row in self.viewport.to_canvas(lines.segments.reshape(-1, 2)).reshape(-1, 4).tolist()]
            )
        if not result:
            return
        ends = self.viewport.to_canvas(result.lines.segments.reshape(-1, 2, 2))
        low, high = (area.left() - 12, area.top() - 12), (area.right() + 12, area.bottom() + 12)
        in_view = ((ends.max(axis=1) > low) & (ends.min(axis=1) < high)).all(axis=1)
        dots = segment_lengths(result.lines.segments) == 0
        ends[dots, 1, 0] += 0.01  # Qt draws no line without a length
        width = float(np.clip(3 * np.sqrt(700 / max(len(ends), 1)) * max(self.viewport.zoom, 1) ** 0.25, 1.5, 3.4))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, int(in_view.sum()) < _CROWD)

        def stroke(chosen: np.ndarray, colour: QColor, extra: float) -> None:
            for kind, size in ((~dots, width), (dots, 3 * width)):
                painter.setPen(round_pen(colour, size + extra))
                painter.drawLines([QLineF(*row) for row in ends[chosen & kind & in_view].reshape(-1, 4).tolist()])

        stroke(result.members(self.picked), _PICKED, 9)
        stroke(np.isin(np.arange(len(ends)), self.picked[-1:]), QColor(255, 150, 40), 9)
        stroke(result.lines.taught != FREE, _TAUGHT, 3)
        for index, colour in enumerate(GROUP_COLOURS):
            stroke(result.colours == index, QColor(*colour), 0)


def _finds_like(earlier: Document, document: Document) -> bool:
    same = earlier.image is document.image and earlier.settings.primitives == document.settings.primitives
    return same and earlier.lines is None


def _groups(document: Document, earlier: Groups | None, progress: Progress) -> Groups:
    from scf_editor.grouping.grouper import Grouper

    if document.lines is not None:
        lines = document.lines
    elif earlier and _finds_like(earlier.document, document):
        lines = earlier.lines
    else:
        from scf_editor.primitives import document_lines

        lines = document_lines(document, portion(progress, 0, 0.4))
    settings = lines.settings(document.settings.grouping)
    same_lines = earlier and earlier.lines.segments is lines.segments and earlier.document.image is document.image
    if earlier and same_lines and earlier.grouper.suits(settings):
        grouper = earlier.grouper
        unaided = earlier.unaided if earlier.settings == settings else grouper.labels(settings)
    else:
        grouper = Grouper(lines.segments, document.image, settings, portion(progress, 0.4, 1))
        unaided = grouper.labels(settings)
    labels = lines.overruling(unaided)
    return Groups(document, lines, settings, grouper, unaided, labels, _colours(lines.segments, labels, earlier))


def _colours(segments: np.ndarray, labels: np.ndarray, earlier: Groups | None) -> np.ndarray:
    """An earlier group hands its colour to the group that got most of it. The rest take the least used colours."""
    count = labels.max(initial=-1) + 1
    colours, used = np.full(count, -1), np.zeros(len(GROUP_COLOURS))
    sizes = np.bincount(labels, minlength=count)
    if earlier:
        ours, theirs = np.arange(len(labels)), np.arange(len(labels))
        if earlier.lines.segments is not segments:
            new_rows, old_rows = (
                np.ascontiguousarray(table).view("V32").ravel() for table in (segments, earlier.lines.segments)
            )
            _, ours, theirs = np.intersect1d(new_rows, old_rows, return_indices=True)
        keys, first, shared = np.unique(earlier.labels[theirs] * count + labels[ours], True, False, True)
        handed_on = set()
        for pair in np.argsort(-shared, kind="stable").tolist():
            old, new = divmod(int(keys[pair]), count)
            if old not in handed_on and colours[new] < 0:
                handed_on.add(old)
                colours[new] = earlier.colours[theirs[first[pair]]]
                used[colours[new]] += sizes[new]
    for group in np.argsort(-sizes, kind="stable").tolist():
        if colours[group] < 0:
            colours[group] = used.argmin()
            used[colours[group]] += sizes[group]
    return colours[labels]
