import pytest

from nbmail.library.library import Library
from nbmail.mail.message import parse_message
from nbmail.store import revisions
from tests.helpers.messages import index_by_tag, make_spam, write_mbox
from tests.helpers.raw_mail import make_raw_message

UNALIGNED = "mx.example.net; spf=pass smtp.mailfrom=bulk.example.org; dkim=none; dmarc=none"
INCONCLUSIVE = "mx.example.net; spf=none; dkim=none; dmarc=none"
LIST_RESULTS = (
    "mx.example.net; spf=pass smtp.mailfrom=a@lists.example.org; dmarc=fail header.from=bank.example"
)
LIST_POST = "List-Post: <mailto:users@lists.example.org>"


def build_message(*results, headers=(), subject="Notice"):
    lines = [*headers, *(f"Authentication-Results: {value}" for value in results)]
    return "\n".join([*lines, "From: notices@bank.example", f"Subject: {subject}", "", "Text", ""]).encode()


@pytest.mark.parametrize(
    ("results", "has_failed", "is_unverified"),
    [
        ("spf=pass smtp.mailfrom=a@bounce.bank.example", False, False),
        ('spf=pass smtp.mailfrom="a@bank.example"', False, False),
        ('spf=pass smtp.mailfrom="" smtp.helo=out.bank.example', False, False),
        ("spf=fail; dkim=pass header.i=@mail.bank.example", False, False),
        ("dkim=pass header.d=esp.example; dkim=pass header.d=bank.example", False, False),
        ("spf=pass smtp.mailfrom=esp.example; dmarc=bestguesspass header.from=bank.example", False, False),
        ("spf=pass smtp.mailfrom=esp.example; compauth=pass reason=109", False, False),
        ("spf=none; dkim=none", False, False),
        ("spf=pass smtp.mailfrom=other.example", False, True),
        ("dkim=pass header.d=bank.example.other.example", False, True),
        ("dkim=pass header.d=other.example; dkim=fail header.d=bank.example", False, True),
        ('spf=pass smtp.mailfrom="a smtp.mailfrom=a@bank.example "@other.example', False, True),
        ("spf=pass (smtp.mailfrom=bank.example) smtp.mailfrom=other.example", False, True),
        ("dkim=fail header.d=bank.example", False, True),
        ("spf=fail smtp.mailfrom=bank.example; dkim=pass header.d=other.example", True, True),
        ("spf=pass smtp.mailfrom=other.example; dmarc=none; compauth=fail reason=001", True, True),
    ],
)
def test_authentication_results_require_alignment(results, has_failed, is_unverified):
    authentication = parse_message(build_message(f"mx.example.net; {results}")).authentication
    assert (authentication.has_failed, authentication.is_unverified) == (has_failed, is_unverified)


@pytest.mark.parametrize("authserv_id", ["mx.example.net", "mx.other.example"])
def test_authentication_pass_in_lower_header_does_not_verify(authserv_id):
    assert parse_message(
        build_message(UNALIGNED, f"{authserv_id}; dkim=pass header.d=bank.example")
    ).authentication.is_unverified


def test_authentication_signature_broken_by_relay_is_not_a_failure():
    results = (
        "in.example.net; dkim=fail header.d=bank.example",
        "mx.example.net; dkim=pass header.d=bank.example",
    )
    authentication = parse_message(build_message(*results)).authentication
    assert not authentication.has_failed
    assert not authentication.is_unverified


@pytest.mark.parametrize(
    ("policy", "header", "has_failed"),
    [
        ("none", LIST_POST, False),
        ("reject", LIST_POST, True),
        ("none", "List-Post: <mailto:users@other.example>", True),
        ("none", "X-Note: none", True),
    ],
)
def test_authentication_dmarc_failure_via_list_warns_unless_explained(policy, header, has_failed):
    authentication = parse_message(
        build_message(f"{LIST_RESULTS} (policy={policy})", headers=[header])
    ).authentication
    assert (authentication.has_failed, authentication.is_unverified) == (has_failed, True)


