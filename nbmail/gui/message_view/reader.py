"""The reader, which shows a message as text, sanitized HTML, headers or source."""

import re
from collections.abc import Sequence
from enum import IntEnum

from PySide6.QtCore import QPoint, Qt, QUrl, Signal
from PySide6.QtGui import QFontDatabase, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QSizePolicy

from nbmail.classifier.explanation.evidence import Evidence
from nbmail.features.normalization import is_unspaced_script
from nbmail.gui import formatting
from nbmail.gui.context import AppContext
from nbmail.gui.dialogs.base import create_scroll_area
from nbmail.gui.message_view import links
from nbmail.gui.message_view.attachment_list import AttachmentList
from nbmail.gui.message_view.banners import ContentBanner, WarningBanner
from nbmail.gui.message_view.images import decode_images
from nbmail.gui.message_view.location import RescueBar, format_location
from nbmail.gui.message_view.text_view import HighlightedTextView, Span
from nbmail.gui.message_view.unsubscribe_controls import UnsubscribeControls
from nbmail.gui.translation import join_sentences, tr
from nbmail.gui.widgets.controls import ElidedLabel, escape_tooltip, scale_font
from nbmail.gui.widgets.panels import Panel, create_flat_button, create_hbox, create_tab_bar, create_vbox
from nbmail.gui.widgets.sender_label import SenderLabel
from nbmail.library.queries.locations import MessageLocation
from nbmail.library.queries.message_details import (
    ExplainedMessage,
    MessageContent,
    SanitizedHtml,
    load_sanitized_html,
    load_source_text,
)

_INITIAL_TEXT_LIMIT = 30_000  # characters; laying out much more causes a noticeable delay
_MAX_SUBJECT_LENGTH = 1000
_ZOOM_FACTOR, _MIN_ZOOM_LEVEL, _MAX_ZOOM_LEVEL = 1.15, -3, 8
_MIN_BODY_LINE_COUNT = 2
_MIN_LINE_COUNT_FOR_FULL_HEADER = 18  # in a shorter reader, it would take more height than the body


class DisplayMode(IntEnum):
    """A representation of the message. Each value is a tab index."""

    TEXT = 0
    HTML = 1
    HEADERS = 2
    SOURCE = 3


