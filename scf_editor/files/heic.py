"""HEIC photos, through pillow-heif. That is an extra, because its wheels are under the GPL."""

from pathlib import Path
from types import ModuleType

import numpy as np

from scf_editor.document import Picture
from scf_editor.errors import InputError
from scf_editor.pixels import check_size

HEIC_SUFFIXES = (".heic", ".heif")


def read_heic(path: Path) -> Picture:
    """The primary image, upright. Ten and twelve bits are stretched to sixteen."""
    library = _library()
    try:
        photo = library.open_heif(path, convert_hdr_to_8bit=False)
        check_size(photo.size[1], photo.size[0])
        return Picture(np.array(photo), photo.info.get("icc_profile") or b"")
    except InputError:
        raise
    except (ValueError, EOFError, SyntaxError, RuntimeError):
        raise InputError("this is not a HEIC image that can be read, or it is damaged") from None


def write_heic(path: Path, pixels: np.ndarray, profile: bytes) -> None:
    """H x W x 3 or 4 pixels. Sixteen bits are stored as ten."""
    height, width, channels = pixels.shape
    mode = "RGBA"[:channels] + (";16" if pixels.dtype == np.uint16 else "")
    _library().encode(mode, (width, height), pixels.tobytes(), path, quality=90, icc_profile=profile or None)


def _library() -> ModuleType:
    try:
        import pillow_heif
    except ImportError:
        raise InputError("HEIC files need the pillow-heif package: pip install pillow-heif") from None
    return pillow_heif
