"""Images made ready for the screen: in sRGB, and at every halving of their size."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QBrush, QColorSpace, QImage, QPainter

from scf_editor.gui.viewport import Viewport
from scf_editor.kernels import parallel_map
from scf_editor.masks import BLOCK, Window, changed_windows
from scf_editor.pictures import Picture
from scf_editor.pixels import at_depth, colour_channels, display_rgb, has_alpha, white_level
from scf_editor.progress import Progress, no_progress

_HALVINGS = BLOCK.bit_length() - 1
_SHOWS_PIXELS_FROM = 3
_FORMS = {  # by the bytes in a pixel
    1: QImage.Format.Format_Grayscale8,
    2: QImage.Format.Format_Grayscale16,
    3: QImage.Format.Format_RGB888,
    8: QImage.Format.Format_RGBX64,
}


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

    def __init__(
        self, picture: Picture, gain: float = 1, window: Window | None = None, progress: Progress = no_progress
    ) -> None:
        self.gain = gain
        self._corner: tuple[int, int] = (window[1].start, window[0].start) if window else (0, 0)
        pixels = picture.pixels[window] if window else picture.pixels
        level: np.ndarray = np.empty((*pixels.shape[:2], 4), np.uint8)
        space = QColorSpace.fromIccProfile(picture.profile) if picture.profile else QColorSpace()

        def convert(top: int) -> None:
            progress(top / len(pixels))
            band = pixels[top : top + BLOCK]
            _to_screen(
                band if gain == 1 else band * np.float32(gain / white_level(band)), space, level[top : top + BLOCK]
            )

        parallel_map(convert, range(0, len(pixels), BLOCK))
        self._levels, self._has_alpha = [level], has_alpha(pixels)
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
            form = QImage.Format.Format_ARGB32_Premultiplied if self._has_alpha else QImage.Format.Format_RGB32
            if self._has_alpha:
                painter.fillRect(shown, _chequers())
            painter.drawImage(shown, as_qimage(level, form), source)


def retouches(original: Picture, image: np.ndarray, progress: Progress = no_progress) -> Sequence[Pyramid]:
    """What must be drawn over the original to show the image."""
    picture, gain = original._replace(pixels=image), gain_for(original)
    return [Pyramid(picture, gain, window, lambda _: progress(1)) for window in changed_windows(original.pixels, image)]


def gain_for(picture: Picture) -> float:
    """1, unless a camera's 12 bits are stored in 16, or floats run to 255, which would show as black or as white."""
    pixels = picture.pixels
    if pixels.dtype == np.uint8 or picture.profile or has_alpha(pixels):
        return 1
    step = 1 + int(np.sqrt(pixels.size / 10**6))
    samples = np.nan_to_num(pixels[::step, ::step], posinf=0)
    peak = float(samples.max())
    is_off_scale = 0 < peak < 2**12 if pixels.dtype == np.uint16 else np.median(samples) > 2
    return white_level(pixels) / 2 ** np.ceil(np.log2(peak + 1)) if is_off_scale else 1


@cache
def _chequers() -> QBrush:
    squares = np.array([[0xFFCCCCCC, 0xFF999999], [0xFF999999, 0xFFCCCCCC]], np.uint32).repeat(8, 0).repeat(8, 1)
    return QBrush(as_qimage(squares).copy())


def _to_screen(pixels: np.ndarray, space: QColorSpace, out: np.ndarray) -> None:
    """Write sRGB as BGRA, times alpha."""
    colours, screen = colour_channels(pixels), QColorSpace(QColorSpace.NamedColorSpace.SRgb)
    if not space.isValid() or space == screen:
        cv2.cvtColor(display_rgb(colours), cv2.COLOR_RGB2BGRA, out)
    else:
        # At its own depth: eight bits of linear light would leave the shadows in bands.
        values = np.ascontiguousarray(colours if colours.dtype == np.uint8 else at_depth(colours, np.uint16))
        if values.dtype == np.uint16 and values.shape[2] == 3:
            values = cv2.cvtColor(values, cv2.COLOR_RGB2RGBA)
        image = as_qimage(values, _FORMS[values.itemsize * values.shape[2]])
        image.setColorSpace(space)
        if values.shape[2] == 1:  # Qt would tint a grey by its profile's white point
            screen = QColorSpace(space.whitePoint(), QColorSpace.TransferFunction.SRgb)
            image = image.convertedToColorSpace(screen, QImage.Format.Format_Grayscale8)
            converted = image.convertToFormat(QImage.Format.Format_RGB32)
        else:
            converted = image.convertedToColorSpace(screen, QImage.Format.Format_RGB32)
        out[:] = np.frombuffer(converted.constBits(), np.uint8).reshape(out.shape)
    if has_alpha(pixels):
        out[..., 3] = at_depth(pixels[..., -1], np.uint8)
        cv2.cvtColor(out, cv2.COLOR_RGBA2mRGBA, out)