class MessageReader(Panel):
    """A message's subject, sender, banners, body and attachments.

    Signals:
        evidence_clicked, word_clicked: forwarded from the subject and body HighlightedTextViews.
    """

    evidence_clicked = Signal(object, QPoint)
    word_clicked = Signal(str, int, QPoint)

    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._preferences = context.preferences
        self._message: ExplainedMessage | None = None
        self._location = MessageLocation(0, [])
        self._content: MessageContent | None = None
        self._evidence: Sequence[Evidence] = ()
        self._full_text, self._text_limit = "", _INITIAL_TEXT_LIMIT
        self._preferred_mode = DisplayMode.TEXT
        self._body_query = context.create_live_query(self)
        self.subject_view = HighlightedTextView(tr("Subject"))
        self.body_view = HighlightedTextView(tr("Message text"))
        self.subject_view.setFont(scale_font(self.font(), 1.25, bold=True))
        self.subject_view.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.subject_view.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.subject_view.document().setDocumentMargin(0)
        self.subject_view.document().documentLayout().documentSizeChanged.connect(self._fit_subject)
        self.body_view.document().setDocumentMargin(14)
        self.sender_label, self.date_label = SenderLabel(), ElidedLabel("", "quiet")
        self.recipients_label, self.reply_to_label = ElidedLabel("", "quiet"), SenderLabel("", "quiet")
        self.location_label, self.rescue_bar = ElidedLabel("", "quiet"), RescueBar(context)
        self.mode_tabs = create_tab_bar(
            tr("Show the message as"), tr("Text"), tr("HTML"), tr("Headers"), tr("Source")
        )
        self.mode_tabs.setElideMode(Qt.TextElideMode.ElideRight)
        self.link_label = ElidedLabel("", "quiet")
        self.link_label.setParent(self.body_view)
        self.link_label.setObjectName("address")
        self.show_more_button = create_flat_button(tr("This message is long. Show more"), self._show_more)
        self.attachment_list, self.content_banner = AttachmentList(context), ContentBanner()
        self.warning_banner = WarningBanner()
        self.explanation_button = create_flat_button(tr("Why?"))
        self.unsubscribe_controls = UnsubscribeControls(context, self)
        self._build_layout()
        self._fit_subject()
        for widget in (self.link_label, self.show_more_button):
            widget.hide()
        for text_view in (self.subject_view, self.body_view):
            text_view.evidence_clicked.connect(self.evidence_clicked)
            text_view.word_clicked.connect(self.word_clicked)
        self.body_view.anchorClicked.connect(lambda link: links.confirm_open_link(context.window, link))
        self.body_view.highlighted.connect(self._show_link_url)
        self.content_banner.toggled.connect(self._render_body)
        self.mode_tabs.currentChanged.connect(self._on_mode_changed)
        context.theme_changed.connect(self._render_body)

    def _build_layout(self) -> None:
        recipients_layout = create_hbox(
            self.recipients_label, self.date_label, margins=(0, 0, 4, 0), stretch_item=self.recipients_label
        )
        self._details_panel = Panel("page", create_vbox(self.reply_to_label, recipients_layout, spacing=1))
        header_layout = create_vbox(
            self.subject_view,
            create_hbox(self.sender_label, self.unsubscribe_controls.button, stretch_item=self.sender_label),
            self._details_panel,
            create_hbox(
                self.location_label,
                self.mode_tabs,
                self.explanation_button,
                spacing=0,
                stretch_item=self.location_label,
            ),
            margins=(14, 8, 10, 4),
            spacing=1,
        )
        for label in (self.recipients_label, self.location_label):
            label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.body_view.setMinimumHeight(_MIN_BODY_LINE_COUNT * self.fontMetrics().height())
        content_layout = create_vbox(
            self.warning_banner,
            self.rescue_bar,
            self.unsubscribe_controls.notice_bar,
            self.content_banner,
            self.body_view,
            create_hbox(None, self.show_more_button, None),
            self.attachment_list,
            stretch_item=self.body_view,
        )
        self.attachment_list.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        # A splitter ignores the height of wrapped banners, so they would compress the header's rows.
        scroll_area = create_scroll_area(Panel("page", content_layout))
        scroll_area.setMinimumHeight(self.body_view.minimumHeight())
        self.setLayout(create_vbox(Panel("strip", header_layout), scroll_area, stretch_item=scroll_area))

    @property
    def display_mode(self) -> DisplayMode:
        return DisplayMode(self.mode_tabs.currentIndex())

    def show_message(self, content: MessageContent, message: ExplainedMessage) -> None:
        """Show `content`, with the sender and date of `message`."""
        self.sender_label.setText(message.sender or tr("(no sender)"))
        self.date_label.setText(formatting.format_long_date(message.date))
        self._message = message
        self.show_location(self._location)
        self.unsubscribe_controls.show_message(message)
        if content == self._content:
            return
        recipients, reply_to = map(formatting.to_single_line, (content.recipients, content.reply_to))
        self.recipients_label.setText(tr("To: {recipients}", recipients=recipients) if recipients else "")
        self.reply_to_label.setText(tr("Reply-To: {address}", address=reply_to))
        self.reply_to_label.setVisible(bool(reply_to))
        self._content, self._evidence = content, ()
        self.subject_view.show_text(
            content.subject[:_MAX_SUBJECT_LENGTH].replace("\n", " ") or tr("(no subject)")
        )
        self.subject_view.setToolTip(escape_tooltip(content.subject) if len(content.subject) > 60 else "")
        self.attachment_list.show_attachments(content)
        self.content_banner.set_content(content)
        self.mode_tabs.blockSignals(True)
        self.mode_tabs.setTabEnabled(DisplayMode.HTML, content.has_html)
        is_mode_unavailable = self._preferred_mode == DisplayMode.HTML and not content.has_html
        self.mode_tabs.setCurrentIndex(DisplayMode.TEXT if is_mode_unavailable else self._preferred_mode)
        self.mode_tabs.blockSignals(False)
        self._render_body()

    def show_location(self, location: MessageLocation) -> None:
        """Show `location` once its message is displayed."""
        self._location = location
        if message := self._message:
            location = location if location.message_id == message.id else MessageLocation(message.id, [])
            self.location_label.setText(format_location(location))
            self.rescue_bar.show_offer(message, location)

    def zoom_body(self, step: int) -> None:
        """Change the stored zoom level of the body text by `step`. A `step` of 0 resets it."""
        self._preferences.set("zoom", self._get_zoom_level(step) if step else 0)
        self._update_body_font()

    def _get_zoom_level(self, step: int = 0) -> int:
        return min(max(self._preferences.get("zoom", 0) + step, _MIN_ZOOM_LEVEL), _MAX_ZOOM_LEVEL)

    def _update_body_font(self) -> None:
        is_raw = self.display_mode in (DisplayMode.HEADERS, DisplayMode.SOURCE)
        font = scale_font(self.font(), (1 if is_raw else 1.12) * _ZOOM_FACTOR ** self._get_zoom_level())
        if is_raw:
            font.setFamilies(
                [*QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).families(), "monospace"]
            )
        self.body_view.setFont(font)

    @property
    def _is_short(self) -> bool:
        return self.height() < _MIN_LINE_COUNT_FOR_FULL_HEADER * self.fontMetrics().height()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._details_panel.setHidden(self._is_short)  # the Headers tab still has them
        self._fit_subject()

    def showEvent(self, event: QShowEvent) -> None:
        self._update_body_font()  # another page's reader may have changed the zoom level

    def _fit_subject(self) -> None:
        max_height = (1 if self._is_short else 2) * self.subject_view.fontMetrics().lineSpacing()
        self.subject_view.setFixedHeight(min(max_height, round(self.subject_view.document().size().height())))

    def scroll_pages(self, page_count: int) -> None:
        """Scroll the body by `page_count` pages, upward if negative."""
        scroll_bar = self.body_view.verticalScrollBar()
        scroll_bar.setValue(
            scroll_bar.value() + page_count * (scroll_bar.pageStep() - self.body_view.fontMetrics().height())
        )

    def select_next_mode(self) -> None:
        """Cycle to the next display mode that the message supports."""
        modes = [mode for mode in DisplayMode if self.mode_tabs.isTabEnabled(mode)]
        self.mode_tabs.setCurrentIndex(modes[(modes.index(self.display_mode) + 1) % len(modes)])

    def _on_mode_changed(self) -> None:
        self._preferred_mode = self.display_mode
        if self._content:
            self.content_banner.set_content(self._content)
        self._render_body()

    def _render_body(self) -> None:
        if self._content is None:
            return
        self._body_query.cancel()
        self.link_label.hide()
        self._show_text("")
        self._update_body_font()
        match self.display_mode:
            case _ if self.content_banner.is_showing_hidden_text:
                self._show_text(self._content.hidden_text)
            case DisplayMode.TEXT:
                self._show_text(self._content.text)
            case DisplayMode.HEADERS:
                self._show_text(
                    "\n".join(f"{name}: {' '.join(value.split())}" for name, value in self._content.headers)
                )
            case DisplayMode.HTML:
                self._body_query.submit(load_sanitized_html, self._content.id, on_success=self._show_html)
            case DisplayMode.SOURCE:
                self._body_query.submit(load_source_text, self._content.id, on_success=self._show_text)
        is_blank = (
            self.display_mode == DisplayMode.TEXT
            and not self._content.text
            and not self._content.is_encrypted
        )
        hint = tr("Pictures that it contains are in the HTML tab.") if self._content.has_html else ""
        self.body_view.setPlaceholderText(
            join_sentences(tr("This message has no text."), hint) if is_blank else ""
        )

    def _show_text(self, text: str, limit: int = _INITIAL_TEXT_LIMIT) -> None:
        self._full_text, self._text_limit = text, limit
        self.body_view.show_text(text[:limit])
        if self._content and not self.content_banner.is_showing_hidden_text:
            if self.display_mode == DisplayMode.HEADERS:
                self.body_view.format_header_names()
            elif self.display_mode == DisplayMode.TEXT:
                self.body_view.format_links(self._content.links)
        self.show_more_button.setVisible(len(text) > limit)
        self._highlight_body()

    def _show_more(self) -> None:
        scroll_position = self.body_view.verticalScrollBar().value()
        self._show_text(self._full_text, self._text_limit * 4)
        self.body_view.verticalScrollBar().setValue(scroll_position)

    def _show_html(self, html: SanitizedHtml) -> None:
        self.body_view.show_html(html.markup, decode_images(html.images))
        self._highlight_body()

    def _show_link_url(self, link: QUrl) -> None:
        self.link_label.setText(links.format_link_url(link))
        size = self.link_label.sizeHint().boundedTo(self.body_view.viewport().size())
        self.link_label.setGeometry(0, self.body_view.height() - size.height(), size.width(), size.height())
        self.link_label.setVisible(not link.isEmpty())

    def highlight_evidence(self, evidence: Sequence[Evidence]) -> None:
        """Highlight the spans of `evidence` in the subject and body."""
        self._evidence = evidence
        self.subject_view.highlight_evidence(
            {index: item.spans for index, item in enumerate(evidence) if item.field_key == "subject"},
            evidence,
        )
        self._highlight_body()

    def _highlight_body(self) -> None:
        if (
            self._content is None
            or self.display_mode not in (DisplayMode.TEXT, DisplayMode.HTML)
            or self.content_banner.is_showing_hidden_text
        ):
            return
        spans_by_index: dict[int, Sequence[Span]] = {
            index: item.spans
            for index, item in enumerate(self._evidence)
            if item.spans and item.field_key != "subject"
        }
        if self.display_mode == DisplayMode.HTML:
            rendered_text, text = self.body_view.toPlainText()[:_INITIAL_TEXT_LIMIT], self._content.text
            spans_by_index = {
                index: _find_word_spans(rendered_text, {text[start:end] for start, end in spans})
                for index, spans in spans_by_index.items()
            }
        self.body_view.highlight_evidence(spans_by_index, self._evidence)

    def set_active_evidence(self, evidence: Evidence | None) -> None:
        """Emphasize `evidence` in the subject and body. None removes the emphasis."""
        self.subject_view.set_active_evidence(evidence)
        self.body_view.set_active_evidence(evidence)


def _find_word_spans(text: str, words: set[str]) -> list[Span]:
    """Return the spans where `words` occur as whole words in `text`.

    Needed for HTML, because evidence spans are offsets into the plain-text body.
    """

    def is_inside_word(position: int) -> bool:
        pair = text[max(0, position - 1) : position + 1]
        return len(pair) == 2 and pair.isalnum() and not any(map(is_unspaced_script, pair))

    spans = (match.span() for word in words if word for match in re.finditer(re.escape(word), text))
    return sorted(span for span in spans if not any(map(is_inside_word, span)))
