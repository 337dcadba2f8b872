"""Saving a retouched photo, also with its fill apart, for finishing in another editor."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from scf_editor.errors import InputError
from scf_editor.files.access import FileError, writing
from scf_editor.files.formats import PSD, check_format, format_of, reduced, slight_losses
from scf_editor.files.images import write_picture
from scf_editor.files.tags import has_location, without_location
from scf_editor.masks import window_of
from scf_editor.pictures import Picture
from scf_editor.pixels import colour_channels, has_alpha, white_level

_MAX_PSD_BYTES = 2**31


def write_retouched(
    path: Path,
    original: Picture,
    pixels: np.ndarray,
    area: Callable[[], np.ndarray],
    *,
    alone: bool = False,
    reduce: bool = False,
    keep_location: bool = False,
) -> list[str]:
    """Save the filled `pixels`, or with `alone` only the `area` that was filled. Returns what the file lacks.

    With `reduce`, a format that cannot hold them gets the nearest that it can.
    """
    filled = original._replace(pixels=pixels)
    losses = slight_losses(path, filled)
    losses += ["without its location"] * (has_location(original.tags) and not keep_location)
    if alone:
        check_alone(path)
        filled = _fill_alone(filled, area())
    if reduce:
        filled = reduced(path, filled)
    if format_of(path) is PSD:
        _write_layers(path, reduced(path, original).pixels, filled, area(), keep_location)
    else:
        write_picture(path, filled, keep_location)
    return losses


def check_alone(path: Path) -> None:
    if (form := format_of(path)) is PSD or not form.alpha:
        raise FileError(f"{path}: the fill alone needs an image with transparency; use PNG, TIFF or WebP")


def _fill_alone(filled: Picture, area: np.ndarray) -> Picture:
    """The picture within `area`. Outside it is transparent, and black so that nothing of the photo is passed on."""
    pixels, white = np.atleast_3d(filled.pixels), white_level(filled.pixels)
    layer = np.zeros((*area.shape, colour_channels(pixels).shape[2] + 1), pixels.dtype)
    window = window_of(area)
    inside = pixels[window][area[window]]
    layer[window][area[window]] = (
        inside if has_alpha(pixels) else np.column_stack([inside, np.full(len(inside), white)])
    )
    return Picture(layer, filled.profile, filled.tags)


def _write_layers(path: Path, original: np.ndarray, filled: Picture, area: np.ndarray, keep_location: bool) -> None:
    """A PSD of three layers: Original, Fill, and a hidden Mask."""
    from psd_tools import PSDImage
    from psd_tools.constants import Resource
    from psd_tools.psd.image_resources import ImageResource, ResoulutionInfo

    from scf_editor.files.packets import packets_of

    check_format(path, filled)
    tags = filled.tags if keep_location else without_location(filled.tags)
    colours, window = colour_channels(original).shape[2], window_of(area) if area.any() else np.s_[0:1, 0:1]
    with writing(path) as temporary:
        if not all(np.isfinite(pixels).all() for pixels in (original, filled.pixels) if pixels.dtype.kind == "f"):
            raise InputError("PSD cannot hold the image's NaN or infinite values; use TIFF")
        psd = PSDImage.fromarray(filled.pixels, ("L" if colours == 1 else "RGB") + "A" * has_alpha(original))
        below = psd.create_pixel_layer_from_array(original, "Original")
        if has_alpha(original):  # or what was removed would show through the fill
            below.create_mask_from_array((~area).astype(np.float32))
        fill = _fill_alone(filled._replace(pixels=filled.pixels[window]), np.ascontiguousarray(area[window]))
        psd.create_pixel_layer_from_array(fill.pixels, "Fill", top=window[0].start, left=window[1].start)
        mask = np.repeat(area[..., None] * np.uint8(255), colours, axis=2)
        psd.create_pixel_layer_from_array(mask, "Mask").visible = False
        packets = packets_of(tags)
        x, y = (round(2**16 * float(tags.get(name, 72))) for name in ("XResolution", "YResolution"))  # type: ignore[arg-type]
        resources: dict[Resource, Any] = {
            Resource.RESOLUTION_INFO: ResoulutionInfo(x, 1, 1, y, 1, 1),
            Resource.ICC_PROFILE: filled.profile,
            Resource.EXIF_DATA_1: packets.get("exif", b"").removeprefix(b"Exif\0\0"),
            Resource.XMP_METADATA: packets.get("xmp"),
        }
        for key, data in resources.items():
            if data:
                psd.image_resources[key] = ImageResource(key=key, data=data)
        with temporary.open("wb") as file:
            # `save` would compose the layers again, slowly, into the picture that is there already.
            if psd.low_level.write(file) >= _MAX_PSD_BYTES:
                raise InputError("PSD holds no more than 2 GB; save the fill alone instead")
