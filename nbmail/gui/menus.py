"""The menu bar, toolbar and context menus."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QPoint, QSize, Qt, QUrl
from PySide6.QtGui import QAction, QActionGroup, QDesktopServices, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar, QSizePolicy, QToolBar, QWidget

from nbmail import __version__
from nbmail.gui import formatting, label_actions
from nbmail.gui.actions import Actions
from nbmail.gui.context import AppContext
from nbmail.gui.icons import ICON_SIZE
from nbmail.gui.message_list.model import COLUMN_TITLES, COLUMNS
from nbmail.gui.preferences import SYSTEM_DEFAULT, get_language_choices, get_theme_choices
from nbmail.gui.sender_list.model import COLUMN_TITLES as SENDER_COLUMN_TITLES
from nbmail.gui.sender_list.page import SendersPage
from nbmail.gui.translation import tr, translate_text
from nbmail.gui.widgets.controls import ElidedLabel, escape_menu_text
from nbmail.gui.widgets.panels import create_hbox
from nbmail.gui.widgets.prompts import show_message_box
from nbmail.gui.workspace import Workspace
from nbmail.i18n import TranslatableText
from nbmail.paths import get_log_path
lazy from nbmail.gui.dialogs.shortcuts import ShortcutsDialog

MenuEntry = QAction | QMenu | None  # None is a separator


def _add_entries(menu: QMenu | QToolBar, *entries: MenuEntry) -> None:
    for entry in entries:
        if entry is None:
            menu.addSeparator()
        else:
            menu.addAction(entry.menuAction() if isinstance(entry, QMenu) else entry)


def _add_action(menu: QMenu, text: str, callback: Callable[[], object]) -> QAction:
    action = menu.addAction(text)
    action.triggered.connect(lambda: callback())
    return action


class Menus(QObject):
    """Builds the menus and the toolbar from `actions`, and keeps submenus enabled to match."""

    def __init__(self, context: AppContext, workspace: Workspace, actions: Actions) -> None:
        super().__init__(workspace)
        self._context, self._workspace, self._actions = context, workspace, actions
        self.category_menu = self._create_dynamic_menu(
            tr("Category") + "\tC", lambda menu: self._add_category_actions(menu, actions.label_selection)
        )
        self._sender_menu = self._create_dynamic_menu(tr("Sender"), self._add_sender_rule_actions)
        self._label_all_menu = self._create_dynamic_menu(
            tr("&Label all in this view"), lambda menu: self._add_label_actions(menu, actions.label_all)
        )
        self._label_upward_menu = self._create_dynamic_menu(
            tr("Label from here up"), self._add_label_upward_actions
        )
        self.related_menu = self._create_dynamic_menu(
            tr("Select similar") + "\tM", self._add_relation_actions
        )
        self._bulk_menus = (self.related_menu, self._label_upward_menu)
        self._label_entries = (actions.label_spam, actions.label_ham, self.category_menu, actions.clear_label)
        self.message_context_menu = self._create_menu(
            "",
            *self._label_entries,
            None,
            *self._bulk_menus,
            self._sender_menu,
            None,
            actions.remove_messages,
        )
        self.sidebar_context_menu = QMenu(workspace)
        self.toolbar = self._create_toolbar()
        workspace.list_page.label_all_button.setMenu(self._label_all_menu)
        for widget, show_menu in (
            (workspace.list_page.table, self._show_table_context_menu),
            (workspace.sidebar, self._show_sidebar_context_menu),
        ):
            widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            widget.customContextMenuRequested.connect(show_menu)
        actions.label_category.triggered.connect(self._show_category_menu)
        actions.find_related.triggered.connect(self._show_related_menu)
        workspace.state_changed.connect(self._update_state)
        self._update_state()

    def _create_menu(self, title: str, *entries: MenuEntry) -> QMenu:
        menu = QMenu(title, self._workspace)
        _add_entries(menu, *entries)
        return menu

    def _create_dynamic_menu(self, title: str, populate: Callable[[QMenu], None]) -> QMenu:
        """Return a menu that `populate` refills each time it opens."""
        menu = self._create_menu(title)
        menu.aboutToShow.connect(menu.clear)
        menu.aboutToShow.connect(lambda: populate(menu))
        return menu

    def _create_choice_menu(
        self, title: str, names: Mapping[str, str], selected_value: str, on_select: Callable[[str], None]
    ) -> QMenu:
        """Return a menu of exclusive options. `names` maps each value to its display text."""
        menu = self._create_menu(title)
        group = QActionGroup(menu)
        for value, name in names.items():
            action = group.addAction(_add_action(menu, name, partial(on_select, value)))
            action.setCheckable(True)
            action.setChecked(value == selected_value)
        return menu

    def populate_menu_bar(self, bar: QMenuBar) -> None:
        """Replace the contents of `bar` with the application's menus."""
        context, actions = self._context, self._actions
        theme_menu = self._create_choice_menu(
            tr("T&heme"), get_theme_choices(), context.preferences.theme, context.set_theme
        )
        language_menu = self._create_choice_menu(
            tr("&Language"), get_language_choices(), context.preferences.language, context.set_language
        )
        reader_positions = {
            SYSTEM_DEFAULT: tr("Automatic"),
            "below": tr("Below the list"),
            "beside": tr("Beside the list"),
        }
        list_page = self._workspace.list_page
        reader_menu = self._create_choice_menu(
            tr("&Reading pane"),
            reader_positions,
            context.preferences.get("reader", SYSTEM_DEFAULT),
            list_page.set_reader_position,
        )
        sort_menu = self._create_dynamic_menu(tr("S&ort by"), self._add_sort_actions)
        self._help_menu = self._create_menu(tr("&Help"), actions.setup)
        _add_action(self._help_menu, tr("&Keyboard shortcuts"), self._show_shortcuts).setShortcuts(
            [QKeySequence("F1"), QKeySequence("?")]
        )
        _add_action(self._help_menu, tr("Open &log"), self._open_log)
        _add_action(self._help_menu, tr("&About nbmail"), self._show_about).setMenuRole(
            QAction.MenuRole.AboutRole
        )
        file_entries = (
            actions.import_mail,
            actions.export_view,
            actions.watch_source,
            actions.remove_import,
            None,
            actions.backup,
            actions.restore,
        )
        navigation_entries = (actions.next_message, actions.previous_message)
        bar.clear()
        for menu in (
            self._create_menu(
                tr("&File"),
                *file_entries,
                None,
                actions.cancel_job,
                None,
                actions.settings,
                None,
                actions.quit,
            ),
            self._create_menu(
                tr("&Edit"),
                actions.undo,
                actions.redo,
                None,
                actions.select_all,
                self._label_all_menu,
                actions.confirm_view,
                None,
                actions.search,
            ),
            self._create_menu(
                tr("&View"),
                *actions.view_actions,
                actions.senders,
                None,
                sort_menu,
                actions.next_display_mode,
                None,
                actions.zoom_in,
                actions.zoom_out,
                actions.reset_zoom,
                None,
                reader_menu,
                theme_menu,
                language_menu,
            ),
            self._create_menu(
                tr("&Message"),
                *self._label_entries,
                None,
                *self._bulk_menus,
                self._sender_menu,
                None,
                *navigation_entries,
                None,
                actions.remove_messages,
            ),
            self._create_menu(
                tr("Fi&lter"),
                actions.review,
                actions.insights,
                None,
                actions.vocabulary,
                actions.sender_rules,
                actions.categories,
                None,
                actions.reset_training,
            ),
            self._create_menu(
                tr("&Accounts"),
                actions.accounts,
                actions.check_mail,
                actions.move_log,
                None,
                actions.thunderbird,
            ),
            self._help_menu,
        ):
            bar.addMenu(menu)

    def _create_toolbar(self) -> QToolBar:
        actions = self._actions
        bar = QToolBar(tr("Toolbar"), movable=False, iconSize=QSize(ICON_SIZE, ICON_SIZE))
        bar.setObjectName("toolbar")
        bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        _add_entries(
            bar,
            actions.import_mail,
            None,
            actions.label_spam,
            actions.label_ham,
            actions.label_category,
            None,
            actions.undo,
            actions.redo,
        )
        trailing_widget = QWidget()
        trailing_widget.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        demo_label = ElidedLabel(tr("Demo: the samples are made up and model-labelled. Nothing is kept."))
        demo_label.setObjectName("demo")
        demo_label.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        search_box = self._workspace.search_box
        trailing_widget.setLayout(
            layout := create_hbox(None, demo_label, None, search_box, margins=(8, 0, 0, 0))
        )
        layout.setStretchFactor(search_box, 100)
        demo_label.setVisible(self._context.is_demo)
        bar.addWidget(trailing_widget)
        return bar

    def _update_state(self) -> None:
        message = self._actions.current_message
        self.category_menu.menuAction().setEnabled(self._actions.label_category.isEnabled())
        self._sender_menu.menuAction().setEnabled(bool(message and message.address))
        self.related_menu.menuAction().setEnabled(self._actions.find_related.isEnabled())
        self._label_upward_menu.menuAction().setEnabled(self._actions.label_spam_upward.isEnabled())
        self._label_all_menu.menuAction().setEnabled(self._actions.select_all.isEnabled())

    def _add_category_actions(self, menu: QMenu, apply_label: Callable[[str], None]) -> None:
        for shortcut_digit, name in enumerate(self._context.category_names, 1):
            key = f"\t&{shortcut_digit}" if shortcut_digit < 10 else ""
            _add_action(menu, escape_menu_text(name) + key, partial(apply_label, name))
        menu.addSeparator()
        _add_action(
            menu, tr("New category…"), lambda: label_actions.prompt_new_category(self._context, apply_label)
        )

    def _add_label_upward_actions(self, menu: QMenu) -> None:
        actions = self._actions
        menu.addAction(
            formatting.format_message_count(len(self._workspace.list_page.table.ids_through_selection))
        ).setEnabled(False)
        _add_entries(menu, actions.label_spam_upward, actions.label_ham_upward, None)
        self._add_category_actions(menu, actions.label_upward)

    def _add_relation_actions(self, menu: QMenu) -> None:
        if message := self._actions.current_message:
            show_related = partial(self._actions.show_related_messages, message)
            _add_action(menu, tr("The same &campaign"), partial(show_related, "campaign"))
            _add_action(menu, tr("The same &sender"), partial(show_related, "sender"))
            has_list_id = self._workspace.list_page.pane.has_header("list-id")
            _add_action(menu, tr("The same mailing &list"), partial(show_related, "list")).setEnabled(
                has_list_id
            )

    def _show_related_menu(self) -> None:
        table = self._workspace.list_page.table
        anchor = table.visualRect(table.currentIndex().siblingAtColumn(COLUMNS.index("subject"))).bottomLeft()
        self.related_menu.popup(table.viewport().mapToGlobal(anchor))
        self.related_menu.setActiveAction(self.related_menu.actions()[0])

    def _add_label_actions(self, menu: QMenu, apply_label: Callable[[str | None], None]) -> None:
        _add_action(menu, tr("Spam"), lambda: apply_label("spam"))
        _add_action(menu, tr("Not spam"), lambda: apply_label("ham"))
        _add_action(menu, tr("Clear label"), lambda: apply_label(None))
        menu.addSeparator()
        self._add_category_actions(menu, apply_label)

    def _add_sender_rule_actions(self, menu: QMenu) -> None:
        if (message := self._actions.current_message) is None:
            return
        add_rule = partial(label_actions.submit_sender_rule, self._context)
        addresses = (message.allowable_address, message.address)
        for allowed, blocked in (addresses, [address.rpartition("@")[2] for address in addresses]):
            if allowed:
                text = tr("Always allow {sender}", sender=escape_menu_text(allowed[:80]))
                _add_action(menu, text, partial(add_rule, allowed, allow=True))
            text = tr("Always block {sender}", sender=escape_menu_text(blocked[:80]))
            _add_action(menu, text, partial(add_rule, blocked, allow=False))
            menu.addSeparator()
        menu.addAction(self._actions.sender_rules)

    def _add_sort_actions(self, menu: QMenu) -> None:
        page = self._workspace.current_page
        table = page.table if isinstance(page, SendersPage) else self._workspace.list_page.table
        titles: Mapping[Any, TranslatableText] = (
            SENDER_COLUMN_TITLES if isinstance(page, SendersPage) else COLUMN_TITLES
        )
        for column, title in titles.items():
            action = _add_action(menu, translate_text(title), partial(table.sort_by, column))
            action.setCheckable(True)
            action.setChecked(column == table.sort_order[0])

    def _show_category_menu(self) -> None:
        button = self.toolbar.widgetForAction(self._actions.label_category)
        self.category_menu.popup(button.mapToGlobal(button.rect().bottomLeft()))
        self.category_menu.setActiveAction(
            next(action for action in self.category_menu.actions() if not action.isSeparator())
        )

    def _show_table_context_menu(self, point: QPoint) -> None:
        table = self._workspace.list_page.table
        if len(table.selected_ids):
            self.message_context_menu.popup(table.viewport().mapToGlobal(point))

    def _show_sidebar_context_menu(self, point: QPoint) -> None:
        sidebar, menu, actions = self._workspace.sidebar, self.sidebar_context_menu, self._actions
        entry = sidebar.get_entry_at(sidebar.indexAt(point))
        menu.clear()
        if (
            entry
            and entry.destination == self._workspace.destination
            and self._workspace.current_page is self._workspace.list_page
        ):
            _add_entries(menu, self._label_all_menu, actions.export_view, None)
        if entry and entry.icon == "category":
            menu.addAction(actions.categories)
        if entry and entry.source and entry.source.is_watched is not None:
            watch_action = _add_action(
                menu, actions.watch_source.text(), partial(actions.toggle_source_watched, entry.source)
            )
            watch_action.setCheckable(True)
            watch_action.setChecked(bool(entry.source.is_watched))
        if entry and entry.source:
            _add_action(menu, actions.remove_import.text(), partial(actions.remove_source, entry.source))
        if not menu.isEmpty():
            menu.popup(sidebar.viewport().mapToGlobal(point))

    def _show_shortcuts(self) -> None:
        ShortcutsDialog(self._context, self._actions).show()

    def _open_log(self) -> None:
        log_path = get_log_path()
        if not log_path.exists():
            show_message_box(self._context.window, tr("The log is empty."), str(log_path))
        elif not QDesktopServices.openUrl(QUrl.fromLocalFile(log_path)):
            show_message_box(self._context.window, tr("No program could open the log."), str(log_path))

    def _show_about(self) -> None:
        description = tr("A private spam filter that shows the words behind every verdict.")
        library_text = tr("Library: {path}", path=self._context.worker_client.library_path)
        show_message_box(self._context.window, f"nbmail {__version__}", f"{description}\n\n{library_text}")
