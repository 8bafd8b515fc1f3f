"""The sender of each message, as cached arrays indexed by message id.

A sender is a discussion list or, for all other mail, an author. Mail that failed authentication has a key of
its own, so that labeling a real sender's mail never includes forgeries.
"""

from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nbmail.library.cache import cache_by_block_revision
from nbmail.library.library import Library
from nbmail.mail.addresses import hash_to_int
from nbmail.store import senders
from nbmail.store.revisions import RevisionKey
from nbmail.util.arrays import BoolArray

NO_SENDER_KEY = 0


class SenderColumns(NamedTuple):
    """Arrays with one element for each id of a range of message ids."""

    sender_keys: NDArray[np.int64]  # stored in `unsubscriptions`; NO_SENDER_KEY for an unused id
    author_hashes: NDArray[np.int64]
    dates: NDArray[np.int64]  # Unix time, or NO_DATE
    is_forged: BoolArray  # failed authentication, and is not from a discussion list
    can_unsubscribe: BoolArray


def read_sender_columns(library: Library, ids: range) -> SenderColumns:
    """Return the columns of the messages `ids`, without using the cache."""
    hash_author = cache(lambda author: hash_to_int(author.encode()))
    with library.read_transaction() as db:
        rows = (
            (message_id, hash_author(author), list_hash, date, has_failed, can_unsubscribe)
            for message_id, author, list_hash, date, has_failed, can_unsubscribe in (
                senders.iter_grouping_columns(db, ids)
            )
        )
        values = np.fromiter(chain.from_iterable(rows), np.int64).reshape(-1, 6)
    columns = np.zeros((5, len(ids)), np.int64)
    columns[:, values[:, 0] - ids.start] = values[:, 1:].T
    author_hashes, list_hashes, dates, has_failed, can_unsubscribe = columns
    is_forged = (has_failed != 0) & (list_hashes == 0)  # lists often break their authors' authentication
    author_keys = np.where(is_forged, -author_hashes, author_hashes)
    sender_keys = np.where(list_hashes != 0, list_hashes, author_keys)
    return SenderColumns(sender_keys, author_hashes, dates, is_forged, can_unsubscribe != 0)


@cache_by_block_revision(RevisionKey.MESSAGES)
def _get_sender_columns(library: Library, ids: range) -> tuple[NDArray[Any], ...]:
    return read_sender_columns(library, ids)


def get_sender_index(library: Library) -> SenderColumns:
    """Return the columns of all messages of `library`, indexed by message id."""
    return SenderColumns(*_get_sender_columns(library))
