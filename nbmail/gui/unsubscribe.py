"""Confirmation of unsubscribe URLs, which are then passed to the user's browser or mail client."""

from collections.abc import Sequence

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from nbmail.gui import formatting
from nbmail.gui.context import AppContext
from nbmail.gui.dialogs.base import BaseDialog
from nbmail.gui.message_view.links import format_link_url, wrap_url
from nbmail.gui.translation import tr
from nbmail.gui.widgets.controls import PlainLabel, create_button
from nbmail.gui.widgets.prompts import show_confirmation, show_message_box
from nbmail.gui.widgets.sender_label import split_sender
from nbmail.gui.widgets.value_table import ValueTable
from nbmail.library.unsubscribe import UnsubscribeOffer, record_unsubscriptions
from nbmail.worker.protocol import RequestQueue

UNSUBSCRIBE_SHORTCUT = "Shift+U"
_MAX_NAME_LENGTH = 50


def _format_sender(offer: UnsubscribeOffer) -> str:
    name, domain = split_sender(offer.sender)
    name = name if len(name) <= _MAX_NAME_LENGTH else name[:_MAX_NAME_LENGTH] + "…"
    return f"{name} ({domain})" if domain and not domain.startswith("@") else name + domain


def _format_target(offer: UnsubscribeOffer) -> str:
    """Return the host or the recipient that the URL of `offer` leads to."""
    url = QUrl(offer.url)
    return url.path() if url.scheme() == "mailto" else url.host(QUrl.ComponentFormattingOption.FullyEncoded)


def confirm_unsubscribe(context: AppContext, offer: UnsubscribeOffer) -> None:
    """Show the URL of `offer`, advise against it if the message is suspicious, and open it once confirmed."""
    url, target = QUrl(offer.url), _format_target(offer)
    if url.scheme() == "mailto":
        effect = tr("Your mail client will open a message to {address}. Send it to finish.", address=target)
    else:
        effect = tr("Your browser will open a page at {site}. You may have to confirm there.", site=target)
    paragraphs = [effect, wrap_url(format_link_url(url))]
    if offer.is_suspicious:
        advice = tr(
            "This looks like spam, so unsubscribing is not advised: it tells the sender that your address "
            "is in use. Unless you signed up for this mail, block the sender instead."
        )
        paragraphs.insert(0, advice)
    show_confirmation(
        context.window,
        tr("Unsubscribe from {sender}?", sender=_format_sender(offer)),
        "\n\n".join(paragraphs),
        tr("Unsubscribe anyway") if offer.is_suspicious else tr("Unsubscribe"),
        lambda: _open_offers(context, [offer]),
    )


class BulkUnsubscribeDialog(BaseDialog):
    """Lists the targets of `offers` above `note`, and opens them all once confirmed."""

    def __init__(self, context: AppContext, offers: Sequence[UnsubscribeOffer], note: str) -> None:
        introduction = tr("Each opens in your browser or mail client, where you finish it.")
        super().__init__(context, tr("Unsubscribe from these senders?"), introduction)
        self.table = ValueTable(tr("Senders"), [tr("Sender"), tr("Unsubscribe at")])
        self.table.setSelectionMode(ValueTable.SelectionMode.NoSelection)
        for offer in offers:
            self.table.add_row(offer, _format_sender(offer), _format_target(offer))
        self.main_layout.addWidget(self.table)
        self.note_label = PlainLabel(note, "quiet", wrap=True)
        self.main_layout.addWidget(self.note_label)
        self.add_buttons(accept_button=create_button(tr("Unsubscribe"), self.accept, primary=True))
        self.accepted.connect(lambda: _open_offers(context, offers))
        self.resize_in_characters(96, 15 + 3 * len(offers) // 2)


def _open_offers(context: AppContext, offers: Sequence[UnsubscribeOffer]) -> None:
    """Open the URL of each of `offers`, and record those that a program accepted."""
    opened_offers = [offer for offer in offers if QDesktopServices.openUrl(QUrl(offer.url))]
    if opened_offers:
        context.submit_request(
            context,
            RequestQueue.WRITE,
            record_unsubscriptions,
            [offer.sender_key for offer in opened_offers],
            on_success=lambda _: context.show_status(
                tr("Finish unsubscribing in your browser or mail client.")
            ),
        )
    if failed_targets := [_format_target(offer) for offer in offers if offer not in opened_offers]:
        show_message_box(
            context.window,
            tr("No browser or mail client could be opened for:"),
            "\n".join(map(formatting.to_single_line, failed_targets)),
            is_warning=True,
        )
