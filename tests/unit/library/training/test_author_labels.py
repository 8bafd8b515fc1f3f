"""A manual label on one message decides its author's later mail."""

import itertools

import pytest

from nbmail.classifier.labels import HAM, LabelSource
from nbmail.library.queries.senders import query_senders
from nbmail.library.training.labels import PendingUndoEntry, set_labels
from nbmail.library.training.message_index import get_message_index
from nbmail.library.training.scorer import classify_raw_messages, classify_stored_messages
from nbmail.library.training.verdict import VerdictReason
from nbmail.store.labels import Label
from tests.helpers.messages import HAM_WORDS, SPAM_WORDS, make_message, write_mbox
from tests.helpers.relayed_messages import GROUP_ADDRESS, make_group_post, make_pass_header

AUTHOR = "news@shop.example"
FAILED = {"Authentication_Results": "mx.example.org; dmarc=fail"}
PASSED = {"Authentication_Results": make_pass_header("shop.example")}
UNALIGNED = {"Authentication_Results": make_pass_header("bulk.example")}
INCONCLUSIVE = {"Authentication_Results": "mx.example.org; spf=none; dkim=none"}
LIST_POST = {"List_Post": f"<mailto:{GROUP_ADDRESS}>"}


def make_mail(body=HAM_WORDS, sender=AUTHOR, day=10, **headers):
    return make_message(body[:14], body, sender, day=day, **headers)


@pytest.fixture
def store_message(nbmail, trained_library, tmp_path):
    """Return a function that imports a unique copy of a message, and returns its id."""
    ids = itertools.count(101)

    def import_message(raw, *options, folder="mail"):
        message_id = next(ids)
        (directory := tmp_path / str(message_id)).mkdir()
        nbmail(
            "import", *options, write_mbox(directory / folder, [b"Message-ID: <%d@x>\n" % message_id + raw])
        )
        return message_id

    return import_message


@pytest.fixture
def get_author_verdict(trained_library):
    """Return a function that gives the verdict that an author label sets, or None. Views must agree."""

    def get_verdict(message_id):
        classification = classify_stored_messages(trained_library, [message_id])[message_id]
        if classification.reason != VerdictReason.AUTHOR_LABEL:
            return None
        assert get_message_index(trained_library).verdicts[message_id] == classification.verdict
        return str(classification.verdict)

    return get_verdict


@pytest.mark.parametrize(("label", "body"), [("spam", HAM_WORDS), ("ham", SPAM_WORDS)])
def test_label_decides_later_mail_until_undone(nbmail, trained_library, store_message, label, body):
    nbmail("label", label, store_message(make_mail(body)))
    later_id = store_message(make_mail(body))
    for command, is_decided in (("undo", False), ("redo", True)):
        get_message_index(trained_library)  # fills the cache that `command` must invalidate
        nbmail(command)
        nbmail("list")  # stores the scores
        (row,) = nbmail("show", "--json", later_id).rows
        assert (row["reason"] == "author_label") == (row["verdict"] == label) == is_decided
        assert get_message_index(trained_library).verdicts[later_id] == ("ham", "unsure", "spam").index(
            row["verdict"]
        )
    assert f"You labelled an earlier message from {AUTHOR}" in nbmail("show", later_id).stdout
    unstored = make_mail(body, day=11)
    assert nbmail("classify", "--json", "-", input=unstored).rows[0]["verdict"] == label
    assert nbmail("filter", "--pass", input=unstored).stdout.startswith(f"X-Nbmail: {label};")
    assert next(classify_raw_messages(trained_library, [unstored])).reason == VerdictReason.AUTHOR_LABEL


def test_label_alternating_classes_stop_deciding_later_mail(nbmail, store_message, get_author_verdict):
    for label, expected in (("ham", "ham"), ("spam", "spam"), ("ham", "ham"), ("spam", None)):
        nbmail("label", label, store_message(make_mail()))
        assert get_author_verdict(store_message(make_mail(day=11))) == expected


def test_label_spares_stored_and_older_mail(nbmail, store_message, get_author_verdict):
    labeled_id, stored_id = store_message(make_mail()), store_message(make_mail(day=11))
    nbmail("label", "spam", labeled_id)
    assert get_author_verdict(stored_id) is None
    assert get_author_verdict(store_message(make_mail(day=9))) is None
    assert get_author_verdict(store_message(make_mail(day=11))) == "spam"


