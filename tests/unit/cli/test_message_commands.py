import math

import pytest

from nbmail import __version__
from nbmail.cli.main import nbmail as root_command
from tests.helpers.messages import make_ham, make_message, make_spam, write_mbox

pytestmark = pytest.mark.usefixtures("trained_path")


def show_message(nbmail, message_id):
    return nbmail("show", "--json", message_id).rows[0]


def test_help_every_command_prints_usage(nbmail):
    assert __version__ in nbmail("--version").stdout
    for name in root_command.commands:
        assert nbmail(name, "--help").stdout.startswith("Usage:")


def test_list_unlabeled_mail_has_verdicts(nbmail):
    rows = {row["id"]: row for row in nbmail("list", "--json").rows}
    assert all(rows[n]["verdict"] == "ham" for n in range(81, 91))
    assert all(rows[n]["verdict"] == "spam" for n in range(91, 101))
    assert (rows[1]["date"], rows[1]["label"], rows[1]["from"]) == (
        "2026-03-01T21:20:00Z",
        "ham",
        "user0@work.example",
    )


@pytest.mark.parametrize(
    "settings",
    [
        (),
        ("--word-model", "textbook"),
        ("--word-model", "bernoulli"),
        ("--calibration", "isotonic"),
        ("--top-words", 10),
    ],
)
def test_show_any_settings_contributions_sum_to_listed_score(nbmail, settings):
    nbmail("label", "spam", 81)
    nbmail("settings", *settings)
    rows_by_id = {row["id"]: row for row in nbmail("list", "--json").rows}
    for message_id in (1, 41, 81, 82, 95):
        row = show_message(nbmail, message_id)
        total = row["base"] + sum(word["contribution"] for word in row["words"]) + row["rest"]
        assert total == pytest.approx(row["log_odds"], abs=1e-6)
        by_groups = row["base"] + sum(group["contribution"] for group in row["groups"])
        assert by_groups == pytest.approx(row["log_odds"], abs=1e-9)
        assert (1 + math.tanh(total / 2)) / 2 == pytest.approx(
            rows_by_id[message_id]["spam_probability"], abs=1e-4
        )
        assert row["verdict"] == rows_by_id[message_id]["verdict"]


def test_label_against_score_sets_verdict_not_probability(nbmail):
    nbmail("label", "ham", 95)
    row = show_message(nbmail, 95)
    assert (row["label"], row["verdict"]) == ("ham", "ham")
    assert row["spam_probability"] > 0.9
    assert [row["id"] for row in nbmail("list", "--json", "--view", "disagreements").rows] == [95]


def test_unlabel_after_label_restores_scores(nbmail):
    before = nbmail("list", "--json").rows
    nbmail("label", "spam", 81, 82)
    assert nbmail("list", "--json").rows != before
    nbmail("unlabel", 81, 82)
    assert nbmail("list", "--json").rows == before


def test_undo_in_later_run_restores_labels(nbmail):
    nbmail("label", "spam", 1, 81)
    assert "labelling as spam (2)" in nbmail("undo").stdout
    assert (show_message(nbmail, 1)["label"], show_message(nbmail, 81)["label"]) == ("ham", None)
    nbmail("redo")
    assert show_message(nbmail, 1)["label"] == "spam"
    assert "nothing" in nbmail("redo").stdout


def test_label_unknown_id_changes_nothing(nbmail):
    assert "no message 999" in nbmail("label", "spam", 81, 999, status=1).stderr
    assert "no message 999" in nbmail("show", 999, status=1).stderr
    assert show_message(nbmail, 81)["label"] is None


def test_classify_mbox_keeps_order_and_stores_nothing(nbmail, tmp_path):
    rows = nbmail(
        "classify", "--json", write_mbox(tmp_path / "box", [make_spam(200), make_ham(200), make_spam(201)])
    ).rows
    assert [row["verdict"] for row in rows] == ["spam", "ham", "spam"]
    assert len(nbmail("list", "--json").rows) == 100


def test_output_control_characters_are_replaced(nbmail, tmp_path):
    raw = b"From: \x1b[2J <a@example.org>\nSubject: =?utf-8?q?=1B]0;owned=07=C2=9B?=\n\n\x1b[31mred\x08\n"
    path = write_mbox(tmp_path / "box", [raw])
    nbmail("import", path)
    for arguments in (["list"], ["show", 101], ["classify", path], ["show", "--json", 101]):
        output = nbmail(*arguments, color=True).stdout
        assert "owned" in output
        assert not set(output) & set("\x1b\x07\x08\x9b")


def test_list_search_matches_chinese_and_folded_words(nbmail, tmp_path):
    mail = [
        make_message("季度报告", "请开发票。", "李雷 <lei@example.cn>"),
        make_message("Invoices", "发 现 门票 café"),
    ]
    nbmail("import", write_mbox(tmp_path / "box", mail))

    def search_ids(query):
        return [row["id"] for row in nbmail("list", "--json", "--search", query).rows]

    assert (
        search_ids("发票") == search_ids("from:李雷") == search_ids("subject:报告 from:example.cn") == [101]
    )
    assert search_ids("invo") == search_ids("CAFE") == search_ids("subject: invoices") == [102]
    assert search_ids("subject:发票") == search_ids("from:invoices") == search_ids('"; DROP') == []


