"""One row for each sender or mailing list: aggregation, search and sorting. See `sender_index`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from nbmail.classifier.labels import HAM, SPAM, UNLABELED
from nbmail.library.cache import cache_by_revision
from nbmail.library.library import Library
from nbmail.library.message_loader import load_headers
from nbmail.library.sender_index import NO_SENDER_KEY, get_sender_index
from nbmail.library.training.message_index import get_message_index
from nbmail.library.training.sender_policy import (
    find_policy_candidate_ids,
    load_author_labels,
    match_sender_rule,
)
from nbmail.library.training.verdict import Verdict
from nbmail.library.unsubscribe import is_after_unsubscribe
from nbmail.mail.list_headers import format_list_name
from nbmail.store import labels, messages, preferences, senders, unsubscriptions
from nbmail.store.messages import NO_DATE, NO_MESSAGE_ID
from nbmail.store.preferences import SenderRule
from nbmail.store.revisions import MESSAGE_INDEX_KEYS, RevisionKey
from nbmail.store.serialization import MessageIds
from nbmail.util.arrays import BoolArray

SenderSortColumn = Literal["name", "subject", "messages", "spam", "date", "label", "status"]
# In ascending order of precedence.
SenderStatus = Literal[
    "", "can_unsubscribe", "new_is_ham", "allowed", "unsubscribed", "still_sending", "new_is_spam", "blocked"
]
_STATUSES = get_args(SenderStatus)
type _Integers = NDArray[np.int64]
type _Objects = NDArray[np.object_]


class SenderRow(NamedTuple):
    """A sender or a mailing list."""

    key: int
    name: str  # the latest From header, or the list's name
    address: str  # "" for a list, and for mail without one clear address
    subject: str  # of the latest message
    is_list: bool  # a discussion list with several authors
    is_forged: bool
    message_count: int
    last_date: int | None
    spam_count: int  # by verdict
    spam_label_count: int  # the label counts exclude suspected mislabels
    ham_label_count: int
    label: str | None  # the class of all labeled messages, or "ham" for several categories; None if mixed
    rule: SenderRule | None
    author_label: str | None  # "spam" or "ham" if a label decides this sender's new mail
    unsubscribe_message_id: int  # the message whose List-Unsubscribe to use, or NO_MESSAGE_ID
    unsubscribe_time: int | None
    after_unsubscribe_count: int  # bulk messages that were sent despite the unsubscribe request
    status: SenderStatus

    @property
    def label_count(self) -> int:
        return self.spam_label_count + self.ham_label_count

    @property
    def spam_fraction(self) -> float:
        return self.spam_count / self.message_count


@dataclass(frozen=True)
class SenderTable:
    """Rows stored as columns, so that tens of thousands are sorted and sent to the window quickly."""

    columns: Mapping[str, NDArray[Any]]  # by field of SenderRow; each has shape (row_count,)
    message_ids: MessageIds  # the messages of all rows
    message_keys: _Integers  # the sender key of each of `message_ids`

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def keys(self) -> _Integers:
        return self.columns["key"]

    def get_row(self, row_index: int) -> SenderRow:
        """Return the row at `row_index`."""
        return SenderRow(**{name: column.item(row_index) for name, column in self.columns.items()})

    def take_rows(self, row_indices: _Integers) -> SenderTable:
        """Return a table of the rows at `row_indices`, in that order."""
        columns = {name: column[row_indices] for name, column in self.columns.items()}
        return SenderTable(columns, self.message_ids, self.message_keys)

    def get_message_ids(self, row_indices: _Integers) -> MessageIds:
        """Return the messages of the rows at `row_indices`."""
        return self.message_ids[np.isin(self.message_keys, self.keys[row_indices])]


class _Groups(NamedTuple):
    """The messages grouped by sender, and the columns that depend on no label, rule or score."""

    message_ids: MessageIds  # sorted by sender key, then by date
    starts: _Integers  # the index in `message_ids` of each sender's first message
    latest_ids: MessageIds  # each sender's most recent message
    columns: dict[str, NDArray[Any]]


@cache_by_revision(RevisionKey.MESSAGES)
def _get_groups(library: Library) -> _Groups:
    index = get_sender_index(library)
    ids = np.flatnonzero(index.sender_keys != NO_SENDER_KEY)
    ids = ids[np.lexsort((index.dates[ids], index.sender_keys[ids]))]
    keys, starts, counts = np.unique(index.sender_keys[ids], return_index=True, return_counts=True)
    latest_ids, authors = ids[starts + counts - 1], index.author_hashes[ids]
    is_list = np.minimum.reduceat(authors, starts) != np.maximum.reduceat(authors, starts)
    with library.read_transaction() as db:
        texts_by_id = senders.get_display_columns(db, latest_ids)
    texts = np.array([texts_by_id[message_id] for message_id in latest_ids.tolist()], object)
    names, addresses, subjects = texts.reshape(-1, 3).T
    for row in np.flatnonzero(is_list).tolist():
        names[row], addresses[row] = format_list_name(load_headers(library, int(latest_ids[row]))), ""
    last_dates = index.dates[latest_ids].astype(object)
    last_dates[index.dates[latest_ids] == NO_DATE] = None
    columns: dict[str, NDArray[Any]] = {
        "key": keys,
        "name": names,
        "address": addresses,
        "subject": subjects,
        "is_list": is_list,
        "is_forged": index.is_forged[latest_ids],
        "message_count": counts,
        "last_date": last_dates,
    }
    return _Groups(ids, starts, latest_ids, columns)


@cache_by_revision(RevisionKey.MESSAGES, RevisionKey.POLICY, RevisionKey.TRAINING_DATA)
def _get_policy_columns(library: Library) -> dict[str, _Objects]:
    groups = _get_groups(library)
    addresses, is_forged = groups.columns["address"], groups.columns["is_forged"]
    rules, author_labels = np.full((2, len(addresses)), None, object)
    with library.read_transaction() as db:
        all_ids = range(messages.get_last_message_id(db) + 1)
        is_candidate = np.isin(groups.latest_ids, find_policy_candidate_ids(db, all_ids))
        rows = np.flatnonzero(is_candidate & addresses.astype(bool))
        rules_by_pattern = preferences.get_sender_rules(db)
        labels_by_author = load_author_labels(db, addresses[rows].tolist())
    for row in rows.tolist():
        rule = match_sender_rule(rules_by_pattern, addresses[row], may_allow=True)
        author_label = next(reversed(labels_by_author.get(addresses[row], [])), None)
        # Nothing allows mail that failed authentication.
        if rule and not (rule.is_allowed and is_forged[row]):
            rules[row] = rule
        if author_label and (author_label.is_spam or not is_forged[row]):
            author_labels[row] = "spam" if author_label.is_spam else "ham"
    return {"rule": rules, "author_label": author_labels}


def _count_by_group(groups: _Groups, mask: BoolArray) -> _Integers:
    """Return each sender's number of True values in `mask`, which is aligned with `groups.message_ids`."""
    return np.add.reduceat(mask, groups.starts, dtype=np.int64)


