"""The `list`, `label`, `unlabel`, `undo` and `redo` commands."""

from typing import Any

import click

from nbmail.cli.options import (
    ID_TYPE,
    open_library,
    open_library_for_labeling,
    select_message_ids,
    selection_options,
    yes_option,
)
from nbmail.cli.output import (
    echo,
    echo_error,
    fit_sender_to_width,
    fit_to_width,
    format_percent,
    json_option,
    print_json,
    show_progress_bar,
)
from nbmail.cli.serializers import serialize_message_row
from nbmail.util.timestamps import format_iso_time
lazy from nbmail.library.queries.message_rows import iter_message_rows
lazy from nbmail.library.training.labels import label_messages, require_messages
lazy from nbmail.library.training.rescorer import rescore_stale_messages
lazy from nbmail.sync import label_moves

ids_argument = click.argument("ids", nargs=-1, required=True, type=ID_TYPE, metavar="ID...")


@click.command("list")
@selection_options
@click.option("--limit", type=click.IntRange(min=1), metavar="COUNT", help="Only this many, from the top.")
@json_option
def list_(as_json: bool, limit: int | None, **selection: Any) -> None:
    """List stored messages with their scores, newest first."""
    with open_library() as library:
        with show_progress_bar() as progress:
            ids = select_message_ids(library, **selection, progress=progress, limit=limit)
            rescore_stale_messages(library, progress)
        if not len(ids) and not as_json:
            echo_error("No messages.")
        elif not as_json:
            echo(f"{'ID':>7}  {'Spam':>6}  Verdict  {'Label':10}  {'Date':10}  {'From':26}  Subject")
        for row in iter_message_rows(library, ids):
            if as_json:
                print_json(serialize_message_row(row))
            else:
                cells = (
                    fit_to_width((row.label or "") + "?" * row.is_suspected_mislabel, 10),
                    fit_to_width((format_iso_time(row.date) or "")[:10], 10),
                    fit_sender_to_width(row.author, 26),
                )
                score = f"{row.id:7}  {format_percent(row.probability):>6}  {row.verdict!s:7}"
                echo("  ".join((score, *cells, row.subject)))


def _confirm_move(count: int) -> bool:
    try:
        return click.confirm(f"Also move {count:,} messages to Junk on the server?", err=True)
    except click.Abort:
        echo_error("\nThey stay in the Inbox. --yes moves them without asking.")
        return False


@click.command()
@yes_option
@click.argument("name")
@ids_argument
def label(name: str, ids: tuple[int, ...], yes: bool) -> None:
    """Label messages as spam, not-spam (ham) or a category.

    In an account that moves spam, the next sync takes them to Junk, or brings them back.
    """
    with open_library_for_labeling() as (library, progress):
        require_messages(library, ids)
        changed_count, move_count, unconfirmed_moves = label_moves.label_and_enqueue_moves(
            library, ids, name, progress
        )
    echo(f"{changed_count:,} labelled {name}.")
    if unconfirmed_moves and (yes or _confirm_move(unconfirmed_moves.message_count)):
        with open_library() as library:
            move_count += label_moves.confirm_moves(library, unconfirmed_moves)
    if move_count:
        echo(f"To be moved at the next sync: {move_count:,}.")


@click.command()
@ids_argument
def unlabel(ids: tuple[int, ...]) -> None:
    """Clear labels, and their training."""
    with open_library_for_labeling() as (library, progress):
        require_messages(library, ids)
        changed_count = label_messages(library, ids, None, progress)
    echo(f"{changed_count:,} unlabelled.")


def _apply_undo_entry(*, redo: bool) -> None:
    with open_library_for_labeling() as (library, progress):
        description = label_moves.undo_labels_and_moves(library, redo, progress)
    if description:
        echo(f"{'Redid' if redo else 'Undid'} {description}.")
    else:
        echo(f"There is nothing to {'redo' if redo else 'undo'}.")


@click.command()
def undo() -> None:
    """Undo the last change of labels or rules, and its moves."""
    _apply_undo_entry(redo=False)


@click.command()
def redo() -> None:
    """Redo the last undone change."""
    _apply_undo_entry(redo=True)
