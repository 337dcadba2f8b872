"""The `sketch` command."""

from pathlib import Path
from typing import Annotated

from scf_editor.cli.inputs import photos_in
from scf_editor.cli.options import NO_BATCH, Batch, Options, Output
from scf_editor.cli.plans import Files, Plan
from scf_editor.files.images import read_picture
from scf_editor.progress import Progress
from scf_editor.settings.sketching import SketchSettings
from scf_editor.wording import counted

_DEFAULTS = SketchSettings()


def sketch(
    photo: Path, /, *, output: Output, settings: Annotated[SketchSettings, Options] = _DEFAULTS, batch: Batch = NO_BATCH
) -> Plan:
    """Turn a photo into a sketch.

    Parameters
    ----------
    photo
        A photo, or a folder of them.
    output
        A .svg or .png file, or a folder.
    """

    def work(files: Files, progress: Progress) -> str:
        pixels = read_picture(files.source).pixels
        from scf_editor.files.sketches import write_sketch
        from scf_editor.sketching.sketch import sketch_photo

        write_sketch(files.target, drawn := sketch_photo(pixels, detail=settings.detail, progress=progress))
        return f"{counted(len(drawn.strokes), 'stroke')} in {counted(len(set(drawn.groups.tolist())), 'group')}"

    return Plan(work, photo, output, batch, photos_in, (".svg", ".png"), ".svg")
