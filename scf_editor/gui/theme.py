"""Light and dark looks, and icons that suit them."""

import qtawesome
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QIcon, QPalette
from PySide6.QtWidgets import QApplication

_Role = QPalette.ColorRole
# Light, then dark.
_COLOURS = {
    (_Role.Window,): ("#f3f3f5", "#2a2b30"),
    (_Role.Base, _Role.ToolTipBase): ("#ffffff", "#1f2024"),
    (_Role.AlternateBase,): ("#f6f6f8", "#25262b"),
    (_Role.Button, _Role.Light): ("#fcfcfd", "#3b3d44"),
    (_Role.Mid, _Role.Midlight): ("#d2d3d8", "#45474f"),
    (_Role.Dark, _Role.Shadow): ("#c4c5cb", "#1e1f23"),
    (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText): ("#1d1e22", "#e8e9ec"),
    (_Role.PlaceholderText,): ("#63656e", "#a0a3ad"),
    (_Role.Highlight, _Role.Accent, _Role.Link): ("#2468d4", "#3d82ee"),
    (_Role.HighlightedText,): ("#ffffff", "#ffffff"),
}
_STYLE = """
QToolBar { border: none; spacing: 3px; padding: 4px; background: palette(window); }
QToolBar::separator { background: palette(mid); width: 1px; height: 1px; margin: 6px; }
QToolButton { border: none; border-radius: 5px; padding: 5px; }
QToolButton:hover { background: palette(mid); }
QToolButton:checked { background: palette(mid); border: 1px solid palette(highlight); padding: 4px; }
QPushButton { background: palette(button); border: 1px solid palette(mid); border-radius: 5px; padding: 6px 10px; }
QPushButton:hover, QPushButton:focus { border-color: palette(highlight); }
QPushButton:checked, QPushButton:pressed { background: palette(mid); border-color: palette(highlight); }
QPushButton:disabled { background: palette(window); }
QPushButton#primary { font-weight: bold; padding: 10px; }
QPushButton#primary:enabled { background: palette(highlight); color: palette(highlighted-text); border: none; }
QToolButton#card { background: palette(base); border: 1px solid palette(mid); border-radius: 10px; padding: 12px; }
QToolButton#card:hover, QToolButton#card:focus { border-color: palette(highlight); }
QLabel#heading { font-weight: bold; padding-top: 8px; qproperty-indent: 0; }
QLabel#title { font-size: 28px; font-weight: bold; }
QLabel#note { color: palette(placeholder-text); }
QTabWidget::pane { border: none; }
QLabel#note[problem="true"] { color: #e5484d; }
QTabBar::tab { padding: 8px 8px; border-bottom: 2px solid palette(mid); background: palette(window); }
QTabBar::tab:selected { border-bottom-color: palette(highlight); }
QStatusBar::item { border: none; }
QFrame#banner { background: palette(button); border: 2px solid palette(highlight); border-radius: 6px; }
QFrame#banner[failure="true"] { border-color: #e5484d; }
"""


def apply_theme(name: str) -> None:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    dark = name == "dark" or (name != "light" and application.styleHints().colorScheme() != Qt.ColorScheme.Light)
    palette = QPalette()
    for roles, colours in _COLOURS.items():
        for role in roles:
            palette.setColor(role, QColor(colours[dark]))
    for role in (_Role.WindowText, _Role.Text, _Role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(("#a4a6ad", "#6d7079")[dark]))
    application.setStyle("Fusion")
    application.setPalette(palette)
    application.setStyleSheet(_STYLE)


def icon(name: str) -> QIcon:
    palette = QGuiApplication.palette()
    faded = palette.color(QPalette.ColorGroup.Disabled, _Role.Text)
    return qtawesome.icon(name, color=palette.color(_Role.Text), color_disabled=faded)
