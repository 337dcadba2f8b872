"""What each command does with its files."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from scf_editor import pipeline
from scf_editor.cli.batches import protect, run
from scf_editor.contours.analysis import Analysis
from scf_editor.document import Picture
from scf_editor.errors import InputError
from scf_editor.fields.field import CompletionField
from scf_editor.files.access import concerning, suffix_of
from scf_editor.files.curves import CURVE_SUFFIXES, read_curves, write_curves
from scf_editor.files.documents import DOCUMENT_SUFFIXES, files_in, is_mask, masks_in, read_document
from scf_editor.files.fields import FIELD_SUFFIXES, write_fields
from scf_editor.files.images import IMAGE_SUFFIXES, check_format, read_mask, read_picture, write_picture
from scf_editor.geometry import Curve
from scf_editor.progress import Progress, portion
from scf_editor.settings import CurveSettings, FieldSettings, InpaintSettings
from scf_editor.wording import counted


def field(source: Path, output: Path, settings: FieldSettings) -> int:
    def work(scene: Path, target: Path, progress: Progress) -> str:
        suffix = suffix_of(target, (*FIELD_SUFFIXES, ".json", ".svg"))
        suffix_of(scene, DOCUMENT_SUFFIXES)
        document = read_document(scene)
        document.settings = document.settings.replace(**settings.model_dump(exclude_unset=True))
        analysis = Analysis(document.image, document.masks["hole"])
        if suffix in FIELD_SUFFIXES:
            document = pipeline.with_detection(document, analysis)
            fields = pipeline.document_fields(document, analysis, progress)
            write_fields(target, fields, progress)
            return f"{counted(len(document.keypoints), 'keypoint')}, {fields[0].scheme} scheme{_walks(fields)}"
        document, completion = pipeline.solve(document, analysis, progress)
        write_curves(target, curves := pipeline.all_curves(document, completion), analysis.image, analysis.mask)
        reasons = [f"\n  keypoint {' and '.join(str(i + 1) for i in ends)}: {why}" for ends, why in completion.unjoined]
        return counted(len(curves), "curve") + _walks(curves) + "".join(reasons)

    return run(work, source, output, lambda folder: files_in(folder, DOCUMENT_SUFFIXES), ".npz")


def complete(source: Path, mask: Path | None, output: Path, settings: CurveSettings) -> int:
    read = _masked_reader(source, mask)

    def work(image: Path, target: Path, progress: Progress) -> str:
        suffix_of(target, CURVE_SUFFIXES)
        picture, hole = read(image, target)
        curves = pipeline.complete(picture.pixels, hole, progress=progress, **dict(settings))
        write_curves(target, curves, picture.pixels, hole, picture.profile)
        return counted(len(curves), "curve") + _walks(curves)

    return run(work, source, output, _photos, ".json")


def inpaint(
    source: Path,
    mask: Path | None,
    output: Path,
    guides: str,
    sample_area: Path | None,
    settings: InpaintSettings,
    overwrite: bool,
) -> int:
    read = _masked_reader(source, mask)

    def work(image: Path, target: Path, progress: Progress) -> str:
        picture, hole = read(image, target)
        check_format(target, picture.pixels)
        area = None
        if sample_area:
            protect(sample_area, target)
            area = read_mask(sample_area, hole.shape)
        chosen: pipeline.Guides = "auto" if guides.lower() == "auto" else None
        if guides.lower() not in ("auto", "none"):
            file = Path(guides, f"{image.stem}.json") if Path(guides).is_dir() else Path(guides)
            chosen = read_curves(file, hole.shape)
        pixels, curves = pipeline.guided_fill(picture.pixels, hole, chosen, settings, area, portion(progress, 0, 0.9))
        write_picture(target, picture._replace(pixels=pixels))
        if not hole.any():
            return "copied unchanged, because the mask is empty"
        return f"filled along {counted(len(curves), 'guide')}{_walks(curves)}" if curves else "filled without guides"

    return run(work, source, output, _photos, None, overwrite)


def _photos(folder: Path) -> list[Path]:
    """The images that are not masks, nor companions such as NAME.edges.png of an image that has a mask."""
    masks = masks_in(folder)
    return [
        path
        for path in files_in(folder, IMAGE_SUFFIXES)
        if not is_mask(path) and (path.stem.lower() in masks or Path(path.stem).stem.lower() not in masks)
    ]


def _masked_reader(source: Path, mask: Path | None) -> Callable[[Path, Path], tuple[Picture, np.ndarray]]:
    """A function from an image's path, and its output's, to the picture and its mask."""
    with concerning(mask or source):
        beside = source if source.is_dir() else source.parent
        folder = beside if mask is None else mask if mask.is_dir() else None
        masks = masks_in(folder) if folder and folder.is_dir() else {}

    def read(image: Path, target: Path) -> tuple[Picture, np.ndarray]:
        path = (masks.get(image.stem) or masks.get(image.stem.lower())) if folder else mask
        picture = read_picture(image)
        if path is None:
            raise InputError(f"there is no {image.stem}.mask.png; give a mask with --mask")
        protect(path, target)
        return picture, read_mask(path, picture.pixels.shape)

    return read


def _walks(results: Iterable[Curve | CompletionField]) -> str:
    walks = sorted({(result.sigma, result.tau) for result in results if result.sigma})
    return "".join(f"; sigma {sigma:.4g}, tau {tau:.4g}" for sigma, tau in walks)
