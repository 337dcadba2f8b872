"""Jobs that turn curves into something else: edges into guides, curves into lines, and guides into a sigma."""

from dataclasses import replace

import numpy as np

from scf_editor.errors import InputError
from scf_editor.grouping.primitives import curve_segments
from scf_editor.gui.editor import Editor
from scf_editor.gui.jobs import Job
from scf_editor.guides import Guide
from scf_editor.lines import Lines
from scf_editor.progress import Progress, portion
from scf_editor.wording import counted

MOST_EDITED = 2000
_PIECE = 120  # cells; a longer edge becomes several guides, so that each keeps close to it with few points


def edit_edges(editor: Editor) -> None:
    """Make the edges guides, which the Outlines tool bends and deletes."""
    session, solve = editor.session, editor.edges.solver()

    def work(progress: Progress) -> list[Guide]:
        stages = solve(portion(progress, 0, 0.1)).stages
        step = stages.evidence.grid.step
        pieces = [
            curve.points[part[0] : part[-1] + 2]
            for curve in stages.curves
            for part in np.array_split(np.arange(len(curve.points) - 1), -(-len(curve.points) // _PIECE))
        ]
        if len(pieces) > MOST_EDITED:
            raise InputError(
                f"{len(pieces):,} curves are too many to edit; lower the sensitivity, or export them as SVG"
            )
        guides: list[Guide] = []
        for piece in pieces:
            progress(len(guides) / len(pieces))
            guides.append(Guide.fitted(piece, 0.6 * step))
        return guides

    def done(guides: list[Guide]) -> None:
        with session.step():
            edits = session.document.edits
            session.edit("Edit the edges", replace(edits, guides=tuple(dict.fromkeys((*edits.guides, *guides)))))
        session.show(stages=())
        editor.told.emit(f"{counted(len(guides), 'outline')} to bend or delete.")
        editor.tool_wanted.emit("Outlines")

    editor.lanes.masks.submit(Job("Making the edges editable", work, done, needs="edges"))


def group_curves(editor: Editor) -> None:
    """Make the curves on show the lines to group."""
    session, solve = editor.session, editor.live.solver()
    edges = editor.edges.curves() if editor.edges.active else None

    def work(progress: Progress) -> Lines:
        paths = [curve.points for curve in (edges(progress) if edges else solve(progress).curves)]
        return Lines.of(curve_segments(paths)[0], "contours" if edges else None)

    def done(lines: Lines) -> None:
        with session.step():
            session.set_lines("Group the curves", lines)
        session.show(task="group")

    editor.lanes.masks.submit(Job("Cutting the curves into segments", work, done, needs="group"))


def fit_sigma(editor: Editor) -> None:
    session = editor.session
    paths, tau = [guide.points for guide in session.document.edits.guides], session.document.settings.tau

    def work(progress: Progress) -> float:
        from scf_editor.fields.fitting import fit_sigma

        return float(f"{fit_sigma(paths, tau, progress=progress):.3g}")

    def done(sigma: float) -> None:
        with session.step():
            session.adjust("Fit σ", sigma=sigma)
        editor.told.emit(f"σ {sigma:g} makes the {counted(len(paths), 'curve')} that you drew likeliest.")

    editor.lanes.masks.submit(Job("Fitting σ", work, done))
