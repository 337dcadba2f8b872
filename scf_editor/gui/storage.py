"""Opening documents and saving projects, without ever dropping unsaved work unasked."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import cast

from PySide6.QtCore import QMimeData, QObject, QSettings, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from scf_editor.document import Document
from scf_editor.files.access import suffix_of
from scf_editor.files.documents import DOCUMENT_SUFFIXES, LINE_SUFFIXES, picture_document, read_document
from scf_editor.files.drawings import drawing_names
from scf_editor.files.folders import DRAWING_SUFFIXES
from scf_editor.files.formats import IMAGE_SUFFIXES
from scf_editor.files.projects import PROJECT_SUFFIX, read_project, write_project
from scf_editor.gui import dialogs
from scf_editor.gui.editor import Editor
from scf_editor.gui.examples import blank_scene
from scf_editor.gui.jobs import Job
from scf_editor.gui.pyramids import Pyramid, gain_for, pixels_of, retouches
from scf_editor.gui.recovery import Recovery
from scf_editor.pictures import Picture
from scf_editor.pixels import as_image
from scf_editor.progress import Progress, portion

_MOST_RECENT = 10


class Storage(QObject):
    """
    Attributes
    ----------
    source : the file that the document was opened from or last saved to, if any.
    """

    changed = Signal()

    def __init__(self, window: QWidget, editor: Editor, preferences: QSettings, recovery: Recovery) -> None:
        super().__init__(window)
        self._window, self._editor, self._preferences, self._recovery = window, editor, preferences, recovery
        self.source: Path | None = None

    @property
    def project(self) -> Path | None:
        return self.source if self.source and self.source.suffix.lower() == PROJECT_SUFFIX else None

    @property
    def name(self) -> str:
        return self.source.name if self.source else self._editor.session.document.name

    @property
    def recent(self) -> list[Path]:
        return [Path(name) for name in cast(list[str], self._preferences.value("recent", [], list))]

    @property
    def folder(self) -> Path:
        """Where file dialogs start."""
        return next((path.parent for path in (self.source, *self.recent) if path), Path.home())

    def suggestion(self, ending: str) -> Path:
        name = self.project.stem if self.project else self._editor.session.document.name
        return self.folder / (re.sub(r"[\\/:]", "-", name) + ending)

    def choose_and_open(self) -> None:
        kinds: dialogs.Kinds = {"Pictures, projects and scenes": (*IMAGE_SUFFIXES, *DOCUMENT_SUFFIXES, *LINE_SUFFIXES)}
        self.choose_file("Open", kinds, self.open)

    def choose_file(self, title: str, kinds: dialogs.Kinds, then: Callable[[Path], object]) -> None:
        if path := dialogs.ask_to_open(self._window, title, self.folder, kinds):
            then(path)

    def new_scene(self) -> None:
        if shape := dialogs.ask_for_size(self._window):
            self.load(lambda: blank_scene(shape))

    def open(self, path: Path) -> None:
        needs = "drawing" if path.suffix.lower() in DRAWING_SUFFIXES else ""
        self.with_choice(
            path, lambda which: self.load(lambda: read_document(path, which), path.absolute(), needs=needs)
        )

    def with_choice(self, path: Path, then: Callable[[int | None], None]) -> None:
        """Go on, having asked which drawing is wanted if the file holds several."""

        def ask(names: list[str]) -> None:
            if which := 1 if len(names) == 1 else dialogs.ask_which(self._window, "Which drawing?", names):
                then(which)

        if path.suffix.lower() == ".mat":
            self._editor.lanes.files.submit(Job("Opening", lambda _: drawing_names(path), ask))
        else:
            then(None)

    def recover(self, orphan: Path) -> None:
        self.load(lambda: read_project(orphan), orphan=orphan)

    def receive(self, data: QMimeData | None) -> bool:
        """Open a dropped or pasted file or image."""
        if data and (paths := [url.toLocalFile() for url in data.urls() if url.isLocalFile()]):
            self.open(Path(paths[0]))
        elif data and data.hasImage():
            self._paste(QImage(data.imageData()))
        else:
            return False
        return True

    def _paste(self, image: QImage) -> None:
        def make() -> Document:
            profile = bytes(image.colorSpace().iccProfile().data()) if image.colorSpace().isValid() else b""
            return picture_document("Pasted image", Picture(as_image(pixels_of(image)), profile))

        self.load(make)

    def load(
        self,
        make: Callable[[], Document],
        source: Path | None = None,
        orphan: Path | None = None,
        needs: str = "",
        carries_on: Callable[[], bool] = lambda: False,
    ) -> None:
        """Read first and ask afterwards, so that a file that will not open costs nothing.

        `carries_on` says, once the document is ready, that it holds all the open one's work: there is nothing to ask.
        """
        editor = self._editor

        def work(progress: Progress) -> tuple[Document, Pyramid, Sequence[Pyramid]]:
            document = make()
            original = Pyramid(document.original, gain_for(document.original), progress=portion(progress, 0.5, 1))
            return document, original, retouches(document.original, document.image)

        def show(document: Document, original: Pyramid, applied: Sequence[Pyramid], unsaved: bool = False) -> None:
            self.source, task = source, editor.session.document.view.task
            is_picture = source and source.suffix.lower() in (*IMAGE_SUFFIXES, *DRAWING_SUFFIXES)
            if is_picture and task not in ("retouch", "stimulus"):
                document.view = document.view.replace(task=task)  # the next picture is for the same job
            self._recovery.adopt(orphan)
            editor.backdrop.reset(document.image, original, applied)
            editor.session.open(document)
            if orphan or unsaved:
                editor.session.history.resetClean()
            self._remember(source)
            if original.gain != 1:
                editor.told.emit(f"Shown at {original.gain:.3g} times its brightness. Its values are unchanged.")

        def done(result: tuple[Document, Pyramid, Sequence[Pyramid]]) -> None:
            if carries_on():
                show(*result, unsaved=not editor.session.history.isClean())
            else:
                self.when_safe(lambda: show(*result))

        editor.lanes.files.submit(Job("Opening", work, done, needs=needs))

    def when_safe(self, then: Callable[[], object]) -> None:
        """Go on once the work is saved, or the user has given it up."""
        session = self._editor.session
        session.commit()
        unsaved = not session.history.isClean()
        answer = dialogs.ask_about_unsaved(self._window, self.name, bool(self.project)) if unsaved else "discard"
        if answer == "save":
            self.save(then=lambda: self.when_safe(then))
        elif answer == "discard":
            then()

    def save(self, ask: bool = False, then: Callable[[], object] = lambda: None) -> None:
        path, editor = self.project, self._editor
        if ask or not path:
            kinds: dialogs.Kinds = {"SCF Editor project": (PROJECT_SUFFIX,)}
            if not (
                chosen := dialogs.ask_to_save(self._window, "Save project", self.suggestion(PROJECT_SUFFIX), kinds)
            ):
                return
            path = chosen[0]
        document = editor.session.snapshot()

        def work(progress: Progress) -> None:
            suffix_of(path, [PROJECT_SUFFIX])
            write_project(path, document, progress=progress)

        def done(_: None) -> None:
            if editor.session.document.original is document.original:
                self.source = path
            editor.session.mark_saved(document)
            self._remember(path)
            editor.told.emit(f"Saved {path.name}")
            then()

        editor.lanes.files.submit(Job("Saving", work, done, finishes=True))

    def _remember(self, path: Path | None) -> None:
        recent = dict.fromkeys(str(known) for known in (path, *self.recent) if known)
        self._preferences.setValue("recent", list(recent)[:_MOST_RECENT])
        self.changed.emit()
