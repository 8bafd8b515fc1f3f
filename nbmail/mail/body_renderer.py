"""Selection and decoding of the MIME parts that are displayed to the user."""

import re
from collections.abc import Sequence

from nbmail.mail import charsets, limits
from nbmail.mail.mime import CALENDAR_TYPES, AlternativeNode, DisplayNode, MimePart, SupplementNode
from nbmail.mail.rendered_body import RenderedBody, concatenate_bodies
from nbmail.mail.unicode_text import sanitize_text
from nbmail.mail.urls import find_text_urls, unwrap_urls_in_text
lazy from nbmail.mail.html.text import render_html
lazy from nbmail.mail.invitations import extract_invitation_text

_META_CHARSET = rb"""charset\s?=\s?["']?([\w-]+)"""
_UUENCODED_FILE = r"(?m)^begin [0-7]{3,4} (.{1,255})\n(?:[ -`]*+\n)++end[ \t]*$"
_UUENCODED_END = re.compile("\nend")  # much faster to search for than `_UUENCODED_FILE`
_DUPLICATE_WORD_FRACTION = 0.8  # a supplement with more of its words already displayed is omitted


class BodyRenderer:
    """Renders the display `nodes` of a `MimeTree` into `rendered_body`."""

    def __init__(self, nodes: list[DisplayNode]) -> None:
        self.codec = ""
        """The codec of the first non-ASCII part."""
        self.uuencoded_parts: list[MimePart] = []
        """The files that were uuencoded inline in the text."""
        self._remaining_text_bytes = limits.MAX_TEXT_BYTES
        self._remaining_calendar_bytes = limits.MAX_CALENDAR_BYTES
        self._html_length = 0
        self._displayed_words: set[str] = set()
        self._pending_texts: list[str] = []
        self.rendered_body = concatenate_bodies(self._render_nodes(nodes))

    def _render_nodes(self, nodes: Sequence[DisplayNode]) -> list[RenderedBody]:
        bodies = []
        for node in nodes:
            if isinstance(node, MimePart):
                bodies.append(self._render_part(node))
                self._pending_texts.append(bodies[-1].text)
            elif isinstance(node, str):
                bodies.append(RenderedBody(node))
            elif isinstance(node, AlternativeNode):
                bodies += self._render_best_alternative(node)
            else:
                bodies += self._render_supplement(node)
        return bodies

    def _render_best_alternative(self, node: AlternativeNode) -> list[RenderedBody]:
        """Render the first non-empty alternative. An image counts: its plain alternative is often a decoy."""
        for alternative in node.alternatives:
            bodies = self._render_nodes(alternative)
            if any(body.text.strip() or body.urls or body.hidden_text for body in bodies):
                return bodies
        return []

    def _render_supplement(self, supplement: SupplementNode) -> list[RenderedBody]:
        self._displayed_words.update(_split_words(" ".join(self._pending_texts)))
        self._pending_texts = []
        bodies = self._render_nodes(supplement.children)
        words = _split_words(" ".join(body.text for body in bodies))
        repeated_count = sum(word in self._displayed_words for word in words)
        if repeated_count <= _DUPLICATE_WORD_FRACTION * len(words):
            return bodies
        # The text is redundant, but it may differ in just its URLs.
        return [RenderedBody("", urls=[*find_text_urls(body.text) for body in bodies])]

    def _render_part(self, part: MimePart) -> RenderedBody:
        if part.content_type in CALENDAR_TYPES:
            data = part.decode_content(self._remaining_calendar_bytes)
            self._remaining_calendar_bytes = max(0, self._remaining_calendar_bytes - part.encoded_size)
            calendar = self._decode_text(data, part.charset, self.codec)
            return RenderedBody(_clean_text(extract_invitation_text(calendar)))
        data = part.decode_content(self._remaining_text_bytes)
        self._remaining_text_bytes = max(0, self._remaining_text_bytes - part.encoded_size)
        if part.content_type == "text/html":
            meta_charset = None if data.isascii() else re.search(_META_CHARSET, data[:4000].lower())
            charset_hint = meta_charset[1].decode() if meta_charset else self.codec
            html = self._decode_text(data, part.charset, charset_hint)
            body = render_html(html, self._html_length)
            self._html_length += len(html)
            return body._replace(text=_clean_text(body.text))
        text = self._decode_text(data, part.charset, self.codec)
        if part.has_delsp:
            text = re.sub(r" \n(?<!\n-- \n)(?!>)", "", text)
        if _UUENCODED_END.search(text):
            text = re.sub(_UUENCODED_FILE, self._extract_uuencoded_file, text, count=limits.MAX_PART_COUNT)
        return RenderedBody(_clean_text(text))

    def _decode_text(self, data: bytes, label: str, charset_hint: str) -> str:
        text, codec = charsets.decode_text(data, label, charset_hint)
        self.codec = self.codec or codec
        return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text

    def _extract_uuencoded_file(self, match: re.Match[str]) -> str:
        data, name = match[0].encode(), sanitize_text(match[1].strip())
        self.uuencoded_parts.append(
            MimePart("application/octet-stream", "", "x-uuencode", name, True, data, 0, len(data))
        )
        return ""


def _clean_text(text: str) -> str:
    return sanitize_text(unwrap_urls_in_text(text))


def _split_words(text: str) -> list[str]:
    """Return the lower-case words in `text`, without digits because date formats vary."""
    return re.findall(r"[^\W\d]+", text.lower())
