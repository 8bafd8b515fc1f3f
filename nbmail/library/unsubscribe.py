"""Unsubscribe offers, and the record of those that the user opened. Nothing here uses the network."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nbmail.library.library import Library
from nbmail.library.message_loader import load_headers
from nbmail.library.sender_index import read_sender_columns
from nbmail.library.training.labels import PendingUndoEntry
from nbmail.library.training.message_index import get_message_index
from nbmail.library.training.verdict import Verdict
from nbmail.mail.list_headers import format_list_name, parse_unsubscribe_url
from nbmail.store import messages, unsubscriptions
from nbmail.store.serialization import MessageIds
from nbmail.store.unsubscriptions import Unsubscription
from nbmail.util.arrays import BoolArray

GRACE_PERIOD_SECONDS = 2 * 86_400  # the deadline that Gmail and Yahoo set for bulk senders


class UnsubscribeOffer(NamedTuple):
    """The List-Unsubscribe URL of a message, and what the user should know before opening it."""

    sender_key: int
    sender: str
    url: str  # `https` or `mailto`
    is_suspicious: bool  # the message is spam, or failed authentication
    unsubscribe_time: int | None  # Unix time of the user's latest request to this sender
    is_after_unsubscribe: bool  # the message was sent despite that request


def is_after_unsubscribe(ids: MessageIds, dates: NDArray[np.int64], request: Unsubscription) -> BoolArray:
    """Return which of `ids` were stored after `request`, and have `dates` after its grace period."""
    return (ids > request.last_message_id) & (dates > request.time + GRACE_PERIOD_SECONDS)


def load_unsubscribe_offers(library: Library, ids: Iterable[int]) -> list[UnsubscribeOffer]:
    """Return the offers of the few messages `ids`, in the same order, omitting messages that have none."""
    offers = []
    with library.read_transaction() as db:
        verdicts, requests = get_message_index(library).verdicts, unsubscriptions.get_unsubscriptions(db)
        for message_id in ids:
            summary = messages.get_summaries(db, [message_id]).get(message_id)
            if summary is None or not summary.can_unsubscribe:
                continue
            columns = read_sender_columns(library, range(message_id, message_id + 1))
            headers = load_headers(library, message_id)
            if not (url := parse_unsubscribe_url(headers)):  # the stored message is corrupt
                continue
            request = requests.get(sender_key := int(columns.sender_keys[0]))
            is_list = summary.is_list_post and summary.list_id_hash
            offers.append(
                UnsubscribeOffer(
                    sender_key,
                    format_list_name(headers) if is_list else summary.author,
                    url,
                    bool(verdicts[message_id] == Verdict.SPAM or columns.is_forged[0]),
                    request.time if request else None,
                    bool(request and is_after_unsubscribe(np.array([message_id]), columns.dates, request)[0]),
                )
            )
    return offers


def record_unsubscriptions(library: Library, sender_keys: Collection[int]) -> None:
    """Record that the user opened the unsubscribe URL of each of `sender_keys`, as one undo entry."""
    with library.write_transaction() as db:
        undo_entry_id = PendingUndoEntry("unsubscribe").ensure_recorded(db)
        unsubscriptions.insert_unsubscriptions(db, undo_entry_id, sender_keys)
