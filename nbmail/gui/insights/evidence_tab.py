"""The Insights tab that plots each message's text evidence against its header evidence."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent

from nbmail.classifier.distributions import to_log_odds
from nbmail.classifier.metrics import ConfusionMatrix
from nbmail.gui.context import AppContext
from nbmail.gui.formatting import format_fraction, format_percent, format_subject, format_verdict
from nbmail.gui.insights.plot import Plot, create_pen
from nbmail.gui.theme import get_colors, with_alpha
from nbmail.gui.translation import tr
from nbmail.gui.widgets.controls import ElidedLabel, PlainLabel
from nbmail.gui.widgets.panels import Card, ResponsiveRow, create_hbox
from nbmail.gui.widgets.value_table import ValueTable
from nbmail.library.queries.insights import ChartData
lazy from nbmail.library.training.verdict import Verdict

_HIT_RADIUS_PIXELS = 9


class EvidenceScatterPlot(Plot):
    """A scatter plot in log odds. Its signals carry an index into the arrays of `ChartData`."""

    point_hovered = Signal(object)  # None if no point is under the pointer
    point_clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__(
            tr("Text evidence versus header evidence"),
            tr("Evidence of spam in the text"),
            tr("Evidence of spam in the headers"),
        )
        self._points = np.empty((0, 2))

    def draw(self, chart_data: ChartData) -> None:
        """Draw one point for each message in `chart_data`."""
        self.reset_plot()
        evaluation = chart_data.evaluation
        self._points = np.stack([evaluation.content_log_odds, evaluation.header_log_odds], axis=1)
        is_crowded = len(self._points) > 500
        for is_spam, symbol, color in ((False, "o", get_colors().ham), (True, "t1", get_colors().spam)):
            self.addItem(
                pg.ScatterPlotItem(
                    pos=self._points[evaluation.is_spam == is_spam],
                    symbol=symbol,
                    size=(5 if is_crowded else 8) + 2 * is_spam,
                    pen=None,
                    brush=with_alpha(color, 0.55 if is_crowded else 0.75),
                )
            )
        for angle in (0, 90):
            self.addItem(pg.InfiniteLine(0, angle, create_pen(get_colors().border)), ignoreBounds=True)
        self.addItem(pg.InfiniteLine((0, 0), -45, create_pen(get_colors().secondary_text, dashed=True)))
        self._boundary = pg.InfiniteLine((0, 0), -45, create_pen(get_colors().text, 1.5))
        self._highlight_marker = pg.ScatterPlotItem(size=16, pen=create_pen(get_colors().text, 2), brush=None)
        self.addItem(self._boundary)
        self.addItem(self._highlight_marker)
        low, high = np.minimum(self._points.min(axis=0), -1), np.maximum(self._points.max(axis=0), 1)
        margin = (high - low) * (0.04, 0.1)  # space for the legend above and below the points
        low, high = low - margin, high + margin
        self.add_annotation(tr("● Labelled not spam"), get_colors().ham, (0, 1), (low[0], low[1]))
        self.add_annotation(tr("▲ Labelled spam"), get_colors().spam, (1, 0), (high[0], high[1]))
        self.set_axis_ranges((low[0], high[0]), (low[1], high[1]))
        for axis_name in ("bottom", "left"):
            self.getAxis(axis_name).setStyle(maxTickLevel=0)

    def show_threshold(self, spam_threshold: float) -> None:
        """Move the decision boundary to the probability `spam_threshold`."""
        self._boundary.setPos((to_log_odds(spam_threshold), 0))

    def highlight_point(self, index: int | None) -> None:
        """Circle the point at `index`, or no point if it is None."""
        self._highlight_marker.setData(pos=self._points[[] if index is None else [index]])

    def _find_nearest_point(self, event: QMouseEvent) -> int | None:
        view_box = self.getViewBox()
        position: QPointF = view_box.mapSceneToView(self.mapToScene(event.position().toPoint()))
        distances = np.hypot(*((self._points - position.toTuple()) / view_box.viewPixelSize()).T)
        return int(distances.argmin()) if len(distances) and distances.min() <= _HIT_RADIUS_PIXELS else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        index = self._find_nearest_point(event)
        self.viewport().setCursor(
            Qt.CursorShape.ArrowCursor if index is None else Qt.CursorShape.PointingHandCursor
        )
        self.point_hovered.emit(index)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if (
            event.button() == Qt.MouseButton.LeftButton
            and (index := self._find_nearest_point(event)) is not None
        ):
            self.point_clicked.emit(index)

    def leaveEvent(self, event: QEvent) -> None:
        self.point_hovered.emit(None)


class EvidenceTab(ResponsiveRow):
    """The scatter plot, and a table of the hardest messages that makes them accessible by keyboard."""

    def __init__(self, context: AppContext) -> None:
        super().__init__(layout := create_hbox(spacing=10))
        self._context = context
        self._hovered_index: int | None = None
        self.scatter_plot = EvidenceScatterPlot()
        self.caption_label = ElidedLabel()
        self._explanation_label = PlainLabel("", "quiet", wrap=True)
        self.hardest_table = ValueTable(
            tr("Hardest messages"), [tr("Subject"), tr("Your label"), tr("Spam %")], [2]
        )
        self.hardest_table.on_open = lambda: self._open_message(self.hardest_table.get_selected_value())
        for widget in (self.scatter_plot, self.hardest_table):
            widget.setMinimumWidth(34 * self.fontMetrics().horizontalAdvance("0"))
        plot_card = Card(tr("Text versus headers"))
        plot_card.main_layout.addWidget(self._explanation_label)
        plot_card.main_layout.addWidget(self.scatter_plot, 1)
        plot_card.main_layout.addWidget(self.caption_label)
        table_card = Card(
            tr("Hardest messages"), tr("A wrong label often shows up here. Double-click one to open it.")
        )
        table_card.main_layout.addSpacing(4)
        table_card.main_layout.addWidget(self.hardest_table)
        layout.addWidget(plot_card, 5)
        layout.addWidget(table_card, 3)
        self.scatter_plot.point_hovered.connect(self._on_point_hovered)
        self.scatter_plot.point_clicked.connect(self._open_message)
        self.hardest_table.itemSelectionChanged.connect(self._update_highlight)

    def draw(self, chart_data: ChartData) -> None:
        """Fill the plot and the table from `chart_data`, keeping the selected message."""
        selected_index = self.hardest_table.get_selected_value()
        selected_id = None if selected_index is None else self._chart_data.ids[selected_index]
        self.hardest_table.clear()
        self._chart_data: ChartData = chart_data
        self._hovered_index = None
        self.scatter_plot.draw(chart_data)
        for index in chart_data.hardest_indices:
            item = self.hardest_table.add_row(index, *self._format_row(index))
            item.setForeground(
                1, QColor(get_colors().spam if chart_data.evaluation.is_spam[index] else get_colors().ham)
            )
        self.hardest_table.select_first_match(lambda index: chart_data.ids[index] == selected_id)
        self._update_highlight()

    def show_threshold(self, matrix: ConfusionMatrix, spam_threshold: float) -> None:
        """Update the decision boundary and its explanation for `spam_threshold`."""
        self.scatter_plot.show_threshold(spam_threshold)
        self._explanation_label.setText(
            tr(
                "Each dot is a message. Past the solid line, a threshold of {threshold}, it is classified "
                "as spam. The dashed line is 50%.",
                threshold=format_fraction(spam_threshold, 6),
            )
        )

    def _format_row(self, index: int) -> tuple[str, str, str]:
        chart_data = self._chart_data
        verdict = Verdict.SPAM if chart_data.evaluation.is_spam[index] else Verdict.HAM
        return (
            format_subject(chart_data.subjects[index]),
            format_verdict(verdict),
            format_percent(chart_data.probabilities[index]),
        )

    def _on_point_hovered(self, index: int | None) -> None:
        if index != self._hovered_index:
            self._hovered_index = index
            self._update_highlight()

    def _update_highlight(self) -> None:
        index = (
            self.hardest_table.get_selected_value() if self._hovered_index is None else self._hovered_index
        )
        self.scatter_plot.highlight_point(index)
        if index is None:
            self.caption_label.setText(tr("Point at a dot to see its subject. Click to open the message."))
        else:
            subject, _, probability_text = self._format_row(index)
            self.caption_label.setText(
                tr("{probability} spam: {subject}", probability=probability_text, subject=subject)
            )

    def _open_message(self, index: int) -> None:
        self._context.open_message(int(self._chart_data.ids[index]))
