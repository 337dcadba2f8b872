"""Pixels and attributes to and from image files, by whichever library gets each format right."""

import mmap
import re
from pathlib import Path
from types import SimpleNamespace
from typing import Any, BinaryIO, NamedTuple, cast

import cv2
import numpy as np
import OpenImageIO as oiio

from scf_editor.errors import InputError
from scf_editor.files.access import check_room
from scf_editor.files.inks import read_jpeg_inks
from scf_editor.files.tags import OMITTED, attributes_of, tag
from scf_editor.pictures import Tags
from scf_editor.pixels import MAX_PIXELS, check_size

_TYPE_NAMES = {"float16": "half", "float32": "float", "float64": "double"}
_TIFF_SEPARATED = 5
_UNREADABLE = "this is not an image that can be read, or it is damaged"


class Decoded(NamedTuple):
    """The format's name, and H x W x channels as they are stored."""

    kind: str
    pixels: np.ndarray
    attributes: dict[str, Any]
    is_inked: bool = False


def decode(path: Path, start: bytes = b"") -> Decoded:
    """`start` is what `check_whole` returned."""
    try:
        return _decode_bmp(path) if start[:2] == b"BM" else _decode(path)
    except UnicodeDecodeError:  # OpenImageIO's complaint quotes the damaged bytes
        raise InputError(_UNREADABLE) from None


def _decode(path: Path, raw: bool = False) -> Decoded:
    request = oiio.ImageSpec()
    tag(request, {"oiio:UnassociatedAlpha": 1, "oiio:RawColor": int(raw)})
    reader = oiio.ImageInput.open(_library_name(path), request)
    if reader is None:
        if re.search("limits:|header claims", oiio.geterror()):  # it refuses these before their size can be asked
            limit = f"the limit of {MAX_PIXELS // 10**6} megapixels"
            raise InputError(f"the header states a size far beyond the file's length, or beyond {limit}")
        raise InputError(_UNREADABLE)
    try:
        spec, kind = oiio.ImageSpec(reader.spec()), reader.format_name()
        check_size(spec.height, spec.width)
        attributes = attributes_of(spec)
        if attributes.get("jpeg:ColorSpace") in ("CMYK", "YCbCrK"):
            return Decoded(kind, read_jpeg_inks(path), attributes, True)
        if attributes.get("tiff:PhotometricInterpretation") == _TIFF_SEPARATED and not raw:
            return _decode(path, raw=True)
        colours = 4 if raw else 3 if spec.nchannels >= 3 else 1
        # A render's depth, or a saved selection, is no transparency.
        channels = colours + (spec.nchannels > colours and (spec.alpha_channel == colours or kind != "openexr"))
        native = str(spec.format) in ("uint8", "uint16", "half", "float", "double")
        pixels = reader.read_image(0, 0, 0, channels, spec.format if native else oiio.FLOAT)
        # A truncated JPEG still returns pixels.
        if (error := reader.geterror()) or pixels is None or pixels.ndim != 3 or pixels.shape[2] < colours:
            raise InputError(f"the image is damaged or cut short ({_first_line(error.replace(str(path), path.name))})")
        others = {"other channels": spec.nchannels > channels, "other pages": reader.seek_subimage(1, 0)}
        reader.geterror()
        if omitted := " and ".join(what for what, exist in others.items() if exist):
            attributes[OMITTED] = omitted
        return Decoded(kind, pixels, attributes, raw)
    finally:
        reader.close()


def _decode_bmp(path: Path) -> Decoded:
    """OpenImageIO refuses the run-length coding that ImageMagick writes, and takes padding for alpha."""
    from PIL.BmpImagePlugin import BmpImageFile

    try:
        with BmpImageFile(path) as image:
            check_size(image.height, image.width)
            plain = image.convert({"1": "L", "P": "RGB"}.get(image.mode, image.mode))
            resolution = dict(zip(("XResolution", "YResolution"), image.info.get("dpi", (0, 0)), strict=True))
    except InputError:
        raise
    except (OSError, SyntaxError, ValueError):
        raise InputError(_UNREADABLE) from None
    return Decoded("bmp", np.atleast_3d(np.array(plain)), resolution)


