"""What the user has decided about the sender of a message: sender rules and author labels."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from nbmail.mail.domains import normalize_address
from nbmail.store import author_labels, contacts, messages, preferences
from nbmail.store.contacts import ContactSource
from nbmail.store.messages import NO_MESSAGE_ID, MessageSummary
from nbmail.store.preferences import SenderRule
from nbmail.store.serialization import MessageIds

_MIN_SHARED_NAME_COUNT = 3  # an address with this many display names sends on behalf of other people
_MIN_MIXED_CHANGE_COUNT = 3  # an address whose labels change class this often sends both ham and spam


class AuthorLabel(NamedTuple):
    """A manual label on one message, which also decides its author's later mail."""

    is_spam: bool
    message_id: int
    summary: MessageSummary  # of the labeled message
    time: int  # of the labeling, in seconds since 1970
    last_message_id: int  # the newest message at `time`

    def applies_to(self, message_id: int, summary: MessageSummary) -> bool:
        """Return whether this label decides `message_id`, whose `summary` has the same author."""
        labeled = self.summary
        # Later mail was stored after the labeling, and is not from an archive that predates the message.
        if NO_MESSAGE_ID < message_id <= self.last_message_id:
            return False
        if summary.date is not None and summary.date < min(labeled.date or self.time, self.time):
            return False
        # A relayed author is a claim, which holds only for the relay that made it.
        if summary.sender_address != labeled.sender_address:
            return False
        if self.is_spam:
            # The labeled message may be an undetected forgery, so spare mail with better evidence.
            return _rank_authentication(summary) <= _rank_authentication(labeled) and bool(
                summary.is_list_post or not _is_unverified_list_post(labeled)
            )
        if summary.is_sender_unverified or summary.is_sender_suspect:
            return False
        return bool(summary.is_authenticated or not (summary.relayed_author or summary.is_list_post))


class SenderPolicy(NamedTuple):
    """What overrides the score of one message, in order of precedence."""

    rule: SenderRule | None = None
    author_label: AuthorLabel | None = None
    is_protected: bool = False  # from a contact, or a reply to sent mail


def resolve_sender_policies(
    db: Connection, ids: Sequence[int], summaries: Sequence[MessageSummary], protected_flags: Iterable[bool]
) -> list[SenderPolicy]:
    """Return a policy for each of `summaries`. In `ids`, a message that is not stored has NO_MESSAGE_ID."""
    rules = preferences.get_sender_rules(db)
    labels_by_author = load_author_labels(db, {summary.author_address for summary in summaries})
    find_first_authenticated_id = cache(partial(messages.find_first_authenticated_id, db))
    policies = []
    for message_id, summary, is_protected in zip(ids, summaries, protected_flags, strict=True):
        is_pass_missing = partial(_is_pass_missing, find_first_authenticated_id, message_id, summary)
        rule = _find_sender_rule(db, rules, summary) if rules else None
        if rule and rule.is_allowed and is_pass_missing(normalize_address(rule.pattern)):
            rule = match_sender_rule(rules, summary.sender_address, may_allow=False)
        matching_labels = (
            label
            for label in reversed(labels_by_author.get(summary.author_address, []))
            if label.applies_to(message_id, summary)
            and not (is_protected if label.is_spam else is_pass_missing(summary.sender_address))
        )
        policies.append(SenderPolicy(rule, next(matching_labels, None), is_protected))
    return policies


def _is_pass_missing(
    find_first_authenticated_id: Callable[[str], int | None],
    message_id: int,
    summary: MessageSummary,
    pattern: str,
) -> bool:
    """Return whether `message_id` passed no check, although earlier mail from `pattern` was authenticated.

    A forgery of a domain without a DMARC policy fails no check, so only the sender's history reveals it.
    "Earlier" is the order of storage, because the forger chooses the date.
    """
    if not summary.is_authentication_inconclusive:
        return False
    first_id = find_first_authenticated_id(pattern)
    return first_id is not None and (message_id == NO_MESSAGE_ID or first_id < message_id)


def find_policy_candidate_ids(db: Connection, ids: range) -> MessageIds:
    """Return a superset of the `ids` to which a sender rule or an author label applies."""
    candidate_ids = author_labels.find_candidate_ids(db, ids)
    if domains := {pattern.rpartition("@")[2] for pattern in preferences.get_sender_rules(db)}:
        return np.union1d(candidate_ids, messages.find_ids_by_domain_suffix(db, domains, ids))
    return candidate_ids


