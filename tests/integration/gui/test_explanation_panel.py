"""The explanation panel and the warning banner, by mouse and keyboard, in both languages."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from nbmail.gui.message_list.model import COLUMNS
from nbmail.gui.message_view.evidence_rows import RowKind
from nbmail.gui.message_view.word_popup import WordPopup
from nbmail.gui.translation import tr
from nbmail.library.library import Library
from nbmail.library.training.categories import add_category
from nbmail.library.training.labels import label_messages
from tests.helpers.gui.mail_page import (
    add_mail,
    get_cell,
    get_listed_ids,
    get_mail_page,
    get_message_pane,
    locate_bar,
    open_message,
    open_view,
)
from tests.helpers.messages import make_ham, make_message, make_spam
from tests.helpers.modern_messages import make_delivered_message

SPAM_MESSAGE = make_message(
    "Hello",
    "lottery casino jackpot winner prize bonus pills offer cheap claim and the agenda",
    "x@new.example",
)


@pytest.fixture
def open_reader(trained_path, open_window, language):
    """A function that imports messages, opens a window on the first one and returns its `User`."""

    def create_user(*messages):
        add_mail(trained_path, messages)
        user = open_window(language=language)
        open_view(user, tr("All"))
        open_message(user, 101)
        user.wait_until_idle()
        return user

    return create_user


def get_evidence_rows(user, *kinds):
    return [row for row in get_message_pane(user).explanation_panel.evidence_tree.rows if row.kind in kinds]


def click_evidence_row(user, predicate):
    tree = get_message_pane(user).explanation_panel.evidence_tree
    user.click(
        tree.viewport(),
        locate_bar(user, next(index for index, row in enumerate(tree.rows) if predicate(row))),
    )


def assert_contributions_sum_to_total(user):
    groups = get_evidence_rows(user, RowKind.EXPANDED_GROUP, RowKind.COLLAPSED_GROUP)
    (total,) = get_evidence_rows(user, RowKind.TOTAL)
    assert total.contribution == get_message_pane(user).message.explanation.log_odds
    assert total.contribution == pytest.approx(
        sum(row.contribution for row in groups + get_evidence_rows(user, RowKind.OFFSET))
    )
    child_rows = get_evidence_rows(user, RowKind.EVIDENCE, RowKind.SHOW_MORE, RowKind.REMAINDER)
    for group in get_evidence_rows(user, RowKind.EXPANDED_GROUP):
        group_sum = sum(row.contribution or 0 for row in child_rows if row.group == group.group)
        assert group_sum == pytest.approx(group.contribution, abs=0.005)


def test_explanation_shows_summary_and_groups_expand_to_evidence(open_reader, language):
    user = open_reader(SPAM_MESSAGE)
    panel, explanation = get_message_pane(user).explanation_panel, get_message_pane(user).message.explanation
    first, second, third = (item.text for item in explanation.select_top_evidence(3))
    assert panel.summary_label.isVisible()
    assert [label.text() for label in (panel.summary_label, *panel.fact_list.labels)] == {
        "en": [
            "It looks like spam.",
            f"It uses words typical of your spam: “{first}”, “{second}”, “{third}”.",
            "x@new.example is not one of your known senders.",
        ],
        "zh_CN": [
            "疑似垃圾邮件。",
            f"含有垃圾邮件中的常见词：“{first}”、“{second}”、“{third}”。",
            "x@new.example 不是你已知的发件人。",
        ],
    }[language]
    assert [row.text for row in get_evidence_rows(user, RowKind.EXPANDED_GROUP)] == [tr("Wording")]
    assert {row.text for row in get_evidence_rows(user, RowKind.COLLAPSED_GROUP)} == {
        *(tr("Sender"), tr("Links and attachments"), tr("Delivery"), tr("Formatting"))
    }
    assert_contributions_sum_to_total(user)

    click_evidence_row(user, lambda row: row.kind is RowKind.SHOW_MORE)
    assert_contributions_sum_to_total(user)
    rows_by_text = {row.text: row for row in get_evidence_rows(user, RowKind.EVIDENCE)}
    assert rows_by_text["casino"].contribution > 0 > rows_by_text["agenda"].contribution
    assert rows_by_text.keys().isdisjoint({"and", "the", "casino jackpot"})
    item = panel.evidence_tree.topLevelItem(panel.evidence_tree.rows.index(rows_by_text["casino"]))
    assert (item.text(2), item.text(3)) == (str(rows_by_text["casino"].evidence.spam_count), "0")
    assert get_cell(user, 101, "words").startswith(f"+{first}  +{second}")

    click_evidence_row(user, lambda row: row.text == tr("Wording"))
    assert get_evidence_rows(user, RowKind.EVIDENCE, RowKind.EXPANDED_GROUP) == []
    assert_contributions_sum_to_total(user)


def test_explanation_heaviest_group_without_key_evidence_is_expanded(trained_path, open_reader):
    relay = "from mail.relay.example by mx.example.org"
    add_mail(trained_path, [make_message("", "", "x@new.example", Received=relay)])
    add_mail(trained_path, [make_message(f"s{n}", Received=relay) for n in range(20)], "spam")
    user = open_reader(SPAM_MESSAGE)
    delivery = get_message_pane(user).message.explanation.ranked_groups[0]
    assert (delivery.name, delivery.key_evidence) == ("delivery", [])
    assert tr("Delivery") in [row.text for row in get_evidence_rows(user, RowKind.EXPANDED_GROUP)]
    route_text = tr("delivery route: {word}", word="relay.example")
    assert route_text in [row.text for row in get_evidence_rows(user, RowKind.EVIDENCE)]


def test_evidence_tree_keyboard_expands_group_and_mutes_row(open_reader):
    user = open_reader(make_message("Hello", "zzz", "user1@deals.example"))
    tree, previous_log_odds = (
        get_message_pane(user).explanation_panel.evidence_tree,
        get_message_pane(user).message.explanation.log_odds,
    )
    for _ in range(12):
        if not tree.hasFocus():
            user.press_keys("Tab")
    assert (tree.rows[0].kind, tree.rows[0].text) == (RowKind.EXPANDED_GROUP, tr("Sender"))
    user.press_keys("Home", "Left")
    assert tree.rows[0].kind is RowKind.COLLAPSED_GROUP
    user.press_keys("Right", "Down")
    row = tree.rows[tree.currentIndex().row()]
    assert row.text == tr("sender's address: {word}", word="user1@deals.example")
    user.press_keys("Return")
    popup = user.wait_for_dialog(WordPopup)
    assert row.text in [label.text() for label in popup.findChildren(QLabel)]
    user.click_button(tr("Mute"), popup)
    user.wait_until_idle()
    assert get_message_pane(user).message.explanation.log_odds < previous_log_odds
    assert row.text not in [other.text for other in tree.rows]
    assert_contributions_sum_to_total(user)


def test_similar_message_row_opens_that_message(open_reader):
    user = open_reader(make_spam(3).replace(b"s3", b"again"), make_ham(5).replace(b"g5", b"again"))
    similar = [row.similar_message for row in get_evidence_rows(user, RowKind.SIMILAR)]
    assert (similar[0].id, {other.label for other in similar}) == (44, {"spam"})
    assert [row.text for row in get_evidence_rows(user, RowKind.HEADING)] == [tr("Similar labelled mail")]
    click_evidence_row(user, lambda row: row.similar_message)
    user.wait_until(lambda: get_message_pane(user).message and get_message_pane(user).message.id == 44)
    user.wait_until_idle()
    assert 44 not in [row.similar_message.id for row in get_evidence_rows(user, RowKind.SIMILAR)]

    open_message(user, 102)
    user.wait_until_idle()
    click_evidence_row(user, lambda row: row.kind is RowKind.HEADING)
    user.press_keys("Down", "Return")
    user.wait_until(lambda: get_message_pane(user).message and get_message_pane(user).message.id == 6)


def test_warning_banner_is_shown_regardless_of_label(open_reader):
    link = '<a href="https://evil.example/in">https://www.bank.example/</a> <b>agenda</b>'
    files = [("<b>bill.pdf.exe", b"MZ")]
    user = open_reader(
        make_delivered_message("gmail", "boss@w0rk.example", "Hi", "", html=link, result="fail", files=files)
    )
    banner = get_message_pane(user).reader.warning_banner
    expected = [
        tr(
            "The sender's domain, {domain}, looks like {imitated}, which you know.",
            domain="w0rk.example",
            imitated="work.example",
        ),
        tr(
            "It failed sender verification ({checks}), so the sender may be forged.",
            checks="DKIM, DMARC, SPF",
        ),
        tr(
            "A link shows {displayed} but leads to {target}.", displayed="bank.example", target="evil.example"
        ),
        tr("The attachment “{name}” can run as a program.", name="_b_bill.pdf.exe"),
    ]
    assert banner.isVisible()
    assert [label.text() for label in banner.labels] == expected
    open_message(user, 100)
    user.wait_until_idle()
    assert not banner.isVisible()
    open_message(user, 101)
    user.press_keys("N")
    user.wait_until_idle()
    open_message(user, 101)
    user.wait_until_idle()
    assert get_message_pane(user).message.label == "ham"
    assert len(banner.labels) == len(expected)


def test_explanation_label_against_score_agrees_with_badge(open_reader):
    user = open_reader(make_ham(5).replace(b"g5", b"again"))
    user.press_keys("S")
    user.wait_until_idle()
    open_message(user, 101)
    user.wait_until_idle()
    panel = get_message_pane(user).explanation_panel
    assert [label.text() for label in (panel.verdict_label, panel.title_label, panel.summary_label)] == [
        tr("Spam"),
        tr("Why: your choice"),
        tr("Your choice makes this spam. The filter alone would have missed it."),
    ]


def test_message_list_warned_message_has_icon_and_tooltip(open_reader):
    user = open_reader(
        make_message("Invoice", "casino", "PayPal <a@other.example>"),
        make_message("Invoice", "casino", "PayPal <a@paypal.com>"),
    )
    table = get_mail_page(user).table
    warned, genuine = (
        table.table_model.index(get_listed_ids(user).index(message_id), COLUMNS.index("subject"))
        for message_id in (101, 102)
    )

    def has_icon(index):
        table.scrollTo(index)
        user.wait_until_idle()
        image = table.viewport().grab(table.visualRect(index)).toImage()
        colors = (image.pixelColor(x, y) for x in range(30) for y in range(image.height()))
        return any(color.red() > 2 * color.blue() + 20 for color in colors)

    assert (has_icon(warned), has_icon(genuine)) == (True, False)
    assert "other.example" in warned.data(Qt.ToolTipRole)
    assert "paypal.com" not in genuine.data(Qt.ToolTipRole)


def test_category_tab_high_spam_probability_is_hidden(trained_path, open_reader):
    with Library(trained_path) as library:
        add_category(library, "Work")
        label_messages(library, range(1, 11), "Work")
    user = open_reader(SPAM_MESSAGE)
    assert get_message_pane(user).message.probability > 0.9
    assert not get_message_pane(user).explanation_panel.tab_bar.isVisible()
    open_message(user, 81)
    assert get_message_pane(user).explanation_panel.tab_bar.isVisible()
