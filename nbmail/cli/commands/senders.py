"""The `senders` command."""

import click

from nbmail.cli.options import open_library
from nbmail.cli.output import (
    echo,
    echo_error,
    fit_to_width,
    json_option,
    print_json,
    show_progress_bar,
)
from nbmail.cli.serializers import serialize_sender
from nbmail.util.timestamps import format_iso_time
lazy from nbmail.library.queries.senders import SenderRow, query_senders
lazy from nbmail.library.training.rescorer import rescore_stale_messages
lazy from nbmail.library.training.trainer import refit_if_stale


def _format_row(row: SenderRow) -> str:
    label = "mixed" if row.spam_label_count and row.ham_label_count else row.label or ""
    cells = (
        f"{row.message_count:8,}",
        f"{row.spam_count:6,}",
        fit_to_width((format_iso_time(row.last_date) or "")[:10], 10),
        fit_to_width(label, 10),
        fit_to_width(row.status.replace("_", " "), 15),
        row.name + " (failed authentication)" * row.is_forged,
    )
    return "  ".join(cells)


@click.command()
@json_option
def senders(as_json: bool) -> None:
    """List senders and mailing lists, those with the most mail first."""
    with open_library() as library, show_progress_bar() as progress:
        refit_if_stale(library, progress)
        rescore_stale_messages(library, progress)
        table = query_senders(library)
    if not as_json and not len(table):
        echo_error("No messages.")
    elif not as_json:
        echo(f"Messages  {'Spam':>6}  {'Last':10}  {'Label':10}  {'Status':15}  Sender")
    for row in map(table.get_row, range(len(table))):
        if as_json:
            print_json(serialize_sender(row))
        else:
            echo(_format_row(row))
