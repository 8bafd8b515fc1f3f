"""Parsing of Authentication-Results headers: SPF, DKIM and DMARC (RFC 8601).

A sender can also write these headers, but only below those of the receiving server. A pass authenticates From
only if its domain is aligned with the From domain (RFC 7489, relaxed mode).
"""

import re
from typing import NamedTuple

from nbmail.mail.domains import get_address_domain, get_registrable_domain, normalize_host
from nbmail.mail.headers import Headers, mask_comments_and_quotes

_RESULTS_HEADER = b"authentication-results"
_MAX_HEADER_COUNT = 20
_PASS_OUTCOMES = frozenset({"pass", "bestguesspass"})
_FAILURE_OUTCOMES = ("fail", "softfail")
_MICROSOFT_PROVIDER_DOMAIN = "outlook.com"  # the only provider whose header has no authserv-id
_MICROSOFT_DOMAINS = ("office365.com", "microsoft.com")  # used by internal relays and newer headers
# `compauth` is Microsoft's composite verdict on the From domain.
_RESULT_PATTERN = re.compile(
    r"(?:\A|;)\s*+(spf|dkim|dmarc|compauth)\s*+(?:/\s*+\d++\s*+)?=\s*+([a-z]+)([^;]*+)"
)
# The properties that name the domain which each method checked, in order of preference.
_DOMAIN_PROPERTIES = {
    "spf": ("smtp.mailfrom", "smtp.helo"),
    "dkim": ("header.d", "header.i"),
    "dmarc": ("header.from",),
}
_PROPERTY_PATTERN = re.compile(r"\s([a-z.]++)=(\S*+)")
_MONITORING_POLICY = re.compile(r"[(\s](?:p|policy|policy\.published-domain-policy)=none\b")
_LIST_POST_HOST = re.compile(rb"@([\w.-]++)")
_AUTHSERV_ID = re.compile(r"\s*+([\w.-]++)(?!\s*+(?:/\s*+\d++\s*+)?=)")
# A Received header with a public client IP address. The group captures the receiving host.
_EXTERNAL_HOP = re.compile(
    rb"(?is)\s*+from\s.{0,300}?[(\[](?:ipv6:)?"
    rb"(?:[23][0-9a-f]{3}:|(?!10\.|127\.|192\.168\.|172\.(?:1[6-9]|2\d|3[01])\.)\d{1,3}\.\d{1,3}\.\d)"
    rb".{0,300}?\sby\s++([\w-]++\.[\w.-]++)"
)


class AuthenticationResults(NamedTuple):
    """The sender authentication results of one message."""

    authserv_domain: str
    """The domain of the server that wrote the topmost header; "" if there is none."""
    results_by_method: dict[str, str]
    """The outcome of each method. If the header was written outside the provider, only the failures."""
    has_failed: bool
    """The results suggest forgery, and forwarding does not explain them."""
    is_unverified: bool
    """The results do not support From: a check failed or only other domains passed, with no aligned pass."""

    @property
    def is_authenticated(self) -> bool:
        """The receiving server reports a pass for the From domain."""
        return not self.is_unverified and "pass" in self.results_by_method.values()

    @property
    def is_inconclusive(self) -> bool:
        """The receiving server checked at least SPF, and found evidence neither for nor against From."""
        outcomes = set(self.results_by_method.values())
        return "spf" in self.results_by_method and not (self.is_unverified or outcomes & _PASS_OUTCOMES)


class _MethodResult(NamedTuple):
    method: str
    outcome: str
    domain: str | None  # the registrable domain that was checked; None if the server names none
    text: str  # including comments

    def is_pass_for(self, domain: str) -> bool:
        return self.outcome in _PASS_OUTCOMES and self.domain in (None, domain)


def parse_authentication_results(headers: Headers, address: str) -> AuthenticationResults:
    """Evaluate the results in `headers` for the From `address`, which is "" if absent or ambiguous."""
    if _RESULTS_HEADER not in headers.first_values:
        return AuthenticationResults("", {}, has_failed=False, is_unverified=False)
    parsed_headers = [
        _parse_results_header(value) for value in headers.get_all(_RESULTS_HEADER)[:_MAX_HEADER_COUNT]
    ]
    authserv_domain, from_domain = parsed_headers[0][0], get_address_domain(address)
    trusted = _select_trusted_results(parsed_headers)
    results: dict[str, str] = {}
    for method, outcome, *_ in trusted:
        # One valid signature suffices for DKIM; for the other methods a failure takes precedence.
        if method not in results or outcome == ("pass" if method == "dkim" else "fail"):
            results[method] = outcome

    # Forwarding breaks SPF and mailing lists break DKIM, so one aligned pass is enough.
    is_aligned = any(result.is_pass_for(from_domain) for result in trusted)
    is_rejected = "fail" in (results.get("dmarc"), results.get("compauth"))
    has_failed = is_rejected or (results.get("spf") in _FAILURE_OUTCOMES and not is_aligned)
    # A broken signature is no more evidence of forgery than a missing one (RFC 6376, section 6.1).
    # If a relay broke it after an earlier hop verified it, it does not count against From at all.
    is_broken = results.get("dkim") in _FAILURE_OUTCOMES and not any(
        result.method == "dkim" and result.is_pass_for(from_domain)
        for _, header_results in parsed_headers
        for result in header_results
    )
    if _is_header_external(headers, authserv_domain):
        results = {method: result for method, result in results.items() if result in _FAILURE_OUTCOMES}
    is_unverified = has_failed or (not is_aligned and (is_broken or "pass" in results.values()))
    has_failed = has_failed and not _is_mailing_list_failure(headers, trusted)
    return AuthenticationResults(authserv_domain, results, has_failed, is_unverified)


