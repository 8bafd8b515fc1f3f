"""State and services shared by all widgets: worker client, overview, status messages and jobs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication, QMainWindow, QMessageBox

from nbmail.errors import UserError
from nbmail.gui.live_query import LiveQuery
from nbmail.gui.preferences import Preferences
from nbmail.gui.theme import apply_theme
from nbmail.gui.translation import install_translators, tr, translate_text
from nbmail.gui.widgets.prompts import show_message_box
from nbmail.gui.worker_client import WorkerClient
from nbmail.i18n import TranslatableText
from nbmail.library.queries.overview import Overview, build_overview
from nbmail.library.queries.views import View
from nbmail.store.revisions import OVERVIEW_KEYS, RevisionKey
from nbmail.util.progress import PartialCompletionError
from nbmail.worker.protocol import ProgressUpdate, RequestQueue
lazy from nbmail.sync.setup_status import SetupStatus, get_setup_status


@dataclass
class Job:
    """A running request shown in the status bar. `total_count` is 0 if the amount of work is unknown."""

    request_id: int
    activity: TranslatableText
    queue: RequestQueue
    done_count: int = 0
    total_count: int = 0
    is_cancelled: bool = False


class AppContext(QObject):
    """The shared state that is passed to every page and dialog.

    Signals:
        library_changed(revision_keys): the frozenset of revision keys that changed.
        overview_changed(overview): a new Overview was loaded.
        setup_status_changed(): a new `setup_status` was loaded.
        jobs_changed(): a job started, progressed, was cancelled or ended.
        theme_changed(), language_changed(): the preference was applied.
        status_message_posted(text): `text` should appear in the status bar.
        message_requested(message_id), view_requested(view, title): the workspace should navigate.
        quit_requested(): the user asked to quit.
    """

    library_changed = Signal(object)
    overview_changed = Signal(object)
    setup_status_changed = Signal()
    jobs_changed = Signal()
    theme_changed = Signal()
    language_changed = Signal()
    status_message_posted = Signal(str)
    message_requested = Signal(int)
    view_requested = Signal(object, str)
    quit_requested = Signal()

    def __init__(
        self, window: QMainWindow, worker_client: WorkerClient, preferences: Preferences, is_demo: bool
    ) -> None:
        super().__init__(window)
        self.window = window
        self.worker_client = worker_client
        self.preferences = preferences
        self.is_demo = is_demo
        self.submit_request = worker_client.submit_request
        self.overview: Overview | None = None
        self.setup_status: SetupStatus | None = None  # always None in the demo
        self.jobs: list[Job] = []
        self.has_pending_label_changes = False  # not yet reflected in the overview
        self._overview_query = LiveQuery(worker_client, self, RequestQueue.READ)
        self._overview_query.submit(build_overview, on_success=self._set_overview)
        if not is_demo:
            self.overview_changed.connect(self._load_setup_status, Qt.ConnectionType.SingleShotConnection)
        worker_client.library_changed.connect(self._on_library_changed)
        worker_client.unhandled_error.connect(self.show_error)
        worker_client.worker_restarted.connect(self._on_worker_restarted)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)

    @property
    def category_names(self) -> list[str]:
        return [category.name for category in self.overview.categories] if self.overview else []

    def create_live_query(
        self, owner: QObject, *revision_keys: RevisionKey, queue: RequestQueue = RequestQueue.READ
    ) -> LiveQuery:
        """Return a LiveQuery, owned by `owner`, that reruns when one of `revision_keys` changes."""
        query = LiveQuery(self.worker_client, owner, queue, revision_keys)
        if revision_keys:
            self.library_changed.connect(query.on_library_changed)
        return query

    def _on_library_changed(self, revision_keys: frozenset[str]) -> None:
        """Notify widgets before refreshing the overview, so that visible content is queued first."""
        self.library_changed.emit(revision_keys)
        if revision_keys & OVERVIEW_KEYS:
            self._overview_query.refresh()

    def _set_overview(self, overview: Overview) -> None:
        self.overview = overview
        self._update_pending_label_changes()
        self.overview_changed.emit(overview)

    def _load_setup_status(self) -> None:
        query = self.create_live_query(self, RevisionKey.ACCOUNTS, RevisionKey.SOURCES)
        query.submit(get_setup_status, on_success=self._set_setup_status)

    def _set_setup_status(self, status: SetupStatus) -> None:
        self.setup_status = status
        self.setup_status_changed.emit()

    def _update_pending_label_changes(self) -> None:
        has_write_jobs = any(job.queue == RequestQueue.WRITE for job in self.jobs)
        self.has_pending_label_changes = has_write_jobs or (
            self.has_pending_label_changes and self._overview_query.is_pending
        )

    def _on_worker_restarted(self, error: UserError) -> None:
        self.show_status(tr("The background worker was restarted."))
        self.show_error(error, tr("It has been restarted. Repeat any action that did not finish."))
        self._on_library_changed(frozenset(RevisionKey))

    def activate_window(self) -> None:
        """Restore and raise the window, and focus it or its modal dialog."""
        self.window.setWindowState(self.window.windowState() & ~Qt.WindowState.WindowMinimized)
        self.window.show()
        self.window.raise_()
        (QApplication.activeModalWidget() or self.window).activateWindow()

    def show_status(self, text: str) -> None:
        """Show `text` in the status bar."""
        self.status_message_posted.emit(text)

    def show_error(self, error: TranslatableText, detail: str = "") -> None:
        """Show `error` and `detail` in a message box, unless the same error is already displayed."""
        text = translate_text(error)
        boxes = self.window.findChildren(QMessageBox)
        if not any(box.isVisible() and box.text() == text for box in boxes):
            show_message_box(QApplication.activeModalWidget() or self.window, text, detail, is_warning=True)

    def open_message(self, message_id: int) -> None:
        """Navigate to the message with `message_id`."""
        self.message_requested.emit(message_id)

    def show_view(self, view: View, title: str = "") -> None:
        """Navigate to `view`. `title` is required if the sidebar does not list it."""
        self.view_requested.emit(view, title)

    def set_language(self, language: str) -> None:
        """Store and apply the `language` preference."""
        self.preferences.set("language", language)
        install_translators(language)
        self.language_changed.emit()

    def set_theme(self, theme: str) -> None:
        """Store and apply the `theme` preference."""
        self.preferences.set("theme", theme)
        self._apply_theme()

    def _apply_theme(self) -> None:
        apply_theme(self.preferences.theme)
        self.theme_changed.emit()

    def run_job[Value](
        self,
        activity: TranslatableText,
        operation: Callable[..., Value],
        *arguments: Any,
        on_success: Callable[[Value], object] | None = None,
        on_error: Callable[[UserError], object] | None = None,
        on_cancel: Callable[[], object] | None = None,
        on_notification: Callable[[Any], object] | None = None,
        queue: RequestQueue = RequestQueue.JOB,
        **options: Any,
    ) -> None:
        """Submit `operation` to the worker, with a progress bar and Cancel button in the status bar.

        `activity` is the initial progress text. The callbacks are those of `WorkerClient.submit_request`.
        """

        def update_progress(event: ProgressUpdate) -> None:
            job.activity = event.activity
            job.done_count, job.total_count = event.done_count, event.total_count
            self.jobs_changed.emit()

        def finish_job(callback: Callable[..., object] | None, *callback_arguments: object) -> None:
            self.jobs.remove(job)
            self._update_pending_label_changes()
            self.jobs_changed.emit()
            if callback:
                callback(*callback_arguments)

        def report_cancellation() -> None:
            self.show_status(tr("Cancelled. The library is unchanged."))

        request_id = self.submit_request(
            self,
            queue,
            operation,
            *arguments,
            on_success=lambda value: finish_job(on_success, value),
            on_error=lambda error: finish_job(on_error or self.show_error, error),
            on_cancel=lambda: finish_job(on_cancel or report_cancellation),
            on_progress=update_progress,
            on_notification=on_notification,
            **options,
        )
        job = Job(request_id, activity, queue)
        self.jobs.append(job)
        self._update_pending_label_changes()
        self.jobs_changed.emit()

    def cancel_job(self) -> None:
        """Cancel the oldest job, which is the one that the status bar shows."""
        self.jobs[0].is_cancelled = True
        self.worker_client.cancel_request(self.jobs[0].request_id)
        self.jobs_changed.emit()


def run_write_job[Value](
    context: AppContext,
    activity: TranslatableText,
    operation: Callable[..., Value],
    *arguments: Any,
    on_success: Callable[[Value], object],
) -> None:
    """Run `operation` as a job whose error message states whether the library was left unchanged."""

    def report_error(error: UserError) -> None:
        context.show_error(
            error, "" if isinstance(error, PartialCompletionError) else tr("The library is unchanged.")
        )

    context.run_job(activity, operation, *arguments, on_success=on_success, on_error=report_error)
