"""The `sketch` command."""

from pathlib import Path
from typing import Annotated

from scf_editor.cli.batches import run
from scf_editor.cli.inputs import photos_in
from scf_editor.cli.options import Options, Output
from scf_editor.files.access import suffix_of
from scf_editor.files.images import read_picture
from scf_editor.files.sketches import SKETCH_SUFFIXES, write_sketch
from scf_editor.progress import Progress
from scf_editor.settings.sketching import SketchSettings
from scf_editor.sketching.sketch import sketch_photo
from scf_editor.wording import counted

_DEFAULTS = SketchSettings()


def sketch(photo: Path, /, *, output: Output, settings: Annotated[SketchSettings, Options] = _DEFAULTS) -> int:
    """Turn a photo into a sketch.

    Parameters
    ----------
    photo
        A photo, or a folder of them.
    output
        A .svg or .png file, or a folder.
    """

    def work(path: Path, target: Path, progress: Progress) -> str:
        suffix_of(target, SKETCH_SUFFIXES)
        drawn = sketch_photo(read_picture(path).pixels, detail=settings.detail, progress=progress)
        write_sketch(target, drawn)
        return f"{counted(len(drawn.strokes), 'stroke')} in {counted(len(set(drawn.groups.tolist())), 'group')}"

    return run(work, photo, output, photos_in, ".svg")