def _select_trusted_results(parsed_headers: list[tuple[str, list[_MethodResult]]]) -> list[_MethodResult]:
    """Return the results of the topmost header's server, and other failures for methods that it omits."""
    authserv_domain = parsed_headers[0][0]
    trusted: list[_MethodResult] = []
    # iCloud, Fastmail and Proton write several headers, under names that share a domain.
    for header_domain, header_results in parsed_headers:
        seen_methods = {result.method for result in trusted}
        if header_domain != authserv_domain:
            # Another Microsoft tenant's compauth is a verdict on an earlier hop.
            seen_methods.add("compauth")
            trusted += [
                result
                for result in header_results
                if result.outcome in _FAILURE_OUTCOMES and result.method not in seen_methods
            ]
        elif seen_methods.isdisjoint(result.method for result in header_results):
            trusted += header_results
        else:  # a header that repeats a method is from an earlier delivery, or forged
            trusted += [
                result
                for result in header_results
                if (result.outcome == "fail" and result.method != "dkim")
                or (result.outcome in _FAILURE_OUTCOMES and result.method not in seen_methods)
            ]
    return trusted


def _is_mailing_list_failure(headers: Headers, results: list[_MethodResult]) -> bool:
    """Return whether an authenticated mailing list relayed mail from a domain whose DMARC policy is `none`.

    Lists break SPF and DKIM alignment, and rewrite From only under a stricter policy (RFC 7960).
    """
    list_host = _LIST_POST_HOST.search(headers.get(b"list-post"))
    if not list_host:
        return False
    list_domain = get_registrable_domain(list_host[1].decode())
    failures = [
        result for result in results if result.outcome in _FAILURE_OUTCOMES and result.method != "dkim"
    ]
    return any(result.outcome == "pass" and result.domain == list_domain for result in results) and all(
        result.method == "dmarc" and _MONITORING_POLICY.search(result.text) for result in failures
    )


def parse_dkim_domains(headers: Headers) -> list[str]:
    """Return the distinct signing domains of the DKIM-Signature headers in `headers`."""
    signatures = headers.get_all(b"dkim-signature")[:_MAX_HEADER_COUNT]
    matches = (re.search(rb"(?:\A|;)\s*+d\s*+=\s*+([\w.-]++)", value) for value in signatures)
    return list(dict.fromkeys(normalize_host(match[1].decode()) for match in matches if match))


def _parse_results_header(value: bytes) -> tuple[str, list[_MethodResult]]:
    """Return the authserv-id's domain and the results in the header `value`."""
    text = value.decode("latin-1").lower()
    masked = mask_comments_and_quotes(text)
    results = []
    for match in _RESULT_PATTERN.finditer(text if masked is None else masked):
        method, outcome, _ = match.groups()
        # A sender can unbalance the quoting through the address. This must not hide a failure or add a pass.
        if masked is None and outcome not in _FAILURE_OUTCOMES:
            continue
        # Find the properties in the masked text, where no comment or quoted string can imitate one.
        properties = {
            property_match[1]: text[property_match.start(2) : property_match.end(2)].strip('"<>')
            for property_match in _PROPERTY_PATTERN.finditer(match.string, *match.span(3))
        }
        identities = [properties[name] for name in _DOMAIN_PROPERTIES.get(method, ()) if name in properties]
        domain = get_address_domain(next(filter(None, identities), "")) if identities else None
        results.append(_MethodResult(method, outcome, domain, text[match.start() : match.end()]))
    authserv_id = _AUTHSERV_ID.match(masked or text)
    return _get_provider_domain(authserv_id[1]) if authserv_id else _MICROSOFT_PROVIDER_DOMAIN, results


def _get_provider_domain(host: str) -> str:
    domain = get_registrable_domain(host)
    return _MICROSOFT_PROVIDER_DOMAIN if domain in _MICROSOFT_DOMAINS else domain


def _is_header_external(headers: Headers, authserv_domain: str) -> bool:
    """Return whether a server outside `authserv_domain` received the message after the topmost results."""
    preceding_names = headers.names[: headers.names.index(_RESULTS_HEADER)]
    preceding_headers = zip(preceding_names, headers.folded_values, strict=False)
    hops = (_EXTERNAL_HOP.match(value) for name, value in preceding_headers if name == b"received")
    return any(_get_provider_domain(hop[1].decode()) != authserv_domain for hop in hops if hop)