def test_rule_matching_sender_sets_verdict_not_probability(nbmail):
    nbmail("rule", "allow", "@Deals.example")
    nbmail("rule", "block", "user5@work.example")
    allowed, blocked = show_message(nbmail, 91), show_message(nbmail, 81)
    assert (allowed["verdict"], blocked["verdict"]) == ("ham", "spam")
    assert allowed["spam_probability"] > 0.99
    assert "always allow deals.example" in nbmail("show", 91).stdout
    assert show_message(nbmail, 41)["verdict"] == "spam"
    nbmail("rule", "remove", "deals.example")
    assert show_message(nbmail, 91)["verdict"] == "spam"
    assert "neither" in nbmail("rule", "allow", "my friend", status=1).stderr


def test_rule_allow_forged_sender_does_not_match(nbmail, tmp_path):
    body = "winner prize lottery casino pills cheap offer urgent"
    failed = {"Authentication_Results": "mx.example.org; dmarc=fail header.from=bank.example"}
    mail = [
        make_message("prize", body, "help@mail.bank.example"),
        make_message("prize", body, '"help@bank.example" <user1@deals.example>'),
        make_message("prize", body, "help@bank.example", **failed),
        make_message("prize", body, "help@notbank.example"),
    ]
    nbmail("rule", "allow", "bank.example")
    nbmail("import", write_mbox(tmp_path / "box", mail))
    expected = [True, False, False, False]
    inbox = {row["id"] for row in nbmail("list", "--json", "--view", "inbox").rows}
    assert [n in inbox for n in range(101, 105)] == expected
    assert [
        row["verdict"] == "ham" for row in nbmail("classify", "--json", tmp_path / "box").rows
    ] == expected


@pytest.mark.parametrize(
    "option",
    [("--alpha", 0), ("--alpha", "nan"), ("--spam-from", 1.5), ("--good-below", 0.995), ("--top-words", -1)],
)
def test_settings_out_of_range_are_rejected(nbmail, option):
    before = nbmail("settings", "--json").rows
    assert "must be" in nbmail("settings", *option, status=1).stderr
    assert nbmail("settings", "--json").rows == before


def test_category_labels_are_predicted_and_keep_spam_scores(nbmail, tmp_path):
    receipts = [
        make_message(f"Receipt {n}", f"order total paid card shipping {n}", "till@shop.example")
        for n in range(9)
    ]
    nbmail("import", write_mbox(tmp_path / "box", receipts))
    nbmail("label", "ham", *range(101, 109))
    before = [row["spam_probability"] for row in nbmail("list", "--json").rows]
    nbmail("category", "add", "Receipts")
    nbmail("label", "receipts", *range(101, 109))
    assert [row["spam_probability"] for row in nbmail("list", "--json").rows] == pytest.approx(before)
    assert show_message(nbmail, 109)["category"]["name"] == "Receipts"
    assert show_message(nbmail, 81)["category"]["name"] == "ham"
    nbmail("category", "rename", "Receipts", "账单")
    assert show_message(nbmail, 101)["label"] == "账单"
    nbmail("category", "remove", "账单")
    nbmail("undo")
    assert show_message(nbmail, 101)["label"] == "ham"
    nbmail("check")


def test_evaluate_trained_library_reports_counts(nbmail):
    (report,) = nbmail("evaluate", "--json").rows
    assert (report["good"], report["spam"], report["good_lost"]) == (40, 40, 0)
    assert f"Spam caught: {report['spam_caught']} of 40" in nbmail("evaluate").stdout
    nbmail("unlabel", *range(1, 31))
    assert "15 more" in nbmail("evaluate", status=1).stderr


@pytest.mark.parametrize(
    "pattern, sender, is_unambiguous",
    [
        ("bücher.example", "a@xn--bcher-kva.example", True),
        ("xn--bcher-kva.example.", "a@shop.Bücher.example", True),
        ("a@bücher.example", "A@XN--BCHER-KVA.example", True),
        ("bad.example", "a@bad.example.", False),
        ("bad.example", "Team :( <a@bad.example>", False),
        ("bad.example", "b@other.example, a@bad.example", False),
    ],
)
def test_rule_ambiguous_sender_matches_block_but_not_allow(nbmail, tmp_path, pattern, sender, is_unambiguous):
    nbmail("import", write_mbox(tmp_path / "box", [f"From: {sender}\nSubject: odd\n\nText\n".encode()]))
    nbmail("rule", "block", pattern)
    (row,) = nbmail("list", "--json", "--search", "subject:odd").rows
    assert (row["verdict"], show_message(nbmail, row["id"])["rule"]["allow"]) == ("spam", False)
    nbmail("rule", "allow", pattern.rstrip(".").replace("bücher", "xn--bcher-kva"))
    assert (show_message(nbmail, row["id"])["rule"] or {}).get("allow") == (is_unambiguous or None)


def test_evaluate_compare_lists_best_model_first(nbmail):
    rows = nbmail("evaluate", "--compare", "--json").rows
    assert {row["word_model"] for row in rows} == {"tuned", "textbook", "bernoulli"}
    assert rows[0]["log_loss"] == min(row["log_loss"] for row in rows)
    table = nbmail("evaluate", "--compare").stdout.splitlines()[1:]
    assert [line.split()[0] for line in table] == [row["word_model"] for row in rows]


def test_list_limit_prints_newest_matches(nbmail):
    arguments = ("list", "--json", "--view", "spam")
    assert nbmail(*arguments, "--limit", 3).rows == nbmail(*arguments).rows[:3]
    assert "--limit" in nbmail("list", "--limit", 0, status=2).stderr
