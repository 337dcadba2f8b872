"""Keeping a task's result in step with the document."""

import time
from collections.abc import Callable
from functools import partial
from typing import ClassVar, Generic, TypeVar

from PySide6.QtCore import QObject, QRectF, Signal
from PySide6.QtGui import QPainter

from scf_editor.document import Document
from scf_editor.errors import InputError
from scf_editor.gui.jobs import Job, Lane
from scf_editor.gui.session import Session
from scf_editor.gui.viewport import Viewport
from scf_editor.progress import Progress
from scf_editor.settings.document import Task

Result = TypeVar("Result")

CANCELLED = "cancelled"
_SLOW_SECONDS = 0.6  # longer work is no preview, so a newer request need not wait for it

Inputs = tuple[tuple[object, ...], tuple[object, ...]]
"""What a result depends on: things compared by identity, such as arrays, and things compared by value."""


class Follower(QObject, Generic[Result]):
    """Works only while its task is on show.

    Attributes
    ----------
    result : the latest, which may be a step behind the document.
    problem : why the document as it stands has none; usually empty.
    """

    task: ClassVar[Task]
    label: ClassVar[str]
    changed = Signal()

    def __init__(self, session: Session, viewport: Viewport, lane: Lane) -> None:
        super().__init__(session)
        self.session, self.viewport, self.lane = session, viewport, lane
        self.result: Result | None = None
        self.problem = ""
        self._slow = False
        self._asked: Inputs | None = None
        self._answered: Inputs | None = None
        self._newest: list[Result | None] = [None]  # the lane's own, which it may reuse before this thread has seen it
        session.opened.connect(self.reset)
        for signal in (session.changed, session.viewed, session.settled):
            signal.connect(self.follow)

    @property
    def active(self) -> bool:
        return self.session.is_open and self.session.document.view.task == self.task

    @property
    def current(self) -> Result | None:
        """The result, unless the document has moved on from it."""
        return self.result if not self.problem and _same(self._answered, self.inputs(self.session.document)) else None

    @property
    def drafting(self) -> bool:
        return self.result is not None and self._answered is None

    def inputs(self, document: Document) -> Inputs:
        raise NotImplementedError

    def work(self, document: Document) -> Callable[[Result | None, Progress], Result]:
        """The function that a job calls with an earlier result to reuse. It must not touch this object."""
        raise NotImplementedError

    def draft(self, document: Document) -> Document | None:
        """A variant that is much quicker to work out, to show until the first result comes."""
        return None

    def draw(self, painter: QPainter, area: QRectF) -> None:
        """Over the picture, in the canvas's coordinates."""
        raise NotImplementedError

    def needs(self) -> str:
        """The stage of `rehearsal` that has its kernels."""
        return self.task

    def adopt(self, result: Result) -> None:
        self.result = result

    def solver(self) -> Callable[[Progress], Result]:
        """For another lane's job: the result for the document as it is now."""
        work, earlier = self.work(self.session.snapshot()), self.result
        return lambda progress: work(earlier, progress)

    def reset(self) -> None:
        self.lane.clear()
        self.result, self.problem, self._asked, self._answered, self._newest = None, "", None, None, [None]
        self.changed.emit()

    def retry(self) -> None:
        self._asked = None
        self.follow()

    def follow(self) -> None:
        if not self.active or _same(self._asked, inputs := self.inputs(self.session.document)):
            return
        self._asked, newest, work = inputs, self._newest, self.work(self.session.snapshot())

        def attempt(progress: Progress) -> Result | InputError:
            try:
                newest[0] = result = work(newest[0], progress)
            except InputError as error:
                return error
            return result

        def done(result: Result | InputError) -> None:
            self._slow = time.monotonic() - job.started > _SLOW_SECONDS and self.result is not None
            self._answered, self.problem = inputs, str(result) if isinstance(result, InputError) else ""
            if not isinstance(result, InputError):
                self.adopt(result)
            self.changed.emit()

        def drafted(result: Result) -> None:
            self.adopt(result)
            self.changed.emit()

        if self.result is None and self.lane.idle and (rough := self.draft(self.session.snapshot())):
            self.lane.submit(Job(self.label, partial(self.work(rough), None), drafted, needs=self.needs()))
        job = Job(
            self.label, attempt, done, self._slow, stopped=lambda: done(InputError(CANCELLED)), needs=self.needs()
        )
        self.lane.submit(job)


def _same(a: Inputs | None, b: Inputs) -> bool:
    return a is not None and all(x is y for x, y in zip(a[0], b[0], strict=True)) and a[1] == b[1]
