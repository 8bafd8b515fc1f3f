"""The dialog for sender rules, which also shows the contacts."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QGridLayout

from nbmail.gui.context import AppContext
from nbmail.gui.dialogs.base import (
    BaseDialog,
    ErrorLabel,
    create_combo_box,
    create_line_edit,
    create_secondary_button,
)
from nbmail.gui.dialogs.contacts_panel import ContactsPanel
from nbmail.gui.label_actions import check_allow_rules, confirm_sender_rule
from nbmail.gui.theme import get_colors
from nbmail.gui.translation import tr
from nbmail.gui.widgets.controls import PlainLabel
from nbmail.gui.widgets.panels import create_hbox, create_vbox
from nbmail.gui.widgets.value_table import ValueTable
from nbmail.store.revisions import RevisionKey
from nbmail.worker.protocol import RequestQueue
lazy from nbmail.library.training.sender_rules import add_sender_rule, list_sender_rules, remove_sender_rule
lazy from nbmail.store.preferences import SenderRule


def _get_rule_action_names() -> dict[str, str]:
    return {"allow": tr("Always allow"), "block": tr("Always block")}


class SendersDialog(BaseDialog):
    """Edits the allow and block rules, beside the ContactsPanel."""

    def __init__(self, context: AppContext) -> None:
        super().__init__(context, tr("Sender rules and contacts"))
        self.sender_edit = create_line_edit(tr("Address or domain"), tr("ada@example.org or example.org"))
        self.action_combo = create_combo_box(tr("Rule"), _get_rule_action_names())
        self.error_label = ErrorLabel()
        self.table = ValueTable(tr("Sender rules"), [tr("Sender"), tr("Applies to"), tr("Rule")])
        self.table.setSelectionMode(ValueTable.SelectionMode.ExtendedSelection)
        self.table.set_sender_column(0)
        self.table.on_delete = self._remove_rules
        self._added_pattern = ""
        self._add_button = create_secondary_button(tr("Add"), self._add_rule)
        self._remove_button = create_secondary_button(tr("Remove"), self._remove_rules)
        self.contacts_panel = ContactsPanel(context)
        self._build_layout()
        self.sender_edit.textChanged.connect(self.error_label.clear)
        self.sender_edit.textChanged.connect(self._update_buttons)
        self.sender_edit.returnPressed.connect(self._add_button.click)
        self.table.itemSelectionChanged.connect(self._update_buttons)
        self._update_buttons()
        self._rules_query = context.create_live_query(self, RevisionKey.POLICY)
        self._rules_query.submit(list_sender_rules, on_success=self._show_rules)

    def _build_layout(self) -> None:
        rules_description = tr(
            "A rule decides the verdict on a sender's mail, unless you label the message yourself. A "
            "domain includes its subdomains. A rule never allows mail that failed sender verification."
        )
        contacts_description = tr(
            "Mail from your contacts, and replies to your own messages, are never classified as spam, "
            "unless they fail sender verification or a rule blocks them."
        )
        grid = QGridLayout()
        grid.setHorizontalSpacing(28)
        grid.setVerticalSpacing(6)
        for column, (title, description) in enumerate(
            ((tr("Sender rules"), rules_description), (tr("Contacts"), contacts_description))
        ):
            grid.addWidget(PlainLabel(title, "strong"), 0, column)
            grid.addWidget(PlainLabel(description, "quiet", wrap=True), 1, column, Qt.AlignmentFlag.AlignTop)
            grid.setColumnStretch(column, 1)
        add_row_layout = create_hbox(self.sender_edit, self.action_combo, self._add_button)
        grid.addLayout(
            create_vbox(
                add_row_layout,
                self.error_label,
                self.table,
                create_hbox(self._remove_button, None),
                spacing=10,
            ),
            2,
            0,
        )
        grid.addWidget(self.contacts_panel, 2, 1)
        grid.setRowStretch(2, 1)
        self.main_layout.addLayout(grid)
        self.add_buttons()
        self.resize_in_characters(136, 32)

    def _update_buttons(self) -> None:
        self._add_button.setEnabled(bool(self.sender_edit.text().strip()))
        self._remove_button.setEnabled(bool(self.table.selectedItems()))

    def _show_rules(self, rules: list[SenderRule]) -> None:
        selected_pattern = self._added_pattern or self.table.get_selected_value()
        self._added_pattern = ""
        self.table.clear()
        for pattern, is_allowed in sorted(rules):
            scope = tr("One address") if "@" in pattern else tr("Whole domain")
            item = self.table.add_row(
                pattern, pattern, scope, _get_rule_action_names()["allow" if is_allowed else "block"]
            )
            item.setForeground(1, QColor(get_colors().secondary_text))
            item.setForeground(2, QColor(get_colors().ham if is_allowed else get_colors().spam))
        self.table.set_placeholder(tr("No rules yet. Type an address or a domain above."))
        self.table.select_first_match(lambda pattern: pattern == selected_pattern)

    def _add_rule(self) -> None:
        input_text = self.sender_edit.text()

        def on_added(rule: SenderRule) -> None:
            self._added_pattern = rule.pattern
            self._rules_query.refresh()
            if self.sender_edit.text() == input_text:
                self.sender_edit.clear()
            self.sender_edit.setFocus()
            if rule.is_allowed:
                check_allow_rules(self.context, self, [rule.pattern])

        is_allowed = self.action_combo.currentData() == "allow"

        def submit_rule() -> None:
            self.context.submit_request(
                self,
                RequestQueue.WRITE,
                add_sender_rule,
                input_text,
                is_allowed,
                on_success=on_added,
                on_error=self.error_label.show_error,
            )

        confirm_sender_rule(self, input_text, is_allowed, submit_rule)

    def _remove_rules(self) -> None:
        patterns = self.table.get_selected_values()
        self.context.submit_request(
            self, RequestQueue.WRITE, remove_sender_rule, *patterns, on_error=self.error_label.show_error
        )
        self.table.clearSelection()
