"""The tools that place, move, turn, select and link keypoints."""

import numpy as np
from PySide6.QtCore import Qt

from scf_editor import masks
from scf_editor.contours.aiming import angle_at
from scf_editor.geometry import Keypoint, angle_of, direction
from scf_editor.gui import editing, marks
from scf_editor.gui.session import Selection
from scf_editor.gui.tools.base import Drag, Pointer, Tool

_SNAP_DEGREES = 15


class Select(Tool):
    title, icon, shortcut = "Move keypoints", "mdi6.cursor-default", "V"
    hint = "Drag a keypoint to move it, its arrow to turn it, a box to select.   Ctrl-drag links · Alt-click deletes"
    edits_curves = needs_keypoints = True
    tasks = ("field",)

    def drag(self, press: Pointer) -> Drag:
        keypoint, by_arrow = self._under(press.at)
        if keypoint is None:
            yield from self.drag_on_nothing(press)
        elif press.alt:
            self.session.select(Selection((keypoint,)))
            editing.delete(self.editor)
        elif press.control:
            yield from self._link(keypoint)
        elif by_arrow:
            self.session.select(Selection((keypoint,)))
            yield from self.turn("Turn keypoint", keypoint, (yield from self.past_click(press)))
        else:
            yield from self._move(keypoint, press)

    def cursor(self, at: np.ndarray) -> Qt.CursorShape:
        keypoint, by_arrow = self._under(at)
        if keypoint:
            return Qt.CursorShape.PointingHandCursor if by_arrow else Qt.CursorShape.SizeAllCursor
        return Qt.CursorShape.ArrowCursor if type(self) is Select else Qt.CursorShape.CrossCursor

    def drag_on_nothing(self, press: Pointer) -> Drag:
        kept, keypoints = self.session.selection.keypoints if press.shift else (), self.session.keypoints
        self.session.select(Selection(kept))
        while (pointer := (yield)).down:
            self.trail = masks.box_corners(press.at, pointer.at)[[0, 1, 2, 3, 0]]
            (left, top), (right, bottom) = self.trail.min(axis=0), self.trail.max(axis=0)
            inside = (k for k in keypoints if left <= k.x <= right and top <= k.y <= bottom)
            self.session.select(Selection(tuple(dict.fromkeys((*kept, *inside)))))

    def turn(self, name: str, keypoint: Keypoint, pointer: Pointer) -> Drag:
        edits = self.session.document.edits
        while pointer.down:
            step = _SNAP_DEGREES if pointer.shift else 0.1
            angle = round(round(float(angle_of(pointer.at - keypoint[:2])) / step) * step % 360, 1)
            editing.change_keypoints(self.session, name, {keypoint: keypoint._replace(angle=angle)}, edits)
            pointer = yield

    def _move(self, keypoint: Keypoint, press: Pointer) -> Drag:
        selected = self.session.selection.keypoints
        if press.shift:
            others = tuple(other for other in selected if other != keypoint)
            self.session.select(Selection(others if keypoint in selected else (*others, keypoint)))
            return
        selected = selected if keypoint in selected else (keypoint,)
        self.session.select(Selection(selected))
        edits, pointer = self.session.document.edits, (yield from self.past_click(press))
        if not pointer.down:
            self.session.select(Selection((keypoint,)))
        while pointer.down:
            editing.move_keypoints(self.editor, selected, pointer.at - press.at, edits)
            pointer = yield

    def _link(self, keypoint: Keypoint) -> Drag:
        while (pointer := (yield)).down:
            self.trail = np.array([keypoint[:2], pointer.at])
        other, _ = self._under(pointer.at)
        if other and other != keypoint:
            self.session.select(Selection((keypoint, other)))
            editing.link(self.editor, not pointer.shift)

    def _under(self, at: np.ndarray) -> tuple[Keypoint | None, bool]:
        """The keypoint at a point, and whether it is its arrow's tip that lies there."""
        keypoints = self.session.keypoints if self.session.document.view.opacity("keypoints") else []
        table = np.array([keypoint[:3] for keypoint in keypoints]).reshape(-1, 3)
        tips = table[:, :2] + direction(table[:, 2]) * marks.HANDLE_LENGTH / self.viewport.zoom
        index = self.nearest(np.vstack([table[:, :2], tips]), at)
        return (None, False) if index is None else (keypoints[index % len(keypoints)], index >= len(keypoints))


class Place(Select):
    title, icon, shortcut = "Add keypoints", "mdi6.ray-start-arrow", "K"
    hint = "Click on an edge to add a keypoint along it, or drag to aim it into the gap.   Shift snaps to 15°"

    def drag_on_nothing(self, press: Pointer) -> Drag:
        if self.apart(self.viewport.clamp(press.at), press.at) > max(marks.GRIP, self.viewport.zoom):
            self.session.select(Selection())
            return
        at, document = self.viewport.clamp(press.at).round(2), self.session.document
        angle = angle_at(document.image, document.masks["hole"], at, max(round(1 / self.viewport.zoom), 1))
        if angle is None:
            others = [np.subtract(other[:2], at) for other in self.session.keypoints]
            angle = float(angle_of(min(others, key=lambda offset: np.hypot(*offset)))) if others else 0.0
        keypoint = Keypoint(float(at[0]), float(at[1]), round(angle, 1) % 360)
        self.session.edit("Add keypoint", document.edits.adding(keypoint))
        self.session.select(Selection((keypoint,)))
        yield from self.turn("Add keypoint", keypoint, (yield from self.past_click(press)))
