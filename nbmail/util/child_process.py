"""Child processes that communicate over a pipe, and exit with their parent even if it is killed."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, NoReturn
lazy from multiprocessing import resource_tracker

from nbmail.util import allocator, atomic_write, cpu, logs


def exit_immediately() -> NoReturn:
    """Exit without waiting for other threads, after deleting temporary files."""
    atomic_write.delete_temp_files()
    os._exit(1)


def _run_child(target: Callable[..., None], log_level: int, *arguments: Any) -> None:
    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            exit_immediately()

    gc.freeze()  # a forked child must not finalize inherited objects, such as an open library
    atomic_write.unregister_temp_files()
    cpu.configure_runtime()
    allocator.use_single_arena()
    cpu.lower_process_priority()
    if log_level:
        logs.configure_logging(log_level)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl+C
    threading.Thread(target=exit_with_parent, daemon=True).start()
    with atomic_write.delete_temp_files_on_signal():
        target(*arguments)


def _is_single_threaded() -> bool:
    """Return True if this process is known to have one thread, and so can fork safely."""
    return sys.platform == "linux" and len(list(Path("/proc/self/task").glob("*"))) == 1


@contextmanager
def _block_sigint(*, will_spawn: bool) -> Iterator[None]:
    """A child inherits the signal mask, so Ctrl+C prints no traceback before the child ignores SIGINT."""
    if sys.platform == "win32":
        yield
        return
    if will_spawn:
        resource_tracker.ensure_running()  # starting it would unblock SIGINT
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


def start_child_process(
    target: Callable[..., None], *arguments: Any, daemon: bool, allow_fork: bool = False
) -> tuple[BaseProcess, Connection]:
    """Call `target(pipe, *arguments)` in a new process, and return it with the parent's end of the pipe.

    The child's exit closes the pipe, so no read hangs. With `allow_fork`, a single-threaded parent forks.
    """
    # A fork has nothing to import, which saves a tenth of a second or more, and shares the parent's pages.
    will_fork = allow_fork and _is_single_threaded()
    context: Any = multiprocessing.get_context("fork" if will_fork else "spawn")
    pipe, child_pipe = context.Pipe()
    process = context.Process(
        target=_run_child, args=(target, logs.get_log_level(), child_pipe, *arguments), daemon=daemon
    )
    with _block_sigint(will_spawn=not will_fork):
        process.start()
    child_pipe.close()
    return process, pipe
