"""The open document, its undo history and its selection. Every edit goes through here."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoStack

from scf_editor.document import MASK_NAMES, Document, MaskName
from scf_editor.drawings.strokes import Drawing
from scf_editor.edits import Edits
from scf_editor.geometry import Keypoint
from scf_editor.gui.coverage import Coverage
from scf_editor.gui.history import Difference, Step
from scf_editor.guides import Guide
from scf_editor.lines import Lines
from scf_editor.masks import Stamp, Window, window_spanning
from scf_editor.pictures import Picture


class Selection(NamedTuple):
    """Some keypoints, or one curve. A traced curve is selected as the guide that it becomes when it is edited."""

    keypoints: tuple[Keypoint, ...] = ()
    guide: Guide | None = None
    control: int | None = None


class Session(QObject):
    """Calls of `edit`, `adjust`, `paint` and their like add up to one gesture, which `commit` makes an undo step.

    A mask that a snapshot shares is copied before it is painted, so a snapshot never changes, and two snapshots
    that hold the same array hold the same mask.
    """

    opened = Signal()
    changed = Signal()  # at each movement of a gesture, except for painting
    painted = Signal(object)  # the window
    settled = Signal()  # after a gesture, an undo or a redo
    selected = Signal()
    viewed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.history = QUndoStack(self)
        self._adopt(Document.new("", Picture(np.zeros((1, 1), np.uint8))))
        self.is_open = False

    def open(self, document: Document) -> None:
        self._adopt(document)
        self.is_open = True
        self.history.clear()
        for signal in (self.opened, self.viewed, self.selected, self.changed, self.settled):
            signal.emit()

    def _adopt(self, document: Document) -> None:
        self.document, self.selection = document, Selection()
        self.coverage = {name: Coverage(mask) for name, mask in document.masks.items()}
        self._shared = set(MASK_NAMES)
        self._before: Document | None = None
        self._name, self._previous_image = "", document.image
        self._touched: dict[MaskName, Window] = {}
        self._last_detected = document.detected or ()
        self._merged: tuple[object, object, list[Keypoint]] = None, None, []

    @property
    def in_gesture(self) -> bool:
        return self._before is not None

    @property
    def unmasked_drawing(self) -> bool:
        """As `solving.is_unmasked_drawing`, without reading the whole mask."""
        return self.document.settings.as_drawing and not self.coverage["hole"].any()

    @property
    def painting(self) -> bool:
        return bool(self._touched)

    @property
    def keypoints(self) -> list[Keypoint]:
        """Those on show. The detected ones stay until a new detection replaces them."""
        edits, detected = self.document.edits, self._last_detected
        if self._merged[0] is not edits or self._merged[1] is not detected:
            self._merged = edits, detected, edits.merged(detected)
        return self._merged[2]

    def snapshot(self) -> Document:
        self._shared = set(MASK_NAMES)
        return replace(self.document, masks=dict(self.document.masks))

    def edit(self, name: str, edits: Edits) -> None:
        self._begin(name)
        self._set(edits=edits)

    def adjust(self, name: str, **settings: Any) -> None:
        self._begin(name)
        self._set(settings=self.document.settings.replace(**settings))

    def choose(self, name: str, path: str, value: object) -> None:
        """Change the setting at a path such as "edges.noise"."""
        settings = self.document.settings.setting(path, value)
        self._begin(name)
        self._set(settings=settings)

    def set_lines(self, name: str, lines: Lines | None) -> None:
        self._begin(name)
        self._set(lines=lines)

    def set_drawing(self, name: str, drawing: Drawing) -> None:
        self._begin(name)
        self._set(drawing=drawing)

    def paint(self, name: str, mask: MaskName, stamp: Stamp, value: bool | None) -> None:
        """Mark or clear a stamp's pixels, or given None, turn them over."""
        if stamp.pixels.size:
            self._begin(name)
            self._touched[mask] = window_spanning(stamp.window, self._touched.get(mask, stamp.window))
            self._stamp(mask, stamp, value)

    @contextmanager
    def step(self) -> Iterator[None]:
        """The edits within are an undo step of their own, even if they arrive in the middle of a gesture."""
        self.commit()
        yield
        self.commit()

    def paint_apart(self, name: str, mask: MaskName, stamp: Stamp, value: bool | None) -> None:
        with self.step():
            self.paint(name, mask, stamp, value)

    def commit(self, merge: bool = False, filled: list[Window] | None = None) -> None:
        if before := self._before:
            difference = Difference.between(before, self.document, self._touched, filled or [])
            self._before, self._touched = None, {}
            if not difference.empty:
                self.history.push(Step(self._name, difference, self._go, merge))
            self.settled.emit()

    def abort(self) -> None:
        if before := self._before:
            touched, self._before, self._touched = self._touched, None, {}
            self._shared = set(MASK_NAMES)
            self._set(**{name: getattr(before, name) for name in ("masks", "edits", "settings", "lines", "drawing")})
            for name, window in touched.items():
                self.coverage[name].update(before.masks[name], window)
                self.painted.emit(window)
            self.settled.emit()

    def apply_fill(self, image: np.ndarray, filled: list[Window], hole: np.ndarray) -> None:
        """Make the fill of a hole part of the image, and clear the way for the next."""
        self.commit()
        window = self.coverage["hole"].extent(self.document.shape)
        self.paint("Apply fill", "hole", Stamp(window, hole[window]), False)
        self._set(image=image, edits=Edits(), settings=self.document.settings.replace(filling=False))
        if lines := self.document.lines:  # those that were filled over are gone from the picture
            x, y = (
                np.clip(lines.segments.reshape(-1, 2, 2).mean(axis=1).round(), 0, np.subtract(hole.shape[::-1], 1))
                .astype(int)
                .T
            )
            self._set(lines=lines.without(hole[y, x]))
        self.commit(filled=filled)

    def clear_mask(self, name: str, mask: MaskName) -> None:
        window = self.coverage[mask].extent(self.document.shape)
        self.paint(name, mask, Stamp(window, self.document.masks[mask][window]), False)

    def mark_saved(self, saved: Document) -> None:
        """A snapshot is on disk. If the work has gone on since, no step of the history is known to match it."""
        if saved.original is self.document.original:
            same = saved.fills_like(self.document) and saved.settings == self.document.settings
            same &= saved.lines is self.document.lines and saved.drawing is self.document.drawing
            self.history.setClean() if same and not self.in_gesture else self.history.resetClean()

    def select(self, selection: Selection) -> None:
        if selection != self.selection:
            self.selection = selection
            self.selected.emit()

    def show(self, **view: Any) -> None:
        if (new := self.document.view.replace(**view)) != self.document.view:
            self.document.view = new
            self.viewed.emit()

    def adopt_detection(self, solved: Document) -> None:
        if solved.detected is not None and solved.detects_like(self.document):
            self.document.detected = self._last_detected = solved.detected

    def _begin(self, name: str) -> None:
        self._before, self._name = self._before or self.snapshot(), name

    def _set(self, **fields: Any) -> None:
        old, self.document = self.document, replace(self.document, **fields)
        if self.document.image is not old.image:
            self._previous_image = old.image  # held, so that undoing the last fill copies nothing
        if not self.document.detects_like(old):
            self.document.detected = None
        self.changed.emit()

    def _stamp(self, name: MaskName, stamp: Stamp, value: bool | None) -> None:
        masks = self.document.masks
        if name in self._shared:
            self._shared.remove(name)
            # Most of a mask is blank, and blank memory costs nothing until it is written.
            marked, old = self.coverage[name].extent(self.document.shape), masks[name]
            masks[name] = np.zeros(old.shape, bool)
            masks[name][marked] = old[marked]
        part = masks[name][stamp.window]
        {True: np.logical_or, False: np.greater, None: np.logical_xor}[value](part, stamp.pixels, out=part)
        if name == "hole":
            self.document.detected = None
        self.coverage[name].update(masks[name], stamp.window)
        self.painted.emit(stamp.window)

    def _go(self, difference: Difference, forward: bool) -> None:
        for flip in difference.flips:
            self._stamp(flip.mask, Stamp(flip.window, flip.pixels()), None)
        image = difference.image(self.document.image, forward)
        arrays = {"image": image, "lines": difference.lines[forward], "drawing": difference.drawings[forward]}
        self._set(edits=difference.edits[forward], settings=difference.settings[forward], **arrays)
        self.settled.emit()
