"""The photo, its fills and its masks, as the canvas draws them."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QObject, QRectF, Signal
from PySide6.QtGui import QColor, QImage, QPainter

from scf_editor.document import MaskName
from scf_editor.gui.filling import Filling
from scf_editor.gui.jobs import Job, Lane
from scf_editor.gui.pyramids import Pyramid, as_qimage, retouches
from scf_editor.gui.session import Session
from scf_editor.gui.viewport import Viewport
from scf_editor.masks import window_shared


class Backdrop(QObject):
    """The original is converted once. Fills are drawn over it in pieces, so that it is always there to compare."""

    changed = Signal()

    def __init__(self, session: Session, filling: Filling, viewport: Viewport, lane: Lane) -> None:
        super().__init__(session)
        self._session, self._filling, self._viewport, self._lane = session, filling, viewport, lane
        self._original: Pyramid | None = None
        self._applied: Sequence[Pyramid] = ()
        self._image = session.document.image
        self._last_fill: tuple[np.ndarray, Sequence[Pyramid]] | None = None
        self._scaled: QImage | None = None
        self._view_is_new = True
        viewport.changed.connect(self._forget_view)
        session.changed.connect(self._follow)
        filling.changed.connect(self._note_fill)

    @property
    def retouched(self) -> bool:
        return bool(self._applied or self._filling.proposal)

    def reset(self, image: np.ndarray, original: Pyramid, applied: Sequence[Pyramid]) -> None:
        self._lane.clear()
        self._image, self._original, self._applied, self._last_fill = image, original, applied, None

    def draw_original(self, painter: QPainter, area: QRectF) -> None:
        """A view that holds still, as it does in a drag, is scaled once and then copied."""
        viewport = self._viewport
        if not self._original:
            return
        if self._view_is_new:
            self._view_is_new = False
            self._original.draw(painter, viewport, area)
            return
        if self._scaled is None:
            width, height = np.ceil(viewport.size * viewport.ratio).astype(int).tolist()
            self._scaled = QImage(width, height, QImage.Format.Format_RGB32)
            self._scaled.setDevicePixelRatio(viewport.ratio)
            self._scaled.fill(0)
            with QPainter(self._scaled) as scaler:
                self._original.draw(scaler, viewport, QRectF(0, 0, *viewport.size))
        painter.drawImage(0, 0, self._scaled)

    def draw_fills(self, painter: QPainter, area: QRectF) -> None:
        """A fill that is not applied yet shows only with its mask: the other tasks do not work on it."""
        proposal = self._filling.proposal if self._session.document.view.task in ("retouch", "field") else None
        for piece in proposal.retouches if proposal else self._applied:
            piece.draw(painter, self._viewport, area)

    def draw_mask(self, painter: QPainter, area: QRectF, name: MaskName, colour: QColor) -> None:
        viewport, coverage = self._viewport, self._session.coverage[name]
        levels = [self._session.document.masks[name], *coverage.levels]
        # A cell is at least a screen pixel, so that none is skipped.
        halvings = int(np.clip(np.ceil(-np.log2(viewport.magnification) - 1e-6), 0, len(levels) - 1))
        cell, window = 2**halvings, window_shared(viewport.visible(area), coverage.extent(viewport.shape))
        rows, columns = (slice(side.start // cell, -(-side.stop // cell)) for side in window)
        if (part := levels[halvings][rows, columns]).size:
            blend = [round(value * colour.alphaF()) for value in (colour.red(), colour.green(), colour.blue(), 255)]
            tint = part * np.uint32(QColor(*blend).rgba())
            target = viewport.rectangle(columns.start * cell, rows.start * cell, part.shape[1] * cell, len(part) * cell)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
            painter.drawImage(target, as_qimage(tint))

    def _forget_view(self) -> None:
        self._scaled, self._view_is_new = None, True

    def _note_fill(self) -> None:
        if proposal := self._filling.proposal:
            self._last_fill = proposal.image, proposal.retouches
        self.changed.emit()

    def _follow(self) -> None:
        original, image = self._session.document.original, self._session.document.image
        if image is not self._image:
            self._image = image
            self._lane.clear()
            if self._last_fill and self._last_fill[0] is image:
                self._show(self._last_fill[1])
            else:
                self._lane.submit(Job("", lambda progress: retouches(original, image, progress), self._show))

    def _show(self, applied: Sequence[Pyramid]) -> None:
        self._applied = applied
        self.changed.emit()
