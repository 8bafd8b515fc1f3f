"""The Senders page: one row for each sender or mailing list, with actions on the selected rows."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QMenu, QSizePolicy, QStackedWidget

from nbmail.gui import formatting, label_actions
from nbmail.gui.context import AppContext
from nbmail.gui.message_list.model import NO_IDS
from nbmail.gui.sender_list.model import format_cell
from nbmail.gui.sender_list.table import SenderTableView
from nbmail.gui.translation import join_sentences, tr
from nbmail.gui.unsubscribe import UNSUBSCRIBE_SHORTCUT, BulkUnsubscribeDialog, confirm_unsubscribe
from nbmail.gui.widgets.controls import ElidedLabel, PlainLabel
from nbmail.gui.widgets.panels import Panel, Placeholder, create_flat_button, create_hbox, create_vbox
from nbmail.gui.widgets.prompts import show_message_box
from nbmail.library.queries.senders import SenderTable, query_senders
from nbmail.library.queries.views import View
from nbmail.library.unsubscribe import UnsubscribeOffer, load_unsubscribe_offers
from nbmail.store.revisions import MESSAGE_INDEX_KEYS
from nbmail.store.serialization import MessageIds
from nbmail.worker.protocol import RequestQueue

_MIN_WIDTH_FOR_ALL_BUTTONS_DIGITS = 85
_MAX_UNSUBSCRIBE_COUNT = 10  # each opens a browser tab or a compose window


class SendersPage(Panel):
    """Lists the senders that match the search query. Label actions apply to all mail of the selected ones.

    Signals:
        target_changed(): `target_ids` changed.
    """

    target_changed = Signal()

    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._context = context
        self.query = ""
        self.target_ids: MessageIds = NO_IDS
        self._selection: SenderTable | None = None
        self._is_new_query = self._keep_current = False
        self._senders_query = context.create_live_query(self, *MESSAGE_INDEX_KEYS)
        self.table, self.placeholder = SenderTableView(), Placeholder()
        self.summary_label = ElidedLabel("", "quiet")
        self.open_action = self._create_action(tr("Show messages"), self._show_messages, "O")
        self.allow_action = self._create_action(tr("Allow"), partial(self._set_rules, True), "L")
        self.block_action = self._create_action(tr("Block"), partial(self._set_rules, False), "B")
        self.clear_rule_action = self._create_action(tr("Remove rule"), partial(self._set_rules, None), "R")
        self.unsubscribe_action = self._create_action(
            tr("Unsubscribe…"), self._unsubscribe, UNSUBSCRIBE_SHORTCUT
        )
        header_layout = create_hbox(
            PlainLabel(tr("Senders"), "strong"),
            self.summary_label,
            margins=(12, 3, 8, 3),
            spacing=10,
            stretch_item=self.summary_label,
        )
        self._buttons = {action: create_flat_button("") for action in self.actions()}
        for action, button in self._buttons.items():
            button.setDefaultAction(action)
            header_layout.addWidget(button)
        header_panel = Panel("strip", header_layout)
        header_panel.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        context_menu = QMenu(self)
        context_menu.addActions(self.actions())
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.table.customContextMenuRequested.connect(
            lambda point: context_menu.popup(self.table.viewport().mapToGlobal(point))
        )
        self._stack = QStackedWidget()
        self._stack.addWidget(self.table)
        self._stack.addWidget(self.placeholder)
        self.setLayout(create_vbox(header_panel, self._stack, stretch_item=self._stack))
        self.table.selection_changed.connect(self._read_selection)
        self.table.sort_order_changed.connect(lambda: self._load_senders(keep_current=False))
        self.table.open_requested.connect(self.open_action.trigger)

    def _create_action(self, text: str, callback: Callable[[], object], key: str) -> QAction:
        action = QAction(text, self, enabled=False, autoRepeat=False, shortcut=QKeySequence(key))
        action.setToolTip(f"{text.removesuffix('…')} ({key})")
        action.triggered.connect(lambda: callback())
        self.addAction(action)
        return action

    def resizeEvent(self, event: QResizeEvent) -> None:
        is_wide = self.width() >= _MIN_WIDTH_FOR_ALL_BUTTONS_DIGITS * self.fontMetrics().horizontalAdvance(
            "0"
        )
        for action in (self.open_action, self.clear_rule_action):  # they remain in the context menu
            self._buttons[action].setVisible(is_wide)

    def show_senders(self, query: str = "") -> None:
        """Load the senders that match `query`."""
        is_same_query, self.query = query.strip() == self.query, query.strip()
        self._load_senders(keep_current=is_same_query or not self.query)

    def _load_senders(self, *, keep_current: bool) -> None:
        self._is_new_query, self._keep_current = True, keep_current
        self._senders_query.submit(
            query_senders, self.query, *self.table.sort_order, on_success=self._show_results
        )

    def _show_results(self, senders: SenderTable) -> None:
        if self._is_new_query:
            self.table.load_senders(senders, keep_current=self._keep_current)
        else:
            self.table.refresh_senders(senders)
        self._is_new_query = False
        self.placeholder.set_text(
            tr("Nothing here matches “{text}”", text=formatting.to_single_line(self.query))
            if self.query
            else tr("No mail yet")
        )
        self._stack.setCurrentWidget(self.table if len(senders) else self.placeholder)

    def _read_selection(self) -> None:
        if (senders := self.table.table_model.senders) is None:
            return
        row_indices = np.flatnonzero(self.table.get_selection_mask())
        self._selection = senders.take_rows(row_indices)
        self.target_ids = senders.get_message_ids(row_indices)
        columns = self._selection.columns
        self.open_action.setEnabled(len(row_indices) > 0)
        for action in (self.allow_action, self.block_action):
            action.setEnabled(bool(self._get_rule_addresses()))
        self.clear_rule_action.setEnabled(bool(self._get_addresses_with_rule()))
        self.unsubscribe_action.setEnabled(bool(columns["unsubscribe_message_id"].any()))
        count_text = tr("1 sender") if len(senders) == 1 else tr("{count:,} senders", count=len(senders))
        if len(row_indices) > 1:
            messages = formatting.format_message_count(len(self.target_ids))
            hint = tr("{count:,} selected, with {messages}", count=len(row_indices), messages=messages)
        else:
            hint = tr("S or N labels all mail from the selected senders.")
        self.summary_label.setText(f"{count_text}  ·  {hint}" if len(senders) else "")
        self.target_changed.emit()

    def _get_rule_addresses(self) -> list[str]:
        """Return the selected addresses. That of forged mail is omitted, since it belongs to someone else."""
        if self._selection is None:
            return []
        columns = self._selection.columns
        return list(dict.fromkeys(filter(None, columns["address"][~columns["is_forged"]])))

    def _get_addresses_with_rule(self) -> list[str]:
        """Return the patterns of the selected senders' rules, except those for a whole domain."""
        rules = filter(None, self._selection.columns["rule"] if self._selection else [])
        return list(dict.fromkeys(rule.pattern for rule in rules if "@" in rule.pattern))

    def _set_rules(self, allow: bool | None) -> None:
        addresses = self._get_addresses_with_rule() if allow is None else self._get_rule_addresses()
        label_actions.submit_sender_rules(self._context, addresses, allow=allow)

    def _show_messages(self) -> None:
        if self._selection:
            row, count = self._selection.get_row(0), len(self._selection)
            name = (
                row.address or format_cell(row, "name")
                if count == 1
                else tr("{count:,} senders", count=count)
            )
            self._context.show_view(
                View("these", tuple(self.target_ids.tolist())), tr("From {sender}", sender=name)
            )

    def _unsubscribe(self) -> None:
        if not self._selection:
            return
        columns, selected_count = self._selection.columns, len(self._selection)
        is_candidate = columns["unsubscribe_message_id"] != 0
        if selected_count > 1:
            is_candidate &= ~columns["unsubscribe_time"].astype(bool) & ~columns["is_forged"]
            is_candidate &= columns["spam_count"] < columns["message_count"]
        self._context.submit_request(
            self,
            RequestQueue.READ,
            load_unsubscribe_offers,
            columns["unsubscribe_message_id"][is_candidate][:_MAX_UNSUBSCRIBE_COUNT].tolist(),
            on_success=lambda offers: self._confirm_offers(offers, selected_count, int(is_candidate.sum())),
        )

    def _confirm_offers(
        self, offers: list[UnsubscribeOffer], selected_count: int, candidate_count: int
    ) -> None:
        """Ask about `offers`, which are the first of `candidate_count` among `selected_count` senders."""
        offers = [offer for offer in offers if selected_count == 1 or not offer.is_suspicious]
        if selected_count == 1 and offers:
            confirm_unsubscribe(self._context, offers[0])
            return
        deferred_count = max(candidate_count - _MAX_UNSUBSCRIBE_COUNT, 0)
        notes = []
        if skipped_count := selected_count - len(offers) - deferred_count:
            notes.append(
                tr(
                    "Skipped: {count:,}. They offer no unsubscribe address, are already unsubscribed, or "
                    "send spam, which is safer to block.",
                    count=skipped_count,
                )
            )
        if deferred_count:
            notes.append(tr("Unsubscribe again for the other {count:,}.", count=deferred_count))
        if offers:
            BulkUnsubscribeDialog(self._context, offers, join_sentences(*notes)).open()
        else:
            show_message_box(
                self._context.window, tr("There is nothing to unsubscribe from."), join_sentences(*notes)
            )

    def on_labeled(self, label: str | None) -> None:
        """Advance to the next sender after one was given `label`, so that each takes a single key."""
        if label is not None and self._selection and len(self._selection) == 1:
            self.table.move_selection(1)

    def move_selection(self, row_offset: int) -> None:
        """Move the selection by `row_offset` rows."""
        self.table.move_selection(row_offset)

    def focus_content(self) -> None:
        """Focus the table."""
        self.table.setFocus()
