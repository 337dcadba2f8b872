"""Saving the retouched photo: whole, as its fill alone, or in layers."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec

import cv2
import numpy as np
from PySide6.QtWidgets import QWidget

from scf_editor.document import Document
from scf_editor.edits import Edits
from scf_editor.files import formats
from scf_editor.files.layers import write_retouched
from scf_editor.gui import dialogs
from scf_editor.gui.editor import Editor
from scf_editor.gui.jobs import Job
from scf_editor.gui.storage import Storage
from scf_editor.masks import changed_pixels
from scf_editor.progress import Progress, portion
from scf_editor.settings.document import BenchSettings
from scf_editor.settings.grouping import GroupSettings


class PhotoExports:
    """Each has the fill that waits to be applied, at full resolution."""

    def __init__(self, window: QWidget, editor: Editor, storage: Storage) -> None:
        self._window, self._editor, self._storage = window, editor, storage

    def image(self) -> None:
        extra = [formats.HEIC] if find_spec("pillow_heif") else []
        self._save("Save image", "-filled", [*self._lossless(), formats.JPEG, formats.BMP, *extra, formats.PSD])

    def fill_alone(self) -> None:
        self._save("Export the fill alone", "-fill", self._lossless(), alone=True)

    def layers(self) -> None:
        self._save("Export layers", "-layers", [formats.PSD])

    def _lossless(self) -> list[formats.Format]:
        if self._editor.session.document.image.dtype.kind == "f":
            return [formats.TIFF, formats.EXR, formats.PNG, formats.WEBP]
        return [formats.PNG, formats.TIFF, formats.WEBP]

    def _save(self, title: str, ending: str, offered: list[formats.Format], alone: bool = False) -> None:
        editor, source, kinds = self._editor, self._storage.source, formats.suffixes_of(*offered)
        suffixes = [suffix for group in kinds.values() for suffix in group]
        suffix = source.suffix.lower() if source and source.suffix.lower() in suffixes else suffixes[0]
        if not (chosen := dialogs.ask_to_save(self._window, title, self._storage.suggestion(ending + suffix), kinds)):
            return
        path, document, keep_location = chosen[0], editor.session.snapshot(), editor.keeps_location
        fill, filling = self._filler(document), editor.filling.wanted
        notes = ["the painted area is not filled"] * (editor.session.coverage["hole"].any() and not filling)
        is_everything = not alone and self._holds_only_fills(document)

        def write(reduce: bool, progress: Progress) -> list[str] | formats.WouldLose:
            try:
                if not reduce:  # before the fill, which may take long
                    formats.check_format(path, document.original._replace(pixels=document.image))
            except formats.WouldLose as refusal:
                return refusal
            pixels = fill(portion(progress, 0, 0.8))
            options = {"alone": alone, "reduce": reduce, "keep_location": keep_location}
            return write_retouched(path, document.original, pixels, lambda: _area(document, pixels, filling), **options)

        def done(reduce: bool, result: list[str] | formats.WouldLose) -> None:
            if isinstance(result, list):
                if is_everything and not reduce:
                    editor.session.mark_saved(document)
                editor.told.emit("; ".join([f"Saved {path.name}", *result, *notes]) + ".")
            elif dialogs.confirm(self._window, f"{result.loss}. Save such a copy all the same?"):
                submit(reduce=True)

        def submit(reduce: bool) -> None:
            editor.lanes.files.submit(Job("Saving", partial(write, reduce), partial(done, reduce), finishes=True))

        submit(reduce=False)

    def _filler(self, document: Document) -> Callable[[Progress], np.ndarray]:
        filling = self._editor.filling
        final, filler, solve = filling.final, filling.filler, self._editor.live.solver()
        if filling.wanted and not final:
            return lambda progress: filler.image(document, solve(progress), False, progress)
        return lambda _: final.image if final else document.image

    def _holds_only_fills(self, document: Document) -> bool:
        """Then the image is all that there is to keep."""
        return (
            not self._storage.project
            and (document.edits, document.lines, document.drawing) == (Edits(), None, None)
            and (document.settings.bench, document.settings.grouping) == (BenchSettings(), GroupSettings())
            and not any(coverage.any() for coverage in self._editor.session.coverage.values())
        )


def _area(document: Document, pixels: np.ndarray, filling: bool) -> np.ndarray:
    """An applied fill keeps no mask, and here and there equals the original by chance. Such specks are closed."""
    applied = changed_pixels(document.original.pixels, document.image).view(np.uint8)
    area = cv2.morphologyEx(applied, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8)).view(bool)
    return area | changed_pixels(document.image, pixels) | document.masks["hole"] if filling else area
