"""The pool of processes that parse mail or compare models, with one pipe for each worker.

ProcessPoolExecutor's workers share one pipe, and it deadlocks if a worker dies while writing to it.
"""

import pickle
import queue
import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection

from nbmail.errors import UserError
from nbmail.util import child_process, cpu

_MAX_WORKER_COUNT = 6  # more workers would wait for the single writing process


def _serve_requests(pipe: Connection) -> None:
    with suppress(EOFError, ConnectionError):
        while True:
            function, argument = pipe.recv()
            try:
                reply = pickle.dumps((function(argument), None))
            except Exception as error:
                reply = _serialize_error(error)
            pipe.send_bytes(reply)


def _serialize_error(error: Exception) -> bytes:
    """Pickle `error` with its traceback as a note. One that cannot be unpickled becomes a RuntimeError."""
    error.add_note("Worker traceback:\n" + "".join(traceback.format_tb(error.__traceback__)))
    try:
        reply = pickle.dumps((None, error))
        pickle.loads(reply)
    except Exception:
        return pickle.dumps((None, RuntimeError("".join(traceback.format_exception_only(error)))))
    return reply


class ProcessPool:
    """One worker process for each CPU, up to `_MAX_WORKER_COUNT`."""

    def __init__(self) -> None:
        self.worker_count = min(cpu.get_cpu_count(), _MAX_WORKER_COUNT)
        self._workers = [
            child_process.start_child_process(_serve_requests, daemon=True, allow_fork=True)
            for _ in range(self.worker_count)
        ]
        self._idle_pipes: queue.SimpleQueue[Connection] = queue.SimpleQueue()
        for _, pipe in self._workers:
            self._idle_pipes.put(pipe)
        self._threads = ThreadPoolExecutor(self.worker_count)

    def submit[Argument, Result](
        self, function: Callable[[Argument], Result], argument: Argument
    ) -> Future[Result]:
        """Schedule `function(argument)` in a worker. Both must be picklable."""
        return self._threads.submit(self._call_in_worker, function, argument)

    def _call_in_worker[Argument, Result](
        self, function: Callable[[Argument], Result], argument: Argument
    ) -> Result:
        pipe = self._idle_pipes.get()
        try:
            # If `send` fails, its traceback holds a buffer that causes a warning when it is collected.
            pipe.send_bytes(pickle.dumps((function, argument)))
            reply: tuple[Result, Exception | None] = pipe.recv()
        except (EOFError, OSError) as error:
            raise UserError(
                "A process that was reading mail stopped unexpectedly. The computer may be low on memory."
            ) from error
        finally:
            self._idle_pipes.put(pipe)
        result, worker_error = reply
        if worker_error is not None:
            raise worker_error
        return result

    def close(self) -> None:
        """Kill the workers and cancel pending calls."""
        for process, _ in self._workers:
            process.kill()
        self._threads.shutdown(cancel_futures=True)
        for process, pipe in self._workers:
            process.join()
            pipe.close()
