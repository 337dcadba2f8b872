"""The `learn` command."""

import sys
from pathlib import Path

import numpy as np

from scf_editor.cli.console import progress_bar, say
from scf_editor.cli.options import NO_SPREAD, Output, Spread
from scf_editor.cli.plans import protect
from scf_editor.errors import InputError
from scf_editor.files.access import concerning, suffix_of
from scf_editor.files.folders import files_in
from scf_editor.files.formats import IMAGE_SUFFIXES
from scf_editor.files.images import read_picture
from scf_editor.files.projects import PROJECT_SUFFIX, read_project
from scf_editor.files.segments import read_segments
from scf_editor.files.weights import read_weights, write_weights
from scf_editor.grouping.learning import weights_from
from scf_editor.grouping.lessons import Lesson, lesson_of
from scf_editor.lines import FREE
from scf_editor.progress import Progress, portion
from scf_editor.settings.grouping import GroupSettings, RuleSet, Weights
from scf_editor.wording import counted

_SUFFIXES = (".json", PROJECT_SUFFIX)


def learn(folder: Path, /, *, output: Output, rules: RuleSet = "full", spread: Spread = NO_SPREAD) -> int:
    """
    Parameters
    ----------
    folder
        Labelled segments files or projects with groups made by hand, subfolders included; or one such file.
        A picture of the same name beside a segments file teaches the colour rule.
    output
        A .json for the --weights of group.
    rules
        'full', or 'paper' for the paper's three rules.
    """
    suffix_of(output, [".json"])
    with concerning(folder):
        folder.stat()
        folders = [folder, *sorted(p for p in folder.rglob("[!.]*") if p.is_dir())] if folder.is_dir() else []
        paths = [p for f in folders for p in files_in(f, _SUFFIXES) if not _is_weights(p)] if folders else [folder]
        pictures = {p.with_suffix(""): p for f in folders or [folder.parent] for p in files_in(f, IMAGE_SUFFIXES)}
        if not paths:
            raise InputError("the folder holds no segments files or projects")
        for path in paths:
            protect(path, output)
        settings, place = GroupSettings(weights=Weights(rules=rules)), Path.absolute if spread.scheduler else Path
        pairs = [(place(path), (image := pictures.get(path.with_suffix(""))) and place(image)) for path in paths]

        def study(pair: tuple[Path, Path | None], _: Progress) -> Lesson | None:
            return _lesson(*pair, settings)

        with progress_bar(folder.name) as show:
            with spread.workers.running(study, pairs, portion(show, 0, 0.9)) as results:
                lessons = list(filter(None, results))
            weights, penalties = weights_from(lessons, settings.weights)
    write_weights(output, weights)
    unused = f"; {len(paths) - len(lessons)} more had no groups to tell apart" if len(lessons) < len(paths) else ""
    say(f"{output}: learned from {counted(len(lessons), 'drawing')}{unused}", sys.stdout)
    for material, penalty in penalties.items():
        importance = weights.fits[material].importance if material else weights.importance
        shares = ", ".join(f"{rule} {share:.2f}" for rule, share in importance.items())
        say(f"  {material or 'all'} (C = {penalty:g}): {shares}", sys.stdout)
    return 0


def _is_weights(path: Path) -> bool:
    """The result of an earlier run may lie among its inputs."""
    try:
        return bool(read_weights(path))
    except InputError:
        return False


def _lesson(path: Path, picture: Path | None, settings: GroupSettings) -> Lesson | None:
    image: np.ndarray | None
    with concerning(path):
        if path.suffix.lower() == PROJECT_SUFFIX:
            document = read_project(path)
            lines, image = document.lines, document.image
        else:
            lines, image = read_segments(path).lines, read_picture(picture).pixels if picture else None
        if lines is None or (len(lines) and (lines.known == FREE).all()):
            raise InputError("it has no labels, and no groups made by hand")
        return lesson_of(lines, image, settings)
