"""The GUI-side state of the watch request that the worker runs for each IMAP account."""

import time
from dataclasses import dataclass
from enum import Enum, auto

from PySide6.QtCore import QObject, Signal

from nbmail.errors import UserError
from nbmail.gui.context import AppContext
from nbmail.gui.formatting import format_long_date, to_single_line
from nbmail.gui.translation import tr, translate_text
from nbmail.store.revisions import RevisionKey
from nbmail.sync import accounts
from nbmail.sync.accounts import Account, AccountPausedError, AccountRemovedError
from nbmail.sync.server_config import PasswordRequiredError
from nbmail.worker.protocol import ProgressUpdate, RequestQueue
lazy from nbmail.sync.imap.watcher import RetryScheduled, SyncCompleted, watch_account

_OUTAGE_GRACE_SECONDS = 120  # shorter outages, such as a resume from sleep, raise no alert


class WatcherState(Enum):
    """The state of an account's watcher, as displayed to the user."""

    UNINITIALIZED = auto()
    SYNCING = auto()
    WATCHING = auto()
    RETRYING = auto()
    NEEDS_PASSWORD = auto()
    FAILED = auto()
    PAUSED = auto()
    PAUSED_BY_RESTORE = auto()  # until the user approves the account's commands and moves


@dataclass
class AccountWatcher:
    """One account and its watch request. `request_id` is None while no request is running."""

    account: Account
    state: WatcherState = WatcherState.UNINITIALIZED
    password: str | None = None  # a typed password is held only here, unless a keyring stores it
    request_id: int | None = None
    error: UserError | None = None
    progress: ProgressUpdate | None = None
    failing_since: float | None = None  # Unix time of the first failure since the last successful sync

    @property
    def needs_attention(self) -> bool:
        return self.state in (
            WatcherState.RETRYING,
            WatcherState.NEEDS_PASSWORD,
            WatcherState.FAILED,
            WatcherState.PAUSED_BY_RESTORE,
        )

    def format_alert(self) -> str:
        """Return why mail is not being filtered, or "" for a pause by the user or a brief outage."""
        if isinstance(self.error, AccountRemovedError):
            return ""
        name, reason = self.account.name, to_single_line(translate_text(self.error)) if self.error else ""
        if self.state == WatcherState.PAUSED_BY_RESTORE:
            reason = tr("It was restored from a backup, and is paused until you resume it.")
        if self.needs_attention and self.state != WatcherState.RETRYING:
            return tr("{name} is not being filtered. {cause}", name=name, cause=reason)
        if self.error and self.failing_since and time.time() - self.failing_since >= _OUTAGE_GRACE_SECONDS:
            start_time = format_long_date(int(self.failing_since))
            return tr(
                "{name} has not been filtered since {time}. {cause}", name=name, time=start_time, cause=reason
            )
        return ""

    def format_status(self) -> str:
        """Return a short description of `state`, with the percentage of a running sync."""
        if (progress := self.progress) and progress.total_count:
            return tr("Syncing… {fraction:.0%}", fraction=progress.done_count / progress.total_count)
        return {
            WatcherState.UNINITIALIZED: tr("Not synced yet"),
            WatcherState.SYNCING: tr("Syncing…"),
            WatcherState.WATCHING: tr("Connected"),
            WatcherState.RETRYING: tr("Trying again soon"),
            WatcherState.NEEDS_PASSWORD: tr("Sign-in required")
            if self.account.server.oauth_client_id
            else tr("Password required"),
            WatcherState.FAILED: tr("Stopped"),
            WatcherState.PAUSED: tr("Paused"),
            WatcherState.PAUSED_BY_RESTORE: tr("Paused by a restore"),
        }[self.state]

    def format_with_name(self, text: str) -> str:
        """Return `text` prefixed with the account name."""
        return tr("{name}: {status}", name=self.account.name, status=text)

    def format_details(self) -> str:
        """Return the sync progress, the permissions awaiting approval, or the error."""
        if progress := self.progress:
            return tr(
                "{activity}: {done:,} of {total:,}",
                activity=progress.activity,
                done=progress.done_count,
                total=progress.total_count,
            )
        if self.state == WatcherState.PAUSED_BY_RESTORE:
            return "\n".join(map(translate_text, self.account.describe_permissions()))
        return translate_text(self.error) if self.error else ""


