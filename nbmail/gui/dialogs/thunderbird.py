"""The dialog for connecting Thunderbird."""

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox, QWidget

from nbmail.gui.accounts.move_preview_dialog import MovePreviewDialog
from nbmail.gui.context import AppContext
from nbmail.gui.dialogs.base import (
    BaseDialog,
    ErrorLabel,
    create_described_option,
    create_line_edit,
    create_secondary_button,
)
from nbmail.gui.formatting import format_short_date
from nbmail.gui.translation import tr, translate_text
from nbmail.gui.widgets.controls import PlainLabel, create_button
from nbmail.gui.widgets.junk_filter_warning import JunkFilterWarning
from nbmail.gui.widgets.panels import create_vbox
from nbmail.store.revisions import RevisionKey
from nbmail.sync.accounts import JUNK_WARNING
from nbmail.sync.thunderbird import installer
from nbmail.sync.thunderbird.installer import AddOnStatus
from nbmail.worker.protocol import RequestQueue


class ThunderbirdDialog(BaseDialog):
    """Installs or removes the native messaging host, and sets whether the add-on moves spam."""

    def __init__(self, context: AppContext) -> None:
        introduction = tr(
            "With nbmail's add-on, Thunderbird marks new spam in any of its accounts, even while this "
            "window is closed. Its Junk and Not Junk commands train the filter. Mail that is already there "
            "is left alone."
        )
        super().__init__(context, tr("Connect Thunderbird"), introduction)
        self.status_label, self.error_label = PlainLabel("", "strong", wrap=True), ErrorLabel()
        self.xpi_path_edit = create_line_edit(tr("The add-on's file"))
        self.xpi_path_edit.setReadOnly(True)
        self.move_spam_checkbox = QCheckBox(tr("Move spam to Junk"))
        self.move_spam_checkbox.clicked.connect(self._set_move_enabled)
        step_labels = [
            PlainLabel(f"{step_number}. {translate_text(step)}", wrap=True)
            for step_number, step in enumerate(installer.INSTALL_INSTRUCTIONS, 1)
        ]
        self.junk_filter_warning = JunkFilterWarning()
        self._details_panel = QWidget()
        self._details_panel.setLayout(
            create_vbox(
                self.xpi_path_edit,
                *step_labels,
                self.junk_filter_warning,
                create_described_option(self.move_spam_checkbox, translate_text(JUNK_WARNING)),
                spacing=10,
            )
        )
        self.junk_filter_warning.select_accounts(None)
        self._connect_button = create_button(
            tr("Connect"), lambda: self._submit_change(installer.install_native_host), primary=True
        )
        self._reconnect_button = create_secondary_button(tr("Connect again"), self._connect_button.click)
        self._disconnect_button = create_secondary_button(
            tr("Disconnect"), lambda: self._submit_change(installer.uninstall_native_host)
        )
        for widget in (self.status_label, self._details_panel, self.error_label):
            self.main_layout.addWidget(widget)
        self.main_layout.addStretch()
        self.add_buttons(self._connect_button, self._reconnect_button, self._disconnect_button)
        self._was_connected = False
        self._show_status(AddOnStatus(None, None, False))
        context.create_live_query(self, RevisionKey.ACCOUNTS).submit(
            installer.get_add_on_status, on_success=self._show_status
        )

    def _set_move_enabled(self, is_enabled: bool) -> None:
        if is_enabled:
            self.move_spam_checkbox.setChecked(False)  # until the preview is accepted
            MovePreviewDialog(self.context, None, self).open()
        else:
            self._submit_change(installer.set_add_on_move_enabled, False)

    def _submit_change(self, operation: Callable[..., AddOnStatus], *arguments: object) -> None:
        self.error_label.clear()
        self.context.submit_request(
            self,
            RequestQueue.WRITE,
            operation,
            *arguments,
            on_success=self._show_status,
            on_error=self.error_label.show_error,
        )

    def _format_status(self, status: AddOnStatus) -> str:
        if status.xpi_path and status.last_sync_time:
            return tr(
                "Connected. The add-on last started: {date}.", date=format_short_date(status.last_sync_time)
            )
        if status.xpi_path:
            return tr("Now add this file to Thunderbird:")
        if self._was_connected:
            return tr("Disconnected. Remove the add-on in Thunderbird, under Add-ons and Themes.")
        return tr("Not connected.")

    def _show_status(self, status: AddOnStatus) -> None:
        is_connected = status.xpi_path is not None
        self.status_label.setText(self._format_status(status))
        self._was_connected |= is_connected
        self.xpi_path_edit.setText(str(status.xpi_path or ""))
        self.move_spam_checkbox.setChecked(status.is_move_enabled)
        for widget in (self._details_panel, self._reconnect_button, self._disconnect_button):
            widget.setVisible(is_connected)
        self._connect_button.setVisible(not is_connected)
        if is_connected and not status.has_started and not self.move_spam_checkbox.hasFocus():
            self.xpi_path_edit.setFocus()
        self.resize_in_characters(72)
