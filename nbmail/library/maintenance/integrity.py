"""Integrity check and repair of a library."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from sqlite3 import Connection

import numpy as np

from nbmail.classifier.counts import TokenCounts
from nbmail.i18n import TranslatableText
from nbmail.library.deletion import purge_messages
from nbmail.library.library import Library, require_library
from nbmail.library.maintenance.removal import compact_if_pending
from nbmail.library.search_index import update_search_index
from nbmail.library.training.message_index import get_classes_by_id
from nbmail.library.training.rescorer import rescore_stale_messages
from nbmail.library.training.trainer import refit_if_stale
from nbmail.mail.content_hash import compute_content_hash
from nbmail.store import (
    database_file,
    feature_blocks,
    messages,
    model_parameters,
    revisions,
    salvage,
    schema,
    search_index,
)
from nbmail.store.connection import Database
from nbmail.store.errors import CorruptLibraryError
from nbmail.store.revisions import Checkpoint
from nbmail.store.serialization import CorruptBlobError, decompress_or_empty
from nbmail.util.atomic_write import create_sibling_temp_file
from nbmail.util.progress import NULL_PROGRESS, Progress

_CHECKSUM_BASE = 0x5851F42D4C957F2D  # of a polynomial hash; odd, so that no power is 0 modulo 2**64
_MESSAGES_PER_REPORT = 1000


def check_integrity(library: Library, progress: Progress = NULL_PROGRESS) -> list[TranslatableText]:
    """Return a description of each problem in `library`."""
    with library.read_transaction() as db:
        progress.report(TranslatableText("Checking"))
        if not database_file.is_database_intact(db):
            return [TranslatableText("The file's pages are damaged.")]
        problems = [
            TranslatableText("Message {id} is damaged.", id=message_id)
            for message_id in _iter_corrupt_message_ids(db, progress)
        ]
        try:
            problems += _check_counts(library, db, progress)
        except CorruptBlobError:
            problems.append(TranslatableText("The stored features or counts are damaged."))
    with library.write_transaction() as db:
        if not search_index.is_index_intact(db):
            problems.append(TranslatableText("The search index is damaged."))
    return problems


def _iter_corrupt_message_ids(db: Connection, progress: Progress) -> Iterator[int]:
    total_count = messages.get_last_message_id(db)
    for message_id, content_hash, blob in messages.iter_hashes_and_blobs(db):
        if message_id % _MESSAGES_PER_REPORT == 0:
            progress.report(TranslatableText("Checking"), message_id, total_count)
        if compute_content_hash(decompress_or_empty(blob)) != content_hash:
            yield message_id


def _check_counts(library: Library, db: Connection, progress: Progress) -> Iterator[TranslatableText]:
    classes, block_ranges = get_classes_by_id(library), feature_blocks.list_block_ranges(db)
    state = revisions.read_state(db)
    pending_rebuild_count = state[Checkpoint.REBUILD_END] - state[Checkpoint.REBUILT_THROUGH]
    row_count = sum(block_range.row_count for block_range in block_ranges)
    if row_count + pending_rebuild_count != messages.get_last_message_id(db):
        yield TranslatableText("Some messages have no features.")
        return
    checksum, weighted_deltas = 0, []
    for done_count, block_range in enumerate(block_ranges):
        progress.report(TranslatableText("Recounting"), done_count, len(block_ranges))
        block = feature_blocks.load_block(db, block_range)
        block_classes = classes[block_range.id_slice]
        weight_deltas = model_parameters.load_weight_deltas(db, block_range.message_ids)
        checksum += _compute_checksum(TokenCounts.from_features(block, block_classes))
        weighted_deltas.append(TokenCounts.from_features(block, block_classes, weight_deltas))
    if (checksum - sum(map(_compute_checksum, library.count_store.iter_addends(db)))) % 2**64:
        yield TranslatableText("The counts differ from a recount.")
    if not TokenCounts.sum(weighted_deltas).is_equal_to(library.weighted_count_delta_store.read_counts(db)):
        yield TranslatableText("The fit's weighted counts differ from a recount.")


def _compute_checksum(counts: TokenCounts) -> int:
    """Return a hash of `counts` that is additive modulo 2**64, so that their sum need not be in memory."""
    row_sums = np.column_stack([counts.totals, counts.values @ counts.token_ids.view(np.int64)])
    return int(row_sums.ravel() @ np.cumprod(np.full(row_sums.size, _CHECKSUM_BASE)))


def repair_library(path: Path, progress: Progress = NULL_PROGRESS) -> list[TranslatableText]:
    """Recompute all derived data of the library at `path`, and return notes for the user.

    Labels, the undo journal, rules, settings and all readable messages are kept.
    """
    require_library(path)
    path = path.resolve()
    backup_path, notes = (None, []) if _has_intact_pages(path) else _salvage_library(path)
    with closing(Database(path)) as database, database.write_transaction() as db:
        schema.recreate_derived_tables(db)
        if backup_path:  # a pending NEEDS_VACUUM was lost with the derived tables
            revisions.set_state_value(db, Checkpoint.NEEDS_VACUUM, revisions.generate_random_id())
    with Library(path) as library:
        notes += _purge_corrupt_messages(library, backup_path, progress)
        refit_if_stale(library, progress)
        rescore_stale_messages(library, progress)
        compact_if_pending(library)
        update_search_index(library, progress)
    return notes


def _has_intact_pages(path: Path) -> bool:
    try:
        with closing(Database(path)) as database, database.read_transaction() as db:
            return database_file.is_database_intact(db)
    except CorruptLibraryError:
        return False


def _salvage_library(path: Path) -> tuple[Path, list[TranslatableText]]:
    """Replace the library by its readable rows. Return the path of the old file, and notes for the user."""
    with create_sibling_temp_file(path) as temp_path:
        damaged_tables = salvage.salvage_primary_tables(path, temp_path)
        try:
            with closing(Database(path)) as database:
                backup_path = database_file.restore_database(database, temp_path, "before-repair")
        except CorruptLibraryError:  # SQLite does not open a truncated file for writing
            backup_path = database_file.rename_corrupt_database(path, "before-repair")
            temp_path.rename(path)
    if not damaged_tables:
        return backup_path, []
    return backup_path, [
        TranslatableText(
            "These tables had damaged pages and may have lost rows: {tables}. Import your mail again to add "
            "any that is missing. nbmail moves no mail until you resume each account or turn moving on for "
            "Thunderbird. The damaged file is kept as {path}.",
            tables=", ".join(damaged_tables),
            path=backup_path,
        )
    ]


def _purge_corrupt_messages(
    library: Library, backup_path: Path | None, progress: Progress
) -> list[TranslatableText]:
    """Delete corrupt messages. `backup_path` is the copy from before this repair, if one exists."""
    with library.read_transaction() as db:
        corrupt_ids = list(_iter_corrupt_message_ids(db, progress))
        summaries = messages.get_summaries(db, corrupt_ids)
    if not corrupt_ids:
        return []
    backup_path = backup_path or database_file.create_sibling_backup(library.path, "before-repair")
    purge_messages(library, np.array(sorted(corrupt_ids)), add_tombstones=False, progress=progress)
    return [
        *(
            TranslatableText(
                "Message {id}, “{subject}”, was damaged and has been removed.",
                id=message_id,
                subject=summary.subject,
            )
            for message_id, summary in summaries.items()
        ),
        TranslatableText(
            "Importing it again brings it back. The previous library is saved in {path}.", path=backup_path
        ),
    ]
