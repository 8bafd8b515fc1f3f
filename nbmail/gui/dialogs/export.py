"""The dialog for exporting a view."""

import re
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QRadioButton

from nbmail.gui.context import AppContext
from nbmail.gui.dialogs.base import BaseDialog, create_described_option
from nbmail.gui.formatting import format_message_count
from nbmail.gui.translation import tr
from nbmail.gui.widgets.controls import create_button
from nbmail.gui.widgets.prompts import show_save_dialog
from nbmail.i18n import TranslatableText
from nbmail.library.maintenance.export import export_csv, export_mbox
from nbmail.store.serialization import MessageIds


class ExportDialog(BaseDialog):
    """Exports the messages with `ids` as mbox or CSV, suggesting a file name from `view_title`."""

    def __init__(self, context: AppContext, ids: MessageIds, view_title: str) -> None:
        introduction = tr(
            "{messages} from “{view}”.", messages=format_message_count(len(ids)), view=view_title
        )
        super().__init__(context, tr("Export this view"), introduction)
        self._ids = ids
        # Sanitized, because view_title can come from mail.
        self._file_stem = "-".join(re.findall(r"\w+", view_title))[:50] or "nbmail"
        self._mbox_radio = QRadioButton(tr("Mailbox (mbox)"))
        csv_radio = QRadioButton(tr("Spreadsheet (CSV)"))
        self._mbox_radio.setChecked(True)
        self.main_layout.addLayout(
            create_described_option(
                self._mbox_radio, tr("The whole messages, for a mail client or another library.")
            )
        )
        self._verdicts_checkbox = QCheckBox(
            tr("Add each verdict as an X-Nbmail header, for a mail client's rules")
        )
        self._mbox_radio.toggled.connect(self._verdicts_checkbox.setEnabled)
        self.main_layout.addLayout(
            create_described_option(
                csv_radio, tr("One row for each: date, sender, subject, label, probability and verdict.")
            )
        )
        self.main_layout.addSpacing(6)
        self.main_layout.addWidget(self._verdicts_checkbox)
        self.add_buttons(accept_button=create_button(tr("Export…"), self._prompt_for_file, primary=True))
        self.resize_in_characters(62)

    def _prompt_for_file(self) -> None:
        context, ids, is_mbox = self.context, self._ids, self._mbox_radio.isChecked()
        mbox_exporter = partial(export_mbox, with_verdicts=self._verdicts_checkbox.isChecked())

        def write_export(path: Path) -> None:
            context.run_job(
                TranslatableText("Exporting"),
                mbox_exporter if is_mbox else export_csv,
                ids,
                path,
                overwrite=True,
                on_success=lambda count: context.show_status(
                    tr("Exported {messages} to {path}.", messages=format_message_count(count), path=path)
                ),
                on_cancel=lambda: context.show_status(tr("The export was stopped. No file was written.")),
            )

        file_name = f"{self._file_stem}.{'mbox' if is_mbox else 'csv'}"
        filters = tr("Mailboxes (*.mbox)") if is_mbox else tr("Spreadsheets (*.csv)")
        self.accept()
        show_save_dialog(context.window, tr("Export this view"), file_name, write_export, filters)
