"""The page for a view: its message table, with the selected message below or beside it."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QStackedWidget, QToolButton

from nbmail.gui import formatting
from nbmail.gui.context import AppContext
from nbmail.gui.message_list.model import NO_IDS
from nbmail.gui.message_list.table import MessageTable
from nbmail.gui.message_view.pane import MessagePane
from nbmail.gui.preferences import SYSTEM_DEFAULT
from nbmail.gui.standard_views import STANDARD_VIEWS
from nbmail.gui.translation import join_sentences, tr, translate_text
from nbmail.gui.widgets.controls import ElidedLabel, PlainLabel, create_button
from nbmail.gui.widgets.panels import (
    Panel,
    PersistentSplitter,
    Placeholder,
    create_flat_button,
    create_hbox,
    create_vbox,
)
from nbmail.i18n import TranslatableText
from nbmail.library.queries.overview import Overview
from nbmail.library.queries.views import QueryResult, View, mark_messages_seen, query_messages
from nbmail.store.revisions import MESSAGE_INDEX_KEYS, RevisionKey
from nbmail.store.serialization import MessageIds
from nbmail.worker.protocol import RequestQueue

_MIN_SIDE_BY_SIDE_WIDTH_DIGITS = 205  # page width from which the reader is beside the list by default
_RESERVED_READER_LINE_COUNT = 14  # in a short window, the table shrinks first

SEARCH_HELP = TranslatableText(
    'Search looks in senders, subjects and text. You can use "a phrase", -word, from:, to:, subject:, '
    "link:, list:, before:2026-03-31, after:, has:attachment and is:spam, not-spam, unsure, new, labelled "
    "or unlabelled."
)


class MessageListPage(Panel):
    """Lists the messages that match the current view and search query.

    Signals:
        target_changed(): `target_ids` changed.
        results_loaded(): the query's results are displayed.
        confirm_requested(): the button that confirms the whole view was clicked.
        message_not_in_view(message_id): the view does not contain the message to select.
    """

    target_changed = Signal()
    results_loaded = Signal()
    confirm_requested = Signal()
    message_not_in_view = Signal(int)

    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._context = context
        self.view, self.title, self.query = View("inbox"), "", ""
        self._should_select_all = False
        self._max_displayed_new_id = 0
        self._library_message_count = context.overview.view_counts["all"] if context.overview else 0
        self.ids: MessageIds = NO_IDS
        self._messages_query = context.create_live_query(self)
        self._is_new_query = self._is_resorted = self._has_removals = False
        self._select_id: int | None = None
        self.table = MessageTable(context)
        self.pane = MessagePane(context)
        self.title_label, self.summary_label = ElidedLabel("", "strong"), ElidedLabel("", "quiet")
        self.title_label.setMaximumWidth(420)
        self.search_all_button = create_flat_button(tr("Search all mail"))
        self.search_all_button.hide()
        self.label_all_button = create_flat_button(tr("Label all") + " ▾")
        self.label_all_button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.mark_seen_button = create_flat_button(tr("Mark as seen"), self.mark_seen)
        self.mark_seen_button.setToolTip(tr("Empties New without training the filter."))
        self.confirm_button = create_button("", self.confirm_requested.emit, primary=True)
        self.query_label = PlainLabel("", "quiet", wrap=True)
        self.query_label.setContentsMargins(12, 0, 8, 4)
        for widget in (self.mark_seen_button, self.confirm_button, self.query_label):
            widget.hide()
        header_widgets = (
            self.title_label,
            self.summary_label,
            self.search_all_button,
            self.mark_seen_button,
            self.label_all_button,
            self.confirm_button,
        )
        header_panel = Panel(
            "strip",
            create_vbox(
                create_hbox(
                    *header_widgets, margins=(12, 3, 8, 3), spacing=10, stretch_item=self.summary_label
                ),
                self.query_label,
            ),
        )
        self.placeholder = Placeholder()
        self._splitter = PersistentSplitter(
            context.preferences, "table", Qt.Orientation.Vertical, {self.table: 3000, self.pane: 3000}
        )
        self._stack = QStackedWidget()
        self._stack.addWidget(self._splitter)
        self._stack.addWidget(self.placeholder)
        self.setLayout(create_vbox(header_panel, self._stack, stretch_item=self._stack))
        self.table.selected_ids_changed.connect(self._show_selection)
        self.table.page_scroll_requested.connect(self.pane.reader.scroll_pages)
        self.table.sort_order_changed.connect(self._on_sort_order_changed)
        context.library_changed.connect(self._on_library_changed)
        context.overview_changed.connect(self._on_overview_changed)
        context.jobs_changed.connect(self._on_jobs_changed)

    @property
    def target_ids(self) -> MessageIds:
        """The IDs of the messages that a label action would apply to."""
        return self.table.selected_ids

    @property
    def is_loading(self) -> bool:
        return self._messages_query.is_pending

    @property
    def confirm_text(self) -> TranslatableText | None:
        """The caption of the action that confirms the whole view, or None if it is unavailable."""
        standard_view = STANDARD_VIEWS.get(self.view.kind)
        return (
            standard_view.confirm_text if standard_view and len(self.ids) and not self._is_new_query else None
        )

    def set_reader_position(self, position: str) -> None:
        """Store and apply `position`, "below" or "beside". Any other value decides by window width."""
        self._context.preferences.set("reader", position)
        self._update_orientation()

    def _update_orientation(self) -> None:
        is_wide = self.width() >= _MIN_SIDE_BY_SIDE_WIDTH_DIGITS * self.fontMetrics().horizontalAdvance("0")
        is_beside = {"below": False, "beside": True}.get(
            self._context.preferences.get("reader", SYSTEM_DEFAULT), is_wide
        )
        if is_beside:
            self._splitter.switch_orientation(Qt.Orientation.Horizontal, [3600, 2400])
        else:
            self._splitter.switch_orientation(Qt.Orientation.Vertical, [3000, 3000])
        self.pane.set_vertical_layout(is_beside)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_orientation()
        if self._splitter.orientation() == Qt.Orientation.Vertical:
            reader_height = _RESERVED_READER_LINE_COUNT * self.fontMetrics().height()
            self._splitter.limit_first_size(max(1, self._stack.height() - reader_height))

    def mark_seen(self) -> None:
        """Mark messages as seen, up to the highest ID that the New view has displayed."""
        if self._max_displayed_new_id:
            self._context.submit_request(
                self, RequestQueue.WRITE, mark_messages_seen, self._max_displayed_new_id
            )

    def select_all_after_load(self) -> None:
        """Select all rows once the pending results arrive."""
        self._should_select_all = True

    def show_view(self, view: View, title: str, query: str = "", select_id: int | None = None) -> None:
        """Load `view` filtered by `query` under `title`, and select the message `select_id` if given."""
        if view != self.view:
            standard_view = STANDARD_VIEWS.get(view.kind)
            self.table.set_sort_by_certainty(bool(standard_view and standard_view.confirm_text))
        self.view, self.title, self.query, self._select_id = view, title, query.strip(), select_id
        self._is_resorted = self._should_select_all = False
        self._load_messages()

    def _on_sort_order_changed(self) -> None:
        self._is_resorted = True
        self._load_messages()

    def _load_messages(self) -> None:
        self._is_new_query = True
        self._messages_query.submit(
            query_messages, self.view, self.query, *self.table.sort_order, on_success=self._show_results
        )

    def _on_library_changed(self, revision_keys: frozenset[str]) -> None:
        self._has_removals |= RevisionKey.REMOVALS in revision_keys
        if revision_keys & MESSAGE_INDEX_KEYS or (self.query and RevisionKey.SEARCH in revision_keys):
            self._messages_query.refresh()

    def _on_overview_changed(self, overview: Overview) -> None:
        previous_count, self._library_message_count = self._library_message_count, overview.view_counts["all"]
        if self.table.is_order_frozen and self._library_message_count > previous_count:
            self.table.is_order_frozen = False  # new mail is listed before its score decides its row
            self._messages_query.refresh()

    def _on_jobs_changed(self) -> None:
        """Freeze the row order during a label change, so that no row moves under the pointer."""
        self.table.is_order_frozen |= self._context.has_pending_label_changes

    def _show_results(self, result: QueryResult) -> None:
        self.ids = result.ids
        select_id, self._select_id = self._select_id, None
        if select_id is not None and select_id not in result.ids and (self.view != View("all") or self.query):
            self.message_not_in_view.emit(select_id)
            return
        if self._is_new_query:
            self.table.load_ids(result.ids, select_id, from_top=self._is_resorted)
        else:
            self.table.refresh_ids(result.ids, keep_current=not self._has_removals)
        if self._should_select_all:
            self.table.selectAll()
        if self.view.kind == "new" and not self.query and self.window().isVisible():
            self._max_displayed_new_id = int(result.ids.max(initial=self._max_displayed_new_id))
        self._is_new_query = self._should_select_all = False
        self._has_removals &= self.is_loading
        self._update_header(result)
        self._stack.setCurrentWidget(self._splitter if len(self.table.table_model.ids) else self.placeholder)
        self.results_loaded.emit()

    def _update_header(self, result: QueryResult) -> None:
        standard_view = STANDARD_VIEWS.get(self.view.kind)
        count_text = formatting.format_message_count(len(result.ids))
        description = translate_text(standard_view.description) if standard_view else ""
        if self.query:
            count_text, description = tr("Found: {messages}", messages=count_text), ""
            hint = translate_text(SEARCH_HELP)
            self.placeholder.set_text(
                tr("Nothing here matches “{text}”", text=formatting.to_single_line(self.query)), hint
            )
        else:
            self.placeholder.set_text(
                translate_text(standard_view.empty_text) if standard_view else tr("No messages")
            )
        if self.table.sort_order[0] == "certainty" and not self.query:
            description = join_sentences(description, tr("Least certain first."))
        if result.unindexed_count:
            description = tr(
                "Not searched yet, while indexing continues: {count:,}", count=result.unindexed_count
            )
        self.title_label.setText(self.title)
        self.summary_label.setText("  ·  ".join(filter(None, (count_text, description))))
        self.search_all_button.setVisible(bool(self.query) and self.view.kind != "all")
        self.label_all_button.setEnabled(len(result.ids) > 0)
        terms = "  ·  ".join(
            formatting.to_single_line(translate_text(term)) for term in result.query.describe()
        )
        self.query_label.setText(terms if result.query.error else tr("Searching for: {terms}", terms=terms))
        self.query_label.setVisible(bool(terms))
        self.mark_seen_button.setVisible(self.view.kind == "new" and len(result.ids) > 0 and not self.query)
        if self.confirm_text:
            self.confirm_button.setText(tr("{action} (A)", action=translate_text(self.confirm_text)))
        self.confirm_button.setVisible(self.confirm_text is not None)

    def _show_selection(self) -> None:
        count = len(self.table.selected_ids)
        if self.table.current_id is not None:
            self.pane.show_message(self.table.current_id)
        elif count:
            hint = tr("Press S for spam or N for not spam. One Undo reverts it all.")
            self.pane.show_placeholder(tr("{count:,} messages selected", count=count), hint)
        else:
            self.pane.show_placeholder(
                tr("No message selected"), tr("Select a message to see the reasons for its score.")
            )
        self.target_changed.emit()

    def is_excluded_by_label(self, label: str | None) -> bool:
        """Return True if applying `label` removes a message from the current view."""
        return {
            "new": label is not None,
            "missed": True,
            "misfiled": True,
            "inbox": label == "spam",
            "unsure": label is not None,
            "spam": label not in ("spam", None),
            "labelled": label is None,
            "disagreements": label is None,
            "category": label not in (self.title, None),
        }.get(self.view.kind, False)

    def on_labeled(self, label: str | None) -> None:
        """Advance at once if `label` removes the selection from the view, so the next key gets new mail."""
        if self.is_excluded_by_label(label) or self.view.kind == "disagreements":
            self.table.select_adjacent_row()

    def move_selection(self, row_offset: int) -> None:
        """Move the selection by `row_offset` rows."""
        self.table.move_selection(row_offset)

    def focus_content(self) -> None:
        """Focus the table."""
        self.table.setFocus()
