from pathlib import Path
from urllib.parse import quote

import publicsuffixlist
import pytest

from nbmail.mail.domains import get_registrable_domain, get_url_host, normalize_host
from nbmail.mail.message import parse_message
from nbmail.mail.urls import find_text_urls, unwrap_url
from tests.helpers.raw_mail import make_raw_message, parse_body_text

TARGET_URL = "https://pills.example.com/buy?a=1"
QUOTED_URL = quote(TARGET_URL, safe="")
SAFE_LINK = f"https://eur01.safelinks.protection.outlook.com/?url={QUOTED_URL}&data=05&reserved=0"


@pytest.mark.parametrize("host", ["Bücher.Example.", "XN--BCHER-KVA.example", "bu\u0308\xadcher。ｅxample"])
def test_normalize_host_equivalent_forms_are_equal(host):
    assert normalize_host(host) == "xn--bcher-kva.example"


@pytest.mark.parametrize(
    "host, domain",
    [
        ("Mail.Shop.co.uk.", "shop.co.uk"),
        ("a.ada.github.io", "ada.github.io"),
        ("www.shop.公司.cn", "shop.xn--55qx5d.cn"),
        ("a.b.unlisted", "b.unlisted"),
        *((host, host) for host in ("co.uk", "localhost", "192.0.2.7", "a..b", "")),
    ],
)
def test_get_registrable_domain_host_returns_suffix_plus_one_label(host, domain):
    assert get_registrable_domain(host) == domain


@pytest.mark.parametrize(
    "url, host",
    [
        ("HTTP://Shop.Example:80/a@b", "shop.example"),
        ("https://bank.example:x@a@evil.example/", "evil.example"),
        ("https://evil.example\\@bank.example", "evil.example"),
        ("http://%65vil.example?x", "evil.example"),
        ("mailto:a@b.example", ""),
        ("logo.gif", ""),
    ],
)
def test_get_url_host_obfuscated_url_matches_browser(url, host):
    assert get_url_host(url) == host


@pytest.mark.parametrize(
    "url",
    [
        SAFE_LINK,
        f"https://urldefense.proofpoint.com/v1/url?u={QUOTED_URL}&k=x",
        "https://urldefense.proofpoint.com/v2/url?u=https-3A__pills.example.com_buy-3Fa-3D1&d=Dw",
        "https://urldefense.com/v3/__https://pills.example.com/buy*a**A__;Pz0x!!x!y$",
        f"https://linkprotect.cudasvc.com/url?a={QUOTED_URL}&c=E",
        f"https://secure-web.cisco.com/1abc/{QUOTED_URL}",
        "https://eu.protection.sophos.com?d=example.com&u=aHR0cHM6Ly9waWxscy5leGFtcGxlLmNvbS9idXk_YT0x",
        f"https://smex-ctp.trendmicro.com:443/wis/clicktime/v1/query?url={QUOTED_URL}&umid=1",
        f"https://protect.checkpoint.com/v2/___{TARGET_URL}___.YzJ1",
        f"https://www.google.com/url?q={quote(SAFE_LINK, safe='')}&sa=D",
    ],
)
def test_unwrap_url_gateway_url_returns_target(url):
    assert unwrap_url(url) == TARGET_URL
    assert parse_body_text(f"See <{url}> now") == f"See <{TARGET_URL}> now"


@pytest.mark.parametrize(
    "url",
    [
        SAFE_LINK.replace("outlook.com", "outlook.com.evil.example"),
        SAFE_LINK.replace("outlook.com", "outlook.com@evil.example"),
        SAFE_LINK.replace(".safelinks", ".notsafelinks"),
        SAFE_LINK.replace(QUOTED_URL, "javascript%3Aalert(1)"),
        f"https://www.google.com/search?q={QUOTED_URL}",
    ],
)
def test_unwrap_url_non_gateway_url_is_unchanged(url):
    assert unwrap_url(url) == url


def test_unwrap_url_mimecast_url_returns_domain():
    assert (
        unwrap_url("https://protect-eu.mimecast.com/s/Ab1?domain=pills.example.com")
        == "https://pills.example.com"
    )


@pytest.mark.parametrize(
    ("text", "expected_urls"),
    [
        ("www.a.example, (HTTPS://b.example).", ["http://www.a.example", "HTTPS://b.example"]),
        ("ftp://www.a.example/www.b", ["ftp://www.a.example/www.b"]),
        ("www.a.example/?u=http://b.example", ["http://www.a.example/?u=http://b.example"]),
        ("awww.nice ada@www.a.example file://b http://", []),
    ],
)
def test_find_text_urls_mixed_prefixes_returns_each_url_once_in_order(text, expected_urls):
    assert find_text_urls(text) == expected_urls


def test_parse_message_html_links_pair_text_with_url():
    html = f'<a href="{SAFE_LINK}">www.<b>bank</b>.example</a> or <a href=x><img src=y></a><a href=z>Open'
    message = parse_message(make_raw_message("Hi", html, "Content-Type: text/html"))
    assert message.urls == [TARGET_URL, "x", "y", "z"]
    assert message.anchors == [("www.bank.example", TARGET_URL), ("Open", "z")]


def test_parse_message_signed_message_has_display_name_and_dkim_domains():
    message = parse_message(
        make_raw_message("Hi", "", "DKIM-Signature: v=1; bh=d=x;\n d=Shop.Example; s=a", "DKIM-Signature: x")
    )
    assert (message.display_name, message.dkim_domains) == ("Ada", ["shop.example"])
    assert parse_message(b"From: a@example.org\n\n").display_name == ""


@pytest.mark.parametrize("content_type", ["image/svg+xml", "application/octet-stream; name=Invoice.HTM"])
def test_parse_message_html_attachment_is_scored_but_not_displayed(content_type):
    message = parse_message(
        make_raw_message("Hi", "<svg><text>Sign in</text></svg>", "Content-Type: " + content_type)
    )
    assert (message.text, message.extract_html_attachment_text()) == ("", "Sign in")


def test_get_registrable_domain_sampled_rules_match_publicsuffixlist():
    reference = publicsuffixlist.PublicSuffixList()
    lines = Path(publicsuffixlist.PSLFILE).read_text("utf-8").splitlines()
    rules = [line for line in lines if "." in line and not line.startswith("//")]
    for rule in [*rules[::20], *(rule for rule in rules if rule[0] in "!*" or not rule.isascii())]:
        for labels in ("", "a.", "b.a.", "b..a."):
            host = normalize_host(labels + rule.lstrip("!").replace("*", "any"))
            assert get_registrable_domain(host) == (reference.privatesuffix(host) or host)
