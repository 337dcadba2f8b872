"""The order and the look of everything that the canvas shows."""

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from scf_editor.document import MaskName
from scf_editor.gui import marks
from scf_editor.gui.editor import Editor
from scf_editor.gui.legend import draw_legend

MASK_COLOURS: dict[MaskName, QColor] = {
    "allow": QColor(40, 200, 90, 90),
    "avoid": QColor(255, 150, 20, 110),
    "hole": QColor(190, 70, 255, 135),
}
_UNDER_A_FIELD = QColor(22, 22, 34, 225)
_FORBIDDEN = QColor(255, 90, 90)
_MOST_NUMBERED, _MOST_WITH_ARROWS = 99, 250
_Mode = QPainter.CompositionMode


def draw_picture(painter: QPainter, area: QRectF, frame: QRectF, editor: Editor, editing_curves: bool) -> None:
    """Draw an area of the canvas, with captions at the edges of `frame`."""
    viewport, backdrop, view = editor.viewport, editor.backdrop, editor.session.document.view
    if editor.stimulus.active:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        editor.stimulus.draw(painter, area, bare=editor.peeking)
        return
    divider = None if editor.split is None else editor.split * viewport.size[0]
    painter.save()
    painter.setClipRect(viewport.page().toRect(), Qt.ClipOperation.IntersectClip)
    backdrop.draw_original(painter, area)
    if editor.peeking:
        painter.restore()
        marks.draw_tag(painter, "Original", frame.left() + 12, frame.top() + 12, Qt.AlignmentFlag.AlignLeft)
        return
    painter.save()
    if divider is not None:
        painter.setClipRect(QRectF(divider, 0, *viewport.size).toRect(), Qt.ClipOperation.IntersectClip)
    backdrop.draw_fills(painter, area)
    painter.restore()
    proposal = editor.filling.proposal
    filled = proposal is not None and proposal.document.masks["hole"] is editor.session.document.masks["hole"]
    _draw_masks(painter, area, editor, filled)
    _draw_rasters(painter, editor)
    if proposal and proposal.edges and editor.shows_network_edges and view.opacity("mask"):
        painter.setOpacity(1)
        marks.draw_raster(painter, viewport, proposal.edges)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    _draw_field_lines(painter, area, editor)
    painter.restore()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for task in (editor.edges, editor.groups, editor.sketch):
        if task.active:
            task.draw(painter, area)
    if view.opacity("curves") + view.opacity("keypoints") and (editing_curves or not filled or view.task == "field"):
        _draw_curves(painter, area, editor)
        _draw_keypoints(painter, area, editor)
    painter.setOpacity(1)
    draw_legend(painter, frame, editor.live.overlay, view)
    if divider is not None:
        _draw_divider(painter, divider, frame)


def _draw_masks(painter: QPainter, area: QRectF, editor: Editor, filled: bool) -> None:
    view = editor.session.document.view
    painter.setOpacity(view.opacity("mask"))
    for name, colour in MASK_COLOURS.items():
        if view.opacity("mask") and (not filled or editor.shows_masks or name == editor.target != "hole"):
            dark = name == "hole" and view.task == "field"
            editor.backdrop.draw_mask(painter, area, name, _UNDER_A_FIELD if dark else colour)


def _draw_rasters(painter: QPainter, editor: Editor) -> None:
    view = editor.session.document.view
    for raster in editor.live.overlay.rasters:
        painter.setOpacity(view.opacity(raster.layer))
        adds = raster.layer == "sink" and view.opacity("source")  # or it would hide the source field
        painter.setCompositionMode(_Mode.CompositionMode_Screen if adds else _Mode.CompositionMode_SourceOver)
        marks.draw_raster(painter, editor.viewport, raster)
    painter.setCompositionMode(_Mode.CompositionMode_SourceOver)


