"""Reduce HTML to a subset that QTextBrowser lays out quickly and without loading any resource."""

import re
from collections import Counter
from collections.abc import Callable
from html import escape

from turbohtml import Element, Token
from turbohtml.clean import OnDisallowed, Policy, sanitize

from nbmail.mail.html.document import TEXT, iter_events
from nbmail.mail.html.tags import BLOCK_TAGS, CELL_TAGS, LINE_TAGS, PARAGRAPH_TAGS
from nbmail.mail.rendered_body import HTML_PART_SEPARATOR
from nbmail.mail.unicode_text import limit_combining_marks, sanitize_text
from nbmail.mail.urls import unwrap_url

MAX_NESTING_DEPTH = 12  # not counting the rows and cells of a table
MAX_COLUMN_COUNT = 12
# Qt lays out this much in about a second. The text view and the source view have the rest.
MAX_TAG_COUNT = 20_000
MAX_TEXT_LENGTH = 500_000

_MIN_PARAGRAPH_LENGTH = 90  # a flattened row or box with this much text is followed by a blank line
_MIN_PASSAGE_LENGTH = 80
_MAX_BUTTON_LENGTH = 50
_COMBINING_CONTEXT_LENGTH = 80

_ALLOWED_INLINE_TAGS = frozenset({"a", "b", "strong", "i", "em", "u", "s", "sub", "sup", "code"})
_ALLOWED_BLOCK_TAGS = (PARAGRAPH_TAGS | {"li", "dt", "dd"}) - {"hr"}
_ALLOWED_TABLE_TAGS = frozenset({"table", "caption", "tr", "td", "th"})
_COLUMN_SPANS = {str(span): span for span in range(2, MAX_COLUMN_COUNT + 1)}
_POLICY = Policy(
    tags=_ALLOWED_INLINE_TAGS | _ALLOWED_BLOCK_TAGS | _ALLOWED_TABLE_TAGS | {"br", "hr", "img"},
    attributes={
        "a": frozenset({"href", "class"}),
        "img": frozenset({"src"}),
        "td": frozenset({"colspan"}),
        "th": frozenset({"colspan"}),
    },
    url_schemes=frozenset({"http", "https", "mailto", "cid"}),
    allow_relative_urls=False,
    on_disallowed_tag=OnDisallowed.STRIP,
)
_EVENT_KINDS = {prefix + tag for tag in (*_POLICY.tags, *BLOCK_TAGS) for prefix in ("", "/")}
_BUTTON_STYLE = re.compile(r"(?i)background(?:-color)?\s*+:[\s\"']*+(?!#?f{3}|white|transparent|none)[#\w]")
_BUTTON_NAME = re.compile(r"(?i)button|btn")
_PIXEL_WIDTH = re.compile(r"([0-9]{1,4})(?:px)?")
_CID_URL = re.compile(r"(?i)[\0- ]*+c\s*+i\s*+d\s*+:")
_WHITESPACE = re.compile(r"[ \t\r\n]+")
_LONG_WORD = re.compile(r"[^\s\u2e80-\ud7ff]{40}(?=\S)")


def sanitize_html(html: str, resolve_image: Callable[[str, int], str | None] = lambda *_: None) -> str:
    """Return the visible content of `html` with allowlisted tags only.

    `resolve_image` maps the URL and width of an image to a `cid:` name, or to None to show its alt text.
    Simple tables are kept, never nested. In other tables, rows become lines and cells become words. A link
    styled as a button gets the class "button", and a link around a long text gets the class "passage".
    """
    writer = _HtmlWriter()
    offset = 0
    for part in html.split(HTML_PART_SEPARATOR):
        for kind, text, element in iter_events(part, _EVENT_KINDS, offset):
            if kind == TEXT:
                writer.add_text(text)
            elif element and kind == "img" and (name := resolve_image(*_get_image_attributes(element))):
                writer.add_image(name)
            elif element:
                writer.start_element(kind, element)
                if text:
                    writer.add_text(f"[{text}]")
            elif kind.startswith("/"):
                writer.end_element(kind[1:])
            if writer.tag_count > MAX_TAG_COUNT or writer.text_length >= MAX_TEXT_LENGTH:
                return sanitize("".join(writer.pieces), _POLICY) + "<p>[…]</p>"
        writer.end_part()
        offset += len(part)
    return sanitize("".join(writer.pieces), _POLICY)


def _get_image_attributes(image: Element | Token) -> tuple[str, int]:
    """Return the URL of `image` and its width in pixels, which is 0 if unspecified."""
    width = _PIXEL_WIDTH.fullmatch(image.attr("width") or "")
    return (image.attr("src") or "").strip(), int(width[1]) if width else 0


def _is_simple_table(table: Element | Token) -> bool:
    """Return whether `table` is a grid with text in several columns of several rows, and no nested table."""
    if not isinstance(table, Element) or table.select_one("table, [rowspan]:not([rowspan='1'])"):
        return False
    rows = [[cell for cell in row if isinstance(cell, Element)] for row in table.select("tr")]
    if any(sum(map(_get_column_span, row)) > MAX_COLUMN_COUNT for row in rows):
        return False
    return sum(sum(bool(cell.text.strip()) for cell in row) > 1 for row in rows) > 1


def _get_column_span(cell: Element | Token) -> int:
    return _COLUMN_SPANS.get(cell.attr("colspan") or "", 1)


