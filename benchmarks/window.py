"""Time the GUI on a copy of a library: python benchmarks/window.py LIBRARY [--import MBOX | --live]

Each duration runs from an input event to the painted result. Without a display, set
QT_QPA_PLATFORM=offscreen. Memory is read from /proc, so it is reported only on Linux.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from memory import measure_peak_memory

from nbmail.util import allocator, cpu

STEPS_BY_RUN = {
    "browsing and labelling": ("browse", "read", "label", "label_actions"),
    "the other features": ("senders", "insights", "dialogs", "theme", "categories", "review"),
    "a bulk label": ("bulk",),
    "few labels": ("self_training",),
}


def run_steps(library_path: Path, launch_time: float, steps: list[str], mailbox: Path | None) -> None:
    """Open the window on `library_path` and run `steps`. `launch_time` is the Unix time of the process start.

    Qt is imported late, as in the program, because the worker process also imports this file.
    """
    cpu.configure_runtime()
    allocator.use_single_arena()
    import nbmail.cli.main  # noqa: F401  (part of the real startup time)
    from nbmail.worker.client import WorkerProcess

    worker = WorkerProcess(library_path, allow_fork=True)
    from window_session import Session, Timing, print_timing

    from nbmail.gui.app import create_application
    from nbmail.gui.main_window import MainWindow
    from nbmail.gui.preferences import Preferences
    from nbmail.gui.worker_client import WorkerClient
    from nbmail.library.queries.views import View

    create_application()
    window = MainWindow(WorkerClient(library_path, worker), Preferences(library_path.with_suffix(".ini")))
    window.show()
    window.activateWindow()
    session = Session(window, watcher_count=int("watch" in steps))
    session.wait_until(lambda: session.context.overview and session.has_loaded_rows())
    if steps:
        print_timing(
            "Start to a usable inbox", [Timing(time.time() - launch_time, session.read_clocks().cpu_seconds)]
        )
    from window_features import STEPS

    try:
        for step in steps:
            window.activateWindow()
            session.wait_until(window.isActiveWindow)
            window.workspace.show_destination(View("all"))
            session.wait_until_idle()
            session.press_key("Home")
            session.wait_until_idle()
            STEPS[step](session, *filter(None, [mailbox]))
        session.wait_until_idle()
        window.workspace.show_destination(View("inbox"))
    finally:
        window.quit()


def launch_window(library_path: Path, *options: object) -> int:
    """Run this script with `options` in a child process, and return its peak memory in kB."""
    command = [sys.executable, __file__, library_path, "--launched", time.time(), *options]
    return measure_peak_memory(subprocess.Popen(list(map(str, command))))


def measure_live_account(library_path: Path) -> None:
    """Add an account on a loopback Dovecot to `library_path` and run the watch step."""
    from processes import run_nbmail
    from sync import add_account

    from tests.helpers.dovecot import Dovecot

    with Dovecot() as dovecot:
        add_account(library_path, account := dovecot.create_mailbox())
        account.deliver([b"Subject: The first\n\n"])
        run_nbmail(library_path, "sync", "--no-learn")
        run_nbmail(library_path, "account", "set", "--move-spam", "--yes")
        launch_window(library_path, "--steps", "watch", "--import", account.maildir)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="it must not be open; it is copied, and left as it is")
    parser.add_argument("--import", dest="mailbox", type=Path, help="mail that is new to the library")
    parser.add_argument(
        "--live", action="store_true", help="instead, watch an account at a Dovecot on loopback"
    )
    parser.add_argument("--steps", nargs="*", default=[], help="only these, of those in window_features.py")
    parser.add_argument("--launched", type=float, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.launched:
        run_steps(arguments.library, arguments.launched, arguments.steps, arguments.mailbox)
        return
    with tempfile.TemporaryDirectory() as directory:
        library_path = shutil.copy(arguments.library, Path(directory, "library.db"))
        with Path(library_path).open("r+b") as copy:
            os.fsync(copy.fileno())  # otherwise the writeback would compete with the measured work
        launch_window(library_path)  # lets the worker finish pending scoring and indexing
        if arguments.live:
            measure_live_account(library_path)
            return
        steps_by_run = {"these steps": arguments.steps} if arguments.steps else STEPS_BY_RUN
        options_by_run = {name: ("--steps", *steps) for name, steps in steps_by_run.items()}
        if arguments.mailbox:
            options_by_run["an import"] = ("--steps", "import", "--import", str(arguments.mailbox))
        for name, options in options_by_run.items():
            if peak_kilobytes := launch_window(library_path, *options):
                print(f"{'Peak memory, ' + name:<52}{peak_kilobytes / 1000:>8,.0f} MB\n", flush=True)


if __name__ == "__main__":
    main()
