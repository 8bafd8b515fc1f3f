"""Parse HTML with turbohtml into a stream of events that describe what a mail client displays."""

import re
from collections.abc import Iterator, Set
from itertools import pairwise
from typing import cast

import turbohtml
from turbohtml import Document, Element, Node, Text, Token, TokenType

from nbmail.mail import limits
from nbmail.mail.html.computed_style import ComputedStyle
from nbmail.mail.html.visibility import find_hidden_elements

type Event = tuple[str, str, Element | Token | None]
"""`(kind, text, element)`. `kind` is TEXT, HIDDEN_TEXT, a tag name, or "/" and a tag name for an end tag.

`element` is set for start tags only. For `img`, `text` is the alt text if the image is visible.
"""

TEXT, HIDDEN_TEXT = "#text", "#hidden"
# The parser clones unclosed formatting elements into each later block, so a tree can outgrow its source.
MAX_ELEMENTS_PER_TAG = 5

_UNRENDERED_TAGS = frozenset({"script", "style", "title", "iframe", "noembed"})
_RENAMED_TAGS = ("frameset", "noframes", "template")  # mail clients parse their content as ordinary markup
_RAW_TEXT_TAGS = ("style", "title", "iframe", "noembed", "textarea", "xmp")
_REPAIRABLE_TAG = re.compile(
    rf"(?ai)<(/?+)(?=[fnstix][roteifm])({'|'.join(_RENAMED_TAGS + _RAW_TEXT_TAGS)})[\s/>]"
)
_ATTRIBUTE_START = re.compile(r'<\w++(?:[^<>"]|"[^"]*+")*\s[\w-]++=\Z')
_TINY_SIZE = re.compile(r"\s*+0*[012](?!\d)")
_BODY_TAG = re.compile(r"(?ai)<body")


def iter_events(html: str, kinds: Set[str], offset: int) -> Iterator[Event]:
    """Return the events of `html` in document order. No event contains a NUL character.

    `offset` is the total length of the message's earlier HTML parts. Tags that are not in `kinds`, and the
    end tags after the last node, may be omitted. If `limits.MAX_STYLED_TAG_COUNT`,
    `limits.MAX_STYLED_HTML_LENGTH` or `MAX_ELEMENTS_PER_TAG` is exceeded, the events come from the tokenizer
    alone: all text is visible, and tags may be unbalanced.
    """
    html = _repair_tags(_repair_comments(_repair_quote(html.replace("\0", ""))))
    tag_count = html.count("<")
    if tag_count <= limits.MAX_STYLED_TAG_COUNT and offset <= limits.MAX_STYLED_HTML_LENGTH:
        document = turbohtml.parse(html, positions=False, allow_declarative_shadow_roots=False)
        if cast(float, document.xpath("count(descendant::*)")) <= MAX_ELEMENTS_PER_TAG * (tag_count + 1):
            return _iter_tree_events(document, len(html), kinds)
    return _iter_token_events(html)


def _repair_quote(html: str) -> str:
    """Return `html` without its last double quote if that opens an attribute value, which would never end."""
    head, _, tail = html.rpartition('"')
    return head + tail if head.endswith("=") and _ATTRIBUTE_START.search(head[-100:]) else html


def _repair_comments(html: str) -> str:
    """Return `html` with each unclosed comment ending at the next ">", as in mail clients."""
    if html.find("-->", start := html.rfind("<!--")) >= 0 or start < 0:
        return html
    head, separator, tail = html.rpartition("-->")
    return head + separator + tail.replace("<!--", "<!")


def _repair_tags(html: str) -> str:
    """Return `html` with the prefix "x-" on `_RENAMED_TAGS` and on unclosed `_RAW_TEXT_TAGS`.

    Those would consume the rest of the document. An unclosed `<style>` instead ends at `<body>`.
    """
    tags = list(_REPAIRABLE_TAG.finditer(html))
    end_offsets = {tag[2].lower(): tag.start() for tag in tags if tag[1]} | dict.fromkeys(_RENAMED_TAGS, -1)
    broken_tags = [tag for tag in tags if tag.start() > end_offsets.get(tag[2].lower(), -1)]
    insertions = {tag.start(2): "x-" for tag in broken_tags if tag[2].lower() != "style"}
    style_offset = next((tag.start() for tag in broken_tags if tag[2].lower() == "style"), len(html))
    if body_tag := _BODY_TAG.search(html, style_offset):
        insertions[body_tag.start()] = "</style>"
    offsets = pairwise([0, *sorted(insertions), len(html)])
    return "".join([html[start:end] + insertions.get(end, "") for start, end in offsets])


def _iter_tree_events(document: Document, source_length: int, kinds: Set[str]) -> Iterator[Event]:
    hidden = find_hidden_elements(document, source_length)
    document.remove(", ".join(_UNRENDERED_TAGS))
    # The innermost open element, its end tag if its start tag was yielded, and its style if it is illegible.
    parent: Node = document
    end_tag, hidden_style = "", hidden.get(document)
    stack: list[tuple[Node, str, ComputedStyle | None]] = []
    for node in document.descendants:
        node_parent = node.parent
        while node_parent != parent:
            if end_tag in kinds:
                yield end_tag, "", None
            parent, end_tag, hidden_style = stack.pop()
        if type(node) is Text:
            yield HIDDEN_TEXT if hidden_style else TEXT, node.data, None
            if hidden_style and hidden_style.is_occupying_space(cast(Element, parent).tag):
                yield TEXT, " ", None
        elif type(node) is Element:
            stack.append((parent, end_tag, hidden_style))
            parent, end_tag, hidden_style = node, "", hidden.get(node) if hidden else None
            if (tag := node.tag) in kinds and not (hidden_style and hidden_style.is_out_of_layout):
                yield tag, _get_alt_text(node) if tag == "img" and not hidden_style else "", node
                end_tag = "/" + tag


def _iter_token_events(html: str) -> Iterator[Event]:
    is_rendered = True
    for token in turbohtml.tokenize(html):
        if token.type is TokenType.TEXT and is_rendered:
            yield TEXT, token.data or "", None
        elif token.type is TokenType.START_TAG:
            is_rendered = token.tag not in _UNRENDERED_TAGS
            yield token.tag or "", _get_alt_text(token) if token.tag == "img" else "", token
        elif token.type is TokenType.END_TAG:
            is_rendered = True
            yield f"/{token.tag}", "", None


def _get_alt_text(image: Element | Token) -> str:
    """Return the alt text of `image`; "" if it is a tracking pixel or a spacer."""
    alt = image.attr("alt")
    if not alt or _TINY_SIZE.match(image.attr("width") or "") or _TINY_SIZE.match(image.attr("height") or ""):
        return ""
    return " ".join(alt.split())
