"""The bench for designing a stimulus."""

import re
from typing import Any, cast

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QVBoxLayout, QWidget

from scf_editor.errors import InputError
from scf_editor.gui.editor import Editor
from scf_editor.gui.panels.controls import button, column, flush, label, row, scrolling
from scf_editor.gui.panels.outcome import Outcome
from scf_editor.gui.panels.settings import Choice, Layers, Setting, SettingScale, control_for
from scf_editor.gui.tasks.stimulus import OF_THE_IMAGE, Bench
from scf_editor.settings.display import Display
from scf_editor.settings.stimuli import DESIGNS, AnyDesign, design_from, setting_names
from scf_editor.settings.stimuli_base import InkDesign
from scf_editor.wording import counted

_LAYERS = {
    "field": (
        "Completion field",
        "Logarithmic, or linear among many elements. Under one σ and τ, one colour is one value",
    ),
    "curves": ("Completed contours", "Of the pairs that the model chooses"),
    "keypoints": ("Keypoints", "From the design’s exact geometry"),
    "saliency": ("Closure saliency", "A ring is thicker where more closed walks pass through an element"),
}
_FIGURES = {
    "rival_strength": "That is along rows; along columns it is {:.3g}.",
    "found_share": "The best chain is {:.0%} target.",
    "density_auc": "Density cue: AUC {:.2f}, where 0.5 is none.",
}


class _DesignSetting(Setting):
    """Its control may outlive the design's kind by a moment. A length is in the design's unit."""

    def __init__(self, editor: Editor, name: str) -> None:
        super().__init__(editor.session, f"bench.design.{name}")
        self._editor, bench = editor, editor.session.document.settings.bench
        if self.extra.get("length") and bench.design.unit == "deg":
            scale = bench.display.pixels_per_degree or 1
            self.extra = {"unit": "°", "wide": True, "usual": [end / scale for end in self.extra["usual"]]}

    @property
    def value(self) -> Any:
        return getattr(self.session.document.settings.bench.design, self.name, self.field.default)

    def set(self, value: Any) -> None:
        bench = self.session.document.settings.bench
        # Contrast and ink luminance are two ways to say one thing.
        other = (
            {"ink": {"contrast": -1}, "contrast": {"ink": None}}.get(self.name) if "ink" in dict(bench.design) else None
        )
        try:
            if self.name == "unit":
                design = bench.design.in_unit(value, bench.display)
            else:
                design = bench.design.replace(**{self.name: value}, **cast(dict[str, Any], other or {}))
        except InputError as error:
            self._editor.failed.emit(_titled(str(error), bench.design))
        else:
            self.session.choose(self.step, "bench.design", design)


