"""Confirmations, with the affected counts, for removing mail and resetting the training."""

from collections.abc import Callable
from typing import Any

from nbmail.gui.context import AppContext, run_write_job
from nbmail.gui.formatting import format_message_count
from nbmail.gui.translation import tr
from nbmail.gui.widgets.prompts import show_confirmation
from nbmail.i18n import TranslatableText
from nbmail.library.maintenance.removal import (
    MessageCounts,
    count_messages,
    count_source_only_messages,
    remove_messages,
    remove_source,
)
from nbmail.store.serialization import MessageIds
from nbmail.worker.protocol import RequestQueue
lazy from nbmail.library.training.labels import reset_training


def _confirm_removal(
    context: AppContext,
    question: str,
    counts: MessageCounts,
    detail: str,
    operation: Callable[..., int],
    target: Any,
) -> None:
    def report_removed(count: int) -> None:
        context.show_status(tr("Removed {messages} from the library.", messages=format_message_count(count)))

    consequences = [detail]
    if counts.ham_label_count or counts.spam_label_count:
        labels_text = tr(
            "Labels to be removed: {ham:,} non-spam and {spam:,} spam.",
            ham=counts.ham_label_count,
            spam=counts.spam_label_count,
        )
        consequences.append(labels_text)
    warning = tr("This cannot be undone. Your mail files and accounts are not touched.")
    show_confirmation(
        context.window,
        question,
        "\n".join([*consequences, "", warning]),
        tr("Remove"),
        lambda: run_write_job(
            context, TranslatableText("Removing"), operation, target, on_success=report_removed
        ),
    )


def confirm_remove_messages(context: AppContext, ids: MessageIds) -> None:
    """Ask for confirmation, then remove the messages with `ids` from the library."""

    def confirm_counts(counts: MessageCounts) -> None:
        question = tr(
            "Remove {messages} from the library?", messages=format_message_count(counts.message_count)
        )
        detail = tr("Later imports skip removed mail, unless you choose to re-import it.")
        _confirm_removal(context, question, counts, detail, remove_messages, ids)

    context.submit_request(context, RequestQueue.READ, count_messages, ids, on_success=confirm_counts)


def confirm_remove_source(context: AppContext, source_id: int, name: str) -> None:
    """Ask for confirmation, then remove the source `source_id`, displayed as `name`."""

    def confirm_counts(counts: MessageCounts) -> None:
        question = tr("Remove the import “{name}”?", name=name)
        detail = tr(
            "{messages} will be removed from the library. Mail that also came from elsewhere stays.",
            messages=format_message_count(counts.message_count),
        )
        _confirm_removal(context, question, counts, detail, remove_source, source_id)

    context.submit_request(
        context, RequestQueue.READ, count_source_only_messages, source_id, on_success=confirm_counts
    )


def confirm_reset_training(context: AppContext) -> None:
    """Ask for confirmation, then clear all labels."""

    def submit_reset() -> None:
        run_write_job(
            context,
            TranslatableText("Resetting the training"),
            reset_training,
            on_success=lambda _: context.show_status(
                tr("The training was reset. Undo brings the labels back.")
            ),
        )

    def confirm_counts(counts: MessageCounts) -> None:
        detail = tr(
            "All labels are cleared ({ham:,} non-spam and {spam:,} spam), and the filter starts from "
            "nothing.\n\nYour mail, rules and settings stay. Undo brings the labels back.",
            ham=counts.ham_label_count,
            spam=counts.spam_label_count,
        )
        show_confirmation(context.window, tr("Reset the training?"), detail, tr("Reset"), submit_reset)

    context.submit_request(context, RequestQueue.READ, count_messages, on_success=confirm_counts)
