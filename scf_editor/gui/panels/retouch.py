"""The first view: paint, Fill, save."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QPushButton, QWidget

from scf_editor.gui.editor import Editor
from scf_editor.gui.panels.controls import button, check_box, column, flush, label, made, row, scrolling
from scf_editor.gui.panels.settings import Setting, SettingScale
from scf_editor.settings.document import DocumentSettings
from scf_editor.wording import counted


def detection_controls(editor: Editor) -> list[QWidget]:
    session = editor.session

    def switch(on: bool) -> None:
        session.adjust("Find outlines" if on else "Stop finding outlines", detect=on)
        session.commit()

    def refresh() -> None:
        box.setChecked(session.document.settings.detect)
        sensitivity.setEnabled(session.document.settings.detect)

    box: QCheckBox = check_box(DocumentSettings, "detect", switch)
    sensitivity = SettingScale(Setting(session, "sensitivity"), digits=2)
    session.changed.connect(refresh)
    return [box, sensitivity]


class RetouchPanel(QWidget):
    def __init__(self, editor: Editor, actions: dict[str, QAction]) -> None:
        super().__init__()
        self._editor = editor
        self._fill, self._apply = button(actions["fill"], primary=True), button(actions["apply"], primary=True)
        self._advice, self._outlines = label("", "note"), label("", "note")
        self._advice.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._advice.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        self.peek = made(QPushButton, "Hold for original", focusPolicy=Qt.FocusPolicy.TabFocus, toolTip="Or hold \\")
        self.peek.pressed.connect(lambda: editor.set_options(peeking=True))
        self.peek.released.connect(lambda: editor.set_options(peeking=False))
        self.feather = SettingScale(Setting(editor.session, "feather"), (0, 50), digits=2)
        self._filler = label("", "note")
        self._for_edgeconnect = [button(actions[name]) for name in ("network_edges", "edge_generator", "guessed")]
        layout = column(
            self._advice,
            self._fill,
            self._apply,
            row(button(actions["vary"]), button(actions["discard"], text="Discard")),
            row(button(actions["split"]), self.peek),
            button(actions["save_image"]),
            row(button(actions["export_fill"], text="Fill alone…"), button(actions["export_layers"], text="Layers…")),
            label("Mask", "heading"),
            row(*(button(actions[name]) for name in ("grow", "shrink", "invert", "clear"))),
            button(actions["masks"], text="Show mask over the fill"),
            self.feather,
            label("Outlines", "heading"),
            self._outlines,
            *detection_controls(editor),
            button(actions["Outlines"], text="Draw or bend outlines"),
            label("Fill with", "heading"),
            self._filler,
            row(button(actions["network"], text="A network…"), button(actions["patches"], text="Patches")),
            *self._for_edgeconnect,
            None,
        )
        self.setLayout(flush(column(scrolling(layout))))
        for signal in (editor.session.settled, editor.live.solved, editor.options_changed, editor.backdrop.changed):
            signal.connect(self._refresh)

    def _refresh(self) -> None:
        editor = self._editor
        filling, painted = editor.filling, editor.session.coverage["hole"].any()
        self._fill.setVisible(not filling.wanted)
        self._apply.setVisible(filling.wanted)
        self._apply.setText("Applying…" if filling.applying else "Apply")
        self.peek.setEnabled(editor.backdrop.retouched)
        self._advice.setText(self._next_step(painted))
        network = filling.filler.network
        self._filler.setText(
            ", ".join(path.name for path in network.files.values()) if network else "Patches of the photo itself."
        )
        edges, generator, guessed = self._for_edgeconnect
        edges.setVisible(filling.filler.takes_edges)
        generator.setVisible(filling.filler.takes_edges and not filling.filler.can_guess)
        guessed.setVisible(filling.filler.can_guess)
        if not painted:
            self._outlines.setText("Outlines that run under the mask are carried across it.")
        elif solution := editor.live.current:
            followed = f"The fill follows {counted(len(solution.curves), 'outline')}."
            self._outlines.setText(followed if solution.curves else "No outline crosses the mask.")
        else:
            self._outlines.setText("Looking for outlines…")

    def _next_step(self, painted: bool) -> str:
        editor = self._editor
        if editor.target != "hole":
            place = "the only places that the fill may" if editor.target == "allow" else "whatever the fill must not"
            return f"Paint {place} copy from. Set Mark back to remove more."
        if editor.filling.applying:
            return "It is applied once it is there at full resolution. You can paint the next spot meanwhile."
        if editor.filling.wanted and editor.filling.proposal:
            return "Apply it to go on to the next spot. If a ghost of the object’s edge remains, grow the mask."
        if editor.filling.wanted:
            return "Filling…" if editor.lanes.fill.current or not editor.live.current else "Change the masks to retry."
        if painted:
            return "Press Fill once the mask covers all of it, its shadow and its soft edge too."
        if editor.backdrop.retouched:
            return "Paint over the next thing that should go, or save the image."
        return "Paint over whatever should go, then press Fill."
