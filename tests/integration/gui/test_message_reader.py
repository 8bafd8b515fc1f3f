"""The message reader: highlights, display modes, links and attachments."""

from base64 import b64encode
from email.message import EmailMessage

import pytest
from PySide6.QtCore import QBuffer, QUrl
from PySide6.QtGui import QColor, QDesktopServices, QImage, QTextCharFormat
from PySide6.QtWidgets import QFileDialog

from nbmail.gui.message_view.links import format_link_url
from nbmail.gui.message_view.word_popup import WordPopup
from nbmail.gui.theme import get_colors
from nbmail.mail import limits
from tests.helpers.gui.mail_page import (
    add_mail,
    get_cell,
    get_highlights,
    get_listed_ids,
    get_mail_page,
    get_message_pane,
    locate_bar,
    locate_word,
    open_message,
    open_view,
    select_body_tab,
)
from tests.helpers.gui.tables import get_label_texts
from tests.helpers.messages import make_message


@pytest.fixture
def open_reader(trained_path, open_window):
    """A function that imports messages, opens a window on the first one and returns its `User`."""

    def create_user(*messages):
        add_mail(trained_path, messages)
        user = open_window()
        open_view(user, "All")
        open_message(user, 101)
        return user

    return create_user


def make_html_message(html, *attachments):
    message = EmailMessage()
    message["From"], message["Subject"] = "Bank <bank@example.org>", "Notice"
    message.set_content(html, subtype="html")
    for name, content in attachments:
        message.add_attachment(content, "application", "octet-stream", filename=name)
    return message.as_bytes()


def find_evidence_row(user, word):
    rows = get_message_pane(user).explanation_panel.evidence_tree.rows
    return next(index for index, row in enumerate(rows) if row.evidence and row.evidence.text == word)


def test_highlights_match_evidence_sign_at_any_offset(open_reader):
    user = open_reader(make_message("jackpot", "🎉🎉 zzz\r\n" + "x" * 2500 + " casino 🎉 qqq agenda www"))
    reader, styles = get_message_pane(user).reader, QTextCharFormat.UnderlineStyle
    highlights = get_highlights(reader.body_view)
    assert highlights.keys() == {"casino", "agenda"}
    assert highlights["casino"].underlineStyle() == styles.WaveUnderline
    assert highlights["agenda"].underlineStyle() == styles.DotLine
    assert highlights["casino"].background().color().name() == get_colors().spam
    assert get_highlights(reader.subject_view).keys() == {"jackpot"}


def test_evidence_hover_activates_highlight_and_scrolls_to_it(open_reader):
    user = open_reader(make_message("Hello", "agenda zzz" + "\nzzz" * 100 + " casino"))
    body, tree = (
        get_message_pane(user).reader.body_view,
        get_message_pane(user).explanation_panel.evidence_tree,
    )
    user.move_pointer(tree.viewport(), locate_bar(user, find_evidence_row(user, "casino")))
    assert get_highlights(body)["casino"].background().color() == QColor(get_colors().spam)
    assert get_highlights(body)["agenda"].background().color().alpha() < 255
    assert body.viewport().rect().contains(locate_word(body, "casino"))


def test_word_popup_shows_counts_mutes_and_lists_messages(open_reader):
    user = open_reader(make_message("Hello", "zzz casino zzz agenda"))
    body, previous_log_odds = (
        get_message_pane(user).reader.body_view,
        get_message_pane(user).message.explanation.log_odds,
    )
    spam_count = (
        get_message_pane(user)
        .explanation_panel.evidence_tree.rows[find_evidence_row(user, "casino")]
        .evidence.spam_count
    )
    user.click(
        get_message_pane(user).explanation_panel.evidence_tree.viewport(),
        locate_bar(user, find_evidence_row(user, "casino")),
    )
    popup = user.wait_for_dialog(WordPopup)
    assert {"casino", f"{spam_count} of 40 labelled", "0 of 40 labelled"} <= set(get_label_texts(popup))
    assert any(text.endswith("toward spam") for text in get_label_texts(popup))
    assert "In this message" in get_label_texts(popup)
    user.click_button("Mute", popup)
    user.wait_until_idle()
    assert get_message_pane(user).message.explanation.log_odds < previous_log_odds
    assert "casino" not in get_highlights(body)

    user.click(body.viewport(), locate_word(body, "casino"))
    user.click_button("Unmute", user.wait_for_dialog(WordPopup))
    user.wait_until_idle()
    assert get_message_pane(user).message.explanation.log_odds == pytest.approx(previous_log_odds)

    user.click(body.viewport(), locate_word(body, "casino"))
    user.click_button("Show messages", user.wait_for_dialog(WordPopup))
    user.wait_until_idle()
    assert get_mail_page(user).title_label.text() == "With “casino”"
    assert 101 in get_listed_ids(user)
    assert spam_count < len(get_listed_ids(user)) <= spam_count + 11


