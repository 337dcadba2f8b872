"""The `group` command."""

from pathlib import Path
from typing import Annotated

import numpy as np
from cyclopts import Parameter

from scf_editor.cli.options import NO_BATCH, Batch, Options, Output
from scf_editor.cli.plans import Files, Plan
from scf_editor.errors import InputError
from scf_editor.files.access import concerning
from scf_editor.files.curves import CURVE_SUFFIXES
from scf_editor.files.documents import LINE_SUFFIXES, read_document
from scf_editor.files.folders import files_in, is_mask
from scf_editor.files.formats import IMAGE_SUFFIXES
from scf_editor.files.images import read_picture
from scf_editor.files.projects import PROJECT_SUFFIX
from scf_editor.files.segments import SEGMENTS_SUFFIX, Page, read_segments, write_groups
from scf_editor.files.weights import read_weights
from scf_editor.grouping.functions import chosen_weights
from scf_editor.grouping.weights import preset_names
from scf_editor.progress import Progress, portion
from scf_editor.settings.grouping import CutSettings, GroupSettings, PrimitiveSettings, RuleSet, Weights
from scf_editor.wording import counted

_CUT, _PRIMITIVES = CutSettings(), PrimitiveSettings()
_SUFFIXES = (PROJECT_SUFFIX, *LINE_SUFFIXES, *IMAGE_SUFFIXES)


def group(
    source: Annotated[Path, Parameter(name="input")],
    /,
    *,
    output: Output,
    rules: RuleSet | None = None,
    weights: str | None = None,
    image: Path | None = None,
    drawing: str | None = None,
    cut: Annotated[CutSettings, Options] = _CUT,
    primitives: Annotated[PrimitiveSettings, Options] = _PRIMITIVES,
    batch: Batch = NO_BATCH,
) -> Plan:
    """
    Parameters
    ----------
    source
        A segments .json, a photo, a drawing (an image, .svg or vecLD .mat), a project, or a folder of them.
    output
        A .json, .svg or .png file, or a folder.
    rules
        'full', the default, or 'paper' for the paper's three rules and graph cuts.
    weights
        'learned', the default; 'equal'; the paper's 'published'; a rule's name for that rule alone; or a .json.
    image
        The picture that a file's segments lie on, for the colour rule.
    drawing
        Which drawing of a .mat that holds several: its number, from 1, or its name.
    """
    is_file = weights is not None and weights.lower() not in (*preset_names("full"), *preset_names("paper"))
    chosen: Weights | None = None
    if weights and is_file:
        with concerning(Path(weights)):
            if not Path(weights).suffix and not Path(weights).exists():
                raise InputError(f"no such file, nor one of {', '.join(preset_names(rules or 'full'))}")
            chosen = chosen_weights(rules, read_weights(Path(weights), rules))
    elif weights or rules:
        name = (weights or "learned").lower()
        chosen = chosen_weights(rules or ("paper" if name == "published" else None), name)

    def work(files: Files, progress: Progress) -> str:
        page, picture, settings = _read(files.source, drawing, primitives, portion(progress, 0, 0.4))
        from scf_editor.grouping.grouper import Grouper

        if image:
            picture = read_picture(files.others["image"]).pixels
            if page.shape not in (None, picture.shape[:2]):
                raise InputError(f"{image} is not of the size that the segments are for")
            page = page._replace(shape=picture.shape[:2])
        settings = settings.replace(**cut.model_dump(exclude_unset=True), weights=chosen or settings.weights)
        settings = page.lines.settings(settings)
        grouper = Grouper(page.lines.segments, picture, settings, portion(progress, 0.4, 1))
        labels = page.lines.overruling(grouper.labels(settings))
        write_groups(files.target, page, labels, picture if grouper.material == "contours" else None)
        groups = counted(labels.max(initial=-1) + 1, "group")
        return f"{counted(len(labels), 'segment')}, taken for {grouper.material}, in {groups}"

    others = {"image": image, "weights": Path(weights) if weights and is_file else None}
    return Plan(work, source, output, batch, _sources_in, CURVE_SUFFIXES, ".json", lambda _: others)


def _sources_in(folder: Path) -> list[Path]:
    return [path for path in files_in(folder, _SUFFIXES) if not is_mask(path)]


def _read(
    path: Path, drawing: str | None, primitives: PrimitiveSettings, progress: Progress
) -> tuple[Page, np.ndarray | None, GroupSettings]:
    """The lines, any picture under them, and a project's own settings."""
    if path.suffix.lower() == SEGMENTS_SUFFIX:
        return read_segments(path, labelled=False), None, GroupSettings()
    from scf_editor.primitives import document_lines

    document = read_document(path, drawing)
    found = document.settings.primitives.replace(**primitives.model_dump(exclude_unset=True))
    document.settings = document.settings.replace(primitives=found)
    return Page(document_lines(document, progress), document.shape), document.image, document.settings.grouping
