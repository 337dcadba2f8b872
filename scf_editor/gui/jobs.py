"""Work off the GUI thread."""

import logging
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from scf_editor.errors import InputError, explained
from scf_editor.progress import Cancelled, Progress


@dataclass(eq=False)
class Job:
    """`work` runs in a thread, on snapshots. Then `done` gets its result on the GUI thread, unless it was cancelled.

    Attributes
    ----------
    label : what the status bar calls it; empty for work that is never shown there.
    yields : whether a newer job cancels it. Previews do not yield, or a drag would never show one.
    finishes : whether `done` is still called if a cancel came too late to stop the work, as when a file got written.
    stopped : called instead of `done` if the user cancels it.
    needs : the stage of `rehearsal` whose kernels it calls, beyond those that its lane waits for.
    """

    label: str
    work: Callable[[Progress], Any]
    done: Callable[[Any], object] = lambda result: None
    yields: bool = False
    finishes: bool = False
    stopped: Callable[[], object] = lambda: None
    needs: str = ""
    share: float = 0.0
    started: float = 0.0
    cancelled: bool = False

    def report(self, share: float) -> None:
        if self.cancelled:
            raise Cancelled
        self.share = share


class Lane(QObject):
    """Runs one job at a time. Only the newest one waits, unless the lane `keeps_all`.

    Attributes
    ----------
    may_start : asked before each job. One that is refused waits for the next `advance`.
    """

    changed = Signal()
    failed = Signal(str)
    _finished = Signal(object)

    def __init__(self, parent: QObject, keeps_all: bool = False) -> None:
        super().__init__(parent)
        self.running: Job | None = None
        self._waiting: deque[Job] = deque(maxlen=None if keeps_all else 1)
        self.may_start: Callable[[Job], bool] = lambda job: True
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="scf-job")
        self._finished.connect(self._finish, Qt.ConnectionType.QueuedConnection)

    @property
    def idle(self) -> bool:
        return not self.running and not self._waiting

    @property
    def current(self) -> Job | None:
        """The job that the user is waiting for."""
        return next((job for job in (self.running, *self._waiting) if job and not job.cancelled), None)

    def submit(self, job: Job) -> None:
        if self.running and self.running.yields:
            self.running.cancelled = True
        self._waiting.append(job)
        self.advance()

    def clear(self) -> list[Job]:
        """Drop all work, since nobody wants it any more, and return what was dropped."""
        dropped = [job for job in (self.running, *self._waiting) if job and not job.cancelled]
        for job in dropped:
            job.cancelled = True
        self._waiting.clear()
        self.changed.emit()
        return dropped

    def cancel(self) -> None:
        """Stop at the user's wish."""
        for job in self.clear():
            job.stopped()

    def close(self) -> None:
        self.clear()
        self.may_start = lambda job: False
        self._thread.shutdown()

    def advance(self) -> None:
        if self._waiting and not self.running and self.may_start(self._waiting[0]):
            job = self.running = self._waiting.popleft()
            job.started = time.monotonic()
            self._thread.submit(job.work, job.report).add_done_callback(self._finished.emit)
        self.changed.emit()

    def _finish(self, future: Future[Any]) -> None:
        job, self.running = self.running, None
        self.advance()
        error = future.exception()
        if not job or isinstance(error, Cancelled) or (job.cancelled and not job.finishes):
            return
        if error:
            self.failed.emit(message_of(error))
        else:
            job.done(future.result())


def message_of(error: BaseException) -> str:
    if isinstance(error, InputError | MemoryError):
        return explained(error)
    logging.getLogger(__name__).error("A fault in the program", exc_info=error)
    return f"{explained(error)}. Your work is unchanged."