def test_word_popup_opens_by_keyboard(user):
    for _ in range(10):
        if not get_message_pane(user).explanation_panel.evidence_tree.hasFocus():
            user.press_keys("Tab")
    user.press_keys("Down", "Return")
    rows = get_message_pane(user).explanation_panel.evidence_tree.rows
    assert rows[
        get_message_pane(user).explanation_panel.evidence_tree.currentIndex().row()
    ].text in get_label_texts(user.wait_for_dialog(WordPopup))


def test_chinese_evidence_is_highlighted_as_whole_word(trained_path, open_reader):
    add_mail(
        trained_path, [make_message("hi", "代开发票", day=index) for index in range(4)], "spam", "zh.mbox"
    )
    user = open_reader(make_message("hello", "我们代开发票"))
    open_message(user, 105)
    body = get_message_pane(user).reader.body_view
    assert "开发票" in get_highlights(body)
    user.click(body.viewport(), locate_word(body, "开发"))
    assert "开发票" in get_label_texts(user.wait_for_dialog(WordPopup))


def test_markup_in_subject_or_sender_is_displayed_literally(open_reader):
    user = open_reader(make_message("<h1>Big</h1> &amp;", "<b>bold</b>", '"<i>Eve</i>" <eve@example.org>'))
    reader = get_message_pane(user).reader
    assert (
        reader.subject_view.toPlainText()
        == user.wait_until(lambda: get_cell(user, 101, "subject"))
        == "<h1>Big</h1> &amp;"
    )
    assert "<i>Eve</i>" in reader.sender_label.text()
    assert reader.body_view.toPlainText().strip() == "<b>bold</b>"
    assert "&lt;h1&gt;" in get_mail_page(user).table.table_model.index(
        get_listed_ids(user).index(101), 3
    ).data(3)


def test_display_modes_render_and_html_loads_no_image(open_reader, tmp_path):
    green_image = QImage(300, 200, QImage.Format_RGB32)
    green_image.fill(QColor("#00ff00"))
    green_image.save(str(path := tmp_path / "secret.png"))
    html = f'<body background="{path}"><img src="{path.as_uri()}"><p>Our <b>casino</b> is open</p></body>'
    user = open_reader(make_html_message(html))
    body = get_message_pane(user).reader.body_view

    def is_image_rendered():
        image = body.grab().toImage()
        return any(image.pixelColor(x, 60).name() == "#00ff00" for x in range(0, image.width(), 10))

    select_body_tab(user, "HTML")
    assert body.document().find("casino").charFormat().fontWeight() > 400
    assert "casino" in get_highlights(body)
    assert not is_image_rendered()
    body.show_html(html, {})  # bypass the sanitizer: the view itself must not load the image
    assert not is_image_rendered()

    select_body_tab(user, "Headers")
    assert "from: bank <bank@example.org>" in body.toPlainText().lower()
    user.press_keys("Ctrl+U")
    user.wait_until(lambda: "<body background=" in body.toPlainText())


def test_link_shows_target_and_opens_only_after_confirmation(open_reader, monkeypatch):
    opened_urls = []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened_urls.append)
    user = open_reader(
        make_html_message('<a href="https://bank.example@evil.example/x">https://bank.example</a>')
    )
    reader = get_message_pane(user).reader
    select_body_tab(user, "HTML")
    link = locate_word(reader.body_view, "bank")
    user.move_pointer(reader.body_view.viewport(), link)
    assert reader.link_label.isVisible()
    assert reader.link_label.text() == "https://evil.example/x"

    user.click(reader.body_view.viewport(), link)
    assert "Open this link to evil.example" in user.answer_message_box("Cancel")
    assert opened_urls == []
    user.click(reader.body_view.viewport(), link)
    user.answer_message_box("Open")
    assert [url.host() for url in opened_urls] == ["evil.example"]


def test_format_link_url_homoglyph_host_uses_punycode():
    assert format_link_url(QUrl("https://b\u0430nk.example/")).startswith("https://xn--")


def test_attachment_save_suggests_sanitized_name(open_reader, tmp_path):
    user = open_reader(make_html_message("<p>See</p>", ("../../.bashrc", b"\0\1data")))
    attachments = get_message_pane(user).reader.attachment_list
    user.click(attachments.viewport(), attachments.visualItemRect(attachments.item(0)).center())
    assert user.wait_for_dialog(QFileDialog).selectedFiles()[0].endswith("/bashrc")
    user.choose_file(tmp_path / "saved.bin")
    user.wait_for_status("Saved")
    assert (tmp_path / "saved.bin").read_bytes() == b"\0\1data"


