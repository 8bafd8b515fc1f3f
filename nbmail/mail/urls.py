"""Detection of URLs in text, and offline decoding of URLs that a mail security gateway has rewritten."""

import re
from collections.abc import Callable
from functools import lru_cache, partial
from itertools import islice
lazy from urllib.parse import unquote

from nbmail.mail.transfer_encoding import decode_base64_leniently

_MAX_WRAPPING_DEPTH = 5  # each gateway that a forwarded message passes adds one level
_MAX_TEXT_URL_COUNT = 1000
# `re` finds a literal several times faster than a set of first letters, so each pattern starts at the
# punctuation after the URL's prefix, and captures the prefix in a lookbehind.
_TEXT_URL_PATTERNS = (
    re.compile(r'://(?i:(?<=(http)://)|(?<=(https)://)|(?<=(ftp)://))[^\s<>"]++'),
    re.compile(r'\.(?<=[wW]\.)(?i:(?<=(?<![a-z0-9.@-])(www)\.))\w[^\s<>"]++'),
)
_URL_END_PUNCTUATION = ".,;:!?)]}'"
_BASE64_URL_ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"


def find_text_urls(text: str) -> list[str]:
    """Return the first URLs that a mail client would link in `text`, adding a scheme to a "www." host."""
    return [url for _, _, url in find_text_url_spans(text)]


def find_text_url_spans(text: str) -> list[tuple[int, int, str]]:
    """Like `find_text_urls`, but precede each URL by its start and end offsets in `text`."""
    if "://" not in text and "www." not in text and "WWW." not in text:
        return []
    matches = [*islice(pattern.finditer(text), _MAX_TEXT_URL_COUNT) for pattern in _TEXT_URL_PATTERNS]
    spans = []
    previous_end = 0
    for start, end in sorted([(match.start(match.lastindex or 0), match.end()) for match in matches]):
        if start >= previous_end:  # both patterns match within "http://www.example.org"
            url = text[start:end].rstrip(_URL_END_PUNCTUATION)
            spans.append((start, start + len(url), "http://" + url if url[0] in "wW" else url))
            previous_end = end
    return spans[:_MAX_TEXT_URL_COUNT]


def _get_query_parameter(name_pattern: str, url: str) -> str:
    match = re.search(rf"[?&](?:{name_pattern})=([^&#]*)", url)
    return unquote(match[1]) if match else ""


def _decode_base64_url(text: str) -> str:
    return decode_base64_leniently(text.replace("-", "+").replace("_", "/").encode()).decode(errors="replace")


def _decode_proofpoint(url: str) -> str:
    if "/v2/url?" in url:
        return unquote(_get_query_parameter("u", url).replace("-", "%").replace("_", "/"))
    target, _, suffix = url.partition("/v3/__")[2].partition("__;")
    if not target:
        return _get_query_parameter("u", url)
    # `*` is a placeholder for one character stored after the URL; `**` and a length digit, for a run.
    replacements = iter(_decode_base64_url(suffix.partition("!")[0]))

    def restore_characters(placeholder: re.Match[str]) -> str:
        count = _BASE64_URL_ALPHABET.index(placeholder[1]) + 2 if placeholder[1] else 1
        return "".join(next(replacements, "") for _ in range(count))

    return re.sub(r"(?a)\*(?:\*([\w-]))?", restore_characters, re.sub(r"^(https?:/)(?!/)", r"\1/", target))


def _decode_mimecast(url: str) -> str:
    """Return only the target's domain: the rest of the URL is stored on the gateway."""
    return "https://" + domain if (domain := _get_query_parameter("domain", url)) else ""


def _decode_check_point(url: str) -> str:
    return url.partition("/___")[2].rpartition("___.")[0]


def _decode_redirect(path: str, name_pattern: str, url: str) -> str:
    return _get_query_parameter(name_pattern, url) if url.split("/", 3)[-1].startswith(path) else ""


_DECODERS_BY_HOST_PATTERN: dict[str, Callable[[str], str]] = {
    r"safelinks\.protection\.(?:outlook\.com|office365\.us|partner\.outlook\.cn)": partial(
        _get_query_parameter, "url"
    ),
    r"urldefense\.(?:proofpoint\.com|com|us)": _decode_proofpoint,
    r"mimecast(?:protect)?\.com": _decode_mimecast,
    r"linkprotect\.cudasvc\.com": partial(_get_query_parameter, "a"),
    r"secure-web\.cisco\.com": lambda url: unquote(url.rpartition("/")[2]),
    r"protection\.sophos\.com": lambda url: _decode_base64_url(_get_query_parameter("u", url)),
    r"trendmicro\.com": partial(_decode_redirect, "wis/clicktime/", "url"),
    r"clicktime\.symantec\.com|protect2?\.fireeye\.com": partial(_get_query_parameter, "u"),
    r"protect\.checkpoint\.com|url\.avanan\.click": _decode_check_point,
    r"google\.com": partial(_decode_redirect, "url?", "q|url"),
}
_HTTPS_HOST = re.compile(r"://(?<=https://)([a-z0-9.-]{1,253}+)(?::443)?[/?]")
_ABSOLUTE_URL = re.compile(r"(?i)(?:https?://|mailto:)[^\x00-\x1f]+")


@lru_cache(maxsize=4096)
def _find_decoder(host: str) -> Callable[[str], str] | None:
    groups = "|".join(f"({hosts})" for hosts in _DECODERS_BY_HOST_PATTERN)
    match = re.fullmatch(rf"(?:[a-z0-9-]++\.){{0,4}}?(?:{groups})", host)
    decoders = list(_DECODERS_BY_HOST_PATTERN.values())
    return decoders[match.lastindex - 1] if match and match.lastindex else None


def unwrap_url(url: str, max_depth: int = _MAX_WRAPPING_DEPTH) -> str:
    """Return `url` as its sender wrote it, removing up to `max_depth` gateway wrappers."""
    match = _HTTPS_HOST.match(url, len("https"))
    decode = _find_decoder(match[1]) if match and max_depth else None
    if decode and _ABSOLUTE_URL.fullmatch(target := decode(url)):
        return unwrap_url(target, max_depth - 1)
    return url


def unwrap_urls(urls: list[str]) -> list[str]:
    """Return `urls` without gateway wrappers."""
    return list(map(unwrap_url, urls)) if _has_gateway_url(" ".join(urls)) else urls


def unwrap_urls_in_text(text: str) -> str:
    """Return `text` with the gateway wrappers removed from its URLs."""
    if not _has_gateway_url(text):
        return text
    return re.sub(r"https://[^\s<>\"]++", lambda match: unwrap_url(match[0]), text)


def _has_gateway_url(text: str) -> bool:
    return any(map(_find_decoder, _HTTPS_HOST.findall(text)))
