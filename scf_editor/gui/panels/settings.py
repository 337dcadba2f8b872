"""Controls for a document's settings, made from what each declares. A setting is named by a path, as "edges.noise"."""

from collections.abc import Callable
from types import NoneType
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent, QWheelEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QWidget

from scf_editor.gui.panels.controls import NumberBox, Scale, flush, label, made, row
from scf_editor.gui.session import Session


class Setting:
    """One setting of the open document."""

    def __init__(self, session: Session, path: str) -> None:
        self.session, self.path = session, path
        owner, _, self.name = path.rpartition(".")
        record = session.document.settings.at(owner) if owner else session.document.settings
        self.field: FieldInfo = type(record).model_fields[self.name]
        self.title, self.help = self.field.title or self.name, " ".join((self.field.description or "").split())
        extra = self.field.json_schema_extra
        self.extra: dict[str, Any] = extra if isinstance(extra, dict) else {}
        self.step = f"Set {self.title.lower()}"

    @property
    def value(self) -> Any:
        return self.session.document.settings.at(self.path)

    def set(self, value: Any) -> None:
        self.session.choose(self.step, self.path, value)

    def commit(self, value: Any) -> None:
        self.set(value)
        self.session.commit()

    def limit(self, name: str, otherwise: float) -> float:
        return next((getattr(rule, name) for rule in self.field.metadata if hasattr(rule, name)), otherwise)

    @property
    def types(self) -> tuple[Any, ...]:
        return get_args(self.field.annotation) or (self.field.annotation,)


class _Following(QWidget):
    """Refreshes itself when the document changes, if it can be seen."""

    setting: Setting

    def refresh(self) -> None:
        raise NotImplementedError

    def follow(self) -> None:
        if self.isVisible():
            self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def _bind(self, setting: Setting) -> None:
        self.setting = setting
        self.setToolTip(setting.help)
        setting.session.changed.connect(self.follow)


class SettingScale(Scale, _Following):
    """A number. Given `automatic`, the value in use while the setting is left out, it has a box to leave it out."""

    def __init__(
        self,
        setting: Setting,
        usual: tuple[float, float] | None = None,
        automatic: Callable[[], float] | None = None,
        digits: int = 3,
        log: bool = False,
        compact: bool = False,
    ) -> None:
        low, high = setting.limit("ge", 1e-6), setting.limit("le", 1e6)
        box = NumberBox(low, high, setting.extra.get("unit", ""))
        super().__init__(setting.title, box, usual or setting.extra.get("usual", (low, high)), log, digits)
        self._automatic = automatic
        self.auto = made(QCheckBox, "Auto", visible=False, focusPolicy=Qt.FocusPolicy.TabFocus)
        box.setFixedWidth(120 if automatic or setting.extra.get("wide") else 76)
        grid = flush(made(QGridLayout, self, verticalSpacing=2))
        if compact:
            self.title.setFixedWidth(self.fontMetrics().horizontalAdvance("Occluder luminance "))
        for place, widget in enumerate((self.title, self.slider if compact else self.auto, box)):
            grid.addWidget(widget, 0, place)
        if not compact:
            grid.addWidget(self.slider, 1, 0, 1, 3)
            self.auto.setVisible(automatic is not None)
        grid.setColumnStretch(int(compact), 1)
        self._kind: Callable[[float], float] = round if int in setting.types else float
        self.auto.clicked.connect(lambda on: setting.commit(None if on else self._kind(box.value())))
        self.moved.connect(lambda value: setting.set(self._kind(value)))
        self.settled.connect(lambda: setting.session.commit(merge=self.slider.hasFocus()))
        self._bind(setting)
        self.refresh()

    def refresh(self) -> None:
        value = self.setting.value
        self.auto.setChecked(value is None)
        self.show_value(float(f"{self._automatic():.4g}") if value is None and self._automatic else value)


class SettingBox(_Following):
    """A number that is only typed, and may be left out by clearing it."""

    def __init__(self, setting: Setting) -> None:
        super().__init__()
        self.box = NumberBox(0, setting.limit("le", 1e6), setting.extra.get("unit", ""))
        self.box.setSpecialValueText("not set")
        self.box.setFixedWidth(100)
        self.box.setAccessibleName(setting.title)
        self.box.valueChanged.connect(self._typed)
        self.setLayout(flush(row(label(setting.title), None, self.box)))
        self._bind(setting)

    def refresh(self) -> None:
        self.box.blockSignals(True)
        self.box.setValue(self.setting.value or 0)
        self.box.blockSignals(False)

    def _typed(self, value: float) -> None:
        value = max(value, self.setting.limit("ge", 0)) if value else 0
        self.setting.commit((round(value) if int in self.setting.types else value) or self.setting.field.default)
        self.refresh()


class SettingSwitch(_Following):
    def __init__(self, setting: Setting) -> None:
        super().__init__()
        self.box = made(QCheckBox, setting.title, focusPolicy=Qt.FocusPolicy.TabFocus)
        self.box.clicked.connect(setting.commit)
        self.setLayout(flush(row(self.box)))
        self._bind(setting)

    def refresh(self) -> None:
        self.box.setChecked(self.setting.value)


class Choice(QComboBox):
    """Values under their names. The wheel scrolls the panel, and never changes one in passing."""

    def __init__(self, names: dict[Any, str], chosen: Callable[[Any], object]) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.offer(names)
        self.activated.connect(lambda index: chosen(self._values[index]))

    def offer(self, names: dict[Any, str]) -> None:
        if list(names.values()) != [self.itemText(index) for index in range(self.count())]:
            self.clear()
            self.addItems(list(names.values()))
        self._values = list(names)

    def show_value(self, value: Any) -> None:
        self.setCurrentIndex(self._values.index(value) if value in self._values else -1)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class SettingChoice(_Following):
    def __init__(self, setting: Setting, names: dict[Any, str] | None = None) -> None:
        super().__init__()
        self.choice = Choice(names or {value: str(value) for value in setting.types}, self._chosen)
        self.choice.setAccessibleName(setting.title)
        self.setLayout(flush(row(label(setting.title), None, self.choice)))
        self._bind(setting)

    def refresh(self) -> None:
        self.choice.show_value(self.setting.value)

    def _chosen(self, value: Any) -> None:
        self.setting.commit(value)
        self.refresh()  # it may have been refused


def control_for(setting: Setting) -> QWidget:
    """The plain control for a setting's type."""
    if get_origin(setting.field.annotation) is Literal:
        return SettingChoice(setting)
    if setting.types == (bool,):
        return SettingSwitch(setting)
    return SettingBox(setting) if NoneType in setting.types else SettingScale(setting, compact=True)


class Layers(QWidget):
    """A check box for each name in one of the view's lists."""

    def __init__(self, session: Session, name: str, titles: dict[str, tuple[str, str]], columns: int = 2) -> None:
        super().__init__()
        self._session, self._name, self.boxes = session, name, {}
        grid = flush(made(QGridLayout, self, verticalSpacing=3))
        for number, (layer, (title, tip)) in enumerate(titles.items()):
            box = self.boxes[layer] = made(QCheckBox, title, toolTip=tip, focusPolicy=Qt.FocusPolicy.TabFocus)
            box.clicked.connect(self._switch)
            grid.addWidget(box, *divmod(number, columns))
        session.viewed.connect(self._refresh)
        self._refresh()

    def _switch(self) -> None:
        self._session.show(**{self._name: tuple(name for name, box in self.boxes.items() if box.isChecked())})

    def _refresh(self) -> None:
        for name, box in self.boxes.items():
            box.setChecked(name in getattr(self._session.document.view, self._name))
