"""Rendering of the list, sidebar and reader when space is limited or the score is overridden."""

from email.message import EmailMessage

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QFont

from nbmail import __version__
from nbmail.gui.message_list.model import COLUMNS
from nbmail.gui.translation import tr
from nbmail.gui.widgets import cell_painters, painters
from nbmail.library.importer.pipeline import import_mail
from tests.helpers.gui.driver import strip_menu_markup
from tests.helpers.gui.mail_page import (
    add_mail,
    get_cell,
    get_mail_page,
    get_message_pane,
    open_message,
    open_view,
    search_for,
    select_body_tab,
)
from tests.helpers.messages import make_ham, make_message, write_mbox

LONG_SENDER = f"{'Your Bank Security Team ' * 6}<{'notice' * 8}@mail.evil.example>"


@pytest.fixture
def user(trained_path, open_window, language):
    return open_window(language=language)


def test_sender_elision_preserves_domain(trained_path, open_window, language, nbmail, monkeypatch):
    add_mail(trained_path, [make_message(sender=LONG_SENDER, day=400)])
    drawn_texts, draw_text = [], painters.draw_text

    def draw_and_record(painter, rect, text, *arguments, **options):
        if painter.fontMetrics().horizontalAdvance(text) <= rect.width():
            drawn_texts.append(text)
        return draw_text(painter, rect, text, *arguments, **options)

    monkeypatch.setattr(cell_painters, "draw_text", draw_and_record)
    user = open_window(language=language)
    open_view(user, tr("All"))
    open_message(user, 101)
    elided_text = get_message_pane(user).reader.sender_label.get_elided_text()
    assert elided_text.endswith("…@mail.evil.example>")
    get_mail_page(user).table.grab()
    assert "mail.evil.example" in drawn_texts
    assert "…@mail.evil.example>" in nbmail("list", "--search", "from:evil").stdout


def test_sidebar_sources_show_account_and_folder_names(library, open_window, language, tmp_path):
    profile = tmp_path / "abcd1234.default-release"
    folders = (
        "ImapMail/imap.x.example/INBOX",
        "Mail/Local Folders/Archives.sbd/2019",
        "Mail/Local Folders/Work.sbd/2019",
    )
    for index, folder in enumerate(folders):
        (profile / folder).parent.mkdir(parents=True, exist_ok=True)
        write_mbox(profile / folder, [make_ham(index)])
    (profile / "prefs.js").write_text(
        'user_pref("mail.server.server2.directory-rel", "[ProfD]ImapMail/imap.x.example");\n'
        'user_pref("mail.server.server2.name", "jo@x.example");\n'
    )
    import_mail(library, [profile])
    user = open_window(language=language)
    names = [entry.name for entry in user.window.workspace.sidebar.entries if entry.source]
    assert names == ["jo@x.example", "INBOX", "Local Folders", "2019 (Archives)", "2019 (Work)"]
    open_view(user, "2019 (Work)")
    assert get_mail_page(user).ids.tolist() == [3]


def test_message_list_narrow_window_keeps_top_words_column(user):
    table = get_mail_page(user).table
    assert table.viewport().height() // table.rowHeight(0) > 10
    user.window.resize(1000, 720)
    user.wait_until(lambda: table.isColumnHidden(COLUMNS.index("verdict")))
    assert not table.isColumnHidden(COLUMNS.index("words"))


def test_top_words_link_evidence_fits_column(library_path, open_window, language):
    def make_linking_message(index, host):
        message = EmailMessage()
        message["From"], message["Subject"] = f"user@sender{index}.example", f"tag{index}"
        message.set_content(f'text{index} more{index} <a href="https://{host}/">here</a>', subtype="html")
        return message.as_bytes()

    add_mail(library_path, [make_linking_message(index, "port.example") for index in range(20)], "ham", "a")
    spam = [make_linking_message(index, "casino.test") for index in range(20, 40)]
    add_mail(library_path, spam, "spam", "b")
    user = open_window(language=language)
    open_view(user, tr("All"))
    open_message(user, 40)
    first_word = user.wait_until(lambda: get_cell(user, 40, "words")).split("  ")[0]
    table = get_mail_page(user).table
    assert first_word == "+" + tr("Links")
    assert table.fontMetrics().horizontalAdvance(first_word) < table.columnWidth(COLUMNS.index("words"))


