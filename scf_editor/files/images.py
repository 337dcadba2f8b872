"""Image and mask files."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import OpenImageIO as oiio

from scf_editor.document import Picture, Tags
from scf_editor.errors import InputError
from scf_editor.files.access import concerning, suffix_of, writing
from scf_editor.pixels import as_image, as_mask, check_size, colour_channels, has_alpha, white_level


class _Format(NamedTuple):
    name: str
    types: tuple[str, ...]
    alpha: bool
    options: dict[str, Any]


_JPEG = _Format("JPEG", ("uint8",), False, {"compression": "jpeg:96", "jpeg:subsampling": "4:4:4"})
_TIFF = _Format("TIFF", ("uint8", "uint16", "float16", "float32", "float64"), True, {"compression": "zip:3"})
_FORMATS = {
    ".png": _Format("PNG", ("uint8", "uint16"), True, {"png:compressionLevel": 3, "png:filter": 16}),
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".tif": _TIFF,
    ".tiff": _TIFF,
    ".webp": _Format("WebP", ("uint8",), True, {"compression": "lossless:70"}),
    ".bmp": _Format("BMP", ("uint8",), True, {}),
    ".exr": _Format("OpenEXR", ("float16", "float32"), True, {"compression": "zip"}),
}
IMAGE_SUFFIXES = tuple(_FORMATS)

# A list of what to keep, so that no location, thumbnail or maker's note is passed on by oversight.
_KEPT_TAGS = (
    *("XResolution", "YResolution", "ResolutionUnit", "Make", "Model", "DateTime", "Artist", "Copyright"),
    *("ImageDescription", "ExposureTime", "FNumber", "Exif:DateTime", "Exif:OffsetTime", "Exif:Exposure"),
    *("Exif:PhotographicSensitivity", "Exif:ISOSpeedRatings", "Exif:FocalLength", "Exif:LensMake", "Exif:LensModel"),
    *("Exif:Flash", "Exif:MeteringMode", "Exif:WhiteBalance", "oiio:ColorSpace", "chromaticities"),
)


def read_picture(path: Path) -> Picture:
    """The first image in a file, turned upright, at its own depth."""
    with concerning(path):
        with path.open("rb") as file:
            if not file.read(1):
                raise InputError("the file is empty")
        request = oiio.ImageSpec()
        request["oiio:UnassociatedAlpha"] = 1
        reader = oiio.ImageInput.open(str(path), request)
        if reader is None:
            oiio.geterror()
            raise InputError("this is not an image that can be read, or it is damaged")
        try:
            spec = reader.spec()
            check_size(spec.height, spec.width)
            channels = min(spec.nchannels, 4)
            native = str(spec.format) in ("uint8", "uint16", "half", "float", "double")
            pixels = reader.read_image(0, 0, 0, channels, spec.format if native else oiio.FLOAT)
            # A truncated JPEG still returns pixels.
            if (error := reader.geterror()) or pixels is None:
                raise InputError(f"the image is damaged or cut short ({' '.join(error.split())[:120]})")
            attributes = {attribute.name: attribute.value for attribute in spec.extra_attribs}
        finally:
            reader.close()
        pixels = _upright(as_image(pixels[..., 0] if channels == 1 else pixels), attributes.get("Orientation", 1))
    profile = bytes(attributes.get("ICCProfile", b""))
    if profile[16:20] == b"CMYK":  # the pixels have been converted to RGB
        profile = b""
    tags = {name: value for name, value in attributes.items() if name.startswith(_KEPT_TAGS) and _is_plain(value)}
    return Picture(pixels, profile, tags)


def read_mask(path: Path, shape: tuple[int, ...]) -> np.ndarray:
    with concerning(path):
        return as_mask(read_picture(path).pixels, shape)


def check_format(path: Path, pixels: np.ndarray) -> None:
    """Refuse a file name whose format would lose the pixels' depth or transparency."""
    form = _FORMATS[suffix_of(path, IMAGE_SUFFIXES)]
    with concerning(path):
        if pixels.dtype.name not in form.types:
            fitting = dict.fromkeys(other.name for other in _FORMATS.values() if pixels.dtype.name in other.types)
            raise InputError(f"{form.name} cannot hold these {pixels.dtype} pixels exactly; use {' or '.join(fitting)}")
        if has_alpha(pixels) and not form.alpha and pixels[..., -1].min() < white_level(pixels):
            raise InputError(f"{form.name} would lose the transparency; use PNG, TIFF or WebP")


def write_picture(path: Path, picture: Picture) -> None:
    check_format(path, picture.pixels)
    form = _FORMATS[path.suffix.lower()]
    pixels = np.atleast_3d(picture.pixels) if form.alpha else colour_channels(picture.pixels)
    if form.name in ("WebP", "BMP") and pixels.shape[2] < 3:
        pixels = pixels[..., [0, 0, 0, 1][: pixels.shape[2] + 2]]
    height, width, channels = pixels.shape
    spec = oiio.ImageSpec(width, height, channels, _TYPE_NAMES.get(pixels.dtype.name, pixels.dtype.name))
    if channels == 2:
        spec.channelnames, spec.alpha_channel = ("Y", "A"), 1
    _describe(spec, {**picture.tags, **form.options, "oiio:UnassociatedAlpha": 1}, picture.profile)
    with writing(path) as temporary:
        writer = oiio.ImageOutput.create(str(temporary))
        written = writer.open(str(temporary), spec) and writer.write_image(np.ascontiguousarray(pixels))
        if not (writer.close() and written):
            raise InputError(f"the image could not be written ({' '.join(writer.geterror().split())[:120]})")


def write_mask(path: Path, mask: np.ndarray) -> None:
    write_picture(path, Picture(mask.view(np.uint8) * np.uint8(255)))


_TYPE_NAMES = {"float16": "half", "float32": "float", "float64": "double"}


def _describe(spec: Any, tags: Tags, profile: bytes) -> None:
    for name, value in tags.items():
        if isinstance(value, tuple):
            spec.attribute(name, f"{type(value[0]).__name__}[{len(value)}]", value)
        else:
            spec.attribute(name, value)
    if profile:
        spec.attribute("ICCProfile", f"uint8[{len(profile)}]", np.frombuffer(profile, np.uint8))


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
