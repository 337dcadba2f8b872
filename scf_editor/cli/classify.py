"""The `classify` command."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from scf_editor.cli.console import progress_bar, report, say
from scf_editor.cli.options import NO_SPREAD, Options, Spread
from scf_editor.cli.plans import inputs_at
from scf_editor.errors import InputError
from scf_editor.files.access import suffix_of
from scf_editor.files.folders import files_in
from scf_editor.files.sketches import EXAMPLE_SUFFIXES, rank_file, train_on_folder, write_rankings
from scf_editor.progress import Progress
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
    spread: Spread = NO_SPREAD,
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
    paths = [
        path for source in (image, *more) for path in inputs_at(source, partial(files_in, suffixes=EXAMPLE_SUFFIXES))
    ]
    with progress_bar(sketches.name) as progress:
        classifier = train_on_folder(sketches, progress=progress, skipped=lambda why: report(f"skipped {why}"))

    def rank(path: Path, _: Progress) -> list[Match] | InputError:
        try:
            return rank_file(classifier, path, detail=settings.detail)
        except InputError as error:
            return error

    rankings, inputs = [], [path.absolute() for path in paths] if spread.scheduler else paths
    with progress_bar("Classifying") as progress, spread.workers.running(rank, inputs, progress) as results:
        for path, result in zip(paths, results, strict=True):
            if isinstance(result, InputError):
                report(str(result))
            else:
                rankings.append((path, result))
                say(_table(path, result[:top]), sys.stdout)
    if output and rankings:
        write_rankings(output, rankings)
    return 0 if len(rankings) == len(paths) else 1


def _table(path: Path, matches: list[Match]) -> str:
    width = max(len(match.name) for match in matches)
    rows = [f"{rank:>4}  {m.name:<{width}}  {m.score:.3f}  {m.path}" for rank, m in enumerate(matches, 1)]
    return "\n".join([f"{path}:", *rows])
