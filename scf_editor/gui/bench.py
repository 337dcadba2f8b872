"""The files of the Stimulus task: drawings and display profiles in, sets out."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QWidget

from scf_editor.edits import Edits
from scf_editor.files.access import concerning
from scf_editor.files.drawings import read_drawing
from scf_editor.files.folders import DRAWING_SUFFIXES
from scf_editor.files.formats import IMAGE_SUFFIXES
from scf_editor.gui import dialogs
from scf_editor.gui.editor import Editor
from scf_editor.gui.jobs import Job
from scf_editor.gui.storage import Storage
from scf_editor.gui.tasks.stimulus import OF_THE_IMAGE, as_document, stimulus_of
from scf_editor.pixels import is_blank
from scf_editor.progress import Progress, no_progress
from scf_editor.wording import counted


class BenchFiles:
    """The stimulus modules are imported where they are used, so that the window opens without them."""

    def __init__(self, window: QWidget, editor: Editor, storage: Storage) -> None:
        self._window, self._editor, self._storage = window, editor, storage

    def import_drawing(self) -> None:
        kinds = {"Drawings": (*DRAWING_SUFFIXES, *IMAGE_SUFFIXES)}
        if path := dialogs.ask_to_open(self._window, "Choose a drawing", self._storage.folder, kinds):
            keep = partial(self._editor.session.set_drawing, "Choose drawing")
            self._storage.with_choice(
                path, lambda which: self._read(lambda _: read_drawing(path, which), keep, "drawing")
            )

    def load_display(self) -> None:
        from scf_editor.files.stimuli import read_display

        if path := dialogs.ask_to_open(self._window, "Load display profile", self._storage.folder, dialogs.JSON):
            self._read(
                lambda _: read_display(path), partial(self._editor.session.choose, "Load display", "bench.display")
            )

    def open_as_picture(self) -> None:
        session = self._editor.session
        document = session.snapshot()

        def carries_on() -> bool:
            now = session.document
            return (
                self.is_all_there_is
                and now.settings.bench == document.settings.bench
                and now.drawing is document.drawing
            )

        self._storage.load(
            lambda: as_document(stimulus_of(document, no_progress), document),
            needs="stimulus",
            carries_on=carries_on,
        )

    @property
    def is_all_there_is(self) -> bool:
        """Whether the document holds no work but its stimulus."""
        session, document = self._editor.session, self._editor.session.document
        untouched = document.lines is None and document.edits == Edits() and not self._storage.source
        return untouched and not any(mask.any() for mask in session.coverage.values()) and is_blank(document.image)

    def make_set(self) -> None:
        from scf_editor.gui.panels.sets import SetDialog
        from scf_editor.stimuli.conditions import cross

        session, dialog = self._editor.session, SetDialog(self._window, self._editor.session.document)
        if dialog.exec():
            bench, drawing = dialog.bench(), session.document.drawing
            session.choose("Cross factors", "bench", bench)
            session.commit()
            options: dict[str, Any] = {"repeats": bench.repeats, "controls": bench.controls, "display": bench.display}
            self._write_set(lambda: (cross(bench.design, bench.factors, drawing=drawing, **options), bench, bench.svg))
        dialog.deleteLater()

    def set_from_table(self) -> None:
        """What a row leaves out of the image, the display and the walk is as on the bench."""
        from scf_editor.files.conditions import read_conditions

        document = self._editor.session.document
        bench = document.settings.bench
        defaults = dict(bench.display) | {name: getattr(bench.design, name) for name in OF_THE_IMAGE}
        defaults |= {"sigma": bench.sigma, "tau": bench.tau, "drawing": document.drawing}
        kinds = {"Tables": (".csv", ".tsv", ".txt")}
        if path := dialogs.ask_to_open(self._window, "Table of conditions", self._storage.folder, kinds):
            self._read(
                lambda _: read_conditions(path, defaults=defaults),
                lambda table: self._write_set(lambda: table, path),
                "stimulus",
            )

    def _write_set(self, conditions: Callable[[], tuple[Any, Any, bool]], table: Path | None = None) -> None:
        from scf_editor.files.set_folder import SetExists
        from scf_editor.files.sets import WrittenSet, write_set

        if not (folder := dialogs.ask_for_folder(self._window, "Folder for the set", self._storage.folder)):
            return

        def work(overwrite: bool, progress: Progress) -> WrittenSet | None:
            rows, walk, svg = conditions()
            try:
                with concerning(table or folder):
                    return write_set(folder, rows, walk=walk, svg=svg, overwrite=overwrite, progress=progress)
            except SetExists:
                return None

        def done(written: WrittenSet | None) -> None:
            if written and written.warnings:
                self._editor.failed.emit(
                    f"Saved, but {len(written.warnings):,} may mislead, such as {written.warnings[0]}"
                )
            elif written:
                walk = f"σ {written.sigma:g} and τ {written.tau:g}"
                self._editor.told.emit(
                    f"Saved {counted(written.images, 'image')} in {folder.name}, predicted under {walk}."
                )
            elif dialogs.confirm(self._window, f"“{folder.name}” holds a set already. Replace it?"):
                submit(overwrite=True)

        def submit(overwrite: bool) -> None:
            job = Job("Writing the set", partial(work, overwrite), done, finishes=True, needs="stimulus")
            self._editor.lanes.files.submit(job)

        submit(overwrite=False)

    def _read(self, work: Callable[[Progress], Any], keep: Callable[[Any], None], needs: str = "") -> None:
        def done(result: Any) -> None:
            with self._editor.session.step():
                keep(result)

        self._editor.lanes.masks.submit(Job("Opening", work, done, needs=needs))
