"""A text view that highlights evidence. It loads no resources and opens no links itself."""

import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from PySide6.QtCore import QPoint, QSize, Qt, QUrl, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QTextCharFormat,
    QTextCursor,
    QTextOption,
)
from PySide6.QtWidgets import QTextBrowser, QTextEdit

from nbmail.classifier.explanation.evidence import Evidence
from nbmail.gui.formatting import TEXT_FIELDS, get_weight_color
from nbmail.gui.theme import get_colors, with_alpha
from nbmail.gui.widgets.controls import ENTER_KEYS
from nbmail.mail.links import LinkSpan

Span = tuple[int, int]

_MAX_HIGHLIGHTS_PER_WORD = 12
_MAX_HIGHLIGHTED_WORDS = 20
_MAX_HIGHLIGHT_LENGTH = 100
_MAX_LINK_WORD_COUNT = 12  # a longer link is a passage, whose words stay clickable
_HTML_STYLES = """
    a {{ color: {0.accent}; text-decoration: none }}
    a.passage {{ color: {0.text} }}
    a.button {{ background-color: {0.selection}; font-weight: bold }}
    img {{ max-width: 100% }}
    table {{ border-collapse: collapse; margin-top: 8px; margin-bottom: 8px }}
    td, th {{ padding: 3px 8px; border: 1px solid {0.border} }}"""
_PARAGRAPH_SEPARATOR = "\u2029"
# Long lines are split, because Qt lays out a whole line at once.
_LINE_CHUNK_PATTERN = re.compile(r"[^\n]{1500,2000} (?=[^\n])|[^\n]{2000}(?=[^\n])")
_NON_BMP_PATTERN = re.compile("[\U00010000-\U0010ffff]")  # two UTF-16 code units in Qt
# A leading U+FEFF or U+FFFE would be consumed as a byte order mark, which shifts all offsets.
_UNPRINTABLE_PATTERN = re.compile("[\0-\x08\x0b-\x1f\x7f\u202a-\u202e\u2066-\u2069\ufdd0\ufdd1\ufeff\ufffe]")


