"""Finding the images and masks that a command is to read."""

from collections.abc import Callable
from pathlib import Path

from scf_editor.files.access import concerning
from scf_editor.files.folders import files_in, is_mask, masks_in
from scf_editor.files.formats import IMAGE_SUFFIXES


def photos_in(folder: Path) -> list[Path]:
    """The images that are not masks, nor companions such as NAME.edges.png of an image that has a mask."""
    masks = masks_in(folder)
    return [
        path
        for path in files_in(folder, IMAGE_SUFFIXES)
        if not is_mask(path) and (path.stem.lower() in masks or Path(path.stem).stem.lower() not in masks)
    ]


def mask_finder(source: Path, mask: Path | None) -> Callable[[Path], Path | None]:
    """A function from an image's path to its mask's: the one given, or NAME.mask.png in that folder or beside it."""
    with concerning(mask or source):
        beside = source if source.is_dir() else source.parent
        folder = beside if mask is None else mask if mask.is_dir() else None
        masks = masks_in(folder) if folder and folder.is_dir() else {}
    return lambda image: (masks.get(image.stem) or masks.get(image.stem.lower())) if folder else mask


def no_mask(image: Path) -> str:
    return f"there is no {image.stem}.mask.png; give a mask with --mask"
