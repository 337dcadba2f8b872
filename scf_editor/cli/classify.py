"""The `classify` command."""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from scf_editor.cli import report, say
from scf_editor.cli.batches import progress_bar
from scf_editor.cli.options import Options
from scf_editor.errors import InputError
from scf_editor.files.access import FileError, concerning, suffix_of
from scf_editor.files.documents import files_in
from scf_editor.files.sketches import EXAMPLE_SUFFIXES, rank_file, train_on_folder, write_rankings
from scf_editor.settings.sketching import SketchSettings
from scf_editor.sketching.classifier import Match

_DEFAULTS = SketchSettings()


def classify(
    image: Path,
    /,
    *more: Path,
    sketches: Path,
    top: Annotated[int, Parameter(validator=validators.Number(gte=1))] = 10,
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    settings: Annotated[SketchSettings, Options] = _DEFAULTS,
) -> int:
    """Rank the classes of a folder of sketches for a photo.

    Parameters
    ----------
    image
        A photo, a line drawing (an image or SVG), or a folder of them.
    more
        More of them. The classifier is trained once for all.
    sketches
        A folder with a subfolder of sketches for each class.
    top
        How many classes to print.
    output
        A .json file for the whole rankings.
    """
    if output:
        suffix_of(output, [".json"])
    paths = [path for source in (image, *more) for path in _inputs(source)]
    with progress_bar(sketches.name) as progress:
        classifier = train_on_folder(sketches, progress=progress, skipped=lambda why: report(f"skipped {why}"))
    rankings = []
    for path in paths:
        try:
            rankings.append((path, rank_file(classifier, path, detail=settings.detail)))
            say(_table(path, rankings[-1][1][:top]), sys.stdout)
        except InputError as error:
            report(str(error))
    if output and rankings:
        write_rankings(output, rankings)
    return 0 if len(rankings) == len(paths) else 1


def _inputs(source: Path) -> list[Path]:
    with concerning(source):
        source.stat()
    paths = files_in(source, EXAMPLE_SUFFIXES) if source.is_dir() else [source]
    if not paths:
        raise FileError(f"{source}: the folder holds nothing that this command reads")
    return paths


def _table(path: Path, matches: list[Match]) -> str:
    width = max(len(match.name) for match in matches)
    rows = [f"{rank:>4}  {m.name:<{width}}  {m.score:.3f}  {m.path}" for rank, m in enumerate(matches, 1)]
    return "\n".join([f"{path}:", *rows])
