"""Interpreter tuning, process priority and thread-level parallelism."""

import atexit
import gc
import os
import sys
from collections.abc import Callable, Iterable, Iterator
lazy from concurrent.futures import ThreadPoolExecutor

_MAX_THREAD_COUNT = 3  # each thread holds one feature block in memory


def configure_runtime() -> None:
    """Tune the interpreter and allocator. Call before numpy is imported or a child process is started."""
    # Work is spread over processes, so starting BLAS's own threads only costs time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.setswitchinterval(0.0005)  # the threads that feed worker processes must not wait for the GIL
    gc.set_threshold(50_000)  # parsing allocates many small objects, and no reference cycles
    atexit.register(gc.freeze)  # skips the final collection
    # Freeing a block this large raises glibc's mmap threshold, so that arrays reuse heap memory.
    bytes(16 << 20)


def lower_process_priority() -> None:
    """Give the parent process, which may be the GUI, priority over this one."""
    if hasattr(os, "nice"):
        os.nice(5)


def get_cpu_count() -> int:
    """Return the number of CPUs that this process may use."""
    return os.process_cpu_count() or 1


def map_in_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """Yield `function(item)` in order, for numpy work that releases the GIL.

    `items` is consumed in the caller's thread, and only as threads become free.
    """
    thread_count = min(get_cpu_count(), _MAX_THREAD_COUNT)
    with ThreadPoolExecutor(thread_count) as executor:
        yield from executor.map(function, items, buffersize=thread_count)