def _compute_label_columns(library: Library, groups: _Groups) -> dict[str, NDArray[Any]]:
    index, ids = get_message_index(library), groups.message_ids
    classes = np.where(index.is_suspected_mislabel[ids], UNLABELED, index.classes[ids])
    spam_label_counts = _count_by_group(groups, classes == SPAM)
    label_counts = _count_by_group(groups, classes != UNLABELED)
    max_classes = np.maximum.reduceat(classes, groups.starts)
    min_classes = np.minimum.reduceat(np.where(classes == UNLABELED, 2**15 - 1, classes), groups.starts)
    common_classes = np.select(
        [label_counts == 0, min_classes == max_classes, spam_label_counts == 0],
        [UNLABELED, max_classes, HAM],
        UNLABELED,
    )
    with library.read_transaction() as db:
        class_names = labels.get_class_names(db)
    return {
        "spam_count": _count_by_group(groups, index.verdicts[ids] == Verdict.SPAM),
        "spam_label_count": spam_label_counts,
        "ham_label_count": label_counts - spam_label_counts,
        "label": np.fromiter(map(class_names.get, common_classes.tolist()), object),
    }


def _compute_unsubscribe_columns(library: Library, groups: _Groups) -> dict[str, NDArray[Any]]:
    index, ids, keys = get_sender_index(library), groups.message_ids, groups.columns["key"]
    # Spam can copy a list's List-Id, so use the latest URL that is not from spam, if there is one.
    is_spam = get_message_index(library).verdicts[ids] == Verdict.SPAM
    ranks = np.where(index.can_unsubscribe[ids], np.arange(len(ids)) + len(ids) * ~is_spam, -1)
    best_ranks = np.maximum.reduceat(ranks, groups.starts)
    times, later_counts = np.full(len(keys), None, object), np.zeros(len(keys), np.int64)
    with library.read_transaction() as db:
        requests = unsubscriptions.get_unsubscriptions(db)
    for row in np.flatnonzero(np.isin(keys, list(requests))).tolist():
        request = requests[keys[row]]
        sender_ids = ids[groups.starts[row] :][: groups.columns["message_count"][row]]
        times[row] = request.time
        bulk_ids = sender_ids[index.can_unsubscribe[sender_ids]]
        later_counts[row] = is_after_unsubscribe(bulk_ids, index.dates[bulk_ids], request).sum()
    return {
        "unsubscribe_message_id": np.where(best_ranks < 0, NO_MESSAGE_ID, ids[best_ranks % max(len(ids), 1)]),
        "unsubscribe_time": times,
        "after_unsubscribe_count": later_counts,
    }


