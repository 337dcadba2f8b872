"""HEIC photos, through pillow-heif. That is an extra, because its wheels are under the GPL."""

from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from scf_editor.errors import InputError
from scf_editor.files.packets import packet_tags, packets_of
from scf_editor.files.profiles import DISPLAY_P3, REC_2020, profile_for
from scf_editor.files.tags import OMITTED, kept_tags
from scf_editor.pictures import Picture, Tags
from scf_editor.pixels import check_size

_CODES = "color_primaries", "transfer_characteristics"  # ITU-T H.273, which a photo may give in place of a profile
_WIDE_PRIMARIES = {9: REC_2020, 12: DISPLAY_P3}


def read_heic(path: Path) -> Picture:
    """The primary image, upright. Ten and twelve bits are stretched to sixteen."""
    library = _library()
    try:
        photo = library.open_heif(path, convert_hdr_to_8bit=False)
        check_size(photo.size[1], photo.size[0])
        pixels, info = np.array(photo), photo.info
    except InputError:
        raise
    except (ValueError, EOFError, SyntaxError, IndexError, RuntimeError):
        raise InputError("this is not a HEIC image that can be read, or it is damaged") from None
    profile, tags = info.get("icc_profile") or b"", packet_tags(info["exif"] or b"", info.get("xmp") or b"")
    tags = {name: value for name, value in tags.items() if "scf:" in name} | kept_tags(tags)
    if not profile and (codes := info.get("nclx_profile")):
        tags |= {f"scf:{name}": codes[name] for name in _CODES}
        primaries = _WIDE_PRIMARIES.get(codes["color_primaries"])
        profile = profile_for(primaries, linear=False) if primaries else b""
    if len(photo) > 1:
        tags[OMITTED] = "other images"
    return Picture(pixels, profile, tags)


def write_heic(path: Path, pixels: np.ndarray, profile: bytes, tags: Tags) -> None:
    """H x W x 3 or 4 pixels. Sixteen bits are stored as ten."""
    height, width, channels = pixels.shape
    mode = "RGBA"[:channels] + (";16" if pixels.dtype == np.uint16 else "")
    codes: dict[str, Any] = {name: tags[f"scf:{name}"] for name in _CODES if f"scf:{name}" in tags}
    colours = codes or {"icc_profile": profile or None}
    _library().encode(mode, (width, height), pixels.tobytes(), path, quality=90, **colours, **packets_of(tags))


def _library() -> ModuleType:
    try:
        import pillow_heif
    except ImportError:
        raise InputError("HEIC files need the pillow-heif package: pip install pillow-heif") from None
    return pillow_heif
