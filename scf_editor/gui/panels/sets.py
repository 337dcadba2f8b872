"""The dialog in which a design's settings are crossed into a set."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from scf_editor.document import Document
from scf_editor.errors import InputError
from scf_editor.gui.panels.controls import check_box, column, label, made
from scf_editor.gui.panels.settings import Choice
from scf_editor.settings.document import BenchSettings
from scf_editor.settings.stimuli import setting_names
from scf_editor.stimuli.conditions import MAX_CONDITIONS, count_crossed
from scf_editor.wording import counted

_FACTORS = 5
_Choice = QDialogButtonBox.StandardButton


class SetDialog(QDialog):
    def __init__(self, parent: QWidget, document: Document) -> None:
        super().__init__(parent)
        self.setWindowTitle("Make a set")
        self._bench = bench = document.settings.bench
        fields = type(bench.design).model_fields
        varied = [name for name in setting_names(type(bench.design)) if name not in ("unit", "control")]
        self._names = {"": "No factor"} | {name: fields[name].title or name for name in varied}
        form, given = QFormLayout(), [*bench.factors.items()]
        self.factors: list[tuple[Choice, QLineEdit]] = []
        for name, text in given + [("", "")] * (_FACTORS - len(given)):
            choice, levels = Choice(self._names, lambda _: self._refresh()), made(QLineEdit, text, minimumWidth=260)
            choice.show_value(name)
            levels.textChanged.connect(self._refresh)
            form.addRow(choice, levels)
            self.factors.append((choice, levels))
        self.repeats = QSpinBox(minimum=1, maximum=MAX_CONDITIONS, value=bench.repeats)
        self.repeats.valueChanged.connect(self._refresh)
        form.addRow("Repeats", self.repeats)
        self.controls, self.svg = (
            check_box(BenchSettings, name, lambda _: self._refresh()) for name in ("controls", "svg")
        )
        self.controls.setChecked(bench.controls)
        self.svg.setChecked(bench.svg)
        self.count, self.buttons = label("", "note"), QDialogButtonBox(_Choice.Ok | _Choice.Cancel)
        self.count.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.count.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.buttons.button(_Choice.Ok).setText("Choose a folder…")
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        about = label("Every combination of the levels is drawn. All else stays as on the bench.", "note")
        self.setLayout(column(about, form, self.controls, self.svg, self.count, self.buttons))
        self._refresh()

    def bench(self) -> BenchSettings:
        chosen = [(name, levels.text()) for choice, levels in self.factors if (name := self._name(choice))]
        if len(dict(chosen)) < len(chosen):
            raise InputError("a factor is chosen twice")
        options = {"repeats": self.repeats.value(), "controls": self.controls.isChecked(), "svg": self.svg.isChecked()}
        return self._bench.replace(factors=dict(chosen), **options)

    def _name(self, choice: Choice) -> str:
        return list(self._names)[max(choice.currentIndex(), 0)]

    def _refresh(self) -> None:
        for choice, levels in self.factors:
            name = self._name(choice)
            levels.setEnabled(bool(name))
            levels.setPlaceholderText(
                f"Levels, with commas between; now {getattr(self._bench.design, name)}" if name else ""
            )
        try:
            bench = self.bench()
            count = count_crossed(bench.design, bench.factors, bench.repeats, bench.controls)
            self.count.setText(
                f"{counted(count, 'image')}, with a conditions table for PsychoPy and their predictions."
            )
        except InputError as error:
            count = 0
            self.count.setText(f"{str(error)[:1].upper()}{str(error)[1:]}.")
        self.buttons.button(_Choice.Ok).setEnabled(bool(count))
