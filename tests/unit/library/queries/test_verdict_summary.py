import pytest

from nbmail.library import contacts
from nbmail.library.importer.pipeline import import_mail
from nbmail.library.queries.message_details import explain_stored_messages
from nbmail.library.queries.similarity import find_similar_messages
from nbmail.library.queries.verdict_summary import summarize_verdict
from nbmail.library.training.labels import label_messages
from tests.helpers.messages import HAM_WORDS, SPAM_WORDS, make_ham, make_message, make_spam, write_mbox

NEW_ID = 101


@pytest.fixture
def add_mail(trained_library, tmp_path):
    def import_messages(*raw_messages, label=None):
        import_mail(trained_library, [write_mbox(tmp_path / f"{label}.mbox", raw_messages)], label)

    return import_messages


def get_summary(library, message_id=NEW_ID):
    (message,) = explain_stored_messages(library, [message_id])
    return summarize_verdict(message, find_similar_messages(library, message_id))


def get_fact_texts(summary):
    return [str(fact.text) for fact in summary.facts]


def test_summary_lists_sender_history_then_near_duplicate_then_words(trained_library, add_mail):
    add_mail(make_spam(3).replace(b"s3", b"again"))
    summary = get_summary(trained_library)
    history, duplicate, words = get_fact_texts(summary)
    assert str(summary.headline) == "It looks like spam."
    assert history == "Your other mail from user3@deals.example: 6 labelled, all as spam."
    assert duplicate.startswith("Much of its text is also in the spam “")
    assert duplicate.endswith(" s3”.")
    assert words.startswith("It uses words typical of your spam: “")


def test_summary_long_sender_address_keeps_domain(trained_library, add_mail):
    add_mail(make_message("Prize", SPAM_WORDS, f"{'bank.example.' * 6}help@evil.example"))
    assert "help@evil.example is not one of your known senders." in str(get_summary(trained_library).text)


def test_sender_history_labeled_message_excludes_itself(trained_library):
    assert "Your other mail from user3@work.example: 5 labelled, none as spam." in get_fact_texts(
        get_summary(trained_library, 4)
    )


def test_sender_history_freemail_domain_is_not_cited(trained_library, add_mail):
    add_mail(make_message("Notes", HAM_WORDS, "new@gmail.com"))
    add_mail(*(make_message(f"n{n}", HAM_WORDS, f"friend{n}@gmail.com") for n in range(9)), label="ham")
    summary = get_summary(trained_library)
    assert str(summary.headline) == "It does not look like spam."
    assert "gmail.com" not in str(summary.text)


def test_summary_cites_link_target_but_not_image_host(trained_library, add_mail):
    links = "http://www.winnings.example/ http://cdn.pictures.example/"
    add_mail(make_message("Hi", f"casino prize {links}", "x@new.example"))
    add_mail(
        *(make_message(f"n{n}", f"{SPAM_WORDS} {links}", f"a@{n}.example") for n in range(6)), label="spam"
    )
    assert "Your other mail that links to www.winnings.example: 6 labelled, all as spam." in get_fact_texts(
        get_summary(trained_library)
    )


def test_summary_label_against_score_agrees_with_verdict(trained_library, add_mail):
    add_mail(make_ham(5).replace(b"g5", b"again"))
    label_messages(trained_library, [NEW_ID], "spam")
    summary = get_summary(trained_library)
    assert str(summary.headline) == "Your choice makes this spam. The filter alone would have missed it."
    (fact,) = get_fact_texts(summary)
    assert fact.startswith("However: Much of its text is also in the non-spam message")


def test_summary_author_label_against_score_agrees_with_verdict(trained_library, add_mail):
    add_mail(make_message("One", HAM_WORDS, "news@work.example"))
    label_messages(trained_library, [NEW_ID], "spam")
    add_mail(make_ham(200).replace(b"user4@", b"news@"))
    assert str(get_summary(trained_library, NEW_ID + 1).headline).startswith("Your choice makes this spam.")


def test_summary_loosely_similar_mail_of_other_class_is_omitted(trained_library, add_mail):
    add_mail(make_message("Hi", "meeting agenda budget lunch review", "x@new.example"))
    label_messages(trained_library, [NEW_ID], "spam")
    assert {other.label for other in find_similar_messages(trained_library, NEW_ID)} == {"ham"}
    assert get_summary(trained_library).similar_messages == []


def test_summary_unsure_verdict_with_high_score_says_unsure(trained_library):
    contacts.add_contact(trained_library, "user5@deals.example")
    assert str(get_summary(trained_library, 91).headline) == "It may be spam, but the filter is unsure."


def test_summary_untrained_library_has_weak_signs(library, tmp_path):
    import_mail(library, [write_mbox(tmp_path / "one.mbox", [make_spam(1)])], None)
    assert str(get_summary(library, 1).headline) == "The evidence is weak, so the filter is unsure."
