"""The command that shows one message, with its warnings and its explanation."""

import click

from nbmail.cli.options import ID_TYPE, open_library
from nbmail.cli.output import (
    echo,
    fit_to_width,
    format_percent,
    json_option,
    print_json,
    replace_control_characters,
    show_progress_bar,
)
from nbmail.cli.serializers import serialize_message_details
from nbmail.util.timestamps import format_iso_time
lazy from nbmail.classifier.explanation.explainer import Explanation
lazy from nbmail.library.queries.message_details import (
    ExplainedMessage,
    MessageContent,
    explain_stored_messages,
    load_message_content,
)
lazy from nbmail.library.queries.phishing import PhishingWarning, get_phishing_warnings
lazy from nbmail.library.queries.similarity import find_similar_messages
lazy from nbmail.library.queries.verdict_summary import (
    VerdictSummary,
    is_decided_against_score,
    summarize_verdict,
)
lazy from nbmail.library.training.trainer import refit_if_stale
lazy from nbmail.library.training.verdict import VerdictReason

_MAX_WORDING_LINES = 10
_MAX_OTHER_GROUP_LINES = 3


def _print_groups(explanation: Explanation) -> None:
    print(f"\n{'Evidence':50}{'Weight':>7}{'Spam':>9}{'Not spam':>9}")
    for group in explanation.ranked_groups:
        echo(f"{group.title!s:50}{group.contribution:+7.2f}")
        listed_evidence = group.select_evidence(
            _MAX_WORDING_LINES if group.name == "wording" else _MAX_OTHER_GROUP_LINES
        )
        for evidence in listed_evidence:
            counts = "" if evidence.is_numeric else f"{evidence.spam_count:9,}{evidence.ham_count:9,}"
            print(f"  {fit_to_width(evidence.description, 48)}{evidence.contribution:+7.2f}{counts}")
        remainder = group.contribution - sum(evidence.contribution for evidence in listed_evidence)
        if listed_evidence and abs(remainder) >= 0.005:
            print(f"  {'(the rest)':48}{remainder:+7.2f}")
    totals = {
        "Starting point": explanation.intercept,
        "Isotonic adjustment": explanation.isotonic_adjustment or None,
        "Log odds": explanation.log_odds,
    }
    for name, amount in totals.items():
        if amount is not None:
            echo(f"{name:50}{amount:+7.2f}")


def _print_reasons(message: ExplainedMessage, summary: VerdictSummary) -> None:
    echo(summary.headline)
    for fact in summary.facts:
        echo(f"  {'+' if fact.is_spam_sign else '-'} {fact.text}")
    if message.is_suspected_mislabel:
        echo(f"Its label, {message.label}, was inferred and is suspect, so it does not decide.")
    if message.reason == VerdictReason.LABEL:
        echo(f"Its label, {message.label}, decides. The probability is what the filter would say without it.")
    elif message.reason == VerdictReason.ABSTENTION:
        echo(message.abstain_reason)
    elif policy_text := message.describe_sender_policy():
        echo(policy_text)
    if prediction := message.category_prediction:
        words = ", ".join(str(evidence.description) for evidence in prediction.evidence[:5])
        echo(f"Looks like {prediction.category} ({format_percent(prediction.probability)}): {words}")


def print_explanation(message: ExplainedMessage) -> None:
    """Print the reasons and the evidence for the verdict of `message`, followed by a blank line."""
    _print_reasons(message, summarize_verdict(message))
    _print_groups(message.explanation)
    print()


def _print_message(
    message: ExplainedMessage,
    content: MessageContent,
    warnings: list[PhishingWarning],
    summary: VerdictSummary,
) -> None:
    for name, value in (
        ("From", message.sender),
        ("Subject", message.subject),
        ("Date", format_iso_time(message.date) or ""),
    ):
        echo(f"{name + ':':9}{value}")
    score = f"{format_percent(message.probability)} spam"
    if is_decided_against_score(message):
        score = f"your choice; the filter alone says {score}"
    echo(f"Verdict: {message.verdict} ({score})")
    _print_reasons(message, summary)
    for warning in warnings:
        echo(f"Warning: {warning.text}")
    _print_groups(message.explanation)
    if summary.similar_messages:
        print("\nSimilar labelled mail:")
    for similar in summary.similar_messages:
        label, subject = fit_to_width(similar.label, 10), fit_to_width(similar.subject, 54).rstrip()
        echo(f"{similar.id:7}  {label}  {subject}")
    if content.is_encrypted:
        print("\nThis message is encrypted. nbmail cannot read it, and scores only its headers.")
    print(f"\n{replace_control_characters(content.text)}")
    if content.hidden_text:
        print("\nText that the message hides from its reader:")
        print(replace_control_characters(content.hidden_text))


@click.command()
@json_option
@click.argument("message_id", type=ID_TYPE, metavar="ID")
def show(as_json: bool, message_id: int) -> None:
    """Show one message, with its warnings and its evidence."""
    with open_library() as library:
        with show_progress_bar() as progress:
            refit_if_stale(library, progress)
        with library.read_transaction():
            content = load_message_content(library, message_id)
            (message,) = explain_stored_messages(library, [message_id])
            warnings = get_phishing_warnings(library, message_id)
            summary = summarize_verdict(message, find_similar_messages(library, message_id))
    if as_json:
        print_json(serialize_message_details(message, content, warnings, summary))
    else:
        _print_message(message, content, warnings, summary)
