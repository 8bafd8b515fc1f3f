"""The dialog that adds or edits an account, after testing its settings against the server."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QFormLayout, QLineEdit, QSpinBox, QWidget

from nbmail.errors import UserError
from nbmail.gui.accounts.login import ServerDialog, create_password_edit
from nbmail.gui.accounts.watchers import AccountWatcher, WatcherRegistry
from nbmail.gui.context import AppContext
from nbmail.gui.dialogs.base import (
    create_combo_box,
    create_line_edit,
    create_secondary_button,
    scroll_into_view,
)
from nbmail.gui.dialogs.thunderbird import ThunderbirdDialog
from nbmail.gui.translation import join_sentences, tr, translate_text
from nbmail.gui.widgets.controls import PlainLabel, create_button
from nbmail.gui.widgets.panels import create_flat_button, create_hbox
from nbmail.gui.widgets.prompts import show_open_dialog
from nbmail.sync import accounts, providers
from nbmail.sync.accounts import Account
from nbmail.sync.imap.folders import ServerProbe
from nbmail.sync.network_config import OAuthProvider, find_oauth_provider
from nbmail.sync.providers import PROVIDERS
from nbmail.sync.server_config import MAX_PORT, ServerConfig, SignInRequiredError, get_default_port
from nbmail.worker.protocol import RequestQueue
lazy from nbmail.sync.discovery import DiscoveredServer, discover_server

_AUTH_PASSWORD, _AUTH_COMMAND, _AUTH_TOKEN, _AUTH_OAUTH = "password", "command", "token", "oauth"


def _create_spinbox(name: str, maximum: int, value: int) -> QSpinBox:
    spinbox = QSpinBox(minimum=1, maximum=maximum, value=value)
    spinbox.setAccessibleName(name)
    spinbox.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
    return spinbox


class AccountEditor(ServerDialog):
    """Edits the account of `edited_watcher`, or adds an account if that is None."""

    saved = Signal(object, object)  # AccountWatcher, and the ServerProbe or None if not probed

    def __init__(
        self,
        context: AppContext,
        watchers: WatcherRegistry,
        edited_watcher: AccountWatcher | None,
        parent: QWidget,
    ) -> None:
        title = tr("Edit account") if edited_watcher else tr("Add an account")
        introduction = (
            "" if edited_watcher else tr("A new account is read-only: nothing is moved or marked as read.")
        )
        super().__init__(context, watchers, title, introduction, parent)
        self._edited_watcher = edited_watcher
        self._is_host_automatic = False  # set from the address, so a change of address clears it
        self._authorized_server: ServerConfig | None = None  # the last OAuth2 sign-in in this dialog
        self._create_fields()
        self._build_layout()
        if edited_watcher:
            self._load_account(edited_watcher.account)
        self._update_auth_fields()
        self._connect_signals()
        self.resize_in_characters(80)

    def _create_fields(self) -> None:
        self.address_edit = create_line_edit(tr("Email address"), "ada@example.org")
        self.find_server_button = create_secondary_button(tr("Find server"), self._find_server)
        self.discovery_label = PlainLabel("", "strong", wrap=True)
        self.user_edit = create_line_edit(tr("User name"), tr("The same as the address"))
        titles = {key: preset.title for key, preset in PROVIDERS.items()}
        self.provider_combo = create_combo_box(tr("Provider"), {"": tr("Another IMAP server")} | titles)
        self.host_edit = create_line_edit(tr("Server"), "imap.example.org")
        self.security_combo = create_combo_box(tr("Security"), {"tls": "TLS", "starttls": "STARTTLS"})
        self.port_spinbox = _create_spinbox(tr("Port"), MAX_PORT, get_default_port(False))
        methods = {
            _AUTH_PASSWORD: tr("A password"),
            _AUTH_OAUTH: tr("The browser (OAuth2)"),
            _AUTH_COMMAND: tr("A password command"),
            _AUTH_TOKEN: tr("A token command (OAuth2)"),
        }
        self.auth_method_combo = create_combo_box(tr("Sign in with"), methods)
        self.password_edit, self.command_edit = create_password_edit(), create_line_edit(tr("Command"))
        self.hint_label = PlainLabel("", "quiet", wrap=True)
        self.client_id_edit = create_line_edit(tr("Client ID"))
        self.add_on_button = create_secondary_button(
            tr("Use the Thunderbird add-on…"), self._open_add_on_dialog
        )
        self._add_on_row = create_hbox(self.add_on_button, None)
        self.more_settings_button = create_flat_button(tr("More settings"), self._show_advanced_settings)
        self.name_edit = create_line_edit(tr("Account name"), tr("The same as the address"))
        self.junk_folder_edit = create_line_edit(tr("Junk folder"), tr("Found automatically"))
        self.unsure_folder_edit = create_line_edit(tr("Unsure folder"), tr("Unsure mail stays in the Inbox"))
        self.ca_file_edit = create_line_edit(tr("CA file"), tr("Only for a server of your own"))
        self.poll_seconds_spinbox = _create_spinbox(
            tr("Check every"), accounts.MAX_POLL_SECONDS, accounts.DEFAULT_POLL_SECONDS
        )
        self.daily_megabytes_spinbox = _create_spinbox(
            tr("Older mail"), accounts.MAX_DAILY_MEGABYTES, accounts.DEFAULT_DAILY_MEGABYTES
        )
        self.accept_button = create_button(
            tr("Save") if self._edited_watcher else tr("Add"), self._save_account, primary=True
        )

    def _build_layout(self) -> None:
        self._form = form = QFormLayout(horizontalSpacing=14, verticalSpacing=8)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        form.addRow(tr("Email address"), create_hbox(self.address_edit, self.find_server_button))
        form.addRow(tr("Provider"), self.provider_combo)
        form.addRow(
            tr("Server"),
            create_hbox(
                self.host_edit,
                self.security_combo,
                PlainLabel(tr("Port")),
                self.port_spinbox,
                stretch_item=self.host_edit,
            ),
        )
        form.addRow("", self.discovery_label)
        form.setRowVisible(self.discovery_label, False)
        for field in (
            self.user_edit,
            self.auth_method_combo,
            self.password_edit,
            self.command_edit,
            self.client_id_edit,
        ):
            form.addRow(field.accessibleName(), field)
        form.addRow("", self.hint_label)
        form.addRow("", self._add_on_row)
        form.addRow(create_hbox(None, self.more_settings_button))
        self._first_advanced_row = form.rowCount()
        for field in (self.name_edit, self.junk_folder_edit, self.unsure_folder_edit):
            form.addRow(field.accessibleName(), field)
        form.addRow(
            tr("CA file"),
            create_hbox(self.ca_file_edit, create_secondary_button(tr("Choose…"), self._choose_ca_file)),
        )
        form.addRow(
            tr("Check every"),
            create_hbox(
                self.poll_seconds_spinbox, PlainLabel(tr("seconds, and as mail arrives"), "quiet"), None
            ),
        )
        form.addRow(
            tr("Older mail"),
            create_hbox(self.daily_megabytes_spinbox, PlainLabel(tr("MB per day at most"), "quiet"), None),
        )
        self._set_advanced_visible(False)
        self.main_layout.addLayout(form)
        self.main_layout.addLayout(
            create_hbox(self.status_label, self.copy_link_button, stretch_item=self.status_label)
        )
        self.main_layout.addWidget(self.error_label)
        self.main_layout.addStretch()
        self.add_buttons(
            create_secondary_button(tr("Test connection"), self._test_connection),
            accept_button=self.accept_button,
        )

    def _load_account(self, account: Account) -> None:
        server = account.server
        self.address_edit.setText(server.address or server.user)
        self.user_edit.setText(server.user if server.address else "")
        self.host_edit.setText(server.host)
        self._select_provider_by_host()
        self.security_combo.setCurrentIndex(int(server.starttls))
        self.port_spinbox.setValue(server.port)
        method = (
            _AUTH_OAUTH
            if server.oauth_client_id
            else _AUTH_TOKEN
            if server.token_command
            else _AUTH_COMMAND
            if server.password_command
            else _AUTH_PASSWORD
        )
        self._select_auth_method(method)
        self.password_edit.setPlaceholderText(tr("Unchanged") if server.uses_password_prompt else "")
        self.client_id_edit.setText(server.oauth_client_id)
        self.command_edit.setText(server.credential_command)
        self.name_edit.setText(
            "" if account.name == accounts.get_default_account_name(server) else account.name
        )
        self.junk_folder_edit.setText(account.junk_folder)
        self.unsure_folder_edit.setText(account.unsure_folder)
        self.ca_file_edit.setText(server.ca_file)
        self.poll_seconds_spinbox.setValue(account.poll_seconds)
        self.daily_megabytes_spinbox.setValue(account.daily_megabytes)

    def _connect_signals(self) -> None:
        self.address_edit.textEdited.connect(self._select_provider_by_address)
        self.provider_combo.activated.connect(self._apply_provider)
        self.host_edit.textEdited.connect(self._on_host_edited)
        self.security_combo.currentIndexChanged.connect(self._update_default_port)
        self.auth_method_combo.currentIndexChanged.connect(self._update_auth_fields)
        for field in self.findChildren(QLineEdit):
            field.textChanged.connect(self.reset_probe)
        for combo in (self.security_combo, self.auth_method_combo):
            combo.currentIndexChanged.connect(self.reset_probe)

    def _set_advanced_visible(self, is_visible: bool) -> None:
        self._form.setRowVisible(self._first_advanced_row - 1, not is_visible)
        for row_index in range(self._first_advanced_row, self._form.rowCount()):
            self._form.setRowVisible(row_index, is_visible)

    def _show_advanced_settings(self) -> None:
        self._set_advanced_visible(True)
        self.name_edit.setFocus()
        scroll_into_view(self.name_edit)

    def _select_provider_by_address(self, address: str) -> None:
        """Apply the preset for `address`, unless the user has entered a custom host."""
        if self._is_host_automatic:
            self._show_server("", "")
        preset = providers.find_provider_by_address(address)
        if preset and (not self.host_edit.text() or self.provider_combo.currentData()):
            self._show_server(preset.host, preset.get_user_name(address.strip()))
            self._is_host_automatic = True

    def _apply_provider(self) -> None:
        preset, address = PROVIDERS.get(self.provider_combo.currentData()), self.address_edit.text().strip()
        self._show_server(preset.host if preset else "", preset.get_user_name(address) if preset else "")

    def _show_server(
        self, host: str, user: str, port: int = get_default_port(False), starttls: bool = False
    ) -> None:
        self.host_edit.setText(host)
        self.user_edit.setText("" if user == self.address_edit.text().strip() else user)
        self.security_combo.setCurrentIndex(int(starttls))
        self.port_spinbox.setValue(port)
        self._on_host_edited()

    def _find_server(self) -> None:
        address = self.address_edit.text().strip()

        def on_finished(discovered: DiscoveredServer | None) -> None:
            if not discovered:
                self.show_error(
                    UserError("No server was found for that address. Choose a provider, or enter the server.")
                )
                self.host_edit.setFocus()
                return
            server = discovered.server
            self._show_server(server.host, server.user, server.port, server.starttls)
            self._is_host_automatic = True
            warning = tr("Continue only if that is your provider's server.")
            self.discovery_label.setText(join_sentences(translate_text(discovered.describe()), warning))
            self._form.setRowVisible(self.discovery_label, True)
            self.show_status()
            (self.password_edit if self.password_edit.isVisible() else self.accept_button).setFocus()

        if preset := providers.find_provider_by_address(address):
            self._show_server(preset.host, preset.get_user_name(address))
            self._is_host_automatic = True
            return
        self.show_status(tr("Looking for the server…"), is_busy=True)
        self.network_query.submit(discover_server, address, on_success=on_finished, on_error=self.show_error)

    def _find_oauth_provider(self) -> OAuthProvider | None:
        try:
            return find_oauth_provider(self.host_edit.text().strip())
        except UserError as error:
            self.show_error(error)
            return None

    def _select_auth_method(self, method: str) -> None:
        self.auth_method_combo.setCurrentIndex(self.auth_method_combo.findData(method))

    def _on_host_edited(self) -> None:
        """Select the preset of the host, and OAuth2 in place of a password if the host has a provider."""
        self._is_host_automatic = False
        self._form.setRowVisible(self.discovery_label, False)
        oauth_provider = self._find_oauth_provider()
        if self.auth_method_combo.currentData() in (_AUTH_PASSWORD, _AUTH_OAUTH):
            self._select_auth_method(_AUTH_OAUTH if oauth_provider else _AUTH_PASSWORD)
        if not self.client_id_edit.isModified():
            self.client_id_edit.setText(oauth_provider.client_id if oauth_provider else "")
        self._select_provider_by_host()

    def _select_provider_by_host(self) -> None:
        preset = providers.find_provider_by_host(self.host_edit.text().strip())
        self.provider_combo.setCurrentText(preset.title if preset else self.provider_combo.itemText(0))
        self._update_auth_fields()

    def _open_add_on_dialog(self) -> None:
        self.reject()
        ThunderbirdDialog(self.context).open()

    def _update_default_port(self, is_starttls: int) -> None:
        if self.port_spinbox.value() == get_default_port(not is_starttls):
            self.port_spinbox.setValue(get_default_port(bool(is_starttls)))

    def _update_auth_fields(self) -> None:
        method = self.auth_method_combo.currentData()
        preset = PROVIDERS.get(self.provider_combo.currentData())
        self._form.setRowVisible(self.password_edit, method == _AUTH_PASSWORD)
        self._form.setRowVisible(self.command_edit, method in (_AUTH_COMMAND, _AUTH_TOKEN))
        self._form.setRowVisible(self.client_id_edit, method == _AUTH_OAUTH)
        oauth_provider = self._find_oauth_provider() if method == _AUTH_OAUTH else None
        needs_client_id = bool(oauth_provider and not oauth_provider.client_id and not self._edited_watcher)
        self._form.setRowVisible(self._add_on_row, needs_client_id)
        hints = {
            _AUTH_PASSWORD: tr("It is kept in the system keyring, never in the library."),
            _AUTH_OAUTH: translate_text(accounts.NO_CLIENT_ID_HINT)
            if needs_client_id
            else tr("You sign in on the provider's page. nbmail keeps only a token, in the system keyring."),
            _AUTH_COMMAND: tr("A command that prints the password, such as “pass show mail”."),
            _AUTH_TOKEN: tr("A command that prints a fresh OAuth2 access token, as for mutt or mbsync."),
        }
        self.hint_label.setText(
            translate_text(preset.hint) if preset and method == _AUTH_PASSWORD else hints[method]
        )

    def _choose_ca_file(self) -> None:
        def on_selected(paths: list[Path]) -> None:
            self.ca_file_edit.setText(str(paths[0]))

        show_open_dialog(self, tr("Choose a CA file"), on_selected, QFileDialog.FileMode.ExistingFile)

    def _get_typed_password(self) -> str | None:
        return (self.auth_method_combo.currentData() == _AUTH_PASSWORD and self.password_edit.text()) or None

    def _build_account(self) -> Account:
        method, command = self.auth_method_combo.currentData(), self.command_edit.text().strip()
        address, client_id = self.address_edit.text().strip(), self.client_id_edit.text().strip()
        if not (user := self.user_edit.text().strip() or address):
            raise UserError("Enter the user name, which is usually your email address.")
        if not self.host_edit.text().strip():
            raise UserError("Choose a provider, or enter the server name.")
        if method == _AUTH_OAUTH and not client_id:
            raise UserError("Enter the client ID.")
        if method in (_AUTH_COMMAND, _AUTH_TOKEN) and not command:
            raise UserError("Enter the command to run.")
        server = ServerConfig(
            self.host_edit.text().strip(),
            user,
            self.port_spinbox.value(),
            bool(self.security_combo.currentIndex()),
            self.ca_file_edit.text().strip(),
            command if method == _AUTH_COMMAND else "",
            command if method == _AUTH_TOKEN else "",
            client_id if method == _AUTH_OAUTH else "",
            address if address != user else "",
        )
        return replace(
            self._edited_watcher.account if self._edited_watcher else Account("", server),
            name=self.name_edit.text(),
            server=server,
            junk_folder=self.junk_folder_edit.text().strip(),
            unsure_folder=self.unsure_folder_edit.text().strip(),
            poll_seconds=self.poll_seconds_spinbox.value(),
            daily_megabytes=self.daily_megabytes_spinbox.value(),
        )

    def _call_with_account(self, callback: Callable[[Account, str | None], object]) -> None:
        """Call `callback` with the account and password in the form, or show the validation error.

        If the host is empty, look it up instead. The user confirms it by clicking again.
        """
        if "@" in self.address_edit.text() and not self.host_edit.text().strip():
            self._find_server()
            return
        try:
            account = self._build_account()
        except UserError as error:
            self.show_error(error)
            return
        # A password entered for one server is never sent to another.
        is_same_server = (
            self._edited_watcher and self._edited_watcher.account.server.url == account.server.url
        )
        callback(
            account,
            self._get_typed_password()
            or (self._edited_watcher.password if self._edited_watcher and is_same_server else None),
        )

    def _sign_in_and_probe(
        self, account: Account, password: str | None, on_success: Callable[[ServerProbe], object]
    ) -> None:
        """Call `start_probe`, after an OAuth2 sign-in if `account` has no usable refresh token."""

        def on_signed_in(probe: ServerProbe) -> None:
            self._authorized_server = account.server
            on_success(probe)

        stored_server = self._edited_watcher.account.server if self._edited_watcher else None
        is_signed_out = self._edited_watcher and isinstance(self._edited_watcher.error, SignInRequiredError)
        authorized_servers = (self._authorized_server, None if is_signed_out else stored_server)
        if account.server.oauth_client_id and account.server not in authorized_servers:
            self.start_sign_in(account, on_signed_in)
        else:
            self.start_probe(account, password, on_success)

    def _test_connection(self) -> None:
        def on_success(probe: ServerProbe) -> None:
            self.show_status("✓ " + join_sentences(*map(translate_text, probe.notes)))

        self._call_with_account(
            lambda account, password: self._sign_in_and_probe(account, password, on_success)
        )

    def _save_account(self) -> None:
        def probe_if_needed(account: Account, password: str | None) -> None:
            stored_account = self._edited_watcher.account if self._edited_watcher else None
            if (
                stored_account
                and (stored_account.server, stored_account.junk_folder, stored_account.unsure_folder)
                == (account.server, account.junk_folder, account.unsure_folder)
                and not typed_password
            ):
                submit_save(account, None)
            else:
                self._sign_in_and_probe(account, password, lambda probe: submit_save(account, probe))

        def submit_save(account: Account, probe: ServerProbe | None) -> None:
            def on_saved(saved_account: Account) -> None:
                watcher = self.start_watching(saved_account, typed_password)
                self.accept()
                self.saved.emit(watcher, probe)

            self.show_status(is_busy=True)
            self.context.submit_request(
                self,
                RequestQueue.DEDICATED_THREAD,
                accounts.save_account,
                account,
                on_success=on_saved,
                on_error=self.show_error,
            )

        typed_password = self._get_typed_password()
        self._call_with_account(probe_if_needed)
