"""Parsing of header blocks, RFC 2047 encoded words and MIME parameters."""

import binascii
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from nbmail.mail import charsets, limits
from nbmail.mail.transfer_encoding import decode_base64_leniently
from nbmail.mail.unicode_text import sanitize_text

HEADER_NAME_PATTERN = rb"[!-9;-~]{1,200}+"
# Distinguishes headers from prose that contains a colon.
COMMON_HEADER_PATTERN = (
    rb"(?i:from|to|cc|subject|date|received|return-path|delivered-to|message-id|mime-version|reply-to"
    rb"|content-[a-z-]{1,40}|x-[!-9;-~]{1,80})[ \t]*:"
)

_ENVELOPE_PREFIX = re.compile(rb"(?:\xef\xbb\xbf)?(?:>*+From (?![ \t]*+:).*+\n){0,10}")
_BLANK_LINE = re.compile(rb"\n\r*\n")
_HEADER_LINE_START = re.compile(rb"\n(?![ \t])(?:(" + HEADER_NAME_PATTERN + rb")[ \t]*+:|)")
_NON_HEADER_LINE = rb"\n(?![ \t]|" + HEADER_NAME_PATTERN + rb"[ \t]*+:)"

ENCODED_WORD_PATTERN = r"=\?([^?\s]{0,60})\?([bBqQ])\?([^?]*+(?:\?(?!=)[^?=]*+){0,4}?)(?:\?=|\Z)"
_PARAMETER_PATTERN = re.compile(rb'[;\s]([\w*.-]++)\s*+=\s*+(?:"((?:[^"\\]++|\\.?)*+)"?|([^;]*+))')
_CONTENT_TYPE_PATTERN = re.compile(rb"""[\s"']*+([\w.+-]++)\s*+/\s*+([\w.+-]++)""")
_TOKEN_PATTERN = re.compile(rb"[\w.:-]+")
_QUOTING_TOKEN = re.compile(r'[^"()\\]+|\\.?|.', re.DOTALL)
# Charset detection is slow, and one header may contain thousands of encoded words that need it.
_MAX_DETECTIONS_PER_HEADER = 8


class Headers:
    """The ordered headers of a MIME entity. Most are never read, so values are unfolded on access."""

    __slots__ = ("_original_names", "first_values", "folded_values", "names")

    def __init__(self, names: list[bytes], folded_values: list[bytes]) -> None:
        self._original_names = b" ".join(names)  # one object, since only the viewer needs the original case
        self.folded_values = folded_values
        self.names = self._original_names.lower().split()
        self.first_values = dict(zip(reversed(self.names), reversed(folded_values)))  # noqa: B905, as `strict` is slow

    def get(self, name: bytes) -> bytes:
        """Return the first unfolded value for the lower-case `name`, or b"" if there is none."""
        return unfold_header(self.first_values[name]) if name in self.first_values else b""

    def get_all(self, name: bytes) -> list[bytes]:
        """Return all folded values for the lower-case `name`."""
        if name not in self.first_values:
            return []
        return [self.folded_values[index] for index, other in enumerate(self.names) if other == name]

    def with_prepended(self, names: list[bytes], folded_values: list[bytes]) -> Headers:
        """Return a copy with the headers `names` and `folded_values` prepended."""
        return Headers(names + self._original_names.split(), folded_values + self.folded_values)

    def __iter__(self) -> Iterator[tuple[bytes, bytes]]:
        """Yield each name in its original case, with its unfolded value."""
        return zip(self._original_names.split(), map(unfold_header, self.folded_values), strict=True)


def unfold_header(value: bytes) -> bytes:
    """Return the header `value` stripped and without line feeds."""
    return value.strip().replace(b"\n", b"")


def has_cr_line_endings(raw: bytes) -> bool:
    """Return whether `raw` has classic Mac OS line endings, ignoring a final LF that was appended later."""
    return raw.find(b"\n", 0, -2) < 0 and raw.find(b"\r", 0, -3) >= 0


def convert_cr_to_lf(raw: bytes) -> bytes:
    """Return `raw` with LF line endings if it has bare CR line endings, otherwise unchanged."""
    return raw.replace(b"\r", b"\n") if has_cr_line_endings(raw) else raw


