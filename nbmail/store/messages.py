"""Stored messages: raw bytes, header summaries, unseen flags, and the tombstones of removed messages."""

import json
from collections.abc import Generator, Iterable, Iterator, Sequence
from itertools import batched, chain
from sqlite3 import Connection
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nbmail.errors import UserError
from nbmail.mail.addresses import hash_to_int
from nbmail.store import labels, revisions
from nbmail.store.revisions import RevisionKey
from nbmail.store.serialization import (
    IN_JSON_ARRAY,
    MAX_HASHES_PER_QUERY,
    CorruptBlobError,
    MessageIds,
    decompress_blob,
    query_integers,
    to_json_array,
)

NO_MESSAGE_ID = 0  # real ids start at 1
NO_DATE = -(1 << 62)
SAMPLE_KEY_BITS = 46  # leaves the high bits free for a primary sort key

SummarySortColumn = Literal["date", "sender", "subject"]
_SORT_EXPRESSIONS = {
    "date": f"ifnull(date, {NO_DATE})",
    "sender": """lower(ltrim(coalesce(nullif(relayed_author, ''), sender), '" '))""",
    "subject": """lower(ltrim(subject, '" '))""",
}


class CorruptMessageError(UserError):
    """The stored bytes of one message are unreadable. The rest of the library may be intact."""


class MessageSummary(NamedTuple):
    """The header data that lists and sender rules use. The field names are columns of `messages`."""

    date: int | None
    sender: str
    sender_address: str
    subject: str
    is_sender_unverified: int  # `authentication.is_unverified`: no allow rule or protection applies
    is_sender_suspect: int  # `authentication.has_failed`, or the sender equals the recipient
    in_reply_to_hash: int  # the hash of the Message-ID that it replies to or returns, or 0
    claimed_addresses: str  # if `sender_address` is empty, all candidates for it, separated by spaces
    list_id_hash: int  # the hash of the mailing list's name, or 0
    author_address: str  # equals `sender_address`, unless that is a relay's
    relayed_author: str  # the author's display text if `sender_address` is a relay's, else ""
    is_authenticated: int  # the receiving server reports a pass for the From domain
    is_sender_shared: int  # `sender_address` carries many authors' mail, or delivery reports
    is_relay_service: int  # `sender_address` belongs to a public group or alias service
    is_list_post: int  # it was posted to a discussion list
    can_unsubscribe: int  # List-Unsubscribe has an `https` or `mailto` URL
    is_authentication_inconclusive: int  # `authentication.is_inconclusive`, as with `spf=none; dkim=none`

    @property
    def author(self) -> str:
        """The author's display text."""
        return self.relayed_author or self.sender


_SUMMARY_COLUMNS = ", ".join(MessageSummary._fields)
_SUMMARY_PLACEHOLDERS = ", ".join("?" * len(MessageSummary._fields))


def get_last_message_id(db: Connection) -> int:
    """Return the highest id ever assigned. Ids are never reused, so they can index arrays."""
    row = db.execute("SELECT seq FROM sqlite_sequence WHERE name = 'messages'").fetchone()
    return int(row[0]) if row else 0


def insert_messages(
    db: Connection, rows: Sequence[tuple[int, bytes, MessageSummary, bytes]], last_id: int
) -> None:
    """Store (id, content hash, summary, compressed bytes) `rows`, and consume all ids through `last_id`."""
    db.executemany(
        f"INSERT INTO messages (id, content_hash, {_SUMMARY_COLUMNS}) VALUES (?, ?, {_SUMMARY_PLACEHOLDERS})",
        [(message_id, content_hash, *summary) for message_id, content_hash, summary, _ in rows],
    )
    blobs = [(message_id, blob) for message_id, _, _, blob in rows]
    db.executemany("INSERT INTO raw_messages VALUES (?, ?)", blobs)
    db.execute("UPDATE sqlite_sequence SET seq = ? WHERE name = 'messages'", (last_id,))
    revisions.invalidate_revisions(db, RevisionKey.MESSAGES, message_ids=[row[0] for row in rows])


