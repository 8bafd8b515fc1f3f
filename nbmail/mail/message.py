"""The parsed message that feature extraction and the message viewer use."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from nbmail.errors import UserError
from nbmail.mail import charsets, limits
from nbmail.mail.addresses import find_claimed_addresses, parse_sender
from nbmail.mail.authentication import AuthenticationResults, parse_authentication_results, parse_dkim_domains
from nbmail.mail.authors import Author, resolve_author
from nbmail.mail.body_renderer import BodyRenderer
from nbmail.mail.dates import parse_date
from nbmail.mail.headers import Headers, convert_cr_to_lf, decode_header, find_header_start, parse_headers
from nbmail.mail.mime import MimePart, MimeTree, extract_spamassassin_original
from nbmail.mail.rendered_body import Anchor
from nbmail.mail.unicode_text import sanitize_text
lazy from nbmail.mail.html.text import render_html

# Newsletters hide a preheader of up to this size, which mail clients show in the message list.
_MAX_PREHEADER_LENGTH, _MAX_PREHEADER_LINE_COUNT = 300, 8
HTML_CONTENT_TYPES = ("text/html", "application/xhtml+xml", "image/svg+xml")
HTML_EXTENSIONS = (".htm", ".html", ".shtml", ".xhtml", ".svg")
_MAX_HTML_ATTACHMENT_COUNT = 3
_MAX_CLOCK_SKEW_SECONDS = 3600


@dataclass(slots=True)
class Message:
    """A parsed message, created by `parse_message`."""

    raw: bytes
    headers: Headers
    subject: str
    sender: str
    sender_address: str
    """The normalized From address; "" unless there is exactly one."""
    # The next seven fields are as in `RenderedBody`, but `hidden_text` is empty if it is only a preheader.
    text: str
    html: str
    hidden_text: str
    urls: Sequence[str]
    anchors: Sequence[Anchor]
    has_tables_or_images: bool
    alt_text: str
    parts: list[MimePart]
    attached_messages: list[MimePart]
    charset: str
    """The body's codec, which raw 8-bit headers usually share."""
    is_encrypted: bool
    _authentication: AuthenticationResults | None = None
    _author: Author | None = None

    @property
    def date(self) -> int | None:
        """The Unix time in the Date header, or the receipt time if Date is invalid or well after it."""
        sent_time, receipt_time = parse_date(self.headers.get(b"date")), _parse_received_date(self.headers)
        if sent_time and receipt_time and sent_time > receipt_time + _MAX_CLOCK_SKEW_SECONDS:
            return receipt_time
        return sent_time or receipt_time

    @property
    def display_text(self) -> str:
        """`text` followed by `alt_text`, so that an offset into `text` is valid here too."""
        return "\n\n".join(filter(None, (self.text, self.alt_text)))

    @property
    def display_name(self) -> str:
        """The display name in the From header, or the whole header if it has no valid address."""
        if not self.sender_address:
            return self.sender
        return self.sender.rpartition(" <")[0] if self.sender.endswith(">") else ""

    @property
    def author(self) -> Author:
        if self._author is None:
            self._author = resolve_author(self.headers, self.sender_address, self.display_name, self.charset)
        return self._author

    @property
    def dkim_domains(self) -> list[str]:
        """The claimed DKIM signing domains. Only the receiving server can verify them."""
        return parse_dkim_domains(self.headers)

    def get_claimed_addresses(self) -> list[str]:
        """Return the candidates for an empty `sender_address`. Use them to block, never to allow."""
        return [] if self.sender_address else find_claimed_addresses(self.headers, self.charset)

    def extract_html_attachment_text(self) -> str:
        """Return the text of HTML and SVG attachments, which often carry phishing. For scoring only."""
        html_parts = [part for part in self.parts if part.is_attachment and _is_html_part(part)]
        sources = (
            charsets.decode_text(part.decode_content(limits.MEGABYTE), part.charset)[0]
            for part in html_parts[:_MAX_HTML_ATTACHMENT_COUNT]
        )
        return "\n\n".join(sanitize_text(render_html(source).text) for source in sources)

    def get_header(self, name: bytes) -> str:
        """Return the first decoded header with the lower-case `name`, or "" if there is none."""
        return decode_header(self.headers.get(name), self.charset)

    @property
    def authentication(self) -> AuthenticationResults:
        if self._authentication is None:
            self._authentication = parse_authentication_results(self.headers, self.sender_address)
        return self._authentication

    def decode_headers(self) -> list[tuple[str, str]]:
        """Return the name and decoded value of each header, in order."""
        return [(name.decode(), decode_header(value, self.charset)) for name, value in self.headers]

    def decode_source(self) -> str:
        """Return the message source as text with LF line endings."""
        return charsets.decode_text(convert_cr_to_lf(self.raw).replace(b"\r\n", b"\n"), self.charset)[0]


