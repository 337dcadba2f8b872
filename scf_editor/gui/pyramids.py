"""Images made ready for the screen: in sRGB, and at every halving of their size."""

from collections.abc import Sequence

import cv2
import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColorSpace, QImage, QPainter

from scf_editor.document import Picture
from scf_editor.gui.viewport import Viewport
from scf_editor.kernels import parallel_map
from scf_editor.masks import BLOCK, Window, changed_windows
from scf_editor.pixels import display_rgb
from scf_editor.progress import Progress, no_progress

_HALVINGS = BLOCK.bit_length() - 1
_SHOWS_PIXELS_FROM = 3


def as_qimage(pixels: np.ndarray, form: QImage.Format = QImage.Format.Format_ARGB32_Premultiplied) -> QImage:
    """A view of a contiguous array, which must outlive it."""
    return QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], form)


def pixels_of(image: QImage) -> np.ndarray:
    """RGB, or RGBA if the image has alpha; 16-bit if it has more than 8."""
    deep = image.depth() > 32 or image.format() == QImage.Format.Format_Grayscale16
    plain = image.convertToFormat(QImage.Format.Format_RGBA64 if deep else QImage.Format.Format_RGBA8888)
    pixels = np.frombuffer(plain.constBits(), np.uint16 if deep else np.uint8).reshape(image.height(), image.width(), 4)
    return pixels[..., : 4 if image.hasAlphaChannel() else 3].copy()


class Pyramid:
    """A window of an image. It starts on the grid of `BLOCK` pixels, so that all levels of all windows line up."""

    def __init__(self, picture: Picture, window: Window | None = None, progress: Progress = no_progress) -> None:
        self._corner: tuple[int, int] = (window[1].start, window[0].start) if window else (0, 0)
        pixels = picture.pixels[window] if window else picture.pixels
        level: np.ndarray = np.empty((*pixels.shape[:2], 4), np.uint8)
        space = QColorSpace.fromIccProfile(picture.profile) if picture.profile else QColorSpace()

        def convert(top: int) -> None:
            progress(top / len(pixels))
            _to_screen(display_rgb(pixels[top : top + BLOCK]), space, level[top : top + BLOCK])

        parallel_map(convert, range(0, len(pixels), BLOCK))
        self._levels = [level]
        for _ in range(_HALVINGS):
            last = self._levels[-1]
            if len(last) % 2 or last.shape[1] % 2:
                last = cv2.copyMakeBorder(last, 0, len(last) % 2, 0, last.shape[1] % 2, cv2.BORDER_REPLICATE)
            self._levels.append(cv2.resize(last, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))

    def draw(self, painter: QPainter, viewport: Viewport, area: QRectF) -> None:
        halvings = int(np.clip(-np.log2(viewport.magnification) + 1e-6, 0, _HALVINGS))
        level, cell = self._levels[halvings], 2**halvings
        target = viewport.rectangle(*self._corner, level.shape[1] * cell, len(level) * cell)
        if target.intersects(area):
            smooth = viewport.magnification < _SHOWS_PIXELS_FROM and abs(viewport.magnification - 1) > 1e-6
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
            shown, scale = target & QRectF(0, 0, *viewport.size), 1 / (viewport.zoom * cell)
            source = QRectF((shown.topLeft() - target.topLeft()) * scale, shown.size() * scale)
            painter.drawImage(shown, as_qimage(level, QImage.Format.Format_RGB32), source)


def retouches(original: Picture, image: np.ndarray, progress: Progress = no_progress) -> Sequence[Pyramid]:
    """What must be drawn over the original to show the image."""
    picture = original._replace(pixels=image)
    return [Pyramid(picture, window, lambda _: progress(1)) for window in changed_windows(original.pixels, image)]


def _to_screen(rgb: np.ndarray, space: QColorSpace, out: np.ndarray) -> None:
    screen = QColorSpace(QColorSpace.NamedColorSpace.SRgb)
    if not space.isValid() or space == screen:
        cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA, out)
        return
    grey = space.colorModel() == QColorSpace.ColorModel.Gray
    values = np.ascontiguousarray(rgb[..., 0]) if grey else rgb
    image = as_qimage(values, QImage.Format.Format_Grayscale8 if grey else QImage.Format.Format_RGB888)
    image.setColorSpace(space)
    converted = image.convertedToColorSpace(screen, QImage.Format.Format_RGB32)
    out[:] = np.frombuffer(converted.constBits(), np.uint8).reshape(out.shape)
