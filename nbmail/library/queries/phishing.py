"""Phishing warnings: impersonated senders, failed authentication, deceptive links and risky attachments."""

import logging
import re
from collections.abc import Iterator
from io import BytesIO
from typing import Literal, NamedTuple
lazy from zipfile import BadZipFile, ZipFile

from nbmail.i18n import TranslatableText
from nbmail.library.cache import cache_by_revision
from nbmail.library.library import Library
from nbmail.library.message_loader import load_messages
from nbmail.library.queries.impersonation import (
    MIN_TRUSTED_HAM_COUNT,
    SenderHistory,
    detect_impersonation,
    is_lookalike_domain,
)
from nbmail.mail import limits
from nbmail.mail.attachments import sanitize_filename
from nbmail.mail.domains import get_address_domain, get_registrable_domain, get_url_host
from nbmail.mail.message import HTML_CONTENT_TYPES, HTML_EXTENSIONS, Message
from nbmail.mail.mime import MimePart
from nbmail.store import contacts
from nbmail.store.revisions import ROW_KEYS
from nbmail.util.logs import log_failure

_logger = logging.getLogger(__name__)


# A bare domain matches only with a TLD that is not also a file extension or product suffix.
_DISPLAYED_SITE_PATTERN = re.compile(
    r"""(?ix)(?<![\w@.-])(?:
        (?:https?://|(?=www\.)) ((?:[\w-]++\.)+[^\W\d][\w-]++)
      | ((?:[\w-]++\.)+(?:com|org|net|gov|edu|info|biz|cn|uk|de|fr|jp|ru|ca|au|nl|br|eu|ch|es|it))(?=/|$)
    )"""
)
_MAX_ANCHOR_TEXT_LENGTH = 300
_TRACKING_DOMAINS = frozenset(
    """list-manage.com mailchi.mp mandrillapp.com sendgrid.net mailgun.org awstrack.me rs6.net createsend.com
    cmail19.com cmail20.com hubspotlinks.com exacttarget.com exct.net klaviyo.com klclick.com klclick1.com
    klclick3.com mjt.lu sendibt2.com sendibt3.com sendibm1.com sendibm3.com sparkpostmail.com pstmrk.it
    mlsend.com aweber.com convertkit-mail.com convertkit-mail2.com beehiiv.com substack.com govdelivery.com
    customeriomail.com doubleclick.net""".split()  # noqa: SIM905
)
_TRACKING_HOST_PATTERN = re.compile(
    r"(?:click\w*|clk|links?|track\w*|trk|url\d+|e?mail|em?|[lrt]|go|news\w*|ablink)[.-]"
)
_TRACKING_PATH_PATTERN = re.compile(r"(?i)click|track|redir|[\w=%-]{24}|[?&]\w+=[\w.-]*\d|/[crlt]/")
_BULK_HEADERS = (b"list-unsubscribe", b"list-id", b"feedback-id")
_MIN_TRACKED_LINK_COUNT = 3


def detect_deceptive_links(message: Message) -> Iterator[TranslatableText]:
    """Yield a warning for each non-tracking link in `message` that displays one site and targets another."""
    for text, target in message.anchors:
        site_match = _DISPLAYED_SITE_PATTERN.search(text, 0, _MAX_ANCHOR_TEXT_LENGTH)
        host = get_url_host(target)
        # A bare domain inside a headline is its topic, not the link's claimed target.
        if not site_match or not host or (site_match[2] and site_match.start()):
            continue
        site = get_registrable_domain(site_match[1] or site_match[2])
        if site != get_registrable_domain(host) and not _is_click_tracker(message, site, host, target):
            yield TranslatableText(
                "A link shows {displayed} but leads to {target}.", displayed=site, target=host
            )


def _is_click_tracker(message: Message, site: str, host: str, target: str) -> bool:
    """Guess from signs of bulk mail and redirection, since only following the link could prove it."""
    domain = get_registrable_domain(host)
    sender_domain = get_address_domain(message.sender_address)
    is_ip_address = host[-1] in "0123456789]"
    if message.authentication.has_failed or is_ip_address or is_lookalike_domain(host, site):
        return False
    if domain in _TRACKING_DOMAINS or (
        site == sender_domain and message.authentication.results_by_method.get("dmarc") == "pass"
    ):
        return True
    path = target.partition("//")[2].partition("/")[2][:2000]
    if re.search(rf"(?i)https?(?::|%3a)(?:/|%2f){{2}}(?:[\w-]+\.)*{re.escape(site)}", path):
        return True
    host_urls = {anchor.href for anchor in message.anchors if get_url_host(anchor.href) == host}
    indicators = (
        any(name in message.headers.first_values for name in _BULK_HEADERS)
        or "unsubscribe" in message.text.lower(),
        bool(_TRACKING_HOST_PATTERN.match(host) or _TRACKING_PATH_PATTERN.search(path)),
        len(host_urls) >= _MIN_TRACKED_LINK_COUNT,
    )
    return sum(indicators) >= 2


