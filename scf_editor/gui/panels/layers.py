"""Which layers are shown, and on what scale."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QGridLayout, QWidget

from scf_editor.fields.summary import FIELDS
from scf_editor.gui.editor import Editor
from scf_editor.gui.panels.controls import NumberBox, Slider, check_box, column, flush, made, row
from scf_editor.settings.document import LayerName, ViewSettings

LAYERS: dict[LayerName, tuple[str, str]] = {
    "keypoints": ("Keypoints", "Rings were detected, discs placed by hand. Green is a source, blue a sink."),
    "curves": ("Curves", "Blue ones are traced, and dashed if doubtful. Yellow ones were shaped by hand."),
    "arrows": ("Best direction θ*: arrows", "The likeliest heading of the lowest field in this list that is on."),
    "hue": ("Best direction θ*: hue", "The same as a colour."),
    "source": ("Source field", "Where walks from the sources go."),
    "sink": ("Sink field", "Where walks into the sinks come from."),
    "completion": ("Completion field", "Where walks from one keypoint to another pass."),
    "walks": ("Random walks", "Samples from the selected keypoints, or from every source."),
    "fragments": ("Fragments", "The visible contours that lead to the keypoints."),
    "edges": ("Edges", "Colour and texture gradients, measured outside the mask."),
    "mask": ("Mask", "The hole, and the areas that the fill may or may not copy from."),
}


class LayersPanel(QWidget):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor, session = editor, editor.session
        self.boxes = {name: made(QCheckBox, title, toolTip=tip) for name, (title, tip) in LAYERS.items()}
        self.sliders = {name: Slider(100) for name in LAYERS}
        grid = made(QGridLayout, verticalSpacing=1)
        for line, (name, box) in enumerate(self.boxes.items()):
            box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            box.clicked.connect(partial(self._switch, name))
            self.sliders[name].valueChanged.connect(partial(self._fade, name))
            self.sliders[name].setToolTip("Opacity")
            grid.addWidget(box, line, 0)
            grid.addWidget(self.sliders[name], line, 1)
        self.log = check_box(ViewSettings, "log", lambda on: session.show(log=on))
        self.lock = check_box(ViewSettings, "tops", self._lock)
        self.top = NumberBox(1e-30, 1e6)
        self.top.setToolTip("The value at the top of the lowest colour bar")
        self.top.valueChanged.connect(self._type_top)
        self.only = check_box(ViewSettings, "only_selected", lambda on: session.show(only_selected=on))
        self.slice, self.heading = check_box(ViewSettings, "orientation", self._slice), Slider(1)
        self.heading.valueChanged.connect(lambda: self._slice(True))
        self.setLayout(
            flush(column(grid, row(self.log, self.only), row(self.lock, self.top), row(self.slice, self.heading)))
        )
        session.viewed.connect(self._refresh)
        session.settled.connect(self._refresh)
        editor.live.drawn.connect(self._show_top)

    def _switch(self, name: LayerName, _checked: bool = False) -> None:
        self._editor.session.show(layers=tuple(name for name, box in self.boxes.items() if box.isChecked()))

    def _fade(self, name: LayerName, percent: int) -> None:
        self._editor.session.show(opacities=self._editor.session.document.view.opacities | {name: percent / 100})

    def _lock(self, on: bool) -> None:
        shown = self._editor.live.overlay.tops
        rounded = {name: float(f"{max(tops):.2g}") for name, tops in shown.items() if max(tops)}
        self._editor.session.show(tops=rounded if on else None)

    def _lowest_field(self) -> LayerName:
        return next((name for name in FIELDS[::-1] if name in self._editor.session.document.view.layers), "completion")

    def _type_top(self, value: float) -> None:
        self._editor.session.show(tops=(self._editor.session.document.view.tops or {}) | {self._lowest_field(): value})

    def _show_top(self) -> None:
        name, editor = self._lowest_field(), self._editor
        following = max((max(tops) for field, tops in editor.live.overlay.tops.items() if field == name), default=0)
        if not self.top.hasFocus():
            with QSignalBlocker(self.top):
                self.top.setValue((editor.session.document.view.tops or {}).get(name, float(f"{following:.2g}") or 1))

    def _slice(self, on: bool) -> None:
        bins = self._editor.session.document.settings.bins
        self._editor.session.show(orientation=self.heading.value() * 360 / bins if on else None)

    def _refresh(self) -> None:
        view, bins = self._editor.session.document.view, self._editor.session.document.settings.bins
        for name, box in self.boxes.items():
            box.setChecked(name in view.layers)
            with QSignalBlocker(slider := self.sliders[name]):
                slider.setValue(round(100 * view.opacities.get(name, 1)))
                slider.setEnabled(name in view.layers)
        self.log.setChecked(view.log)
        self.lock.setChecked(view.tops is not None)
        self.only.setChecked(view.only_selected)
        self.slice.setChecked(view.orientation is not None)
        with QSignalBlocker(self.heading):
            self.heading.setMaximum(bins - 1)
            if view.orientation is not None:
                self.heading.setValue(round(view.orientation * bins / 360) % bins)
