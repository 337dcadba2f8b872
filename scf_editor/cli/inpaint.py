"""The `inpaint` command."""

import sys
from pathlib import Path
from typing import Annotated

import numpy as np

from scf_editor import pipeline
from scf_editor.cli import say
from scf_editor.cli.batches import protect, run
from scf_editor.cli.inputs import masked_reader, photos_in
from scf_editor.cli.notes import walks_of
from scf_editor.cli.options import Options, Output
from scf_editor.errors import InputError
from scf_editor.files.checkpoints import checkpoint_kind, open_network
from scf_editor.files.curves import read_curves
from scf_editor.files.edgeconnect import check_apart, write_edgeconnect
from scf_editor.files.images import check_format, read_mask, write_picture
from scf_editor.geometry import Curve
from scf_editor.masks import grown
from scf_editor.neural.extra import require_torch
from scf_editor.neural.fill import edgeconnect_input
from scf_editor.neural.network import PROGRAM_NOTICE, Kind, Network
from scf_editor.progress import Progress, portion
from scf_editor.settings.completion import InpaintSettings
from scf_editor.wording import counted

_DEFAULTS = InpaintSettings()


def inpaint(
    image: Path,
    /,
    *,
    output: Output,
    mask: Path | None = None,
    guides: str | None = None,
    model: Path | None = None,
    edge_generator: Path | None = None,
    device: str = "cpu",
    export_edgeconnect: Path | None = None,
    sample_area: Path | None = None,
    overwrite: bool = False,
    settings: Annotated[InpaintSettings, Options] = _DEFAULTS,
) -> int:
    """Fill the masked part of an image, keeping its outlines.

    Parameters
    ----------
    image
        An image, or a folder of them.
    output
        An image file, or a folder.
    mask
        White is the hole. By default NAME.mask.png beside the image.
    guides
        'auto', which is the default, 'none', a curves .json, or a folder of NAME.json.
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
    overwrite
        Allow the output to replace the image itself.
    """
    if edge_generator and not model:
        raise InputError("--edge-generator needs --model too, with EdgeConnect's InpaintingModel_gen.pth")
    if edge_generator and (guides or export_edgeconnect):
        raise InputError("--edge-generator takes the place of the guides; leave out --guides and --export-edgeconnect")
    if export_edgeconnect:
        check_apart(export_edgeconnect, filter(None, (image, mask, sample_area, output)))
    exported: dict[str, Path] = {}
    guides = guides or "auto"
    read = masked_reader(image, mask)
    network = _opened(model, edge_generator, device) if model else None

    def work(path: Path, target: Path, progress: Progress) -> str:
        if export_edgeconnect and (first := exported.setdefault(path.stem.lower(), path)) != path:
            raise InputError(f"{first.name} is exported under the same name; rename one")
        picture, hole = read(path, target)
        check_format(target, picture.pixels)
        area = None
        if sample_area:
            protect(sample_area, target)
            area = read_mask(sample_area, hole.shape)
        chosen: pipeline.Guides = "guessed" if edge_generator else "auto" if guides.lower() == "auto" else None
        if guides.lower() not in ("auto", "none"):
            file = Path(guides, f"{path.stem}.json") if Path(guides).is_dir() else Path(guides)
            chosen = read_curves(file, hole.shape)
        pixels, curves = pipeline.guided_fill(
            picture.pixels, hole, chosen, settings, area, portion(progress, 0, 0.9), network
        )
        write_picture(target, picture._replace(pixels=pixels))
        note = _note(hole, curves, model, guessed=bool(edge_generator))
        if export_edgeconnect:
            planes = edgeconnect_input(picture.pixels, grown(hole, settings.grow), curves)
            write_edgeconnect(export_edgeconnect, path.stem, planes)
            note += f"; exported to {export_edgeconnect} as a square of {len(planes[0])} px"
        return note

    return run(work, image, output, photos_in, None, overwrite)


def _opened(model: Path, edge_generator: Path | None, device: str) -> Network:
    require_torch()
    if checkpoint_kind(model) is Kind.PROGRAM:
        say(f"{model}: running it; {PROGRAM_NOTICE}", sys.stdout)
    return open_network(model, edge_generator, device=device)


def _note(hole: np.ndarray, curves: list[Curve], model: Path | None, guessed: bool) -> str:
    if not hole.any():
        return "copied unchanged, because the mask is empty"
    filled = f"filled by {model.name}" if model else "filled"
    if curves:
        return f"{filled} along {counted(len(curves), 'guide')}{walks_of(curves)}"
    return f"{filled} along its own guessed edges" if guessed else f"{filled} without guides"
