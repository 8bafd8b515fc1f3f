"""The list of contacts, which the sender rules dialog shows beside the rules."""

from pathlib import Path

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from nbmail.gui.context import AppContext
from nbmail.gui.dialogs.base import (
    ErrorLabel,
    create_line_edit,
    create_secondary_button,
)
from nbmail.gui.theme import get_colors
from nbmail.gui.translation import tr
from nbmail.gui.widgets.controls import PlainLabel
from nbmail.gui.widgets.panels import create_hbox, create_vbox
from nbmail.gui.widgets.prompts import show_open_dialog
from nbmail.gui.widgets.value_table import ValueTable
from nbmail.library import contacts
from nbmail.store.contacts import Contact, ContactSource
from nbmail.store.revisions import RevisionKey
from nbmail.worker.protocol import RequestQueue

_MAX_CONTACT_ROWS = 500


class ContactsPanel(QWidget):
    """Lists, searches, adds and removes contacts, and imports vCards."""

    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._context = context
        self._contacts: list[Contact] = []
        self.search_edit = create_line_edit(tr("Find or add a contact"), tr("Find or add a contact"))
        self.error_label, self.count_label = ErrorLabel(), PlainLabel("", "quiet")
        self.table = ValueTable(tr("Contacts"), [tr("Address"), tr("Name"), tr("Added from")])
        self.table.setSelectionMode(ValueTable.SelectionMode.ExtendedSelection)
        self.table.set_sender_column(0)
        self.table.on_delete = self._remove_contacts
        self._add_button = create_secondary_button(tr("Add"), self._add_contact)
        self._remove_button = create_secondary_button(tr("Remove"), self._remove_contacts)
        buttons = create_hbox(
            self._remove_button,
            create_secondary_button(tr("Import vCards…"), self._prompt_for_vcards),
            None,
            self.count_label,
        )
        self.setLayout(
            create_vbox(
                create_hbox(self.search_edit, self._add_button),
                self.error_label,
                self.table,
                buttons,
                spacing=10,
            )
        )
        self.search_edit.textChanged.connect(self.error_label.clear)
        self.search_edit.textChanged.connect(self._update_table)
        self.search_edit.returnPressed.connect(self._add_button.click)
        self.table.itemSelectionChanged.connect(self._update_buttons)
        self._update_buttons()
        context.create_live_query(self, RevisionKey.POLICY).submit(
            contacts.load_contacts, on_success=self._set_contacts
        )

    def _update_buttons(self) -> None:
        self._add_button.setEnabled("@" in self.search_edit.text() and not self.table.topLevelItemCount())
        self._remove_button.setEnabled(bool(self.table.selectedItems()))

    def _set_contacts(self, loaded_contacts: list[Contact]) -> None:
        self._contacts = loaded_contacts
        self._update_table()

    def _update_table(self) -> None:
        source_names = {
            ContactSource.SENT_MAIL: tr("Sent mail"),
            ContactSource.VCARD: tr("Address book"),
            ContactSource.MANUAL: tr("Added by you"),
        }
        input_text = self.search_edit.text().strip().casefold()
        matches = [
            contact
            for contact in self._contacts
            if input_text in f"{contact.address} {contact.name}".casefold()
        ]
        self.table.clear()
        for address, name, source in matches[:_MAX_CONTACT_ROWS]:
            item = self.table.add_row(address, address, name[:24], source_names[source])
            item.setForeground(2, QColor(get_colors().secondary_text))
        self.table.set_placeholder(
            tr("No contact matches.")
            if self._contacts
            else tr("No contacts yet. Import a Sent folder or vCards.")
        )
        row_count = self.table.topLevelItemCount()
        self.count_label.setText(
            tr("Showing {count:,} of {total:,}", count=row_count, total=len(self._contacts))
        )
        self.count_label.setVisible(row_count < len(self._contacts))
        self._update_buttons()

    def _add_contact(self) -> None:
        self._context.submit_request(
            self,
            RequestQueue.WRITE,
            contacts.add_contact,
            self.search_edit.text(),
            on_success=lambda _: self.search_edit.clear(),
            on_error=self.error_label.show_error,
        )

    def _remove_contacts(self) -> None:
        addresses = self.table.get_selected_values()
        self._context.submit_request(
            self,
            RequestQueue.WRITE,
            contacts.remove_contacts,
            addresses,
            on_error=self.error_label.show_error,
        )
        self.table.clearSelection()

    def _prompt_for_vcards(self) -> None:
        filters = f"{tr('vCards')} (*.vcf *.vcard);;{tr('All files (*)')}"
        show_open_dialog(self, tr("Choose an address book"), self._import_vcards, filters=filters)

    def _import_vcards(self, paths: list[Path]) -> None:
        def report_imported(count: int) -> None:
            self._context.show_status(tr("New contacts, whose mail is protected: {count:,}.", count=count))

        self.error_label.clear()
        self._context.submit_request(
            self,
            RequestQueue.JOB,
            contacts.import_vcards,
            paths,
            on_success=report_imported,
            on_error=self.error_label.show_error,
        )
