"""Undo steps. Each keeps only the rectangles that it changed."""

import weakref
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from PySide6.QtGui import QUndoCommand

from scf_editor.document import MASK_NAMES, Document, MaskName
from scf_editor.drawings.strokes import Drawing
from scf_editor.edits import Edits
from scf_editor.lines import Lines
from scf_editor.masks import Window
from scf_editor.settings.document import DocumentSettings


class MaskFlip(NamedTuple):
    """The pixels of a mask that a step turned over, as compressed bits."""

    mask: MaskName
    window: Window
    bits: bytes

    def pixels(self) -> np.ndarray:
        height, width = (side.stop - side.start for side in self.window)
        rows = np.frombuffer(zlib.decompress(self.bits), np.uint8).reshape(height, -1)
        return np.unpackbits(rows, axis=1, count=width).view(bool)


@dataclass(frozen=True)
class Difference:
    """What separates two documents. Each pair is (before, after). `images` saves patching one that still exists."""

    edits: tuple[Edits, Edits]
    settings: tuple[DocumentSettings, DocumentSettings]
    lines: tuple[Lines | None, Lines | None]
    drawings: tuple[Drawing | None, Drawing | None]
    flips: list[MaskFlip]
    patches: list[tuple[Window, tuple[np.ndarray, np.ndarray]]]
    images: tuple[weakref.ref[np.ndarray], weakref.ref[np.ndarray]]

    @classmethod
    def between(cls, before: Document, after: Document, touched: dict[MaskName, Window], filled: list[Window]) -> Self:
        """Masks are compared within their `touched` windows, and images taken to differ in the `filled` ones."""
        flips = []
        for name in (name for name in MASK_NAMES if name in touched):
            window = touched[name]
            bits = np.packbits(before.masks[name][window] != after.masks[name][window], axis=1)
            if bits.any():
                flips.append(MaskFlip(name, window, zlib.compress(bits.tobytes(), 1)))
        patches = [(window, (before.image[window].copy(), after.image[window].copy())) for window in filled]
        images = weakref.ref(before.image), weakref.ref(after.image)
        values = (before.edits, after.edits), (before.settings, after.settings)
        return cls(*values, (before.lines, after.lines), (before.drawing, after.drawing), flips, patches, images)

    def image(self, present: np.ndarray, forward: bool) -> np.ndarray:
        """The image on one side of the step, given that on the other."""
        image = self.images[forward]() if self.patches else present
        if image is None:
            image = present.copy()
            for window, versions in self.patches:
                image[window] = versions[forward]
        return image

    @property
    def empty(self) -> bool:
        same_values = self.edits[0] == self.edits[1] and self.settings[0] == self.settings[1]
        same_arrays = self.lines[0] is self.lines[1] and self.drawings[0] is self.drawings[1]
        return same_values and same_arrays and not self.flips and not self.patches


class Step(QUndoCommand):
    """A change that has already been made. Steps that `merge` and share a name, such as nudges, become one."""

    def __init__(self, name: str, difference: Difference, go: Callable[[Difference, bool], None], merge: bool) -> None:
        super().__init__(name)
        self.difference, self._go, self._merge, self._made = difference, go, merge, True

    def undo(self) -> None:
        self._go(self.difference, False)
        self._made = False

    def redo(self) -> None:
        if not self._made:
            self._go(self.difference, True)

    def id(self) -> int:
        return 1 if self._merge else -1

    def mergeWith(self, other: QUndoCommand) -> bool:
        if not isinstance(other, Step) or other.text() != self.text():
            return False
        ours, theirs = self.difference, other.difference
        self.difference = replace(
            ours, edits=(ours.edits[0], theirs.edits[1]), settings=(ours.settings[0], theirs.settings[1])
        )
        return True
