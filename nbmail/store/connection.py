"""Connections to a library file, and transactions on it from any thread."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from nbmail.errors import UserError
from nbmail.store import migrations, schema
from nbmail.store.errors import make_busy_error, translate_errors
from nbmail.util.library_files import register_library_file

# The write lock is held longest by the vacuum of a very large library after a removal.
_BUSY_TIMEOUT_SECONDS = 600
_RETRY_INTERVAL_SECONDS = 0.1
_MIN_SQLITE_VERSION = (3, 35)  # for RETURNING
_MAX_WAL_BYTES = 32 << 20  # a larger write-ahead log triggers a checkpoint
_TRUNCATED_WAL_BYTES = 3 * schema.PAGE_SIZE  # one page, with headers and padding
# secure_delete would write every freed page twice; a removal vacuums the file, which is more reliable.
# With cache_spill above cache_size, a large write would evict the index pages that it reads for every row.
_CONNECTION_PRAGMAS = f"""
PRAGMA foreign_keys = ON;
PRAGMA synchronous = FULL;
PRAGMA secure_delete = OFF;
PRAGMA wal_autocheckpoint = 0;
PRAGMA journal_size_limit = {_MAX_WAL_BYTES}
"""


def build_sqlite_uri(path: Path, mode: str) -> str:
    """Return the URI that opens `path` in `mode`.

    `Path.as_uri` would put the server of a Windows share in the authority, which SQLite rejects.
    """
    return f"file:{quote(os.fsencode(path.absolute()), safe='')}?mode={mode}"


def open_connection(path: Path, mode: str = "rw") -> sqlite3.Connection:
    """Open `path` in autocommit mode. `mode` is "rw" or "ro". Foreign keys are not enforced."""
    uri = build_sqlite_uri(path, mode)
    db = sqlite3.connect(
        uri, timeout=_BUSY_TIMEOUT_SECONDS, isolation_level=None, check_same_thread=False, uri=True
    )
    db.execute("PRAGMA fullfsync = ON")  # on macOS, fsync alone leaves the data in the drive's cache
    return db


def probe_format_version(path: Path) -> int:
    """Return the format version of the library at `path`, without writing to it."""
    with translate_errors(path), closing(open_connection(path, "ro")) as db:
        return migrations.read_format_version(db, path)


def delete_orphaned_wal(path: Path) -> None:
    """If no database is at `path`, delete the WAL files that a process which had it open has left.

    They contain mail, and a new database would share them with that process.
    """
    wal_paths = [wal_path for suffix in ("-wal", "-shm") if (wal_path := Path(f"{path}{suffix}")).exists()]
    if not path.exists():  # checked second, because a database is created before its WAL
        for wal_path in wal_paths:
            wal_path.unlink(missing_ok=True)


class Database:
    """A library file with one connection per thread. A nested transaction joins the enclosing one."""

    def __init__(self, path: Path) -> None:
        if sqlite3.sqlite_version_info < _MIN_SQLITE_VERSION:
            raise UserError(
                "nbmail needs SQLite {required} or later, and this Python has {installed}. Install nbmail "
                "with a newer Python.",
                required=".".join(map(str, _MIN_SQLITE_VERSION)),
                installed=sqlite3.sqlite_version,
            )
        # Backups and temporary files belong beside the file itself, not beside a link to it.
        self.path = Path(os.path.realpath(path))
        self._local = threading.local()
        self._connections: list[sqlite3.Connection] = []
        self._write_lock = threading.RLock()  # wakes a waiter at once, whereas SQLite's lock is polled
        self._create_if_missing()
        self.needs_migration = probe_format_version(self.path) < migrations.get_latest_format_version()

    def _create_if_missing(self) -> None:
        try:
            if self.path.is_dir():
                raise UserError("{path} is a folder, not an nbmail library.", path=self.path)
            if not self.path.exists():
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                delete_orphaned_wal(self.path)
                self.path.touch(mode=0o600)
        except OSError as error:
            raise UserError("Cannot create {path}: {cause}.", path=self.path, cause=error.strerror) from error

    def _get_connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "db"):
            db = open_connection(self.path)
            self._connections.append(db)
            db.execute(f"PRAGMA page_size = {schema.PAGE_SIZE}")
            _enable_wal_mode(db)
            schema.execute_script(db, _CONNECTION_PRAGMAS)
            db.execute("PRAGMA schema_version").fetchone()  # the first read creates the -wal and -shm files
            register_library_file(self.path)
            self._local.db = db
        connection: sqlite3.Connection = self._local.db
        return connection

    @contextmanager
    def _run_transaction(self, begin_statement: str) -> Iterator[sqlite3.Connection]:
        with translate_errors(self.path):
            db = self._get_connection()
            if db.in_transaction:
                yield db
                return
            db.execute(begin_statement)
            with db:
                yield db

    @contextmanager
    def read_transaction(self) -> Iterator[sqlite3.Connection]:
        """Yield a connection that sees one snapshot of the library. Never start a write inside it."""
        with self._run_transaction("BEGIN") as db:
            yield db

    @contextmanager
    def write_transaction(self) -> Iterator[sqlite3.Connection]:
        """Yield a connection that holds the write lock. Commit on exit, or roll back on an exception."""
        with self._write_lock:
            with self._run_transaction("BEGIN IMMEDIATE") as db:
                yield db
            self._checkpoint_if_wal_is_large(db)

    @contextmanager
    def lock_for_maintenance(self) -> Iterator[sqlite3.Connection]:
        """Yield a connection outside any transaction, for work that replaces every page."""
        with self._write_lock, translate_errors(self.path):
            yield (db := self._get_connection())
            self._checkpoint_if_wal_is_large(db)

    def _get_wal_size(self) -> int:
        return Path(f"{self.path}-wal").stat().st_size

    def checkpoint(self) -> None:
        """Copy the WAL into the file, unless another process is writing."""
        with self._write_lock, suppress(sqlite3.OperationalError):
            self._run_checkpoint(self._get_connection(), timeout_seconds=0)

    def _checkpoint_if_wal_is_large(self, db: sqlite3.Connection) -> None:
        """A failure here does not affect the preceding commit, and the next writer retries."""
        with suppress(OSError, sqlite3.OperationalError):
            if not db.in_transaction and self._get_wal_size() > _MAX_WAL_BYTES:
                self._run_checkpoint(db, timeout_seconds=0)

    def _run_checkpoint(self, db: sqlite3.Connection, timeout_seconds: int) -> bool:
        """Checkpoint the WAL while other writers are blocked. Return whether readers let it complete.

        SQLite's own checkpoints admit writers, and before 3.51.3 can lose a commit: the "WAL-reset bug".
        """
        with closing(open_connection(self.path)) as lock_connection:
            lock_connection.execute(f"PRAGMA busy_timeout = {1000 * timeout_seconds}")
            lock_connection.execute("BEGIN IMMEDIATE")
            ((is_busy, frame_count, checkpointed_count),) = db.execute("PRAGMA wal_checkpoint(PASSIVE)")
        return not is_busy and checkpointed_count == frame_count

    def truncate_wal(self) -> None:
        """Empty the WAL. Wait for the readers of old pages, without blocking writers meanwhile.

        The first commit after a complete checkpoint restarts the WAL and truncates it to the size limit.
        """
        deadline = time.monotonic() + _BUSY_TIMEOUT_SECONDS
        with translate_errors(self.path), closing(open_connection(self.path)) as db:
            schema.execute_script(db, f"{_CONNECTION_PRAGMAS}; PRAGMA journal_size_limit = 0")
            while time.monotonic() < deadline:
                with self._write_lock:
                    if self._run_checkpoint(db, _BUSY_TIMEOUT_SECONDS):
                        # A commit that changes nothing.
                        db.execute(f"PRAGMA application_id = {schema.APPLICATION_ID}")
                        if self._get_wal_size() <= _TRUNCATED_WAL_BYTES:
                            return
                time.sleep(_RETRY_INTERVAL_SECONDS)
        raise make_busy_error(self.path)

    def close_thread_connection(self) -> None:
        """Close the calling thread's connection. Call it before a short-lived thread ends."""
        if db := vars(self._local).pop("db", None):
            self._connections.remove(db)
            db.close()

    def close(self) -> None:
        """Close the connections of all threads."""
        while self._connections:
            self._connections.pop().close()
        self._local = threading.local()


def _enable_wal_mode(db: sqlite3.Connection) -> None:
    deadline = time.monotonic() + _BUSY_TIMEOUT_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
        except sqlite3.OperationalError as error:
            # Of two processes that switch a new file at once, SQLite fails one without waiting.
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(_RETRY_INTERVAL_SECONDS)
        else:
            return