def match_sender_rule(rules: Mapping[str, SenderRule], address: str, *, may_allow: bool) -> SenderRule | None:
    """Return the most specific of `rules` for `address`, skipping allow rules unless `may_allow`."""
    pattern, parent_domain = address, address.rpartition("@")[2]  # a domain covers its subdomains
    while pattern:
        rule = rules.get(pattern)
        if rule and (may_allow or not rule.is_allowed):
            return rule
        pattern, parent_domain = parent_domain, parent_domain.partition(".")[2]
    return None


def _find_sender_rule(
    db: Connection, rules: Mapping[str, SenderRule], summary: MessageSummary
) -> SenderRule | None:
    """Match the author in `summary`, then its From address.

    A block rule matches any claim. An allow rule needs an unambiguous From address that has not failed
    authentication, and for a relayed author also a trusted relay.
    """
    if not summary.sender_address:
        candidates = [(address, False) for address in summary.claimed_addresses.split()]
    else:
        candidates = [(summary.sender_address, not summary.is_sender_unverified)]
        if summary.relayed_author:
            candidates.insert(0, (summary.author_address, contacts.is_relay_trusted(db, summary)))
    matches = (match_sender_rule(rules, address, may_allow=may_allow) for address, may_allow in candidates)
    return next(filter(None, matches), None)


def get_allowable_address(db: Connection, summary: MessageSummary) -> str:
    """Return the address that an allow rule for `summary` must name: the author's or an untrusted relay's."""
    is_claim_ignored = summary.relayed_author and not contacts.is_relay_trusted(db, summary)
    return summary.sender_address if is_claim_ignored else summary.author_address


def load_author_labels(db: Connection, author_addresses: Iterable[str]) -> dict[str, list[AuthorLabel]]:
    """Return the labels in effect for `author_addresses`, oldest first. One author's labels all agree.

    Any later label of the other class by the user, even a bulk label or a move, cancels an author label.
    An address whose labels keep alternating has none.
    """
    user_labels = author_labels.query_user_labels(db, author_addresses)
    summaries = messages.get_summaries(db, [label.message_id for label in user_labels])
    labels_by_author: dict[str, list[AuthorLabel]] = defaultdict(list)
    last_classes: dict[str, int] = {}
    change_counts: Counter[str] = Counter()
    for message_id, is_spam, time, last_message_id in user_labels:
        summary = summaries[message_id]
        if is_spam and summary.is_sender_suspect:  # a forgery says nothing about the author
            continue
        address = summary.author_address
        labels = labels_by_author[address]
        if last_classes.get(address, is_spam) != is_spam:
            change_counts[address] += 1
            labels.clear()
        last_classes[address] = is_spam
        if last_message_id is not None and change_counts[address] < _MIN_MIXED_CHANGE_COUNT:
            label = AuthorLabel(bool(is_spam), message_id, summary, time, last_message_id)
            if _may_decide_author(db, label):
                labels.append(label)
    return labels_by_author


def _may_decide_author(db: Connection, label: AuthorLabel) -> bool:
    """Return False for a shared or own address, and for spam from a contact or in a list member's name."""
    summary = label.summary
    sources = contacts.get_contact_sources(db, summary.author_address)
    if ContactSource.OWN_ADDRESS in sources or (summary.is_sender_shared and not summary.relayed_author):
        return False
    if label.is_spam and sources - {ContactSource.REMOVED}:
        return False
    name_count = author_labels.count_non_spam_from_headers(db, summary.author_address, label.last_message_id)
    if label.is_spam and name_count and _is_unverified_list_post(summary):
        return False
    return name_count < _MIN_SHARED_NAME_COUNT


def _rank_authentication(summary: MessageSummary) -> int:
    """Return 1 if the From address of `summary` passed authentication, -1 if it failed, and 0 otherwise."""
    return summary.is_authenticated - summary.is_sender_unverified


def _is_unverified_list_post(summary: MessageSummary) -> bool:
    """Return whether `summary` is of a list post whose author could be forged without failing any check."""
    return bool(summary.is_list_post and (summary.relayed_author or not summary.is_authenticated))
