"""The summary of a verdict: a headline that agrees with it, and the concrete facts behind it."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from nbmail.classifier.explanation import relevance
from nbmail.classifier.explanation.evidence import Evidence
from nbmail.features.fields import Field
from nbmail.i18n import TranslatableText
from nbmail.library.queries.message_details import ExplainedMessage
from nbmail.library.queries.similarity import SimilarMessage
from nbmail.library.training.verdict import Verdict, VerdictReason

_MAX_FACT_COUNT = 3  # if all support one class
_MAX_MIXED_FACT_COUNT = 2  # per class
_MAX_WORD_COUNT = 3
_MIN_WORDING_CONTRIBUTION, _MIN_SINGLE_WORD_CONTRIBUTION = 0.1, 0.35  # log odds
_MAX_QUOTED_LENGTH = 60

_SCORE_REASONS = (VerdictReason.SCORE, VerdictReason.ABSTENTION, VerdictReason.CONTACT)
_SUSPICIOUS_VALUE_TEXTS = {
    Field.DISPLAY_NAME.key: TranslatableText(
        "The sender's name shows a different address from the real one."
    ),
    Field.LINK_TEXT.key: TranslatableText("A link names one site and goes to another."),
    Field.HIDDEN_TEXT.key: TranslatableText("It contains hidden text."),
    Field.REPLY_TO.key: TranslatableText("Replies would go to a different address than the sender's."),
    Field.LINKS_TO_SENDER.key: TranslatableText("None of its links goes to the sender's own site."),
}


class Fact(NamedTuple):
    """A sentence about a message that its reader can verify."""

    is_spam_sign: bool
    text: TranslatableText


class VerdictSummary(NamedTuple):
    """What the window, `show` and the add-on say about a verdict, before the evidence."""

    headline: TranslatableText
    facts: list[Fact]
    similar_messages: list[SimilarMessage]  # those that are consistent with the headline and the facts

    @property
    def text(self) -> TranslatableText:
        """The headline and the facts as one paragraph."""
        return reduce(
            lambda text, fact: TranslatableText("{first} {second}", first=text, second=fact.text),
            self.facts,
            self.headline,
        )


def is_decided_against_score(message: ExplainedMessage) -> bool:
    """Return whether a label or a rule gave `message` a verdict that its score does not clearly support."""
    log_odds = message.explanation.log_odds * (1 if message.verdict == Verdict.SPAM else -1)
    return (
        message.reason not in _SCORE_REASONS
        and message.verdict != Verdict.UNSURE
        and log_odds < relevance.DECISIVE_LOG_ODDS
    )


def summarize_verdict(
    message: ExplainedMessage, similar_messages: Sequence[SimilarMessage] = ()
) -> VerdictSummary:
    """Return the summary of `message`, given the result of `find_similar_messages` for it."""
    if error := message.explanation_error:
        return VerdictSummary(error, [], [])
    is_unsure = message.verdict == Verdict.UNSURE
    is_spam = message.explanation.log_odds > 0 if is_unsure else message.verdict == Verdict.SPAM
    # A loose resemblance to the other class says nothing. A near duplicate in it is reported below.
    similar_messages = [
        other
        for other in similar_messages
        if is_unsure or other.is_near_duplicate or other.is_spam == is_spam
    ]
    facts = list(_iter_facts(message, similar_messages))
    supporting = [fact for fact in facts if fact.is_spam_sign == is_spam]
    opposing = [fact for fact in facts if fact.is_spam_sign != is_spam]
    if is_unsure:
        headline = _get_unsure_headline(message, bool(supporting), bool(opposing))
        limit = _MAX_MIXED_FACT_COUNT if supporting and opposing else _MAX_FACT_COUNT
        facts = supporting[:limit] + opposing[:limit]
    else:
        headline, facts = _get_headline(message), supporting[:_MAX_FACT_COUNT]
        if exception := next((other for other in similar_messages if other.is_spam != is_spam), None):
            text = TranslatableText("However: {fact}", fact=_describe_near_duplicate(exception))
            facts.append(Fact(exception.is_spam, text))
    return VerdictSummary(headline, facts, similar_messages)


def _get_headline(message: ExplainedMessage) -> TranslatableText:
    is_spam = message.verdict == Verdict.SPAM
    if not is_decided_against_score(message):
        return (
            TranslatableText("It looks like spam.")
            if is_spam
            else TranslatableText("It does not look like spam.")
        )
    if is_spam:
        return TranslatableText("Your choice makes this spam. The filter alone would have missed it.")
    return TranslatableText("Your choice makes this not spam. The filter alone would have had doubts.")


def _get_unsure_headline(
    message: ExplainedMessage, has_supporting: bool, has_opposing: bool
) -> TranslatableText:
    if message.explanation.log_odds >= relevance.DECISIVE_LOG_ODDS:
        return TranslatableText("It may be spam, but the filter is unsure.")
    if message.explanation.log_odds <= -relevance.DECISIVE_LOG_ODDS:
        return TranslatableText("It is probably not spam, but the filter is unsure.")
    if has_supporting and has_opposing:
        return TranslatableText("The evidence is mixed, so the filter is unsure.")
    return TranslatableText("The evidence is weak, so the filter is unsure.")


def _iter_facts(message: ExplainedMessage, similar_messages: list[SimilarMessage]) -> Iterator[Fact]:
    """Yield the facts for either class, the most convincing first."""
    evidence = message.explanation.key_evidence
    is_unverified = any(item.is_authentication_failure for item in evidence)
    sender_facts = _describe_history(
        message,
        # An address's ham history does not extend to mail that may be forged.
        [
            item
            for item in evidence
            if relevance.is_sender_evidence(item) and (item.contribution > 0 or not is_unverified)
        ],
        TranslatableText("Your other mail from {name}: {counts}."),
    )
    yield from sender_facts
    if duplicate := next((other for other in similar_messages if other.is_near_duplicate), None):
        yield Fact(duplicate.is_spam, _describe_near_duplicate(duplicate))
    if is_unverified:
        yield Fact(True, TranslatableText("The sender could not be verified, and may be forged."))
    yield from _describe_history(
        message,
        list(filter(relevance.is_list_evidence, evidence)),
        TranslatableText("Your other mail from the list {name}: {counts}."),
    )
    yield from _describe_history(
        message,
        list(filter(relevance.is_link_evidence, evidence)),
        TranslatableText("Your other mail that links to {name}: {counts}."),
    )
    yield from _describe_words(message)
    for field, text in _SUSPICIOUS_VALUE_TEXTS.items():
        if any(item.field_key == field for item in evidence):
            yield Fact(True, text)
    if not message.address:
        yield Fact(True, TranslatableText("It has no valid sender address."))
    elif (
        message.explanation.is_unknown_sender
        and message.explanation.evidence  # an untrained filter knows no sender
        and not sender_facts
        and message.reason != VerdictReason.CONTACT
    ):
        yield Fact(
            True,
            TranslatableText(
                "{name} is not one of your known senders.", name=_truncate(message.address, keep_end=True)
            ),
        )


def _describe_history(
    message: ExplainedMessage, evidence: list[Evidence], template: TranslatableText
) -> list[Fact]:
    """Return a fact with the label counts of the first of `evidence` that other messages share, if any."""
    is_counted = message.label is not None and not message.is_suspected_mislabel
    for item in evidence:
        spam_count = max(item.spam_count - (is_counted and message.label == "spam"), 0)
        ham_count = max(item.ham_count - (is_counted and message.label != "spam"), 0)
        if (spam_count - ham_count) * item.contribution > 0:
            counts = _describe_counts(ham_count, spam_count)
            return [
                Fact(
                    item.contribution > 0,
                    template.with_values(name=_truncate(item.text, keep_end=True), counts=counts),
                )
            ]
    return []


def _describe_counts(ham_count: int, spam_count: int) -> TranslatableText:
    if not spam_count:
        return TranslatableText("{count:,} labelled, none as spam", count=ham_count)
    if not ham_count:
        return TranslatableText("{count:,} labelled, all as spam", count=spam_count)
    return TranslatableText("{ham:,} non-spam, {spam:,} spam", ham=ham_count, spam=spam_count)


def _describe_near_duplicate(other: SimilarMessage) -> TranslatableText:
    subject = _truncate(other.subject)
    if other.is_spam:
        return TranslatableText("Much of its text is also in the spam “{subject}”.", subject=subject)
    return TranslatableText("Much of its text is also in the non-spam message “{subject}”.", subject=subject)


def _describe_words(message: ExplainedMessage) -> Iterator[Fact]:
    """Yield a fact with the key words of the class that the wording as a whole favors."""
    (wording,) = (group for group in message.explanation.groups if group.name == "wording")
    items = [item for item in wording.key_evidence if item.contribution * wording.contribution > 0]
    has_enough_words = len(items) > 1 or any(
        abs(item.contribution) >= _MIN_SINGLE_WORD_CONTRIBUTION for item in items
    )
    if not has_enough_words or abs(wording.contribution) < _MIN_WORDING_CONTRIBUTION:
        return
    words = [TranslatableText("“{word}”", word=item.text) for item in items[:_MAX_WORD_COUNT]]
    word_list = reduce(
        lambda first, second: TranslatableText("{words}, {word}", words=first, word=second), words
    )
    if wording.contribution > 0:
        yield Fact(True, TranslatableText("It uses words typical of your spam: {words}.", words=word_list))
    else:
        yield Fact(
            False, TranslatableText("It uses words typical of your non-spam mail: {words}.", words=word_list)
        )


def _truncate(text: str, *, keep_end: bool = False) -> str:
    """Return `text` on one line, without control characters, and cut to `_MAX_QUOTED_LENGTH`.

    Addresses and hosts need `keep_end`, because only their end identifies the domain.
    """
    text = "".join(filter(str.isprintable, " ".join(text.split())))
    if len(text) <= _MAX_QUOTED_LENGTH:
        return text
    return "…" + text[-_MAX_QUOTED_LENGTH:] if keep_end else text[:_MAX_QUOTED_LENGTH] + "…"
