"""What every tool is. A drag is one generator, which is sent the pointer at each of its events."""

from collections.abc import Generator
from typing import ClassVar, NamedTuple

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter

from scf_editor.gui import marks
from scf_editor.gui.editor import Editor
from scf_editor.settings.document import Task

_DRAG_DISTANCE = 4


class Pointer(NamedTuple):
    """`at` is in image pixels. `final` asks a tool that takes several clicks to finish."""

    at: np.ndarray
    down: bool = False
    shift: bool = False
    alt: bool = False
    control: bool = False
    pressure: float = 1.0
    final: bool = False


Drag = Generator[None, Pointer, None]


class Tool:
    """The canvas commits a drag's edits as one undo step when it ends, and takes them back on Esc.

    Attributes
    ----------
    tasks : those that it serves in. Chosen in any other, it brings up the first.
    trail : a line, in image pixels, that is shown for as long as the drag lasts.
    """

    title: ClassVar[str]
    icon: ClassVar[str]
    shortcut: ClassVar[str]
    hint: ClassVar[str]
    edits_curves: ClassVar[bool] = False
    needs_keypoints: ClassVar[bool] = False
    tasks: ClassVar[tuple[Task, ...]] = ("retouch", "field")

    def __init__(self, editor: Editor) -> None:
        self.editor, self.session, self.viewport = editor, editor.session, editor.viewport
        self.trail: np.ndarray | None = None

    def drag(self, press: Pointer) -> Drag:
        raise NotImplementedError

    def double_click(self, press: Pointer) -> bool:
        """Whether the second click did something of its own. If not, it starts a drag."""
        return False

    def cursor(self, at: np.ndarray) -> Qt.CursorShape:
        return Qt.CursorShape.CrossCursor

    def footprint(self, at: np.ndarray) -> QRectF:
        """The part of the canvas that `draw` covers round the pointer."""
        return QRectF()

    def draw(self, painter: QPainter, at: np.ndarray | None) -> None:
        if self.trail is not None:
            marks.draw_line(painter, self.viewport.to_canvas(self.trail), marks.SELECTED, 1.2, dashed=True)

    def apart(self, a: np.ndarray, b: np.ndarray) -> float:
        """The distance on the canvas between two points of the image."""
        return float(np.hypot(*(a - b))) * self.viewport.zoom

    def nearest(self, points: np.ndarray, at: np.ndarray) -> int | None:
        """The index of the point that a press at `at` takes hold of."""
        distances = np.hypot(*(points.reshape(-1, 2) - at).T) * self.viewport.zoom
        return int(distances.argmin()) if distances.min(initial=np.inf) <= marks.GRIP else None

    def past_click(self, press: Pointer) -> Generator[None, Pointer, Pointer]:
        """Wait until the press is released or has become a drag, and return the pointer then."""
        while (pointer := (yield)).down and self.apart(pointer.at, press.at) < _DRAG_DISTANCE:
            pass
        return pointer
