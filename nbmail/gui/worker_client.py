"""Requests to the worker process, with callbacks delivered on the GUI thread."""

import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Qt, Signal
from shiboken6 import isValid

from nbmail.errors import UserError
from nbmail.worker.client import WorkerProcess
from nbmail.worker.protocol import (
    BACKGROUND_REQUEST_ID,
    LibraryChanged,
    Notification,
    ProgressUpdate,
    RequestCancelled,
    RequestFailed,
    RequestQueue,
    RequestSucceeded,
    WorkerEvent,
    WorkerIdle,
)

_MAX_CRASH_COUNT = 4
_CRASH_WINDOW_SECONDS = 120


class _PendingRequest(NamedTuple):
    owner: QObject
    on_success: Callable[[Any], object] | None
    on_error: Callable[[UserError], object] | None
    on_cancel: Callable[[], object] | None
    on_progress: Callable[[ProgressUpdate], object] | None
    on_notification: Callable[[Any], object] | None


class WorkerClient(QObject):
    """Owns the worker process, and restarts it if it crashes after having responded.

    Signals:
        library_changed(revision_keys): the frozenset of revision keys that changed.
        background_event(event): a ProgressUpdate, Notification or WorkerIdle of background work.
        unhandled_error(error): a request failed and had no `on_error` callback.
        worker_restarted(error): the worker was replaced, and all pending requests were cancelled.
        fatal_error(error): the worker cannot open the library, or crashes repeatedly.
    """

    library_changed = Signal(object)
    background_event = Signal(object)
    unhandled_error = Signal(object)
    worker_restarted = Signal(object)
    fatal_error = Signal(object)
    _event_received = Signal(object)

    def __init__(self, path: Path, worker: WorkerProcess) -> None:
        super().__init__()
        self.library_path = path
        self.is_closed = False
        self._crash_times: deque[float] = deque(maxlen=_MAX_CRASH_COUNT)
        self._pending_requests: dict[int, _PendingRequest] = {}
        self._event_received.connect(self._dispatch_event, Qt.ConnectionType.QueuedConnection)
        self._attach_worker(worker)

    def _attach_worker(self, worker: WorkerProcess) -> None:
        self.worker = worker
        self.is_idle = self._has_responded = False
        worker.listen(self._event_received.emit)

    def submit_request[Value](
        self,
        owner: QObject,
        queue: RequestQueue,
        operation: Callable[..., Value],
        *arguments: Any,
        on_success: Callable[[Value], object] | None = None,
        on_error: Callable[[UserError], object] | None = None,
        on_cancel: Callable[[], object] | None = None,
        on_progress: Callable[[ProgressUpdate], object] | None = None,
        on_notification: Callable[[Any], object] | None = None,
        **options: Any,
    ) -> int:
        """Run `operation` with `arguments` and `options` on `queue`, and return the request ID.

        One of `on_success`, `on_error` and `on_cancel` is called, unless `owner` has been deleted by then.
        """
        request_id = self.worker.submit(queue, operation, *arguments, **options)
        self._pending_requests[request_id] = _PendingRequest(
            owner, on_success, on_error, on_cancel, on_progress, on_notification
        )
        return request_id

    def cancel_request(self, request_id: int) -> None:
        """Ask the worker to cancel `request_id`. Its callbacks still run."""
        self.worker.cancel(request_id)

    def discard_request(self, request_id: int) -> None:
        """Cancel `request_id` and drop its callbacks."""
        if self._pending_requests.pop(request_id, None):
            self.worker.cancel(request_id)

    @property
    def pending_request_count(self) -> int:
        return len(self._pending_requests)

    def close(self) -> None:
        """Drop all callbacks and stop the worker."""
        self.is_closed = True
        self._pending_requests.clear()
        self.worker.close()

    def _dispatch_event(self, event: WorkerEvent) -> None:
        if self.is_closed:
            return
        if isinstance(event, RequestFailed) and event.is_fatal:
            self._replace_worker(event.error)
            return
        self._has_responded = True
        match event:
            case LibraryChanged(revision_keys):
                self.is_idle = False
                self.library_changed.emit(revision_keys)
            case WorkerIdle():
                self.is_idle = True
                self.background_event.emit(event)
            case RequestFailed(request_id, error) if request_id == BACKGROUND_REQUEST_ID:
                self.background_event.emit(WorkerIdle())
                self.unhandled_error.emit(error)
            case _ if event.request_id == BACKGROUND_REQUEST_ID:
                self.background_event.emit(event)
            case _:
                self._invoke_callback(event)

    def _invoke_callback(
        self, event: RequestSucceeded | RequestFailed | RequestCancelled | ProgressUpdate | Notification
    ) -> None:
        is_final = isinstance(event, RequestSucceeded | RequestFailed | RequestCancelled)
        request = (
            self._pending_requests.pop(event.request_id, None)
            if is_final
            else self._pending_requests.get(event.request_id)
        )
        if request is None:
            return
        is_owner_alive = isValid(request.owner)
        match event:
            case RequestFailed(_, error) if not (is_owner_alive and request.on_error):
                self.unhandled_error.emit(error)
            case _ if not is_owner_alive:
                pass
            case RequestSucceeded(_, value) if request.on_success:
                request.on_success(value)
            case RequestFailed(_, error) if request.on_error:
                request.on_error(error)
            case RequestCancelled() if request.on_cancel:
                request.on_cancel()
            case ProgressUpdate() if request.on_progress:
                request.on_progress(event)
            case Notification(_, payload) if request.on_notification:
                request.on_notification(payload)

    def _replace_worker(self, error: UserError) -> None:
        self._crash_times.append(time.monotonic())
        is_crash_loop = (
            len(self._crash_times) == _MAX_CRASH_COUNT
            and self._crash_times[-1] - self._crash_times[0] < _CRASH_WINDOW_SECONDS
        )
        if is_crash_loop or not self._has_responded:
            self.close()
            self.fatal_error.emit(error)
            return
        self.worker.close()
        interrupted_requests, self._pending_requests = self._pending_requests, {}
        self._attach_worker(WorkerProcess(self.library_path))
        for request in interrupted_requests.values():
            if request.on_cancel and isValid(request.owner):
                request.on_cancel()
        self.worker_restarted.emit(error)