def _query_by_hash(db: Connection, query: str, hashes: Sequence[bytes]) -> Iterator[tuple[bytes, int]]:
    for batch in batched(hashes, MAX_HASHES_PER_QUERY, strict=False):
        yield from db.execute(f"{query} WHERE content_hash IN ({','.join('?' * len(batch))})", batch)


def find_ids_by_hash(db: Connection, hashes: Sequence[bytes]) -> dict[bytes, int]:
    """Return the message id for each of the content `hashes` that is stored."""
    return dict(_query_by_hash(db, "SELECT content_hash, id FROM messages", hashes))


def get_content_hashes(db: Connection, ids: Iterable[int]) -> dict[int, bytes]:
    """Return the content hash of each existing message among `ids`."""
    query = f"SELECT id, content_hash FROM messages WHERE id {IN_JSON_ARRAY}"
    return dict(db.execute(query, (to_json_array(ids),)))


def filter_removed_hashes(db: Connection, hashes: Sequence[bytes]) -> set[bytes]:
    """Return the content `hashes` that have a tombstone."""
    return set(dict(_query_by_hash(db, "SELECT content_hash, 1 FROM tombstones", hashes)))


def has_tombstones(db: Connection) -> bool:
    """Return whether any removed message has a tombstone."""
    return db.execute("SELECT 1 FROM tombstones LIMIT 1").fetchone() is not None


def delete_tombstones(db: Connection, hashes: Iterable[bytes]) -> None:
    """Allow the messages with these content `hashes` to be imported again."""
    db.executemany("DELETE FROM tombstones WHERE content_hash = ?", list(zip(hashes)))


def insert_tombstones(db: Connection, hashes: Iterable[bytes]) -> None:
    """Make later imports and syncs skip the messages with these content `hashes`."""
    db.executemany("INSERT OR IGNORE INTO tombstones VALUES (?)", list(zip(hashes)))


def filter_moved_to_junk(db: Connection, hashes: Sequence[bytes]) -> set[bytes]:
    """Return the content `hashes` that `record_moved_to_junk` has recorded."""
    return set(dict(_query_by_hash(db, "SELECT content_hash, 1 FROM moved_to_junk", hashes)))


def record_moved_to_junk(db: Connection, message_id: int) -> None:
    """Record that nbmail moved `message_id` to Junk, so that finding it there later yields no label."""
    query = "INSERT OR IGNORE INTO moved_to_junk SELECT content_hash FROM messages WHERE id = ?"
    db.execute(query, (message_id,))


def filter_existing_ids(db: Connection, ids: Iterable[int] | MessageIds) -> MessageIds:
    """Return, sorted, those of `ids` that belong to a stored message."""
    query = f"SELECT id AS n FROM messages WHERE id {IN_JSON_ARRAY} ORDER BY id"
    return query_integers(db, query, to_json_array(ids))


def get_summaries(db: Connection, ids: Iterable[int] | MessageIds) -> dict[int, MessageSummary]:
    """Return the summary of each existing message among `ids`."""
    query = f"SELECT id, {_SUMMARY_COLUMNS} FROM messages WHERE id {IN_JSON_ARRAY}"
    return {row[0]: MessageSummary(*row[1:]) for row in db.execute(query, (to_json_array(ids),))}


def get_list_id_hashes(db: Connection, ids: range) -> NDArray[np.int64]:
    """Return `list_id_hash` for each id in `ids`, with 0 for a missing message."""
    query = "SELECT id || ',' || list_id_hash AS n FROM messages WHERE id >= ? AND id < ? AND list_id_hash"
    message_ids, stored_hashes = query_integers(db, query, ids.start, ids.stop).reshape(-1, 2).T
    hashes = np.zeros(len(ids), np.int64)
    hashes[message_ids - ids.start] = stored_hashes
    return hashes


def get_author_keys(db: Connection, ids: range) -> NDArray[np.int64]:
    """Return a hash of the author address for each id in `ids`, or a unique negative key if there is none."""
    keys = ~np.arange(ids.start, ids.stop)
    query = "SELECT id, author_address FROM messages WHERE id >= ? AND id < ? AND author_address != ''"
    for message_id, address in db.execute(query, (ids.start, ids.stop)):
        keys[message_id - ids.start] = hash_to_int(address.encode())
    return keys


