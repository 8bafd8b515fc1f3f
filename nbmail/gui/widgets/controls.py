"""Labels and buttons. Text may come from mail, so it is never parsed as HTML."""

from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import Literal

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QDropEvent, QFont, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QLabel, QPushButton, QWidget

from nbmail.gui.translation import tr

LabelRole = Literal["", "quiet", "error", "strong", "title"]
ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
_SHORT_WINDOW_LINE_COUNT = 30


def scale_font(font: QFont, factor: float = 1.0, *, bold: bool = False) -> QFont:
    """Return a copy of `font` with its point size multiplied by `factor`."""
    font = QFont(font)
    font.setPointSizeF(font.pointSizeF() * factor)
    font.setWeight(QFont.Weight.Bold if bold else QFont.Weight.Normal)
    return font


class PlainLabel(QLabel):
    """A label that never parses its text as HTML. `role` selects its style."""

    def __init__(self, text: str = "", role: LabelRole = "", *, wrap: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(wrap)
        self.setProperty("role", role)
        if role in ("strong", "title"):
            self.setFont(scale_font(self.font(), 1.35 if role == "title" else 1, bold=True))
        self.setText(text)


class ElidedLabel(PlainLabel):
    """A single-line label that never widens its window. If elided, its tooltip has the full text."""

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip:
            self.setToolTip(escape_tooltip(self.text()) if self.get_elided_text() != self.text() else "")
        return super().event(event)

    def get_elided_text(self) -> str:
        """Return the text elided to the label's width."""
        return self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideRight, self.contentsRect().width() + 1
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            flags = self.alignment().value | Qt.TextFlag.TextSingleLine.value
            painter.drawText(self.contentsRect(), flags, self.get_elided_text())


class CompactLabel(ElidedLabel):
    """A label that wraps its text or, in a short window, elides it to one line."""

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.setWordWrap(self.window().height() >= _SHORT_WINDOW_LINE_COUNT * self.fontMetrics().height())

    def get_elided_text(self) -> str:
        return self.text() if self.wordWrap() else super().get_elided_text()

    def paintEvent(self, event: QPaintEvent) -> None:
        (QLabel if self.wordWrap() else ElidedLabel).paintEvent(self, event)


def escape_tooltip(text: str) -> str:
    """Return HTML that displays `text` literally, because Qt auto-detects rich text in tooltips."""
    markup = escape(text[:1000]).replace("\n", "<br>")
    return f'<p style="white-space: {"pre" if len(text) < 80 else "pre-wrap"}">{markup}</p>' if text else ""


def escape_menu_text(text: str) -> str:
    """Return `text` on one line with "&" doubled, since menus, tabs and buttons treat it as a mnemonic."""
    return " ".join(text.split()).replace("&", "&&")


def create_button(text: str, on_click: Callable[[], object], *, primary: bool = False) -> QPushButton:
    """Return a push button that calls `on_click`. `primary` gives it the accent style."""
    button = QPushButton(text)
    button.setProperty("role", "primary" if primary else "")
    button.clicked.connect(lambda: on_click())
    return button


def create_count_button(on_click: Callable[[], object]) -> QPushButton:
    """Return a link-style button for a message count. `on_click` lists the counted messages."""
    button = create_button("", on_click)
    button.setProperty("role", "count")
    button.setCursor(Qt.CursorShape.PointingHandCursor)
    button.setToolTip(tr("Show these messages"))
    return button


def accept_dropped_files(event: QDropEvent) -> list[Path]:
    """Accept `event` if it carries local files, and return their paths.

    The action is always a copy, because after a move the file manager would delete the files.
    """
    paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
    event.setDropAction(Qt.DropAction.CopyAction)
    event.setAccepted(bool(paths))
    return paths


def set_style_property(widget: QWidget, name: str, value: object) -> None:
    """Set the property `name` of `widget`, and reapply the style sheet if that changed it."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().polish(widget)
        widget.update()
