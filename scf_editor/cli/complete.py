"""The `complete` command."""

from pathlib import Path
from typing import Annotated

import numpy as np

from scf_editor.cli.inputs import mask_finder, no_mask, photos_in
from scf_editor.cli.notes import walks_of
from scf_editor.cli.options import NO_BATCH, Batch, Options, Output
from scf_editor.cli.plans import Files, Plan
from scf_editor.errors import InputError
from scf_editor.files.curves import CURVE_SUFFIXES, write_curves
from scf_editor.files.folders import DRAWING_SUFFIXES, files_in
from scf_editor.files.images import read_mask, read_picture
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
    invert_mask: bool = False,
    drawing: str | None = None,
    settings: Annotated[CurveSettings, Options] = _DEFAULTS,
    batch: Batch = NO_BATCH,
) -> Plan:
    """Find how an image's outlines go on under a mask or, without one, across a drawing's gaps.

    Parameters
    ----------
    image
        An image, an SVG or vecLD .mat drawing, or a folder of them.
    output
        A .json, .svg or .png file, or a folder.
    mask
        White is the hole. By default NAME.mask.png beside the image. A drawing or an illusory figure needs none.
    invert_mask
        Black is the hole.
    drawing
        Which of the drawings in a .mat file: its number, from 1, or its name.
    """
    find_mask = mask_finder(image, mask)

    def work(files: Files, progress: Progress) -> str:
        path, target, others = files
        is_vector = path.suffix.lower() in DRAWING_SUFFIXES
        if is_vector:
            from scf_editor.files.drawings import read_drawing_picture

            picture = read_drawing_picture(path, drawing)
        else:
            picture = read_picture(path)
        from scf_editor import pipeline

        if "mask" in others:
            hole = read_mask(others["mask"], picture.pixels.shape, invert_mask)
            curves = pipeline.complete(picture.pixels, hole, progress=progress, **dict(settings))
        elif mask:
            raise InputError(no_mask(path))
        else:
            from scf_editor.drawings.analysis import complete_drawing
            from scf_editor.drawings.scans import is_drawing

            if not is_vector and not is_drawing(picture.pixels):
                raise InputError(f"this is not a drawing on a plain ground, and {no_mask(path)}")
            hole = np.zeros(picture.pixels.shape[:2], bool)
            curves = complete_drawing(picture.pixels, settings, progress)
        write_curves(target, curves, picture.pixels, hole, picture.profile)
        return counted(len(curves), "curve") + walks_of(curves)

    listing = photos_in if mask else _pictures_in
    return Plan(work, image, output, batch, listing, CURVE_SUFFIXES, ".json", lambda path: {"mask": find_mask(path)})


def _pictures_in(folder: Path) -> list[Path]:
    """Images and vector drawings. A vector file with an image's name is a copy of it, or an earlier result."""
    images = photos_in(folder)
    names = {path.stem.lower() for path in images}
    return images + [path for path in files_in(folder, DRAWING_SUFFIXES) if path.stem.lower() not in names]
