"""The first view: paint, Fill, save."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QPushButton, QWidget

from scf_editor.gui.editor import Editor
from scf_editor.gui.panels.controls import SettingScale, button, check_box, column, flush, label, made, row, scrolling
from scf_editor.settings import DocumentSettings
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
    sensitivity = SettingScale(session, "sensitivity", (0, 1), digits=2)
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
        self.feather = SettingScale(editor.session, "feather", (0, 50), digits=2)
        layout = column(
            self._advice,
            self._fill,
            self._apply,
            row(button(actions["vary"]), button(actions["discard"], text="Discard")),
            row(button(actions["split"]), self.peek),
            button(actions["save_image"]),
            label("Mask", "heading"),
            row(*(button(actions[name]) for name in ("grow", "shrink", "invert", "clear"))),
            self.feather,
            label("Outlines", "heading"),
            self._outlines,
            *detection_controls(editor),
            button(actions["Outlines"], text="Draw or bend outlines"),
            None,
        )
        self.setLayout(flush(column(scrolling(layout))))
        for signal in (editor.session.settled, editor.live.solved, editor.filling.changed, editor.backdrop.changed):
            signal.connect(self._refresh)

    def _refresh(self) -> None:
        editor = self._editor
        filling, painted = editor.filling.wanted, editor.session.coverage["hole"].any()
        self._fill.setVisible(not filling)
        self._apply.setVisible(filling)
        self.peek.setEnabled(editor.backdrop.retouched)
        if filling:
            advice = "Apply it to go on to the next spot. If a ghost of the object’s edge remains, grow the mask."
        elif painted:
            advice = "Press Fill once the mask covers all of it, its shadow and its soft edge too."
        else:
            advice = "Paint over the next thing that should go, or save the image." if editor.backdrop.retouched else ""
        self._advice.setText(advice or "Paint over whatever should go, then press Fill.")
        count = len(editor.live.solution.curves) if editor.live.solution else 0
        followed = f"The fill follows {counted(count, 'outline')}." if count else "No outline crosses the mask."
        self._outlines.setText(followed if painted else "Outlines that run under the mask are carried across it.")
