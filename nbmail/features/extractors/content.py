"""Extractors for the body text, subject, links and attachments."""

import re
from collections.abc import Sequence
from itertools import filterfalse, islice

import numpy as np

from nbmail.features import normalization
from nbmail.features.batch import MessageBatch, cache_per_batch, map_distinct
from nbmail.features.gateway_markup import MASK_CHARACTER, find_banner_end, is_banner_url, mask_subject_tags
from nbmail.mail.domains import get_registrable_domain, get_url_host
from nbmail.mail.message import Message
from nbmail.mail.rendered_body import Anchor
from nbmail.mail.unicode_text import get_visible_prefix
from nbmail.mail.urls import find_text_urls

MAX_BODY_LENGTH = 6000
MAX_HEADER_LENGTH = 400
_MAX_LINK_COUNT, _MAX_PART_COUNT = 20, 10
_MIN_BULK_LINK_COUNT = 3
_OPENING_LENGTH, _MAX_OPENING_SPAN = 20, 160  # the span leaves room for a horizontal rule
_SCRIPT_WORD_FRACTION, _SCRIPT_WORD_COUNT = 0.05, 20  # a script is present if it exceeds either threshold

_URL_HOST = re.compile(r"://(?:[^\s<>\"/?#@]{0,100}+@)?([^\s<>\"/?#:]{1,100})")
_ANCHOR_TEXT_HOST = re.compile(r"(?i)(?:https?://|(?=www\.))([\w-]+(?:\.[\w-]+)+)")


@cache_per_batch
def _extract_banner_ends(batch: MessageBatch) -> list[int]:
    return list(map(find_banner_end, batch.messages))


@cache_per_batch
def extract_body_text(batch: MessageBatch) -> list[str]:
    """Return the first `MAX_BODY_LENGTH` visible characters of each body, after any masked gateway banner."""
    return [
        MASK_CHARACTER * banner_end + get_visible_prefix(message.text[banner_end:], MAX_BODY_LENGTH)
        for message, banner_end in zip(batch.messages, _extract_banner_ends(batch), strict=True)
    ]


def extract_opening(batch: MessageBatch) -> list[str]:
    """Return the first `_OPENING_LENGTH` letters and digits of each body, however its lines are wrapped."""
    return [
        "".join(islice(filter(str.isalnum, text.lstrip(MASK_CHARACTER)[:_MAX_OPENING_SPAN]), _OPENING_LENGTH))
        for text in extract_body_text(batch)
    ]


def extract_html_attachments(batch: MessageBatch) -> list[str]:
    """Return the first `MAX_BODY_LENGTH` visible characters of each message's HTML attachments."""
    texts = [
        message.extract_html_attachment_text() if len(message.parts) > 1 or not message.text else ""
        for message in batch.messages
    ]
    return [text and get_visible_prefix(text, MAX_BODY_LENGTH) for text in texts]


def extract_subject(batch: MessageBatch) -> list[str]:
    """Return each subject, with the tags that a gateway may have added masked."""
    return [mask_subject_tags(message.subject[:MAX_HEADER_LENGTH], message) for message in batch.messages]


def extract_text_length(batch: MessageBatch) -> list[int]:
    """Return the length of each body text without any gateway banner, in characters."""
    return [
        len(message.text[banner_end:].rstrip())
        for message, banner_end in zip(batch.messages, _extract_banner_ends(batch), strict=True)
    ]


