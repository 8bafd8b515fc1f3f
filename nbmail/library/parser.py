"""Batch parsing of raw messages into summaries, features and search documents.

Worker processes import this module, so it must have few imports.
"""

import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nbmail.errors import UserError
from nbmail.features.matrix import FeatureMatrix
from nbmail.features.normalization import normalize_text
from nbmail.features.tokenizer import tokenize_messages
from nbmail.i18n import TranslatableText
from nbmail.mail.addresses import hash_in_reply_to, hash_list_id, is_self_addressed, parse_list_id
from nbmail.mail.authors import is_relay_service, parse_list_post_address
from nbmail.mail.delivery_reports import hash_returned_message_id, is_delivery_report, is_report_sender
from nbmail.mail.domains import get_url_host
from nbmail.mail.headers import convert_cr_to_lf, find_header_end, find_header_start
from nbmail.mail.list_headers import parse_unsubscribe_url
from nbmail.mail.message import Message, parse_message, parse_messages
from nbmail.store.messages import MessageSummary
from nbmail.store.search_index import SearchDocument
from nbmail.store.serialization import compress_blob, decompress_or_empty
from nbmail.util.logs import log_failure

_logger = logging.getLogger(__name__)

_MAX_SUMMARY_FIELD_LENGTH = 1000
_MAX_AUTHOR_NAME_LENGTH = 200
_BLANK_MESSAGE = b"Subject:\n\n"
_TEXT_URL_PATTERN = re.compile(r"//[\w.@%-]++")
_WWW_HOST_PATTERN = re.compile(r"www\.[\w.-]++", re.ASCII)
_RECIPIENT_HEADERS = (b"to", b"cc", b"bcc")
INTERNAL_ERROR = TranslatableText("an internal error occurred while it was being read")


class ParsedBatch(NamedTuple):
    """The result of parsing a batch of messages."""

    summaries: list[MessageSummary]
    features: FeatureMatrix  # a row for each message; the row of an unreadable message is empty
    errors: dict[int, TranslatableText]  # by row: the unreadable messages that must not be stored


def parse_or_blank(raw: bytes) -> tuple[Message, TranslatableText | None]:
    """Return the message, or a placeholder and the reason that `raw` is unreadable. Never raises."""
    message, _, parse_error = _parse_message(raw)
    return message, parse_error


def _parse_message(raw: bytes) -> tuple[Message, MessageSummary, TranslatableText | None]:
    """The error is a UserError if `raw` exceeds a limit or is not a message, else `INTERNAL_ERROR`."""
    try:
        message = parse_message(raw)
        return message, summarize_message(message), None
    except UserError as error:
        blank = parse_message(_BLANK_MESSAGE)
        return blank, summarize_message(blank), error
    except Exception as error:
        log_failure(_logger, "Parsing", error)
    return *_create_placeholder(raw), INTERNAL_ERROR


def _parse_messages(
    raw_messages: Sequence[bytes],
) -> list[tuple[Message, MessageSummary, TranslatableText | None]]:
    """Apply `_parse_message` to each of `raw_messages`, but stage by stage, as `parse_messages` does."""
    try:
        return [(message, summarize_message(message), None) for message in parse_messages(raw_messages)]
    except Exception:  # retry each message alone to isolate the cause
        return list(map(_parse_message, raw_messages))


def _create_placeholder(raw: bytes) -> tuple[Message, MessageSummary]:
    """Keep the headers of `raw` if they can be parsed, so that the user can identify the message."""
    try:
        data = convert_cr_to_lf(raw)
        message = parse_message(data[: find_header_end(data, find_header_start(data), len(data))[1]])
        summary = summarize_message(message)
    except Exception as error:
        log_failure(_logger, "Header parsing", error)
        message = parse_message(_BLANK_MESSAGE)
        summary = summarize_message(message)
    return replace(message, raw=raw), summary


