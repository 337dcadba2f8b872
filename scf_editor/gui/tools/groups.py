"""The tools of the Group task."""

import numpy as np
from PySide6.QtCore import Qt

from scf_editor.geometry import MAX_SEGMENTS
from scf_editor.gui import marks
from scf_editor.gui.tools.base import Drag, Pointer, Tool
from scf_editor.lines import FREE

_MOST_SAMPLES = 60


class _LineTool(Tool):
    tasks = ("group",)

    def under(self, at: np.ndarray) -> int | None:
        """The nearest segment, if it is within reach."""
        if not (lines := self.editor.groups.lines):
            return None
        start, end = lines.segments.view(complex).T
        offset = (complex(*at) - start) * np.exp(-1j * np.angle(end - start))
        distances = abs(offset - np.clip(offset.real, 0, abs(end - start))) * self.viewport.zoom
        return int(distances.argmin()) if distances.min() <= marks.GRIP else None

    def along(self, start: np.ndarray, end: np.ndarray) -> set[int]:
        count = min(int(self.apart(start, end) / 4) + 2, _MOST_SAMPLES)
        return {index for at in np.linspace(start, end, count) if (index := self.under(at)) is not None}


class PickGroups(_LineTool):
    title, icon, shortcut = "Pick groups", "mdi6.cursor-default-outline", "A"
    hint = "Click a line to see its group, and why it is in it.   Shift-click or drag picks more"

    def drag(self, press: Pointer) -> Drag:
        groups, pointer = self.editor.groups, press
        picked, last = dict.fromkeys(groups.picked if press.shift else ()), press.at
        while pointer.down and groups.shown:
            picked |= dict.fromkeys(self.along(last, pointer.at))
            groups.pick(*picked)
            last, pointer = pointer.at, (yield)

    def cursor(self, at: np.ndarray) -> Qt.CursorShape:
        return Qt.CursorShape.ArrowCursor if self.under(at) is None else Qt.CursorShape.PointingHandCursor


class PaintGroups(_LineTool):
    title, icon, shortcut = "Paint groups", "mdi6.brush-variant", "D"
    hint = (
        "Drag over lines to make them a group.   Shift adds them to the picked group · Alt gives them back to the model"
    )

    def drag(self, press: Pointer) -> Drag:
        groups, lines = self.editor.groups.shown, self.editor.groups.lines
        if not groups or not lines:
            return
        picked = self.editor.groups.picked[-1:] if press.shift else ()
        members, path, pointer = groups.members(picked), [press.at], press
        while pointer.down:
            touched = list(self.along(path[-1], pointer.at))
            path.append(pointer.at)
            self.trail = np.array(path)
            if not members[touched].all():
                members[touched] = True
                if not press.alt:
                    self.session.set_lines("Paint group", lines.teaching(members))
                    self.editor.groups.pick(*picked or touched[:1])
                elif (lines.taught[members] != FREE).any():
                    self.session.set_lines("Release lines", lines.releasing(members))
            pointer = yield


class DrawLines(_LineTool):
    title, icon, shortcut = "Draw lines", "mdi6.vector-line", "I"
    hint = "Drag to draw a line, or click for a dot. Ends snap together.   Alt-drag erases"

    def drag(self, press: Pointer) -> Drag:
        if (lines := self.editor.groups.lines) is None:
            return
        if press.alt:
            last, pointer = press.at, press
            while pointer.down and (lines := self.editor.groups.lines):
                if touched := self.along(last, pointer.at):
                    self.session.set_lines("Erase lines", lines.without(np.isin(range(len(lines)), list(touched))))
                last, pointer = pointer.at, (yield)
            return
        ends = lines.segments.reshape(-1, 2)

        def snapped(at: np.ndarray) -> np.ndarray:
            return self.viewport.clamp(at).round(2) if (end := self.nearest(ends, at)) is None else ends[end]

        start = end = snapped(press.at)
        pointer = yield from self.past_click(press)
        while pointer.down:
            self.trail = np.array([start, end := snapped(pointer.at)])
            pointer = yield
        if len(lines) < MAX_SEGMENTS:
            self.session.set_lines("Draw line", lines.adding(np.r_[start, end][None]))
