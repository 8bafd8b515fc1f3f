"""Loading of stored messages."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import lru_cache

from nbmail.errors import UserError
from nbmail.i18n import TranslatableText
from nbmail.library import batches
from nbmail.library.cache import cache_by_revision
from nbmail.library.library import Library
from nbmail.library.parser import parse_or_blank
from nbmail.mail.headers import Headers
from nbmail.mail.message import Message, parse_message_headers
from nbmail.store import messages
from nbmail.store.messages import CorruptMessageError
from nbmail.store.revisions import RevisionKey

_MAX_CACHED_MESSAGE_COUNT = 64  # a screen of rows, with those that are prefetched
_MAX_CACHED_MESSAGE_BYTES = 128 << 10


def _parse_with_cache(library: Library, raw: bytes) -> tuple[Message, TranslatableText | None]:
    """Call `parse_or_blank`. The window loads a visible row for its warnings, and after each label."""
    if len(raw) > _MAX_CACHED_MESSAGE_BYTES:
        return parse_or_blank(raw)
    return _get_cached_parser(library)(raw)


@cache_by_revision(RevisionKey.REMOVALS)
def _get_cached_parser(library: Library) -> Callable[[bytes], tuple[Message, TranslatableText | None]]:
    return lru_cache(_MAX_CACHED_MESSAGE_COUNT)(parse_or_blank)


def load_message(library: Library, message_id: int) -> Message:
    """Return the parsed message `message_id`. Raise UserError if there is none."""
    with library.read_transaction() as db:
        if not messages.get_summaries(db, [message_id]):
            raise UserError("There is no message {id} in the library.", id=message_id)
        return _parse_with_cache(library, messages.load_raw_message(db, message_id))[0]


def load_messages(
    library: Library, message_ids: Sequence[int]
) -> tuple[list[Message], dict[int, TranslatableText]]:
    """Return the parsed messages `message_ids`, and errors by row. An unreadable message is blank."""
    parsed, errors = [], {}
    with library.read_transaction() as db:
        for row, message_id in enumerate(message_ids):
            try:
                message, parse_error = _parse_with_cache(library, messages.load_raw_message(db, message_id))
            except CorruptMessageError as error:
                message, parse_error = parse_or_blank(b"")[0], error
            parsed.append(message)
            if parse_error:
                errors[row] = parse_error
    return parsed, errors


def load_headers(library: Library, message_id: int) -> Headers:
    """Return the headers that `load_messages` would give for `message_id`, several times faster."""
    with library.read_transaction() as db:
        try:
            return parse_message_headers(messages.load_raw_message(db, message_id))
        except Exception:  # `load_messages` logs the failure and substitutes a placeholder
            return load_messages(library, [message_id])[0][0].headers


def iter_compressed_batches(
    library: Library, after_id: int, last_id: int
) -> Iterator[tuple[range, list[tuple[int, bytes]]]]:
    """Yield consecutive id ranges in (`after_id`, `last_id`], each with its `(id, blob)` rows."""
    while after_id < last_id:
        batch_last_id = min(after_id + batches.MAX_BATCH_MESSAGES, last_id)
        with (
            library.read_transaction() as db,
            closing(messages.iter_compressed_messages(db, after_id, batch_last_id)) as rows,
        ):
            batch = next(batches.iter_batches(rows, lambda row: len(row[1])), [])
        if sum(len(blob) for _, blob in batch) >= batches.MAX_BATCH_BYTES:
            batch_last_id = batch[-1][0]
        yield range(after_id + 1, batch_last_id + 1), batch
        after_id = batch_last_id
