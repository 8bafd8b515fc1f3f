"""The list of facts behind a verdict."""

from collections.abc import Sequence

from PySide6.QtCore import QRect
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from nbmail.gui.icons import draw_icon
from nbmail.gui.theme import get_colors
from nbmail.gui.translation import translate_text
from nbmail.gui.widgets.controls import PlainLabel
from nbmail.gui.widgets.panels import create_vbox
from nbmail.library.queries.verdict_summary import Fact

_ICON_SIZE = 14


class FactList(QWidget):
    """Shows each fact beside the icon of the class that it indicates."""

    def __init__(self) -> None:
        super().__init__()
        self.labels: list[PlainLabel] = []
        self._facts: Sequence[Fact] = ()
        self._layout = create_vbox(margins=(_ICON_SIZE + 6, 0, 0, 0), spacing=3)
        self.setLayout(self._layout)

    def set_facts(self, facts: Sequence[Fact]) -> None:
        """Replace the listed facts with `facts`."""
        self._facts = facts
        while len(self.labels) > len(facts):
            label = self.labels.pop()
            label.hide()
            label.deleteLater()
        while len(self.labels) < len(facts):
            self.labels.append(label := PlainLabel("", wrap=True))
            label.setMinimumWidth(1)  # otherwise a long address would widen the window
            self._layout.addWidget(label)
        for label, fact in zip(self.labels, facts, strict=True):
            label.setText(translate_text(fact.text))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            for label, fact in zip(self.labels, self._facts, strict=True):
                rect = QRect(0, label.y(), _ICON_SIZE, label.fontMetrics().height())
                icon, color = ("spam", get_colors().spam) if fact.is_spam_sign else ("ham", get_colors().ham)
                draw_icon(painter, rect, icon, color, _ICON_SIZE)