def update_summaries(db: Connection, pairs: Iterable[tuple[int, MessageSummary]]) -> None:
    """Overwrite the stored summaries with (message id, summary) `pairs`.

    A missing date keeps the stored one, which may be from an mbox envelope line that is not stored.
    """
    values = ", ".join("coalesce(?, date)" if name == "date" else "?" for name in MessageSummary._fields)
    db.executemany(
        f"UPDATE messages SET ({_SUMMARY_COLUMNS}) = ({values}) WHERE id = ?",
        [(*summary, message_id) for message_id, summary in pairs],
    )


def load_raw_message(db: Connection, message_id: int) -> bytes:
    """Return the original bytes of `message_id`, or raise CorruptMessageError."""
    row = db.execute("SELECT zstd_data FROM raw_messages WHERE message_id = ?", (message_id,)).fetchone()
    try:
        return decompress_blob(row[0] if row else b"")
    except CorruptBlobError as error:
        raise CorruptMessageError(
            "Message {id} is damaged. Run 'nbmail check --repair'.", id=message_id
        ) from error


def get_compressed_messages(db: Connection, ids: Iterable[int] | MessageIds) -> dict[int, bytes]:
    """Return the compressed bytes of each existing message among `ids`."""
    query = f"SELECT * FROM raw_messages WHERE message_id {IN_JSON_ARRAY}"
    return dict(db.execute(query, (to_json_array(ids),)))


def iter_compressed_messages(db: Connection, after_id: int, last_id: int) -> Generator[tuple[int, bytes]]:
    """Yield (id, compressed bytes) for `after_id` < id <= `last_id`."""
    query = "SELECT * FROM raw_messages WHERE message_id > ? AND message_id <= ?"
    yield from db.execute(query, (after_id, last_id))


def iter_hashes_and_blobs(db: Connection) -> Iterator[tuple[int, bytes, bytes | None]]:
    """Yield (id, content hash, compressed bytes or None if they are missing) for every message."""
    query = "SELECT id, content_hash, zstd_data FROM messages LEFT JOIN raw_messages ON message_id = id"
    yield from db.execute(query)


def get_sample_keys(db: Connection, ids: range) -> NDArray[np.int64]:
    """Return the top `SAMPLE_KEY_BITS` bits of the content hash, a pseudorandom key, for each id in `ids`."""
    query = """SELECT group_concat(id), group_concat(hex(substr(content_hash, 1, 8)), '') FROM messages
               WHERE id >= ? AND id < ?"""
    joined_ids, hex_digits = db.execute(query, (ids.start, ids.stop)).fetchone()
    keys = np.zeros(len(ids), np.int64)
    if joined_ids:
        indices = np.fromstring(joined_ids, dtype=np.int64, sep=",") - ids.start
        keys[indices] = np.frombuffer(bytes.fromhex(hex_digits), ">u8") >> (64 - SAMPLE_KEY_BITS)
    return keys


def query_sorted_ids(db: Connection, column: SummarySortColumn) -> MessageIds:
    """Return all message ids in ascending order of `column`, and of id among ties."""
    if column == "date":  # every start-up needs this order, and numpy sorts integers much faster
        query = f"SELECT id || ',' || {_SORT_EXPRESSIONS[column]} AS n FROM messages NOT INDEXED"
        ids, dates = query_integers(db, query).reshape(-1, 2).T
        return ids[np.argsort(dates, kind="stable")]
    rows = db.execute(f"SELECT id FROM messages ORDER BY {_SORT_EXPRESSIONS[column]}, id")
    return np.fromiter(chain.from_iterable(rows), np.int64)


def get_sort_key(db: Connection, column: SummarySortColumn, message_id: int) -> tuple[int | str, int]:
    """Return the key by which `query_sorted_ids` orders `message_id` for `column`."""
    query = f"SELECT {_SORT_EXPRESSIONS[column]} FROM messages WHERE id = ?"
    return db.execute(query, (int(message_id),)).fetchone()[0], message_id


