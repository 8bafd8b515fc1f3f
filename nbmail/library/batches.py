"""Batching of messages, and parallel processing of the batches."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from itertools import islice

from nbmail.features.matrix import MAX_ROWS
lazy from nbmail.util.process_pool import ProcessPool

MAX_BATCH_MESSAGES = 256
BATCHES_PER_BLOCK = MAX_ROWS // MAX_BATCH_MESSAGES
MAX_BATCH_BYTES = 4 << 20
_MAX_INLINE_BATCHES = 3  # starting the pool costs about as much as parsing this many
_PREFETCH_BATCHES_PER_WORKER = 4  # keeps the workers busy while a transaction commits


def iter_batches[Item](items: Iterable[Item], get_size: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Group `items` into batches that end at `MAX_BATCH_MESSAGES` items or `MAX_BATCH_BYTES` bytes."""
    batch: list[Item] = []
    size_bytes = 0
    for item in items:
        batch.append(item)
        size_bytes += get_size(item)
        if len(batch) == MAX_BATCH_MESSAGES or size_bytes >= MAX_BATCH_BYTES:
            yield batch
            batch, size_bytes = [], 0
    if batch:
        yield batch


def map_in_processes[Work, Result, Context](
    function: Callable[[Work], Result],
    jobs: Iterable[tuple[Context, Work]],
    is_group_full: Callable[[list[tuple[Context, Result]]], bool] = lambda group: True,
) -> Generator[list[tuple[Context, Result]]]:
    """Yield `(context, function(work))` for each of `jobs`, in order, in groups that `is_group_full` ends.

    A group also ends shortly before the last job, so that the caller processes it while the pool is still
    busy, and has little left to do afterwards. A group is valid only until the next one is requested.
    The caller must close the generator to shut down the pool.
    """
    group: list[tuple[Context, Result]] = []
    with closing(_iter_results(function, iter(jobs))) as results:
        for context, result, is_near_end in results:
            group.append((context, result))
            if is_near_end or is_group_full(group):
                yield group
                group.clear()  # the caller still refers to it
    if group:
        yield group


def _iter_results[Work, Result, Context](
    function: Callable[[Work], Result], jobs: Iterator[tuple[Context, Work]]
) -> Generator[tuple[Context, Result, bool]]:
    """Yield `(context, function(work), is_near_end)` with bounded read-ahead.

    `is_near_end` is True for the result after which the pool has one job more than workers left.
    """
    first_jobs = list(islice(jobs, _MAX_INLINE_BATCHES + 1))
    if len(first_jobs) <= _MAX_INLINE_BATCHES:
        yield from ((context, function(work), False) for context, work in first_jobs)
        return

    with closing(ProcessPool()) as pool:
        pending = deque((context, pool.submit(function, work)) for context, work in first_jobs)
        first_jobs.clear()
        for context, work in jobs:
            pending.append((context, pool.submit(function, work)))
            while pending and (
                len(pending) > _PREFETCH_BATCHES_PER_WORKER * pool.worker_count or pending[0][1].done()
            ):
                context, future = pending.popleft()
                yield context, future.result(), False
        while pending:
            context, future = pending.popleft()
            yield context, future.result(), len(pending) == pool.worker_count + 1
