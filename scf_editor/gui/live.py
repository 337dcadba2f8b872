"""Keeps the curves and the field's layers in step with the document."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from scf_editor.document import Document
from scf_editor.gui.jobs import Job, Lane
from scf_editor.gui.overlay import COMPUTED, Overlay, Request, render
from scf_editor.gui.session import Selection, Session
from scf_editor.gui.solution import Solution
from scf_editor.gui.viewport import Viewport
from scf_editor.progress import Progress, portion

_PAUSE_MS = 150


class Live(QObject):
    """Each change gets a quick draft. The final picture follows once the user lets go, or holds still."""

    solved = Signal()
    drawn = Signal()

    def __init__(self, session: Session, viewport: Viewport, lane: Lane) -> None:
        super().__init__(session)
        self._session, self._viewport, self._lane = session, viewport, lane
        self.solution: Solution | None = None
        self.overlay = Overlay()
        self._newest: Solution | None = None  # the lane's own, which it may reuse before the GUI thread has seen it
        self._asked: tuple[Document, Request] | None = None
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(lambda: self._request(draft=False))
        session.opened.connect(self._reset)
        session.settled.connect(self._settle)
        for signal in (session.changed, session.viewed, session.selected):
            signal.connect(lambda: self._request(draft=True))
        viewport.changed.connect(self._pause.start)

    @property
    def current(self) -> Solution | None:
        """The solution, unless the document has moved on from it."""
        return self.solution if self.solution and self.solution.document.traces_like(self._session.document) else None

    @property
    def finished(self) -> bool:
        return self._lane.idle and not self._pause.isActive()

    def solver(self, snapshot: Document | None = None) -> Callable[[Progress], Solution]:
        """For another lane's job: solves a snapshot, by default of the document now, reusing what is on show."""
        return partial(Solution.of, snapshot or self._session.snapshot(), self.solution)

    def _reset(self) -> None:
        self._lane.clear()
        self.solution = self._newest = None
        self.overlay, self._asked = Overlay(), None

    def _settle(self) -> None:
        self._request(draft=True)
        if self._lane.idle:
            self._request(draft=False)

    def _request(self, draft: bool) -> None:
        session, view = self._session, self._session.document.view
        unmasked = session.unmasked_drawing
        if session.painting or not session.is_open or (unmasked and view.task != "field"):
            return
        # Without what only the canvas cares about, so that an opacity slider computes nothing.
        view = view.replace(layers=tuple(filter(view.opacity, COMPUTED)), opacities={})
        document, layered = session.snapshot(), bool(view.layers)
        selected = session.selection.keypoints if view.only_selected or view.opacity("walks") else ()
        request = Request(view, selected, self._viewport.visible(), self._viewport.zoom, draft)
        if self._asked:
            earlier, asked = self._asked
            same_curves = earlier.traces_like(document)
            same_view = asked._replace(draft=draft) == request and earlier.settings.bins == document.settings.bins
            same_layers = same_view and (draft or not asked.draft)
            if same_curves and (same_layers if layered else asked.view == view):
                return
            if earlier.masks["hole"] is not document.masks["hole"]:
                self._lane.clear()
        self._asked = document, request
        self._pause.stop()

        def work(progress: Progress) -> tuple[Solution, Overlay]:
            solution = self._newest = Solution.of(document, self._newest, portion(progress, 0, 0.5))
            return solution, render(solution, request, portion(progress, 0.5, 1)) if layered else Overlay()

        label = "Computing the field" if layered else "Finding outlines"
        needs = "drawing" if unmasked else ""
        self._lane.submit(Job(label, work, partial(self._show, draft and layered), not draft, needs=needs))

    def _show(self, refine: bool, result: tuple[Solution, Overlay]) -> None:
        solution, overlay = result
        is_new, self.solution, self.overlay = solution is not self.solution, solution, overlay
        self._session.adopt_detection(solution.document)
        if is_new:
            self._check_selection(solution)
            self.solved.emit()
        self.drawn.emit()
        if refine and self._lane.idle:
            if self._session.in_gesture:
                self._pause.start()
            else:
                self._request(draft=False)

    def _check_selection(self, solution: Solution) -> None:
        """Let go of what is no longer there, and follow a selected traced curve as it changes."""
        session = self._session
        keypoints, guide, control = session.selection
        if session.in_gesture or not self.current:
            return
        if guide and guide not in session.document.edits.guides:
            traced = [curve for curve in solution.completion.curves if solution.ends(curve) == guide.keypoints]
            guide, control = solution.as_guide(traced[0]) if traced else None, None
        present = set(solution.keypoints)
        session.select(Selection(tuple(keypoint for keypoint in keypoints if keypoint in present), guide, control))
