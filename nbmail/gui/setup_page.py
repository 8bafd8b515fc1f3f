"""The guided setup: select a mail source, train the filter, and enable filtering."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QGridLayout, QPushButton, QWidget

from nbmail.gui.accounts.manager import AccountManager
from nbmail.gui.accounts.move_preview_dialog import MovePreviewDialog
from nbmail.gui.accounts.watchers import AccountWatcher, WatcherState
from nbmail.gui.context import AppContext
from nbmail.gui.dialogs.base import create_scroll_area
from nbmail.gui.dialogs.mail_import import open_import_dialog
from nbmail.gui.dialogs.thunderbird import ThunderbirdDialog
from nbmail.gui.formatting import format_message_count
from nbmail.gui.icons import create_app_icon
from nbmail.gui.translation import join_sentences, tr, translate_text
from nbmail.gui.widgets.controls import PlainLabel, create_button, set_style_property
from nbmail.gui.widgets.junk_filter_warning import JunkFilterWarning
from nbmail.gui.widgets.panels import Panel, create_hbox, create_vbox
from nbmail.library.queries.overview import Overview
from nbmail.library.queries.performance import TARGET_RECALL, describe_performance
from nbmail.library.queries.views import View
from nbmail.mailboxes.thunderbird.profiles import find_profiles
from nbmail.sync.setup_status import SetupStatus
from nbmail.sync.thunderbird.installer import DISABLE_JUNK_FILTER_INSTRUCTION

_BADGE_SIZE = 28
_MAX_COLUMN_COUNT = 88  # the width of the content, in characters


class _Option(NamedTuple):
    """A button of a step, and the description beside it."""

    button_text: str
    description: str
    on_click: Callable[[], object] | None  # None disables the button


class _StepCard(Panel):
    """The step with the 1-based `number`: a badge, `title`, a status text, options and `extra_widgets`."""

    def __init__(self, number: int, title: str, *extra_widgets: QWidget) -> None:
        self._number = number
        self._options: list[_Option] = []
        self._rows: list[tuple[QPushButton, PlainLabel]] = []
        self.is_complete = False
        self._badge = PlainLabel("", "strong")
        self._badge.setObjectName("step")
        self._badge.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._badge.setFixedSize(_BADGE_SIZE, _BADGE_SIZE)
        self.status_label = PlainLabel("", "quiet", wrap=True)
        self._option_grid = QGridLayout()
        self._option_grid.setHorizontalSpacing(14)
        self._option_grid.setVerticalSpacing(6)
        self._option_grid.setColumnStretch(1, 1)
        heading = create_vbox(PlainLabel(title, "strong"), self.status_label, spacing=2)
        body = create_vbox(heading, self._option_grid, *extra_widgets, spacing=10)
        row = create_hbox(
            create_vbox(self._badge, None), body, margins=(14, 12, 14, 12), spacing=14, stretch_item=body
        )
        super().__init__("card", row)

    @property
    def default_button(self) -> QPushButton | None:
        """The button of the first enabled option."""
        pairs = zip(self._options, self._rows, strict=False)
        return next((button for option, (button, _) in pairs if option.on_click), None)

    def set_content(self, is_complete: bool, status_text: str, options: list[_Option]) -> None:
        """Show `status_text` and `options`. Buttons are reused, so that an update interrupts no click."""
        self.is_complete, self._options = is_complete, options
        self._badge.setText("✓" if is_complete else str(self._number))
        set_style_property(self._badge, "complete", is_complete)
        self.status_label.setText(status_text)
        for index in range(len(self._rows), len(options)):
            button, label = create_button("", partial(self._run_option, index)), PlainLabel(wrap=True)
            button.setAutoDefault(True)
            self._option_grid.addWidget(button, index, 0)
            self._option_grid.addWidget(label, index, 1)
            self._rows.append((button, label))
        for index, row in enumerate(self._rows):
            for widget in row:
                widget.setVisible(index < len(options))
        for option, (button, label) in zip(options, self._rows, strict=False):
            button.setText(option.button_text)
            button.setAccessibleDescription(option.description)
            button.setEnabled(option.on_click is not None)
            label.setText(option.description)

    def _run_option(self, index: int) -> None:
        if on_click := self._options[index].on_click:
            on_click()


class SetupPage(Panel):
    """Three steps that open the existing dialogs. Their state is derived from the library, and never stored.

    Signals:
        destination_requested(destination): the workspace should navigate to `destination`.
    """

    destination_requested = Signal(object)

    def __init__(self, context: AppContext, account_manager: AccountManager) -> None:
        super().__init__()
        self._context, self._account_manager = context, account_manager
        self._profile_directories = [directory for _, directory in find_profiles()]
        self.junk_filter_warning = JunkFilterWarning(translate_text(DISABLE_JUNK_FILTER_INSTRUCTION))
        self.source_step = _StepCard(1, tr("Where is your mail?"))
        self.training_step = _StepCard(2, tr("Train the filter"))
        self.filtering_step = _StepCard(3, tr("Turn filtering on"), self.junk_filter_warning)
        self._steps = (self.source_step, self.training_step, self.filtering_step)
        self._close_button = create_button("", lambda: self.destination_requested.emit(View("all")))
        self._close_button.setAutoDefault(True)
        self._primary_button: QPushButton | None = None
        self._build_layout()
        context.overview_changed.connect(self._refresh)
        context.setup_status_changed.connect(self._refresh)
        account_manager.watchers.changed.connect(self._refresh)

    def _build_layout(self) -> None:
        logo = PlainLabel()
        logo.setPixmap(create_app_icon().pixmap(48))
        subtitle = tr("It learns from you, shows its reasons, and keeps your mail on this computer.")
        titles = create_vbox(
            PlainLabel(tr("Welcome to nbmail"), "title"), PlainLabel(subtitle, "quiet", wrap=True), spacing=2
        )
        header = create_hbox(logo, titles, margins=(0, 0, 0, 6), spacing=14, stretch_item=titles)
        column = Panel(
            "page", create_vbox(header, *self._steps, create_hbox(None, self._close_button), None, spacing=10)
        )
        column.setMaximumWidth(_MAX_COLUMN_COUNT * self.fontMetrics().height() // 2)
        content = Panel("page", create_hbox(column, margins=(24, 28, 24, 16)))
        self.setLayout(create_vbox(create_scroll_area(content)))

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        overview, status = self._context.overview, self._context.setup_status
        if not (overview and status and self.isVisible()):
            return
        watchers = self._account_manager.watchers.list_watchers()
        self._update_source_step(overview, watchers)
        self._update_training_step(overview, status, watchers)
        self._update_filtering_step(status, watchers)
        self.junk_filter_warning.select_accounts(
            None
            if status.uses_thunderbird
            else {watcher.account.server.user.casefold() for watcher in watchers}
        )
        next_step = next((step for step in self._steps if not step.is_complete), None)
        for step in self._steps:
            set_style_property(step, "current", step is next_step)
        self._close_button.setText(tr("Done") if status.is_filtering else tr("Skip for now"))
        self._set_primary_button(next_step.default_button if next_step else self._close_button)

    def _set_primary_button(self, primary_button: QPushButton | None) -> None:
        if primary_button is self._primary_button:
            return
        for button in filter(None, (self._primary_button, primary_button)):
            set_style_property(button, "role", "primary" if button is primary_button else "")
        self._primary_button = primary_button
        if primary_button:
            self.setFocusProxy(primary_button)
            self.setFocus()

    def _update_source_step(self, overview: Overview, watchers: list[AccountWatcher]) -> None:
        if overview.view_counts["all"] or watchers:
            statuses = [watcher.format_with_name(watcher.format_status()) for watcher in watchers]
            status_text = "  ·  ".join([format_message_count(overview.view_counts["all"]), *statuses])
            self.source_step.set_content(True, status_text, [])
            return
        import_profiles = partial(open_import_dialog, self._context, self._profile_directories)
        options = [
            _Option(
                tr("In Thunderbird…"), tr("Your profile was found. Close Thunderbird first."), import_profiles
            )
            if self._profile_directories
            else _Option(tr("In Thunderbird…"), tr("No profile was found on this computer."), None),
            _Option(
                tr("In an IMAP account…"),
                tr("Gmail, iCloud, QQ Mail or another provider."),
                self._account_manager.add_account,
            ),
            _Option(
                tr("In a file or folder…"),
                tr("An export from any mail client. You can also drop it here."),
                partial(open_import_dialog, self._context),
            ),
        ]
        self.source_step.set_content(False, tr("It is only read, until you turn filtering on."), options)

    def _update_training_step(
        self, overview: Overview, status: SetupStatus, watchers: list[AccountWatcher]
    ) -> None:
        if not self.source_step.is_complete:
            self.training_step.set_content(False, tr("From your Inbox and Junk, or message by message."), [])
            return
        options = []
        if not overview.is_filter_ready:
            start_review = partial(self.destination_requested.emit, "review")
            options = [
                _Option(
                    tr("Start Review"),
                    tr("Label the messages that train the filter fastest."),
                    start_review if overview.view_counts["all"] else None,
                ),
                _Option(
                    tr("Train from folders…"),
                    tr("Label whole folders, if your mail is already sorted."),
                    partial(self._account_manager.open_folder_labels, watchers[-1])
                    if watchers
                    else partial(open_import_dialog, self._context, status.local_source_paths),
                ),
            ]
        self.training_step.set_content(overview.is_filter_ready, _describe_training(overview), options)

    def _update_filtering_step(self, status: SetupStatus, watchers: list[AccountWatcher]) -> None:
        options = [self._build_account_option(watcher) for watcher in watchers]
        if status.uses_thunderbird:
            options.append(self._build_thunderbird_option(status))
        if status.is_filtering:
            status_text = tr("Providers empty Junk, so check it from time to time.")
        elif options or not self.source_step.is_complete:
            status_text = tr("You see what would move before this is turned on.")
        else:
            status_text = tr("nbmail never changes your files. To move spam, it needs one of these.")
            options = [
                _Option(
                    tr("Add an IMAP account…"),
                    tr("Gmail, iCloud, QQ Mail or another provider."),
                    self._account_manager.add_account,
                ),
                _Option(
                    tr("Connect Thunderbird…"),
                    tr("An add-on filters every account in it."),
                    self._open_thunderbird_dialog,
                ),
            ]
        self.filtering_step.set_content(status.is_filtering, status_text, options)

    def _build_account_option(self, watcher: AccountWatcher) -> _Option:
        account, open_accounts = watcher.account, self._account_manager.open_dialog
        status_text = watcher.format_with_name(watcher.format_status())
        if watcher.state not in (WatcherState.SYNCING, WatcherState.WATCHING):
            return _Option(tr("Open Accounts"), status_text, open_accounts)
        if account.is_move_enabled:
            description = tr("Spam in {name} goes to Junk while nbmail is running.", name=account.name)
            return _Option(tr("Open Accounts"), description, open_accounts)
        if watcher.state == WatcherState.SYNCING:  # the preview is complete only after the sync
            return _Option(tr("Preview and turn on…"), status_text, None)
        return _Option(
            tr("Preview and turn on…"),
            account.name,
            lambda: MovePreviewDialog(self._context, account, self._context.window).open(),
        )

    def _build_thunderbird_option(self, status: SetupStatus) -> _Option:
        if not status.add_on.xpi_path:
            return _Option(
                tr("Preview and turn on…"),
                tr("Thunderbird, through an add-on"),
                self._open_thunderbird_preview,
            )
        if not status.add_on.has_started:
            description = tr("Waiting for the add-on to start in Thunderbird.")
            return _Option(tr("Install the add-on…"), description, self._open_thunderbird_dialog)
        description = (
            tr("Thunderbird moves new spam to Junk.")
            if status.add_on.is_move_enabled
            else tr("Thunderbird marks new spam, and leaves it in the Inbox.")
        )
        return _Option(tr("Add-on settings…"), description, self._open_thunderbird_dialog)

    def _open_thunderbird_preview(self) -> None:
        dialog = MovePreviewDialog(self._context, None, self._context.window)
        dialog.accepted.connect(self._open_thunderbird_dialog)
        dialog.open()

    def _open_thunderbird_dialog(self) -> None:
        ThunderbirdDialog(self._context).open()


def _describe_training(overview: Overview) -> str:
    if overview.health_warning:
        return translate_text(overview.health_warning.message)
    if overview.performance is None:
        return tr("Training…")
    estimate_text = translate_text(describe_performance(overview.performance))
    if overview.is_filter_ready:
        return join_sentences(tr("Ready."), estimate_text)
    return join_sentences(estimate_text, tr("Continue until it catches {target:.0%}.", target=TARGET_RECALL))
