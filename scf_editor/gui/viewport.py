"""Which part of the image the canvas shows."""

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QObject, QPointF, QRectF, Signal

from scf_editor.masks import Window, window_round

_MARGIN = 16
_MOST_ZOOM = 64
_KEPT_IN_VIEW = 48


class Viewport(QObject):
    """Maps between the image and the canvas.

    Attributes
    ----------
    zoom : canvas units per image pixel.
    ratio : device pixels per canvas unit.
    corner : where the image's top left corner lies on the canvas.
    """

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.zoom, self.ratio, self.corner = 1.0, 1.0, np.zeros(2)
        self.shape, self.size, self._fitted = (1, 1), np.array([640.0, 480.0]), True

    @property
    def magnification(self) -> float:
        """Device pixels per image pixel."""
        return self.zoom * self.ratio

    def to_image(self, position: QPointF) -> np.ndarray:
        return (np.array([position.x(), position.y()]) - self.corner) / self.zoom - 0.5

    def to_canvas(self, points: ArrayLike) -> np.ndarray:
        return (np.asarray(points) + 0.5) * self.zoom + self.corner

    def rectangle(self, left: float, top: float, width: float, height: float) -> QRectF:
        """On the canvas, for one measured in pixels from the image's corner."""
        x, y = self.corner + self.zoom * np.array([left, top])
        return QRectF(x, y, width * self.zoom, height * self.zoom)

    def page(self) -> QRectF:
        """The whole image, on the canvas."""
        return self.rectangle(0, 0, self.shape[1], self.shape[0])

    def visible(self, area: QRectF | None = None) -> Window:
        """The pixels under an area of the canvas, by default all of it."""
        area = area or QRectF(0, 0, *self.size)
        return window_round(np.array([self.to_image(area.topLeft()), self.to_image(area.bottomRight())]), 1, self.shape)

    def clamp(self, points: np.ndarray) -> np.ndarray:
        """The nearest points on the image."""
        return np.clip(points, 0, np.array(self.shape[::-1]) - 1)

    def resize(self, width: int, height: int, ratio: float) -> None:
        old, self.size, self.ratio = self.size, np.array([width, height], float), ratio
        if self._fitted:
            self.fit()
        else:
            self.pan((self.size - old) / 2)

    def fit(self, shape: tuple[int, int] | None = None) -> None:
        self.shape = shape or self.shape
        self.zoom = self._fitting_zoom()
        self._place((self.size - self.zoom * np.array(self.shape[::-1])) / 2, fitted=True)

    def pan(self, shift: ArrayLike) -> None:
        self._place(self.corner + np.asarray(shift))

    def reveal(self, point: np.ndarray) -> None:
        """Bring a point to the middle if it is out of sight."""
        position = self.to_canvas(point)
        if (position < 0).any() or (position > self.size).any():
            self.pan(self.size / 2 - position)

    def zoom_by(self, factor: float, position: QPointF | None = None) -> None:
        """Zoom about a position on the canvas, by default its middle."""
        anchor = self.size / 2 if position is None else np.array([position.x(), position.y()])
        zoom = float(np.clip(self.zoom * factor, min(self._fitting_zoom() / 4, 1 / self.ratio), _MOST_ZOOM))
        corner, self.zoom = anchor + (self.corner - anchor) * zoom / self.zoom, zoom
        self._place(corner)

    def actual_size(self) -> None:
        self.zoom_by(1 / self.magnification)
        self._place(np.rint(self.corner * self.ratio) / self.ratio)

    def _fitting_zoom(self) -> float:
        return min(float((np.maximum(self.size - 2 * _MARGIN, 1) / self.shape[::-1]).min()), _MOST_ZOOM)

    def _place(self, corner: np.ndarray, fitted: bool = False) -> None:
        extent = self.zoom * np.array(self.shape[::-1])
        kept = np.minimum(extent, _KEPT_IN_VIEW)
        self.corner, self._fitted = np.clip(corner, kept - extent, self.size - kept), fitted
        self.changed.emit()
