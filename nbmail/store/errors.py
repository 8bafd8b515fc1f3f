"""Translation of SQLite errors that the environment causes into messages for the user."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nbmail.errors import UserError
lazy from nbmail.store.serialization import CorruptBlobError


class CorruptLibraryError(UserError):
    """The file is an SQLite database, but parts of it cannot be read."""


def make_corruption_error(path: Path) -> CorruptLibraryError:
    """Return the error for a corrupt library at `path`."""
    return CorruptLibraryError(
        "{path} is damaged. Run 'nbmail check --repair', or 'nbmail restore' a backup.", path=path
    )


def make_busy_error(path: Path) -> UserError:
    """Return the error for a lock timeout on `path`."""
    return UserError("Another program keeps {path} busy. Close it and try again.", path=path)


def _to_user_error(error: sqlite3.Error, path: Path) -> UserError | None:
    match getattr(error, "sqlite_errorcode", 0) & 0xFF:
        case sqlite3.SQLITE_FULL:
            return UserError(
                "The disk that contains {path} is full. Free some space and try again.", path=path
            )
        case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
            return UserError("Cannot open {path} for writing. Is it, or its folder, read-only?", path=path)
        case sqlite3.SQLITE_IOERR:
            return UserError("Cannot read or write {path}. Is its disk full, or unplugged?", path=path)
        case sqlite3.SQLITE_CORRUPT:
            return make_corruption_error(path)
        case sqlite3.SQLITE_ERROR if str(error).startswith(("no such table", "vtable constructor failed")):
            return make_corruption_error(path)
        case sqlite3.SQLITE_NOTADB:
            return UserError("{path} is not an nbmail library, or is damaged beyond repair.", path=path)
        case sqlite3.SQLITE_BUSY:
            return make_busy_error(path)
    return None


@contextmanager
def translate_errors(path: Path) -> Iterator[None]:
    """Re-raise I/O, corruption and lock errors as a UserError that names `path`."""
    try:
        yield
    except CorruptBlobError as error:
        raise make_corruption_error(path) from error
    except sqlite3.Error as error:
        if user_error := _to_user_error(error, path):
            raise user_error from error
        raise
