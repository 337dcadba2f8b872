"""Getting the kernels ready behind an open window."""

import atexit
import gc
import hashlib
import sys
from functools import cache, partial
from pathlib import Path

import numba
from PySide6.QtCore import QObject, QProcess, QSettings, Signal

import scf_editor
from scf_editor.gui import rehearsal
from scf_editor.gui.jobs import Job, Lane


class WarmUp(QObject):
    """Compiles in other processes, since numba's compiler would keep the interpreter's lock from the window.

    The lanes that need a stage wait for it.
    """

    changed = Signal()

    def __init__(self, parent: QObject, preferences: QSettings, lanes: dict[str, list[Lane]], loader: Lane) -> None:
        super().__init__(parent)
        self._preferences, self._lanes, self._loader = preferences, lanes, loader
        self._processes: dict[str, QProcess] = {}

    @property
    def compiling(self) -> bool:
        return bool(self._processes)

    def start(self) -> None:
        # A full collection would walk every imported module and loaded kernel, and drop frames.
        gc.freeze()
        atexit.register(gc.unfreeze)
        for stage, lanes in self._lanes.items():
            if self._preferences.value(f"compiled/{stage}") == _installation():
                self._load(stage)
                continue
            for lane in lanes:
                lane.hold(True)
            process = self._processes[stage] = QProcess(self)
            process.finished.connect(partial(self._ended, stage))
            process.errorOccurred.connect(partial(self._ended, stage, 1))
            # -P: a Python file in the current folder must not stand in for a module.
            process.start(sys.executable, ["-P", "-m", rehearsal.__name__, stage])
        self.changed.emit()

    def stop(self) -> None:
        processes, self._processes = self._processes, {}
        for process in processes.values():
            process.kill()
            process.waitForFinished()

    def _ended(self, stage: str, status: int, _detail: object) -> None:
        if self._processes.pop(stage, None):
            if status == 0:
                self._preferences.setValue(f"compiled/{stage}", _installation())
            self._load(stage)
            for lane in self._lanes[stage]:
                lane.hold(False)
            self.changed.emit()

    def _load(self, stage: str) -> None:
        self._loader.submit(Job("", lambda _: rehearsal.STAGES[stage](), lambda _: gc.freeze()))


@cache
def _installation() -> str:
    """Changes whenever numba's cache goes stale."""
    sources = sorted((str(path), path.stat().st_mtime) for path in Path(scf_editor.__file__).parent.rglob("*.py"))
    return hashlib.sha256(repr((sys.version, numba.__version__, sources)).encode()).hexdigest()
