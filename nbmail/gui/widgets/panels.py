"""Layout builders and container widgets."""

from collections.abc import Callable

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtGui import QHideEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QSplitter,
    QTabBar,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from nbmail.gui.preferences import Preferences
from nbmail.gui.widgets.controls import PlainLabel

LayoutItem = QWidget | QLayout | None  # None is a stretch
Margins = tuple[int, int, int, int]


def _populate_layout(
    layout: QBoxLayout,
    items: tuple[LayoutItem, ...],
    margins: Margins,
    spacing: int,
    stretch_item: LayoutItem,
) -> None:
    layout.setContentsMargins(*margins)
    layout.setSpacing(spacing)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QWidget):
            layout.addWidget(item, int(item is stretch_item))
        else:
            layout.addLayout(item, int(item is stretch_item))


def create_hbox(
    *items: LayoutItem, margins: Margins = (0, 0, 0, 0), spacing: int = 8, stretch_item: LayoutItem = None
) -> QHBoxLayout:
    """Return a horizontal layout of `items`. None adds a stretch, and `stretch_item` takes spare space."""
    _populate_layout(layout := QHBoxLayout(), items, margins, spacing, stretch_item)
    return layout


def create_vbox(
    *items: LayoutItem, margins: Margins = (0, 0, 0, 0), spacing: int = 0, stretch_item: LayoutItem = None
) -> QVBoxLayout:
    """Return a vertical layout of `items`. None adds a stretch, and `stretch_item` takes spare space."""
    _populate_layout(layout := QVBoxLayout(), items, margins, spacing, stretch_item)
    return layout


class Panel(QFrame):
    """A frame styled by `role`, one of the QFrame roles in style.qss."""

    def __init__(self, role: str = "page", layout: QLayout | None = None) -> None:
        super().__init__()
        self.setProperty("role", role)
        if layout is not None:
            self.setLayout(layout)


class ResponsiveRow(QWidget):
    """Shows the horizontal `layout` as a column while the widget is narrower than its items need."""

    def __init__(self, layout: QBoxLayout) -> None:
        super().__init__()
        self._layout = layout
        self.setLayout(layout)

    @property
    def is_column(self) -> bool:
        return self._layout.direction() == QBoxLayout.Direction.TopToBottom

    def _get_minimum_widths(self) -> list[int]:
        items = map(self._layout.itemAt, range(self._layout.count()))
        return [item.minimumSize().width() for item in items if item]

    def minimumSizeHint(self) -> QSize:
        return QSize(max(self._get_minimum_widths(), default=0), super().minimumSizeHint().height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_direction()

    def showEvent(self, event: QShowEvent) -> None:
        self._update_direction()

    def hideEvent(self, event: QHideEvent) -> None:
        self._update_direction()

    def _update_direction(self) -> None:
        widths = self._get_minimum_widths()
        row_width = sum(widths) + self._layout.spacing() * (len(widths) - 1)
        # A hidden column would still set the minimum height of a stack that contains it.
        is_narrow = self.isVisible() and self.width() < row_width
        self._layout.setDirection(
            QBoxLayout.Direction.TopToBottom if is_narrow else QBoxLayout.Direction.LeftToRight
        )


def create_flat_button(text: str, on_click: Callable[[], object] | None = None) -> QToolButton:
    """Return a borderless button that calls `on_click`."""
    button = QToolButton()
    button.setText(text)
    button.setProperty("role", "flat")
    button.setCursor(Qt.CursorShape.PointingHandCursor)
    if on_click:
        button.clicked.connect(lambda: on_click())
    return button


def create_tab_bar(accessible_name: str, *texts: str) -> QTabBar:
    """Return a tab bar with one tab for each of `texts`."""
    tabs = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
    tabs.setProperty("role", "switch")
    tabs.setAccessibleName(accessible_name)
    for text in texts:
        tabs.addTab(text)
    return tabs


class Placeholder(Panel):
    """An empty-state panel with a title, a hint and `extra_widgets` below them."""

    def __init__(self, *extra_widgets: QWidget) -> None:
        self.title_label = PlainLabel("", "strong", wrap=True)
        self.hint_label = PlainLabel("", "quiet", wrap=True)
        for label in (self.title_label, self.hint_label):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        items = (None, self.title_label, self.hint_label, create_hbox(None, *extra_widgets, None), None)
        super().__init__("page", create_vbox(*items, margins=(40, 8, 40, 8), spacing=6))

    def set_text(self, title: str, hint: str = "") -> None:
        """Show `title` and `hint`."""
        self.title_label.setText(title)
        self.hint_label.setText(hint)


class PersistentSplitter(QSplitter):
    """A splitter whose position is stored in `preferences` under `name`, for each orientation."""

    def __init__(
        self, preferences: Preferences, name: str, orientation: Qt.Orientation, sizes: dict[QWidget, int]
    ) -> None:
        super().__init__(orientation, childrenCollapsible=False, handleWidth=1)
        for widget in sizes:
            self.addWidget(widget)
        self._preferences, self._name, self._default_sizes = preferences, name, list(sizes.values())
        self._restore_sizes()
        self.splitterMoved.connect(lambda: preferences.set(self._get_preference_key(), self.saveState()))

    def _get_preference_key(self) -> str:
        return f"layout/{self._name}-{self.orientation().value}"

    def _restore_sizes(self) -> None:
        self.setSizes(self._default_sizes)
        self.restoreState(self._preferences.get(self._get_preference_key(), QByteArray()))

    def limit_first_size(self, max_size: int) -> None:
        """Restore the stored position, but give the first of two widgets at most `max_size` pixels."""
        self._restore_sizes()
        first_size, second_size = self.sizes()
        if first_size > max_size:
            self.setSizes([max_size, first_size + second_size - max_size])

    def switch_orientation(self, orientation: Qt.Orientation, sizes: list[int] | None = None) -> None:
        """Change to `orientation` and restore its stored position, which defaults to `sizes`."""
        if orientation != self.orientation():
            self._default_sizes = sizes or self._default_sizes
            self.setOrientation(orientation)
            self._restore_sizes()


class Card(Panel):
    """A framed vertical layout with an optional `title` and `explanation` at the top."""

    def __init__(self, title: str = "", explanation: str = "") -> None:
        self.main_layout = create_vbox(margins=(14, 10, 14, 10), spacing=4)
        super().__init__("card", self.main_layout)
        if title:
            self.main_layout.addWidget(PlainLabel(title, "strong"))
        if explanation:
            self.main_layout.addWidget(PlainLabel(explanation, "quiet", wrap=True))
