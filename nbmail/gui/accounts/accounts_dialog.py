"""The dialog that lists the accounts, with the status and spam-move setting of each."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QCheckBox

from nbmail.gui.accounts.editor import AccountEditor
from nbmail.gui.accounts.folder_labels_dialog import FolderLabelsDialog
from nbmail.gui.accounts.login import prompt_password
from nbmail.gui.accounts.move_log_dialog import MoveLogDialog
from nbmail.gui.accounts.move_preview_dialog import MovePreviewDialog
from nbmail.gui.accounts.tray import TrayIcon
from nbmail.gui.accounts.watchers import AccountWatcher, WatcherRegistry, WatcherState
from nbmail.gui.context import AppContext
from nbmail.gui.dialogs.base import BaseDialog, create_secondary_button
from nbmail.gui.theme import get_colors
from nbmail.gui.translation import tr
from nbmail.gui.widgets.controls import ElidedLabel, PlainLabel
from nbmail.gui.widgets.panels import Panel, create_hbox, create_vbox
from nbmail.gui.widgets.prompts import show_confirmation
from nbmail.gui.widgets.value_table import ValueTable
from nbmail.sync import accounts
from nbmail.sync.imap.folders import ServerProbe
from nbmail.worker.protocol import RequestQueue

_MODE_COLUMN, _STATUS_COLUMN = 1, 2


class _ControlledCheckBox(QCheckBox):
    """A checkbox that mirrors the library: a click emits `clicked` but does not change the check state."""

    def nextCheckState(self) -> None:
        pass


class AccountsDialog(BaseDialog):
    """A table of the accounts in `watchers`, with controls for the selected one."""

    def __init__(self, context: AppContext, watchers: WatcherRegistry, tray: TrayIcon) -> None:
        introduction = tr(
            "While it runs, nbmail checks these accounts for new mail, alongside your usual mail client."
        )
        super().__init__(context, tr("Accounts"), introduction)
        self._watchers = watchers
        self.table = ValueTable(tr("Accounts"), [tr("Account"), tr("New spam"), tr("Status")])
        self.table.on_open, self.table.on_delete = self._edit_account, self._confirm_remove_account
        self.table.set_placeholder(tr("No accounts yet."))
        self._details_card = self._create_details_card()
        self.main_layout.addWidget(self.table, 1)
        self.main_layout.addWidget(self._details_card)
        if tray.isSystemTrayAvailable():
            tray_checkbox = QCheckBox(tr("Keep filtering from the tray when the window is closed"))
            tray_checkbox.setChecked(tray.is_close_to_tray_enabled)
            tray_checkbox.toggled.connect(tray.set_close_to_tray)
            self.main_layout.addWidget(tray_checkbox)
        log_button = create_secondary_button(
            tr("Move history…"), lambda: MoveLogDialog(context, watchers, self).open()
        )
        self.add_buttons(create_secondary_button(tr("Add an account…"), self.add_account), log_button)
        self.resize_in_characters(80, 25)
        self.table.itemSelectionChanged.connect(self._refresh_details)
        watchers.changed.connect(self._refresh_table)
        self._refresh_table()

    def _create_details_card(self) -> Panel:
        self._name_label = ElidedLabel("", "strong")
        self.progress_label, self.error_label = ElidedLabel("", "quiet"), PlainLabel("", "error", wrap=True)
        self.error_label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.move_spam_checkbox = _ControlledCheckBox(tr("Move spam to Junk"))
        self.move_spam_checkbox.clicked.connect(self._toggle_spam_moves)
        self._start_pause_button = create_secondary_button("", self._start_or_pause_watcher)
        self._folder_labels_button = create_secondary_button(
            tr("Train from folders…"), self._open_folder_labels
        )
        buttons = (
            create_secondary_button(tr("Edit…"), self._edit_account),
            create_secondary_button(tr("Remove…"), self._confirm_remove_account),
        )
        self._move_hint_label = PlainLabel("", "quiet", wrap=True)
        sections = (
            create_vbox(self._name_label, self.progress_label, self.error_label, spacing=2),
            create_vbox(self.move_spam_checkbox, self._move_hint_label, spacing=2),
            create_hbox(self._start_pause_button, self._folder_labels_button, None, *buttons),
        )
        return Panel("card", create_vbox(*sections, margins=(14, 12, 14, 12), spacing=10))

    def _refresh_table(self) -> None:
        watchers = self._watchers.list_watchers()
        if [id(self.table.get_value(item)) for item in self.table.get_items()] != list(map(id, watchers)):
            selected_watcher = self.table.get_selected_value()
            self.table.clear()
            for watcher in watchers:
                self.table.add_row(watcher, "")
            self.table.select_first_match(
                lambda watcher: (
                    watcher is selected_watcher
                    or not any(candidate is selected_watcher for candidate in watchers)
                )
            )
        for item, watcher in zip(self.table.get_items(), watchers, strict=True):
            item.setText(0, watcher.account.name)
            item.setText(
                _MODE_COLUMN,
                tr("Moves to Junk") if watcher.account.is_move_enabled else tr("Not moved (read-only)"),
            )
            item.setText(_STATUS_COLUMN, watcher.format_status())
            normal_color = (
                get_colors().ham if watcher.state == WatcherState.WATCHING else get_colors().secondary_text
            )
            item.setForeground(
                _STATUS_COLUMN, QColor(get_colors().spam if watcher.needs_attention else normal_color)
            )
        self._refresh_details()

    def _refresh_details(self) -> None:
        watcher: AccountWatcher | None = self.table.get_selected_value()
        self._details_card.setVisible(watcher is not None)
        if watcher is None:
            return
        account = watcher.account
        self._name_label.setText(account.name)
        self.progress_label.setText(
            watcher.format_details() if watcher.progress else f"{account.server.host}:{account.server.port}"
        )
        self.error_label.setText(watcher.format_details())
        self.error_label.setVisible(watcher.needs_attention)
        self.move_spam_checkbox.setChecked(account.is_move_enabled)
        # The move preview is complete only after a sync has finished.
        self.move_spam_checkbox.setEnabled(account.is_move_enabled or watcher.state == WatcherState.WATCHING)
        self._update_move_hint(account.is_move_enabled)
        self._folder_labels_button.setVisible(account.is_initialized and not account.is_paused)
        self._start_pause_button.setText(
            {
                WatcherState.UNINITIALIZED: tr("Start syncing…"),
                WatcherState.NEEDS_PASSWORD: tr("Sign in…"),
                WatcherState.FAILED: tr("Try again") if account.server.credential_command else tr("Sign in…"),
                WatcherState.PAUSED: tr("Resume"),
                WatcherState.PAUSED_BY_RESTORE: tr("Resume…"),
            }.get(watcher.state, tr("Pause"))
        )

    def _update_move_hint(self, is_move_enabled: bool) -> None:
        if is_move_enabled:
            text = tr("Providers empty Junk, so check it from time to time.")
        elif self.move_spam_checkbox.isEnabled():
            text = tr("You see what would move before this is turned on.")
        else:
            text = tr("This can be turned on once the account is synced.")
        self._move_hint_label.setText(text)
        self.move_spam_checkbox.setAccessibleDescription(text)

    def _start_or_pause_watcher(self) -> None:
        watcher: AccountWatcher = self.table.get_selected_value()
        if watcher.state == WatcherState.PAUSED_BY_RESTORE:
            account = watcher.account
            show_confirmation(
                self,
                tr("Resume the account {name}?", name=account.name),
                watcher.format_details()
                + "\n\n"
                + tr("It was restored from a backup. Resume it only if these settings are yours."),
                tr("Resume"),
                lambda: self.context.submit_request(
                    self, RequestQueue.WRITE, accounts.resume_account, account
                ),
            )
        elif watcher.state == WatcherState.UNINITIALIZED:
            self._open_folder_labels()
        elif watcher.request_id is not None:
            self._watchers.pause(watcher)
        elif watcher.needs_attention and not watcher.account.server.credential_command:
            prompt_password(self.context, self._watchers, watcher)
        else:
            self._watchers.start(watcher)

    def _toggle_spam_moves(self) -> None:
        account = self.table.get_selected_value().account
        if account.is_move_enabled:
            self.context.submit_request(self, RequestQueue.WRITE, accounts.set_move_enabled, account, False)
        else:
            MovePreviewDialog(self.context, account, self).open()

    def _open_folder_labels(self, probe: ServerProbe | None = None) -> None:
        FolderLabelsDialog(self.context, self._watchers, self.table.get_selected_value(), probe, self).open()

    def _open_editor(self, edited_watcher: AccountWatcher | None) -> None:
        editor = AccountEditor(self.context, self._watchers, edited_watcher, self)
        editor.saved.connect(self._on_account_saved)
        editor.open()

    def add_account(self) -> None:
        """Open the editor for a new account."""
        self._open_editor(None)

    def _edit_account(self) -> None:
        self._open_editor(self.table.get_selected_value())

    def _on_account_saved(self, watcher: AccountWatcher, probe: ServerProbe | None) -> None:
        self.table.select_first_match(lambda candidate: candidate is watcher)
        if not watcher.account.is_initialized:
            self._open_folder_labels(probe)

    def _confirm_remove_account(self) -> None:
        account = self.table.get_selected_value().account
        show_confirmation(
            self,
            tr("Remove the account {name}?", name=account.name),
            tr("Its mail stays, on the server and in the library. Its moves can no longer be undone."),
            tr("Remove"),
            lambda: self.context.submit_request(
                self._watchers, RequestQueue.DEDICATED_THREAD, accounts.remove_account, account
            ),
        )
