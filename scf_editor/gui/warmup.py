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

_AT_ONCE = ("curves", "fill")


class WarmUp(QObject):
    """Compiles in other processes, since numba's compiler would keep the interpreter's lock from the window.

    Curves and fills are compiled at once, and any other stage when a job first needs it. That job waits.
    """

    changed = Signal()

    def __init__(
        self, parent: QObject, preferences: QSettings, lanes: dict[Lane, tuple[str, ...]], loader: Lane
    ) -> None:
        super().__init__(parent)
        self._preferences, self._lanes, self._loader = preferences, lanes, loader
        self._processes: dict[str, QProcess] = {}
        self._ready: set[str] = set()

    @property
    def compiling(self) -> bool:
        return bool(self._processes)

    def start(self) -> None:
        # A full collection would walk every imported module and loaded kernel, and drop frames.
        gc.freeze()
        atexit.register(gc.unfreeze)
        self._ready = {s for s in rehearsal.STAGES if self._preferences.value(f"compiled/{s}") == _installation()}
        for lane, stages in self._lanes.items():
            lane.may_start = partial(self._may_start, stages)
        for stage in _AT_ONCE:
            self._load(stage) if stage in self._ready else self._compile(stage)

    def stop(self) -> None:
        processes, self._processes = self._processes, {}
        for process in processes.values():
            process.kill()
            process.waitForFinished()

    def _may_start(self, stages: tuple[str, ...], job: Job) -> bool:
        missing = [stage for stage in (*stages, job.needs) if stage and stage not in self._ready]
        if missing and not self._processes:  # one at a time, which leaves a core for the window
            self._compile(missing[0])
        return not missing

    def _compile(self, stage: str) -> None:
        process = self._processes[stage] = QProcess(self)
        process.finished.connect(partial(self._ended, stage))
        process.errorOccurred.connect(partial(self._ended, stage, 1))
        # -P: a Python file in the current folder must not stand in for a module.
        process.start(sys.executable, ["-P", "-m", rehearsal.__name__, stage])
        self.changed.emit()

    def _ended(self, stage: str, status: int, _detail: object) -> None:
        if self._processes.pop(stage, None):
            if status == 0:
                self._preferences.setValue(f"compiled/{stage}", _installation())
            self._ready.add(stage)
            if stage in _AT_ONCE:
                self._load(stage)
            for lane in self._lanes:
                lane.advance()
            self.changed.emit()

    def _load(self, stage: str) -> None:
        self._loader.submit(Job("", lambda _: rehearsal.STAGES[stage](), lambda _: gc.freeze()))


@cache
def _installation() -> str:
    """Changes whenever numba's cache goes stale."""
    sources = sorted((str(path), path.stat().st_mtime) for path in Path(scf_editor.__file__).parent.rglob("*.py"))
    return hashlib.sha256(repr((sys.version, numba.__version__, sources)).encode()).hexdigest()
