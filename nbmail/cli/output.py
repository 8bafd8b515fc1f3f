"""Terminal output. Control characters in mail are replaced, and progress is shown only on a terminal."""

import json
import re
import sys
import time
import unicodedata
from bisect import bisect_left
from contextlib import AbstractContextManager, closing, nullcontext
from itertools import accumulate

import click
lazy from rich import console, progress

from nbmail.i18n import TranslatableText, truncate_to_thousandths
from nbmail.util.progress import NULL_PROGRESS, Progress

# C0 and C1 controls other than tab and line feed, line separators, and bidirectional overrides.
_CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_REFRESH_INTERVAL_SECONDS = 0.1

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")


def replace_control_characters(text: object) -> str:
    """Return `text` with U+FFFD for each character that a terminal could interpret."""
    return _CONTROL_CHARACTERS.sub("\ufffd", str(text))


def to_single_line(text: object) -> str:
    """Return `text` as one line without control characters."""
    return replace_control_characters(re.sub(r"[\t\r\n]+", " ", str(text)))


def fit_to_width(text: object, width: int) -> str:
    """Truncate or pad `text` to `width` terminal cells. A Chinese character occupies two."""
    line = to_single_line(text)
    cumulative_widths = list(accumulate(map(_get_cell_width, line), initial=0))
    if cumulative_widths[-1] <= width:
        return line + " " * (width - cumulative_widths[-1])
    character_count = bisect_left(cumulative_widths, width) - 1
    return line[:character_count] + "…" + " " * (width - 1 - cumulative_widths[character_count])


def _get_cell_width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def fit_sender_to_width(sender: str, width: int) -> str:
    """Like `fit_to_width`, but truncate the domain of `sender` last, and from its start."""
    prefix, separator, domain = to_single_line(sender).rpartition("@")
    if not separator or "…" not in fit_to_width(sender, width):
        return fit_to_width(sender, width)
    suffix = separator + domain if len(domain) < width - 2 else f"…{domain[1 - width :]}"
    return fit_to_width(
        fit_to_width(prefix, width - len(suffix)).rstrip() + suffix if suffix[0] == separator else suffix,
        width,
    )


def format_percent(probability: float) -> str:
    """Format `probability` with one decimal place, rounded down."""
    return f"{truncate_to_thousandths(probability) / 10:.1f}%"


def echo(text: object) -> None:
    """Print `text` as one sanitized line."""
    print(to_single_line(text))


def echo_error(text: object) -> None:
    """Print `text` as one sanitized line on standard error."""
    print(to_single_line(text), file=sys.stderr)


def confirm_or_abort(question: str, yes: bool) -> None:
    """Ask `question` unless `yes` is set, and abort the command if the user declines."""
    if not yes:
        sys.stdout.flush()
        click.confirm(to_single_line(question), abort=True, err=True)


def print_json(value: object) -> None:
    """Print `value` as one line of JSON."""
    sys.stdout.write(f"{json.dumps(value)}\n")


class CommandError(click.ClickException):
    """Exits the command with status 1, and prints `cause` as one sanitized line."""

    def __init__(self, cause: object) -> None:
        super().__init__(to_single_line(cause))


class _ProgressBar(Progress):
    """Draws a bar on standard error for the activity that was reported last."""

    def __init__(self) -> None:
        self._display: progress.Progress | None = None
        self._activity, self._refresh_deadline = "", 0.0

    def report(self, activity: TranslatableText, done_count: int = 0, total_count: int = 0) -> None:
        if (description := to_single_line(activity)) != self._activity or not self._display:
            self.close()
            self._activity, self._display = description, _start_display(description, total_count)
        self._display.update(self._display.task_ids[0], completed=done_count, total=total_count or None)
        if time.monotonic() > self._refresh_deadline:
            self._display.refresh()
            self._refresh_deadline = time.monotonic() + _REFRESH_INTERVAL_SECONDS

    def close(self) -> None:
        if self._display:
            self._display.stop()


def _start_display(description: str, total_count: int) -> progress.Progress:
    """Draw a bar, animated only if `total_count` is 0: its thread would stop the pool from forking."""
    display = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=console.Console(stderr=True),
        auto_refresh=not total_count,
        transient=True,
        redirect_stdout=False,
    )
    display.start()
    display.console.show_cursor()  # otherwise it would stay hidden after Ctrl+Z or a kill
    display.add_task(description, total=total_count or None)
    return display


def show_progress_bar(*, enabled: bool = True) -> AbstractContextManager[Progress]:
    """Return a context with a Progress that draws a bar if `enabled` and standard error is a terminal."""
    return closing(_ProgressBar()) if enabled and sys.stderr.isatty() else nullcontext(NULL_PROGRESS)
