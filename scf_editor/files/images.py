"""Image and mask files."""

import mmap
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import OpenImageIO as oiio

from scf_editor.document import Picture, Tags
from scf_editor.errors import InputError
from scf_editor.files.access import check_room, concerning, suffix_of, writing
from scf_editor.files.heic import HEIC_SUFFIXES, read_heic, write_heic
from scf_editor.pixels import as_image, as_mask, check_size, colour_channels, has_alpha, white_level


class _Format(NamedTuple):
    name: str
    types: tuple[str, ...]
    alpha: bool
    options: dict[str, Any]
    grey: bool = True


_JPEG = _Format("JPEG", ("uint8",), False, {"compression": "jpeg:96", "jpeg:subsampling": "4:4:4"})
_TIFF = _Format(
    "TIFF", ("uint8", "uint16", "float16", "float32", "float64"), True, {"compression": "lzw", "tiff:half": 1}
)
_HEIC = _Format("HEIC", ("uint8", "uint16"), True, {}, grey=False)
_FORMATS = {
    ".png": _Format("PNG", ("uint8", "uint16"), True, {"png:compressionLevel": 3, "png:filter": 16}),
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".tif": _TIFF,
    ".tiff": _TIFF,
    ".webp": _Format("WebP", ("uint8",), True, {"compression": "lossless:25", "webp:method": 0}, grey=False),
    ".bmp": _Format("BMP", ("uint8",), False, {}, grey=False),
    ".exr": _Format("OpenEXR", ("float16", "float32"), True, {"compression": "zip"}),
    **dict.fromkeys(HEIC_SUFFIXES, _HEIC),
}
IMAGE_SUFFIXES = tuple(_FORMATS)

# A list of what to keep, so that no location, thumbnail or maker's note is passed on by oversight.
_KEPT_TAGS = (
    *("XResolution", "YResolution", "ResolutionUnit", "Make", "Model", "DateTime", "Artist", "Copyright"),
    *("ImageDescription", "ExposureTime", "FNumber", "Exif:DateTime", "Exif:OffsetTime", "Exif:Exposure"),
    *("Exif:PhotographicSensitivity", "Exif:ISOSpeedRatings", "Exif:FocalLength", "Exif:LensMake", "Exif:LensModel"),
    *("Exif:Flash", "Exif:MeteringMode", "Exif:WhiteBalance", "oiio:ColorSpace", "chromaticities"),
)
_PREMULTIPLIED = "scf:Premultiplied"  # marks a TIFF that is to be saved as it came, with its colours times its alpha
_TYPE_NAMES = {"float16": "half", "float32": "float", "float64": "double"}


def read_picture(path: Path) -> Picture:
    """The first image in a file, turned upright, at its own depth."""
    with concerning(path):
        _check_whole(path)
        if path.suffix.lower() in HEIC_SUFFIXES:
            return read_heic(path)
        request = oiio.ImageSpec()
        request["oiio:UnassociatedAlpha"] = 1
        reader = oiio.ImageInput.open(_library_name(path), request)
        if reader is None:
            oiio.geterror()  # or it would be printed at exit
            raise InputError("this is not an image that can be read, or it is damaged")
        try:
            spec, is_tiff = reader.spec(), reader.format_name() == "tiff"
            check_size(spec.height, spec.width)
            channels = min(spec.nchannels, 4)
            native = str(spec.format) in ("uint8", "uint16", "half", "float", "double")
            pixels = reader.read_image(0, 0, 0, channels, spec.format if native else oiio.FLOAT)
            # A truncated JPEG still returns pixels.
            if (error := reader.geterror()) or pixels is None:
                raise InputError(f"the image is damaged or cut short ({_first_line(error)})")
            attributes = {attribute.name: attribute.value for attribute in spec.extra_attribs}
        finally:
            reader.close()
        pixels = _upright(as_image(pixels[..., 0] if channels == 1 else pixels), attributes.get("Orientation", 1))
        tags = {name: value for name, value in attributes.items() if name.startswith(_KEPT_TAGS) and _is_plain(value)}
        if is_tiff and _has_integer_alpha(pixels) and "oiio:UnassociatedAlpha" not in attributes:
            pixels, tags[_PREMULTIPLIED] = _scaled_by_alpha(pixels, -1), 1
    return Picture(pixels, _fitting_profile(bytes(attributes.get("ICCProfile", b"")), pixels), tags)


def read_mask(path: Path, shape: tuple[int, ...]) -> np.ndarray:
    with concerning(path):
        return as_mask(read_picture(path).pixels, shape)


def formats_for(pixels: np.ndarray) -> dict[str, tuple[str, ...]]:
    """The suffixes of each format that has the depth for these pixels and needs no extra."""
    fitting = {
        suffix: form for suffix, form in _FORMATS.items() if pixels.dtype.name in form.types and form is not _HEIC
    }
    return {form.name: tuple(suffix for suffix in fitting if fitting[suffix] is form) for form in fitting.values()}


