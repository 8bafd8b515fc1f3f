"""GUI entry point. It imports no Qt, so that the worker process starts while Qt loads."""

import os
from pathlib import Path

from nbmail.gui.desktop.display import make_missing_library_error, make_no_display_error, needs_display_server
from nbmail.worker.client import WorkerProcess


def open_window(path: Path, *, demo: bool = False, background: bool = False, message_id: int = 0) -> int:
    """Open the library at `path` in a window, and return the exit status once the window has closed."""
    if needs_display_server() and not any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    ):
        raise make_no_display_error()
    worker = WorkerProcess(path, allow_fork=True)
    try:
        try:
            from nbmail.gui.app import run_application  # noqa: PLC0415
        except ImportError as error:
            if "PySide6" not in f"{error.path} {error.name}" and not (error.name or "").startswith("Qt"):
                raise
            raise make_missing_library_error(str(error)) from error
        return run_application(path, worker, demo, background, message_id)
    finally:
        worker.close()