def _draw_field_lines(painter: QPainter, area: QRectF, editor: Editor) -> None:
    overlay, view, to_canvas = editor.live.overlay, editor.session.document.view, editor.viewport.to_canvas
    painter.setOpacity(view.opacity("walks"))
    marks.draw_hairlines(painter, [to_canvas(walk) for walk in overlay.walks], QColor(190, 255, 210, 150))
    painter.setOpacity(view.opacity("arrows"))
    places = to_canvas(overlay.arrows[:, :2])
    near, on_bright = _within(places, area, 16), overlay.arrows[:, 3] * view.opacity("completion") > 0.6
    for chosen, ink in ((near & on_bright, QColor(40, 0, 50, 200)), (near & ~on_bright, marks.SELECTED)):
        marks.draw_arrows(painter, places[chosen], overlay.arrows[chosen, 2], overlay.arrows[chosen, 3], ink)
    painter.setOpacity(view.opacity("fragments"))
    for number, fragment in enumerate(overlay.fragments):
        marks.draw_line(painter, to_canvas(fragment), QColor.fromHsv(number * 137 % 360, 190, 255), 2.5)


def _draw_curves(painter: QPainter, area: QRectF, editor: Editor) -> None:
    session, solution, to_canvas = editor.session, editor.live.solution, editor.viewport.to_canvas
    edits, (chosen, guide, control) = session.document.edits, session.selection
    painter.setOpacity(session.document.view.opacity("curves"))
    reshaped = {drawn.keypoints for drawn in edits.guides}
    # A drawing's own gaps are nothing to retouch.
    traced = session.document.view.task == "field" or not session.unmasked_drawing
    for curve in (
        solution.curves_in(editor.viewport.visible(area.adjusted(-4, -4, 4, 4))) if solution and traced else ()
    ):
        if solution and (ends := solution.ends(curve)) not in reshaped:
            picked = ends == guide.keypoints if guide else set(ends) == set(chosen)
            colour = marks.SELECTED if picked else marks.TRACED
            marks.draw_line(painter, to_canvas(curve.points), colour, dashed=curve.confidence < 0.5)
    for drawn in edits.guides:
        marks.draw_line(painter, to_canvas(drawn.points), marks.DRAWN, 2.6 if drawn == guide else 1.8)
    if guide:
        marks.draw_controls(painter, to_canvas(np.array(guide.controls)[:, :2]), guide, control)


def _draw_keypoints(painter: QPainter, area: QRectF, editor: Editor) -> None:
    session, to_canvas = editor.session, editor.viewport.to_canvas
    if not (opacity := session.document.view.opacity("keypoints")):
        return
    painter.setOpacity(opacity)
    solution = editor.live.solution
    untraced = [{solution.keypoints[i] for i in row.keypoints} for row in solution.untraced] if solution else []
    for a, b, joined in session.document.edits.links:
        if not joined or {a, b} in untraced:
            marks.draw_line(painter, to_canvas([a[:2], b[:2]]), marks.DRAWN if joined else _FORBIDDEN, 1, dashed=True)
    keypoints, selected = session.keypoints, set(session.selection.keypoints)
    places = to_canvas(np.array([keypoint[:2] for keypoint in keypoints]).reshape(-1, 2))
    shown = _within(places, area, marks.HANDLE_LENGTH + 10)
    if _within(places, QRectF(0, 0, *editor.viewport.size), 0).sum() > _MOST_WITH_ARROWS:
        marks.draw_dots(painter, places[shown])
        shown &= [len(selected) <= _MOST_WITH_ARROWS and keypoint in selected for keypoint in keypoints]
    for index in np.flatnonzero(shown).tolist():
        is_selected = keypoints[index] in selected
        # Numbers that ran together would read as one.
        legible = len(keypoints) <= _MOST_NUMBERED and not (np.hypot(*(places[:index] - places[index]).T) < 14).any()
        label = str(index + 1) if is_selected or legible else ""
        marks.draw_keypoint(painter, places[index], keypoints[index], is_selected, label)


def _draw_divider(painter: QPainter, x: float, frame: QRectF) -> None:
    for colour, width in ((marks.SHADOW, 4), (marks.SELECTED, 2)):
        painter.setPen(marks.pen(colour, width))
        painter.drawLine(QLineF(x, frame.top(), x, frame.bottom()))
    marks.draw_tag(painter, "Before", x - 8, frame.top() + 12, Qt.AlignmentFlag.AlignRight)
    marks.draw_tag(painter, "After", x + 8, frame.top() + 12, Qt.AlignmentFlag.AlignLeft)


def _within(places: np.ndarray, area: QRectF, margin: float) -> np.ndarray:
    low, high = (area.left() - margin, area.top() - margin), (area.right() + margin, area.bottom() + margin)
    return np.logical_and.reduce((places > low) & (places < high), axis=1)
