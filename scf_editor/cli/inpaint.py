"""The `inpaint` command."""

from pathlib import Path
from typing import Annotated

import numpy as np
from cyclopts import Group, Parameter

from scf_editor.cli.inputs import mask_finder, no_mask, photos_in
from scf_editor.cli.networks import NetworkFiles
from scf_editor.cli.notes import walks_of
from scf_editor.cli.options import NO_BATCH, Batch, Options, Output
from scf_editor.cli.plans import Files, Plan, is_same_file
from scf_editor.errors import InputError
from scf_editor.files.access import FileError
from scf_editor.files.curves import read_curves
from scf_editor.files.edgeconnect import check_apart, write_edgeconnect
from scf_editor.files.formats import FORMATS, WouldLose, check_format
from scf_editor.files.images import read_mask, read_picture
from scf_editor.files.layers import check_alone, write_retouched
from scf_editor.files.tags import OMITTED
from scf_editor.geometry import Curve
from scf_editor.masks import grown
from scf_editor.pictures import Picture
from scf_editor.progress import Progress, portion
from scf_editor.settings.completion import InpaintSettings
from scf_editor.wording import counted

_DEFAULTS = InpaintSettings()
_SAVING, _NETWORKS = (Parameter(group=Group(name, sort_key=key)) for key, name in ((2, "Saving"), (3, "Networks")))


def inpaint(
    image: Path,
    /,
    *,
    output: Output,
    mask: Path | None = None,
    invert_mask: bool = False,
    guides: str | None = None,
    sample_area: Path | None = None,
    settings: Annotated[InpaintSettings, Options] = _DEFAULTS,
    fill_only: Annotated[bool, _SAVING] = False,
    keep_location: Annotated[bool, _SAVING] = False,
    reduce: Annotated[bool, _SAVING] = False,
    overwrite: Annotated[bool, _SAVING] = False,
    model: Annotated[Path | None, _NETWORKS] = None,
    edge_generator: Annotated[Path | None, _NETWORKS] = None,
    device: Annotated[str, _NETWORKS] = "cpu",
    export_edgeconnect: Annotated[Path | None, _NETWORKS] = None,
    batch: Batch = NO_BATCH,
) -> Plan:
    """Fill the masked part of an image, keeping its outlines.

    Parameters
    ----------
    image
        An image, or a folder of them.
    output
        An image file, a .psd with the original, the fill and the mask as layers, or a folder.
    mask
        White is the hole. By default NAME.mask.png beside the image.
    invert_mask
        Black is the hole.
    guides
        'auto', which is the default, 'none', curves as .json or .svg, or a folder of them by NAME.
    model
        Fill with a network: EdgeConnect's InpaintingModel_gen.pth, or LaMa as TorchScript (big-lama.pt).
        A TorchScript file is a program, so run only one that you trust.
    edge_generator
        EdgeConnect's EdgeModel_gen.pth. Its guessed edges then take the place of the guides, for comparison.
    device
        Where torch runs the model, such as 'cuda'.
    export_edgeconnect
        Also write the image, mask and edge map into this folder, as EdgeConnect's own scripts read them.
    sample_area
        A mask of where texture may be copied from.
    fill_only
        Save the fill alone, on transparency.
    keep_location
        Keep the tags that say where the photo was taken.
    reduce
        Allow a format that loses the image's depth, transparency or colour profile.
    overwrite
        Allow the output to replace the image itself.
    """
    if edge_generator and not model:
        raise InputError("--edge-generator needs --model too, with EdgeConnect's InpaintingModel_gen.pth")
    if edge_generator and (guides or export_edgeconnect):
        raise InputError("--edge-generator takes the place of the guides; leave out --guides and --export-edgeconnect")
    if export_edgeconnect and batch.vary:
        raise InputError("--export-edgeconnect writes one set of files for each image; leave out --vary")
    if fill_only and overwrite:
        raise InputError("--fill-only would leave nothing of the photo; leave out --overwrite")
    if export_edgeconnect:
        check_apart(export_edgeconnect, filter(None, (image, mask, sample_area, output)))
    network = NetworkFiles.of(model, edge_generator, device, not batch.scheduler) if model else None
    exports, exported = export_edgeconnect and export_edgeconnect.absolute(), dict[str, Path]()
    find_mask, mode = mask_finder(image, mask), (guides or "auto").lower()
    curves_at = Path(guides) if guides and mode not in ("auto", "none") else None

    def others(path: Path) -> dict[str, Path | None]:
        if exports and (first := exported.setdefault(path.stem.lower(), path)) != path:
            raise InputError(f"{first.name} is exported under the same name; rename one")
        curves = _curves_in(curves_at, path) if curves_at and curves_at.is_dir() else curves_at
        networks = {"model": model, "edge_generator": edge_generator}
        return {"mask": find_mask(path), "guides": curves, "sample_area": sample_area, **networks}

    def work(files: Files, progress: Progress) -> str:
        path, target, others = files
        picture = read_picture(path)
        if "mask" not in others:
            raise InputError(no_mask(path))
        hole = read_mask(others["mask"], picture.pixels.shape, invert_mask)
        area = read_mask(others["sample_area"], hole.shape) if sample_area else None
        _check_output(files, picture, fill_only, reduce)
        from scf_editor import pipeline

        chosen: pipeline.Guides = "guessed" if edge_generator else "auto" if mode == "auto" else None
        chosen = read_curves(others["guides"], hole.shape) if curves_at else chosen
        filling = portion(progress, 0, 0.9)
        pixels, curves = pipeline.guided_fill(
            picture.pixels, hole, chosen, settings, area, filling, network and network.opened()
        )
        options = {"alone": fill_only, "reduce": reduce, "keep_location": keep_location}
        notes = [_note(hole, curves, model, guessed=bool(edge_generator))]
        notes += write_retouched(
            target, picture, pixels, lambda: grown(grown(hole, settings.grow), settings.feather), **options
        )
        if exports:
            from scf_editor.neural.fill import edgeconnect_input

            planes = edgeconnect_input(picture.pixels, grown(hole, settings.grow), curves)
            write_edgeconnect(exports, path.stem, planes)
            notes.append(f"exported to {export_edgeconnect} as a square of {len(planes[0])} px")
        return "; ".join(notes)

    return Plan(work, image, output, batch, photos_in, FORMATS, ".png" if fill_only else None, others, overwrite)


def _curves_in(folder: Path, image: Path) -> Path:
    found = [path for suffix in (".json", ".svg") if (path := folder / (image.stem + suffix)).exists()]
    if len(found) != 1:
        raise InputError(f"{folder} holds {'both' if found else 'neither'} of {image.stem}.json and {image.stem}.svg")
    return found[0]


def _check_output(files: Files, picture: Picture, fill_only: bool, reduce: bool) -> None:
    """Before the fill, which may take long."""
    if fill_only:
        check_alone(files.target)
    try:
        check_format(files.target, picture)
    except WouldLose as refusal:
        if not reduce:
            raise FileError(f"{refusal}, or give --reduce") from None
    if OMITTED in picture.tags and not reduce and is_same_file(files.source, files.target):
        raise InputError(
            f"replacing it would lose its {picture.tags[OMITTED]}; choose another output, or give --reduce"
        )


def _note(hole: np.ndarray, curves: list[Curve], model: Path | None, guessed: bool) -> str:
    if not hole.any():
        return "copied unchanged, because the mask is empty"
    filled = f"filled by {model.name}" if model else "filled"
    if curves:
        return f"{filled} along {counted(len(curves), 'guide')}{walks_of(curves)}"
    return f"{filled} along its own guessed edges" if guessed else f"{filled} without guides"
