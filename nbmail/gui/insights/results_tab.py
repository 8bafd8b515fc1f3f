"""The Insights tab that previews error counts under adjustable thresholds."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from nbmail.classifier.metrics import ConfusionMatrix
from nbmail.classifier.performance import PerformanceEstimate
from nbmail.errors import UserError
from nbmail.gui.context import AppContext
from nbmail.gui.dialogs.base import ErrorLabel
from nbmail.gui.dialogs.settings import create_threshold_fields
from nbmail.gui.formatting import format_fraction, format_verdict
from nbmail.gui.insights.histogram import ScoreHistogram
from nbmail.gui.translation import tr, translate_text
from nbmail.gui.widgets.controls import PlainLabel, create_button, create_count_button, scale_font
from nbmail.gui.widgets.panels import Card, ResponsiveRow, create_hbox, create_vbox
from nbmail.library.queries.insights import ChartData, compute_confusion_cell_mask, evaluate_thresholds
from nbmail.library.queries.performance import describe_performance, estimate_performance
from nbmail.library.queries.views import View
from nbmail.store.revisions import MESSAGE_INDEX_KEYS
from nbmail.worker.protocol import RequestQueue
lazy from nbmail.library.library import update_settings
lazy from nbmail.library.training.verdict import Verdict

# Takes a view title and indices into the fields of `ConfusionMatrix`.
ShowCellsCallback = Callable[[str, tuple[int, ...]], None]


class _MetricCard(Card):
    """A clickable count of the messages in the confusion matrix cells `cell_indices`."""

    def __init__(self, title: str, show_cells: ShowCellsCallback, *cell_indices: int) -> None:
        super().__init__(title)
        self.count_button = create_count_button(lambda: show_cells(title, cell_indices))
        self.detail_label = PlainLabel("", "quiet", wrap=True)
        self.count_button.setFont(scale_font(self.font(), 2.1, bold=True))
        self.main_layout.setSpacing(0)
        self.main_layout.addWidget(self.count_button, 0, Qt.AlignmentFlag.AlignLeft)
        self.main_layout.addWidget(self.detail_label)
        self.main_layout.addStretch()

    def show_count(self, count: int, detail: str) -> None:
        self.count_button.setText(f"{count:,}")
        self.count_button.setEnabled(count > 0)
        self.detail_label.setText(detail)


class _ConfusionMatrixCard(Card):
    """A grid of clickable counts, with a row per label and a column per verdict."""

    def __init__(self, show_cells: ShowCellsCallback) -> None:
        super().__init__()
        self.setAccessibleName(tr("Confusion matrix"))
        self._row_titles = tr("Labelled not spam"), tr("Labelled spam")
        self.cells = [
            create_count_button(partial(self._on_cell_clicked, show_cells, index)) for index in range(6)
        ]
        grid = QGridLayout()
        grid.setHorizontalSpacing(16)
        grid.addWidget(PlainLabel(tr("Verdict"), "strong"), 0, 0)
        for verdict in Verdict:
            grid.addWidget(
                PlainLabel(format_verdict(verdict), "quiet"), 0, 1 + verdict, Qt.AlignmentFlag.AlignRight
            )
            grid.setColumnMinimumWidth(1 + verdict, self.fontMetrics().horizontalAdvance("00,000"))
        for row_index, label in enumerate(self._row_titles):
            grid.addWidget(PlainLabel(label, "quiet"), 1 + row_index, 0)
        for index, cell in enumerate(self.cells):
            grid.addWidget(cell, 1 + index // 3, 1 + index % 3, Qt.AlignmentFlag.AlignRight)
        self.main_layout.addLayout(grid)

    def _on_cell_clicked(self, show_cells: ShowCellsCallback, index: int) -> None:
        label, verdict = self._row_titles[index // 3], format_verdict(Verdict(index % 3))
        show_cells(tr("{label}, classified as {verdict}", label=label, verdict=verdict), (index,))

    def show_counts(self, matrix: ConfusionMatrix) -> None:
        for index, (cell, count) in enumerate(zip(self.cells, astuple(matrix), strict=True)):
            cell.setText(f"{count:,}")
            cell.setEnabled(count > 0)
            label, verdict = self._row_titles[index // 3], format_verdict(Verdict(index % 3))
            cell.setAccessibleName(
                tr("{label}, classified as {verdict}: {count:,}", label=label, verdict=verdict, count=count)
            )


class ResultsTab(QWidget):
    """The metric cards, the confusion matrix and the histogram. Thresholds are saved only on request."""

    confusion_matrix_changed = Signal(object, float)  # ConfusionMatrix, its spam threshold

    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._context = context
        self._chart_data: ChartData | None = None
        self._saved_thresholds: tuple[float, float] | None = None
        self._matrix_query = context.create_live_query(self)
        self._estimate_query = context.create_live_query(self, *MESSAGE_INDEX_KEYS)
        self.estimate_label = PlainLabel("", "strong", wrap=True)
        self._displayed_thresholds = (0.0, 1.0)
        show_cells, spam_row_offset = self._show_cell_messages, len(Verdict)
        self.false_positive_card = _MetricCard(tr("False positives"), show_cells, Verdict.SPAM)
        self.true_positive_card = _MetricCard(tr("Spam caught"), show_cells, spam_row_offset + Verdict.SPAM)
        self.unsure_card = _MetricCard(
            tr("Left unsure"), show_cells, Verdict.UNSURE, spam_row_offset + Verdict.UNSURE
        )
        self.confusion_matrix_card = _ConfusionMatrixCard(show_cells)
        self.histogram = ScoreHistogram()
        self.threshold_fields = create_threshold_fields()
        self.error_label = ErrorLabel()
        self._revert_button = create_button(tr("Revert"), self._show_saved_thresholds)
        self._apply_button = create_button(tr("Use these thresholds"), self._save_thresholds, primary=True)
        self._build_layout()
        self.histogram.threshold_dragged.connect(self._on_threshold_dragged)
        for field in self.threshold_fields:
            field.textEdited.connect(self._on_threshold_edited)
            field.editingFinished.connect(self._preview_thresholds)
            field.returnPressed.connect(self._save_thresholds)
        context.overview_changed.connect(self._on_overview_changed)
        self._on_overview_changed()

    def _build_layout(self) -> None:
        metrics_layout = create_hbox(
            self.false_positive_card, self.true_positive_card, self.unsure_card, spacing=10
        )
        for index in range(3):
            metrics_layout.setStretch(index, 1)
        card = Card(
            tr("Scores and thresholds"),
            tr(
                "The further apart spam and non-spam are, the better. Drag a line to see what another "
                "threshold would do."
            ),
        )
        card.main_layout.addWidget(self.histogram, 1)
        card.main_layout.addWidget(self.error_label)
        for field in self.threshold_fields:
            field.setFixedWidth(field.sizeHint().width())
        field_layouts = (
            create_hbox(PlainLabel(field.accessibleName()), field, PlainLabel("%"), None)
            for field in self.threshold_fields
        )
        buttons_layout = create_hbox(None, self._revert_button, self._apply_button)
        card.main_layout.addWidget(
            ResponsiveRow(
                create_hbox(*field_layouts, buttons_layout, spacing=20, stretch_item=buttons_layout)
            )
        )
        summary_row = ResponsiveRow(
            create_hbox(metrics_layout, self.confusion_matrix_card, spacing=10, stretch_item=metrics_layout)
        )
        self.setLayout(create_vbox(self.estimate_label, summary_row, card, spacing=10, stretch_item=card))

    def draw(self, chart_data: ChartData) -> None:
        """Draw the histogram of `chart_data` and recompute the counts for the entered thresholds."""
        self._chart_data = chart_data
        self.histogram.draw(chart_data.histogram)
        if self._saved_thresholds:
            self.histogram.set_thresholds(*self._saved_thresholds)
        self._preview_thresholds()

    def _on_overview_changed(self) -> None:
        if overview := self._context.overview:
            thresholds = overview.settings.ham_threshold, overview.settings.spam_threshold
            if thresholds != self._saved_thresholds:
                self._saved_thresholds = thresholds
                self._show_saved_thresholds()

    def _show_saved_thresholds(self) -> None:
        for field, value in zip(self.threshold_fields, self._saved_thresholds or (), strict=False):
            field.set_number(value)
        self._preview_thresholds()

    def _on_threshold_dragged(self, threshold_index: int, probability: float) -> None:
        ham_field, spam_field = self.threshold_fields
        self.threshold_fields[threshold_index].set_number(probability)
        with suppress(UserError):  # rounding must not move one threshold past the other
            if (ham_field.parse_number() or 0) > (spam_field.parse_number() or 0):
                self.threshold_fields[threshold_index].set_number(
                    self.threshold_fields[1 - threshold_index].parse_number()
                )
        self._preview_thresholds()

    def _parse_thresholds(self) -> tuple[float, float]:
        ham_threshold, spam_threshold = (field.parse_number() or 0 for field in self.threshold_fields)
        return ham_threshold, spam_threshold

    def _on_threshold_edited(self) -> None:
        self._preview_thresholds(should_show_error=False)

    def _preview_thresholds(self, *, should_show_error: bool = True) -> None:
        def on_error(error: UserError) -> None:
            self._revert_button.setEnabled(True)
            self._apply_button.setEnabled(False)
            if should_show_error:
                self.error_label.show_error(error)

        self._matrix_query.cancel()
        try:
            thresholds = self._parse_thresholds()
        except UserError as error:
            on_error(error)
            return
        if self._chart_data:
            self._matrix_query.submit(
                evaluate_thresholds,
                self._chart_data.out_of_fold_scores,
                *thresholds,
                on_success=partial(self._show_matrix, thresholds),
                on_error=on_error,
            )

    def _show_estimate(self, estimate: PerformanceEstimate | None) -> None:
        self.estimate_label.setText(translate_text(describe_performance(estimate)) if estimate else "")

    def _show_matrix(self, thresholds: tuple[float, float], matrix: ConfusionMatrix) -> None:
        self._estimate_query.submit(estimate_performance, thresholds[1], on_success=self._show_estimate)
        self._displayed_thresholds = thresholds
        self.error_label.clear()
        self.histogram.set_thresholds(*thresholds)
        for button in (self._revert_button, self._apply_button):
            button.setEnabled(thresholds != self._saved_thresholds)
        ham_count, spam_count = sum(astuple(matrix)[:3]), sum(astuple(matrix)[3:])
        false_positive_count = matrix.ham_as_spam
        true_positive_count = matrix.spam_as_spam
        unsure_count = matrix.ham_as_unsure + matrix.spam_as_unsure
        # No percentages: Review selects hard messages, so the labels need not represent the user's mail.
        self.false_positive_card.show_count(
            false_positive_count, tr("of {count:,} labelled not spam", count=ham_count)
        )
        self.true_positive_card.show_count(
            true_positive_count, tr("of {count:,} labelled spam", count=spam_count)
        )
        self.unsure_card.show_count(
            unsure_count,
            tr(
                "of {count:,} messages ({fraction})",
                count=ham_count + spam_count,
                fraction=format_fraction(unsure_count / (ham_count + spam_count), 2),
            ),
        )
        self.confusion_matrix_card.show_counts(matrix)
        self.confusion_matrix_changed.emit(matrix, thresholds[1])

    def _show_cell_messages(self, title: str, cell_indices: tuple[int, ...]) -> None:
        if chart_data := self._chart_data:
            self._context.submit_request(
                self,
                RequestQueue.READ,
                compute_confusion_cell_mask,
                chart_data.out_of_fold_scores,
                cell_indices,
                *self._displayed_thresholds,
                on_success=lambda mask: self._context.show_view(
                    View("these", tuple(chart_data.ids[mask].tolist())), title
                ),
            )

    def _save_thresholds(self) -> None:
        with suppress(UserError):  # `_preview_thresholds` has already shown the error
            ham_threshold, spam_threshold = self._parse_thresholds()
            self._context.submit_request(
                self,
                RequestQueue.WRITE,
                update_settings,
                ham_threshold=ham_threshold,
                spam_threshold=spam_threshold,
                on_success=lambda _: self._context.show_status(tr("The new thresholds are in use.")),
                on_error=self.error_label.show_error,
            )
