"""Image and mask files. Whatever needs Pillow is imported on use, since that would slow every start."""

from pathlib import Path

import numpy as np

from scf_editor.files import formats
from scf_editor.files.access import concerning, suffix_of, writing
from scf_editor.files.codecs import check_whole, decode, encode, write_jpeg, write_webp
from scf_editor.files.formats import FORMATS, IMAGE_SUFFIXES, check_format
from scf_editor.files.inks import inked_picture, inks_for, write_deep_inks
from scf_editor.files.profiles import fitting_profile, scene_profile
from scf_editor.files.tags import (
    OMITTED,
    PREMULTIPLIED,
    describes_photo,
    geometry_of,
    kept_tags,
    without_location,
)
from scf_editor.pictures import Picture
from scf_editor.pixels import as_image, as_mask, colour_channels, has_alpha, white_level


def read_picture(path: Path) -> Picture:
    """The first image in a file, turned upright, at its own depth."""
    with concerning(path):
        start = check_whole(path)  # phones and browsers often give a file the wrong suffix
        if start[4:8] == b"ftyp":
            from scf_editor.files.heic import read_heic

            return read_heic(path)
        kind, pixels, attributes, is_inked = decode(path, start)
        pixels = _upright(pixels, attributes.get("Orientation", 1))
        profile, tags = bytes(attributes.get("ICCProfile", b"")), kept_tags(attributes)
        if describes_photo(tags):
            from scf_editor.files.packets import packets_in

            tags |= packets_in(path, kind)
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
    options = {**form.options, **(tags if form is formats.EXR else geometry_of(tags))}
    if tags.get(PREMULTIPLIED) and form is formats.TIFF and has_alpha(pixels):
        pixels = _scaled_by_alpha(pixels, 1)
    else:
        options["oiio:UnassociatedAlpha"] = 1
    profile = b"" if form is formats.EXR else fitting_profile(picture.profile, pixels)
    inks = picture.inks if form.inks else None
    if inks:
        pixels, profile = inks_for(picture.pixels, inks), inks.profile
    if profile:  # or a PNG would be marked as sRGB too, which some programs believe first
        options["oiio:ColorSpace"] = "unknown"
    with writing(path) as temporary:
        if form is formats.HEIC:
            from scf_editor.files.heic import write_heic

            write_heic(temporary, pixels, profile, tags)
        elif form is formats.WEBP:
            write_webp(temporary, pixels, profile, tags)
        elif form is formats.JPEG:
            write_jpeg(temporary, pixels[..., :4], profile, tags)
        elif inks and pixels[0, 0].nbytes > 4:
            write_deep_inks(temporary, pixels, profile, tags)
        else:
            encode(temporary, pixels, profile, options, bool(inks))
        if form in (formats.PNG, formats.TIFF) and describes_photo(tags):
            from scf_editor.files.embedding import add_to_png, add_to_tiff
            from scf_editor.files.packets import packets_of

            (add_to_png if form is formats.PNG else add_to_tiff)(temporary, packets_of(tags))


def write_mask(path: Path, mask: np.ndarray) -> None:
    write_picture(path, Picture(mask.view(np.uint8) * np.uint8(255)))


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
