"""The QActions behind menus, toolbar buttons and shortcuts, and their enabled state."""

import re
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence

from nbmail.gui import formatting, label_actions
from nbmail.gui.context import AppContext
from nbmail.gui.icons import create_icon
from nbmail.gui.review.page import ReviewPage
from nbmail.gui.sender_list.page import SendersPage
from nbmail.gui.standard_views import STANDARD_VIEWS
from nbmail.gui.theme import get_colors
from nbmail.gui.translation import tr, translate_text
from nbmail.gui.widgets.controls import escape_menu_text
from nbmail.gui.workspace import Workspace
from nbmail.library.queries.folders import format_source_title
from nbmail.library.queries.message_details import ExplainedMessage
from nbmail.library.queries.similarity import Relation, find_related_messages
from nbmail.library.queries.views import View
from nbmail.store.message_folders import StoredFolder
from nbmail.store.serialization import MessageIds
from nbmail.worker.protocol import RequestQueue
lazy from nbmail.gui.accounts.manager import AccountManager
lazy from nbmail.gui.dialogs import (
    backup,
    categories,
    export,
    mail_import,
    removal,
    senders,
    settings,
    thunderbird,
    vocabulary,
)

StandardKey = QKeySequence.StandardKey


class Actions(QObject):
    """Owns one QAction for each command. `get_account_manager` defers loading the account code."""

    def __init__(
        self, context: AppContext, workspace: Workspace, get_account_manager: Callable[[], AccountManager]
    ) -> None:
        super().__init__(workspace)
        self._context = context
        self._workspace = workspace
        add, list_page = self._create_action, workspace.list_page

        self.import_mail = add(
            tr("&Import mail…"), lambda: mail_import.open_import_dialog(context), "Ctrl+I", StandardKey.Open
        )
        self.export_view = add(
            tr("&Export this view…"),
            lambda: export.ExportDialog(context, list_page.ids, list_page.title).open(),
            "Ctrl+E",
        )
        self.remove_import = add(
            tr("Re&move this import…"), lambda: self.remove_source(self._get_current_source())
        )
        self.watch_source = add(
            tr("Check this source &for new mail"),
            lambda: self.toggle_source_watched(self._get_current_source()),
        )
        self.watch_source.setCheckable(True)
        self.backup = add(tr("&Back up library…"), lambda: backup.prompt_backup(context))
        self.restore = add(tr("&Restore library…"), lambda: backup.prompt_restore(context))
        self.settings = add(
            tr("&Settings…"),
            lambda: settings.open_settings_dialog(context),
            "Ctrl+,",
            StandardKey.Preferences,
        )
        self.settings.setMenuRole(QAction.MenuRole.PreferencesRole)
        self.cancel_job = add(tr("&Cancel the running job"), context.cancel_job, "Ctrl+.")
        self.quit = add(tr("&Quit"), context.quit_requested.emit, "Ctrl+Q", StandardKey.Quit)
        self.quit.setMenuRole(QAction.MenuRole.QuitRole)

        self.undo = add(tr("Undo"), self._submit_undo, StandardKey.Undo)
        self.redo = add(
            tr("Redo"),
            lambda: label_actions.submit_undo(context, redo=True),
            "Ctrl+Shift+Z",
            StandardKey.Redo,
        )
        self.select_all = add(tr("Select &all"), self._select_all, StandardKey.SelectAll)
        self.search = add(tr("&Search"), self._focus_search_box, StandardKey.Find, "/")

        self.view_actions = [
            add(
                translate_text(standard_view.name),
                partial(workspace.show_destination, View(kind)),
                standard_view.shortcut,
            )
            for kind, standard_view in STANDARD_VIEWS.items()
            if standard_view.shortcut
        ]
        self.next_display_mode = add(
            tr("&Text, HTML, headers or source"), self._select_next_display_mode, "Ctrl+U"
        )
        self.zoom_in = add(tr("Zoom &in"), lambda: self._zoom_body(1), "Ctrl++", "Ctrl+=", auto_repeat=True)
        self.zoom_out = add(tr("Zoom &out"), lambda: self._zoom_body(-1), "Ctrl+-", auto_repeat=True)
        self.reset_zoom = add(tr("Reset &zoom"), lambda: self._zoom_body(0))

        self.label_spam = add(tr("Spam"), lambda: self.label_selection("spam"), "S")
        self.label_ham = add(tr("Not spam"), lambda: self.label_selection("ham"), "N")
        self.label_category = add(tr("Category"), lambda: None, "C")
        self.clear_label = add(tr("Clear label"), lambda: self.label_selection(None), "U")
        self.confirm_view = add(tr("Confirm all of this view"), self._confirm_view, "A")
        self.find_related = add(tr("Select similar"), lambda: None, "M")
        self.label_spam_upward = add(tr("Spam, from here up"), lambda: self.label_upward("spam"), "Shift+S")
        self.label_ham_upward = add(tr("Not spam, from here up"), lambda: self.label_upward("ham"), "Shift+N")
        self.next_message = add(tr("Next message"), lambda: self._move_selection(1), "J", auto_repeat=True)
        self.previous_message = add(
            tr("Previous message"), lambda: self._move_selection(-1), "K", auto_repeat=True
        )
        self.remove_messages = add(tr("&Remove from library…"), self._remove_selection, StandardKey.Delete)

        self.senders = add(tr("Senders"), lambda: workspace.show_destination("senders"), "Ctrl+8")
        self.review = add(tr("Review"), lambda: workspace.show_destination("review"), "Ctrl+R")
        self.insights = add(tr("Insights"), lambda: workspace.show_destination("insights"), "Ctrl+7")
        self.vocabulary = add(
            tr("&Vocabulary…"), lambda: vocabulary.VocabularyDialog(context).open(), "Ctrl+L"
        )
        self.sender_rules = add(
            tr("Sender r&ules and contacts…"), lambda: senders.SendersDialog(context).open()
        )
        self.categories = add(tr("&Categories…"), lambda: categories.CategoriesDialog(context).open())
        self.reset_training = add(tr("Re&set training…"), lambda: removal.confirm_reset_training(context))

        self.setup = add(tr("&Get started"), lambda: workspace.show_destination("setup"))
        self.accounts = add(tr("&Accounts…"), lambda: get_account_manager().open_dialog())
        self.check_mail = add(tr("&Check for new mail"), lambda: get_account_manager().sync_now(), "F5")
        self.move_log = add(tr("Move &history…"), lambda: get_account_manager().open_move_log())
        self.thunderbird = add(
            tr("Connect &Thunderbird…"), lambda: thunderbird.ThunderbirdDialog(context).open()
        )

        self.import_mail.setIconText(tr("Import"))
        self.undo.setIconText(tr("Undo"))
        self.redo.setIconText(tr("Redo"))
        for action in (self.undo, self.redo):  # icon only, so that the search box fits a small screen
            action.setPriority(QAction.Priority.LowPriority)
        workspace.accounts_requested.connect(self.accounts.trigger)
        workspace.label_requested.connect(self.label_selection)
        list_page.confirm_requested.connect(self._confirm_view)
        workspace.state_changed.connect(self._update_state)
        context.jobs_changed.connect(self._update_state)
        context.theme_changed.connect(self._update_icons)
        self._update_icons()
        self._update_state()

    def _create_action(
        self, text: str, callback: Callable[[], object], *keys: str | StandardKey, auto_repeat: bool = False
    ) -> QAction:
        action = QAction(text, self)
        sequences = []
        for key in keys:
            sequences += [QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key)
        action.setShortcuts(list({sequence.toString(): sequence for sequence in sequences}.values()))
        action.setAutoRepeat(auto_repeat)
        action.triggered.connect(lambda: callback())
        self._workspace.addAction(action)
        return action

    def _update_icons(self) -> None:
        self.label_spam.setIcon(create_icon("spam", get_colors().spam))
        self.label_ham.setIcon(create_icon("ham", get_colors().ham))
        neutral_actions = {
            "import": self.import_mail,
            "category": self.label_category,
            "undo": self.undo,
            "redo": self.redo,
        }
        for icon_name, action in neutral_actions.items():
            action.setIcon(create_icon(icon_name))

    def _update_state(self) -> None:
        context, overview = self._context, self._context.overview
        page, list_page = self._workspace.selection_page, self._workspace.list_page
        is_open, source = overview is not None, self._get_current_source()
        self.watch_source.setChecked(bool(source and source.is_watched))
        enabled_conditions: dict[tuple[QAction, ...], object] = {
            (self.import_mail, self.backup, self.restore, self.settings, self.insights): is_open,
            (self.senders, self.vocabulary, self.sender_rules, self.categories): is_open,
            (self.accounts, self.check_mail, self.move_log, self.thunderbird, self.setup): is_open
            and not context.is_demo,
            (
                self.label_spam,
                self.label_ham,
                self.label_category,
                self.clear_label,
                self.remove_messages,
            ): page and len(page.target_ids),
            (self.next_message, self.previous_message): page,
            (self.next_display_mode,): self._workspace.message_page,
            (self.zoom_in, self.zoom_out, self.reset_zoom): page,
            (self.export_view, self.select_all): page is list_page and len(list_page.ids),
            (self.confirm_view,): page is list_page and list_page.confirm_text,
            (self.find_related,): page is list_page and self.current_message,
            (self.label_spam_upward, self.label_ham_upward): page is list_page and len(list_page.target_ids),
            (self.remove_import,): source,
            (self.watch_source,): source and source.is_watched is not None,
            (self.reset_training,): overview and overview.ham_label_count + overview.spam_label_count,
            (self.cancel_job,): context.jobs,
        }
        for actions, condition in enabled_conditions.items():
            for action in actions:
                action.setEnabled(bool(condition))
        undo_description, redo_description = (
            (overview.undo_description, overview.redo_description) if overview else (None, None)
        )
        self.undo.setText(
            tr("Undo {action}", action=escape_menu_text(translate_text(undo_description)))
            if undo_description
            else tr("Undo")
        )
        self.redo.setText(
            tr("Redo {action}", action=escape_menu_text(translate_text(redo_description)))
            if redo_description
            else tr("Redo")
        )
        # The overview lags behind label changes, so keep Undo enabled while any are pending.
        self.undo.setEnabled(bool(undo_description) or context.has_pending_label_changes)
        self.redo.setEnabled(
            bool(redo_description) or (context.has_pending_label_changes and self.redo.isEnabled())
        )
        for action in (
            self.import_mail,
            self.label_spam,
            self.label_ham,
            self.label_category,
            self.undo,
            self.redo,
        ):
            key = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            action.setToolTip(f"{get_action_title(action)} ({key})")

    @property
    def current_message(self) -> ExplainedMessage | None:
        """The message that actions apply to, if exactly one is targeted and it has loaded."""
        page = self._workspace.message_page
        if page and page.pane.message and [page.pane.message.id] == page.target_ids[:2].tolist():
            return page.pane.message
        return None

    def label_selection(self, label: str | None) -> None:
        """Apply `label` to the targeted messages. None clears their labels."""
        if (page := self._workspace.selection_page) and len(page.target_ids):
            label_actions.submit_label(
                self._context, page.target_ids, label, by_sender=isinstance(page, SendersPage)
            )
            page.on_labeled(label)

    def label_all(self, label: str | None) -> None:
        """Apply `label` to every message in the current view."""
        list_page = self._workspace.list_page
        label_actions.submit_label(self._context, list_page.ids, label)
        if list_page.is_excluded_by_label(label):
            list_page.table.clearSelection()
        list_page.focus_content()

    def label_upward(self, label: str | None) -> None:
        """Apply `label` to the last selected message and all rows above it."""
        list_page = self._workspace.list_page
        label_actions.submit_label(self._context, list_page.table.ids_through_selection, label)
        list_page.table.move_selection(1)

    def _confirm_view(self) -> None:
        list_page = self._workspace.list_page
        if list_page.view.kind == "new":
            label_actions.submit_verdict_confirmation(self._context, list_page.ids)
            list_page.table.clearSelection()
            list_page.focus_content()
        else:
            self.label_all("spam" if list_page.view.kind == "missed" else "ham")

    def show_related_messages(self, message: ExplainedMessage, relation: Relation) -> None:
        """List the messages that have `relation` to `message`, all selected so that one key labels them."""
        titles = {
            "campaign": tr("Like “{subject}”", subject=formatting.to_single_line(message.subject)[:40]),
            "sender": tr(
                "From {sender}", sender=formatting.to_single_line(message.address or message.sender)
            ),
            "list": tr("The same mailing list"),
        }

        def show_results(ids: MessageIds) -> None:
            self._workspace.show_destination(View("these", tuple(ids.tolist())), titles[relation])
            self._workspace.list_page.select_all_after_load()

        self._context.submit_request(
            self, RequestQueue.SLOW_READ, find_related_messages, message.id, relation, on_success=show_results
        )

    def remove_source(self, folder: StoredFolder | None) -> None:
        """Ask for confirmation, then remove the source that `folder` belongs to."""
        if folder:
            removal.confirm_remove_source(
                self._context, folder.source_id, formatting.to_single_line(format_source_title(folder))
            )

    def toggle_source_watched(self, folder: StoredFolder | None) -> None:
        """Start or stop watching the source that `folder` belongs to."""
        if folder:
            mail_import.submit_watch_toggle(self._context, folder)

    def _get_current_source(self) -> StoredFolder | None:
        entry = self._workspace.sidebar.find_entry(self._workspace.destination)
        return entry.source if entry else None

    def _remove_selection(self) -> None:
        if page := self._workspace.selection_page:
            removal.confirm_remove_messages(self._context, page.target_ids)

    def _submit_undo(self) -> None:
        label_actions.submit_undo(self._context)
        if isinstance(page := self._workspace.current_page, ReviewPage):
            page.on_undone()

    def _move_selection(self, row_offset: int) -> None:
        if page := self._workspace.selection_page:
            page.move_selection(row_offset)

    def _select_next_display_mode(self) -> None:
        if page := self._workspace.message_page:
            page.pane.reader.select_next_mode()

    def _zoom_body(self, step: int) -> None:
        if page := self._workspace.message_page:
            page.pane.reader.zoom_body(step)

    def _select_all(self) -> None:
        self._workspace.list_page.table.selectAll()
        self._workspace.focus_content()

    def _focus_search_box(self) -> None:
        self._workspace.search_box.setFocus()
        self._workspace.search_box.selectAll()


def get_action_title(action: QAction) -> str:
    """Return the text of `action` without its ellipsis and mnemonic ("&", or "(&X)" in Chinese)."""
    return re.sub(r"\(&\w\)|&(?!&)|…", "", action.text())
