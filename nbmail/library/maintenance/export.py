"""Export of messages as mbox or CSV, and of attachments."""

import csv
import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from sqlite3 import Connection
from typing import BinaryIO

import numpy as np

from nbmail.errors import UserError
from nbmail.i18n import TranslatableText
from nbmail.library.library import Library
from nbmail.library.message_loader import load_message
from nbmail.library.queries.message_rows import iter_message_rows
from nbmail.library.training.rescorer import rescore_stale_messages
from nbmail.mail.verdict_header import format_verdict_header, set_verdict_header
from nbmail.mailboxes.mbox import write_mbox
from nbmail.mailboxes.path_conventions import is_in_maildir
from nbmail.store import message_folders, messages
from nbmail.store.serialization import MessageIds
from nbmail.util.atomic_write import write_atomically
from nbmail.util.library_files import is_library_file
from nbmail.util.progress import NULL_PROGRESS, Progress
from nbmail.util.timestamps import format_iso_time

_MESSAGES_PER_REPORT = 256


def validate_output_path(library: Library, path: Path) -> None:
    """Raise UserError if writing `path` would change the library or an imported source, even on overwrite."""
    target = Path(os.path.realpath(path))
    if os.path.lexists(target) and is_library_file(target.lstat()):
        raise UserError("{path} is the library itself. Choose another name.", path=path)
    with library.read_transaction() as db:
        sources = set(message_folders.list_source_locations(db))
    # A mail client treats any new file in a Maildir as a message.
    would_change = os.path.lexists(target) or is_in_maildir(target.parts)
    if would_change and any(ancestor.as_uri() in sources for ancestor in (target, *target.parents)):
        raise UserError("{path} belongs to mail that was imported, which nbmail never changes.", path=path)


def _iter_id_chunks(ids: MessageIds, progress: Progress) -> Iterator[MessageIds]:
    for start in range(0, len(ids), _MESSAGES_PER_REPORT):
        progress.report(TranslatableText("Exporting"), start, len(ids))
        yield ids[start : start + _MESSAGES_PER_REPORT]


def export_mbox(
    library: Library,
    ids: MessageIds,
    path: Path,
    overwrite: bool = False,
    progress: Progress = NULL_PROGRESS,
    *,
    with_verdicts: bool = False,
) -> int:
    """Write `ids` to the mbox `path` in import order, and return the message count.

    With `with_verdicts`, each message gets a verdict header.
    """
    validate_output_path(library, path)
    with write_atomically(path, overwrite=overwrite) as temp_path, temp_path.open("wb") as output_file:
        return export_mbox_to_stream(library, ids, output_file, progress, with_verdicts=with_verdicts)


def export_mbox_to_stream(
    library: Library, ids: MessageIds, stream: BinaryIO, progress: Progress, *, with_verdicts: bool
) -> int:
    """Like `export_mbox`, but write to `stream`."""
    if with_verdicts:
        rescore_stale_messages(library, progress)

    def iter_dated_messages(db: Connection) -> Iterator[tuple[bytes, int | None]]:
        for chunk_ids in _iter_id_chunks(np.sort(ids), progress):
            rows = iter_message_rows(library, chunk_ids) if with_verdicts else ()
            header_values = {row.id: format_verdict_header(str(row.verdict), row.probability) for row in rows}
            for message_id, summary in messages.get_summaries(db, chunk_ids).items():
                raw = messages.load_raw_message(db, message_id)
                if with_verdicts:
                    raw = set_verdict_header(raw, header_values[message_id])
                yield raw, summary.date

    with library.read_transaction() as db:
        return write_mbox(stream, iter_dated_messages(db))


def _escape_cell(cell: str) -> str:
    """Prefix an apostrophe if a spreadsheet could interpret `cell` as a formula, a number or a date."""
    cell = "".join(" " if unicodedata.category(character) == "Cc" else character for character in cell)
    first_character = unicodedata.normalize("NFKC", cell).lstrip()[:1]
    return f"'{cell}" if first_character and not first_character.isalpha() else cell


def export_csv(
    library: Library, ids: MessageIds, path: Path, overwrite: bool = False, progress: Progress = NULL_PROGRESS
) -> int:
    """Write a row for each of `ids` to the CSV file `path`, and return the row count."""
    validate_output_path(library, path)
    rescore_stale_messages(library, progress)
    row_count = 0
    # Without the byte order mark, Excel garbles Chinese.
    with (
        write_atomically(path, overwrite=overwrite) as temp_path,
        temp_path.open("w", encoding="utf-8-sig", newline="") as output_file,
    ):
        writer = csv.writer(output_file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(["id", "date", "from", "subject", "label", "spam_probability", "verdict"])
        for chunk_ids in _iter_id_chunks(ids, progress):
            for row in iter_message_rows(library, chunk_ids):
                texts = map(_escape_cell, (row.sender, row.subject, row.label or ""))
                date, probability = format_iso_time(row.date), round(row.probability, 6)
                writer.writerow([row.id, date, *texts, probability, str(row.verdict)])
                row_count += 1
    return row_count


def save_attachment(
    library: Library, message_id: int, part_index: int, path: Path, overwrite: bool = False
) -> None:
    """Write the decoded MIME part `part_index` of `message_id` to `path`."""
    validate_output_path(library, path)
    with write_atomically(path, overwrite=overwrite) as temp_path:
        temp_path.write_bytes(load_message(library, message_id).parts[part_index].decode_content())
