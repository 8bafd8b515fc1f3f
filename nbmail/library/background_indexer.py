"""A detached process that updates the search index after a command has stored much mail, and then exits.

The command waits for its start, so the modules that load numpy are lazy imports.
"""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from nbmail.store import file_lock
from nbmail.store.connection import Database, delete_orphaned_wal
from nbmail.store.revisions import RevisionKey
from nbmail.util import cpu, detached_process, logs
from nbmail.util.progress import CancelledError, Progress
lazy from nbmail.library import search_index
lazy from nbmail.library.library import Library

_logger = logging.getLogger("nbmail.library.background_indexer")  # `__name__` may be "__main__"

_PROCESS_LOCK = "indexer"  # held for the lifetime of the process
_PAUSE_LOCK = "indexer-pause"  # held by a command that uses every core
_MIN_MESSAGE_COUNT = 1000  # a search indexes fewer messages without a noticeable delay
_DEBOUNCE_SECONDS = 2  # longer than the interval between an import's commits


def start_background_indexer(library: Library) -> None:
    """Start indexing `library` in a detached process, if many messages are unindexed and none is running.

    Call it after the command's last write. It waits until the process has opened the library, which creates
    files: a script may delete the library's directory as soon as the command returns.
    """
    has_backlog = search_index.count_unindexed_messages(library) >= _MIN_MESSAGE_COUNT
    if has_backlog and not file_lock.is_lock_held(library.path, _PROCESS_LOCK):
        with suppress(OSError):  # the next search updates the index instead
            detached_process.spawn_detached_module(
                __name__, library.path, idle_priority=True, wait_until_ready=True
            )
    if has_backlog:
        library.database.checkpoint()  # SQLite does so on closing only if no other process has the file open


@contextmanager
def pause_background_indexer(library: Library) -> Iterator[None]:
    """Pause the indexer of `library`, if one is running. Even at idle priority it would take CPU time."""
    with ExitStack() as stack:
        if file_lock.is_lock_held(library.path, _PROCESS_LOCK):
            with suppress(CancelledError):  # another command has paused it
                stack.enter_context(
                    file_lock.acquire_transient_lock(library.path, _PAUSE_LOCK, file_lock.cancel_lock_wait)
                )
        yield


class _PreemptibleProgress(Progress):
    """Cancels its task when the messages of `library` differ from `revision`, or the file is deleted.

    It also yields to a search or a window that updates the index, which must not wait at idle priority,
    and to `pause_background_indexer`.
    """

    def __init__(self, library: Library, revision: int | None) -> None:
        self._library, self._revision = library, revision

    def check_cancelled(self) -> None:
        if (
            not self._library.path.exists()
            or _read_messages_revision(self._library) != self._revision
            or file_lock.is_lock_held(self._library.path, search_index.UPDATE_LOCK)
            or file_lock.is_lock_held(self._library.path, _PAUSE_LOCK)
        ):
            raise CancelledError


def _read_messages_revision(library: Library) -> int:
    return library.read_state()[RevisionKey.MESSAGES]


def run_indexer(path: Path) -> None:
    """Update the index of the library at `path`. Return at once if another background indexer is running."""
    if not path.exists():
        return
    with (
        suppress(CancelledError),
        file_lock.acquire_transient_lock(path, _PROCESS_LOCK, file_lock.cancel_lock_wait),
        closing(Database(path)) as database,
    ):
        with database.read_transaction():  # connects, which creates the WAL files if they are missing
            detached_process.signal_ready()
        _index_when_idle(Library(path, database=database))
    delete_orphaned_wal(path)


def _index_when_idle(library: Library) -> None:
    """Update the index, pausing while another process adds, removes, scores or indexes many messages."""
    revision = None
    while library.path.exists():
        progress = _PreemptibleProgress(library, revision)
        with suppress(CancelledError):
            progress.check_cancelled()
            search_index.index_new_messages(library, progress)
            return
        revision = _read_messages_revision(library)
        time.sleep(_DEBOUNCE_SECONDS)


if __name__ == "__main__":
    cpu.configure_runtime()
    logs.configure_logging(logging.INFO)
    try:
        run_indexer(Path(sys.argv[1]))
    except Exception as error:
        _logger.warning("Background indexing failed: %s", logs.describe_exception(error))
