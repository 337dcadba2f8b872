"""The `complete` command."""

from pathlib import Path
from typing import Annotated

from scf_editor import pipeline
from scf_editor.cli.batches import run
from scf_editor.cli.inputs import masked_reader, photos_in
from scf_editor.cli.notes import walks_of
from scf_editor.cli.options import Options, Output
from scf_editor.files.access import suffix_of
from scf_editor.files.curves import CURVE_SUFFIXES, write_curves
from scf_editor.progress import Progress
from scf_editor.settings.completion import CurveSettings
from scf_editor.wording import counted

_DEFAULTS = CurveSettings()


def complete(
    image: Path,
    /,
    *,
    output: Output,
    mask: Path | None = None,
    settings: Annotated[CurveSettings, Options] = _DEFAULTS,
) -> int:
    """Find how an image's outlines go on under a mask.

    Parameters
    ----------
    image
        An image, or a folder of them.
    output
        A .json, .svg or .png file, or a folder.
    mask
        White is the hole. By default NAME.mask.png beside the image.
    """
    read = masked_reader(image, mask)

    def work(path: Path, target: Path, progress: Progress) -> str:
        suffix_of(target, CURVE_SUFFIXES)
        picture, hole = read(path, target)
        curves = pipeline.complete(picture.pixels, hole, progress=progress, **dict(settings))
        write_curves(target, curves, picture.pixels, hole, picture.profile)
        return counted(len(curves), "curve") + walks_of(curves)

    return run(work, image, output, photos_in, ".json")
