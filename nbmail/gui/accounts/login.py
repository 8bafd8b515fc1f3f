"""The base class of dialogs that connect to a server, and the password and OAuth2 prompts."""

from collections.abc import Callable

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication, QLineEdit, QPushButton, QWidget

from nbmail.errors import UserError
from nbmail.gui.accounts.watchers import AccountWatcher, WatcherRegistry
from nbmail.gui.context import AppContext
from nbmail.gui.dialogs.base import BaseDialog, ErrorLabel, create_line_edit, scroll_into_view
from nbmail.gui.translation import tr, translate_text
from nbmail.gui.widgets.controls import PlainLabel, create_button
from nbmail.gui.widgets.panels import create_flat_button, create_hbox
from nbmail.sync import accounts, providers
from nbmail.sync.accounts import Account
from nbmail.sync.imap import folders
from nbmail.sync.imap.folders import ServerProbe
from nbmail.worker.protocol import RequestQueue
lazy from nbmail.sync.oauth import SignInPrompt


def create_password_edit() -> QLineEdit:
    """Return a line edit that masks its text."""
    edit = create_line_edit(tr("Password"))
    edit.setEchoMode(QLineEdit.EchoMode.Password)
    return edit


class ServerDialog(BaseDialog):
    """A dialog that probes an IMAP server.

    Subclasses create `accept_button`, and add `status_label` and `error_label` to their layout, and
    `copy_link_button` if they call `start_sign_in`.
    """

    accept_button: QPushButton

    def __init__(
        self,
        context: AppContext,
        watchers: WatcherRegistry,
        title: str,
        introduction: str = "",
        parent: QWidget | None = None,
    ) -> None:
        super().__init__(context, title, introduction, parent)
        self.watchers = watchers
        self.status_label, self.error_label = PlainLabel(wrap=True), ErrorLabel()
        self.status_label.hide()
        self._sign_in_url = ""
        self.copy_link_button = create_flat_button(
            tr("Copy link"), lambda: QApplication.clipboard().setText(self._sign_in_url)
        )
        self.copy_link_button.setParent(self)
        self.copy_link_button.hide()
        self.network_query = context.create_live_query(self, queue=RequestQueue.DEDICATED_THREAD)
        self.finished.connect(self.network_query.cancel)

    def show_status(self, text: str = "", *, is_busy: bool = False) -> None:
        """Display `text` and clear the error. `is_busy` disables the accept button."""
        self.error_label.clear()
        self.copy_link_button.hide()
        self.status_label.setText(text)
        self.status_label.setVisible(bool(text))
        self.accept_button.setEnabled(not is_busy)
        if text:
            scroll_into_view(self.status_label)

    def show_error(self, error: UserError) -> None:
        """Display `error` in place of the status."""
        self.show_status()
        self.error_label.show_error(error)

    def reset_probe(self) -> None:
        """Cancel the probe and clear its result, because the settings have changed."""
        self.network_query.cancel()
        self.show_status()

    def start_probe(
        self, account: Account, password: str | None, on_success: Callable[[ServerProbe], object]
    ) -> None:
        """Log in to `account` with `password`, then call `on_success` with the result or show the error."""
        self.show_status(tr("Connecting to {host}…", host=account.server.host), is_busy=True)
        self.network_query.submit(
            folders.probe_server, account, password, on_success=on_success, on_error=self.show_error
        )

    def start_sign_in(self, account: Account, on_success: Callable[[ServerProbe], object]) -> None:
        """Let the user sign in to `account` in the browser, then call `start_probe` with `on_success`."""

        def open_browser(prompt: SignInPrompt) -> None:
            self._sign_in_url = prompt.url
            self.copy_link_button.show()
            QDesktopServices.openUrl(QUrl(prompt.url))

        self.show_status(tr("Complete the sign-in in your browser."), is_busy=True)
        self.network_query.submit(
            accounts.authorize_account,
            account,
            on_success=lambda _: self.start_probe(account, None, on_success),
            on_error=self.show_error,
            on_notification=open_browser,
        )

    def start_watching(self, account: Account, password: str | None) -> AccountWatcher:
        """Start the watcher of `account`, and save its verified `password` or refresh token."""
        context = self.context

        def on_credential_saved(is_in_keyring: bool) -> None:
            if not is_in_keyring:
                context.show_status(
                    tr("There is no keyring, so nbmail will ask for the password each time it starts.")
                    if password
                    else tr("There is no keyring, so nbmail will ask you to sign in each time it starts.")
                )

        if password or account.server.oauth_client_id:
            context.submit_request(
                self.watchers,
                RequestQueue.DEDICATED_THREAD,
                accounts.save_credential,
                account,
                password,
                on_success=on_credential_saved,
            )
        return self.watchers.register_account(account, password)


