"""The image formats, and what each cannot hold."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from scf_editor.files.access import FileError, suffix_of
from scf_editor.files.profiles import in_srgb, is_srgb, with_display_curve
from scf_editor.files.tags import OMITTED, describes_photo
from scf_editor.pictures import Picture
from scf_editor.pixels import at_depth, colour_channels, has_alpha, white_level


class Format(NamedTuple):
    """`types` are those of its pixels, the deepest last; `side` is its longest side; `options` are OpenImageIO's."""

    name: str
    types: tuple[str, ...]
    options: dict[str, Any]
    side: int = 2**31
    alpha: bool = True
    grey: bool = True
    inks: bool = False
    profile: bool = True
    tags: bool = True


_WHOLE, _FLOATS = ("uint8", "uint16"), ("float16", "float32")
PNG = Format("PNG", _WHOLE, {"compression": "rle", "png:filter": 32})
JPEG = Format("JPEG", ("uint8",), {}, 65_500, alpha=False, inks=True)
TIFF = Format("TIFF", (*_WHOLE, *_FLOATS, "float64"), {"compression": "lzw", "tiff:half": 1}, inks=True)
WEBP = Format("WebP", ("uint8",), {}, 16_383, grey=False)
BMP = Format("BMP", ("uint8",), {}, alpha=False, grey=False, profile=False, tags=False)
EXR = Format("OpenEXR", _FLOATS, {"compression": "zip"})
HEIC = Format("HEIC", _WHOLE, {}, 16_384, grey=False)
PSD = Format("PSD", (*_WHOLE, *_FLOATS), {}, 30_000)

FORMATS = {
    ".png": PNG,
    **dict.fromkeys((".jpg", ".jpeg", ".jfif"), JPEG),
    **dict.fromkeys((".tif", ".tiff"), TIFF),
    ".webp": WEBP,
    ".bmp": BMP,
    ".exr": EXR,
    **dict.fromkeys((".heic", ".heif", ".hif"), HEIC),
    ".psd": PSD,
}
IMAGE_SUFFIXES = tuple(suffix for suffix, form in FORMATS.items() if form is not PSD)
"""Those that are both read and written."""


class WouldLose(FileError):
    """A format cannot hold a picture, though it could hold what `reduced` makes of it."""

    loss = ""


def format_of(path: Path) -> Format:
    return FORMATS[suffix_of(path, FORMATS)]


def suffixes_of(*formats: Format) -> dict[str, tuple[str, ...]]:
    return {form.name: tuple(suffix for suffix in FORMATS if FORMATS[suffix] is form) for form in formats}


def check_format(path: Path, picture: Picture) -> None:
    """Refuse a file name whose format would change how the picture looks, or how far it can be edited."""
    form, pixels = format_of(path), picture.pixels
    advice = "TIFF" if pixels.dtype.kind == "f" else "PNG or TIFF"
    if max(pixels.shape[:2]) > form.side:
        raise FileError(f"{path}: {form.name} holds no side longer than {form.side:,} px; use {advice}")
    if form is EXR and pixels.dtype.kind != "f":
        raise FileError(f"{path}: {form.name} holds only floating-point images; use {advice}")
    if lost := _grave_losses(form, picture):
        loss = f"{form.name} would lose the {' and the '.join(lost)}"
        refusal = WouldLose(f"{path}: {loss}; use {advice}")
        refusal.loss = loss
        raise refusal


def _grave_losses(form: Format, picture: Picture) -> list[str]:
    pixels = picture.pixels
    losses = {
        f"{8 * pixels.itemsize}-bit{' float' * (pixels.dtype.kind == 'f')} depth": pixels.dtype.name not in form.types,
        "transparency": not form.alpha and _is_translucent(pixels),
        "colour profile": not form.profile and not is_srgb(picture.profile),
    }
    return [what for what, lost in losses.items() if lost]


def slight_losses(path: Path, picture: Picture) -> list[str]:
    """What else a saved copy lacks. That is worth saying, but no reason to refuse."""
    form = format_of(path)
    losses = {
        f"converted from CMYK, which {form.name} does not keep": picture.inks and not form.inks,
        f"without the EXIF tags, which {form.name} does not keep": describes_photo(picture.tags) and not form.tags,
        f"without the original's {picture.tags.get(OMITTED)}": OMITTED in picture.tags,
        "at 10 bits": form is HEIC and picture.pixels.dtype == np.uint16,
    }
    return [what for what, lost in losses.items() if lost]


def reduced(path: Path, picture: Picture) -> Picture:
    """The nearest picture that the format holds: at its depth, laid on white, in sRGB."""
    form = format_of(path)
    if picture.pixels.dtype.name not in form.types and form is not EXR:
        picture = picture if "float32" in form.types else with_display_curve(picture)
        inks = picture.inks and picture.inks._replace(
            values=at_depth(picture.inks.values, form.types[-1]), shown=at_depth(picture.inks.shown, form.types[-1])
        )
        picture = picture._replace(pixels=at_depth(picture.pixels, form.types[-1]), inks=inks)
    elif picture.pixels.dtype == np.float64 and form is EXR:
        picture = picture._replace(pixels=picture.pixels.astype(np.float32))
    if not form.alpha and _is_translucent(picture.pixels):
        alpha = picture.pixels[..., -1:].astype(np.uint16)
        flat = (255 - ((255 - colour_channels(picture.pixels)) * alpha + 127) // 255).astype(np.uint8)
        picture = picture._replace(pixels=flat, inks=None)
    return picture if form.profile or is_srgb(picture.profile) else in_srgb(picture)


def _is_translucent(pixels: np.ndarray) -> bool:
    return has_alpha(pixels) and pixels[..., -1].min() < white_level(pixels)
