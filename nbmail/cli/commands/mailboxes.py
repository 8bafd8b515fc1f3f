"""The `import`, `follow`, `classify` and `export` commands."""

import os
import sys
from functools import partial
from pathlib import Path
from typing import Any

import click

from nbmail.cli.options import (
    PATH_TYPE,
    collect_advice,
    expand_wildcards,
    force_option,
    open_library,
    select_message_ids,
    selection_options,
)
from nbmail.cli.output import (
    CommandError,
    echo,
    echo_error,
    format_percent,
    json_option,
    print_json,
    show_progress_bar,
)
from nbmail.cli.serializers import serialize_classification, serialize_explanation
lazy from nbmail.classifier.abstention import AbstainReason
lazy from nbmail.cli.commands.message_details import print_explanation
lazy from nbmail.library.background_indexer import pause_background_indexer, start_background_indexer
lazy from nbmail.library.importer.preview import classify_files, explain_files
lazy from nbmail.library.importer.source_sync import get_source_by_path, list_local_sources, set_watch_enabled
lazy from nbmail.library.importer.summary import describe_import
lazy from nbmail.library.maintenance.export import export_csv, export_mbox, export_mbox_to_stream
lazy from nbmail.library.queries.verdict_summary import summarize_verdict
lazy from nbmail.library.training.message_index import get_classes_by_id
lazy from nbmail.library.training.trainer import refit_if_stale
lazy from nbmail.sync import local

sources_argument = click.argument(
    "sources", nargs=-1, required=True, type=PATH_TYPE, callback=expand_wildcards, metavar="SOURCE..."
)


@click.command("import")
@click.option("--label", metavar="NAME", help="Label all of it: spam, ham or a category.")
@click.option("--label-from-folders", is_flag=True, help="Take Junk as spam and Inbox as not spam.")
@click.option("--include-removed", is_flag=True, help="Re-import messages that you removed.")
@click.option(
    "--attached", is_flag=True, help="Take the messages attached to the mail, such as forwarded spam."
)
@sources_argument
def import_(
    label: str | None,
    label_from_folders: bool,
    include_removed: bool,
    attached: bool,
    sources: tuple[Path, ...],
) -> None:
    """Store mail from files, folders or standard input (-).

    With neither label option, the mail is unlabelled. Sources are only read.
    """
    if label is not None and label_from_folders:
        raise click.UsageError("Give --label or --label-from-folders, not both.")
    with (
        open_library(create=True) as library,
        pause_background_indexer(library),
        show_progress_bar() as progress,
    ):
        folder_labels: dict[str, str] | None = {} if label_from_folders else None
        summary = local.import_and_track_moves(
            library, sources, label, folder_labels, include_removed, attached, progress
        )
        advice = (
            collect_advice(library, progress)
            if label_from_folders and summary.label_outcome.labeled_count
            else []
        )
        if summary.imported_count and not label_from_folders and (get_classes_by_id(library) < 0).all():
            advice = [
                "The filter is untrained. To train on Inbox and Junk, import with --label-from-folders."
            ]
        refit_if_stale(library, progress)
        start_background_indexer(library)
    readable_count = summary.imported_count + summary.duplicate_count + summary.previously_removed_count
    if summary.failures and not readable_count:
        raise CommandError(f"Nothing could be imported. {summary.failures[0].describe()}")
    headline, *details = describe_import(summary)
    echo(headline)
    for line in (*details, *advice):
        echo_error(line)


@click.command()
@click.option("--off", is_flag=True, help="Stop checking them. Their mail stays in the library.")
@click.argument("sources", nargs=-1, type=PATH_TYPE, metavar="[SOURCE...]")
def follow(off: bool, sources: tuple[Path, ...]) -> None:
    """Check imported mailboxes for new mail, or list them."""
    if off and not sources:
        raise click.UsageError("Name the mailbox or folder to stop checking.")
    with open_library(create=False) as library:
        source_ids = [get_source_by_path(library, path).id for path in sources]
        for source_id in source_ids:
            set_watch_enabled(library, source_id, not off)
        local_sources = [
            source for source in list_local_sources(library) if source.id in source_ids or not source_ids
        ]
    for source in local_sources:
        path = Path.from_uri(source.location)
        state = "off" if not source.is_watched else "followed" if os.path.lexists(path) else "missing"
        echo(f"{state:8}  {path}")
    if not local_sources:
        echo_error("No mailbox or folder has been imported.")


@click.command()
@json_option
@click.option("--explain", is_flag=True, help="Also print the evidence for each score, as show does.")
@sources_argument
def classify(as_json: bool, explain: bool, sources: tuple[Path, ...]) -> None:
    """Score mail in the order of its sources, storing nothing."""
    with (
        open_library() as library,
        pause_background_indexer(library),
        show_progress_bar(enabled=not sys.stdout.isatty()) as progress,
    ):
        results = (
            explain_files(library, sources, progress)
            if explain
            else ((result, None) for result in classify_files(library, sources, progress))
        )
        for message_number, (result, explained) in enumerate(results, 1):
            if message_number == 1 and result.abstain_reason == AbstainReason.TOO_FEW_LABELS.description:
                echo_error(result.abstain_reason)
            if result.parse_error:
                echo_error(f"Message {message_number:,} is unreadable: {result.parse_error}")
            if as_json:
                print_json(
                    serialize_classification(result)
                    | (serialize_explanation(explained, summarize_verdict(explained)) if explained else {})
                )
            else:
                echo(f"{format_percent(result.probability):>6}  {result.verdict!s:6}  {result.subject}")
                if explained:
                    print_explanation(explained)


def _export_to_stdout(selection: dict[str, Any], with_verdicts: bool) -> None:
    if sys.stdout.isatty():
        raise CommandError(
            "Raw mail can contain terminal control sequences. Redirect it to a file or a pipe."
        )
    with open_library(create=False) as library, show_progress_bar() as progress:
        ids = select_message_ids(library, **selection, progress=progress)
        count = export_mbox_to_stream(library, ids, sys.stdout.buffer, progress, with_verdicts=with_verdicts)
    sys.stdout.flush()
    echo_error(f"{count:,} exported.")


@click.command()
@selection_options
@force_option
@click.option(
    "--with-verdicts", is_flag=True, help="Give each message an X-Nbmail header, as filter --pass does."
)
@click.argument("output_path", type=PATH_TYPE, metavar="OUT.mbox")
def export(output_path: Path, force: bool, with_verdicts: bool, **selection: Any) -> None:
    """Write messages to a file or standard output (-).

    It is an mbox, or a table if OUT ends in .csv.
    """
    if str(output_path) == "-":
        _export_to_stdout(selection, with_verdicts)
        return
    export_to_mbox = partial(export_mbox, with_verdicts=with_verdicts)
    export_messages = export_csv if output_path.suffix.lower() == ".csv" else export_to_mbox
    with open_library(create=False) as library, show_progress_bar() as progress:
        count = export_messages(
            library, select_message_ids(library, **selection, progress=progress), output_path, force, progress
        )
    echo(f"{count:,} exported to {output_path}.")
