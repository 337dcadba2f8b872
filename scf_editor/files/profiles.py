"""Colour profiles. A format that names its colours in another way gets an ICC profile on opening."""

import struct
from collections.abc import Sequence
from io import BytesIO
from typing import cast

import numpy as np

from scf_editor.errors import InputError
from scf_editor.pictures import Picture, Tags
from scf_editor.pixels import colour_channels, has_alpha

Primaries = Sequence[float]
"""x and y of red, green, blue and white."""

REC_709 = (0.64, 0.33, 0.3, 0.6, 0.15, 0.06, 0.3127, 0.329)
REC_2020 = (0.708, 0.292, 0.17, 0.797, 0.131, 0.046, 0.3127, 0.329)
DISPLAY_P3 = (0.68, 0.32, 0.265, 0.69, 0.15, 0.06, 0.3127, 0.329)

_D50 = np.array([0.9642, 1, 0.8249])
_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])
_SRGB_CURVE = (2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)


def space_of(profile: bytes) -> bytes:
    return profile[16:20].strip()


def fitting_profile(profile: bytes, pixels: np.ndarray) -> bytes:
    """The profile, unless it is for another kind of pixel."""
    return profile if space_of(profile) == (b"GRAY" if _is_grey(pixels) else b"RGB") else b""


def profile_for(primaries: Primaries, linear: bool, grey: bool = False) -> bytes:
    """An ICC 4 display profile, with the sRGB curve unless it is `linear`."""
    x, y = np.reshape(primaries, (4, 2)).T
    corners = np.array([x, y, 1 - x - y])
    white = corners[:, 3] / y[3]
    to_xyz = corners[:, :3] * np.linalg.solve(corners[:, :3], white)
    adapt = np.linalg.solve(_BRADFORD, np.diag(_BRADFORD @ _D50 / (_BRADFORD @ white)) @ _BRADFORD)
    curve = b"para" + (bytes(8) + _fixed([1]) if linear else struct.pack(">IHH", 0, 3, 0) + _fixed(_SRGB_CURVE))
    name = ("Linear " if linear else "Display ") + ("grey" if grey else "RGB")
    tags = {b"desc": _text(name), b"cprt": _text("No copyright"), b"wtpt": b"XYZ " + bytes(4) + _fixed(_D50)}
    tags[b"chad"] = b"sf32" + bytes(4) + _fixed(adapt.ravel())
    if grey:
        tags[b"kTRC"] = curve
    else:
        for letter, column in zip((b"r", b"g", b"b"), (adapt @ to_xyz).T, strict=True):
            tags |= {letter + b"XYZ": b"XYZ " + bytes(4) + _fixed(column), letter + b"TRC": curve}
    start, table, body = 132 + 12 * len(tags), b"", b""
    for signature, data in tags.items():
        table += signature + struct.pack(">II", start + len(body), len(data))
        body += data + bytes(-len(data) % 4)
    kind = b"mntr" + (b"GRAY" if grey else b"RGB ") + b"XYZ " + struct.pack(">6H", 2000, 1, 1, 0, 0, 0) + b"acsp"
    header = struct.pack(">III", start + len(body), 0, 0x04300000) + kind + bytes(28) + _fixed(_D50)
    return header.ljust(128, b"\0") + struct.pack(">I", len(tags)) + table + body


def scene_profile(pixels: np.ndarray, tags: Tags, linear: bool = True) -> bytes:
    """The profile of an OpenEXR image, whose values are proportional to light."""
    try:
        with np.errstate(all="raise"):
            return profile_for(cast(Primaries, tags.get("chromaticities", REC_709)), linear, _is_grey(pixels))
    except (ValueError, FloatingPointError):  # its chromaticities span no colours
        return profile_for(REC_709, linear, _is_grey(pixels))


def with_display_curve(picture: Picture) -> Picture:
    """An OpenEXR image under the sRGB curve, as few bits need. Any other is returned as it is."""
    pixels = picture.pixels
    if pixels.dtype.kind != "f" or picture.profile != scene_profile(pixels, picture.tags):
        return picture
    pixels = np.clip(np.nan_to_num(pixels.astype(np.float32)), 0, 1)
    light = colour_channels(pixels)
    light[:] = np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return picture._replace(pixels=pixels, profile=scene_profile(pixels, picture.tags, linear=False))


def is_srgb(profile: bytes) -> bool:
    """Whether a picture looks the same without it."""
    if not profile:
        return True
    steps = np.arange(0, 256, 51, dtype=np.uint8)
    cube = np.stack(np.meshgrid(steps, steps, steps), -1).reshape(1, -1, 3)
    samples = np.ascontiguousarray(cube[..., :1] if space_of(profile) == b"GRAY" else cube)
    try:
        return bool(np.abs(srgb_of(samples, profile).astype(int) - samples).max() <= 2)
    except InputError:
        return True


def in_srgb(picture: Picture) -> Picture:
    """An 8-bit picture without need of a profile."""
    pixels = picture.pixels
    colours = srgb_of(colour_channels(pixels), picture.profile)
    return Picture(np.dstack([colours, pixels[..., -1]]) if has_alpha(pixels) else colours, b"", picture.tags)


def srgb_of(values: np.ndarray, profile: bytes) -> np.ndarray:
    """H x W x 3 from H x W x 1 (grey), 3 (RGB) or 4 (CMYK), all uint8."""
    from PIL import Image, ImageCms

    mode = {1: "L", 3: "RGB", 4: "CMYK"}[values.shape[2]]
    intent, flags = ImageCms.Intent.RELATIVE_COLORIMETRIC, ImageCms.Flags.BLACKPOINTCOMPENSATION
    try:
        source = ImageCms.ImageCmsProfile(BytesIO(profile))
        target = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
        transform = ImageCms.buildTransform(source, target, mode, "RGB", intent, flags)
    except (OSError, ImageCms.PyCMSError):
        raise InputError("the colour profile is damaged") from None
    result = np.empty((*values.shape[:2], 3), np.uint8)
    for top in range(0, len(values), 256):  # Pillow keeps the interpreter's lock while it copies
        band = values[top : top + 256]
        result[top : top + 256] = np.asarray(transform.apply(Image.frombytes(mode, band.shape[1::-1], band.tobytes())))
    return result


def _is_grey(pixels: np.ndarray) -> bool:
    return colour_channels(pixels).shape[2] == 1


def _fixed(values: Sequence[float] | np.ndarray) -> bytes:
    return np.rint(np.multiply(values, 2**16)).astype(">i4").tobytes()


def _text(text: str) -> bytes:
    data = text.encode("utf-16-be")
    return b"mluc" + struct.pack(">III4sII", 0, 1, 12, b"enUS", len(data), 28) + data
