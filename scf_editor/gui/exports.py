"""Writing the image, a mask, the curves, the fields or the view to a file that the user picks."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import QLocale
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from scf_editor import solving
from scf_editor.files.access import suffix_of
from scf_editor.files.curves import write_curves
from scf_editor.files.fields import write_fields
from scf_editor.files.images import write_mask, write_picture
from scf_editor.files.segments import Page, write_groups
from scf_editor.files.weights import write_weights
from scf_editor.gui import dialogs
from scf_editor.gui.editor import Editor
from scf_editor.gui.jobs import Job
from scf_editor.gui.photo_exports import PhotoExports
from scf_editor.gui.pyramids import pixels_of
from scf_editor.gui.storage import Storage
from scf_editor.gui.tasks.stimulus import stimulus_of
from scf_editor.gui.teaching import weights_in_force
from scf_editor.pictures import Picture
from scf_editor.progress import Progress

_PNG: dialogs.Kinds = {"PNG": (".png",)}
_SVG: dialogs.Kinds = {"SVG": (".svg",)}


class Exports:
    photo: PhotoExports

    def __init__(self, window: QWidget, editor: Editor, storage: Storage) -> None:
        self._window, self._editor, self._storage = window, editor, storage
        self.photo = PhotoExports(window, editor, storage)

    def shown(self) -> None:
        """What the task in hand is for."""
        exports = {"edges": self.edges, "group": self.groups, "sketch": self.sketch, "stimulus": self.stimulus}
        exports.get(self._editor.session.document.view.task, self.photo.image)()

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

        self._export("Export curves", "-curves.svg", {**_SVG, **dialogs.JSON}, write)

    def fields(self) -> None:
        document, solve = self._editor.session.document, self._editor.live.solver()
        volumes = 3 * np.float32().nbytes * math.prod(document.shape) * document.settings.bins
        size = QLocale().formattedDataSize(volumes, 1, QLocale.DataSizeFormat.DataSizeSIFormat)
        schemes = {f"Exact scheme, {size}": "exact", f"Paper’s scheme, {size}": "paper"}

        def write(path: Path, kind: str, progress: Progress) -> None:
            solution = solve(progress)
            document = replace(solution.document, settings=solution.document.settings.replace(scheme=schemes[kind]))
            write_fields(path, solving.document_fields(document, solution.analysis, progress), progress)

        self._export(f"Export fields: {size}", "-fields.npz", dict.fromkeys(schemes, (".npz",)), write)

    def edges(self) -> None:
        document, shown = self._editor.session.snapshot(), self._editor.edges.curves()

        def write(path: Path, _: str, progress: Progress) -> None:
            from scf_editor.edges.outlines import edge_map

            curves = shown(progress)
            if path.suffix.lower() == ".png":
                return write_mask(path, edge_map(curves, document.shape))
            write_curves(path, curves, document.image, document.masks["hole"])

        self._export("Export edges", "-edges.png", {**_PNG, **_SVG, **dialogs.JSON}, write, needs="edges")

    def groups(self) -> None:
        solve = self._editor.groups.solver()

        def write(path: Path, _: str, progress: Progress) -> None:
            groups = solve(progress)
            photo = groups.document.image if groups.grouper.material == "contours" else None
            write_groups(path, Page(groups.lines, groups.document.shape), groups.labels, photo, groups.colours)

        self._export("Export groups", "-groups.svg", {**_SVG, **dialogs.JSON, **_PNG}, write, needs="group")

    def weights(self) -> None:
        solve = self._editor.groups.solver()

        def write(path: Path, _: str, progress: Progress) -> None:
            write_weights(path, weights_in_force(solve(progress)))

        self._export("Save weights", "-weights.json", dialogs.JSON, write, needs="group")

    def sketch(self) -> None:
        solve = self._editor.sketch.solver()

        def write(path: Path, _: str, progress: Progress) -> None:
            from scf_editor.files.sketches import write_sketch

            write_sketch(path, solve(progress).sketch)

        self._export("Save sketch", "-sketch.svg", {**_SVG, **_PNG}, write, needs="sketch")

    def stimulus(self) -> None:
        document = self._editor.session.snapshot()

        def write(path: Path, _: str, progress: Progress) -> None:
            from scf_editor.files.stimuli import write_stimulus

            write_stimulus(path, stimulus_of(document, progress))

        self._export(
            "Save stimulus", f"-{document.settings.bench.design.kind}.png", {**_PNG, **_SVG}, write, needs="stimulus"
        )

    def display(self) -> None:
        from scf_editor.files.stimuli import write_display

        display = self._editor.session.document.settings.bench.display
        self._export(
            "Save display profile", "-display.json", dialogs.JSON, lambda path, *_: write_display(path, display)
        )

    def edgeconnect(self) -> None:
        if not (folder := dialogs.ask_for_folder(self._window, "Folder for EdgeConnect’s input", self._storage.folder)):
            return
        solve, name, source = self._editor.live.solver(), self._storage.suggestion("").name, self._storage.source

        def write(progress: Progress) -> None:
            from scf_editor.files.edgeconnect import check_apart, write_edgeconnect
            from scf_editor.neural.fill import edgeconnect_input

            check_apart(folder, filter(None, [source]))
            document = (solution := solve(progress)).document
            write_edgeconnect(
                folder, name, edgeconnect_input(document.image, document.masks["hole"], solution.curves, progress)
            )

        told = f"Saved the image, mask and edge map in {folder.name}."
        self._editor.lanes.files.submit(Job("Saving", write, lambda _: self._editor.told.emit(told), finishes=True))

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
        needs: str = "",
    ) -> None:
        if not (chosen := dialogs.ask_to_save(self._window, title, self._storage.suggestion(ending), kinds)):
            return

        def done(_: None) -> None:
            self._editor.told.emit(f"Saved {chosen[0].name}.")

        self._editor.lanes.files.submit(
            Job("Saving", lambda progress: write(*chosen, progress), done, finishes=True, needs=needs)
        )
