"""Upgrade, rebuild and refit a library in a detached process, since `filter` waits for none of these."""

import sys
import time
from contextlib import suppress
from pathlib import Path

from nbmail.errors import UserError
from nbmail.library.library import Library, is_fit_current
from nbmail.store import connection, database_file, file_lock, migrations
from nbmail.util import allocator, cpu, detached_process
from nbmail.util.progress import CancelledError
lazy from nbmail.library.training.trainer import refit_if_stale

_LOCK_NAME = "recovery"
_RETRY_DELAY_SECONDS = 3  # lets the writer that superseded a fit finish


def _get_error_path(path: Path) -> Path:
    """Return the file in which the detached process, which has no stderr, records its failure."""
    return Path(f"{path.resolve()}-{_LOCK_NAME}.error")


def start_background_trainer(path: Path) -> None:
    """Start bringing the model of the library at `path` up to date, unless such a process is running.

    If the process is killed, the next delivery resumes it. Raise `UserError` if the disk is too full to start
    or, after restarting it, if the previous attempt failed.
    """
    with suppress(CancelledError):
        with file_lock.acquire_file_lock(path, _LOCK_NAME, file_lock.cancel_lock_wait):
            if connection.probe_format_version(path) < migrations.get_latest_format_version():
                database_file.require_upgrade_space(path)
            error_path = _get_error_path(path)
            error_text = error_path.read_text(encoding="utf-8") if error_path.exists() else ""
            error_path.unlink(missing_ok=True)
        detached_process.spawn_detached_module(__name__, path.absolute())
        if error_text:
            raise UserError("The last attempt to upgrade {path} failed: {cause}", path=path, cause=error_text)


def update_model(path: Path) -> None:
    """Upgrade, rebuild and refit the library at `path`, until the fit is current."""
    with file_lock.acquire_file_lock(path, _LOCK_NAME, lambda: None):
        try:
            with Library(path, create=False) as library:
                refit_if_stale(library)
                while not is_fit_current(library.read_state()):
                    time.sleep(_RETRY_DELAY_SECONDS)
                    refit_if_stale(library)
        except Exception as error:
            error_text = str(error) if isinstance(error, UserError) else repr(error)
            _get_error_path(path).write_text(error_text, encoding="utf-8", errors="replace")
            raise
    file_lock.delete_lock_file(path, _LOCK_NAME)


if __name__ == "__main__":
    cpu.configure_runtime()
    allocator.use_single_arena()
    cpu.lower_process_priority()
    update_model(Path(sys.argv[1]))