def encode(path: Path, pixels: np.ndarray, profile: bytes, tags: dict[str, Any], is_inked: bool) -> None:
    height, width, channels = pixels.shape
    spec = oiio.ImageSpec(width, height, channels, _TYPE_NAMES.get(pixels.dtype.name, pixels.dtype.name))
    if is_inked:
        spec.channelnames, spec.alpha_channel = tuple("CMYK"), -1
        tags["tiff:ColorSpace"] = "CMYK"
    elif channels == 2:
        spec.channelnames, spec.alpha_channel = ("Y", "A"), 1
    tag(spec, tags)
    if tags.get("XResolution") and path.suffix.startswith(".tif"):  # or the vertical resolution would be overwritten
        spec["PixelAspectRatio"] = float(tags.get("YResolution", tags["XResolution"]) / tags["XResolution"])
    if profile:
        spec.attribute("ICCProfile", f"uint8[{len(profile)}]", np.frombuffer(profile, np.uint8))
    # On a full disk, OpenImageIO's writers crash or report success. So look first, and check the result.
    check_room(path, int(1.1 * pixels.nbytes) + len(profile) + 2**20)
    writer = oiio.ImageOutput.create(path.name)
    written = writer.open(_library_name(path), spec) and writer.write_image(np.ascontiguousarray(pixels))
    if not (writer.close() and written):
        raise InputError(f"the image could not be written ({_first_line(writer.geterror())})")
    try:
        check_whole(path) if path.suffix == ".png" else decode(path)
    except InputError:
        raise InputError("the image could not be written whole; the disk may be full") from None


def write_jpeg(path: Path, values: np.ndarray, profile: bytes, tags: Tags) -> None:
    """Grey, RGB or CMYK. Through Pillow, since OpenImageIO would end the process if the disk filled."""
    from PIL import Image

    from scf_editor.files.packets import packets_of

    mode = {1: "L", 3: "RGBX", 4: "CMYK"}[values.shape[2]]  # Pillow need not copy these, holding the interpreter's lock
    data = cv2.cvtColor(values, cv2.COLOR_RGB2RGBA) if mode == "RGBX" else np.ascontiguousarray(values)
    image = Image.frombuffer(mode, values.shape[1::-1], data, "raw", mode, 0, 1)
    dpi = tags.get("XResolution", 0), tags.get("YResolution", 0)
    with path.open("wb") as file:  # given the descriptor, Pillow would miss a write that is cut short
        image.save(
            cast(BinaryIO, SimpleNamespace(write=file.write)),
            "JPEG",
            quality=96,
            subsampling=0,
            icc_profile=profile,
            dpi=dpi,
            **packets_of(tags),
        )


def write_webp(path: Path, pixels: np.ndarray, profile: bytes, tags: Tags) -> None:
    """Through Pillow, which can keep the colour of transparent pixels."""
    from PIL import Image

    from scf_editor.files.packets import packets_of

    options: dict[str, Any] = {"lossless": True, "exact": True, "quality": 25, "method": 0, "icc_profile": profile}
    Image.fromarray(pixels).save(path, "WEBP", **options, **packets_of(tags))


def check_whole(path: Path) -> bytes:
    """The first bytes. Refuses an empty file, and a PNG without its end, of which libpng would print a complaint."""
    if not path.stat().st_size:
        raise InputError("the file is empty")
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if data[:4] == b"\x89PNG" and data.rfind(b"\0\0\0\0IEND\xaeB`\x82") < 0:
            raise InputError("the image is cut short")
        return data[:8]


def _library_name(path: Path) -> str:
    """OpenImageIO takes only names that are valid Unicode."""
    try:
        return str(path).encode().decode()
    except UnicodeError:
        raise InputError("the path holds characters that are not valid UTF-8; rename it") from None


def _first_line(error: str) -> str:
    return error.strip().partition("\n")[0][:120]
