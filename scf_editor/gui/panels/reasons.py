"""Bars that show what each rule contributed to a segment's group."""

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import QWidget

from scf_editor.settings.grouping import RULES, Rule

_ROW = 17
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class ReasonBars(QWidget):
    """Each rule's pull towards the segment's own group and towards its rival, in those groups' colours."""

    def __init__(self) -> None:
        super().__init__()
        self.pulls: list[tuple[dict[Rule, float], QColor]] = []
        self.setToolTip(
            "To the right, a rule binds the line to that group more than it binds an average pair of lines."
        )

    def show_pulls(self, pulls: list[tuple[dict[Rule, float], QColor]]) -> None:
        self.pulls = pulls
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(260, _ROW * (len(RULES["full"]) + 1))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.pulls:
            return
        tables = [
            {rule.capitalize(): v for rule, v in pull.items()} | {"In all": sum(pull.values())}
            for pull, _ in self.pulls
        ]
        values = [value for table in tables for value in table.values()]
        left, figures = self.fontMetrics().horizontalAdvance("Connectedness  "), 46
        room = self.width() - left - figures * len(tables) - 4
        low, high = min(*values, 0), max(*values, 1e-9)
        scale = room / (high - low)
        zero = left - low * scale
        with QPainter(self) as painter:
            painter.fillRect(QRectF(zero, 0, 1, _ROW * len(tables[0])), self.palette().color(QPalette.ColorRole.Mid))
            for line, name in enumerate(tables[0]):
                top = line * _ROW
                painter.setPen(self.palette().color(QPalette.ColorRole.Text))
                painter.drawText(QRectF(0, top, left, _ROW), Qt.AlignmentFlag.AlignVCenter, name)
                for place, (table, (_, colour)) in enumerate(zip(tables, self.pulls, strict=True)):
                    painter.fillRect(QRectF(zero, top + 3 + 6 * place, table[name] * scale, 5).normalized(), colour)
                    painter.setPen(
                        self.palette().color(QPalette.ColorRole.PlaceholderText if place else QPalette.ColorRole.Text)
                    )
                    box = QRectF(left + room + figures * place, top, figures, _ROW)
                    painter.drawText(box, _RIGHT, f"{round(table[name], 2) + 0:+.2f}".replace("-", "−"))
