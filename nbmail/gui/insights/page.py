"""The Insights page, which shows the filter's weekly activity and its cross-validated performance."""

from functools import cached_property
from importlib import import_module
from threading import Thread

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QResizeEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from nbmail.errors import UserError
from nbmail.gui.context import AppContext
from nbmail.gui.dialogs.base import create_scroll_area
from nbmail.gui.insights.activity_tab import ActivityTab
from nbmail.gui.insights.placeholders import ChartPlaceholder, ProgressIndicator
from nbmail.gui.translation import tr, translate_text
from nbmail.gui.widgets.controls import CompactLabel, ElidedLabel
from nbmail.gui.widgets.panels import create_hbox, create_tab_bar, create_vbox
from nbmail.store.revisions import RevisionKey
from nbmail.worker.protocol import ProgressUpdate, RequestQueue
lazy from nbmail.gui.insights.tabs import InsightsTabs
lazy from nbmail.library.queries.insights import ChartData, LabelShortfall, compute_chart_data

_MARGIN, _HEADING_SPACING = 16, 24


def _format_sample_size(chart_data: ChartData) -> str:
    evaluated_count, label_count = len(chart_data.ids), chart_data.label_count
    if evaluated_count == label_count:
        return tr(
            "Each of your {count:,} labelled messages was scored by a filter trained without it.",
            count=evaluated_count,
        )
    return tr(
        "{count:,} of your {total:,} labelled messages were each scored by a filter trained without it.",
        count=evaluated_count,
        total=label_count,
    )


class InsightsPage(QWidget):
    """Runs the evaluation only while the page is visible, and only if the training data has changed."""

    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self.setAccessibleName(tr("Insights"))
        self._context = context
        self.chart_data: ChartData | None = None
        self.sample_size_label = CompactLabel("", "quiet")
        self.progress_indicator = ProgressIndicator()
        self.placeholder = ChartPlaceholder()
        self.tab_bar = create_tab_bar(
            tr("Insights"),
            tr("Activity"),
            tr("Thresholds"),
            tr("Curves"),
            tr("Evidence"),
            tr("Compare models"),
        )
        self.activity = ActivityTab(context)
        self._drawn_chart_data: ChartData | None = None
        self._stack = QStackedWidget()
        self._stack.addWidget(create_scroll_area(self.activity))
        self._stack.addWidget(self.placeholder)
        self._title_label = ElidedLabel(tr("Insights"), "title")
        heading = create_hbox(self._title_label, self.tab_bar, None, spacing=_HEADING_SPACING)
        self._footer = QWidget()
        self._footer.setLayout(
            create_hbox(self.sample_size_label, self.progress_indicator, stretch_item=self.sample_size_label)
        )
        self.setLayout(
            create_vbox(
                heading,
                self._stack,
                self._footer,
                margins=(_MARGIN, 12, _MARGIN, 10),
                spacing=8,
                stretch_item=self._stack,
            )
        )
        self.setAutoFillBackground(True)
        self.setFocusProxy(self.tab_bar)
        context.theme_changed.connect(self._redraw_charts)
        self.tab_bar.currentChanged.connect(self._refresh_widgets)
        self.progress_indicator.start(tr("Measuring the filter"))
        self.placeholder.set_text(
            tr("Measuring the filter"),
            tr("Each of your labels is checked against a filter trained without it."),
        )
        self._refresh_widgets()
        self._evaluation_query = context.create_live_query(
            self, RevisionKey.TRAINING_DATA, queue=RequestQueue.DEDICATED_THREAD
        )
        # The evaluation and the imports compete for the GIL, so they wait for the first content.
        self.activity.activity_loaded.connect(self._start_evaluation, Qt.ConnectionType.SingleShotConnection)

    def _start_evaluation(self) -> None:
        self._evaluation_query.submit(
            compute_chart_data,
            on_success=self._show_result,
            on_error=self._show_error,
            on_progress=self._show_progress,
            on_notification=self._show_stored_result,
        )
        if not self.isVisible():
            self._evaluation_query.defer_until_shown()
        # Importing pyqtgraph takes about 140 ms, which must not block the GUI thread.
        Thread(target=import_module, args=("nbmail.gui.insights.tabs",)).start()

    @cached_property
    def tabs(self) -> InsightsTabs:
        """The chart tabs, created on first use."""
        tabs = InsightsTabs(self._context)
        self._tabs_scroll_area = create_scroll_area(tabs)
        self._stack.addWidget(self._tabs_scroll_area)
        return tabs

    def resizeEvent(self, event: QResizeEvent) -> None:
        heading_width = self._title_label.sizeHint().width() + self.tab_bar.sizeHint().width()
        self._title_label.setVisible(heading_width + _HEADING_SPACING + 2 * _MARGIN <= self.width())

    def hideEvent(self, event: QHideEvent) -> None:
        if self._evaluation_query.is_pending:
            self._evaluation_query.defer_until_shown()

    def _show_progress(self, event: ProgressUpdate) -> None:
        self.progress_indicator.update_progress(event)
        self.progress_indicator.show()

    def _show_stored_result(self, result: ChartData) -> None:
        if self.chart_data is None:
            self._show_result(result)

    def _show_result(self, result: ChartData | LabelShortfall) -> None:
        self.progress_indicator.setVisible(self._evaluation_query.is_pending)
        self.chart_data = result if isinstance(result, ChartData) else None
        if isinstance(result, LabelShortfall):
            self.placeholder.show_shortfall(result)
        self._refresh_widgets()

    def _show_error(self, error: UserError) -> None:
        self._evaluation_query.defer_until_shown()
        self.progress_indicator.hide()
        self.chart_data = None
        self.placeholder.set_text(tr("The filter could not be measured"), translate_text(error))
        self._refresh_widgets()

    def _redraw_charts(self) -> None:
        self._drawn_chart_data = None
        self._refresh_widgets()

    def _refresh_widgets(self) -> None:
        chart_tab_index, chart_data = self.tab_bar.currentIndex() - 1, self.chart_data
        self._footer.setVisible(chart_tab_index >= 0)
        self.sample_size_label.setText(_format_sample_size(chart_data) if chart_data else "")
        if chart_tab_index < 0:
            self._stack.setCurrentIndex(0)
        elif chart_data is None:
            self._stack.setCurrentWidget(self.placeholder)
        else:
            if chart_data is not self._drawn_chart_data:
                self._drawn_chart_data = chart_data
                self.tabs.draw(chart_data)
            self.tabs.show_tab(chart_tab_index)
            self._stack.setCurrentWidget(self._tabs_scroll_area)
