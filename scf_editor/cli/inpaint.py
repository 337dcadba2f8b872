"""The `inpaint` command."""

from pathlib import Path
from typing import Annotated

from scf_editor import pipeline
from scf_editor.cli.batches import protect, run
from scf_editor.cli.inputs import masked_reader, photos_in
from scf_editor.cli.notes import walks_of
from scf_editor.cli.options import Options, Output
from scf_editor.files.curves import read_curves
from scf_editor.files.images import check_format, read_mask, write_picture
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
    guides: str = "auto",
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
        'auto', 'none', a curves .json, or a folder of NAME.json.
    sample_area
        A mask of where texture may be copied from.
    overwrite
        Allow the output to replace the image itself.
    """
    read = masked_reader(image, mask)

    def work(path: Path, target: Path, progress: Progress) -> str:
        picture, hole = read(path, target)
        check_format(target, picture.pixels)
        area = None
        if sample_area:
            protect(sample_area, target)
            area = read_mask(sample_area, hole.shape)
        chosen: pipeline.Guides = "auto" if guides.lower() == "auto" else None
        if guides.lower() not in ("auto", "none"):
            file = Path(guides, f"{path.stem}.json") if Path(guides).is_dir() else Path(guides)
            chosen = read_curves(file, hole.shape)
        pixels, curves = pipeline.guided_fill(picture.pixels, hole, chosen, settings, area, portion(progress, 0, 0.9))
        write_picture(target, picture._replace(pixels=pixels))
        if not hole.any():
            return "copied unchanged, because the mask is empty"
        return f"filled along {counted(len(curves), 'guide')}{walks_of(curves)}" if curves else "filled without guides"

    return run(work, image, output, photos_in, None, overwrite)