@pytest.mark.parametrize("authserv_id", ["", "mx.microsoft.com 1; "])
def test_authentication_microsoft_internal_hops_keep_passes(authserv_id):
    hops = [
        f"Received: from a.prod.outlook.com (2603:10a6:20b::9) by {host} (2603:10a6:20b::17)"
        for host in ("b.prod.outlook.com", "c.outlook.office365.com")
    ]
    raw = make_raw_message("Hi", "", *hops, f"Authentication-Results: {authserv_id}spf=pass; dmarc=pass")
    assert parse_message(raw).authentication.results_by_method == {"spf": "pass", "dmarc": "pass"}


@pytest.mark.parametrize(("domain", "expected"), [("deals.example", "unsure"), ("other.example", "spam")])
def test_correspondent_protection_requires_alignment(nbmail, tmp_path, trained_path, domain, expected):
    nbmail("correspondent", "add", "user0@deals.example")
    header = f"Authentication-Results: mx.example.net; spf=pass smtp.mailfrom={domain}\n"
    path = write_mbox(tmp_path / "box", [header.encode() + make_spam(700)])
    assert nbmail("classify", "--json", path).rows[0]["verdict"] == expected
    nbmail("import", path)
    assert index_by_tag(nbmail("list", "--json").rows)["s700"]["verdict"] == expected


@pytest.mark.parametrize("is_upgraded", [False, True])
def test_allow_rule_unaligned_pass_does_not_match(nbmail, tmp_path, library_path, is_upgraded):
    aligned = UNALIGNED.replace("bulk.example.org", "bank.example")
    messages = [build_message(UNALIGNED, subject="forged"), build_message(aligned, subject="genuine")]
    nbmail("import", write_mbox(tmp_path / "box", messages))
    nbmail("rule", "allow", "bank.example")
    if is_upgraded:
        with Library(library_path) as library, library.write_transaction() as db:
            db.execute("UPDATE messages SET is_sender_unverified = 0, is_sender_suspect = 0")
            revisions.set_state_value(db, revisions.Checkpoint.TOKENIZER_VERSION, 3)
    rows = index_by_tag(nbmail("list", "--json").rows)
    assert (rows["forged"]["verdict"], rows["genuine"]["verdict"]) == ("unsure", "ham")


@pytest.mark.parametrize(
    ("pattern", "earlier_sender", "results", "is_allowed"),
    [
        ("notices@bank.example", "notices@bank.example", [INCONCLUSIVE], False),
        ("Bank.Example", "help@mail.bank.example", [INCONCLUSIVE], False),
        ("notices@bank.example", "help@bank.example", [INCONCLUSIVE], True),
        ("bank.example", "help@otherbank.example", [INCONCLUSIVE], True),
        ("bank.example", "notices@bank.example", [], True),
    ],
)
def test_allow_rule_no_pass_after_authenticated_mail_does_not_match(
    nbmail, tmp_path, pattern, earlier_sender, results, is_allowed
):
    passed = build_message(f"mx.example.net; dkim=pass header.i={earlier_sender}", subject="passed")
    messages = [
        build_message(*results, subject="before"),
        passed.replace(b"From: notices@bank.example", f"From: {earlier_sender}".encode()),
        build_message(*results, subject="after"),
    ]
    nbmail("import", write_mbox(tmp_path / "box", messages))
    nbmail("rule", "allow", pattern)
    allowed_tags = set(index_by_tag(nbmail("list", "--json", "--view", "inbox").rows)) - {"passed"}
    assert allowed_tags == ({"before", "after"} if is_allowed else {"before"})
    new_path = write_mbox(tmp_path / "new", [build_message(*results, subject="new")])
    assert (nbmail("classify", "--json", new_path).rows[0]["verdict"] == "ham") == is_allowed
