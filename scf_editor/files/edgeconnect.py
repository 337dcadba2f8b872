"""Image, mask and edge map, laid out for EdgeConnect's own `test.py`."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from scf_editor.files.access import FileError, write_small
from scf_editor.files.images import write_picture
from scf_editor.pictures import Picture

_PARTS = ("images", "masks", "edges")  # the scripts pair files by their order in each
_CONFIG = """\
# Copy InpaintingModel_gen.pth into this folder, F. Then, in EdgeConnect's folder:
#   python test.py --model 2 --checkpoints F --input F/images --mask F/masks --edge F/edges --output F/results
EDGE: 2  # read the edge maps
NMS: 0  # 1 would erase every edge inside the mask
"""


def check_apart(folder: Path, others: Iterable[Path]) -> None:
    """Refuse an export into a folder where it could replace any of some other files."""
    for other in others:
        if any(other.resolve().is_relative_to((folder / part).resolve()) for part in _PARTS):
            raise FileError(f"{other}: the export could overwrite this; export into another folder")


def write_edgeconnect(folder: Path, name: str, planes: tuple[np.ndarray, np.ndarray, np.ndarray]) -> None:
    """Add the result of `edgeconnect_input` to a folder, with the `config.yml` that it needs unless there is one."""
    for part, pixels in zip(_PARTS, planes, strict=True):
        write_picture(folder / part / f"{name}.png", Picture(pixels))
    if not (config := folder / "config.yml").exists():
        write_small(config, _CONFIG)
