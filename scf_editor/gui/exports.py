"""Writing the image, a mask, the curves, the fields or the view to a file that the user picks."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import QLocale
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from scf_editor import pipeline
from scf_editor.document import Edits, Picture
from scf_editor.files.access import suffix_of
from scf_editor.files.curves import write_curves
from scf_editor.files.fields import write_fields
from scf_editor.files.images import check_format, formats_for, write_mask, write_picture
from scf_editor.gui import dialogs
from scf_editor.gui.editor import Editor
from scf_editor.gui.filling import filled_image
from scf_editor.gui.jobs import Job
from scf_editor.gui.pyramids import pixels_of
from scf_editor.gui.storage import Storage
from scf_editor.progress import Progress

_PNG: dialogs.Kinds = {"PNG": (".png",)}


class Exports:
    def __init__(self, window: QWidget, editor: Editor, storage: Storage) -> None:
        self._window, self._editor, self._storage = window, editor, storage

    def image(self) -> None:
        """The picture as it is shown: with the fill that waits to be applied, at full resolution."""
        editor, session, source = self._editor, self._editor.session, self._storage.source
        document, final, filling = session.snapshot(), editor.filling.final, editor.filling.wanted
        kinds = formats_for(document.image)
        suffixes = [suffix for group in kinds.values() for suffix in group]
        suffix = source.suffix.lower() if source and source.suffix.lower() in suffixes else suffixes[0]
        solve, unfilled = self._editor.live.solver(), session.coverage["hole"].any() and not filling
        # Then the image is all that there is to keep.
        complete = not self._storage.project and document.edits == Edits()
        complete &= not any(coverage.any() for coverage in session.coverage.values())

        def write(path: Path, _: str, progress: Progress) -> None:
            check_format(path, document.image)
            pixels = final.image if final else document.image
            if filling and not final:
                pixels = filled_image(document, solve(progress), False, progress)
            write_picture(path, document.original._replace(pixels=pixels))

        note = " The painted area is not filled in it." if unfilled else ""
        done = (lambda: session.mark_saved(document)) if complete else (lambda: None)
        self._export("Save image", f"-filled{suffix}", kinds, write, note, done)

    def mask(self) -> None:
        target = self._editor.target
        mask, ending = self._editor.session.snapshot().masks[target], "mask" if target == "hole" else target
        self._export("Export mask", f".{ending}.png", _PNG, lambda path, *_: write_mask(path, mask))

    def curves(self) -> None:
        solve = self._editor.live.solver()

        def write(path: Path, _: str, progress: Progress) -> None:
            solution = solve(progress)
            document = solution.document
            write_curves(path, solution.curves, document.image, document.masks["hole"], document.original.profile)

        self._export("Export curves", "-curves.svg", {"SVG": (".svg",), "JSON": (".json",)}, write)

    def fields(self) -> None:
        document, solve = self._editor.session.document, self._editor.live.solver()
        volumes = 3 * np.float32().nbytes * math.prod(document.shape) * document.settings.bins
        size = QLocale().formattedDataSize(volumes, 1, QLocale.DataSizeFormat.DataSizeSIFormat)
        schemes = {f"Exact scheme, {size}": "exact", f"Paper’s scheme, {size}": "paper"}

        def write(path: Path, kind: str, progress: Progress) -> None:
            solution = solve(progress)
            document = replace(solution.document, settings=solution.document.settings.replace(scheme=schemes[kind]))
            write_fields(path, pipeline.document_fields(document, solution.analysis, progress), progress)

        self._export(f"Export fields: {size}", "-fields.npz", dict.fromkeys(schemes, (".npz",)), write)

    def view(self, image: QImage, ending: str = "view") -> None:
        def write(path: Path, _: str, progress: Progress) -> None:
            suffix_of(path, [".png"])
            write_picture(path, Picture(pixels_of(image)))

        self._export("Export view", f"-{ending}.png", _PNG, write)

    def _export(
        self,
        title: str,
        ending: str,
        kinds: dialogs.Kinds,
        write: Callable[[Path, str, Progress], None],
        note: str = "",
        then: Callable[[], None] = lambda: None,
    ) -> None:
        if not (chosen := dialogs.ask_to_save(self._window, title, self._storage.suggestion(ending), kinds)):
            return

        def done(_: None) -> None:
            then()
            self._editor.told.emit(f"Saved {chosen[0].name}.{note}")

        self._editor.lanes.files.submit(Job("Saving", lambda progress: write(*chosen, progress), done, finishes=True))
