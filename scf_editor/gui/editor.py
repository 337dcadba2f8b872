"""Everything behind the widgets, put together."""

from PySide6.QtCore import QObject, Signal

from scf_editor.document import MaskName
from scf_editor.gui.backdrop import Backdrop
from scf_editor.gui.filling import Filling
from scf_editor.gui.jobs import Lane
from scf_editor.gui.live import Live
from scf_editor.gui.session import Session
from scf_editor.gui.tasks.edges import EdgesTask
from scf_editor.gui.tasks.groups import GroupTask
from scf_editor.gui.tasks.sketch import SketchTask
from scf_editor.gui.tasks.stimulus import StimulusTask
from scf_editor.gui.viewport import Viewport

LARGEST_BRUSH = 2000


class Lanes:
    """One for each kind of work, so that none waits for another."""

    def __init__(self, parent: QObject) -> None:
        self.live, self.fill, self.study, self.probe, self.display, self.autosave = (Lane(parent) for _ in range(6))
        self.edges, self.group, self.sketch, self.stimulus, self.training, self.ranking = (
            Lane(parent) for _ in range(6)
        )
        self.files, self.masks, self.loading, self.network = (Lane(parent, keeps_all=True) for _ in range(4))
        self.all: list[Lane] = list(vars(self).values())
        self.cancellable = [self.files, self.masks, self.study, self.network, self.training, self.fill]
        self.cancellable += [self.edges, self.group, self.sketch, self.ranking, self.stimulus]


class Editor(QObject):
    """
    Attributes
    ----------
    brush_size : its diameter in image pixels.
    target : the mask that the mask tools paint.
    split : where the before/after divider stands, as a share of the canvas's width; None for no divider.
    shows_masks : whether the masks are tinted over a fill too.
    shows_network_edges : whether the edges that EdgeConnect was given are drawn over its fill.
    peeking : whether the original is on show instead of the work.
    keeps_location : whether saved images say where the photo was taken. Each photo starts without.
    """

    options_changed = Signal()
    told = Signal(str)
    failed = Signal(str)
    tool_wanted = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.lanes = lanes = Lanes(self)
        self.session, self.viewport = Session(self), Viewport(self)
        self.session.opened.connect(self._opened)
        self.live = Live(self.session, self.viewport, lanes.live)
        self.filling = Filling(self.session, self.live, lanes.fill)
        self.backdrop = Backdrop(self.session, self.filling, self.viewport, lanes.display)
        self.edges = EdgesTask(self.session, self.viewport, lanes.edges)
        self.groups = GroupTask(self.session, self.viewport, lanes.group)
        self.sketch = SketchTask(self.session, self.viewport, lanes.sketch, lanes.training, lanes.ranking)
        self.stimulus = StimulusTask(self.session, self.viewport, lanes.stimulus)
        self.followers = self.edges, self.groups, self.sketch, self.stimulus
        for signal in (self.session.viewed, self.stimulus.changed):
            signal.connect(self._frame_page)
        self.brush_size, self.peeking, self.shows_masks, self.shows_network_edges = 24, False, False, False
        self.filling.applied.connect(lambda: self.set_options(target="hole", shows_masks=False))
        self.keeps_location = False
        self.target: MaskName = "hole"
        self.split: float | None = None
        for lane in lanes.all:
            lane.failed.connect(self.failed)
        self.live.solved.connect(self._explain_untraced)

    @property
    def idle(self) -> bool:
        return all(lane.idle for lane in self.lanes.all) and self.live.finished

    def set_options(self, **options: object) -> None:
        for name, value in options.items():
            setattr(self, name, value)
        self.options_changed.emit()

    def step_history(self, back: bool) -> None:
        """The step is named, since it may belong to a task that is out of sight."""
        history = self.session.history
        name = history.undoText() if back else history.redoText()
        history.undo() if back else history.redo()
        self.told.emit(f"{'Undid' if back else 'Redid'}: {name}")

    def resize_brush(self, larger: bool) -> None:
        size = self.brush_size + (1 if larger else -1) * max(round(self.brush_size / (5 if larger else 6)), 1)
        self.set_options(brush_size=min(max(size, 1), LARGEST_BRUSH))

    def toggle_split(self) -> None:
        """The divider starts in the middle of the hole."""
        columns = self.session.coverage["hole"].extent(self.viewport.shape)[1]
        middle = self.viewport.to_canvas(((columns.start + columns.stop - 1) / 2, 0))[0] / self.viewport.size[0]
        start = float(middle) if columns.stop and 0.05 < middle < 0.95 else 0.5
        self.set_options(split=None if self.split else start)

    def cancel_work(self) -> bool:
        """Stop the job that the status bar shows. False if there is none."""
        lane = next((lane for lane in self.lanes.cancellable if lane.current), None)
        if lane:
            lane.cancel()
        return lane is not None

    def close(self) -> None:
        self.session.history.blockSignals(True)  # it reports its own destruction as a change
        for lane in self.lanes.all:
            lane.clear()
        for lane in self.lanes.all:
            lane.close()
        self.filling.close()

    def _frame_page(self) -> None:
        """A stimulus has a size of its own."""
        document, bench = self.session.document, self.stimulus.result
        shape = (
            (bench.settings if bench else document.settings.bench).design.shape
            if self.stimulus.active
            else document.shape
        )
        if shape != self.viewport.shape:
            self.viewport.fit(shape)

    def _explain_untraced(self) -> None:
        for (first, second), reason in self.live.solution.untraced[-1:] if self.live.solution else ():
            self.told.emit(f"Keypoints {first + 1} and {second + 1} are linked, but have no curve: {reason}")

    def _opened(self) -> None:
        shape = self.session.document.shape
        for lane in (self.lanes.masks, self.lanes.study, self.lanes.probe):
            lane.clear()
        self.viewport.fit(shape)
        self.keeps_location = False
        self.set_options(brush_size=min(max(max(shape) // 25, 4), LARGEST_BRUSH), target="hole", split=None)
