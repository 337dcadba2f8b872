"""The `field` command."""

from functools import partial
from pathlib import Path
from typing import Annotated

from scf_editor.cli.notes import walks_of
from scf_editor.cli.options import NO_BATCH, Batch, Options, Output
from scf_editor.cli.plans import Files, Plan
from scf_editor.files.access import suffix_of
from scf_editor.files.curves import CURVE_SUFFIXES, write_curves
from scf_editor.files.documents import DOCUMENT_SUFFIXES, read_document
from scf_editor.files.folders import files_in
from scf_editor.progress import Progress
from scf_editor.settings.completion import FieldSettings
from scf_editor.wording import counted

_DEFAULTS = FieldSettings()


def field(
    scene: Path, /, *, output: Output, settings: Annotated[FieldSettings, Options] = _DEFAULTS, batch: Batch = NO_BATCH
) -> Plan:
    """
    Parameters
    ----------
    scene
        A YAML scene, a project, or a folder of them. Its own settings hold unless given here.
    output
        A .npz of arrays, a .png picture, the traced curves as .json or .svg, or a folder.
    """

    def work(files: Files, progress: Progress) -> str:
        suffix_of(files.source, DOCUMENT_SUFFIXES)
        document, target = read_document(files.source), files.target
        from scf_editor import solving
        from scf_editor.files.fields import FIELD_SUFFIXES, write_fields

        document.settings = document.settings.replace(**settings.model_dump(exclude_unset=True))
        analysis = solving.analysis_of(document)
        if target.suffix.lower() in FIELD_SUFFIXES:
            document = solving.with_detection(document, analysis)
            fields = solving.document_fields(document, analysis, progress)
            write_fields(target, fields, progress)
            return f"{counted(len(document.keypoints), 'keypoint')}, {fields[0].scheme} scheme{walks_of(fields)}"
        document, completion = solving.solve(document, analysis, progress)
        write_curves(target, curves := solving.all_curves(document, completion), analysis.image, analysis.mask)
        reasons = [f"\n  keypoint {' and '.join(str(i + 1) for i in ends)}: {why}" for ends, why in completion.unjoined]
        return counted(len(curves), "curve") + walks_of(curves) + "".join(reasons)

    listing = partial(files_in, suffixes=DOCUMENT_SUFFIXES)
    return Plan(work, scene, output, batch, listing, (".npz", *CURVE_SUFFIXES), ".npz")
