"""The view for those who want to see why a completion came out as it did."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from scf_editor.fields.gaps import walk_for
from scf_editor.gui.editor import Editor
from scf_editor.gui.panels.controls import button, column, flush, label, row, scrolling
from scf_editor.gui.panels.layers import LayersPanel
from scf_editor.gui.panels.probe import Probe
from scf_editor.gui.panels.retouch import detection_controls
from scf_editor.gui.panels.settings import Setting, SettingScale, SettingSwitch


class FieldPanel(QWidget):
    def __init__(self, editor: Editor, actions: dict[str, QAction]) -> None:
        super().__init__()
        self._editor = editor
        self.sigma = SettingScale(Setting(editor.session, "sigma"), (0.005, 1), lambda: self._walk()[0], log=True)
        self.tau = SettingScale(Setting(editor.session, "tau"), (2, 5000), lambda: self._walk()[1], log=True)
        self.layers, self.probe = LayersPanel(editor), Probe(editor)
        layout = column(
            self.sigma,
            self.tau,
            row(button(actions["sheet"]), button(actions["schemes"])),
            button(actions["fit_sigma"]),
            label("Keypoints", "heading"),
            *detection_controls(editor),
            SettingSwitch(Setting(editor.session, "as_drawing")),
            row(*(button(actions[name]) for name in ("source", "sink", "either", "delete"))),
            row(button(actions["link"]), button(actions["forbid"], text="Forbid"), button(actions["next"])),
            button(actions["tables"]),
            label("Layers", "heading"),
            self.layers,
            SettingScale(Setting(editor.session, "bins"), (8, 72)),
            None,
        )
        layout.setSpacing(5)
        reading = row(self.probe)
        reading.setContentsMargins(10, 0, 10, 0)
        self.setLayout(flush(column(scrolling(layout), reading)))
        for signal in (editor.live.solved, editor.session.selected):
            signal.connect(self.sigma.refresh)
            signal.connect(self.tau.refresh)

    def _walk(self) -> tuple[float, float]:
        """That of the selected keypoints' hole, or of the hole with most keypoints."""
        session, solution = self._editor.session, self._editor.live.solution
        if solution and (cluster := solution.main_cluster(session.selection.keypoints)):
            return cluster.sigma, cluster.tau
        return walk_for(max(session.document.shape) / 4, session.document.settings)
