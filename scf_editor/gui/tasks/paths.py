"""Many polylines, made ready in a job so that a frame need only draw those in view."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from scf_editor.gui.marks import SHADOW, polyline
from scf_editor.gui.viewport import Viewport

_MOST_BOLD, _MOST_DRAWN = 1500, 12_000


class Paths:
    def __init__(self, paths: Sequence[np.ndarray]) -> None:
        self.polygons = [polyline(path) for path in paths]
        self._low, self._high = (
            np.array([(p.min(axis=0), p.max(axis=0)) for p in paths]).reshape(-1, 2, 2).swapaxes(0, 1)
        )

    def draw(
        self, painter: QPainter, viewport: Viewport, area: QRectF, pens: Sequence[QPen], edged: bool = False
    ) -> None:
        """The pens are used in turn. In a crowd all lines are thin, which is quicker, and the smallest are left out."""
        (rows, columns), margin = viewport.visible(area), 4 / viewport.zoom + max(pen.widthF() for pen in pens)
        meets = (self._high + margin >= (columns.start, rows.start)) & (self._low - margin <= (columns.stop, rows.stop))
        shown = np.flatnonzero(meets.all(axis=1))
        if len(shown) > _MOST_DRAWN:
            shown = shown[np.argsort((self._low - self._high)[shown].min(axis=1))[:_MOST_DRAWN]]
        if len(shown) > _MOST_BOLD:
            pens, edged = [screen_pen(pen.color(), 1) for pen in pens], False
        painter.save()
        painter.translate(*viewport.to_canvas((0, 0)))
        painter.scale(viewport.zoom, viewport.zoom)
        for layer in [[screen_pen(SHADOW, pens[0].widthF() + 1.6)]] * edged + [pens]:
            for index in shown.tolist():
                painter.setPen(layer[index % len(layer)])
                painter.drawPolyline(self.polygons[index])
        painter.restore()


def round_pen(colour: QColor, width: float) -> QPen:
    return QPen(colour, width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)


def screen_pen(colour: QColor, width: float) -> QPen:
    """Its width does not follow the zoom."""
    pen = QPen(colour, width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.FlatCap, Qt.PenJoinStyle.BevelJoin)
    pen.setCosmetic(True)
    return pen