def test_reader_position_depends_on_width_and_preference(user):
    def is_beside():
        return get_message_pane(user).x() > get_mail_page(user).table.x()

    assert not is_beside()
    user.window.resize(2200, 900)
    user.wait_until(is_beside)
    user.click_menu(
        strip_menu_markup(tr("&View")), strip_menu_markup(tr("&Reading pane")), tr("Below the list")
    )
    user.wait_until(lambda: not is_beside())


def test_verdict_cell_shows_label_or_rule_override(user, nbmail):
    open_view(user, tr("All"))
    open_message(user, 100)
    user.press_keys("N")
    user.wait_until(lambda: get_cell(user, 100, "verdict") == tr("Overridden"))
    nbmail("rule", "allow", "deals.example")
    open_message(user, 99)
    user.wait_until(lambda: get_cell(user, 99, "verdict") == tr("Allowed"))


def test_category_prediction_likely_spam_is_none(trained_path, open_window, language, nbmail):
    nbmail("category", "add", "Work")
    nbmail("label", "Work", *range(1, 9))
    nbmail("correspondent", "add", "user0@deals.example")
    user = open_window(language=language)
    open_view(user, tr("Unsure"))
    open_message(user, 100)
    assert get_message_pane(user).message.probability > 0.9
    assert get_message_pane(user).message.category_prediction is None


def test_html_mode_keeps_paragraphs_and_buttons_without_underlines(trained_path, open_window, language):
    story = (
        "A long story about the harbour that runs on for well over a line, as the teasers of newsletters do."
    )
    message = EmailMessage()
    message["From"], message["Subject"] = "news@port.example", "Harbour"
    message.set_content(
        f"""<table><tr><td><a href="https://port.example/1">{story}</a><tr><td>Then <a href="https://port.example">this</a>
        <tr><td bgcolor="#0055aa"><a href="https://port.example/2">Book now</a></table>""",
        subtype="html",
    )
    add_mail(trained_path, [message.as_bytes()])
    user = open_window(language=language)
    open_view(user, tr("All"))
    search_for(user, "harbour")
    select_body_tab(user, tr("HTML"))
    body = get_message_pane(user).reader.body_view
    teaser, link, button = (body.document().find(word).charFormat() for word in ("story", "this", "Book"))
    assert "\n\nThen" in body.toPlainText()
    assert all(style.isAnchor() and not style.fontUnderline() for style in (teaser, link, button))
    assert teaser.foreground() != link.foreground()
    assert button.fontWeight() == QFont.Bold
    assert button.background().style() != Qt.NoBrush == link.background().style()


def test_cell_tooltips_explain_values(trained_path, nbmail, open_window):
    def get_tooltip(message_id, column):
        open_message(user, message_id)
        model = get_mail_page(user).table.table_model
        return user.wait_until(
            lambda: model.index(model.find_row_index(message_id), COLUMNS.index(column)).data(Qt.ToolTipRole)
        )

    nbmail("label", "ham", 95)
    nbmail("correspondent", "add", "user5@deals.example")
    user = open_window()
    open_view(user, "All")
    assert "makes this “Not spam”" in get_tooltip(95, "verdict")
    assert "not classified as spam" in get_tooltip(91, "verdict")
    assert "without your label" in get_tooltip(41, "probability")
    assert "2026" in get_tooltip(41, "date") and "+" in get_tooltip(41, "words")


def test_about_box_shows_version_and_library_path(trained_path, open_window):
    user = open_window()
    user.click_menu("Help", "About nbmail")
    box_text = user.answer_message_box("OK")
    assert __version__ in box_text and str(trained_path) in box_text