# Programs, scripts, installers, shortcuts, disk images, and documents with macros.
_EXECUTABLE_EXTENSIONS = tuple(
    """.exe .com .scr .pif .cpl .dll .msi .msp .msix .appx .appinstaller .application .apk .jar .jnlp .pkg
    .app .appimage .deb .rpm .bat .cmd .ps1 .vbs .vbe .js .jse .wsf .wsh .hta .chm .msc .reg .scpt .command
    .sh .lnk .url .scf .desktop .rdp .iso .img .vhd .vhdx .dmg .docm .dotm .xlsm .xltm .xlam .xll .pptm
    .ppsm .ppam .one""".split()  # noqa: SIM905
)
_EXECUTABLE_CONTENT_TYPES = ("application/x-msdownload", "application/x-msdos-program", "application/hta")
_MAX_ARCHIVE_BYTES = 5 * limits.MEGABYTE
_MAX_ARCHIVE_COUNT = 3
_MAX_DISPLAYED_NAME_LENGTH = 60


def detect_risky_attachments(message: Message) -> Iterator[TranslatableText]:
    """Yield a warning for each executable, HTML file, or ZIP with an executable attached to `message`."""
    archives = []
    for part in message.parts:
        if not part.is_attachment:
            continue
        name = sanitize_filename(part.filename)
        if name.lower().endswith(_EXECUTABLE_EXTENSIONS) or part.content_type in _EXECUTABLE_CONTENT_TYPES:
            yield TranslatableText(
                "The attachment “{name}” can run as a program.", name=_truncate_filename(name)
            )
        elif name.lower().endswith(HTML_EXTENSIONS) or part.content_type in HTML_CONTENT_TYPES:
            yield TranslatableText(
                "The attachment “{name}” is a web page, which can pose as a sign-in form.",
                name=_truncate_filename(name),
            )
        elif name.lower().endswith(".zip") and part.decoded_size <= _MAX_ARCHIVE_BYTES:
            archives.append((name, part))
    for name, part in archives[:_MAX_ARCHIVE_COUNT]:
        if program := _find_executable_name(part):
            yield TranslatableText(
                "The attachment “{name}” contains “{program}”, which can run as a program.",
                name=_truncate_filename(name),
                program=_truncate_filename(sanitize_filename(program)),
            )


def _find_executable_name(archive: MimePart) -> str:
    """Return an executable's name in `archive`, or "". Only the ZIP directory is read.

    Entries nested deeper than one directory are usually project files, and are ignored.
    """
    try:
        names = ZipFile(BytesIO(archive.decode_content())).namelist()
    except BadZipFile, ValueError, NotImplementedError:
        return ""
    return next(
        (name for name in names if name.count("/") < 2 and name.lower().endswith(_EXECUTABLE_EXTENSIONS)), ""
    )


def _truncate_filename(name: str) -> str:
    """Truncate `name` at the start, so that its extension stays visible."""
    return name if len(name) <= _MAX_DISPLAYED_NAME_LENGTH else "…" + name[-_MAX_DISPLAYED_NAME_LENGTH:]


WarningKind = Literal["sender", "authentication", "link", "attachment"]

_MAX_WARNINGS_PER_KIND = 2


class PhishingWarning(NamedTuple):
    """One warning about a message."""

    kind: WarningKind
    text: TranslatableText


def detect_phishing(
    library: Library, message: Message, message_id: int | None = None
) -> list[PhishingWarning]:
    """Return the warnings for `message`. Pass `message_id` if it is stored in the library."""
    with library.read_transaction() as db:
        history = _get_sender_history(library)
        is_counted = message_id is not None and contacts.is_recent_ham(db, message_id)
    texts_by_kind: dict[WarningKind, Iterator[TranslatableText]] = {
        "sender": detect_impersonation(message, history, is_counted),
        "authentication": _detect_failed_authentication(message),
        "link": detect_deceptive_links(message),
        "attachment": detect_risky_attachments(message),
    }
    warnings = []
    for kind, texts in texts_by_kind.items():
        try:
            distinct = {str(text): text for text in texts}
        except Exception as error:
            log_failure(_logger, f"The {kind} check", error)
            continue
        warnings += [PhishingWarning(kind, text) for text in list(distinct.values())[:_MAX_WARNINGS_PER_KIND]]
    return warnings


def get_phishing_warnings(library: Library, message_id: int) -> list[PhishingWarning]:
    """Return the warnings for `message_id`. A deleted or unreadable message has none."""
    return detect_phishing(library, load_messages(library, [message_id])[0][0], message_id)


def get_warnings_by_id(library: Library, ids: list[int]) -> dict[int, list[PhishingWarning]]:
    """Return the warnings for each of the few messages `ids`."""
    with library.read_transaction():
        return {
            message_id: detect_phishing(library, message, message_id)
            for message_id, message in zip(ids, load_messages(library, ids)[0], strict=True)
        }


@cache_by_revision(*ROW_KEYS)
def _get_sender_history(library: Library) -> SenderHistory:
    with library.read_transaction() as db:
        contact_senders = (
            (address, name, MIN_TRUSTED_HAM_COUNT + 1)
            for address, name in contacts.get_contact_and_own_addresses(db)
        )
        ham_senders = (
            (address, sender.rpartition(" <")[0], count)
            for address, sender, count in contacts.count_recent_ham_senders(db)
        )
        return SenderHistory([*contact_senders, *ham_senders])


def _detect_failed_authentication(message: Message) -> Iterator[TranslatableText]:
    if message.authentication.has_failed:
        failed_methods = (
            name.upper()
            for name, result in message.authentication.results_by_method.items()
            if result.endswith("fail")
        )
        yield TranslatableText(
            "It failed sender verification ({checks}), so the sender may be forged.",
            checks=", ".join(sorted(failed_methods)),
        )
