"""The pieces that panels are made of."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import BaseModel
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QAction, QKeyEvent, QValidator, QWheelEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QDoubleSpinBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QSlider,
    QVBoxLayout,
    QWidget,
)

Made = TypeVar("Made")
Layout = TypeVar("Layout", bound=QLayout)
_STOPS = 1000


def made(kind: Callable[..., Made], *arguments: Any, **properties: Any) -> Made:
    """Qt's constructors take inherited properties too, which their type stubs leave out."""
    return kind(*arguments, **properties)


def label(text: str, style: str = "") -> QLabel:
    """`style` is "heading", "note" or "title". The text is never read as markup."""
    widget = QLabel(text, wordWrap=style == "note", textFormat=Qt.TextFormat.PlainText)
    widget.setObjectName(style)
    return widget


def button(action: QAction, primary: bool = False, text: str = "") -> QPushButton:
    """A button that mirrors an action. A click leaves the focus on the canvas, where Space pans."""
    widget = made(
        QPushButton, text or action.text(), checkable=action.isCheckable(), focusPolicy=Qt.FocusPolicy.TabFocus
    )
    widget.setObjectName("primary" if primary else "")

    def mirror() -> None:
        widget.setEnabled(action.isEnabled())
        widget.setChecked(action.isChecked())
        widget.setToolTip(action.toolTip())

    action.changed.connect(mirror)
    widget.clicked.connect(action.trigger)
    mirror()
    return widget


def row(*parts: QWidget | QLayout | None) -> QHBoxLayout:
    """None is a gap that stretches."""
    return _fill(QHBoxLayout(), parts)


def column(*parts: QWidget | QLayout | None) -> QVBoxLayout:
    return _fill(QVBoxLayout(), parts)


def _fill(layout: Any, parts: tuple[QWidget | QLayout | None, ...]) -> Any:
    for part in parts:
        if part is None:
            layout.addStretch()
        else:
            layout.addWidget(part) if isinstance(part, QWidget) else layout.addLayout(part)
    return layout


def scrolling(layout: QLayout) -> QScrollArea:
    """For a panel that may be taller than the screen."""
    content, area = QWidget(), QScrollArea(widgetResizable=True)
    content.setLayout(layout)
    area.setWidget(content)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setMinimumWidth(content.minimumSizeHint().width() + area.verticalScrollBar().sizeHint().width())
    return area


def flush(layout: Layout) -> Layout:
    """The layout without its margins."""
    layout.setContentsMargins(0, 0, 0, 0)
    return layout


def check_box(model: type[BaseModel], name: str, clicked: Callable[[bool], object]) -> QCheckBox:
    """For a setting, with the title and the help that it declares."""
    box = made(QCheckBox, model.model_fields[name].title or name, focusPolicy=Qt.FocusPolicy.TabFocus)
    box.setToolTip(model.model_fields[name].description or "")
    box.clicked.connect(clicked)
    return box


class Slider(QSlider):
    """The wheel scrolls the panel, and never changes a value in passing."""

    def __init__(self, maximum: int) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setRange(0, maximum)
        self.setSingleStep(max(maximum // 100, 1))
        self.setPageStep(max(maximum // 10, 1))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class NumberBox(QDoubleSpinBox):
    """Shows only the digits that a value has. It takes a decimal point or a decimal comma."""

    def __init__(self, low: float, high: float, unit: str = "") -> None:
        super().__init__(decimals=40, minimum=low, maximum=high, suffix=f" {unit}".rstrip())
        self.setKeyboardTracking(False)
        self.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
        self.setStepType(QDoubleSpinBox.StepType.AdaptiveDecimalStepType)
        self.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        super().keyPressEvent(event)
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.clearFocus()  # so that letters are shortcuts again

    def textFromValue(self, value: float) -> str:
        return f"{value:.10g}"

    def valueFromText(self, text: str) -> float:
        return typed_number(text.removesuffix(self.suffix()))

    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        in_range = self.minimum() <= self.valueFromText(text) <= self.maximum()
        return QValidator.State.Acceptable if in_range else QValidator.State.Intermediate, text, position

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


def typed_number(text: str) -> float:
    """NaN if it is none."""
    try:
        return float(text.replace(",", ".").replace("−", "-").rstrip("° "))
    except ValueError:
        return math.nan


class Scale(QWidget):
    """A slider over a value's usual range, and a box in which any allowed value can be typed."""

    moved = Signal(float)
    settled = Signal()

    def __init__(self, title: str, box: NumberBox, usual: tuple[float, float], log: bool, digits: int = 3) -> None:
        super().__init__()
        self._forward: Callable[[float], float] = math.log if log else float
        self._back: Callable[[float], float] = math.exp if log else float
        self._low, self._high = (self._forward(end) for end in usual)
        self._digits, self.box, self.slider, self.title = digits, box, Slider(_STOPS), label(title)
        self.slider.setAccessibleName(title)
        box.setAccessibleName(title)
        self.slider.valueChanged.connect(self._slid)
        self.slider.sliderReleased.connect(self.settled)
        box.valueChanged.connect(self._typed)

    def show_value(self, value: float) -> None:
        with QSignalBlocker(self.box), QSignalBlocker(self.slider):
            if value != self.box.value():
                self.box.setValue(value)
            if not self.slider.isSliderDown():
                share = (self._forward(value) - self._low) / (self._high - self._low)
                self.slider.setValue(round(share * _STOPS))

    def _slid(self, stop: int) -> None:
        self.moved.emit(float(f"{self._back(self._low + stop / _STOPS * (self._high - self._low)):.{self._digits}g}"))
        if not self.slider.isSliderDown():
            self.settled.emit()

    def _typed(self, value: float) -> None:
        self.moved.emit(value)
        self.settled.emit()
