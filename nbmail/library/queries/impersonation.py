"""Detection of a sender who imitates a known address, name, domain or brand."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache

from nbmail.features.normalization import normalize_text
from nbmail.i18n import TranslatableText
from nbmail.library.queries.brands import find_impersonated_brand
from nbmail.mail.addresses import ADDRESS_PATTERN
from nbmail.mail.authors import is_relay_service, parse_list_post_address
from nbmail.mail.domains import get_address_domain, get_registrable_domain, normalize_address
from nbmail.mail.message import Message
from nbmail.mail.sender_patterns import is_provider_domain

MIN_TRUSTED_HAM_COUNT = 3  # ham messages after which a sender is assumed to be genuine

_MAX_NAME_LENGTH = 200
_MIN_BRAND_LENGTH, _MIN_TYPO_BRAND_LENGTH = 4, 6  # shorter names are often similar by chance
_ROLE_WORDS = frozenset(
    """account accounts admin administrator alert alerts billing care center centre co com corp customer
    department desk help helpdesk id inc info it llc login ltd mail my news newsletter no noreply
    notification notifications office official online reply sales secure security service services signin
    support team the update updates verification verify""".split()  # noqa: SIM905
)
_CHINESE_ROLE_PATTERN = re.compile("客服|客户服务|安全|中心|官方|团队|通知|系统|管理员")
_CONFUSABLE_TRANSLATION = str.maketrans("01i5", "olls", "-")


class SenderHistory:
    """Ham counts and display names of known senders."""

    def __init__(self, senders: Iterable[tuple[str, str, int]]) -> None:
        """Index `senders`, each an `(address, display name, ham count)` tuple."""
        self.ham_count_by_address, self.ham_count_by_domain = Counter[str](), Counter[str]()
        self.addresses_by_name: dict[str, set[str]] = defaultdict(set)
        for address, name, ham_count in senders:
            self.ham_count_by_address[address] += ham_count
            self.ham_count_by_domain[get_address_domain(address)] += ham_count
            self.addresses_by_name[_make_name_key(name)].add(address)


def detect_impersonation(
    message: Message, history: SenderHistory, is_counted: bool
) -> Iterator[TranslatableText]:
    """Yield a warning if the sender of `message` imitates an address, a brand, or a sender in `history`.

    `is_counted` means that `history` includes `message`, which is then subtracted from the counts.
    """
    if _has_trusted_relay(message, history, is_counted):
        address, name = message.author.address, message.author.name
    else:
        address = message.sender_address or next(reversed(message.get_claimed_addresses()), "")
        name = message.display_name
    domain, name = get_address_domain(address), name[:_MAX_NAME_LENGTH]
    address_ham_count = history.ham_count_by_address[address] - is_counted
    domain_ham_count = history.ham_count_by_domain[domain] - is_counted
    if not address or address_ham_count >= MIN_TRUSTED_HAM_COUNT:
        return
    if domain_ham_count < MIN_TRUSTED_HAM_COUNT:
        more_frequent_domains = (
            other
            for other, count in history.ham_count_by_domain.most_common()
            if count > domain_ham_count + is_counted
        )
        host = address.rpartition("@")[2]
        if imitated := next(
            (other for other in more_frequent_domains if is_lookalike_domain(host, other)), None
        ):
            yield TranslatableText(
                "The sender's domain, {domain}, looks like {imitated}, which you know.",
                domain=host,
                imitated=imitated,
            )
            return
    address_match = re.search(ADDRESS_PATTERN, name)
    if (
        address_match
        and get_address_domain(displayed_address := normalize_address(address_match[0])) != domain
    ):
        yield TranslatableText(
            "The sender's name shows {displayed}, but the message is from {address}.",
            displayed=displayed_address,
            address=address,
        )
        return
    key = _make_name_key(name)
    same_name_addresses = [
        other
        for other in history.addresses_by_name.get(key, ())
        if history.ham_count_by_address[other] > address_ham_count + is_counted
    ]
    # A mailing list that rewrites From to its own address keeps its members' display names.
    if address == parse_list_post_address(message.headers):
        return
    if same_name_addresses and not any(
        get_address_domain(other) == domain and not is_provider_domain(domain)
        for other in same_name_addresses
    ):
        imitated = max(sorted(same_name_addresses), key=history.ham_count_by_address.__getitem__)
        if _is_distinctive_name(key, imitated):
            yield TranslatableText(
                "You know “{name}” as {imitated}, but this message is from {address}.",
                name=" ".join(filter(str.isprintable, name.split())),
                imitated=imitated,
                address=address,
            )
            return
    # An employer's own mail may carry the name of a product that it uses.
    is_trusted_domain = domain_ham_count >= MIN_TRUSTED_HAM_COUNT and not is_provider_domain(domain)
    if not is_trusted_domain and (brand := find_impersonated_brand(name, domain, _ROLE_WORDS)):
        yield TranslatableText(
            "The sender's name says {brand}, but {domain} is not one of its known domains.",
            brand=brand,
            domain=domain,
        )


def _has_trusted_relay(message: Message, history: SenderHistory, is_counted: bool) -> bool:
    """Return whether `message` came through an authenticated relay that is public, or has delivered ham."""
    if not message.author.is_relayed or not message.authentication.is_authenticated:
        return False
    address, domain = message.sender_address, get_address_domain(message.sender_address)
    return (
        is_relay_service(address)
        or history.ham_count_by_address[address] > is_counted
        or (
            history.ham_count_by_domain[domain] - is_counted >= MIN_TRUSTED_HAM_COUNT
            and not is_provider_domain(domain)
        )
    )


def is_lookalike_domain(host: str, known_domain: str) -> bool:
    """Return whether `host` belongs to another domain that could be mistaken for `known_domain`."""
    domain = get_registrable_domain(host)
    label, brand = _get_first_label(domain), _get_first_label(known_domain)
    if domain == known_domain or "." not in known_domain or len(brand) < _MIN_BRAND_LENGTH:
        return False
    if label == brand:
        # Companies register their name under many TLDs, but not under typos of .com.
        return known_domain.endswith(".com") and domain.partition(".")[2] in ("co", "cm", "om")
    if f".{known_domain}." in f".{host}" or host.startswith(f"{known_domain}-"):
        return True
    if _compute_skeleton(label) == _compute_skeleton(brand):
        return True
    name_parts = [_compute_skeleton(part) for part in label.split("-") if part not in _ROLE_WORDS]
    if "-" in label and name_parts == [_compute_skeleton(brand)]:
        return True
    return len(brand) >= _MIN_TYPO_BRAND_LENGTH and _is_within_one_edit(label, brand)


def _get_first_label(domain: str) -> str:
    return domain.partition(".")[0]


@lru_cache(maxsize=8192)
def _compute_skeleton(label: str) -> str:
    """Return a string that is equal for visually confusable labels."""
    if label.startswith("xn--"):
        with suppress(UnicodeError):
            label = normalize_text(label[4:].encode().decode("punycode"))
    return label.replace("rn", "m").replace("vv", "w").translate(_CONFUSABLE_TRANSLATION)


def _is_within_one_edit(first: str, second: str) -> bool:
    """Return whether one insertion, deletion, substitution or transposition turns `first` into `second`."""
    if abs(len(first) - len(second)) > 1:
        return False
    mismatch_index = next(
        (index for index, pair in enumerate(zip(first, second, strict=False)) if pair[0] != pair[1]), None
    )
    if mismatch_index is None:
        return True
    first, second = first[mismatch_index:], second[mismatch_index:]
    is_swap = first[:2] == second[1::-1] and first[2:] == second[2:]
    return first[1:] in (second, second[1:]) or first == second[1:] or is_swap


@lru_cache(maxsize=8192)
def _make_name_key(name: str) -> str:
    """Normalize `name`, so that “Chen, Alice” equals “Alice Chen” and “PayPal Support” equals “PayPal”."""
    words = re.findall(
        r"[^\W_]+", normalize_text(_CHINESE_ROLE_PATTERN.sub("", name[:_MAX_NAME_LENGTH])).lower()
    )
    return " ".join(sorted(_compute_skeleton(word) for word in words if word not in _ROLE_WORDS))


def _is_distinctive_name(key: str, address: str) -> bool:
    """Return whether `key` is a full name or the company name in `address`. First names are ambiguous."""
    return " " in key or (
        len(key) > 2 and key == _compute_skeleton(_get_first_label(get_address_domain(address)))
    )
