"""A worker request that is repeated when the data that it reads changes."""

from collections.abc import Callable, Collection
from typing import Any

from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QWidget

from nbmail.errors import UserError
from nbmail.gui.worker_client import WorkerClient
from nbmail.store.revisions import RevisionKey
from nbmail.worker.protocol import (
    ProgressUpdate,
    RequestQueue,
)


class LiveQuery(QObject):
    """A single request that reruns when one of `revision_keys` changes, but only once `owner` is visible."""

    def __init__(
        self,
        worker_client: WorkerClient,
        owner: QObject,
        queue: RequestQueue,
        revision_keys: Collection[RevisionKey] = (),
    ) -> None:
        super().__init__(owner)
        self._worker_client = worker_client
        self._owner = owner
        self._queue = queue
        self._revision_keys = revision_keys
        self._submit_request: Callable[[], int] | None = None
        self._request_id: int | None = None
        self._is_outdated = False
        owner.destroyed.connect(self.cancel)

    @property
    def is_pending(self) -> bool:
        return self._request_id is not None

    def submit[Value](
        self,
        operation: Callable[..., Value],
        *arguments: Any,
        on_success: Callable[[Value], object],
        on_error: Callable[[UserError], object] | None = None,
        on_progress: Callable[[ProgressUpdate], object] | None = None,
        on_notification: Callable[[Any], object] | None = None,
    ) -> None:
        """Run `operation` with `arguments`, discarding any earlier request and its result."""
        self.cancel()
        self._submit_request = lambda: self._worker_client.submit_request(
            self._owner,
            self._queue,
            operation,
            *arguments,
            on_success=lambda value: self._finish_request(on_success, value),
            on_error=lambda error: self._finish_request(
                on_error or self._worker_client.unhandled_error.emit, error
            ),
            on_cancel=self._discard_request,
            on_progress=on_progress,
            on_notification=on_notification,
        )
        self._request_id = self._submit_request()

    def on_library_changed(self, revision_keys: frozenset[str]) -> None:
        """Refresh if `revision_keys` includes a key that this query depends on."""
        if not revision_keys.isdisjoint(self._revision_keys):
            self.refresh()

    def refresh(self) -> None:
        """Rerun the query. A pending result is delivered first, so that frequent changes cannot starve it."""
        self._is_outdated = True
        if self._submit_request is None or self.is_pending:
            return
        if isinstance(self._owner, QWidget) and not self._owner.isVisible():
            self.defer_until_shown()
        else:
            self._is_outdated, self._request_id = False, self._submit_request()

    def defer_until_shown(self) -> None:
        """Discard the pending request, and rerun the query when the owner is next shown."""
        self._discard_request()
        self._is_outdated = True
        self._owner.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Show:
            watched.removeEventFilter(self)
            if self._is_outdated:
                self.refresh()
        return False

    def cancel(self) -> None:
        """Discard the pending request and stop refreshing."""
        self._discard_request()
        self._submit_request, self._is_outdated = None, False

    def _discard_request(self) -> None:
        if self._request_id is not None:
            self._worker_client.discard_request(self._request_id)
        self._request_id = None

    def _finish_request(self, callback: Callable[[Any], object], result: object) -> None:
        self._request_id = None
        if self._is_outdated:
            self.refresh()
        callback(result)