def parse_message(raw: bytes) -> Message:
    """Parse `raw`, tolerating malformed mail. Raise UserError if it is empty, binary or over a limit."""
    return parse_messages([raw])[0]


def parse_messages(raw_messages: Sequence[bytes]) -> list[Message]:
    """Parse each of `raw_messages` as `parse_message` does, and raise if any of them fails.

    Each stage runs over all messages, which is faster because its code stays in the CPU's caches.
    """
    structures = list(map(_parse_structure, raw_messages))
    renderers = [BodyRenderer(mime_tree.display_nodes) for _, mime_tree in structures]
    return [
        _build_message(raw, headers, mime_tree, renderer)
        for raw, (headers, mime_tree), renderer in zip(raw_messages, structures, renderers, strict=True)
    ]


def parse_message_headers(raw: bytes) -> Headers:
    """Return `parse_message(raw).headers`, without the cost of rendering the body."""
    return _parse_structure(raw)[0]


def _parse_structure(raw: bytes) -> tuple[Headers, MimeTree]:
    if len(raw) > limits.MAX_MESSAGE_BYTES:
        raise limits.make_message_size_error()
    data = convert_cr_to_lf(raw)
    start = _find_first_header(data)
    if start == len(data):
        raise UserError("the message is empty")
    headers, body_start = parse_headers(data, start, len(data))
    if not headers.names and re.search(rb"[\0-\x08\x10-\x1a]", data[:4096]):
        raise UserError("this is binary data, not a message")
    return _parse_mime_tree(data, headers, body_start)


def _build_message(raw: bytes, headers: Headers, mime_tree: MimeTree, renderer: BodyRenderer) -> Message:
    rendered_body = renderer.rendered_body
    charset = _select_header_charset(renderer.codec, mime_tree.parts)
    sender, address = parse_sender(headers.get(b"from"), charset)
    if headers.names.count(b"from") > 1:
        address = ""
    is_preheader = (
        len(rendered_body.hidden_text) <= _MAX_PREHEADER_LENGTH
        and rendered_body.hidden_text.count("\n") < _MAX_PREHEADER_LINE_COUNT
    )
    return Message(
        raw,
        headers,
        decode_header(headers.get(b"subject"), charset),
        sender,
        address,
        rendered_body.text,
        rendered_body.html,
        "" if is_preheader else rendered_body.hidden_text,
        rendered_body.urls,
        rendered_body.anchors,
        rendered_body.has_tables_or_images,
        rendered_body.alt_text,
        mime_tree.parts + renderer.uuencoded_parts,
        mime_tree.attached_messages,
        charset,
        mime_tree.is_encrypted or rendered_body.text[:200].lstrip().startswith("-----BEGIN PGP MESSAGE-----"),
    )


def _parse_mime_tree(data: bytes, headers: Headers, start: int) -> tuple[Headers, MimeTree]:
    """Return the headers and MIME tree, unwrapping a SpamAssassin report so its verdict is not learned."""
    if original := extract_spamassassin_original(data, headers, start):
        original_headers, body_start = parse_headers(original, find_header_start(original), len(original))
        # Anyone can forge such a report, so it must neither change the sender nor hide a failed check.
        senders = {parse_sender(candidate.get(b"from"), "")[1] for candidate in (original_headers, headers)}
        if len(senders) == 1:
            results = headers.get_all(b"authentication-results")
            names = [b"Authentication-Results"] * len(results)
            original_headers = original_headers.with_prepended(names, results)
            return original_headers, MimeTree(original, original_headers, body_start)
    return headers, MimeTree(data, headers, start)


def _is_html_part(part: MimePart) -> bool:
    return part.content_type in HTML_CONTENT_TYPES or part.filename.lower().endswith(HTML_EXTENSIONS)


def _select_header_charset(body_codec: str, parts: list[MimePart]) -> str:
    codec = body_codec or charsets.lookup_codec(parts[0].charset if parts else "")
    # These codecs would decode plain ASCII incorrectly.
    return "" if codec.startswith(("utf-16", "utf-32", "utf-7", "hz")) else codec


def _find_first_header(data: bytes) -> int:
    """Return the offset of the first header, skipping leading blank lines left by copy and paste."""
    start = find_header_start(data)
    return len(data) - len(data[start:].lstrip()) if data[start : start + 1].isspace() else start


def _parse_received_date(headers: Headers) -> int | None:
    timestamps = (b" ".join(hop.rpartition(b";")[2][-200:].split()) for hop in headers.get_all(b"received"))
    return next(filter(None, map(parse_date, timestamps)), None)
