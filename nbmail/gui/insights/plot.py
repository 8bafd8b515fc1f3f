"""The themed plot widget."""

from collections.abc import Iterable
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy

from nbmail.gui.theme import get_colors, with_alpha
from nbmail.gui.widgets.controls import scale_font

pg.setConfigOptions(antialias=True)

Ticks = Iterable[tuple[float, str]]


def create_pen(color: str, width: float = 1, *, dashed: bool = False) -> Any:
    """Return a solid or `dashed` pyqtgraph pen of `color`, `width` pixels wide."""
    return pg.mkPen(color, width=width, style=Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine)


class Plot(pg.PlotWidget):  # type: ignore[misc]
    """A plot with panning and zooming disabled, so that the data always stays in view."""

    def __init__(self, name: str, x_label: str, y_label: str) -> None:
        super().__init__(enableMenu=False)
        self._axis_labels = {"bottom": x_label, "left": y_label}
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumHeight(self.fontMetrics().height() * 9)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.plotItem.layout.setContentsMargins(0, 8, 16, 0)

    def reset_plot(self) -> None:
        """Remove all items and apply the current theme. Call it before each redraw."""
        self.clear()
        self.setBackground(get_colors().base)
        for axis_name, label in self._axis_labels.items():
            axis = self.getAxis(axis_name)
            axis.enableAutoSIPrefix(False)
            axis.setPen(get_colors().border)
            axis.setTextPen(get_colors().secondary_text)
            axis.setStyle(tickFont=scale_font(self.font(), 0.9), tickLength=4, hideOverlappingLabels=False)
            axis.setLabel(label, color=get_colors().secondary_text)

    def set_axis_ranges(self, x_range: tuple[float, float], y_range: tuple[float, float]) -> None:
        """Show exactly `x_range` and `y_range`, in data coordinates."""
        self.setRange(xRange=x_range, yRange=y_range, padding=0)

    def set_ticks(self, axis_name: str, ticks: Ticks, *, grid: bool = True) -> None:
        """Set the (position, label) `ticks` of `axis_name`, "left" or "bottom", with lines if `grid`."""
        ticks = list(ticks)
        self.getAxis(axis_name).setTicks([ticks])
        for position, _ in ticks if grid else ():
            line = pg.InfiniteLine(
                position, 0 if axis_name == "left" else 90, pg.mkPen(with_alpha(get_colors().border, 0.6))
            )
            line.setZValue(-10)
            self.addItem(line)

    def add_annotation(
        self, text: str, color: str, anchor: tuple[float, float], position: tuple[float, float]
    ) -> Any:
        """Add and return a `text` item with its `anchor` point at `position`, in data coordinates."""
        item = pg.TextItem(text, color, anchor=anchor)
        item.setFont(scale_font(self.font(), 0.95, bold=True))
        item.setPos(*position)
        item.setZValue(20)
        self.addItem(item)
        return item
