"""Message content for display, and explanations under the current model."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from typing import NamedTuple

import numpy as np

from nbmail.classifier.explanation.collector import collect_evidence
from nbmail.classifier.explanation.evidence import Evidence
from nbmail.classifier.explanation.explainer import Explanation, compute_explanations
from nbmail.classifier.labels import LabelSource
from nbmail.features.tokenizer import tokenize_messages
from nbmail.i18n import TranslatableText
from nbmail.library.library import Library
from nbmail.library.message_loader import load_message, load_messages
from nbmail.library.parser import parse_or_blank, summarize_message
from nbmail.library.queries.message_rows import MessageRow
from nbmail.library.training.category_suggestions import infer_mailing_list_categories
from nbmail.library.training.scorer import Classification, Scorer
from nbmail.library.training.sender_policy import get_allowable_address
from nbmail.library.training.verdict import Verdict, VerdictReason
from nbmail.mail.addresses import parse_sender
from nbmail.mail.attachments import sanitize_filename
from nbmail.mail.content_hash import compute_content_hash
from nbmail.mail.embedded_images import EmbeddedImage, ImageCollector
from nbmail.mail.html.sanitizer import sanitize_html
from nbmail.mail.links import LinkSpan, find_link_spans
from nbmail.mail.message import Message
from nbmail.store import labels, messages
from nbmail.store.messages import NO_MESSAGE_ID, MessageSummary
from nbmail.store.preferences import SenderRule
from nbmail.util.logs import log_failure

_logger = logging.getLogger(__name__)


class AttachmentInfo(NamedTuple):
    """An attachment as the reading pane lists it."""

    part_index: int
    name: str  # sanitized for use as a file name
    content_type: str
    size: int


@dataclass(frozen=True)
class MessageContent:
    """The displayable parts of a message."""

    id: int
    subject: str  # evidence spans are offsets into this and into `text`
    text: str
    has_html: bool
    headers: list[tuple[str, str]]
    attachments: list[AttachmentInfo]
    hidden_text: str
    is_encrypted: bool
    links: Sequence[LinkSpan] = ()  # in `text`
    recipients: str = ""  # the To header
    reply_to: str = ""  # empty if replies go to the sender


def load_message_content(library: Library, message_id: int) -> MessageContent:
    """Return the content of `message_id`, or only its subject and text if decoding the rest fails."""
    message = load_message(library, message_id)
    try:
        return _build_content(message_id, message)
    except Exception as error:
        log_failure(_logger, "Display", error)
        return MessageContent(
            message_id, message.subject, message.text, False, [], [], message.hidden_text, False
        )


def _build_content(message_id: int, message: Message) -> MessageContent:
    attachments = [
        AttachmentInfo(index, sanitize_filename(part.filename), part.content_type, part.decoded_size)
        for index, part in enumerate(message.parts)
        if part.is_attachment
    ]
    headers = message.decode_headers()
    reply_to, reply_address = parse_sender(message.headers.get(b"reply-to"), message.charset)
    return MessageContent(
        message_id,
        message.subject,
        message.display_text,
        bool(message.html),
        headers,
        attachments,
        message.hidden_text,
        message.is_encrypted,
        find_link_spans(message),
        message.get_header(b"to"),
        "" if reply_address and reply_address == message.sender_address else reply_to,
    )


class SanitizedHtml(NamedTuple):
    """Safe markup, and the embedded images that it refers to, by name."""

    markup: str
    images: dict[str, EmbeddedImage]


def load_sanitized_html(library: Library, message_id: int) -> SanitizedHtml:
    """Return the sanitized HTML of `message_id`, or its escaped plain text if sanitizing fails."""
    message = load_message(library, message_id)
    try:
        collector = ImageCollector(message.parts)
        return SanitizedHtml(sanitize_html(message.html, collector.add_image), collector.images)
    except Exception as error:
        log_failure(_logger, "HTML sanitising", error)
        return SanitizedHtml(f"<pre>{escape(message.text)}</pre>", {})


def load_source_text(library: Library, message_id: int) -> str:
    """Return the source of `message_id` as text, decoded as ASCII if charset decoding fails."""
    message = load_message(library, message_id)
    try:
        return message.decode_source()
    except Exception as error:
        log_failure(_logger, "Source decoding", error)
        return message.raw.decode("ascii", "replace")


_NO_EVIDENCE = Explanation(0.0, 0.0, 0.0, [], [], [])
_UNREADABLE = TranslatableText("It could not be read, so it has no score.")
_EXPLANATION_FAILED = TranslatableText("An internal error occurred while its score was being explained.")


class CategoryPrediction(NamedTuple):
    """The most probable category of a ham message."""

    category: str  # "ham" means uncategorized
    probability: float
    evidence: list[Evidence]


@dataclass(frozen=True)
class ExplainedMessage(MessageRow):
    """A freshly scored message with the evidence for its score."""

    reason: VerdictReason
    address: str  # the author's
    allowable_address: str  # differs if an allow rule cannot match `address`; "" if none can match
    label_source: LabelSource
    rule: SenderRule | None  # determines the verdict, unless a label does
    abstain_reason: TranslatableText | None  # why the score yields at most UNSURE
    explanation: Explanation
    explanation_error: TranslatableText | None  # why `explanation` has no groups
    category_prediction: CategoryPrediction | None  # None until the user has labelled mail with a category

    def describe_sender_policy(self) -> TranslatableText | None:
        """Return how a rule, an author label or a contact decided the verdict, or None if none did."""
        pattern = self.rule and self.rule.pattern
        match self.reason:
            case VerdictReason.ALLOW_RULE:
                return TranslatableText("Your rule decided: always allow {sender}.", sender=pattern)
            case VerdictReason.BLOCK_RULE:
                return TranslatableText("Your rule decided: always block {sender}.", sender=pattern)
            case VerdictReason.AUTHOR_LABEL if self.verdict == Verdict.SPAM:
                return TranslatableText(
                    "You labelled an earlier message from {sender} as spam.", sender=self.address
                )
            case VerdictReason.AUTHOR_LABEL:
                return TranslatableText(
                    "You labelled an earlier message from {sender} as not spam.", sender=self.address
                )
            case VerdictReason.CONTACT if self.verdict == Verdict.UNSURE:
                return TranslatableText(
                    "It is from a contact, or replies to your message, so it is not classified as spam."
                )
        return None


def explain_stored_messages(library: Library, ids: Iterable[int]) -> list[ExplainedMessage]:
    """Score and explain the few messages `ids`, in id order. Deleted messages are omitted."""
    with library.read_transaction() as db:
        summaries = messages.get_summaries(db, ids)
        if not summaries:
            return []
        message_ids = sorted(summaries)
        parsed_messages, parse_errors = load_messages(library, message_ids)
    return _explain_messages(library, message_ids, summaries, parsed_messages, parse_errors)


def explain_raw_message(library: Library, raw: bytes) -> ExplainedMessage:
    """Score and explain `raw` without storing it. If it is already stored, its ID and label apply."""
    message, parse_error = parse_or_blank(raw)
    content_hash = compute_content_hash(raw)
    with library.read_transaction() as db:
        message_id = messages.find_ids_by_hash(db, [content_hash]).get(content_hash, NO_MESSAGE_ID)
    summaries = {message_id: summarize_message(message)}
    parse_errors = {0: parse_error} if parse_error else {}
    return _explain_messages(library, [message_id], summaries, [message], parse_errors)[0]


def _explain_messages(
    library: Library,
    message_ids: list[int],
    summaries: dict[int, MessageSummary],
    parsed_messages: list[Message],
    parse_errors: dict[int, TranslatableText],
) -> list[ExplainedMessage]:
    with library.read_transaction() as db:
        scorer = Scorer(library, tokenize_messages(parsed_messages), np.array(message_ids))
        classifications = scorer.classify([summaries[message_id] for message_id in message_ids], parse_errors)
        allowable_addresses = [get_allowable_address(db, summaries[message_id]) for message_id in message_ids]
        class_names = labels.get_class_names(db)
        categories_by_list = infer_mailing_list_categories(library) if scorer.has_categories else {}
    explanation_error = None
    try:
        explanations = compute_explanations(
            scorer.model, parsed_messages, scorer.features, scorer.counted_classes, scorer.weight_deltas
        )
        predictions = _predict_categories(
            scorer,
            parsed_messages,
            class_names,
            [categories_by_list.get(summaries[message_id].list_id_hash) for message_id in message_ids],
        )
    except Exception as error:
        if len(message_ids) > 1:  # retry each message alone to isolate the cause
            return [*explain_stored_messages(library, [message_id]) for message_id in message_ids]
        log_failure(_logger, "Explanation", error)
        log_odds = classifications[0].log_odds
        explanations, predictions = [Explanation(log_odds, log_odds, 0.0, [], [], [])], []
        explanation_error = _EXPLANATION_FAILED
    return [
        ExplainedMessage(
            message_id,
            classification.subject,
            classification.sender,
            summaries[message_id].author,
            summaries[message_id].date,
            class_names.get(classification.label.class_id),
            classification.probability,
            classification.verdict,
            classification.is_suspected_mislabel,
            classification.reason,
            summaries[message_id].author_address or summaries[message_id].claimed_addresses.partition(" ")[0],
            allowable_addresses[row],
            classification.label.source,
            classification.rule,
            classification.parse_error or classification.abstain_reason,
            _NO_EVIDENCE if classification.parse_error else explanations[row],
            _UNREADABLE if classification.parse_error else explanation_error,
            predictions[row] if predictions and _may_be_ham(classification) else None,
        )
        for row, (message_id, classification) in enumerate(zip(message_ids, classifications, strict=True))
    ]


def _may_be_ham(classification: Classification) -> bool:
    """Return whether to show a category, which would be misleading beside a high spam probability."""
    return (
        not classification.parse_error
        and classification.verdict != Verdict.SPAM
        and classification.probability <= 0.5
    )


def _predict_categories(
    scorer: Scorer,
    parsed_messages: list[Message],
    class_names: dict[int, str],
    mailing_list_categories: list[tuple[int, float] | None],
) -> list[CategoryPrediction]:
    if not scorer.has_categories:
        return []
    model, features = scorer.model, scorer.features
    categories, probabilities = model.predict_categories(features, scorer.counted_classes)
    for row, list_category in enumerate(mailing_list_categories):
        if list_category:
            categories[row], probabilities[row] = list_category
    contributions = model.compute_category_contributions(features, scorer.counted_classes, categories)
    evidence = collect_evidence(model, parsed_messages, features, contributions, is_spam_score=False)
    names = [class_names[category] for category in categories.tolist()]
    return list(map(CategoryPrediction, names, probabilities.tolist(), evidence, strict=True))
