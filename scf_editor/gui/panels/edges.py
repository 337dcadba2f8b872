"""The view for finding edges in noise."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from scf_editor.gui.editor import Editor
from scf_editor.gui.panels.controls import button, column, flush, label, row, scrolling
from scf_editor.gui.panels.outcome import Outcome
from scf_editor.gui.panels.settings import Layers, Setting, SettingScale, SettingSwitch
from scf_editor.gui.tasks.edges import Edges
from scf_editor.wording import counted

_STAGES = {
    "downscaled": ("1  Downscaled picture", "Averaging pixels takes out some of the noise"),
    "operators": ("2  Logical/linear operators", "Brightness is the chance of an edge, and hue its direction"),
    "strengthened": (
        "3  Strengthened by the field",
        "The same, after weak edges that continue strong ones have gained",
    ),
    "fragments": ("4  Traced fragments", "Each in a colour of its own"),
    "keypoints": ("5  Keypoints", "The ends that tracing left open"),
    "completions": ("6  Completions", "The stretches that the field added across gaps, in orange"),
    "curves": ("7  Curves", "The result"),
}


class EdgesPanel(QWidget):
    def __init__(self, editor: Editor, actions: dict[str, QAction]) -> None:
        super().__init__()
        session, edges = editor.session, editor.edges
        self._session = session
        self.sensitivity = SettingScale(Setting(session, "edges.sensitivity"), digits=2)
        self.noise = SettingScale(
            Setting(session, "edges.noise"), automatic=lambda: edges.result.stages.evidence.noise if edges.result else 0
        )
        self.downscale = SettingScale(
            Setting(session, "edges.downscale"),
            automatic=lambda: edges.result.stages.evidence.grid.step if edges.result else 1,
        )
        self.outcome, self.stages = Outcome(edges, self._summary, 3), Layers(session, "stages", _STAGES, columns=1)
        layout = column(
            self.outcome,
            self.sensitivity,
            SettingSwitch(Setting(session, "edges.completion")),
            self.noise,
            self.downscale,
            label("Stages", "heading"),
            self.stages,
            label("Use the curves", "heading"),
            row(button(actions["edit_edges"], text="Edit"), button(actions["group_curves"], text="Group")),
            button(actions["export_edges"]),
            None,
        )
        self.setLayout(flush(column(scrolling(layout))))
        for scale in (self.noise, self.downscale):
            edges.changed.connect(scale.refresh)
        for signal in (session.viewed, session.settled):
            signal.connect(self.outcome.refresh)

    def _summary(self, edges: Edges) -> str:
        stages, document = edges.stages, self._session.document
        text = f"{counted(len(stages.curves), 'curve')}."
        if document.edits.guides and "curves" not in document.view.stages:
            return f"Your outlines stay as they are. The settings act on stage 7, which is hidden and has {text}"
        if stages.completions:
            text += (
                f" {counted(len(stages.completions), 'gap')} closed, with σ {stages.sigma:.3g} and τ {stages.tau:.3g}."
            )
        return text