def test_long_message_is_truncated_until_show_more(open_reader):
    user = open_reader(make_message("Long", "a line of text\n" * 4000 + "the very end"))
    body = get_message_pane(user).reader.body_view
    assert "the very end" not in body.toPlainText()
    user.press_keys("Space")
    assert body.verticalScrollBar().value() > 0
    user.click_button("This message is long. Show more")
    assert "the very end" in body.toPlainText()


def test_hidden_text_shows_banner_and_can_be_revealed(open_reader):
    filler = " ".join(["minutes"] * 60)
    user = open_reader(make_html_message(f'<p>Cheap pills</p><p style="font-size:0">{filler}</p>'))
    reader = get_message_pane(user).reader
    assert (reader.body_view.toPlainText(), reader.content_banner.button.text()) == (
        "Cheap pills",
        "Show hidden text",
    )
    user.click(reader.content_banner.button)
    assert reader.body_view.toPlainText() == filler
    user.click(reader.content_banner.button)
    assert reader.body_view.toPlainText() == "Cheap pills"
    open_message(user, 100)
    assert not reader.content_banner.isVisible()


def test_encrypted_message_shows_banner(open_reader):
    banner = get_message_pane(
        open_reader(make_message("Secret", "-----BEGIN PGP MESSAGE-----\nhQEM"))
    ).reader.content_banner
    assert banner.label.isVisible() and "encrypted" in banner.label.text()
    assert not banner.button.isVisible()


def test_highlights_leading_byte_order_mark_keeps_offsets(open_reader):
    message = EmailMessage()
    message.set_content("\ufeff\ufeffzzz casino zzz agenda")
    body = get_message_pane(open_reader(message.as_bytes())).reader.body_view
    assert get_highlights(body).keys() == {"casino", "agenda"}


def test_header_shows_recipients_folder_and_differing_reply_to(open_reader):
    headers = b"From: a@example.org\nTo: Bo <bo@example.org>\nReply-To: %b\n\nText\n"
    user = open_reader(headers % b"other@example.net", headers % b"Ada <A@example.org>")
    reader = get_message_pane(user).reader
    assert reader.recipients_label.text() == "To: Bo <bo@example.org>"
    assert reader.reply_to_label.isVisible() and reader.reply_to_label.text() == "Reply-To: other@example.net"
    user.wait_until(lambda: reader.location_label.text() == "In more.mbox")
    open_message(user, 102)
    assert not reader.reply_to_label.isVisible()


def test_text_tab_links_lead_to_their_real_targets(open_reader):
    html = '<p>🎉 Not here.</p><a href="https://a.example/">www.bank.example</a> or https://b.example/x.'
    user = open_reader(make_html_message(html + ' Click <a href="https://c.example/">here</a> now'))
    body = get_message_pane(user).reader.body_view
    assert not body.anchorAt(locate_word(body, "here.")) and not body.anchorAt(locate_word(body, "now"))
    for word, host in (("bank", "a.example"), ("b.example/x", "b.example"), ("here now", "c.example")):
        user.click(body.viewport(), locate_word(body, word))
        assert f"Open this link to {host}" in user.answer_message_box("Cancel")
    open_message(user, 100)
    assert not body.anchorAt(locate_word(body, body.toPlainText().split()[0]))


def encode_png(color, width=2000, height=400):
    image, buffer = QImage(width, height, QImage.Format_Mono), QBuffer()
    image.setColorTable([QColor(color).rgb()] * 2)
    image.fill(0)
    image.save(buffer, "png")
    return bytes(buffer.data())


def make_related_message(data):
    message = EmailMessage()
    message.set_content('<img src="cid:logo@example.org" alt="Logo">', subtype="html")
    message.add_related(data, "image", "png", cid="<logo@example.org>")
    return message.as_bytes()


