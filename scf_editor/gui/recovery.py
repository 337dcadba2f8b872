"""Autosaves, and finding those that a killed editor left behind."""

import shutil
import uuid
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer

from scf_editor.files.projects import write_project
from scf_editor.gui.editor import Editor
from scf_editor.gui.jobs import Job
from scf_editor.progress import Progress

_AUTOSAVE_MS = 5000
_BYTES_PER_MS = 2400  # a large photo is saved less often, to spare the disk
_PROJECT, _NAME, _LOCK = "work.scf", "name", "lock"


class Recovery(QObject):
    """Each running editor keeps its unsaved work in a folder of its own, which it holds a lock on."""

    def __init__(self, editor: Editor, folder: Path) -> None:
        super().__init__(editor)
        self._editor, self._root = editor, folder
        self._folder = folder / uuid.uuid4().hex
        self._lock = _lock_on(self._folder)
        self._adopted: Path | None = None
        self.timer = QTimer(self, singleShot=True, interval=_AUTOSAVE_MS)
        self.timer.timeout.connect(self._save)
        editor.session.opened.connect(self._pace)
        editor.session.settled.connect(self._schedule)
        editor.session.history.cleanChanged.connect(self._schedule)

    def orphans(self) -> list[Path]:
        """The autosaves of editors that are no longer running, the newest first."""
        found = [path for path in self._root.glob(f"*/{_PROJECT}") if _lock_on(path.parent).tryLock(0)]
        return sorted(set(found) - {self._adopted}, key=lambda path: -path.stat().st_mtime)

    def adopt(self, orphan: Path | None) -> None:
        """Note where the open document was recovered from. That file goes once there is a newer copy."""
        self._drop_adopted()
        self._adopted = orphan

    def close(self) -> None:
        """Call when the work is saved or given up, and no job is running."""
        self.timer.stop()
        self._drop_adopted()
        self._lock.unlock()
        discard(self._folder / _PROJECT)

    def _drop_adopted(self) -> None:
        if self._adopted:
            discard(self._adopted)
        self._adopted = None

    def _pace(self) -> None:
        self.timer.setInterval(max(_AUTOSAVE_MS, self._editor.session.document.image.nbytes // _BYTES_PER_MS))

    def _schedule(self) -> None:
        if self._editor.session.history.isClean():
            self.timer.stop()
            self._editor.lanes.autosave.submit(Job("", lambda _: (self._folder / _PROJECT).unlink(missing_ok=True)))
        elif not self.timer.isActive():
            self.timer.start()

    def _save(self) -> None:
        document, adopted = self._editor.session.snapshot(), self._adopted

        def work(progress: Progress) -> None:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self._lock.isLocked():
                self._lock.tryLock(0)
            (self._folder / _NAME).write_bytes(document.name.encode(errors="replace"))
            write_project(self._folder / _PROJECT, document, compress=False, progress=progress)

        def done(_: None) -> None:
            if adopted == self._adopted:
                self._drop_adopted()

        self._editor.lanes.autosave.submit(Job("", work, done))


def name_of(autosave: Path) -> str:
    return autosave.with_name(_NAME).read_bytes().decode(errors="replace")


def discard(autosave: Path) -> None:
    shutil.rmtree(autosave.parent, ignore_errors=True)


def _lock_on(folder: Path) -> QLockFile:
    lock = QLockFile(str(folder / _LOCK))
    lock.setStaleLockTime(0)  # stale only once its process has gone, however old it is
    return lock
