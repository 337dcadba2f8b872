"""The tool that draws guides and reshapes curves."""

import numpy as np
from PySide6.QtCore import Qt

from scf_editor.geometry import Curve, arc_lengths, resample
from scf_editor.gui import editing
from scf_editor.gui.session import Selection
from scf_editor.gui.tools.base import Drag, Pointer, Tool
from scf_editor.guides import MAX_CONTROLS, Guide

_HAND_TREMOR = 2.5  # on the canvas
_SHORTEST = 12
_CROWDED = 0.18  # of a curve's length; a new point this near an old one would make the spline swing


class Curves(Tool):
    title, icon, shortcut = "Outlines", "mdi6.vector-curve", "G"
    hint = (
        "Drag an outline to bend it, or draw a new one.   "
        "Shift draws straight · double-click a point for a corner · Alt-click deletes"
    )
    edits_curves = True
    tasks = ("retouch", "field", "edges")

    def drag(self, press: Pointer) -> Drag:
        guide, control = (None, None) if press.shift else self._under(press.at)
        self.session.select(Selection((), guide, control))
        if guide and press.alt:
            editing.delete(self.editor)
        elif (pointer := (yield from self.past_click(press))).down:
            yield from self._bend(guide, control, press, pointer) if guide else self._draw(press, pointer)

    def double_click(self, press: Pointer) -> bool:
        guide, control = self._under(press.at)
        if guide and control is not None:
            self.session.select(Selection((), guide, control))
            editing.toggle_corner(self.editor)
        elif guide and len(guide.controls) < MAX_CONTROLS:
            on_curve = guide.points[np.hypot(*(guide.points - press.at).T).argmin()]
            editing.reshape(self.session, "Add point", guide, *guide.inserted(*on_curve.tolist()))
        return guide is not None

    def cursor(self, at: np.ndarray) -> Qt.CursorShape:
        solution = self.editor.live.solution
        near = solution and any(self._touches(curve.points, at) for curve in solution.curves)
        return Qt.CursorShape.PointingHandCursor if near else Qt.CursorShape.CrossCursor

    def _bend(self, guide: Guide, control: int | None, press: Pointer, pointer: Pointer) -> Drag:
        edits, shaped = self.session.document.edits, guide
        distances = np.hypot(*(np.array(guide.controls)[1:-1, :2] - press.at).T)
        if control is None and distances.min(initial=np.inf) < _CROWDED * arc_lengths(guide.points)[-1]:
            control = int(distances.argmin()) + 1
        if control is None:
            if len(guide.controls) == MAX_CONTROLS:
                return
            shaped, control = guide.inserted(*press.at.tolist())
        grip = shaped.controls[control][:2] - press.at
        while pointer.down:
            moved = shaped.moved(control, *(pointer.at + grip).tolist())
            editing.reshape(self.session, "Bend outline", guide, moved, control, edits)
            pointer = yield

    def _draw(self, press: Pointer, pointer: Pointer) -> Drag:
        path = [press.at]
        while pointer.down:
            path.append(pointer.at)
            self.trail = np.array([press.at, pointer.at] if pointer.shift else path)
            pointer = yield
        if self.trail is not None and arc_lengths(self.trail)[-1] * self.viewport.zoom >= _SHORTEST:
            if len(self.trail) == 2:
                guide = Guide(tuple((x, y, False) for x, y in self.trail.tolist()))
            else:
                guide = Guide.fitted(self.trail, _HAND_TREMOR / self.viewport.zoom)
            editing.reshape(self.session, "Draw outline", None, guide, None)

    def _touches(self, points: np.ndarray, at: np.ndarray) -> bool:
        zoom = self.viewport.zoom
        return self.nearest(resample(points, int(len(points) * zoom)) if zoom > 4 else points, at) is not None

    def _under(self, at: np.ndarray) -> tuple[Guide | None, int | None]:
        """The curve at a point, as a guide, and its control point there if any."""
        selected, solution = self.session.selection.guide, self.editor.live.current
        if selected and (control := self.nearest(np.array(selected.controls)[:, :2], at)) is not None:
            return selected, control
        traced = solution.completion.curves if solution else []
        curves: list[Guide | Curve] = [*self.session.document.edits.guides, *traced]
        touched = [curve for curve in curves if self._touches(curve.points, at)]
        if not touched:
            return None, None
        curve = min(touched, key=lambda curve: np.hypot(*(curve.points - at).T).min())
        guide = curve if isinstance(curve, Guide) else solution.as_guide(curve) if solution else None
        return guide, self.nearest(np.array(guide.controls)[:, :2], at) if guide else None
