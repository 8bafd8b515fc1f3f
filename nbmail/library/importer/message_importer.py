"""Import of messages from files or a server: parallel parsing, then storing in short transactions."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain
from sqlite3 import Connection
from typing import NamedTuple

from nbmail.classifier.labels import SPAM, LabelSource
from nbmail.features.matrix import FeatureMatrix
from nbmail.i18n import TranslatableText
from nbmail.library.batches import BATCHES_PER_BLOCK, iter_batches, map_in_processes
from nbmail.library.contacts import add_contacts_from_stored_messages, has_sent_folder
from nbmail.library.importer.label_policy import (
    CLASS_BY_JUNK_STATUS,
    apply_folder_labels,
    apply_import_labels,
)
from nbmail.library.importer.summary import ImportSummary
from nbmail.library.importer.undo_log import ImportUndoLog
from nbmail.library.library import Library
from nbmail.library.parser import INTERNAL_ERROR, ParsedBatch, clear_feature_rows, parse_and_compress_batch
from nbmail.library.training.labels import PendingUndoEntry
from nbmail.mail.content_hash import compute_content_hash
from nbmail.mail.dates import parse_envelope_date
from nbmail.mail.verdict_header import has_spam_verdict_header
from nbmail.mailboxes.records import FileOffset, ImportFailure, SourceMessage
from nbmail.store import feature_blocks, imap_mailboxes, message_folders, messages
from nbmail.store.message_folders import MessageFolder
lazy from nbmail.util.scipy_loader import preload_optimizer

_FIRST_COMMIT_SECONDS, _COMMIT_INTERVAL_SECONDS = 0.6, 1.5
_MAX_COMMIT_BYTES = 32 << 20


class IncomingMessage(NamedTuple):
    """The metadata of one message that is being imported."""

    sequence_number: int  # 1-based index among the source's items
    content_hash: bytes
    folders: tuple[str, ...]
    accepts_folder_label: bool  # False if nbmail's verdict moved it there, or the user marked it
    batch_row: int | None  # row in its ParsedBatch; None if it was already stored
    file_offset: FileOffset | None
    delivery_key: int | None
    envelope_line: bytes


# The messages of a batch, with the result of `parse_and_compress_batch` for the new ones.
_Batch = tuple[list[IncomingMessage], tuple[ParsedBatch, list[bytes]]]
# Each message with its id, which is None if it was rejected or previously removed.
StoredBatch = list[tuple[IncomingMessage, int | None]]


def _has_verdict_or_junk_mark(item: SourceMessage) -> bool:
    return has_spam_verdict_header(item.raw) or (
        item.file_offset is not None and item.file_offset.junk_status in CLASS_BY_JUNK_STATUS
    )


@dataclass
class MessageImporter:
    """Imports from one source. `location` is its stable identifier: a path or an account address."""

    library: Library
    location: str
    source_name: str
    get_folder_class: Callable[[str], int | None]  # maps a folder name to its messages' class
    # or IMPORT, if the user chose one label for the whole source
    label_source: LabelSource = LabelSource.FOLDER
    summary: ImportSummary = field(default_factory=ImportSummary)
    undo_entry: PendingUndoEntry = field(default_factory=lambda: PendingUndoEntry("import"))
    restore_removed: bool = False
    undo_log: ImportUndoLog = field(default_factory=ImportUndoLog)
    mark_unseen: bool = False  # added messages appear in the New view

    def import_items(
        self,
        items: Iterable[SourceMessage | ImportFailure],
        on_stored: Callable[[StoredBatch], None] = lambda stored: None,
    ) -> None:
        """Store and label `items`. Each transaction calls `on_stored` with its messages, in source order."""
        commit_deadline = first_commit_deadline = time.monotonic() + _FIRST_COMMIT_SECONDS

        def is_commit_due(batches: Sequence[_Batch]) -> bool:
            size_bytes = sum(sum(map(len, compressed)) for _, (_, compressed) in batches)
            is_full = len(batches) == BATCHES_PER_BLOCK or size_bytes > _MAX_COMMIT_BYTES
            return is_full or time.monotonic() > commit_deadline

        jobs = self._iter_parse_jobs(items)
        with closing(map_in_processes(parse_and_compress_batch, jobs, is_commit_due)) as groups:
            for batches in groups:
                self._commit_batches(batches, on_stored)
                commit_deadline = time.monotonic() + _COMMIT_INTERVAL_SECONDS
                if time.monotonic() > first_commit_deadline and not self.library.has_too_few_labels():
                    preload_optimizer()  # meanwhile the pool parses the prefetched batches

    def _iter_readable_items(
        self, items: Iterable[SourceMessage | ImportFailure]
    ) -> Iterator[tuple[int, SourceMessage]]:
        for sequence_number, item in enumerate(items, 1):
            if isinstance(item, ImportFailure):
                self.summary.record_failure(item)
            else:
                yield sequence_number, item

    def _iter_parse_jobs(
        self, items: Iterable[SourceMessage | ImportFailure]
    ) -> Iterator[tuple[list[IncomingMessage], list[bytes]]]:
        """Yield each batch with its new raw messages. Not parsing stored ones speeds up a repeated import."""
        for batch in iter_batches(self._iter_readable_items(items), lambda numbered: len(numbered[1].raw)):
            content_hashes = [compute_content_hash(item.raw) for _, item in batch]
            with self.library.read_transaction() as db:
                existing_hashes = set(messages.find_ids_by_hash(db, content_hashes))
                moved_hashes = (
                    ()
                    if self.label_source == LabelSource.IMPORT
                    else messages.filter_moved_to_junk(db, content_hashes)
                )
            incoming_messages: list[IncomingMessage] = []
            raw_messages: list[bytes] = []
            for (sequence_number, item), content_hash in zip(batch, content_hashes, strict=True):
                accepts_folder_label = self.label_source == LabelSource.IMPORT or not (
                    content_hash in moved_hashes or _has_verdict_or_junk_mark(item)
                )
                row = None if content_hash in existing_hashes else len(raw_messages)
                incoming_messages.append(
                    IncomingMessage(
                        sequence_number,
                        content_hash,
                        item.folders,
                        accepts_folder_label,
                        row,
                        item.file_offset,
                        item.delivery_key,
                        item.envelope_line,
                    )
                )
                if row is not None:
                    raw_messages.append(item.raw)
            yield incoming_messages, raw_messages

    def _commit_batches(self, batches: Sequence[_Batch], on_stored: Callable[[StoredBatch], None]) -> None:
        block = FeatureMatrix.concatenate([parsed_batch.features for _, (parsed_batch, _) in batches])
        with self.library.write_transaction() as db:
            previous_last_id = messages.get_last_message_id(db)
            stored = self._store_messages(db, batches, block)
            self._store_folders(db, stored)
            if self.mark_unseen:
                unseen_ids = (
                    message_id
                    for incoming, message_id in stored
                    if message_id and message_id > previous_last_id and not has_sent_folder(incoming.folders)
                )
                messages.mark_unseen(db, unseen_ids)
            on_stored(stored)

    def _store_messages(self, db: Connection, batches: Sequence[_Batch], block: FeatureMatrix) -> StoredBatch:
        # Look up again: an earlier batch or another process may have stored a duplicate since.
        all_incoming = [*incoming_messages for incoming_messages, _ in batches]
        content_hashes = [incoming.content_hash for incoming in all_incoming]
        delivery_keys = {incoming.delivery_key for incoming in all_incoming}
        hashes_by_delivery_key = {
            key: imap_mailboxes.find_hashes_by_delivery_key(db, key)
            for key in delivery_keys
            if key is not None
        }
        content_hashes += chain.from_iterable(hashes_by_delivery_key.values())
        ids_by_hash = messages.find_ids_by_hash(db, content_hashes)
        removed_hashes = messages.filter_removed_hashes(db, content_hashes)
        if self.restore_removed:
            messages.delete_tombstones(db, removed_hashes)
            self.undo_log.restored_hashes |= removed_hashes
            removed_hashes.clear()
        first_id = offset = messages.get_last_message_id(db) + 1
        stored: StoredBatch = []
        new_rows = []
        for incoming_messages, (parsed_batch, compressed) in batches:
            is_unreadable = parsed_batch.features.find_empty_rows()
            for incoming in incoming_messages:
                content_hash, row = incoming.content_hash, incoming.batch_row
                if (key := incoming.delivery_key) is not None:
                    # Use the content hash of the version that the library already has, if there is one.
                    versions = (content_hash, *hashes_by_delivery_key[key])
                    known_versions = (
                        item for item in versions if item in ids_by_hash or item in removed_hashes
                    )
                    content_hash = next(known_versions, content_hash)
                    hashes_by_delivery_key[key].append(content_hash)
                    imap_mailboxes.insert_deliveries(db, [(key, content_hash)])
                if content_hash in ids_by_hash:
                    self.summary.duplicate_count += 1
                elif content_hash in removed_hashes or row is None:
                    self.summary.previously_removed_count += 1
                elif row in parsed_batch.errors:
                    self._report_unreadable(incoming, parsed_batch.errors[row])
                else:
                    if is_unreadable[row]:
                        self._report_unreadable(incoming, INTERNAL_ERROR)
                    ids_by_hash[content_hash] = offset + row
                    summary = parsed_batch.summaries[row]
                    if summary.date is None:
                        summary = summary._replace(date=parse_envelope_date(incoming.envelope_line))
                    new_rows.append((offset + row, content_hash, summary, compressed[row]))
                stored.append((incoming, ids_by_hash.get(content_hash)))
            offset += parsed_batch.features.row_count
        if new_rows:
            messages.insert_messages(db, new_rows, last_id=offset - 1)
            unused_rows = set(range(block.row_count)).difference(
                message_id - first_id for message_id, *_ in new_rows
            )
            feature_blocks.append_block(db, first_id, clear_feature_rows(block, unused_rows))
            self.summary.imported_count += len(new_rows)
            self.undo_log.added_message_ids.update(message_id for message_id, *_ in new_rows)
        return stored

    def _report_unreadable(self, incoming: IncomingMessage, reason: TranslatableText) -> None:
        location = TranslatableText(
            "{source}, message {number:,}", source=self.source_name, number=incoming.sequence_number
        )
        self.summary.record_failure(ImportFailure(str(location), reason))

    def _store_folders(self, db: Connection, stored: StoredBatch) -> None:
        present = [(incoming, message_id) for incoming, message_id in stored if message_id is not None]
        names = dict.fromkeys(name for incoming, _ in present for name in incoming.folders)
        folder_ids = {
            name: message_folders.get_or_create_folder_id(db, self.location, self.source_name, name)
            for name in names
        }
        classes_by_folder = {name: self.get_folder_class(name) for name in names}
        present_ids = {message_id for _, message_id in present}
        existing_rows = {row[:2]: row for row in message_folders.get_message_folders(db, present_ids)}
        changed_rows, classes_by_id = [], {}
        for incoming, message_id in present:
            for name in incoming.folders:
                class_id = classes_by_folder[name] if incoming.accepts_folder_label else None
                if (old_row := existing_rows.get((message_id, folder_ids[name]))) is None:
                    changed_rows.append(
                        MessageFolder(message_id, folder_ids[name], class_id, self.undo_log.id)
                    )
                else:
                    changed_rows += self._update_existing_folder(old_row, class_id)
                if class_id is not None:
                    classes_by_id[message_id] = class_id
        self.undo_log.has_folder_changes |= bool(changed_rows)
        message_folders.save_message_folders(db, changed_rows)
        sent_ids = [
            message_id
            for incoming, message_id in present
            if has_sent_folder(incoming.folders) and classes_by_id.get(message_id) != SPAM
        ]
        add_contacts_from_stored_messages(self.library, sent_ids)
        if self.label_source == LabelSource.IMPORT:
            apply_import_labels(self.library, classes_by_id, self.undo_entry, self.summary.label_outcome)
        else:
            apply_folder_labels(self.library, classes_by_id, self.undo_entry, self.summary.label_outcome)

    def _update_existing_folder(self, old_row: MessageFolder, class_id: int | None) -> list[MessageFolder]:
        """Return the updated row, if it changed.

        Once this import has reported a duplicate, the import that added the row must not roll it back.
        """
        row = old_row if old_row.import_id == self.undo_log.id else old_row._replace(import_id=None)
        if class_id not in (None, old_row.inferred_class):
            self.undo_log.previous_message_folders.append(row)
            row = row._replace(inferred_class=class_id)
        return [row] if row != old_row else []
