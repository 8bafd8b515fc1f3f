"""Commands and options for scripts: `status`, `classify --explain`, `export -`, --db and label aliases."""

import pytest

from tests.helpers.messages import make_ham, make_spam

pytestmark = pytest.mark.usefixtures("trained_path")


def test_status_trained_library_reports_counts(nbmail):
    (status,) = nbmail("status", "--json").rows
    assert (status["messages"], status["labels"]) == (100, {"ham": 40, "spam": 40})
    assert status["verdicts"] == {"ham": 50, "unsure": 0, "spam": 50}
    assert "50 ham, 0 unsure, 50 spam" in nbmail("status").stdout


def test_classify_explain_new_message_prints_evidence_and_stores_nothing(nbmail):
    (plain,) = nbmail("classify", "--json", "-", input=make_spam(500)).rows
    (row,) = nbmail("classify", "--json", "--explain", "-", input=make_spam(500)).rows
    assert {key: row[key] for key in plain} == pytest.approx(plain)
    assert row["base"] + sum(group["contribution"] for group in row["groups"]) == pytest.approx(
        plain["log_odds"]
    )
    nbmail("rule", "block", "deals.example")
    output = nbmail("classify", "--explain", "-", input=make_spam(500)).stdout
    assert "Log odds" in output and "always block deals.example" in output
    assert len(nbmail("list", "--json").rows) == 100


def test_classify_explain_stored_message_matches_show(nbmail):
    (row,) = nbmail("classify", "--json", "--explain", "-", input=make_ham(0)).rows
    assert row["groups"] == nbmail("show", "--json", 1).rows[0]["groups"]


def test_classify_explain_unreadable_message_is_unsure(nbmail, tmp_path):
    (tmp_path / "mail").mkdir()
    (tmp_path / "mail/1.eml").write_bytes(b"Subject: " + b"x" * (2 << 20))
    (tmp_path / "mail/2.eml").write_bytes(make_spam(500))
    rows = nbmail("classify", "--json", "--explain", tmp_path / "mail").rows
    assert [(row["verdict"], bool(row["words"])) for row in rows] == [("unsure", False), ("spam", True)]


def test_export_dash_writes_mbox_to_standard_output(nbmail, tmp_path):
    arguments = ("export", "--view", "spam", "--with-verdicts")
    nbmail(*arguments, tmp_path / "spam.mbox")
    result = nbmail(*arguments, "-")
    assert (result.stdout_bytes, result.stderr) == ((tmp_path / "spam.mbox").read_bytes(), "50 exported.\n")


@pytest.mark.parametrize("command", ["list --db {}", "account list --db {}", "account --db {} list"])
def test_db_option_after_subcommand_selects_library(nbmail, tmp_path, command):
    arguments = [argument.format(tmp_path / "missing.db") for argument in command.split()]
    assert "missing.db" in nbmail(*arguments, status=1).stderr


@pytest.mark.parametrize("alias, expected_label", [("junk", "spam"), ("not-spam", "ham")])
def test_label_alias_applies_unless_category_has_that_name(nbmail, alias, expected_label):
    nbmail("label", alias, 81)
    nbmail("category", "add", alias)
    nbmail("label", alias, 82)
    labels = {row["id"]: row["label"] for row in nbmail("list", "--json").rows}
    assert (labels[81], labels[82]) == (expected_label, alias)