def _is_button(element: Element | Token) -> bool:
    css = f"{element.attr('style')};background:{element.attr('bgcolor', 'none')}"
    names = f"{element.attr('class')} {element.attr('role')}"
    return bool(_BUTTON_STYLE.search(css) or _BUTTON_NAME.search(names))


def _format_link_attributes(link: Element | Token, is_in_button_cell: bool) -> str:
    href = escape(unwrap_url((link.attr("href") or "").strip()))
    href = "" if _CID_URL.match(href) else href  # `_POLICY` allows that scheme for images
    text_length = len(" ".join(link.text.split())) if isinstance(link, Element) else 0
    if text_length >= _MIN_PASSAGE_LENGTH:
        return f' href="{href}" class="passage"'
    is_button = text_length <= _MAX_BUTTON_LENGTH and (is_in_button_cell or _is_button(link))
    return f' href="{href}" class="button"' if is_button else f' href="{href}"'


class _HtmlWriter:
    """Serializes events as shallow HTML, with line breaks in place of the blocks that it omits."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.tag_count = 0
        self.text_length = 0
        self._open_tags: list[str] = []
        self._omitted_counts: Counter[str] = Counter()  # omitted elements inside an open one of that tag
        self._line_offset = 0
        self._line_has_text = False
        self._is_break_pending = False
        self._blank_line_count = 1  # since the last text; 1 suppresses leading blank lines
        self._is_in_empty_button_cell = False
        self._text_suffix = ""

    def add_image(self, name: str) -> None:
        self._start_content()
        self._write_tag("img", f' src="{name}"')

    def _start_content(self) -> None:
        if self._is_break_pending:
            self._write_tag("br")
            if self.text_length - self._line_offset >= _MIN_PARAGRAPH_LENGTH:
                self._write_tag("br")
        if self._is_break_pending or not self._line_has_text:
            self._line_offset = self.text_length
        self._is_break_pending = self._is_in_empty_button_cell = False
        self._line_has_text = True
        self._blank_line_count = 0

    def add_text(self, text: str) -> None:
        if text.strip():
            self._start_content()
        if "pre" not in self._open_tags:
            text = _WHITESPACE.sub(" ", text) if self._line_has_text else ""
        text = sanitize_text(text)[: MAX_TEXT_LENGTH - self.text_length]
        if not text[:1].isascii():  # combining marks accumulate across tags
            text = limit_combining_marks(self._text_suffix + text)[len(self._text_suffix) :]
        self._text_suffix = (self._text_suffix + text)[-_COMBINING_CONTEXT_LENGTH:]
        self.text_length += len(text)
        self.pieces.append(escape(_LONG_WORD.sub("\\g<0>\u200b", text), quote=False))

    def start_element(self, tag: str, element: Element | Token) -> None:
        has_capacity = len(self._open_tags) < MAX_NESTING_DEPTH
        if tag in CELL_TAGS:
            self._is_in_empty_button_cell = _is_button(element)
        if tag in ("br", "hr"):
            # Layouts separate images with breaks, which leave gaps once the images are removed.
            self._blank_line_count += not self._line_has_text
            if tag == "hr" or self._blank_line_count <= 1:
                self._write_tag(tag)
            self._is_break_pending = self._line_has_text = False
        elif tag == "table" and has_capacity and _is_simple_table(element):
            self._open_element(tag)
        elif tag in _ALLOWED_TABLE_TAGS and tag != "table" and "table" in self._open_tags:
            span = _get_column_span(element)
            self._open_element(tag, f' colspan="{span}"' if span > 1 else "")
        elif tag == "a" and has_capacity:
            self.end_element("a")  # links cannot nest
            self._open_element(tag, _format_link_attributes(element, self._is_in_empty_button_cell))
        elif (tag in _ALLOWED_INLINE_TAGS or tag in _ALLOWED_BLOCK_TAGS) and has_capacity:
            self._open_element(tag)
        else:
            self._omitted_counts[tag] += tag in self._open_tags
            self._add_separator(tag)

    def end_element(self, tag: str) -> None:
        if self._omitted_counts[tag] or tag not in self._open_tags:
            self._omitted_counts[tag] -= bool(self._omitted_counts[tag])
            self._add_separator(tag)
            return
        while (innermost_tag := self._open_tags.pop()) != tag:
            self._write_tag("/" + innermost_tag)
        self._write_tag("/" + tag)

    def end_part(self) -> None:
        while self._open_tags:
            self._write_tag("/" + self._open_tags.pop())
        self._omitted_counts.clear()
        self._is_break_pending = self._line_has_text

    def _open_element(self, tag: str, attributes: str = "") -> None:
        self._open_tags.append(tag)
        self._write_tag(tag, attributes)

    def _add_separator(self, omitted_tag: str) -> None:
        if omitted_tag in CELL_TAGS:
            self.add_text(" ")
        elif omitted_tag in _ALLOWED_BLOCK_TAGS or omitted_tag in LINE_TAGS:
            self._is_break_pending = self._line_has_text

    def _write_tag(self, tag: str, attributes: str = "") -> None:
        self.pieces.append(f"<{tag}{attributes}>")
        self.tag_count += 1
        if (name := tag.removeprefix("/")) in _ALLOWED_BLOCK_TAGS or name in _ALLOWED_TABLE_TAGS:
            self._is_break_pending = self._line_has_text = False
