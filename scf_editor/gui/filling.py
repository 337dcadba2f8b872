"""The fill on show: a preview that follows every edit, then the same at full resolution."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal

from scf_editor import pipeline
from scf_editor.document import Document
from scf_editor.geometry import Grid
from scf_editor.gui.jobs import Job, Lane
from scf_editor.gui.live import Live
from scf_editor.gui.overlay import Raster
from scf_editor.gui.pyramids import Pyramid, retouches
from scf_editor.gui.session import Session
from scf_editor.gui.solution import Solution
from scf_editor.inpainting.preview import preview_step
from scf_editor.masks import Window, changed_windows, window_of
from scf_editor.neural.network import Kind, Network
from scf_editor.progress import Progress, portion


class Filler(NamedTuple):
    """What fills: patches, or a network, under our curves or under the edges that it has `guessed`."""

    network: Network | None = None
    guessed: bool = False

    @property
    def takes_edges(self) -> bool:
        return self.network is not None and self.network.kind is Kind.INPAINTING

    @property
    def can_guess(self) -> bool:
        return self.network is not None and self.network.guesses_edges

    def image(self, document: Document, solution: Solution, preview: bool, progress: Progress) -> np.ndarray:
        arguments = document.image, document.masks["hole"], solution.curves, document.settings, document.sample_area()
        return pipeline.fill(*arguments, preview, progress, network=self.network, guessed=self.guessed)

    def edges(self, document: Document, solution: Solution, progress: Progress) -> Raster | None:
        """Those that EdgeConnect is given: white round the hole, and in it green if ours or blue if guessed."""
        if not self.takes_edges:
            return None
        hole, guesser = document.masks["hole"], self.network if self.guessed else None
        edges = pipeline.network_edges(document.image, hole, solution.curves, document.settings, guesser, progress)
        rows, columns = window = window_of(edges)
        inks = np.array([0, 0xFFFFFFFF, 0xFF4080FF if self.guessed else 0xFF30E060], np.uint32)
        pixels = inks[edges[window] * (np.uint8(1) + hole[window])]
        return (
            Raster("edges", Grid(len(pixels), pixels.shape[1], columns.start, rows.start), pixels)
            if pixels.size
            else None
        )


class Proposal(NamedTuple):
    """A fill of a snapshot. `filled` is where it changed the image, or None while it is only a preview."""

    document: Document
    filler: Filler
    image: np.ndarray
    retouches: Sequence[Pyramid]
    filled: list[Window] | None
    edges: Raster | None


class Filling(QObject):
    changed = Signal()
    applied = Signal()

    def __init__(self, session: Session, live: Live, lane: Lane) -> None:
        super().__init__(session)
        self._session, self._live, self._lane = session, live, lane
        self.proposal: Proposal | None = None
        self.filler = Filler()
        self._asked: tuple[Document, bool] | None = None
        self._to_apply: Document | None = None
        session.opened.connect(self._drop)
        lane.failed.connect(self._give_up)
        for signal in (session.changed, session.settled, live.solved):
            signal.connect(self._follow)

    @property
    def wanted(self) -> bool:
        return self._session.document.settings.filling and self._session.coverage["hole"].any()

    @property
    def final(self) -> Proposal | None:
        """The full-resolution fill of the document as it stands."""
        proposal = self.proposal
        ready = proposal and proposal.filled is not None and proposal.document.fills_like(self._session.document)
        return proposal if proposal and ready and proposal.filler == self.filler else None

    def use_network(self, network: Network | None, guessed: bool = False) -> None:
        old, self.filler = self.filler.network, Filler(network, guessed)
        self._lane.clear()
        self._asked = self._to_apply = None
        if old and old is not network:
            old.close()
        self._follow()
        self.changed.emit()

    def close(self) -> None:
        if self.filler.network:
            self.filler.network.close()

    def start(self) -> None:
        self._session.adjust("Fill", filling=True)
        self._session.commit()

    def discard(self) -> None:
        with self._session.step():
            self._session.adjust("Discard fill", filling=False)

    def vary(self) -> None:
        self._session.adjust("Another variation", seed=(self._session.document.settings.seed + 1) % 2**32)
        self._session.commit()

    @property
    def applying(self) -> bool:
        return self._to_apply is not None

    def apply(self) -> None:
        """Keep the fill as soon as it is there at full resolution. The next hole can be painted meanwhile."""
        self._to_apply = document = self._to_apply or self._session.snapshot()
        if final := self.final:
            self._show(final)
        elif not (self._asked and self._asked[0].fills_like(document) and not self._asked[1] and self._lane.current):
            self._submit(document, preview=False)
        self.changed.emit()

    def _drop(self) -> None:
        self._lane.clear()
        self.proposal, self._asked, self._to_apply = None, None, None
        self.changed.emit()

    def _give_up(self) -> None:
        """Until the next change. A step in the history would be pushed again by every undo of it."""
        self.proposal, self._to_apply = None, None
        self._asked = self._asked and (self._asked[0], False)
        self.changed.emit()

    def _follow(self) -> None:
        session = self._session
        if not self.wanted:
            if self._asked or self.proposal:
                self._drop()
            return
        if waiting := self._to_apply:
            now = session.document
            if waiting.image is now.image and (waiting.edits, waiting.settings) == (now.edits, now.settings):
                return
            self._to_apply = None
            self.changed.emit()
        # In a drag the curves are always a step behind, and a preview of that step is better than none.
        solution = self._live.solution if session.in_gesture else self._live.current
        if session.painting or not solution or solution.document.masks["hole"] is not session.document.masks["hole"]:
            return
        document = session.snapshot()
        if not document.traces_like(solution.document):
            document = solution.document
        if not self._asked or not self._asked[0].fills_like(document):
            self._submit(document, preview=True)
        elif self._asked[1] and self._lane.idle and not session.in_gesture and not self.final:
            self._submit(document, preview=False)

    def _submit(self, document: Document, preview: bool) -> None:
        solve, filler = self._live.solver(document), self.filler

        def work(progress: Progress) -> Proposal:
            solution = solve(portion(progress, 0, 0))
            rough = preview and preview_step(document.masks["hole"]) > 1
            image = filler.image(document, solution, rough, progress)
            filled = None if rough else changed_windows(document.image, image)
            edges = None if rough else filler.edges(document, solution, portion(progress, 1, 1))
            return Proposal(document, filler, image, retouches(document.original, image, progress), filled, edges)

        self._asked = document, preview
        yields = not preview and not filler.network  # a cancel would end the network's process, which is slow to start
        label = "Filling" if preview else "Filling at full resolution"
        self._lane.submit(Job(label, work, self._show, yields=yields, stopped=self.discard))

    def _show(self, proposal: Proposal) -> None:
        self.proposal = proposal
        self.changed.emit()
        if self._to_apply and proposal.filled is not None and self._to_apply.fills_like(proposal.document):
            self._to_apply = None
            self._session.apply_fill(proposal.image, proposal.filled, proposal.document.masks["hole"])
            self.applied.emit()
        else:
            self._follow()