def replace_in_chunks(pattern: re.Pattern[bytes], replacement: bytes, data: bytes) -> bytes:
    """Replace `pattern`, which must start with LF, in `data`. Chunking bounds the memory used by matches."""
    if len(data) <= limits.MAX_HEADER_BYTES:
        return pattern.sub(replacement, data)
    if not pattern.search(data):
        return data
    chunks = []
    start = 0
    while (chunk_end := data.find(b"\n", start + limits.MAX_HEADER_BYTES + 1)) >= 0:
        chunks.append(pattern.sub(replacement, data[start:chunk_end]))
        start = chunk_end
    chunks.append(pattern.sub(replacement, data[start:]))
    return b"".join(chunks)


def find_header_start(raw: bytes) -> int:
    """Return the offset in `raw` after any byte-order mark and envelope `From ` lines."""
    envelope = _ENVELOPE_PREFIX.match(raw)
    return envelope.end() if envelope else 0


def find_header_end(raw: bytes | bytearray, start: int, end: int) -> tuple[int, int]:
    """Return the offsets of the header block's last LF and of the body, within `raw[start:end]`."""
    if raw.startswith((b"\n", b"\r\n"), start, end):
        return start, raw.index(b"\n", start) + 1
    blank_line = _BLANK_LINE.search(raw, start, end)
    return blank_line.span() if blank_line else (end, end)


def parse_headers(raw: bytes, start: int, end: int) -> tuple[Headers, int]:
    """Return the headers of the entity in `raw[start:end]`, and the offset of its body."""
    header_end, body_start = find_header_end(raw, start, end)
    if header_end == start:
        return Headers([], []), body_start
    block = b"\n" + raw[start : min(header_end, start + limits.MAX_HEADER_BYTES + 1)]
    pieces = _HEADER_LINE_START.split(block)
    if pieces[0] or not all(pieces[1::2]):
        length = _find_implicit_body_start(block)
        if length < len(block):
            header_end = body_start = start + length
        # A non-header line between headers is a continuation line that lost its indentation.
        pieces = _HEADER_LINE_START.split(re.sub(_NON_HEADER_LINE, b"\n ", block[:length].rstrip()))
    if header_end - start > limits.MAX_HEADER_BYTES:
        raise limits.make_header_size_error()
    values = [value.replace(b"\r", b"") for value in pieces[2::2]] if b"\r" in block else pieces[2::2]
    return Headers(pieces[1::2], values), body_start


def _find_implicit_body_start(block: bytes) -> int:
    """Return the offset of the first non-header line after the last common header in `block`.

    The body starts there if the blank line is missing.
    """
    common_headers = re.finditer(rb"\n" + COMMON_HEADER_PATTERN, block)
    last_header_end = max((match.end() for match in common_headers), default=0)
    non_header_line = re.compile(rb"\A\n[ \t]|" + _NON_HEADER_LINE).search(block, last_header_end)
    return non_header_line.start() if non_header_line else len(block)


def decode_header(value: bytes, charset_hint: str = "") -> str:
    """Decode the header `value` to one line of text.

    `charset_hint` is the body's charset, which raw 8-bit headers usually share.
    """
    return decode_encoded_words(charsets.decode_text(value, charset_hint)[0], charset_hint)


def decode_encoded_words(text: str, charset_hint: str = "") -> str:
    """Decode the RFC 2047 encoded words in `text`, and remove control characters."""
    if "=?" in text:
        text = _decode_word_runs(re.split(ENCODED_WORD_PATTERN, text), charset_hint)
    if not text.isprintable():
        text = re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+", " ", text)
        # Bidirectional overrides would let a display name reverse the address that follows it.
        text = re.sub(r"[\u202a-\u202e\u2066-\u2069]", "", text)
    return sanitize_text(text).strip()


def _decode_word_runs(pieces: list[str], charset_hint: str) -> str:
    """Decode adjacent words of one charset together, because senders split multibyte characters."""
    runs: list[tuple[str, str, list[tuple[str, bytes]]]] = []
    for index in range(0, len(pieces) - 1, 4):
        prefix, label, encoding, payload = pieces[index : index + 4]
        label = label.partition("*")[0].lower()
        if runs and not prefix.strip():
            prefix = ""
        if prefix or not runs or runs[-1][1] != label:
            runs.append((prefix, label, []))
        runs[-1][2].append((encoding.lower(), payload.encode()))
    texts: list[str] = []
    for index, (prefix, label, words) in enumerate(runs):
        data, allow_detection = _decode_payloads(words), index < _MAX_DETECTIONS_PER_HEADER
        texts += prefix, charsets.decode_text(data, label, charset_hint, allow_detection=allow_detection)[0]
    return "".join(texts).replace("\ufeff", "") + pieces[-1]


