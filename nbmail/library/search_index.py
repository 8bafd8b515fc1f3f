"""Maintenance of the full-text search index, which is updated after imports."""

import unicodedata
import zlib
from contextlib import closing
from functools import cache
lazy from importlib.metadata import version

from nbmail.features import tokenizer
from nbmail.i18n import TranslatableText
from nbmail.library import batches
from nbmail.library.library import Library
from nbmail.library.message_loader import iter_compressed_batches
from nbmail.library.parser import build_search_documents
from nbmail.store import file_lock, messages, revisions, search_index
from nbmail.store.revisions import Checkpoint, RevisionKey
from nbmail.store.serialization import MessageIds, decompress_or_empty
from nbmail.util.progress import NULL_PROGRESS, Progress

UPDATE_LOCK = "index"

_ACTIVITY = TranslatableText("Indexing for search")
_BATCHES_PER_COMMIT = 4  # more would be faster, but an interactive write may wait for a commit
_MAX_INCREMENTAL_DELETIONS = 2000  # above this, rebuilding the index is faster


@cache
def _compute_indexer_version() -> int:
    """Hash the versions that determine indexed terms. Deleting a document requires its exact terms."""
    versions = (
        tokenizer.TOKENIZER_VERSION,
        unicodedata.unidata_version,
        *map(version, ("nbmail", "chardet")),
    )
    return zlib.crc32(repr(versions).encode())


def count_unindexed_messages(library: Library) -> int:
    """Return the approximate number of messages that a search would miss."""
    with library.read_transaction() as db:
        return messages.get_last_message_id(db) - revisions.read_state(db)[Checkpoint.INDEXED_THROUGH]


def update_search_index(library: Library, progress: Progress = NULL_PROGRESS) -> None:
    """Index all messages that are not yet indexed, or wait for the process that is doing so."""
    if count_unindexed_messages(library):
        with file_lock.acquire_transient_lock(library.path, UPDATE_LOCK, lambda: progress.report(_ACTIVITY)):
            index_new_messages(library, progress)


def index_new_messages(library: Library, progress: Progress) -> None:
    """Like `update_search_index`, but without `UPDATE_LOCK`, so concurrent calls duplicate some work."""
    while count_unindexed_messages(library):
        with library.write_transaction() as db:
            if revisions.read_state(db)[Checkpoint.INDEXER_VERSION] != _compute_indexer_version():
                search_index.clear_index(db)
                revisions.set_state_value(db, Checkpoint.INDEXER_VERSION, _compute_indexer_version())
            initial_state, last_id = revisions.read_state(db), messages.get_last_message_id(db)
        jobs = iter_compressed_batches(library, initial_state[Checkpoint.INDEXED_THROUGH], last_id)
        groups = batches.map_in_processes(
            build_search_documents, jobs, lambda group: len(group) == _BATCHES_PER_COMMIT
        )
        with closing(groups):
            indexed_through = initial_state[Checkpoint.INDEXED_THROUGH]
            for result_group in groups:
                with library.write_transaction() as db:
                    state = revisions.read_state(db)
                    has_removals = state[RevisionKey.REMOVALS] != initial_state[RevisionKey.REMOVALS]
                    if has_removals or state[Checkpoint.INDEXED_THROUGH] != indexed_through:
                        break  # a concurrent writer indexed or removed messages
                    indexed_through = result_group[-1][0].stop - 1
                    search_index.insert_documents(
                        db, (*documents for _, documents in result_group), indexed_through
                    )
                progress.report(_ACTIVITY, indexed_through, last_id)


def remove_from_search_index(library: Library, ids: MessageIds, progress: Progress) -> None:
    """Delete `ids` from the index, or clear the index if that is faster or the only correct way."""
    with library.write_transaction() as db:
        state = revisions.read_state(db)
        indexed_ids = ids[ids <= state[Checkpoint.INDEXED_THROUGH]].tolist()
        if not indexed_ids:
            return
        if (
            len(indexed_ids) > _MAX_INCREMENTAL_DELETIONS
            or state[Checkpoint.INDEXER_VERSION] != _compute_indexer_version()
        ):
            search_index.clear_index(db)
            return
        for done_count, message_id in enumerate(indexed_ids):
            progress.report(TranslatableText("Removing"), done_count, len(indexed_ids))
            rows = list(messages.iter_compressed_messages(db, message_id - 1, message_id))
            if not rows or not decompress_or_empty(rows[0][1]):  # its terms are unrecoverable
                search_index.clear_index(db)
                return
            search_index.delete_documents(db, build_search_documents(rows))