def check_format(path: Path, pixels: np.ndarray) -> None:
    """Refuse a file name whose format would lose the pixels' depth or transparency."""
    form = _FORMATS[suffix_of(path, IMAGE_SUFFIXES)]
    with concerning(path):
        if pixels.dtype.name not in form.types:
            depth = f"{8 * pixels.itemsize}-bit{' float' if pixels.dtype.kind == 'f' else ''}"
            advice = "TIFF" if pixels.dtype.kind == "f" else "PNG or TIFF"
            raise InputError(f"{form.name} would not keep the image's {depth} values; use {advice}")
        if has_alpha(pixels) and not form.alpha and pixels[..., -1].min() < white_level(pixels):
            raise InputError(f"{form.name} would lose the transparency; use PNG, TIFF or WebP")


def write_picture(path: Path, picture: Picture) -> None:
    check_format(path, picture.pixels)
    form, tags = _FORMATS[path.suffix.lower()], dict(picture.tags)
    pixels = np.atleast_3d(picture.pixels) if form.alpha else colour_channels(picture.pixels)
    if not form.grey and pixels.shape[2] < 3:
        pixels = pixels[..., [0, 0, 0, 1][: pixels.shape[2] + 2]]
    if tags.pop(_PREMULTIPLIED, 0) and form is _TIFF and _has_integer_alpha(pixels):
        pixels = _scaled_by_alpha(pixels, 1)
    else:
        tags["oiio:UnassociatedAlpha"] = 1
    profile = _fitting_profile(picture.profile, pixels)
    with writing(path) as temporary:
        if form is _HEIC:
            return write_heic(temporary, pixels, profile)
        # On a full disk, OpenImageIO's writers crash or report success. So look first, and read the result back.
        check_room(temporary, int(1.1 * pixels.nbytes) + len(profile) + 2**20)
        writer, spec = oiio.ImageOutput.create(temporary.name), _spec_for(pixels, tags | form.options, profile)
        written = writer.open(_library_name(temporary), spec) and writer.write_image(np.ascontiguousarray(pixels))
        if not (writer.close() and written):
            raise InputError(f"the image could not be written ({_first_line(writer.geterror())})")
        try:
            read_picture(temporary)
        except InputError:
            raise InputError("the image could not be written whole; the disk may be full") from None


def write_mask(path: Path, mask: np.ndarray) -> None:
    write_picture(path, Picture(mask.view(np.uint8) * np.uint8(255)))


def _check_whole(path: Path) -> None:
    """Refuse an empty file, and a PNG without its end, about which libpng would print a complaint of its own."""
    if not path.stat().st_size:
        raise InputError("the file is empty")
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if data[:4] == b"\x89PNG" and data.rfind(b"\0\0\0\0IEND") < 0:
            raise InputError("the image is cut short")


def _library_name(path: Path) -> str:
    """OpenImageIO takes only names that are valid Unicode."""
    try:
        return str(path).encode().decode()
    except UnicodeError:
        raise InputError("the path holds characters that are not valid UTF-8; rename it") from None


def _first_line(error: str) -> str:
    return error.strip().partition("\n")[0][:120]


def _fitting_profile(profile: bytes, pixels: np.ndarray) -> bytes:
    """The profile, unless the pixels have left its colour space, as CMYK does on opening."""
    return profile if profile[16:20] == (b"RGB " if colour_channels(pixels).shape[2] == 3 else b"GRAY") else b""


def _has_integer_alpha(pixels: np.ndarray) -> bool:
    return has_alpha(pixels) and pixels.dtype.kind == "u"


def _scaled_by_alpha(pixels: np.ndarray, power: int) -> np.ndarray:
    """Colours multiplied (1) or divided (-1) by alpha. Dividing and then multiplying restores every value."""
    result, white = pixels.copy(), white_level(pixels)
    for row in result:
        partial = (row[:, -1] > 0) & (row[:, -1] < white)
        row[partial, :-1] = np.rint(np.minimum(row[partial, :-1] * (row[partial, -1:] / white) ** power, white))
    return result


def _spec_for(pixels: np.ndarray, tags: Tags, profile: bytes) -> Any:
    height, width, channels = pixels.shape
    spec = oiio.ImageSpec(width, height, channels, _TYPE_NAMES.get(pixels.dtype.name, pixels.dtype.name))
    if channels == 2:
        spec.channelnames, spec.alpha_channel = ("Y", "A"), 1
    for name, value in tags.items():
        if isinstance(value, tuple):
            spec.attribute(name, f"{type(value[0]).__name__}[{len(value)}]", value)
        else:
            spec.attribute(name, value)
    if profile:
        spec.attribute("ICCProfile", f"uint8[{len(profile)}]", np.frombuffer(profile, np.uint8))
    return spec


def _is_plain(value: object) -> bool:
    numbers = value if isinstance(value, tuple) else (value,)
    return isinstance(value, str) or all(isinstance(n, int | float) and abs(n) < 2**31 for n in numbers)


def _upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Apply an EXIF orientation."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    return np.ascontiguousarray(
        pixels[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]
    )