def extract_uppercase_percent(batch: MessageBatch) -> list[int]:
    """Return the percentage of cased words that are upper case, or -1 if there is no cased word."""
    upper, lower = np.add(
        batch.get_scanner(extract_body_text).count_words_by_case(),
        batch.get_scanner(extract_subject).count_words_by_case(),
    )
    percentages: list[int] = np.where(upper + lower, 100 * upper // np.maximum(upper + lower, 1), -1).tolist()
    return percentages


def extract_scripts(batch: MessageBatch) -> list[list[str]]:
    """Return the scripts that each message's body and subject are written in."""
    body_counts = batch.get_scanner(extract_body_text).count_words_by_script()
    subject_counts = batch.get_scanner(extract_subject).count_words_by_script()
    word_counts = (body_counts + subject_counts)[:, 1:]
    totals = word_counts.sum(axis=1, keepdims=True)
    thresholds = np.minimum(totals * _SCRIPT_WORD_FRACTION, _SCRIPT_WORD_COUNT)
    scripts: list[list[str]] = [[] for _ in batch.messages]
    for row, script in np.argwhere(word_counts > thresholds).tolist():
        scripts[row].append(normalization.SCRIPTS[script + 1])
    return scripts


@cache_per_batch
def _extract_urls(batch: MessageBatch) -> list[tuple[list[str], list[str]]]:
    return list(map(_list_urls, batch.messages))


def _list_urls(message: Message) -> tuple[list[str], list[str]]:
    """Return the URLs in the markup of `message`, and the bare URLs in its text, without a gateway's own."""
    bare_urls = find_text_urls(message.text)
    if bare_urls and message.urls:
        # A URL in a link's text is not a destination, and may name a trusted site to disguise the real one.
        anchor_urls = find_text_urls(" ".join(anchor.text for anchor in message.anchors))
        bare_urls = list(filterfalse({*anchor_urls, *message.urls}.__contains__, bare_urls))
    return list(filterfalse(is_banner_url, message.urls)), list(filterfalse(is_banner_url, bare_urls))


@cache_per_batch
def extract_link_hosts(batch: MessageBatch) -> list[str]:
    """Return the hosts of each message's first links and first bare URLs, separated by spaces."""
    return [
        _join_hosts(markup_urls[:_MAX_LINK_COUNT] + bare_urls[:_MAX_LINK_COUNT])
        for markup_urls, bare_urls in _extract_urls(batch)
    ]


def _join_hosts(urls: list[str]) -> str:
    hosts = _URL_HOST.findall(" ".join([url[:200] for url in urls]))
    return " ".join(hosts[: 2 * _MAX_LINK_COUNT]).lower()


@cache_per_batch
def extract_link_hosts_and_domains(batch: MessageBatch) -> list[Sequence[str]]:
    """Return each message's distinct link hosts and their registrable domains."""
    return map_distinct(_add_registrable_domains, extract_link_hosts(batch))


def _add_registrable_domains(hosts: str) -> Sequence[str]:
    distinct = set(hosts.split())
    return list(distinct.union(map(get_registrable_domain, distinct)))


def extract_link_count(batch: MessageBatch) -> list[int]:
    """Return the number of URLs in each message."""
    return [len(markup_urls) + len(bare_urls) for markup_urls, bare_urls in _extract_urls(batch)]


def extract_link_text_match(batch: MessageBatch) -> list[str]:
    """Return "same" or "differs" for links whose text names a domain, or "" if there are none."""
    return [_compare_anchor_domains(message.anchors) if message.anchors else "" for message in batch.messages]


def _compare_anchor_domains(anchors: Sequence[Anchor]) -> str:
    domain_matches = [
        get_registrable_domain(host_match[1]) == get_registrable_domain(get_url_host(url))
        for anchor_text, url in anchors[:_MAX_LINK_COUNT]
        if (host_match := _ANCHOR_TEXT_HOST.match(anchor_text, 0, MAX_HEADER_LENGTH))
    ]
    return ("same" if all(domain_matches) else "differs") if domain_matches else ""


def extract_attachment_types(batch: MessageBatch) -> list[list[str]]:
    """Return each attachment's extension, which determines what opens it, or else its content type."""
    types_by_message: list[list[str]] = [[] for _ in batch.messages]
    for types, message in zip(types_by_message, batch.messages, strict=True):
        for part in message.parts[:_MAX_PART_COUNT]:
            if part.is_attachment:
                _, dot, extension = part.filename.rpartition(".")
                types.append(dot + extension[:10].lower() if dot else part.content_type)
    return types_by_message


def extract_charset(batch: MessageBatch) -> list[str]:
    """Return the first charset that each message declares, or ""."""
    return list(map(_get_first_charset, batch.messages))


def _get_first_charset(message: Message) -> str:
    for part in message.parts[:_MAX_PART_COUNT]:
        if part.charset:
            return part.charset
    return ""


def extract_hidden_text_flag(batch: MessageBatch) -> list[str]:
    """Return "yes" or "no" for whether each HTML message has hidden text, and "" for plain text."""
    return [("yes" if message.hidden_text else "no") if message.html else "" for message in batch.messages]


def extract_html_traits(batch: MessageBatch) -> list[Sequence[str]]:
    """Return "html" for HTML mail, and also "bulk" for a newsletter's layout. List posts have neither."""
    return [
        ("html", "bulk")[: 1 + (message.has_tables_or_images or len(message.anchors) >= _MIN_BULK_LINK_COUNT)]
        if message.html and not message.headers.get(b"list-post")
        else ()
        for message in batch.messages
    ]
