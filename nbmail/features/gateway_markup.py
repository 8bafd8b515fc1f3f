"""Detection of the subject tags and body banners that a receiving gateway adds to a message.

They state another filter's opinion, so they must not become features. Detection depends only on the message
itself, which keeps its tokens independent of the rest of the library.
"""

import re
from collections.abc import Iterator

from nbmail.mail.message import Message

# Replaces each masked character, so that the offsets of the remaining text are unchanged.
MASK_CHARACTER = "\u200b"

_DELIMITED_TAG = (
    r"\[++[^\[\]]{1,50}+\]++|\{++[^{}]{1,50}+\}++|<++[^<>]{1,50}+>++|【[^【】]{1,50}+】|［[^［］]{1,50}+］"
    r"|\*++[^*]{1,50}+\*++|(?P<fence>[#+=!-])(?P=fence)++.{1,50}?(?P=fence){2,}+"
)
# A tag, a label such as "EXTERNAL:", or a reply prefix such as "Re:", which other tags may follow.
_SUBJECT_PREFIX = re.compile(
    rf"\s*+(?:(?P<tag>(?:{_DELIMITED_TAG}|\([^()]{{1,50}}+\)):?\s*+"
    r"|(?:[A-Z][A-Z-]{3,20}+(?: [A-Z]++)?|(?i:spam|ext|external)):\s*+)"
    r"|[^\W\d]{1,6}+ ?[:：])"
)
_TRAILING_TAG = re.compile(rf"(?:{_DELIMITED_TAG})\s*+$")
_TAG_END_CHARACTERS = tuple("]}>】］*#+=!-")
_WORD = re.compile(r"[^\W_]+")
_LIST_HEADERS = (b"list-id", b"list-post", b"mailing-list", b"x-beenthere", b"x-mailing-list")

_MAX_BANNER_LENGTH = 800
# A line break before a lower-case letter only wraps a sentence.
_LOGICAL_LINE = re.compile(r"(?:[^\n]++|\n(?=[a-z]))++\s*+")
# `classifier.banners` finds banners by recurrence. These terms cover what it cannot: a banner that fewer than
# five domains have had, a short one, and one that opens with the sender's address.
# Administrators write their own banners, so a banner is recognized by its topics, not by its exact text.
_ORIGIN_TERM = re.compile(
    r"ext(?:ern|érieur|erior)|\bestern|outside|außerhalb|ausserhalb|buiten|fuera de|fora d|внешн|外部|社外"
    r"|组织外|組織外|외부|un(?:trusted|familiar|verified|known) sender|previously corresponded"
    r"|often get|first time"
)
_MAIL_TERM = re.compile(
    r"mail|messag|mensa[jg]|sender|nachricht|courriel|correo|bericht|письм|邮件|郵件|メール|메일"
)
_WARNING_TERM = re.compile(
    r"caution|warning|attention|careful|suspicious|phishing|organi[sz]a|originat|sender|click|link"
    r"|attachment|recogni[sz]e|safe|report|corresponded|often get|pfptbanner"
    r"|achtung|vorsicht|klick|anh[aä]ng|cliqu|liens|jointe|expéditeur|precauci|clic|enlace|adjunt|remitente"
    r"|attenzione|allegat|mittente|cuidado|anexo|remetente|let op|klik|bijlage|внимание|ссылк|вложени"
    r"|注意|警告|链接|連結|附件|リンク|添付|주의|링크|첨부"
)
# A line of at most this many words is a heading or a button, for which one warning term suffices.
_MAX_HEADING_WORD_COUNT = 3
# The help and report links in the banners of Microsoft 365 and Proofpoint, in any language.
_BANNER_URL = re.compile(
    r"https?://(?:aka\.ms/LearnAboutSenderIdentification|[\w-]+-phishalarm-ewt\.proofpoint\.com/)",
    re.IGNORECASE,
)
_MAX_BANNER_URL_COUNT = 3


def mask_subject_tags(subject: str, message: Message) -> str:
    """Return `subject` with its leading and trailing tags masked, unless they name the list or the sender.

    Any tag may be a gateway's, whatever it says. One that the headers of `message` confirm is not.
    """
    for start, end in _find_tag_spans(subject):
        if not _is_origin_name(subject[start:end], message):
            subject = subject[:start] + MASK_CHARACTER * (end - start) + subject[end:]
    return subject


def _find_tag_spans(subject: str) -> Iterator[tuple[int, int]]:
    start, end = 0, len(subject)
    while prefix := _SUBJECT_PREFIX.match(subject, start):
        start = prefix.end()
        if prefix["tag"]:
            yield prefix.span("tag")
    while subject[:end].rstrip().endswith(_TAG_END_CHARACTERS) and (
        tag := _TRAILING_TAG.search(subject, start, end)
    ):
        yield tag.span()
        end = tag.start()


def _is_origin_name(tag: str, message: Message) -> bool:
    """Return whether every word of `tag` occurs in the sender's address or the list headers of `message`."""
    origin = b" ".join(message.headers.get(name)[:200] for name in _LIST_HEADERS).decode("latin-1")
    origin_words = set(_WORD.findall(f"{origin} {message.sender_address}".lower()))
    tag_words = _WORD.findall(tag.lower())
    return bool(tag_words) and origin_words.issuperset(tag_words)


def is_banner_url(url: str) -> bool:
    """Return whether `url` is a gateway's own link. A banner's other links count: anyone can forge one."""
    return _BANNER_URL.match(url) is not None


def find_banner_end(message: Message) -> int:
    """Return the length of the gateway banners at the start of the text of `message`, or 0.

    A banner is a run of lines that state the message's external or unfamiliar origin, or warn the reader.
    At least one of them must state the origin.
    """
    head = message.text[:_MAX_BANNER_LENGTH]
    end, has_origin_line = 0, False
    for match in _LOGICAL_LINE.finditer(head):
        if match.end() == len(head) < len(message.text):  # the line is truncated
            break
        line = match[0].lower()
        if _is_origin_line(line, message):
            has_origin_line = True
        elif not _is_warning_line(line):
            break
        end = match.end()
    return end if has_origin_line else 0


def _is_origin_line(line: str, message: Message) -> bool:
    """Return whether the lower-case `line` says that `message` is external or from a new sender."""
    if _ORIGIN_TERM.search(line) and _MAIL_TERM.search(line):
        return bool(_WARNING_TERM.search(line)) or _count_words(line) <= _MAX_HEADING_WORD_COUNT
    # In any language, a first-contact banner has the sender's address and the gateway's link.
    return bool(message.sender_address and message.sender_address in line) and bool(
        _BANNER_URL.search(message.text, 0, _MAX_BANNER_LENGTH)
        or any(map(is_banner_url, message.urls[:_MAX_BANNER_URL_COUNT]))
    )


def _is_warning_line(line: str) -> bool:
    """Return whether the lower-case `line` could be a banner's advice, heading, link or horizontal rule."""
    word_count = _count_words(line)
    if word_count > _MAX_HEADING_WORD_COUNT:
        return len(set(_WARNING_TERM.findall(line))) > 1 or bool(_BANNER_URL.search(line))
    return not word_count or bool(_WARNING_TERM.search(line))


def _count_words(line: str) -> int:
    """Return the word count of `line`, up to one more than `_MAX_HEADING_WORD_COUNT`."""
    return len(_WORD.split(line, _MAX_HEADING_WORD_COUNT + 1)) - 1
