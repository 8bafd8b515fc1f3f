"""Submission of label changes, undo and sender rules to the worker, with status messages for the results."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog, QWidget

from nbmail.gui import formatting
from nbmail.gui.context import AppContext
from nbmail.gui.translation import join_sentences, tr, translate_text
from nbmail.gui.widgets.prompts import show_confirmation, show_message_box
from nbmail.i18n import TranslatableText
from nbmail.mail.sender_patterns import PROVIDER_BLOCK_WARNING, extract_address_or_domain, is_provider_domain
from nbmail.store.serialization import MessageIds
from nbmail.sync import label_moves
from nbmail.sync.accounts import JUNK_WARNING
from nbmail.worker.protocol import RequestQueue
lazy from nbmail.library.training.categories import add_category
lazy from nbmail.library.training.labels import (
    ConfirmedCounts,
    confirm_verdicts,
    label_folder_messages,
    label_messages,
    label_sender_mail,
)
lazy from nbmail.library.training.sender_rules import (
    add_sender_rule,
    change_sender_rules,
    describe_ignored_allow_rules,
)
lazy from nbmail.store.preferences import SenderRule


def _format_label_result(label: str | None, changed_count: int) -> str:
    messages = formatting.format_message_count(changed_count)
    if not changed_count:
        return tr("No label changed.")
    if label is None:
        return tr("Cleared the label of {messages}.", messages=messages)
    return tr("Labelled {messages} “{label}”.", messages=messages, label=formatting.format_label(label))


def _label_and_move(
    context: AppContext,
    label_operation: Callable[..., object],
    arguments: tuple[object, ...],
    format_result: Callable[[Any], str],
) -> None:
    """Run `label_operation`, then ask for confirmation of any server moves that require it."""

    def report_result(label_result: label_moves.LabelResult) -> None:
        context.show_status(format_result(label_result.result))
        if unconfirmed_moves := label_result.unconfirmed_moves:
            box = show_confirmation(
                context.window,
                tr(
                    "Also move {messages} to Junk on the server?",
                    messages=formatting.format_message_count(unconfirmed_moves.message_count),
                ),
                translate_text(JUNK_WARNING),
                tr("Move to Junk"),
                lambda: context.submit_request(
                    context, RequestQueue.WRITE, label_moves.confirm_moves, unconfirmed_moves
                ),
            )
            box.defaultButton().setText(tr("Leave in the Inbox"))

    activity = TranslatableText("Changing labels")
    context.run_job(
        activity,
        label_moves.apply_labels_and_enqueue_moves,
        label_operation,
        *arguments,
        queue=RequestQueue.WRITE,
        on_success=report_result,
    )


def submit_label(context: AppContext, ids: MessageIds, label: str | None, *, by_sender: bool = False) -> None:
    """Apply `label` to the messages with `ids`. None clears their labels.

    `by_sender` means that the user selected senders, so that the label can also decide their later mail.
    """
    _label_and_move(
        context,
        label_sender_mail if by_sender else label_messages,
        (ids, label),
        lambda changed_count: _format_label_result(label, changed_count),
    )


def submit_verdict_confirmation(context: AppContext, ids: MessageIds) -> None:
    """Label each message in `ids` with its current verdict, skipping unsure ones."""

    def format_result(counts: ConfirmedCounts) -> str:
        confirmed_text = tr(
            "Confirmed {ham:,} non-spam and {spam:,} spam.", ham=counts.ham_count, spam=counts.spam_count
        )
        unsure_text = tr("Still unsure, for you to label: {count:,}.", count=counts.unsure_count)
        return join_sentences(confirmed_text, unsure_text) if counts.unsure_count else confirmed_text

    _label_and_move(context, confirm_verdicts, (ids,), format_result)


def submit_folder_label(context: AppContext, ids: MessageIds, label: str) -> None:
    """Apply `label` to the messages with `ids` as a folder-level label."""

    def report_result(changed_count: int) -> None:
        context.show_status(_format_label_result(label, changed_count))

    context.run_job(
        TranslatableText("Changing labels"),
        label_folder_messages,
        ids,
        label,
        queue=RequestQueue.WRITE,
        on_success=report_result,
    )


def submit_undo(context: AppContext, *, redo: bool = False) -> None:
    """Undo the last label or rule change and its moves, or reapply it if `redo` is set."""

    def report_result(description: TranslatableText | None) -> None:
        if description is not None:
            context.show_status(
                tr("Redone: {action}.", action=translate_text(description))
                if redo
                else tr("Undone: {action}.", action=translate_text(description))
            )

    activity = TranslatableText("Redoing") if redo else TranslatableText("Undoing")
    context.run_job(
        activity, label_moves.undo_labels_and_moves, redo, queue=RequestQueue.WRITE, on_success=report_result
    )


def confirm_sender_rule(parent: QWidget, sender: str, allow: bool, on_accept: Callable[[], object]) -> None:
    """Call `on_accept`, after a confirmation if the rule for `sender` would block a whole mail provider."""
    pattern = extract_address_or_domain(sender)
    if allow or not is_provider_domain(pattern):
        on_accept()
        return
    question = tr("Block everyone at {domain}?", domain=pattern)
    show_confirmation(parent, question, translate_text(PROVIDER_BLOCK_WARNING), tr("Always block"), on_accept)


def check_allow_rules(context: AppContext, parent: QWidget, patterns: list[str]) -> None:
    """Show a warning over `parent` if the new allow rules for `patterns` do not apply to relayed mail."""

    def show_warnings(warnings: list[TranslatableText]) -> None:
        if warnings:
            detail = "\n\n".join(map(translate_text, warnings))
            show_message_box(parent, tr("Some mail is still not allowed."), detail, is_warning=True)

    context.submit_request(
        parent, RequestQueue.SLOW_READ, describe_ignored_allow_rules, patterns, on_success=show_warnings
    )


def submit_sender_rule(context: AppContext, sender: str, *, allow: bool) -> None:
    """Add a rule that allows or blocks `sender`, an address or domain."""

    def report_result(rule: SenderRule) -> None:
        if allow:
            context.show_status(tr("Mail from {sender} is now always allowed.", sender=rule.pattern))
            check_allow_rules(context, context.window, [rule.pattern])
        else:
            context.show_status(tr("Mail from {sender} is now always blocked.", sender=rule.pattern))

    def submit_rule() -> None:
        context.submit_request(
            context, RequestQueue.WRITE, add_sender_rule, sender, allow, on_success=report_result
        )

    confirm_sender_rule(context.window, sender, allow, submit_rule)


def submit_sender_rules(context: AppContext, addresses: list[str], *, allow: bool | None) -> None:
    """Allow or block `addresses`, or remove their rules if `allow` is None, as one undo entry."""

    def report_result(changed_count: int) -> None:
        context.show_status(tr("Sender rules changed: {count:,}.", count=changed_count))
        if allow:
            check_allow_rules(context, context.window, addresses)

    context.run_job(
        TranslatableText("Changing rules"),
        change_sender_rules,
        addresses,
        allow,
        queue=RequestQueue.WRITE,
        on_success=report_result,
    )


def prompt_new_category(context: AppContext, on_created: Callable[[str], object]) -> None:
    """Prompt for a category name, create it, and pass its name to `on_created`."""
    dialog = QInputDialog(context.window)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setWindowTitle(tr("New category"))
    dialog.setLabelText(tr("Name a kind of non-spam mail, such as Newsletters or Receipts:"))
    dialog.textValueSelected.connect(
        lambda name: context.submit_request(
            context, RequestQueue.WRITE, add_category, name, on_success=on_created
        )
    )
    dialog.open()
