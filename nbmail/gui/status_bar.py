"""The status bar: label counts, the latest status message and job progress."""

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QWidget

from nbmail.gui.context import AppContext
from nbmail.gui.translation import join_sentences, tr, translate_text
from nbmail.gui.widgets.controls import ElidedLabel, PlainLabel
from nbmail.gui.widgets.panels import create_flat_button, create_hbox
from nbmail.library.queries.overview import Overview
from nbmail.library.queries.views import View
from nbmail.worker.protocol import Notification, ProgressUpdate, VerdictChanges, WorkerIdle

_MESSAGE_TIMEOUT_MS = 15_000
_PROGRESS_DELAY_MS = 250  # for shorter jobs the progress bar would only flicker
_PROGRESS_MAXIMUM = 1000


def _format_verdict_changes(changes: VerdictChanges) -> str:
    new_spam_count, former_spam_count = map(len, changes)
    sentences = []
    if new_spam_count == 1:
        sentences.append(tr("1 more message is now spam."))
    elif new_spam_count:
        sentences.append(tr("{count:,} more messages are now spam.", count=new_spam_count))
    if former_spam_count == 1:
        sentences.append(tr("1 message is no longer spam."))
    elif former_spam_count:
        sentences.append(tr("{count:,} messages are no longer spam.", count=former_spam_count))
    return join_sentences(*sentences)


class StatusWidget(QWidget):
    """The contents of the status bar."""

    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._context = context
        self._background_progress: ProgressUpdate | None = None
        self._status_text = ""
        self.training_label, self.message_label = PlainLabel("", "quiet"), ElidedLabel()
        self.activity_label = ElidedLabel("", "quiet")
        self.activity_label.setMaximumWidth(340)
        self.progress_bar = QProgressBar(textVisible=False)
        self.progress_bar.setAccessibleName(tr("Progress"))
        self.progress_bar.setFixedWidth(140)
        self.cancel_button = create_flat_button(tr("Cancel"), context.cancel_job)
        self.progress_panel = QWidget()
        self.progress_panel.setLayout(create_hbox(self.activity_label, self.progress_bar, self.cancel_button))
        self.progress_panel.hide()
        self._changed_ids: tuple[int, ...] = ()
        self.show_changes_button = create_flat_button(tr("Show them"), self._show_changed_messages)
        self.show_changes_button.hide()
        message_layout = create_hbox(self.message_label, self.show_changes_button, None, spacing=4)
        self.setLayout(
            create_hbox(
                self.training_label,
                message_layout,
                self.progress_panel,
                margins=(10, 0, 6, 0),
                spacing=20,
                stretch_item=message_layout,
            )
        )
        self.setMinimumHeight(self.fontMetrics().height() + 8)
        self._clear_timer = QTimer(self, singleShot=True, interval=_MESSAGE_TIMEOUT_MS)
        self._clear_timer.timeout.connect(self._clear_message)
        self._progress_delay_timer = QTimer(self, singleShot=True, interval=_PROGRESS_DELAY_MS)
        self._progress_delay_timer.timeout.connect(self.progress_panel.show)
        context.status_message_posted.connect(self._show_message)
        context.jobs_changed.connect(self._update_progress)
        context.overview_changed.connect(self._show_label_counts)
        context.worker_client.background_event.connect(self._on_background_event)
        if context.overview:
            self._show_label_counts(context.overview)
        self._update_progress()

    def _show_label_counts(self, overview: Overview) -> None:
        ham_count, spam_count = overview.ham_label_count, overview.spam_label_count
        text = tr("Trained on {ham:,} non-spam and {spam:,} spam", ham=ham_count, spam=spam_count)
        self.training_label.setText(text if ham_count or spam_count else tr("Not trained yet"))

    def _show_message(self, status_text: str, changes_text: str = "") -> None:
        self._status_text = status_text
        self.message_label.setText(join_sentences(status_text, changes_text))
        self.show_changes_button.setVisible(bool(changes_text))
        self._clear_timer.start()

    def _show_changed_messages(self) -> None:
        self._context.show_view(View("these", self._changed_ids), tr("Changed verdict"))

    def _clear_message(self) -> None:
        self._status_text = ""
        self.message_label.clear()
        self.show_changes_button.hide()

    def _on_background_event(self, event: ProgressUpdate | Notification | WorkerIdle) -> None:
        if isinstance(event, Notification):
            if isinstance(event.payload, VerdictChanges):
                self._changed_ids = tuple(np.concatenate(event.payload).tolist())
                self._show_message(self._status_text, _format_verdict_changes(event.payload))
            return
        self._background_progress = event if isinstance(event, ProgressUpdate) else None
        self._update_progress()

    def _update_progress(self) -> None:
        job = self._context.jobs[0] if self._context.jobs else None
        if (progress := job or self._background_progress) is None:
            self._progress_delay_timer.stop()
            self.progress_panel.hide()
            return
        self.activity_label.setText(
            tr("Cancelling…") if job and job.is_cancelled else translate_text(progress.activity) + "…"
        )
        self.progress_bar.setRange(0, _PROGRESS_MAXIMUM if progress.total_count else 0)
        self.progress_bar.setValue(
            min(_PROGRESS_MAXIMUM, _PROGRESS_MAXIMUM * progress.done_count // max(1, progress.total_count))
        )
        self.cancel_button.setVisible(job is not None)
        self.cancel_button.setEnabled(job is not None and not job.is_cancelled)
        if self.progress_panel.isHidden() and not self._progress_delay_timer.isActive():
            self._progress_delay_timer.start()
