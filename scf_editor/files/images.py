"""Image and mask files."""

import mmap
from pathlib import Path
from typing import Any

import numpy as np
import OpenImageIO as oiio

from scf_editor.document import Picture, Tags
from scf_editor.errors import InputError
from scf_editor.files import formats
from scf_editor.files.access import check_room, concerning, suffix_of, writing
from scf_editor.files.formats import FORMATS, IMAGE_SUFFIXES, check_format
from scf_editor.files.heic import read_heic, write_heic
from scf_editor.files.inks import inked_picture, inks_for, read_jpeg_inks, write_deep_inks, write_jpeg_inks
from scf_editor.files.profiles import fitting_profile, scene_profile
from scf_editor.files.tags import OMITTED, PREMULTIPLIED, kept_tags, packets_of, tag, without_location
from scf_editor.pixels import as_image, as_mask, check_size, colour_channels, has_alpha, white_level

_TYPE_NAMES = {"float16": "half", "float32": "float", "float64": "double"}
_TIFF_SEPARATED = 5


def read_picture(path: Path) -> Picture:
    """The first image in a file, turned upright, at its own depth."""
    with concerning(path):
        _check_whole(path)
        if FORMATS.get(path.suffix.lower()) is formats.HEIC:
            return read_heic(path)
        kind, pixels, attributes, is_inked = _decode(path)
        pixels = _upright(pixels, attributes.get("Orientation", 1))
        profile, tags = bytes(attributes.get("ICCProfile", b"")), kept_tags(attributes)
        if OMITTED in attributes:
            tags[OMITTED] = attributes[OMITTED]
        if is_inked:
            return inked_picture(pixels, profile, tags)
        pixels = as_image(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
        if kind == "tiff" and has_alpha(pixels) and "oiio:UnassociatedAlpha" not in attributes:
            pixels, tags[PREMULTIPLIED] = _scaled_by_alpha(pixels, -1), 1
    return Picture(pixels, scene_profile(pixels, tags) if kind == "openexr" else fitting_profile(profile, pixels), tags)


def read_mask(path: Path, shape: tuple[int, ...], invert: bool = False) -> np.ndarray:
    with concerning(path):
        mask = as_mask(read_picture(path).pixels, shape)
    return ~mask if invert else mask


def write_picture(path: Path, picture: Picture, keep_location: bool = False) -> None:
    form = FORMATS[suffix_of(path, IMAGE_SUFFIXES)]
    check_format(path, picture)
    tags = dict(picture.tags) if keep_location else without_location(picture.tags)
    pixels = np.atleast_3d(picture.pixels) if form.alpha else colour_channels(picture.pixels)
    if not form.grey and pixels.shape[2] < 3:
        pixels = pixels[..., [0, 0, 0, 1][: pixels.shape[2] + 2]]
    if tags.get(PREMULTIPLIED) and form is formats.TIFF and has_alpha(pixels):
        pixels = _scaled_by_alpha(pixels, 1)
    else:
        tags["oiio:UnassociatedAlpha"] = 1
    profile = b"" if form is formats.EXR else fitting_profile(picture.profile, pixels)
    inks = picture.inks if form.inks else None
    if inks:
        pixels, profile = inks_for(picture.pixels, inks), inks.profile
    if profile:  # or PNG and JPEG would be marked as sRGB too, which some programs believe first
        tags["oiio:ColorSpace"] = "unknown"
    if form is formats.TIFF:
        tags.pop("Exif:LensSpecification", None)  # OpenImageIO would write other numbers
    with writing(path) as temporary:
        if form is formats.HEIC:
            write_heic(temporary, pixels, profile, tags)
        elif form is formats.WEBP:
            _write_webp(temporary, pixels, profile, tags)
        elif inks and form is formats.JPEG:
            write_jpeg_inks(temporary, pixels, profile, tags)
        elif inks and pixels[0, 0].nbytes > 4:
            write_deep_inks(temporary, pixels, profile, tags)
        else:
            _encode(temporary, pixels, profile, tags | form.options, bool(inks))


def write_mask(path: Path, mask: np.ndarray) -> None:
    write_picture(path, Picture(mask.view(np.uint8) * np.uint8(255)))


def _decode(path: Path, raw: bool = False) -> tuple[str, np.ndarray, dict[str, Any], bool]:
    """The format's name, H x W x channels as stored, the attributes, and whether the channels are inks."""
    request = oiio.ImageSpec()
    tag(request, {"oiio:UnassociatedAlpha": 1, "oiio:RawColor": int(raw)})
    reader = oiio.ImageInput.open(_library_name(path), request)
    if reader is None:
        oiio.geterror()  # or it would be printed at exit
        raise InputError("this is not an image that can be read, or it is damaged")
    try:
        spec, kind = oiio.ImageSpec(reader.spec()), reader.format_name()
        check_size(spec.height, spec.width)
        attributes = {attribute.name: attribute.value for attribute in spec.extra_attribs}
        if attributes.get("jpeg:ColorSpace") in ("CMYK", "YCbCrK"):
            return kind, read_jpeg_inks(path), attributes, True
        if attributes.get("tiff:PhotometricInterpretation") == _TIFF_SEPARATED and not raw:
            return _decode(path, raw=True)
        colours = 4 if raw else 3 if spec.nchannels >= 3 else 1
        # A render's depth, or a saved selection, is no transparency.
        channels = colours + (spec.nchannels > colours and (spec.alpha_channel == colours or kind != "openexr"))
        native = str(spec.format) in ("uint8", "uint16", "half", "float", "double")
        pixels = reader.read_image(0, 0, 0, channels, spec.format if native else oiio.FLOAT)
        # A truncated JPEG still returns pixels.
        if (error := reader.geterror()) or pixels is None or pixels.ndim != 3 or pixels.shape[2] < colours:
            raise InputError(f"the image is damaged or cut short ({_first_line(error)})")
        others = {"other channels": spec.nchannels > channels, "other pages": reader.seek_subimage(1, 0)}
        reader.geterror()
        if omitted := " and ".join(what for what, exist in others.items() if exist):
            attributes[OMITTED] = omitted
        return kind, pixels, attributes, raw
    finally:
        reader.close()


def _encode(path: Path, pixels: np.ndarray, profile: bytes, tags: dict[str, Any], is_inked: bool) -> None:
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
        _check_whole(path) if path.suffix == ".png" else _decode(path)
    except InputError:
        raise InputError("the image could not be written whole; the disk may be full") from None


def _write_webp(path: Path, pixels: np.ndarray, profile: bytes, tags: Tags) -> None:
    """Through Pillow, which can keep the colour of transparent pixels."""
    from PIL import Image

    options: dict[str, Any] = {"lossless": True, "exact": True, "quality": 25, "method": 0, "icc_profile": profile}
    Image.fromarray(pixels).save(path, "WEBP", **options, **packets_of(tags))


def _check_whole(path: Path) -> None:
    """Refuse an empty file, and a PNG without its end, about which libpng would print a complaint of its own."""
    if not path.stat().st_size:
        raise InputError("the file is empty")
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if data[:4] == b"\x89PNG" and data.rfind(b"\0\0\0\0IEND\xaeB`\x82") < 0:
            raise InputError("the image is cut short")


def _library_name(path: Path) -> str:
    """OpenImageIO takes only names that are valid Unicode."""
    try:
        return str(path).encode().decode()
    except UnicodeError:
        raise InputError("the path holds characters that are not valid UTF-8; rename it") from None


def _first_line(error: str) -> str:
    return error.strip().partition("\n")[0][:120]


def _scaled_by_alpha(pixels: np.ndarray, power: int) -> np.ndarray:
    """Colours multiplied (1) or divided (-1) by alpha. Dividing and then multiplying restores every whole number.

    It would not restore every float, so those stay as they are.
    """
    if pixels.dtype.kind == "f":
        return pixels
    result, white = pixels.copy(), white_level(pixels)
    for row in result:
        partial = (row[:, -1] > 0) & (row[:, -1] < white)
        row[partial, :-1] = np.rint(np.minimum(row[partial, :-1] * (row[partial, -1:] / white) ** power, white))
    return result


def _upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Apply an EXIF orientation."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    return np.ascontiguousarray(
        pixels[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]
    )
