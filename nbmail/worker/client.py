"""The GUI's handle on the worker process, which runs every library operation.

The worker is a process because a CPU-bound Python thread would starve the GUI thread of the GIL.
"""

import itertools
import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from nbmail.errors import UserError
from nbmail.util import child_process
from nbmail.worker.protocol import BACKGROUND_REQUEST_ID, Request, RequestFailed, RequestQueue, WorkerEvent
lazy from nbmail.worker.server import run_worker


def _run_server(pipe: Connection, library_path: Path) -> None:
    """Entry point of the worker process. The lazy import keeps the server out of the GUI process."""
    run_worker(library_path, pipe)


class WorkerProcess:
    """A worker process on the library at `library_path`.

    Each request ends with one `RequestSucceeded`, `RequestFailed` or `RequestCancelled` event.
    Set `allow_fork` only if this process has neither loaded Qt nor a library open.
    """

    def __init__(self, library_path: Path, *, allow_fork: bool = False) -> None:
        self.process, self._pipe = child_process.start_child_process(
            _run_server, library_path, daemon=False, allow_fork=allow_fork
        )
        self._request_ids = itertools.count(BACKGROUND_REQUEST_ID + 1)
        self._outbox: queue.SimpleQueue[Request | int | None] = queue.SimpleQueue()
        self._is_closing = False
        threading.Thread(target=self._run_send_loop, daemon=True).start()

    def listen(self, on_event: Callable[[WorkerEvent], None]) -> None:
        """Start a receiver thread that calls `on_event` with each event from the worker."""
        threading.Thread(target=self._run_receive_loop, args=(on_event,), daemon=True).start()

    def submit(self, queue: RequestQueue, operation: Callable[..., Any], *args: Any, **kwargs: Any) -> int:
        """Enqueue `operation(library, *args, **kwargs)` on `queue` and return the request ID.

        An `operation` that has a `progress` parameter also receives a `Progress`.
        """
        request_id = next(self._request_ids)
        self._outbox.put(Request(request_id, queue, operation, args, kwargs))
        return request_id

    def cancel(self, request_id: int) -> None:
        """Cancel `request_id`. A request that has not started never runs."""
        self._outbox.put(request_id)

    def close(self) -> None:
        """Cancel every request outside the WRITE queue, and wait without a timeout for the worker to exit."""
        self._is_closing = True
        self._outbox.put(None)
        self.process.join()

    def _run_send_loop(self) -> None:
        with suppress(OSError):  # the receiver thread reports that the worker has exited
            while True:
                message = self._outbox.get()
                self._pipe.send(message)
                if message is None:
                    return

    def _run_receive_loop(self, on_event: Callable[[WorkerEvent], None]) -> None:
        with suppress(EOFError, OSError):
            while True:
                event = self._pipe.recv()
                if not self._is_closing:
                    on_event(event)
                if isinstance(event, RequestFailed) and event.is_fatal:
                    return
        if not self._is_closing:
            error = UserError("The background worker stopped unexpectedly. Your mail and labels are safe.")
            on_event(RequestFailed(BACKGROUND_REQUEST_ID, error, is_fatal=True))
