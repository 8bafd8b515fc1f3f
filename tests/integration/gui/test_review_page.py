"""The Review page."""

import pytest

from nbmail.gui.translation import tr
from nbmail.store.file_lock import acquire_transient_lock
from tests.helpers.gui.mail_page import (
    add_mail,
    get_listed_ids,
    get_mail_page,
    get_message_pane,
    get_sidebar_counts,
    open_view,
    read_stored_labels,
)
from tests.helpers.messages import make_ham, make_spam
from tests.helpers.models import make_mixed_messages


def wait_for_review_message(user):
    review = user.window.workspace.current_page
    user.wait_until(lambda: len(review.target_ids))
    return review.pane.message


def test_review_untrained_library_labels_each_message_with_one_key(library_path, open_window):
    add_mail(library_path, [*map(make_ham, range(25)), *map(make_spam, range(25))])
    user = open_window()
    health_bar = user.window.workspace.notices.health_bar
    assert "10 more non-spam and 3 more spam" in health_bar.text_label.text()
    user.click_button("Start Review")
    seen_ids = set()
    for _ in range(50):
        message = wait_for_review_message(user)
        seen_ids.add(message.id)
        user.press_keys("S" if "deals" in message.sender else "N")
    user.wait_until_idle()
    assert len(seen_ids) == 50
    assert read_stored_labels(library_path, range(1, 51)) == ["ham"] * 25 + ["spam"] * 25
    assert get_message_pane(user).placeholder.title_label.text() == "Nothing left to review"
    assert not health_bar.isVisible()


def test_review_skip_back_and_undo_restore_position(user, library_path):
    open_view(user, "Review")
    first_id = wait_for_review_message(user).id
    user.click_button("Skip (J)")
    second_id = wait_for_review_message(user).id
    assert second_id != first_id
    user.press_keys("K")
    assert wait_for_review_message(user).id == first_id

    user.click_button("Spam (S)")
    assert wait_for_review_message(user).id == second_id
    user.press_keys("Ctrl+Z")
    assert wait_for_review_message(user).id == first_id
    user.wait_until_idle()
    assert read_stored_labels(library_path, [first_id, second_id]) == [None, None]


@pytest.mark.parametrize(
    ("headers", "button", "label", "expected_text"),
    [
        ({"List_Id": "<talk.example>"}, "Not spam (N)", "ham", "that mailing list"),
        ({"sender": "deals@shop.example"}, "Spam (S)", "spam", "deals@shop.example"),
    ],
)
def test_review_answer_offers_to_label_rest_of_list_or_sender(
    library_path, open_window, headers, button, label, expected_text
):
    add_mail(library_path, make_mixed_messages(range(8), 0.5, **headers))
    user = open_window()
    user.press_keys("Ctrl+R")
    wait_for_review_message(user)
    user.click_button(button)
    bar = user.window.workspace.current_page.related_bar
    user.wait_until(bar.isVisible)
    assert expected_text in bar.text_label.text()
    user.click_button("Label the other 7")
    user.wait_until(lambda: read_stored_labels(library_path, range(1, 9)) == [label] * 8)
    assert not bar.isVisible()
    user.wait_until_idle()
    user.press_keys("Ctrl+Z")
    user.wait_until(lambda: read_stored_labels(library_path, range(1, 9)).count(None) == 7)


def test_review_second_key_before_next_message_is_ignored(user):
    user.press_keys("Ctrl+R")
    wait_for_review_message(user)
    user.press_keys("S", "S")
    user.wait_until_idle()
    assert get_sidebar_counts(user)["Labelled"] == 81


def test_review_without_improvement_advises_stopping(trained_path, open_window, language, nbmail):
    add_mail(trained_path, map(make_ham, range(100, 115)))
    nbmail(
        "settings", "--good-below", "1e-15", "--spam-from", "0.999999999999999"
    )  # keep every verdict unsure
    user = open_window(language=language)
    user.press_keys("Ctrl+R")
    advice_label = user.window.workspace.current_page.progress_panel.advice_label
    assert advice_label.text().endswith(tr("Continue until it catches {target:.0%}.", target=0.8))
    stop_advice = tr("Your last {count} labels added little: stop, or import more of your mail.", count=30)
    for _ in range(30):
        message = wait_for_review_message(user)
        assert not advice_label.text().endswith(stop_advice)
        user.click_button(tr("Spam (S)") if "deals" in message.sender else tr("Not spam (N)"))
    user.wait_until(lambda: advice_label.text().endswith(stop_advice))


def test_review_answers_ahead_of_fit_replace_outdated_estimate(user, library_path):
    user.press_keys("Ctrl+R")
    advice_label = user.window.workspace.current_page.progress_panel.advice_label
    with acquire_transient_lock(library_path, "fit", lambda: None):
        for _ in range(4):
            user.press_keys("S" if "deals" in wait_for_review_message(user).sender else "N")
        user.wait_until(lambda: "the effect of your last 4 labels" in advice_label.text())
    user.wait_until(lambda: advice_label.text().startswith("The filter catches about"))


def test_message_list_hidden_by_review_refreshes_when_shown(user):
    first_id, model = get_listed_ids(user)[0], get_mail_page(user).table.table_model
    previous_row = model.get_row(0)
    user.press_keys("Ctrl+R")
    wait_for_review_message(user)
    user.press_keys("N")
    user.wait_until_idle()
    assert model.get_row(0) is previous_row
    open_view(user, "Not spam")
    assert model.get_row(0).id == get_message_pane(user).message.id == first_id
    assert previous_row.explanation != model.get_row(0).explanation
    assert model.get_row(0).probability == pytest.approx(get_message_pane(user).message.probability)
