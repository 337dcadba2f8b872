"""CMYK. It is shown and filled as sRGB, and saved with its own inks wherever nothing changed."""

from pathlib import Path
from typing import Any

import numpy as np

from scf_editor.errors import InputError
from scf_editor.files.profiles import space_of, srgb_of
from scf_editor.masks import changed_pixels, window_of
from scf_editor.pictures import Inks, Picture, Tags
from scf_editor.pixels import at_depth

_SAMPLES = 250_000
_SURROUNDINGS = 200


def inked_picture(values: np.ndarray, profile: bytes, tags: Tags) -> Picture:
    """`values` are H x W x 4 amounts of ink, or H x W x 5 with alpha."""
    inks = at_depth(values[..., :4], "uint8")
    if space_of(profile) == b"CMYK":
        colours = srgb_of(inks, profile)
    else:
        profile, colours = b"", (((255 - inks[..., :3]) * (255 - inks[..., 3:]).astype(np.uint16) + 127) // 255)
    shown = np.dstack([at_depth(colours.astype(np.uint8), values.dtype), values[..., 4:]])
    tags = {name: value for name, value in tags.items() if name != "oiio:ColorSpace"}  # it would mark RGBA as CMYK
    return Picture(shown, b"", tags, Inks(values, profile, shown))


def inks_for(pixels: np.ndarray, inks: Inks) -> np.ndarray:
    """A changed pixel takes the inks that the picture itself uses for the nearest colour.

    That keeps the printer's share of black and limit on ink, which a conversion through the profile would not.
    """
    from scipy.spatial import KDTree

    changed = changed_pixels(inks.shown, pixels)
    if not changed.any():
        return inks.values
    samples = []
    for window in (window_of(changed, _SURROUNDINGS), np.s_[:, :]):
        step = 1 + int(np.sqrt(changed[window].size / _SAMPLES))
        samples.append(
            [array[window][::step, ::step].reshape(-1, array.shape[2]) for array in (inks.shown, inks.values)]
        )
    colours, amounts = (np.concatenate(parts) for parts in zip(*samples, strict=True))
    colours, first = np.unique(colours[:, :3], axis=0, return_index=True)
    result = inks.values.copy()
    result[changed, :4] = amounts[first[KDTree(colours).query(pixels[changed, :3])[1]], :4]
    result[..., 4:] = pixels[..., 3:]
    return result


def read_jpeg_inks(path: Path) -> np.ndarray:
    """OpenImageIO gives them only as RGB."""
    from PIL.JpegImagePlugin import JpegImageFile

    try:
        with JpegImageFile(path) as image:
            return np.array(image)
    except (OSError, SyntaxError):
        raise InputError("the image is damaged or cut short") from None


def write_deep_inks(path: Path, values: np.ndarray, profile: bytes, tags: Tags) -> None:
    """A TIFF of more than 4 x 8 bits, which OpenImageIO would cut down."""
    import tifffile

    options: dict[str, Any] = {"photometric": "separated", "planarconfig": "contig", "compression": "zlib"}
    options |= {"iccprofile": profile or None, "extrasamples": ["unassalpha"] * (values.shape[2] - 4)}
    options |= {"resolution": (tags.get("XResolution", 72), tags.get("YResolution", 72)), "resolutionunit": "inch"}
    tifffile.imwrite(path, values, metadata=None, software=False, **options)
