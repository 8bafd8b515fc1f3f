"""The main window: assembly, file drops and shutdown."""

from functools import cached_property
from pathlib import Path

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDragLeaveEvent, QDropEvent
from PySide6.QtWidgets import QDialog, QMainWindow

from nbmail.errors import UserError
from nbmail.gui.actions import Actions
from nbmail.gui.context import AppContext
from nbmail.gui.icons import create_app_icon
from nbmail.gui.menus import Menus
from nbmail.gui.preferences import Preferences
from nbmail.gui.status_bar import StatusWidget
from nbmail.gui.theme import apply_theme
from nbmail.gui.translation import install_translators, tr, translate_text
from nbmail.gui.widgets.controls import PlainLabel, accept_dropped_files
from nbmail.gui.widgets.prompts import show_confirmation, show_message_box
from nbmail.gui.worker_client import WorkerClient
from nbmail.gui.workspace import Workspace
from nbmail.paths import get_default_library_path
from nbmail.worker.protocol import RequestQueue
lazy from nbmail.gui.accounts.manager import AccountManager
lazy from nbmail.gui.dialogs import mail_import

_DEFAULT_SIZE = QSize(1360, 860)
_ACCOUNTS_DELAY_MS = 300  # lets the first rows load before accounts start


class MainWindow(QMainWindow):
    """The top-level window of one library.

    Signals:
        finished(): the state was saved and the worker has stopped.
    """

    finished = Signal()

    def __init__(self, worker_client: WorkerClient, preferences: Preferences, is_demo: bool = False) -> None:
        install_translators(preferences.language)
        apply_theme(preferences.theme)
        super().__init__()
        self.fatal_error: UserError | None = None
        self._is_quitting = False
        self.context = AppContext(self, worker_client, preferences, is_demo)
        self.setWindowIcon(create_app_icon())
        self.setAcceptDrops(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.statusBar().setSizeGripEnabled(False)
        self.drop_hint = PlainLabel("", "title")
        self.drop_hint.setParent(self)
        self.drop_hint.setObjectName("drop")
        self.drop_hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.drop_hint.hide()
        self._build_widgets(None)
        if not self.restoreGeometry(preferences.get("layout/window", QByteArray())):
            self.resize(_DEFAULT_SIZE.boundedTo(self.screen().availableSize() - QSize(0, 32)))
        worker_client.fatal_error.connect(self._on_fatal_error)
        self.context.quit_requested.connect(self.confirm_quit)
        self.context.language_changed.connect(self._rebuild_widgets, Qt.ConnectionType.QueuedConnection)
        if not is_demo:
            self.context.overview_changed.connect(
                self._schedule_account_startup, Qt.ConnectionType.SingleShotConnection
            )

    def _build_widgets(self, previous_workspace: Workspace | None) -> None:
        path = self.context.worker_client.library_path
        title = "nbmail" if path == get_default_library_path() else f"{path.name} – nbmail"
        self.setWindowTitle(tr("nbmail demo") if self.context.is_demo else title)
        self.workspace = Workspace(self.context, lambda: self.account_manager)
        self.setCentralWidget(self.workspace)
        self.workspace.restore_state(previous_workspace)
        self.app_actions = Actions(self.context, self.workspace, lambda: self.account_manager)
        self.menus = Menus(self.context, self.workspace, self.app_actions)
        self.menus.populate_menu_bar(self.menuBar())
        self.addToolBar(self.menus.toolbar)
        self.status_widget = StatusWidget(self.context)
        self.statusBar().addWidget(self.status_widget, 1)

    def _rebuild_widgets(self) -> None:
        """Recreate the widgets after a language change."""
        self.workspace.save_state()
        self.takeCentralWidget()
        old_widgets = (self.workspace, self.menus.toolbar, self.status_widget)
        self.removeToolBar(self.menus.toolbar)
        self.statusBar().removeWidget(self.status_widget)
        self._build_widgets(self.workspace)
        for widget in old_widgets:
            widget.deleteLater()
        self.workspace.show()
        self.workspace.focus_content()

    @cached_property
    def account_manager(self) -> AccountManager:
        """The AccountManager. First access creates it, which starts watching the accounts."""
        manager = AccountManager(self.context)
        manager.alerts_changed.connect(
            lambda text: self.workspace.alert_bar.set_text(text, tr("Open Accounts"))
        )
        return manager

    def activate(self, message_id: int = 0) -> None:
        """Bring the window to the front and open `message_id`, unless it is 0."""
        self.context.activate_window()
        if message_id and self.context.overview:
            self.context.open_message(message_id)
        elif message_id:
            single_shot = Qt.ConnectionType.SingleShotConnection
            self.context.overview_changed.connect(lambda: self.context.open_message(message_id), single_shot)

    def start_in_background(self) -> None:
        """Start watching accounts without showing the window."""
        self.account_manager.watchers.changed.connect(
            self._show_minimized_unless_in_tray, Qt.ConnectionType.SingleShotConnection
        )

    def _show_minimized_unless_in_tray(self) -> None:
        """Show the window minimized if there is no tray icon to reach it from."""
        tray = self.account_manager.tray
        if self.isHidden() and not (
            self.account_manager.watchers.list_watchers()
            and tray.is_close_to_tray_enabled
            and tray.isSystemTrayAvailable()
        ):
            self.showMinimized()

    def _schedule_account_startup(self) -> None:
        QTimer.singleShot(
            _ACCOUNTS_DELAY_MS, self, lambda: self.context.worker_client.is_closed or self.account_manager
        )

    def import_mail(self, paths: list[Path]) -> None:
        """Open the import dialog with `paths` preselected."""
        mail_import.open_import_dialog(self.context, paths)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if self.context.overview and accept_dropped_files(event):
            self.drop_hint.setText(tr("Drop to import"))
            self.drop_hint.setGeometry(self.workspace.geometry().adjusted(12, 12, -12, -12))
            self.drop_hint.raise_()
            self.drop_hint.show()

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self.drop_hint.hide()

    def dropEvent(self, event: QDropEvent) -> None:
        self.drop_hint.hide()
        if paths := accept_dropped_files(event):
            self.import_mail(paths)

    def _on_fatal_error(self, error: UserError) -> None:
        self.fatal_error = error
        show_message_box(self, translate_text(error), is_warning=True).finished.connect(self.quit)

    def confirm_quit(self) -> None:
        """Quit, asking first if that would cancel a job."""
        if jobs := [job for job in self.context.jobs if job.queue != RequestQueue.WRITE]:
            detail = tr("Quitting cancels it, and leaves the library unchanged.")
            question = tr("A task is still running: {activity}.", activity=translate_text(jobs[0].activity))
            show_confirmation(self, question, detail, tr("Quit"), self.quit)
        else:
            self.quit()

    def quit(self) -> None:
        """Save the window state, stop the worker and emit `finished`."""
        if self._is_quitting:
            return
        self._is_quitting = True
        self._save_state()
        for dialog in self.findChildren(QDialog):
            dialog.close()
        self.hide()
        self.context.worker_client.close()
        self.finished.emit()

    def _save_state(self) -> None:
        self.workspace.list_page.mark_seen()
        self.workspace.save_state()
        self.context.preferences.set("layout/window", self.saveGeometry())
        self.context.preferences.save()

    def closeEvent(self, event: QCloseEvent) -> None:
        is_filtering = (
            not self._is_quitting and "account_manager" in vars(self) and self.account_manager.is_watching
        )
        if is_filtering and self.account_manager.tray.try_close_to_tray():
            self._save_state()
            return
        if is_filtering and self.account_manager.tray.is_close_to_tray_enabled:
            self._warn_that_filtering_stops()
        else:
            self.confirm_quit()
        event.setAccepted(self._is_quitting)

    def _warn_that_filtering_stops(self) -> None:
        question = tr("Closing the window stops the filtering of your mail.")
        detail = tr("This desktop has no system tray. Minimise the window to keep filtering.")
        box = show_confirmation(self, question, detail, tr("Quit"), self.confirm_quit)
        minimize_button = box.addButton(tr("Minimise"), box.ButtonRole.ActionRole)
        minimize_button.clicked.connect(self.showMinimized, Qt.ConnectionType.QueuedConnection)