def _compute_statuses(columns: Mapping[str, NDArray[Any]]) -> _Objects:
    is_allowed = np.array([bool(rule and rule.is_allowed) for rule in columns["rule"]], bool)
    statuses = np.full(len(is_allowed), "", object)
    has_non_spam = columns["spam_count"] < columns["message_count"]  # unsubscribing from spam is not advised
    has_url = columns["unsubscribe_message_id"] != NO_MESSAGE_ID
    statuses[has_url & has_non_spam & ~columns["is_forged"]] = "can_unsubscribe"
    statuses[columns["author_label"] == "ham"] = "new_is_ham"
    statuses[is_allowed] = "allowed"
    statuses[columns["unsubscribe_time"].astype(bool)] = "unsubscribed"
    statuses[columns["after_unsubscribe_count"] > 0] = "still_sending"
    statuses[(columns["author_label"] == "spam") & ~is_allowed] = "new_is_spam"
    statuses[columns["rule"].astype(bool) & ~is_allowed] = "blocked"
    return statuses


@cache_by_revision(*MESSAGE_INDEX_KEYS)
def _get_table(library: Library) -> SenderTable:
    groups = _get_groups(library)
    columns = {
        **groups.columns,
        **_compute_label_columns(library, groups),
        **_compute_unsubscribe_columns(library, groups),
        **_get_policy_columns(library),
    }
    columns["status"] = _compute_statuses(columns)
    return SenderTable(columns, groups.message_ids, get_sender_index(library).sender_keys[groups.message_ids])


def _compute_sort_keys(table: SenderTable, column: SenderSortColumn) -> NDArray[Any]:
    """Return numbers that sort the rows of `table` by `column`."""
    columns = table.columns
    match column:
        case "name" | "subject":
            texts = [text.lstrip("\"' ").casefold() for text in columns[column]]
            return np.unique(np.array(texts, np.dtypes.StringDType()), return_inverse=True)[1]
        case "messages":
            return columns["message_count"]
        case "spam":
            return np.asarray(columns["spam_count"] / columns["message_count"])
        case "date":
            return np.array([NO_DATE if date is None else date for date in columns["last_date"]], np.int64)
        case "label":  # unlabeled, partly labeled, ham, spam, mixed
            ham_counts, spam_counts = columns["ham_label_count"], columns["spam_label_count"]
            is_complete = ham_counts + spam_counts == columns["message_count"]
            return np.asarray((ham_counts > 0) + 2 * (spam_counts > 0) + 3 * is_complete)
        case "status":
            return np.fromiter(map(_STATUSES.index, columns["status"]), np.int64)


def query_senders(
    library: Library, query: str = "", column: SenderSortColumn = "messages", descending: bool = True
) -> SenderTable:
    """Return the senders whose name or address contains every word of `query`, sorted by `column`.

    Among equal rows, those with more messages come first, then the most recent.
    """
    table = _get_table(library)
    for word in query.casefold().split():
        texts = zip(table.columns["name"], table.columns["address"], strict=True)
        table = table.take_rows(
            np.flatnonzero([word in name.casefold() or word in address for name, address in texts])
        )
    sort_keys = _compute_sort_keys(table, column)
    tie_breakers = -_compute_sort_keys(table, "date"), -table.columns["message_count"]
    return table.take_rows(np.lexsort((*tie_breakers, -sort_keys if descending else sort_keys)))