def _decode_payloads(words: list[tuple[str, bytes]]) -> bytes:
    encodings = {encoding for encoding, _ in words}
    joined = b"".join(payload for _, payload in words)
    if encodings == {"q"}:
        return binascii.a2b_qp(joined, header=True)
    if encodings == {"b"}:
        # Unpadded words are either individually complete or one base64 string split at arbitrary offsets.
        pieces = [decode_base64_leniently(payload) for _, payload in words]
        reencoded = b"".join(binascii.b2a_base64(piece, newline=False) for piece in pieces)
        is_each_complete = reencoded.replace(b"=", b"") == joined.replace(b"=", b"")
        return b"".join(pieces) if is_each_complete else decode_base64_leniently(joined)
    return b"".join(_decode_payloads([word]) for word in words)


class ContentHeaders(NamedTuple):
    """The parsed Content-* headers of a part. Any field may be empty."""

    content_type: str
    charset: str
    transfer_encoding: str
    filename: str
    is_attachment: bool
    boundary: bytes
    has_delsp: bool
    """RFC 3676 DelSp: the space before a soft line break is not part of the text."""


@lru_cache(maxsize=64)
def parse_content_headers(content_type: bytes, disposition: bytes, encoding: bytes) -> ContentHeaders:
    """Parse the values of the `content_type`, `disposition` and transfer `encoding` headers."""
    type_match = _CONTENT_TYPE_PATTERN.match(content_type)
    parameters = _parse_parameters(content_type)
    charset = _get_first_token(parameters.get(b"charset", b""))
    return ContentHeaders(
        content_type=(type_match[1] + b"/" + type_match[2]).decode().lower() if type_match else "",
        charset=charset,
        transfer_encoding=_get_first_token(encoding),
        filename=_decode_parameter(_parse_parameters(disposition), b"filename", charset)
        or _decode_parameter(parameters, b"name", charset),
        is_attachment=_get_first_token(disposition) == "attachment",
        boundary=parameters.get(b"boundary", b""),
        has_delsp=parameters.get(b"delsp", b"").lower() == b"yes",
    )


def _get_first_token(value: bytes) -> str:
    match = _TOKEN_PATTERN.search(value)
    return match[0].decode().lower() if match else ""


def _parse_parameters(value: bytes) -> dict[bytes, bytes]:
    """Return the first value of each parameter by lower-case name. Tolerate a missing `;` or quote."""
    parameters: dict[bytes, bytes] = {}
    for name, quoted, bare in _PARAMETER_PATTERN.findall(value):
        parameters.setdefault(name.lower(), quoted.replace(b'\\"', b'"') or bare.strip())
    return parameters


def _decode_parameter(parameters: dict[bytes, bytes], name: bytes, charset_hint: str) -> str:
    """Decode the parameter `name`, which may use RFC 2231, encoded words or raw bytes."""
    if not any(key.startswith(name) for key in parameters):
        return ""
    sections = [name + b"*"] if name + b"*" in parameters else []
    while not sections or sections[0] != name + b"*":
        section_name = b"%s*%d" % (name, len(sections))
        key = section_name if section_name in parameters else section_name + b"*"
        if key not in parameters:
            break
        sections.append(key)
    if not sections:
        return decode_header(parameters.get(name, b""), charset_hint)
    label = b""
    values = [parameters[key] for key in sections]
    if sections[0].endswith(b"*") and values[0].count(b"'") >= 2:
        label, _, values[0] = values[0].split(b"'", 2)
    data = b"".join(
        re.sub(rb"%([0-9a-fA-F]{2})", lambda escape: binascii.a2b_hex(escape[1]), value)
        if key.endswith(b"*")
        else value
        for key, value in zip(sections, values, strict=True)
    )
    return decode_header(data, label.decode("latin-1") or charset_hint)


def mask_comments_and_quotes(text: str) -> str | None:
    """Return `text` at the same length, with comments masked by spaces and quoted strings by `"`.

    Return None if one is unterminated, because parsers then disagree on the header's meaning.
    """
    if '"' not in text and "(" not in text:
        return text
    masked = []
    depth = 0
    is_quoted = False
    for token in _QUOTING_TOKEN.findall(text):
        if is_quoted or (token == '"' and not depth):
            is_quoted ^= token == '"'
            masked.append('"' * len(token))
        elif depth or token == "(":
            depth += (token == "(") - (token == ")")
            masked.append(" " * len(token))
        else:
            masked.append(token)
    return None if depth or is_quoted else "".join(masked)