class PasswordDialog(ServerDialog):
    """Prompts for a password that is not in the keyring or that the server has rejected."""

    def __init__(self, context: AppContext, watchers: WatcherRegistry, watcher: AccountWatcher) -> None:
        server = watcher.account.server
        introduction = tr(
            "nbmail needs the password for {user} at {host}.", user=server.user, host=server.host
        )
        super().__init__(context, watchers, tr("Sign in"), introduction, QApplication.activeModalWidget())
        self.account = watcher.account
        self.password_edit = create_password_edit()
        self.password_edit.setPlaceholderText(tr("Password"))
        self.accept_button = create_button(tr("Sign in"), self._submit_password, primary=True)
        self.main_layout.addWidget(self.password_edit)
        if preset := providers.find_provider_by_host(server.host):
            self.main_layout.addWidget(PlainLabel(translate_text(preset.hint), "quiet", wrap=True))
        self.main_layout.addWidget(self.status_label)
        self.main_layout.addWidget(self.error_label)
        self.main_layout.addStretch()
        self.add_buttons(accept_button=self.accept_button)
        self.resize_in_characters(62)
        self.password_edit.textEdited.connect(self.reset_probe)

    def _submit_password(self) -> None:
        password = self.password_edit.text()

        def on_success(_: object) -> None:
            self.start_watching(self.watchers.get_watcher(self.account).account, password)
            self.accept()

        self.start_probe(self.account, password, on_success)


class OAuthDialog(ServerDialog):
    """Prompts for an OAuth2 sign-in when the refresh token is missing, expired or revoked."""

    def __init__(self, context: AppContext, watchers: WatcherRegistry, watcher: AccountWatcher) -> None:
        introduction = tr(
            "nbmail is no longer signed in to {name}. Sign in again in your browser.",
            name=watcher.account.name,
        )
        super().__init__(context, watchers, tr("Sign in"), introduction, QApplication.activeModalWidget())
        self.account = watcher.account
        self.accept_button = create_button(
            tr("Sign in"), lambda: self.start_sign_in(self.account, self._on_signed_in), primary=True
        )
        self.main_layout.addLayout(
            create_hbox(self.status_label, self.copy_link_button, stretch_item=self.status_label)
        )
        self.main_layout.addWidget(self.error_label)
        self.main_layout.addStretch()
        self.add_buttons(accept_button=self.accept_button)
        self.resize_in_characters(62)

    def _on_signed_in(self, _: ServerProbe) -> None:
        self.start_watching(self.watchers.get_watcher(self.account).account, None)
        self.accept()


def prompt_password(
    context: AppContext,
    watchers: WatcherRegistry,
    watcher: AccountWatcher,
    on_accepted: Callable[[], object] = lambda: None,
) -> None:
    """Open the sign-in dialog for `watcher` unless it is open. `on_accepted` is called after login."""
    dialog_class = OAuthDialog if watcher.account.server.oauth_client_id else PasswordDialog
    dialogs: list[OAuthDialog | PasswordDialog] = list(context.window.findChildren(dialog_class))
    if not any(dialog.isVisible() and dialog.account.id == watcher.account.id for dialog in dialogs):
        dialog = dialog_class(context, watchers, watcher)
        dialog.accepted.connect(on_accepted)
        dialog.open()