class HighlightedTextView(QTextBrowser):
    """Read-only message text with highlighted evidence. Popup positions are in global coordinates.

    Signals:
        evidence_clicked(evidence, popup_position): a highlighted word was activated.
        word_clicked(paragraph, offset, popup_position): other text was activated, at `offset` in `paragraph`.
    """

    evidence_clicked = Signal(object, QPoint)
    word_clicked = Signal(str, int, QPoint)

    def __init__(self, accessible_name: str) -> None:
        super().__init__(openLinks=False)
        self.setTabChangesFocus(True)
        self.setAccessibleName(accessible_name)
        self.setProperty("role", "bare")
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.setTextInteractionFlags(
            self.textInteractionFlags() | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
        # Sorted string offsets after which Qt has one more position: surrogate pairs and inserted breaks.
        self._shift_offsets: list[int] = []
        self._highlights: list[tuple[Span, Evidence]] = []
        self._active_evidence: Evidence | None = None
        self._images: Mapping[str, QImage] = {}
        self._max_contribution = self._min_contribution = 1.0

    def loadResource(self, type: int, name: QUrl | str) -> Any:
        if (image := self._images.get(QUrl(name).toString())) is not None:
            return image
        # If this returned None, Qt would load the file itself.
        blank = QImage(1, 1, QImage.Format.Format_ARGB32)
        blank.fill(0)
        return blank

    def show_text(self, text: str) -> None:
        """Show `text` as plain text, with control characters neutralized and very long lines split."""
        text = _UNPRINTABLE_PATTERN.sub("\u200b", text)
        shift_offsets = [match.start() for match in _NON_BMP_PATTERN.finditer(text)]
        long_lines = re.finditer(r"(?m)^[^\n]{2001,}", text)
        breaks = [
            chunk.end() for line in long_lines for chunk in _LINE_CHUNK_PATTERN.finditer(text, *line.span())
        ]
        self._reset_state(sorted(shift_offsets + [offset - 1 for offset in breaks]))
        self.setPlainText(
            "\n".join(text[start:end] for start, end in zip([0, *breaks], [*breaks, None], strict=True))
        )
        block = self.document().begin()
        while not block.text().strip() and block.next().isValid():
            block.setVisible(False)  # deleting leading blank lines would shift the offsets of evidence
            block = block.next()
        if block.position():
            self.document().markContentsDirty(0, self.document().characterCount())

    def sizeHint(self) -> QSize:
        return self.minimumSize()  # the enclosing scroll area scrolls once it is shorter than its size hint

    def format_header_names(self) -> None:
        """Embolden the header name, up to the first colon, at the start of each line."""
        bold_format, block = QTextCharFormat(), self.document().begin()
        bold_format.setFontWeight(QFont.Weight.Bold)
        edit_cursor = QTextCursor(self.document())
        edit_cursor.beginEditBlock()
        while block.isValid():
            if name_match := re.match(r"[!-9;-~]+:", block.text()):
                self._create_cursor((block.position(), block.position() + name_match.end())).mergeCharFormat(
                    bold_format
                )
            block = block.next()
        edit_cursor.endEditBlock()

    def format_links(self, links: Sequence[LinkSpan]) -> None:
        """Make `links`, which are spans of the text last passed to `show_text`, colored and clickable."""
        link_format, edit_cursor = QTextCharFormat(), QTextCursor(self.document())
        link_format.setAnchor(True)
        link_format.setForeground(QColor(get_colors().accent))
        link_format.setFontUnderline(True)
        edit_cursor.beginEditBlock()
        for link in links:
            start, end = map(self._to_document_position, (link.start, link.end))
            if end >= self.document().characterCount():
                break
            cursor = self._create_cursor((start, end))
            if len(cursor.selectedText().split()) <= _MAX_LINK_WORD_COUNT:
                link_format.setAnchorHref(link.url)
                cursor.mergeCharFormat(link_format)
        edit_cursor.endEditBlock()

    def show_html(self, safe_html: str, images: Mapping[str, QImage]) -> None:
        """Show `safe_html`, which must already be sanitized. `images` are its only resources, by name."""
        self._reset_state([])
        self._images = images
        self.document().setDefaultStyleSheet(_HTML_STYLES.format(get_colors()))
        self.setHtml(safe_html)
        self.verticalScrollBar().setValue(0)  # Qt scrolls to the caret, which is below a leading image
        self._shift_offsets = [match.start() for match in _NON_BMP_PATTERN.finditer(self.toPlainText())]

    def _reset_state(self, shift_offsets: list[int]) -> None:
        self._shift_offsets, self._highlights, self._active_evidence = shift_offsets, [], None
        self._images = {}
        self.setExtraSelections([])
        self.setCursorWidth(0)
        self.setCurrentCharFormat(QTextCharFormat())

    def highlight_evidence(
        self, spans_by_index: Mapping[int, Sequence[Span]], evidence: Sequence[Evidence]
    ) -> None:
        """Highlight `spans_by_index`, which maps an index into `evidence` to spans of the displayed text."""
        character_count = self.document().characterCount()
        self._highlights = [
            ((self._to_document_position(start), self._to_document_position(end)), evidence[index])
            for index, spans in spans_by_index.items()
            for start, end in spans[:_MAX_HIGHLIGHTS_PER_WORD]
            if self._to_document_position(end) < character_count
        ]
        words = [item for item in evidence if item.field_key in TEXT_FIELDS][:_MAX_HIGHLIGHTED_WORDS]
        magnitudes = [abs(item.contribution) for item in words] or [1.0]
        self._max_contribution, self._min_contribution = max(magnitudes), min(magnitudes)
        self._apply_highlights()

    def _to_document_position(self, position: int) -> int:
        """Convert a Python string offset to a position in the Qt document."""
        return position + bisect_left(self._shift_offsets, position)

    def set_active_evidence(self, evidence: Evidence | None) -> None:
        """Emphasize `evidence` and scroll it into view. None removes the emphasis."""
        self._active_evidence = evidence
        self._apply_highlights()
        spans = [span for span, item in self._highlights if self._is_active(item)]
        rects = [self.cursorRect(self._create_cursor((start, start))) for start, _ in spans]
        if rects and not any(self.viewport().rect().contains(rect) for rect in rects):
            scroll_bar = self.verticalScrollBar()
            scroll_bar.setValue(scroll_bar.value() + rects[0].top() - self.viewport().height() // 3)

    def _create_cursor(self, span: Span) -> QTextCursor:
        cursor = QTextCursor(self.document())
        cursor.setPosition(span[0])
        cursor.setPosition(span[1], QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def _is_active(self, item: Evidence) -> bool:
        return self._active_evidence is not None and item.token_ids == self._active_evidence.token_ids

    def _apply_highlights(self) -> None:
        """Color each character by its strongest evidence only, because overlapping tints would accumulate."""
        ranked = sorted(
            self._highlights,
            key=lambda highlight: (self._is_active(highlight[1]), abs(highlight[1].contribution)),
        )
        rank_by_position = {
            position: rank
            for rank, (span, item) in enumerate(ranked)
            if self._is_active(item)
            or (item.field_key in TEXT_FIELDS and abs(item.contribution) >= self._min_contribution)
            for position in range(span[0], min(span[1], span[0] + _MAX_HIGHLIGHT_LENGTH))
            if self.document().characterAt(position) != _PARAGRAPH_SEPARATOR
        }
        selections = []
        runs = groupby(
            enumerate(sorted(rank_by_position)), lambda pair: (rank_by_position[pair[1]], pair[1] - pair[0])
        )
        for (rank, _), run in runs:
            positions = [position for _, position in run]
            selection = QTextEdit.ExtraSelection()
            selection.cursor = self._create_cursor((positions[0], positions[-1] + 1))
            selection.format = self._create_format(ranked[rank][1])
            selections.append(selection)
        self.setExtraSelections(selections)

    def _create_format(self, item: Evidence) -> QTextCharFormat:
        color, char_format = get_weight_color(item.contribution), QTextCharFormat()
        if self._is_active(item):
            char_format.setBackground(QColor(color))
            char_format.setForeground(QColor(get_colors().base))
            return char_format
        char_format.setBackground(
            with_alpha(color, 0.05 + 0.27 * abs(item.contribution) / self._max_contribution)
        )
        char_format.setForeground(QColor(get_colors().text))
        underline_styles = QTextCharFormat.UnderlineStyle
        char_format.setUnderlineStyle(
            underline_styles.WaveUnderline if item.contribution > 0 else underline_styles.DotLine
        )
        char_format.setUnderlineColor(QColor(color))
        return char_format

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        point = event.position().toPoint()
        if (
            event.button() != Qt.MouseButton.LeftButton
            or self.textCursor().hasSelection()
            or self.anchorAt(point)
        ):
            return
        scroll_offset = QPoint(self.horizontalScrollBar().value(), self.verticalScrollBar().value())
        position = (
            self.document().documentLayout().hitTest(point + scroll_offset, Qt.HitTestAccuracy.ExactHit)
        )
        if position >= 0:
            self._activate_position(position)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self.setCursorWidth(1)  # show the caret once the keyboard is used
        cursor = self.textCursor()
        if event.key() in ENTER_KEYS and not cursor.charFormat().isAnchor():
            self._activate_position(cursor.selectionStart())
        elif event.key() in ENTER_KEYS:
            self.anchorClicked.emit(QUrl(cursor.charFormat().anchorHref()))
        else:
            super().keyPressEvent(event)

    def _activate_position(self, position: int) -> None:
        """Emit `evidence_clicked` if `position` is in a highlight, else `word_clicked`."""
        popup_position = self.viewport().mapToGlobal(
            self.cursorRect(self._create_cursor((position, position))).bottomLeft()
        )
        hits = [
            item
            for (start, end), item in self._highlights
            if start <= position < end and item.field_key in TEXT_FIELDS
        ]
        if hits:
            self.evidence_clicked.emit(max(hits, key=lambda item: abs(item.contribution)), popup_position)
            return
        block = self.document().findBlock(position)
        preceding_text = self._create_cursor((block.position(), position)).selectedText()
        self.word_clicked.emit(block.text(), len(preceding_text), popup_position)
