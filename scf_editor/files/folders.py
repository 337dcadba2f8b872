"""Finding the files that belong together in a folder."""

from pathlib import Path

from scf_editor.files.access import concerning
from scf_editor.files.formats import IMAGE_SUFFIXES

DRAWING_SUFFIXES = (".svg", ".mat")


def files_in(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    with concerning(folder):
        visible = [path for path in folder.iterdir() if not path.name.startswith(".")]
    return sorted(path for path in visible if path.suffix.lower() in suffixes and path.is_file())


def masks_in(folder: Path) -> dict[str, Path]:
    """Each `NAME.mask.png`, or mask in another format, by NAME: as written, and in lower case."""
    paths = [path for path in files_in(folder, IMAGE_SUFFIXES) if is_mask(path)]
    masks = {path.stem[: -len(".mask")]: path for path in sorted(paths, key=lambda path: path.suffix.lower() == ".png")}
    return {name.lower(): path for name, path in masks.items()} | masks


def is_mask(path: Path) -> bool:
    return path.stem.lower().endswith(".mask")
