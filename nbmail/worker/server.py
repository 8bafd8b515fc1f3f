"""The worker process: a thread for each request queue, and background tasks between requests."""

import inspect
import logging
import queue
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from nbmail.errors import UserError
from nbmail.i18n import TranslatableText
from nbmail.library.library import Library
from nbmail.store.revisions import RevisionKey
from nbmail.sync.filter_server import serve_filter_requests
from nbmail.util import allocator, child_process
from nbmail.util.logs import describe_exception
from nbmail.util.progress import CancelledError, Progress
from nbmail.worker.protocol import (
    BACKGROUND_REQUEST_ID,
    LibraryChanged,
    Notification,
    ProgressUpdate,
    Request,
    RequestCancelled,
    RequestFailed,
    RequestQueue,
    RequestSucceeded,
    WorkerEvent,
    WorkerIdle,
)
from nbmail.worker.scheduler import BackgroundScheduler, StepResult
lazy from nbmail.sync import local

_logger = logging.getLogger(__name__)

_PROGRESS_INTERVAL_SECONDS = 0.1
_POLL_INTERVAL_SECONDS = 0.2
_POST_WRITE_YIELD_SECONDS = 0.05  # lets the GUI request its rows after a write
_MAX_YIELD_SECONDS = 0.3
_RETRY_DELAY_SECONDS = 60
_MEMORY_RELEASE_DELAY_SECONDS = 30  # a user who is still labeling would wait for page faults
_LOCAL_WATCH_DELAY_SECONDS = 1  # lets the first rows load before sources are scanned
_SHUTDOWN_TIMEOUT_SECONDS = 30  # for cancelled requests that do not modify the library
_INTERACTIVE_QUEUES = (RequestQueue.READ, RequestQueue.WRITE)


def _to_user_error(error: Exception) -> UserError:
    _logger.warning("Operation failed: %s", describe_exception(error))
    if isinstance(error, UserError):
        return error
    if isinstance(error, MemoryError):
        return UserError("There is not enough memory for that.")
    return UserError("Something went wrong in the background: {cause}", cause=repr(error))


class _RequestProgress(Progress):
    """Progress that sends throttled updates for `request_id` to the GUI and holds its cancellation flag."""

    def __init__(self, send_event: Callable[[WorkerEvent], None], request_id: int) -> None:
        self.is_cancelled = False
        self._send_event, self._request_id = send_event, request_id
        self._next_report_time = 0.0

    def report(self, activity: TranslatableText, done_count: int = 0, total_count: int = 0) -> None:
        self.check_cancelled()
        if time.monotonic() >= self._next_report_time:
            self._next_report_time = time.monotonic() + _PROGRESS_INTERVAL_SECONDS
            self._send_event(ProgressUpdate(self._request_id, activity, done_count, total_count))

    def check_cancelled(self) -> None:
        if self.is_cancelled:
            raise CancelledError

    def notify(self, event: object) -> None:
        self._send_event(Notification(self._request_id, event))


