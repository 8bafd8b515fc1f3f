"""The widgets that Insights shows while it waits for the worker or for enough labels."""

from PySide6.QtWidgets import QGridLayout, QProgressBar, QWidget

from nbmail.gui.translation import tr, translate_text
from nbmail.gui.widgets.controls import ElidedLabel, PlainLabel
from nbmail.gui.widgets.panels import Placeholder, create_hbox
from nbmail.worker.protocol import ProgressUpdate
lazy from nbmail.library.queries.insights import LabelShortfall


def _create_progress_bar(name: str) -> QProgressBar:
    bar = QProgressBar()
    bar.setAccessibleName(name)
    bar.setMaximumWidth(bar.fontMetrics().height() * 11)
    bar.setMinimumWidth(1)
    return bar


class ProgressIndicator(QWidget):
    """An activity label with a progress bar."""

    def __init__(self) -> None:
        super().__init__()
        self._activity_label = ElidedLabel("", "quiet")
        self._progress_bar = _create_progress_bar(tr("Progress"))
        self.setLayout(create_hbox(self._activity_label, self._progress_bar))

    def start(self, activity: str) -> None:
        """Show `activity` with an indeterminate progress bar."""
        self._activity_label.setText(activity)
        self._progress_bar.setRange(0, 0)

    def update_progress(self, event: ProgressUpdate) -> None:
        """Show the activity and the completed fraction in `event`."""
        self._activity_label.setText(translate_text(event.activity))
        self._progress_bar.setRange(0, event.total_count)
        self._progress_bar.setValue(event.done_count)


class ChartPlaceholder(Placeholder):
    """Replaces the charts while there is no evaluation."""

    def __init__(self) -> None:
        super().__init__(counts_panel := QWidget())
        self.setProperty("role", "card")
        self._counts_panel = counts_panel
        self._progress_bars = [_create_progress_bar(name) for name in (tr("Not spam"), tr("Spam"))]
        self._count_labels = [PlainLabel("", "quiet") for _ in self._progress_bars]
        grid = QGridLayout(self._counts_panel)
        grid.setHorizontalSpacing(12)
        for row_index, (bar, count_label) in enumerate(
            zip(self._progress_bars, self._count_labels, strict=True)
        ):
            for column_index, widget in enumerate((PlainLabel(bar.accessibleName()), bar, count_label)):
                grid.addWidget(widget, row_index, column_index)

    def set_text(self, title: str, hint: str = "") -> None:
        super().set_text(title, hint)
        self._counts_panel.hide()

    def show_shortfall(self, shortfall: LabelShortfall) -> None:
        """Show how many more labels of each class are required according to `shortfall`."""
        *label_counts, required_count = shortfall
        missing_ham_count, missing_spam_count = (max(required_count - count, 0) for count in label_counts)
        if missing_ham_count and missing_spam_count:
            title = tr(
                "Label {ham} more as not spam and {spam} more as spam",
                ham=missing_ham_count,
                spam=missing_spam_count,
            )
        elif missing_ham_count:
            title = tr("Label {count} more as not spam", count=missing_ham_count)
        else:
            title = tr("Label {count} more as spam", count=missing_spam_count)
        self.set_text(title, tr("Then this page can measure how well the filter does on your own mail."))
        for bar, label, count in zip(self._progress_bars, self._count_labels, label_counts, strict=True):
            bar.setRange(0, required_count)
            bar.setValue(min(count, required_count))
            label.setText(
                tr("{count:,} of {required:,}", count=min(count, required_count), required=required_count)
            )
        self._counts_panel.show()