class StimulusPanel(QWidget):
    def __init__(self, editor: Editor, actions: dict[str, QAction]) -> None:
        super().__init__()
        session, self._editor = editor.session, editor
        self.kind = Choice({kind: kind.replace("_", " ").capitalize() for kind in DESIGNS}, self._use_kind)
        self.about, self.drawing = label("", "note"), button(actions["import_drawing"])
        self.controls: dict[str, QWidget] = {}
        self._tried: dict[str, AnyDesign] = {}
        session.opened.connect(self._tried.clear)
        self._built_for: tuple[object, ...] = ()
        self._form, self._place = QWidget(), flush(QVBoxLayout())
        self._place.addWidget(self._form)
        self.sigma = SettingScale(Setting(session, "bench.sigma"), (0.005, 1), lambda: self._walk()[0], log=True)
        self.tau = SettingScale(Setting(session, "bench.tau"), (2, 5000), lambda: self._walk()[1], log=True)
        self.screen_controls = {
            name: control_for(Setting(session, f"bench.display.{name}")) for name in Display.model_fields
        }
        self.layers, self.outcome = (
            Layers(session, "predictions", _LAYERS),
            Outcome(
                editor.stimulus, _summary, 3, lambda problem: _titled(problem, session.document.settings.bench.design)
            ),
        )
        layout = column(
            self.kind,
            self.about,
            self.drawing,
            self._place,
            label("Display profile", "heading"),
            *self.screen_controls.values(),
            row(button(actions["load_display"], text="Load…"), button(actions["save_display"], text="Save…")),
            label("The prediction’s walk", "heading"),
            self.sigma,
            self.tau,
            None,
        )
        layout.setSpacing(4)
        saving = [
            button(actions[name], text=text)
            for name, text in (
                ("export_stimulus", "Save image…"),
                ("make_set", "Make a set…"),
                ("table_set", "From a table…"),
            )
        ]
        foot = column(self.layers, self.outcome, row(*saving), button(actions["open_stimulus"]))
        foot.setContentsMargins(10, 0, 10, 8)
        self._rebuild()
        self.setLayout(flush(column(scrolling(layout), foot)))
        session.settled.connect(self._rebuild)
        for scale in (self.sigma, self.tau):
            editor.stimulus.changed.connect(scale.refresh)

    def _walk(self) -> tuple[float, float]:
        bench = self._editor.stimulus.result
        return (bench.stimulus.sigma, bench.stimulus.tau) if bench else (0.1, 70)

    def _use_kind(self, kind: str) -> None:
        """A kind that was tried before comes back as it was left."""
        session = self._editor.session
        bench = session.document.settings.bench
        self._tried[bench.design.kind] = bench.design
        kept = {name: getattr(bench.design, name) for name in OF_THE_IMAGE}
        try:
            earlier = self._tried.get(kind)
            design = (
                earlier.in_unit(kept["unit"], bench.display).replace(**kept)
                if earlier
                else design_from(kind, kept, bench.display)
            )
        except InputError:  # degrees, whose display profile has since been cleared
            design = design_from(kind, kept | {"unit": "px"})
        if kind != bench.design.kind:
            with session.step():
                session.choose("Choose stimulus", "bench", bench.replace(design=design, factors={}))

    def _rebuild(self) -> None:
        document = self._editor.session.document
        design, display = document.settings.bench.design, document.settings.bench.display
        self.kind.show_value(design.kind)
        self.drawing.setVisible(design.needs_drawing)
        strokes = counted(len(document.drawing.strokes), "stroke") if document.drawing else ""
        self.drawing.setText(f"Drawing of {strokes}; choose another…" if strokes else "Choose a drawing…")
        if self._built_for == (
            purpose := (design.kind, design.unit, design.unit == "deg" and display.pixels_per_degree)
        ):
            return
        self._built_for = purpose
        self.about.setText(type(design).__doc__ or "")
        self.controls = {name: control_for(_DesignSetting(self._editor, name)) for name in setting_names(type(design))}
        own = [name for name in self.controls if name not in InkDesign.model_fields]
        own.sort(key=lambda name: name not in type(design).__annotations__)  # the kind's own, then its family's
        names = ["control", *own, "rotation", "seed", "contrast", "ink"]
        parts = [*(self.controls[name] for name in names if name in self.controls), label("Image", "heading")]
        old, self._form = self._form, QWidget()
        self._form.setLayout(form := flush(column(*parts, *(self.controls[name] for name in OF_THE_IMAGE))))
        form.setSpacing(4)
        self._place.replaceWidget(old, self._form)
        old.hide()
        old.deleteLater()


def _summary(bench: Bench) -> str:
    stimulus, figures = bench.stimulus, bench.figures
    first = f"Strength {figures['strength']:.3g}, under σ {stimulus.sigma:g} and τ {stimulus.tau:g}."
    rest = [wording.format(figures[name]) for name, wording in _FIGURES.items() if name in figures]
    return " ".join([first, *rest, *([f"Note: {stimulus.warning}."] if stimulus.warning else [])])


def _titled(message: str, design: AnyDesign) -> str:
    """With settings called as the panel calls them."""
    fields = type(design).model_fields | Display.model_fields
    return re.sub(
        r"\w+_\w+", lambda name: str(fields[name[0]].title if name[0] in fields else name[0]).lower(), message
    )