class _Server:
    """Reads requests from `pipe`, runs them on `library` and sends the events back."""

    def __init__(self, library: Library, pipe: Connection) -> None:
        self._library, self._pipe = library, pipe
        self._send_lock, self._state_lock = threading.Lock(), threading.Lock()
        self._pending_requests: dict[int, tuple[RequestQueue, _RequestProgress]] = {}
        self._queues = {
            request_queue: queue.SimpleQueue[Request | None]()
            for request_queue in RequestQueue
            if request_queue != RequestQueue.DEDICATED_THREAD
        }
        self._threads: list[threading.Thread] = []
        self._shutdown_event = threading.Event()
        self._last_write_time = 0.0
        self._background_progress = _RequestProgress(self._send_event, BACKGROUND_REQUEST_ID)
        self._scheduler = BackgroundScheduler(
            library,
            self._background_progress,
            self._yield_to_requests,
            lambda: self._has_pending_request(RequestQueue.JOB),
        )
        self._published_state = self._scheduler.latest_state

    def run(self) -> None:
        """Serve requests until the GUI sends None or closes the pipe, then shut down."""
        queue_threads = {
            request_queue: self._start_thread(self._run_queue_loop, requests)
            for request_queue, requests in self._queues.items()
        }
        self._start_thread(self._run_scheduler_loop)
        self._start_thread(self._poll_library_state)
        self._start_thread(self._watch_local_sources)
        with suppress(EOFError, OSError):
            while (message := self._pipe.recv()) is not None:
                self._dispatch_message(message)
        self._shutdown(queue_threads[RequestQueue.WRITE], queue_threads[RequestQueue.JOB])

    def _start_thread(self, target: Callable[..., None], *args: object) -> threading.Thread:
        thread = threading.Thread(target=target, args=args, daemon=True)
        self._threads.append(thread)
        thread.start()
        return thread

    def _dispatch_message(self, message: Request | int) -> None:
        """Enqueue a `Request`, or cancel the request whose ID is `message`."""
        if isinstance(message, int):
            if entry := self._pending_requests.get(message):
                entry[1].is_cancelled = True
            return
        self._pending_requests[message.request_id] = (
            message.queue,
            _RequestProgress(self._send_event, message.request_id),
        )
        if message.queue == RequestQueue.DEDICATED_THREAD:
            self._start_thread(self._execute_on_dedicated_thread, message)
        else:
            self._queues[message.queue].put(message)

    def _shutdown(self, *required_threads: threading.Thread) -> None:
        """Cancel all requests but writes, and join the threads.

        `required_threads` get no timeout, so that a bulk label or the rollback of an import completes.
        """
        self._shutdown_event.set()
        self._background_progress.is_cancelled = True
        self._scheduler.wake_event.set()
        for request_queue, progress in list(self._pending_requests.values()):
            progress.is_cancelled |= request_queue != RequestQueue.WRITE
        for requests in self._queues.values():
            requests.put(None)
        for thread in required_threads:
            thread.join()
        deadline = time.monotonic() + _SHUTDOWN_TIMEOUT_SECONDS
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))
            if thread.is_alive():
                child_process.exit_immediately()

    def _send_event(self, event: WorkerEvent) -> None:
        with self._send_lock, suppress(OSError):
            self._pipe.send(event)

    def _has_pending_request(self, *request_queues: RequestQueue) -> bool:
        return any(
            request_queue in request_queues for request_queue, _ in list(self._pending_requests.values())
        )

    def _yield_to_requests(self) -> None:
        deadline = time.monotonic() + _MAX_YIELD_SECONDS
        while (current_time := time.monotonic()) < deadline and (
            self._has_pending_request(*_INTERACTIVE_QUEUES)
            or current_time < self._last_write_time + _POST_WRITE_YIELD_SECONDS
        ):
            time.sleep(0.005)

    def _run_queue_loop(self, requests: queue.SimpleQueue[Request | None]) -> None:
        while request := requests.get():
            self._execute_request(request)

    def _execute_on_dedicated_thread(self, request: Request) -> None:
        self._execute_request(request)
        self._library.database.close_thread_connection()

    def _execute_request(self, request: Request) -> None:
        request_id, request_queue, operation, args, kwargs = request
        progress = self._pending_requests[request_id][1]
        if request_queue == RequestQueue.SLOW_READ:
            self._yield_to_requests()
        try:
            if "progress" in inspect.signature(operation).parameters:
                kwargs = kwargs | {"progress": progress}
            progress.check_cancelled()
            event: WorkerEvent = RequestSucceeded(request_id, operation(self._library, *args, **kwargs))
        except CancelledError:
            event = RequestCancelled(request_id)
        except Exception as error:
            event = RequestFailed(request_id, _to_user_error(error))
        if request_queue in (RequestQueue.WRITE, RequestQueue.JOB):
            self._last_write_time = time.monotonic()
        if request_queue != RequestQueue.READ:
            self._publish_changes()
        self._send_event(event)
        del self._pending_requests[request_id]

    def _publish_changes(self) -> None:
        """Send `LibraryChanged` with the revision keys that have changed since the last call."""
        # An unreadable library is reported by the next operation that uses it.
        with self._state_lock, suppress(UserError):
            previous_state, self._published_state = self._published_state, self._library.read_state()
            self._scheduler.update_state(self._published_state)
            if changed_keys := frozenset(
                key.value for key in RevisionKey if self._published_state[key] != previous_state[key]
            ):
                self._send_event(LibraryChanged(changed_keys))

    def _poll_library_state(self) -> None:
        """Detect changes by other processes.

        The scheduler learns of a change one interval before the GUI does, so that new messages and their
        scores arrive as one change.
        """
        while not self._shutdown_event.wait(_POLL_INTERVAL_SECONDS):
            if self._scheduler.latest_state != self._published_state:
                self._publish_changes()
            else:
                with self._state_lock, suppress(UserError):
                    self._scheduler.update_state(self._library.read_state())

    def _watch_local_sources(self) -> None:
        """Sync the watched local sources, sending each `LocalSyncReport` as a background notification."""
        delay_seconds, last_error_text = _LOCAL_WATCH_DELAY_SECONDS, None
        while not self._shutdown_event.wait(delay_seconds):
            try:
                with suppress(CancelledError):
                    local.watch_local_sources(self._library, self._background_progress)
            except Exception as error:
                if str(error) != last_error_text:
                    self._send_event(RequestFailed(BACKGROUND_REQUEST_ID, _to_user_error(error)))
                delay_seconds, last_error_text = _RETRY_DELAY_SECONDS, str(error)

    def _run_scheduler_loop(self) -> None:
        last_error_text = None
        while not self._shutdown_event.is_set():
            self._scheduler.wake_event.clear()
            try:
                step_result = self._scheduler.run_next_task()
            except Exception as error:
                if str(error) != last_error_text:
                    self._send_event(RequestFailed(BACKGROUND_REQUEST_ID, _to_user_error(error)))
                last_error_text = str(error)
                self._scheduler.wake_event.wait(_RETRY_DELAY_SECONDS)
                continue
            self._publish_changes()
            if step_result is StepResult.DEFERRED:
                self._scheduler.wake_event.wait(_PROGRESS_INTERVAL_SECONDS)
            elif step_result is StepResult.IDLE and not self._scheduler.wake_event.is_set():
                last_error_text = None
                self._send_event(WorkerIdle())
                if not self._scheduler.wake_event.wait(_MEMORY_RELEASE_DELAY_SECONDS):
                    allocator.release_free_memory()
                    self._scheduler.wake_event.wait()


def run_worker(library_path: Path, pipe: Connection) -> None:
    """Open the library at `library_path` and serve requests from `pipe` until the GUI closes it."""
    sys.setswitchinterval(0.0002)  # so that a user request gets the GIL quickly from a CPU-bound thread
    allocator.limit_heap_fragmentation()
    try:
        library = Library(library_path)
    except UserError as error:
        pipe.send(RequestFailed(BACKGROUND_REQUEST_ID, error, is_fatal=True))
        return
    with library, serve_filter_requests(library):
        _Server(library, pipe).run()
