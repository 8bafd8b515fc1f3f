"""Display of a link's real URL, and confirmation before opening it."""

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget

from nbmail.gui.translation import tr
from nbmail.gui.widgets.prompts import show_confirmation, show_message_box

_ALLOWED_SCHEMES = ("http", "https", "mailto")
_MAX_DISPLAYED_URL_LENGTH = 300
_URL_LINE_LENGTH = 60
_FULLY_ENCODED = QUrl.ComponentFormattingOption.FullyEncoded


def format_link_url(link: QUrl) -> str:
    """Return `link` in ASCII, which exposes homoglyphs, without user info, which can pose as the host."""
    link = QUrl(link)
    link.setUserInfo("")
    url = bytes(link.toEncoded().data()).decode("ascii").replace("://@", "://", 1)
    return url if len(url) <= _MAX_DISPLAYED_URL_LENGTH else url[:_MAX_DISPLAYED_URL_LENGTH] + "…"


def wrap_url(url: str) -> str:
    """Return `url` with line breaks, since a message box does not wrap text that has no spaces."""
    return "\n".join(url[start : start + _URL_LINE_LENGTH] for start in range(0, len(url), _URL_LINE_LENGTH))


def confirm_open_link(parent: QWidget, link: QUrl) -> None:
    """Show the URL of `link` and open it once confirmed. Schemes other than web and mailto are refused."""
    if (
        not link.isValid()
        or link.scheme() not in _ALLOWED_SCHEMES
        or not (link.host() or link.scheme() == "mailto")
    ):
        show_message_box(parent, tr("This link is not a web or email address, so it cannot be opened."))
        return
    wrapped_url = wrap_url(format_link_url(link))
    if link.scheme() == "mailto":
        # A query could make the mail client attach a local file.
        link = link.adjusted(QUrl.UrlFormattingOption.RemoveQuery)  # type: ignore[arg-type]
        question = tr("Write to this address?")
    else:
        question = tr("Open this link to {site} in your browser?", site=link.host(_FULLY_ENCODED))
    warning = tr("Links in spam can be harmful, and can tell the sender that you read the message.")
    show_confirmation(
        parent, question, f"{wrapped_url}\n\n{warning}", tr("Open"), lambda: QDesktopServices.openUrl(link)
    )