class WatcherRegistry(QObject):
    """Keeps one `AccountWatcher` for each stored account, and starts and stops their requests."""

    changed = Signal()
    synced = Signal(object, object)  # AccountWatcher, SyncReport
    watcher_failed = Signal(object)  # an AccountWatcher that needs user action to continue

    def __init__(self, context: AppContext, parent: QObject) -> None:
        super().__init__(parent)
        self._context = context
        self.is_loaded = False
        self._watchers_by_url: dict[str, AccountWatcher] = {}
        self._accounts_query = context.create_live_query(self, RevisionKey.ACCOUNTS)
        self._accounts_query.submit(accounts.list_accounts, on_success=self._on_accounts_loaded)
        context.worker_client.worker_restarted.connect(self._restart_watchers)

    def list_watchers(self) -> list[AccountWatcher]:
        """Return the watchers of all accounts."""
        return list(self._watchers_by_url.values())

    def get_watcher(self, account: Account) -> AccountWatcher:
        """Return the watcher for the server URL of `account`, creating it if necessary."""
        return self._watchers_by_url.setdefault(account.server.url, AccountWatcher(account))

    def register_account(self, account: Account, password: str | None = None) -> AccountWatcher:
        """Start the watcher of the newly saved `account`, with `password` if given, and return it.

        The account query is resubmitted, because a response in flight may not include `account`.
        """
        self._accounts_query.submit(accounts.list_accounts, on_success=self._on_accounts_loaded)
        watcher = self.get_watcher(account)
        watcher.account, watcher.password = account, password or watcher.password
        self.start(watcher)
        return watcher

    def _on_accounts_loaded(self, stored_accounts: list[Account]) -> None:
        for url in self._watchers_by_url.keys() - {account.server.url for account in stored_accounts}:
            self._stop_watcher(self._watchers_by_url.pop(url), WatcherState.PAUSED)
        for account in stored_accounts:
            watcher = self.get_watcher(account)
            previous_account, watcher.account = watcher.account, account
            is_reconfigured = (previous_account.id, previous_account.server) != (account.id, account.server)
            needs_start = (
                watcher.state in (WatcherState.UNINITIALIZED, WatcherState.PAUSED_BY_RESTORE)
                or account.is_paused
            )
            if needs_start or (is_reconfigured and watcher.state != WatcherState.PAUSED):
                self.start(watcher)
        self.is_loaded = True
        self.changed.emit()

    def _restart_watchers(self) -> None:
        for watcher in self.list_watchers():
            if watcher.request_id is not None:
                self.start(watcher)

    def _set_state(
        self, watcher: AccountWatcher, state: WatcherState, error: UserError | None = None
    ) -> None:
        watcher.state, watcher.error, watcher.progress = state, error, None
        self.changed.emit()

    def _stop_watcher(
        self, watcher: AccountWatcher, state: WatcherState, error: UserError | None = None
    ) -> None:
        if watcher.request_id is not None:
            self._context.worker_client.discard_request(watcher.request_id)
        watcher.request_id = None
        self._set_state(watcher, state, error)

    def pause(self, watcher: AccountWatcher) -> None:
        """Stop `watcher` until the user resumes it."""
        watcher.failing_since = None
        self._stop_watcher(watcher, WatcherState.PAUSED)

    def start(self, watcher: AccountWatcher) -> None:
        """Start or restart `watcher`, which syncs immediately."""
        if watcher.account.is_paused:
            self._stop_watcher(watcher, WatcherState.PAUSED_BY_RESTORE)
            return
        self._stop_watcher(
            watcher, WatcherState.SYNCING if watcher.account.is_initialized else WatcherState.UNINITIALIZED
        )
        if not watcher.account.is_initialized:
            return

        def on_progress(event: ProgressUpdate) -> None:
            watcher.state, watcher.error, watcher.progress = WatcherState.SYNCING, None, event
            self.changed.emit()

        def on_notification(payload: SyncCompleted | RetryScheduled) -> None:
            if isinstance(payload, RetryScheduled):
                watcher.failing_since = watcher.failing_since or time.time()
                self._set_state(watcher, WatcherState.RETRYING, payload.error)
            else:
                watcher.failing_since = None
                self._set_state(watcher, WatcherState.WATCHING)
                self.synced.emit(watcher, payload.report)

        def on_error(error: UserError) -> None:
            if isinstance(error, AccountPausedError):
                self._stop_watcher(watcher, WatcherState.PAUSED_BY_RESTORE)
                return
            needs_password = isinstance(error, PasswordRequiredError)
            state = WatcherState.NEEDS_PASSWORD if needs_password else WatcherState.FAILED
            self._stop_watcher(watcher, state, error)
            if not isinstance(error, AccountRemovedError):
                self.watcher_failed.emit(watcher)

        watcher.request_id = self._context.submit_request(
            self,
            RequestQueue.DEDICATED_THREAD,
            watch_account,
            watcher.account,
            watcher.password,
            refit=False,
            on_progress=on_progress,
            on_notification=on_notification,
            on_error=on_error,
        )
