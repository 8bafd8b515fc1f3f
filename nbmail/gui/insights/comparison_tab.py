"""The Insights tab that compares word models and alphas."""

from PySide6.QtWidgets import QHeaderView

from nbmail.classifier.metrics import Metrics
from nbmail.classifier.settings import ModelSettings
from nbmail.errors import UserError
from nbmail.gui.context import AppContext
from nbmail.gui.dialogs.base import ErrorLabel
from nbmail.gui.dialogs.settings import get_word_model_names
from nbmail.gui.insights.placeholders import ProgressIndicator
from nbmail.gui.translation import tr
from nbmail.gui.widgets.controls import PlainLabel, create_button, scale_font
from nbmail.gui.widgets.panels import Card, create_hbox
from nbmail.gui.widgets.value_table import ValueTable
from nbmail.library.queries.insights import compare_models
from nbmail.worker.protocol import RequestQueue
lazy from nbmail.library.library import update_settings


class ComparisonTab(Card):
    """Cross-validates the candidate models on request, and applies the best or the selected one."""

    def __init__(self, context: AppContext) -> None:
        super().__init__(
            tr("Which model suits your mail?"),
            tr(
                "Each model is tested on your labels, at several alphas. Lower is better. The best has the "
                "lowest log loss, which penalises confident mistakes."
            ),
        )
        self._context = context
        self._compared_label_counts = self._get_label_counts()
        # A dedicated thread, so that this slow query does not block other requests.
        self._comparison_query = context.create_live_query(self, queue=RequestQueue.DEDICATED_THREAD)
        column_titles = [
            tr("Word model"),
            tr("Alpha"),
            tr("Log loss"),
            tr("Mistakes"),
            tr("Misranked"),
        ]
        self.table = ValueTable(tr("Compared models"), column_titles, range(1, 5))
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.set_placeholder(tr("This can take a minute. Nothing changes until you choose a model."))
        self.summary_label = PlainLabel(wrap=True)
        self.error_label = ErrorLabel()
        self._progress_indicator = ProgressIndicator()
        self._start_button = create_button(tr("Start comparing"), self._start_comparison, primary=True)
        self._cancel_button = create_button(tr("Cancel"), self._cancel_comparison)
        self._repeat_button = create_button(tr("Compare again"), self._start_comparison)
        self._use_selected_button = create_button(
            tr("Use the selected"), lambda: self._apply_model(self.table.get_selected_value())
        )
        self._use_best_button = create_button(
            tr("Use the best"), lambda: self._apply_model(self._get_candidates()[0]), primary=True
        )
        self.main_layout.setSpacing(8)
        self.main_layout.addWidget(self.table, 1)
        self.main_layout.addWidget(self.error_label)
        run_controls = (
            self._start_button,
            self._cancel_button,
            self._repeat_button,
            self._progress_indicator,
        )
        self.main_layout.addLayout(
            create_hbox(
                *run_controls,
                self.summary_label,
                self._use_selected_button,
                self._use_best_button,
                stretch_item=self.summary_label,
            )
        )
        self.table.itemSelectionChanged.connect(self._refresh_widgets)
        context.overview_changed.connect(self._refresh_widgets)
        context.worker_client.worker_restarted.connect(self._cancel_comparison)
        self._refresh_widgets()

    def _start_comparison(self) -> None:
        self.error_label.clear()
        self._compared_label_counts = self._get_label_counts()
        self._progress_indicator.start(tr("Comparing models"))
        self._comparison_query.submit(
            compare_models,
            on_success=self._show_results,
            on_error=self._show_error,
            on_progress=self._progress_indicator.update_progress,
        )
        self._refresh_widgets()
        self._cancel_button.setFocus()

    def _cancel_comparison(self) -> None:
        self._comparison_query.cancel()
        self._refresh_widgets()

    def _show_error(self, error: UserError) -> None:
        self.error_label.show_error(error)
        self._refresh_widgets()

    def _get_label_counts(self) -> tuple[int, int]:
        overview = self._context.overview
        return (overview.ham_label_count, overview.spam_label_count) if overview else (0, 0)

    def _show_results(self, results: list[tuple[ModelSettings, Metrics]]) -> None:
        self.table.clear()
        for candidate, metrics in results:
            metric_cells = f"{metrics.log_loss:.4f}", f"{metrics.error_rate:.2%}", f"{1 - metrics.auc:.3%}"
            self.table.add_row(candidate, "", f"{candidate.effective_alpha:g}", *metric_cells)
        self._refresh_widgets()

    def _get_candidates(self) -> list[ModelSettings]:
        return [self.table.get_value(item) for item in self.table.get_items()]

    def _is_in_use(self, candidate: ModelSettings) -> bool:
        current = self._context.overview.settings.model if self._context.overview else ModelSettings()
        return (candidate.word_model, candidate.effective_alpha) == (
            current.word_model,
            current.effective_alpha,
        )

    def _refresh_widgets(self) -> None:
        candidates, selected, is_busy = (
            self._get_candidates(),
            self.table.get_selected_value(),
            self._comparison_query.is_pending,
        )
        for item, candidate in zip(self.table.get_items(), candidates, strict=True):
            name, is_in_use = get_word_model_names()[candidate.word_model], self._is_in_use(candidate)
            item.setText(0, tr("{model} (in use)", model=name) if is_in_use else name)
            for column in range(self.table.columnCount()):
                item.setFont(column, scale_font(self.font(), bold=is_in_use))
        self._start_button.setVisible(not is_busy and not candidates)
        for widget in (self._cancel_button, self._progress_indicator):
            widget.setVisible(is_busy)
        for button in (self._repeat_button, self._use_selected_button, self._use_best_button):
            button.setVisible(bool(candidates) and not is_busy)
        self._use_best_button.setEnabled(bool(candidates) and not self._is_in_use(candidates[0]))
        self._use_selected_button.setEnabled(selected is not None and not self._is_in_use(selected))
        self.summary_label.setText("" if is_busy or not candidates else self._format_summary(candidates[0]))

    def _format_summary(self, best: ModelSettings) -> str:
        if self._get_label_counts() != self._compared_label_counts:
            return tr("Your labels have changed since this comparison.")
        if self._is_in_use(best):
            return tr("You are using the best of these.")
        return tr(
            "The best is {model}, with alpha {alpha:g}.",
            model=get_word_model_names()[best.word_model],
            alpha=best.effective_alpha,
        )

    def _apply_model(self, candidate: ModelSettings) -> None:
        name = get_word_model_names()[candidate.word_model]
        status_text = tr(
            "Now using {model}, with alpha {alpha:g}.", model=name, alpha=candidate.effective_alpha
        )
        self._context.submit_request(
            self,
            RequestQueue.WRITE,
            update_settings,
            word_model=candidate.word_model,
            alpha=candidate.alpha,
            on_success=lambda _: self._context.show_status(status_text),
        )
