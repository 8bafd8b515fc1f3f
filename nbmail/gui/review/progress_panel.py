"""Progress of Review toward a usable filter, with advice on when to stop."""

from PySide6.QtWidgets import QProgressBar

from nbmail.classifier.abstention import MIN_HAM_COUNT, MIN_SPAM_COUNT
from nbmail.classifier.performance import PerformanceEstimate
from nbmail.gui.translation import join_sentences, tr, translate_text
from nbmail.gui.widgets.controls import CompactLabel
from nbmail.gui.widgets.panels import Panel, create_hbox
from nbmail.library.queries.overview import Overview
from nbmail.library.queries.performance import TARGET_RECALL, describe_performance

_MIN_LABEL_COUNT = MIN_HAM_COUNT + MIN_SPAM_COUNT
_INITIAL_PHASE_FRACTION = 0.2  # of the progress bar, for reaching _MIN_LABEL_COUNT
# Advise stopping if the highest estimated recall rose by less than the minimum gain over this many answers.
_PLATEAU_ANSWER_COUNT = 30
_MIN_RECALL_GAIN = 0.01
_MIN_REPORTED_PENDING_COUNT = 3  # with fewer, the text would alternate at every answer


class ReviewProgressPanel(Panel):
    """A progress bar based first on label counts, then on the estimated recall."""

    def __init__(self) -> None:
        self.progress_bar = QProgressBar(textVisible=False, maximum=100)
        self.advice_label = CompactLabel()
        super().__init__(
            "strip",
            create_hbox(
                self.progress_bar,
                self.advice_label,
                margins=(14, 6, 12, 6),
                spacing=12,
                stretch_item=self.advice_label,
            ),
        )
        self.progress_bar.setAccessibleName(tr("Progress"))
        self.progress_bar.setFixedWidth(100)
        self._estimated_answer_count = 0  # the answers that the last estimate includes
        self._recall_by_answer_count: dict[int, float] = {}

    def show_overview(self, overview: Overview, answer_count: int) -> None:
        """Update from `overview`. `answer_count` is the number of labels given in this Review session."""
        missing_count, warning = sum(overview.missing_label_counts), overview.health_warning
        if overview.is_performance_current or answer_count < self._estimated_answer_count:
            self._estimated_answer_count = answer_count
        # The worker refits only when labeling pauses.
        pending_count = answer_count - self._estimated_answer_count
        if not missing_count and pending_count >= _MIN_REPORTED_PENDING_COUNT:
            self.advice_label.setText(
                tr("Pause for a moment to see the effect of your last {count} labels.", count=pending_count)
            )
        elif missing_count or overview.performance is None:
            label_count = _MIN_LABEL_COUNT - missing_count
            advice = translate_text(warning.message) if warning else tr("Training…")
            self._set_progress(_INITIAL_PHASE_FRACTION * label_count / _MIN_LABEL_COUNT, advice)
        else:
            self._show_estimate(overview, overview.performance)

    def _show_estimate(self, overview: Overview, estimate: PerformanceEstimate) -> None:
        recall, answer_count, warning = estimate.recall, self._estimated_answer_count, overview.health_warning
        history = {
            count: value for count, value in self._recall_by_answer_count.items() if count < answer_count
        }
        self._recall_by_answer_count = history | {answer_count: recall}
        # The estimate is noisy, so comparing single values would alternate the advice.
        best_recall = max(self._recall_by_answer_count.values())
        earlier_recalls = [
            value for count, value in history.items() if count <= answer_count - _PLATEAU_ANSWER_COUNT
        ]
        fraction = _INITIAL_PHASE_FRACTION + (1 - _INITIAL_PHASE_FRACTION) * min(1, recall / TARGET_RECALL)
        if warning and warning.suggested_action == "review":  # it names the labels that are missing
            self._set_progress(fraction, translate_text(warning.message))
            return
        if overview.is_filter_ready:
            advice = tr("You can stop here, and correct it as mail comes in.")
        elif earlier_recalls and best_recall - max(earlier_recalls) < _MIN_RECALL_GAIN:
            advice = tr(
                "Your last {count} labels added little: stop, or import more of your mail.",
                count=_PLATEAU_ANSWER_COUNT,
            )
        else:
            advice = tr("Continue until it catches {target:.0%}.", target=TARGET_RECALL)
        self._set_progress(fraction, join_sentences(translate_text(describe_performance(estimate)), advice))

    def _set_progress(self, fraction: float, advice: str) -> None:
        self.progress_bar.setValue(int(100 * fraction))
        self.advice_label.setText(advice)