@pytest.mark.parametrize(
    ("label", "labeled", "later", "expected_verdict"),
    [
        ("spam", make_mail(**FAILED), make_mail(**FAILED), None),
        ("spam", make_mail(**UNALIGNED), make_mail(**PASSED), None),
        ("spam", make_mail(**UNALIGNED), make_mail(**UNALIGNED), "spam"),
        ("spam", make_mail(), make_mail(**PASSED), None),
        ("spam", make_mail(**PASSED), make_mail(), "spam"),
        ("spam", make_mail(sender="me@example.org"), make_mail(sender="me@example.org"), None),
        ("spam", *[make_mail(sender="MAILER-DAEMON@shop.example")] * 2, None),
        ("spam", *[make_mail(sender=GROUP_ADDRESS, **LIST_POST)] * 2, None),
        ("spam", make_mail(**LIST_POST), make_mail(**LIST_POST), "spam"),
        ("spam", make_mail(**LIST_POST), make_mail(), None),
        ("spam", make_group_post(AUTHOR), make_group_post(AUTHOR), "spam"),
        ("spam", make_group_post(AUTHOR), make_group_post("bo@shop.example"), None),
        ("spam", make_group_post(AUTHOR), make_mail(), None),
        ("ham", make_mail(), make_mail(**FAILED), None),
        ("ham", make_mail(), make_mail(**LIST_POST), None),
        ("ham", make_group_post(AUTHOR), make_group_post(AUTHOR), "ham"),
        ("ham", make_group_post(AUTHOR), make_group_post(AUTHOR, is_signed=False), None),
        ("ham", make_group_post(AUTHOR), make_group_post(AUTHOR, relay="info@deals.example"), None),
    ],
    ids=itertools.count(),
)
def test_label_forgeable_or_shared_sender_limits_scope(
    nbmail, store_message, get_author_verdict, label, labeled, later, expected_verdict
):
    nbmail("label", label, store_message(labeled))
    assert get_author_verdict(store_message(later)) == expected_verdict


@pytest.mark.parametrize(
    "messages",
    [[make_mail(**LIST_POST)] * 2, [make_mail(sender=f"{name} <{AUTHOR}>") for name in ("A", "B", "C", "D")]],
    ids=["list member", "shared address"],
)
def test_spam_label_established_sender_sets_no_block(nbmail, store_message, get_author_verdict, messages):
    ids = list(map(store_message, messages))
    nbmail("label", "spam", ids[-1])
    assert get_author_verdict(store_message(messages[0])) is None


def test_bulk_and_import_labels_decide_no_later_mail(nbmail, store_message, get_author_verdict):
    store_message(make_mail(), "--label", "spam")
    store_message(make_mail(), "--label-from-folders", folder="Junk")
    nbmail("label", "spam", store_message(make_mail()), store_message(make_mail()))
    assert get_author_verdict(store_message(make_mail())) is None


def test_bulk_label_after_clearing_does_not_restore_author_label(nbmail, store_message, get_author_verdict):
    ids = [store_message(make_mail()) for _ in range(2)]
    nbmail("label", "spam", ids[0])
    nbmail("unlabel", ids[0])
    nbmail("label", "spam", *ids)
    later_id = store_message(make_mail())
    assert get_author_verdict(later_id) is None
    nbmail("undo")
    nbmail("undo")
    assert get_author_verdict(later_id) == "spam"


def test_move_out_of_junk_cancels_spam_label(nbmail, trained_library, store_message, get_author_verdict):
    nbmail("label", "spam", store_message(make_mail()))
    rescued_id, later_id = store_message(make_mail()), store_message(make_mail())
    set_labels(trained_library, [rescued_id], Label(HAM, LabelSource.MOVE), PendingUndoEntry("move"))
    assert get_author_verdict(later_id) is None
    nbmail("undo")
    assert get_author_verdict(later_id) == "spam"


def test_last_label_wins_and_overrules_junk_folder(nbmail, store_message, get_author_verdict):
    nbmail("label", "spam", store_message(make_mail()))
    nbmail("label", "ham", store_message(make_mail()))
    assert (
        get_author_verdict(store_message(make_mail(SPAM_WORDS), "--label-from-folders", folder="Junk"))
        == "ham"
    )


def test_spam_label_overrules_inbox_folder_for_later_mail_only(nbmail, store_message, get_author_verdict):
    earlier_id = store_message(make_mail(), "--label-from-folders", folder="Inbox")
    nbmail("label", "spam", store_message(make_mail(SPAM_WORDS)))
    later_id = store_message(make_mail(), "--label-from-folders", folder="Inbox")
    assert get_author_verdict(earlier_id) is None
    assert get_author_verdict(later_id) == "spam"
    assert [row["id"] for row in nbmail("list", "--json", "--view", "missed").rows] == [later_id]
    assert get_author_verdict(store_message(make_mail(), "--label", "ham")) is None


def test_sender_row_contact_lifts_block_and_rule_is_reported(nbmail, trained_library, store_message):
    nbmail("label", "spam", store_message(make_mail()))
    row = query_senders(trained_library, AUTHOR).get_row(0)
    assert (row.rule, row.author_label) == (None, "spam")
    nbmail("correspondent", "add", AUTHOR)
    nbmail("rule", "allow", "shop.example")
    row = query_senders(trained_library, AUTHOR).get_row(0)
    assert (row.rule, row.author_label) == (("shop.example", True), None)


@pytest.mark.parametrize(("labeled_headers", "expected"), [(PASSED, None), (INCONCLUSIVE, "ham")])
def test_ham_label_later_mail_without_pass_is_decided_only_if_author_never_passed(
    nbmail, store_message, get_author_verdict, labeled_headers, expected
):
    nbmail("label", "ham", store_message(make_mail(**labeled_headers)))
    assert get_author_verdict(store_message(make_mail(SPAM_WORDS, **INCONCLUSIVE))) == expected
