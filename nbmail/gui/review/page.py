"""The Review page, which presents the most informative messages one at a time."""

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent

from nbmail.gui import label_actions
from nbmail.gui.context import AppContext
from nbmail.gui.message_view.pane import MessagePane
from nbmail.gui.review.progress_panel import ReviewProgressPanel
from nbmail.gui.review.suggestion_bar import SuggestionBar
from nbmail.gui.translation import tr
from nbmail.gui.widgets.controls import ElidedLabel, PlainLabel, create_button
from nbmail.gui.widgets.panels import Panel, create_hbox, create_vbox
from nbmail.library.queries.label_suggestions import suggest_folder_label, suggest_related_label
from nbmail.library.queries.review import select_review_batch
from nbmail.store.revisions import RevisionKey
from nbmail.store.serialization import MessageIds
from nbmail.worker.protocol import RequestQueue


class ReviewPage(Panel):
    """A queue of messages to label, refilled from the worker as it empties.

    Signals:
        target_changed(): `target_ids` may have changed.
        label_requested(label): the button for `label` was clicked.
    """

    target_changed = Signal()
    label_requested = Signal(str)

    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._queue: list[int] = []  # message IDs; the first is displayed
        self._labeled_ids: list[int] = []
        self._skipped_ids: list[int] = []
        self._context = context
        self._messages_query = context.create_live_query(self, queue=RequestQueue.SLOW_READ)
        self.progress_panel = ReviewProgressPanel()
        self.folder_bar, self.related_bar = (SuggestionBar(context, self._label_in_bulk) for _ in range(2))
        self.pane = MessagePane(context)
        self.count_label = ElidedLabel("", "quiet")
        self.buttons = (
            create_button(tr("Spam (S)"), lambda: self.label_requested.emit("spam")),
            create_button(tr("Not spam (N)"), lambda: self.label_requested.emit("ham")),
            create_button(tr("Skip (J)"), lambda: self.move_selection(1)),
        )
        for button, role in zip(self.buttons, ("spam", "ham", ""), strict=True):
            button.setProperty("role", role)
        title_layout = create_vbox(PlainLabel(tr("Is this spam?"), "title"), self.count_label, spacing=2)
        header_panel = Panel(
            "strip",
            create_hbox(title_layout, *self.buttons, margins=(14, 10, 12, 10), stretch_item=title_layout),
        )
        self.setLayout(
            create_vbox(
                header_panel,
                self.progress_panel,
                self.folder_bar,
                self.related_bar,
                self.pane,
                stretch_item=self.pane,
            )
        )
        self.pane.message_changed.connect(self._update_buttons)
        context.library_changed.connect(self._on_library_changed)
        context.overview_changed.connect(self._show_progress)

    @property
    def target_ids(self) -> MessageIds:
        """The current message's ID once it is displayed, so that an early key press labels nothing unseen."""
        message = self.pane.message
        return np.array([message.id] if message and [message.id] == self._queue[:1] else [], np.int64)

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self._reset_queue()

    def _reset_queue(self) -> None:
        self._queue, self._labeled_ids, self._skipped_ids = [], [], []
        self.related_bar.clear_suggestion()
        self._messages_query.cancel()
        self._show_next_message()
        self._show_progress()

    def _show_progress(self) -> None:
        if self.isVisible() and self._context.overview:
            self.progress_panel.show_overview(self._context.overview, len(self._labeled_ids))
            self.folder_bar.load_suggestion(suggest_folder_label)

    def _label_in_bulk(self, ids: MessageIds, label: str) -> None:
        label_actions.submit_folder_label(self._context, ids, label)
        self.related_bar.clear_suggestion()
        self._queue, self._labeled_ids = [], []
        self._messages_query.cancel()
        self.pane.show_placeholder("", tr("Choosing the next messages…"))

    def _on_library_changed(self, revision_keys: frozenset[str]) -> None:
        if self.isVisible() and RevisionKey.REMOVALS in revision_keys:
            self._reset_queue()
        elif (
            self.isVisible()
            and revision_keys & {RevisionKey.MESSAGES, RevisionKey.TRAINING_DATA}
            and not self._queue
        ):
            self._refill_queue()

    def _refill_queue(self) -> None:
        if len(self._queue) <= 1 and not self._messages_query.is_pending:
            excluded_ids = self._queue + self._labeled_ids + self._skipped_ids
            self._messages_query.submit(select_review_batch, excluded_ids, on_success=self._extend_queue)

    def _extend_queue(self, ids: list[int]) -> None:
        was_empty = not self._queue
        self._queue += [
            message_id
            for message_id in ids
            if message_id not in self._queue + self._labeled_ids + self._skipped_ids
        ]
        if was_empty and self._queue:
            self._show_next_message()
        elif was_empty and self._context.overview and not self._context.overview.view_counts["all"]:
            self.pane.show_placeholder(tr("No mail yet"))
        elif was_empty:
            hint = tr("Every message has a label or was skipped. Import more mail to go on.")
            self.pane.show_placeholder(tr("Nothing left to review"), hint)

    def _show_next_message(self) -> None:
        if self._queue:
            self.pane.show_message(self._queue[0])
        else:
            self.pane.show_placeholder("", tr("Choosing the next messages…"))
        self._refill_queue()
        self.target_changed.emit()

    def _update_buttons(self) -> None:
        for button in self.buttons:
            button.setEnabled(bool(self._queue))
        description = tr("These are the messages that would train the filter fastest.")
        count_text = tr("Labelled so far: {count:,}", count=len(self._labeled_ids))
        self.count_label.setText(f"{count_text}  ·  {description}" if self._labeled_ids else description)
        self.target_changed.emit()

    def on_labeled(self, label: str | None) -> None:
        """Advance to the next message, unless `label` is None."""
        if label is not None:
            self._labeled_ids.append(self._queue.pop(0))
            self.related_bar.clear_suggestion()
            self.related_bar.load_suggestion(suggest_related_label, self._labeled_ids[-1], label)
            self._show_next_message()

    def on_undone(self) -> None:
        """Return to the most recently labeled message."""
        self.related_bar.clear_suggestion()
        if self._labeled_ids:
            self._queue.insert(0, self._labeled_ids.pop())
            self._show_next_message()

    def move_selection(self, row_offset: int) -> None:
        """Skip the message if `row_offset` is positive, or return to the last skipped one if negative."""
        if row_offset > 0 and self._queue:
            self._skipped_ids.append(self._queue.pop(0))
        elif row_offset < 0 and self._skipped_ids:
            self._queue.insert(0, self._skipped_ids.pop())
        self._show_next_message()

    def focus_content(self) -> None:
        """Focus the message body."""
        self.pane.reader.body_view.setFocus()