def summarize_message(message: Message) -> MessageSummary:
    """Return the fields of `message` that are stored for lists, rules and threading."""
    authentication, headers, author = message.authentication, message.headers, message.author
    return MessageSummary(
        message.date,
        message.sender[:_MAX_SUMMARY_FIELD_LENGTH],
        message.sender_address,
        message.subject[:_MAX_SUMMARY_FIELD_LENGTH],
        int(authentication.is_unverified),
        int(authentication.has_failed or is_self_addressed(headers, message.sender_address)),
        (is_delivery_report(message) and hash_returned_message_id(message)) or hash_in_reply_to(headers),
        " ".join(message.get_claimed_addresses()),
        hash_list_id(headers),
        author.address,
        _format_relayed_author(message),
        int(authentication.is_authenticated),
        int(author.is_sender_shared or is_report_sender(message)),
        int(author.is_relayed and is_relay_service(message.sender_address)),
        int(bool(parse_list_post_address(headers))),
        int(bool(parse_unsubscribe_url(headers))),
        int(authentication.is_inconclusive),
    )


def _format_relayed_author(message: Message) -> str:
    """Return "" for direct mail. The text names the relay's host, since the author is only a claim."""
    author = message.author
    if not author.is_relayed:
        return ""
    name = author.name[:_MAX_AUTHOR_NAME_LENGTH] or author.address.rpartition("@")[0]
    return f"{name} via {message.sender_address.rpartition('@')[2]} <{author.address}>"


def clear_feature_rows(features: FeatureMatrix, rows: Iterable[int]) -> FeatureMatrix:
    """Return a copy of `features` in which `rows` are empty."""
    row_mask = np.ones(features.row_count, bool)
    row_mask[list(rows)] = False
    return features.mask_rows(row_mask)


def parse_batch(raw_messages: Sequence[bytes]) -> ParsedBatch:
    """Parse and tokenize `raw_messages`."""
    results = _parse_messages(raw_messages)
    summaries = [summary for _, summary, _ in results]
    parse_errors = {row: error for row, (_, _, error) in enumerate(results) if error}
    features = tokenize_messages(message for message, _, _ in results)
    user_errors: dict[int, TranslatableText] = {
        row: error for row, error in parse_errors.items() if isinstance(error, UserError)
    }
    return ParsedBatch(summaries, clear_feature_rows(features, parse_errors), user_errors)


def preload_parsers() -> None:
    """Load the charset detector and the HTML parser, so that no message waits for their import."""
    parse_batch(["Content-Type: text/html\n\n<p style='color: red'>这封邮件没有声明字符集".encode("gbk")])


def parse_and_compress_batch(raw_messages: Sequence[bytes]) -> tuple[ParsedBatch, list[bytes]]:
    """Return `raw_messages` both parsed and compressed."""
    return parse_batch(raw_messages), [compress_blob(raw) for raw in raw_messages]


def parse_compressed_batch(blobs: Sequence[bytes | None]) -> ParsedBatch:
    """Parse the compressed messages `blobs`. A missing or corrupt blob counts as an empty message."""
    return parse_batch([decompress_or_empty(blob) for blob in blobs])


def build_search_documents(compressed_messages: Sequence[tuple[int, bytes]]) -> list[SearchDocument]:
    """Return a search document for each `(id, blob)` in `compressed_messages`."""
    documents = []
    for message_id, blob in compressed_messages:
        try:
            documents.append(_build_search_document(message_id, parse_or_blank(decompress_or_empty(blob))[0]))
        except Exception as error:
            log_failure(_logger, "Search indexing", error)
            documents.append(SearchDocument(message_id, "", "", "", "", "", "", ""))
    return documents


def _build_search_document(message_id: int, message: Message) -> SearchDocument:
    text, headers = message.display_text, message.headers
    hosts = dict.fromkeys(map(get_url_host, dict.fromkeys([*message.urls, *_TEXT_URL_PATTERN.findall(text)])))
    hosts |= dict.fromkeys(_WWW_HOST_PATTERN.findall(text))
    return SearchDocument(
        message_id,
        normalize_text(f"{message.sender} {_format_relayed_author(message)}"),
        normalize_text(message.subject),
        normalize_text(" ".join([text, *(part.filename for part in message.parts if part.filename)])),
        normalize_text(
            " ".join(
                [message.get_header(name) for name in _RECIPIENT_HEADERS if name in headers.first_values]
            )
        ),
        " ".join(hosts),
        parse_list_id(headers),
        "attachment" * any(part.is_attachment for part in message.parts),
    )
