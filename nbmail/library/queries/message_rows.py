"""Rows of message lists, built from the stored scores."""

from collections.abc import Iterator
from dataclasses import dataclass

from nbmail.classifier.distributions import to_probability
from nbmail.library.library import Library
from nbmail.library.training.message_index import get_message_index
from nbmail.library.training.verdict import Verdict
from nbmail.store import labels, messages
from nbmail.store.serialization import MessageIds

_ROWS_PER_QUERY = 2000


@dataclass(frozen=True)
class MessageRow:
    """One message in a list."""

    id: int
    subject: str
    sender: str  # the From header
    author: str  # equals `sender`, unless that is a relay
    date: int | None  # seconds since 1970, UTC
    label: str | None  # "spam", "ham" or a category's name
    probability: float  # leave-one-out, if the message is labeled
    verdict: Verdict
    is_suspected_mislabel: bool  # the label is inferred, probably wrong, and ignored by the verdict


def iter_message_rows(library: Library, ids: MessageIds) -> Iterator[MessageRow]:
    """Yield a row for each of `ids` that exists. Call `rescore_stale_messages` first.

    No transaction stays open while the consumer runs.
    """
    with library.read_transaction() as db:
        message_index, class_names = get_message_index(library), labels.get_class_names(db)
    for start in range(0, len(ids), _ROWS_PER_QUERY):
        chunk_ids = ids[start : start + _ROWS_PER_QUERY]
        with library.read_transaction() as db:
            summaries = messages.get_summaries(db, chunk_ids)
        columns = (
            chunk_ids,
            message_index.classes[chunk_ids],
            to_probability(message_index.log_odds[chunk_ids]),
            message_index.verdicts[chunk_ids],
            message_index.is_suspected_mislabel[chunk_ids],
        )
        for message_id, class_id, probability, verdict, is_suspected_mislabel in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            if summary := summaries.get(message_id):
                yield MessageRow(
                    message_id,
                    summary.subject,
                    summary.sender,
                    summary.author,
                    summary.date,
                    class_names.get(class_id),
                    probability,
                    Verdict(verdict),
                    is_suspected_mislabel,
                )