def test_html_tab_shows_embedded_raster_images_within_limits(open_reader):
    svg = b'<svg xmlns="http://www.w3.org/2000/svg"><rect width="900" height="99" fill="#0f0"/></svg>'
    expected_colors = {
        make_related_message(encode_png("#00ff00")): "#00ff00",
        make_html_message(
            f'<img src="data:image/png;base64,{b64encode(encode_png("red")).decode()}">'
        ): "#ff0000",
        make_related_message(svg): get_colors().base,
        make_related_message(encode_png("#00ff00", 6000, 6000)): get_colors().base,
        make_related_message(
            encode_png("#00ff00") + bytes(limits.MAX_EMBEDDED_IMAGE_BYTES)
        ): get_colors().base,
    }
    user = open_reader(*expected_colors)
    select_body_tab(user, "HTML")
    body = get_message_pane(user).reader.body_view
    for message_id, expected_color in enumerate(expected_colors.values(), 101):
        open_message(user, message_id)
        user.wait_until_idle()
        assert body.grab().toImage().pixelColor(200, 50).name() == expected_color, message_id
        assert body.horizontalScrollBar().maximum() == 0
    assert body.toPlainText().strip() == "[Logo]"


def test_html_tab_simple_table_aligns_columns(open_reader):
    user = open_reader(make_html_message("<table><tr><td>Oolong tea<td>12<tr><td>Egg<td>34</table>"))
    select_body_tab(user, "HTML")
    first, second = (locate_word(get_message_pane(user).reader.body_view, cell) for cell in ("12", "34"))
    assert first.x() == second.x() and first.y() < second.y()


def test_zoom_keys_resize_body_for_later_messages_until_reset(user):
    body = get_message_pane(user).reader.body_view
    initial_size = body.document().defaultFont().pointSizeF()
    user.press_keys("Ctrl++", "Ctrl+=", "Ctrl+-", "J")
    user.wait_until_idle()
    assert body.document().defaultFont().pointSizeF() == pytest.approx(1.15 * initial_size)
    user.click_menu("View", "Reset zoom")
    assert body.document().defaultFont().pointSizeF() == initial_size


def test_small_window_with_banners_keeps_header_rows_apart(open_reader):
    html = '<a href="https://evil.example/">www.bank.example</a><p hidden>' + "minutes " * 60
    raw = make_html_message(html, ("run.exe", b"MZ")).replace(b"Notice", b"A long notice " * 4)
    user = open_reader(b"Reply-To: other@example.net\n" + raw)
    user.window.resize(640, 360)  # 1280x720 at a scale factor of 2
    user.wait_until_idle()
    reader = get_message_pane(user).reader
    user.wait_until(lambda: reader.warning_banner.isVisible() and reader.height() < 200)
    assert reader.subject_view.geometry().bottom() < reader.sender_label.y()
    assert reader.sender_label.height() >= reader.fontMetrics().height()
    for view_name in ("Review", "Senders", "Insights"):
        open_view(user, view_name)
        assert user.window.size().toTuple() == (640, 360)


# 1920x1080 and 1366x768 at a scale factor of 2
@pytest.mark.parametrize(("size", "min_line_count"), [((960, 508), 6), ((683, 352), 3)])
def test_reader_scaled_screen_with_notice_shows_several_body_lines(open_reader, size, min_line_count):
    user = open_reader(make_message("A long notice " * 6, "\n\n\nText", Reply_To="other@example.net"))
    user.window.resize(*size)
    reader = get_message_pane(user).reader
    body, line_height = reader.body_view, reader.body_view.fontMetrics().height()
    user.wait_until(user.window.workspace.notices.setup_bar.isVisible)
    user.wait_until(lambda: reader.height() < 220 and body.height() >= min_line_count * line_height)
    assert body.cursorRect(body.document().find("Text")).top() < 2 * line_height


def test_reader_first_line_is_painted_with_or_without_leading_blank_lines(open_reader):
    user = open_reader(make_message("One", "\n\nMMMM"), make_message("Two", "MMMM"))
    reader = get_message_pane(user).reader
    for message_id in (101, 102):
        open_message(user, message_id)
        for view in (reader.subject_view, reader.body_view):
            image = view.viewport().grab().toImage()
            height = min(image.height(), 2 * view.fontMetrics().height())
            assert any(image.pixelColor(x, y).lightness() < 100 for x in range(50) for y in range(height))


def test_narrow_window_switches_between_reader_and_explanation(user):
    user.window.resize(640, 360)
    pane = get_message_pane(user)
    panel = pane.explanation_panel
    user.wait_until(lambda: pane.reader.isVisible() and not panel.isVisible())
    user.click_button("Why?")
    assert not pane.reader.isVisible()
    user.wait_until(lambda: panel.width() == pane.width())
    assert panel.fact_list.labels
    assert all(label.height() >= label.heightForWidth(label.width()) for label in panel.fact_list.labels)
    user.click_button("Back to the message")
    assert pane.reader.isVisible()
    user.window.resize(1280, 720)
    user.wait_until(panel.isVisible)
    assert not pane.reader.explanation_button.isVisible()