def find_ids_with_same_list(db: Connection, message_id: int) -> MessageIds:
    """Return the messages of the mailing list of `message_id`, or none if it has no list."""
    query = """SELECT id AS n FROM messages
               WHERE list_id_hash AND list_id_hash = (SELECT list_id_hash FROM messages WHERE id = ?)"""
    return query_integers(db, query, message_id)


def find_ids_with_same_sender(db: Connection, message_id: int) -> MessageIds:
    """Return the messages with the author address of `message_id`, or without one, with its From header."""
    query = """SELECT other.id AS n FROM messages AS reference JOIN messages AS other USING (author_address)
               WHERE reference.id = ? AND (author_address != '' OR reference.sender = other.sender)"""
    return query_integers(db, query, message_id)


def find_ids_by_date(db: Connection, timestamp: int, *, before: bool) -> MessageIds:
    """Return the messages dated at or after the Unix `timestamp`, or with `before`, earlier than it."""
    query = f"SELECT id AS n FROM messages WHERE date {'<' if before else '>='} ?"
    return query_integers(db, query, timestamp)


def find_ids_by_domain_suffix(db: Connection, domains: set[str], ids: range) -> MessageIds:
    """Return a superset of the messages in `ids` with no address, or with a sender or author in `domains`.

    A domain covers its subdomains.
    """
    length = min(map(len, domains))
    suffixes = json.dumps([domain[-length:] for domain in domains])
    query = f"""SELECT id AS n FROM messages WHERE id >= ? AND id < ?
                AND (substr(sender_address, {-length}) {IN_JSON_ARRAY}
                     OR substr(author_address, {-length}) {IN_JSON_ARRAY} OR sender_address = '')"""
    return query_integers(db, query, ids.start, ids.stop, suffixes, suffixes)


def find_first_authenticated_id(db: Connection, pattern: str) -> int | None:
    """Return the first authenticated message from `pattern`: an address, or a domain with its subdomains."""
    condition = (
        "sender_address = ?1"
        if "@" in pattern
        else "substr(sender_address, -length(?1) - 1) IN ('@' || ?1, '.' || ?1)"
    )
    query = f"""SELECT min(id) FROM messages INDEXED BY messages_authenticated_by_sender
                WHERE is_authenticated AND {condition}"""
    message_id: int | None = db.execute(query, (pattern,)).fetchone()[0]
    return message_id


def delete_messages(db: Connection, ids: MessageIds, *, add_tombstones: bool) -> None:
    """Delete the messages `ids` with their dependent rows. `add_tombstones` prevents a later import."""
    parameters = (to_json_array(ids),)
    if add_tombstones:
        query = f"INSERT OR IGNORE INTO tombstones SELECT content_hash FROM messages WHERE id {IN_JSON_ARRAY}"
        db.execute(query, parameters)
    db.execute(f"DELETE FROM messages WHERE id {IN_JSON_ARRAY}", parameters)
    db.execute(f"DELETE FROM raw_messages WHERE message_id {IN_JSON_ARRAY}", parameters)
    labels.delete_empty_undo_entries(db)
    revisions.invalidate_revisions(db, RevisionKey.MESSAGES, RevisionKey.REMOVALS, message_ids=ids.tolist())
    revisions.invalidate_revisions(db, RevisionKey.POLICY)  # allow rules depend on a sender's earlier mail


def mark_unseen(db: Connection, ids: Iterable[int]) -> None:
    """Flag `ids` as unseen. Call it in the transaction that inserts them, as it invalidates no revision."""
    db.executemany("INSERT OR IGNORE INTO unseen_messages VALUES (?)", list(zip(ids)))


def get_unseen_ids(db: Connection, ids: range) -> MessageIds:
    """Return the unseen messages in `ids`."""
    query = "SELECT message_id AS n FROM unseen_messages WHERE message_id >= ? AND message_id < ?"
    return query_integers(db, query, ids.start, ids.stop)


def clear_unseen_through(db: Connection, last_id: int) -> None:
    """Clear the unseen flag of every message through `last_id`."""
    query = "DELETE FROM unseen_messages WHERE message_id <= ? RETURNING message_id"
    if cleared_ids := [message_id for (message_id,) in db.execute(query, (last_id,))]:
        revisions.invalidate_revisions(db, RevisionKey.MESSAGES, message_ids=cleared_ids)
