from nbmail.library.importer.pipeline import import_mail
from nbmail.library.maintenance.removal import remove_messages
from nbmail.library.queries import message_details, views, vocabulary
from nbmail.library.queries.views import View
from nbmail.library.queries.vocabulary import list_vocabulary
from nbmail.library.training import muted_words
from tests.helpers.messages import make_ham, make_message, write_mbox


def test_word_lookup_returns_counts_and_muting_hides_evidence(trained_library):
    stats = vocabulary.find_token_stats_at(trained_library, "a big Jackpot!", 8)
    matching_ids = views.query_messages(trained_library, View("word", stats.word.token_ids)).ids
    assert (stats.word.text, stats.ham_count, stats.spam_count) == ("jackpot", 0, (matching_ids <= 80).sum())
    assert stats.weight > 0

    def list_evidence():
        (message,) = message_details.explain_stored_messages(trained_library, [matching_ids.max()])
        return [item.text for item in message.explanation.evidence]

    assert "jackpot" in list_evidence()
    muted_words.mute_word(trained_library, stats.word)
    assert [entry.word.text for entry in vocabulary.list_muted_word_stats(trained_library)] == ["jackpot"]
    muted_evidence = list_evidence()
    muted_words.unmute_word(trained_library, stats.word)
    assert list_evidence().count("jackpot") == muted_evidence.count("jackpot") + 1


def test_vocabulary_order_and_query_select_expected_words(trained_library):
    spam_words, ham_words = (list_vocabulary(trained_library, order, count=12) for order in ("spam", "ham"))
    assert len(spam_words) == len(ham_words) == 12
    assert all(entry.spam_count > entry.ham_count for entry in spam_words)
    assert all(entry.ham_count > entry.spam_count for entry in ham_words)
    assert {entry.word.text for entry in list_vocabulary(trained_library, query="lott")} >= {"lottery"}


def test_vocabulary_default_list_ranks_frequent_content_words_first(library, tmp_path):
    rare = "zauberei zauberer zauberin zaubern"
    junk = [make_message(f"n{n}", f"das ist nicht für Gewinner gewinnen {rare * (n < 3)}") for n in range(20)]
    import_mail(library, [write_mbox(tmp_path / "a.mbox", junk)], "spam")
    import_mail(library, [write_mbox(tmp_path / "b.mbox", map(make_ham, range(20)))], "ham")
    body_words = [entry.word.text for entry in list_vocabulary(library) if entry.word.field_key == "body"]
    assert [word[:6] for word in body_words] == ["gewinn", "zauber"]
    assert "nicht" in [entry.word.text for entry in list_vocabulary(library, query="nicht")]


def test_vocabulary_after_example_is_removed_refers_to_remaining_messages(trained_library):
    removed_id = list_vocabulary(trained_library)[0].word.example_message_id
    remove_messages(trained_library, [removed_id])
    example_ids = {entry.word.example_message_id for entry in list_vocabulary(trained_library)}
    assert example_ids
    assert removed_id not in example_ids
