"""Every JSON object that a command prints.

The keys are a public contract (docs/command-line.md), so each is spelled out here and none comes from a
field name.
"""

from pathlib import Path
from typing import Any

lazy import numpy as np

from nbmail.util.timestamps import format_iso_time
lazy from nbmail.classifier.explanation.evidence import Evidence
lazy from nbmail.classifier.explanation.explainer import Explanation
lazy from nbmail.classifier.metrics import (
    Metrics,
    compute_calibration_curve,
    compute_metrics,
    compute_roc_curve,
)
lazy from nbmail.classifier.performance import PerformanceEstimate
lazy from nbmail.classifier.settings import ModelSettings
lazy from nbmail.library.queries.insights import LibraryEvaluation, compute_confusion_matrix
lazy from nbmail.library.queries.message_details import ExplainedMessage, MessageContent
lazy from nbmail.library.queries.message_rows import MessageRow
lazy from nbmail.library.queries.overview import Overview
lazy from nbmail.library.queries.phishing import PhishingWarning
lazy from nbmail.library.queries.senders import SenderRow
lazy from nbmail.library.queries.verdict_summary import VerdictSummary
lazy from nbmail.library.settings import Settings
lazy from nbmail.library.training.scorer import Classification
lazy from nbmail.store.contacts import Contact
lazy from nbmail.store.move_log import MoveLogEntry, MoveReason
lazy from nbmail.sync.accounts import Account
lazy from nbmail.sync.move_queue import explain_why_not_undoable
lazy from nbmail.sync.thunderbird.installer import AddOnStatus

type JsonObject = dict[str, Any]


def serialize_message_row(row: MessageRow) -> JsonObject:
    """Return one line of `list --json`."""
    return {
        "id": row.id,
        "subject": row.subject,
        "from": row.sender,
        "author": row.author,
        "date": format_iso_time(row.date),
        "label": row.label,
        "spam_probability": row.probability,
        "verdict": str(row.verdict),
        "doubted": row.is_suspected_mislabel,
    }


def serialize_sender(row: SenderRow) -> JsonObject:
    """Return one line of `senders --json`."""
    return {
        "name": row.name,
        "address": row.address or None,
        "list": row.is_list,
        "failed_authentication": row.is_forged,
        "messages": row.message_count,
        "spam": row.spam_count,
        "last_date": format_iso_time(row.last_date),
        "last_subject": row.subject,
        "label": row.label,
        "spam_labels": row.spam_label_count,
        "good_labels": row.ham_label_count,
        "rule": row.rule and {"pattern": row.rule.pattern, "allow": row.rule.is_allowed},
        "new_mail_label": row.author_label,
        "can_unsubscribe": bool(row.unsubscribe_message_id),
        "unsubscribed": format_iso_time(row.unsubscribe_time),
        "messages_after_unsubscribe": row.after_unsubscribe_count,
    }


def _serialize_evidence(evidence: list[Evidence]) -> list[JsonObject]:
    return [
        {
            "word": item.text,
            "field": item.field_key,
            "contribution": item.contribution,
            "description": str(item.description),
            "spam_count": item.spam_count,
            "good_count": item.ham_count,
        }
        for item in evidence
    ]


def _serialize_groups(explanation: Explanation) -> list[JsonObject]:
    groups = [
        {"name": group.name, "contribution": group.contribution, "words": _serialize_evidence(group.evidence)}
        for group in explanation.groups
    ]
    if explanation.isotonic_adjustment:
        groups.append({"name": "calibration", "contribution": explanation.isotonic_adjustment, "words": []})
    return groups


def serialize_explanation(message: ExplainedMessage, summary: VerdictSummary) -> JsonObject:
    """Return the keys that `show --json` and `classify --explain --json` share."""
    explanation, rule, prediction = message.explanation, message.rule, message.category_prediction
    words = _serialize_evidence(explanation.evidence)
    if adjustment := explanation.isotonic_adjustment:
        words.append({"word": "isotonic adjustment", "field": "calibration", "contribution": adjustment})
    category = None
    if prediction:
        category = {
            "name": prediction.category,
            "probability": prediction.probability,
            "words": _serialize_evidence(prediction.evidence),
        }
    return {
        "log_odds": explanation.log_odds,
        "base": explanation.intercept,
        "rest": explanation.unlisted_contribution,
        "words": words,
        "summary": str(summary.text),
        "groups": _serialize_groups(explanation),
        "reason": message.reason.name.lower(),
        "rule": {"pattern": rule.pattern, "allow": rule.is_allowed} if rule else None,
        "category": category,
    }


def serialize_message_details(
    message: ExplainedMessage,
    content: MessageContent,
    warnings: list[PhishingWarning],
    summary: VerdictSummary,
) -> JsonObject:
    """Return the output of `show --json`."""
    return {
        **serialize_message_row(message),
        "text": content.text,
        "hidden_text": content.hidden_text,
        "encrypted": content.is_encrypted,
        **serialize_explanation(message, summary),
        "warnings": [{"kind": warning.kind, "text": str(warning.text)} for warning in warnings],
        "similar": [
            {"id": similar.id, "subject": similar.subject, "from": similar.sender, "label": similar.label}
            for similar in summary.similar_messages
        ],
    }


def serialize_classification(classification: Classification) -> JsonObject:
    """Return one line of `classify --json`."""
    return {
        "subject": classification.subject,
        "from": classification.sender,
        "spam_probability": classification.probability,
        "log_odds": classification.log_odds,
        "verdict": str(classification.verdict),
    }


def _serialize_metrics(metrics: Metrics) -> JsonObject:
    return {
        "auc": metrics.auc,
        "error_rate": metrics.error_rate,
        "log_loss": metrics.log_loss,
        "calibration_error": metrics.calibration_error,
    }


def _serialize_performance(estimate: PerformanceEstimate) -> JsonObject:
    return {
        "recall": estimate.recall,
        "recall_interval": estimate.recall_interval,
        "false_positive_rate": estimate.false_positive_rate,
        "false_positive_interval": estimate.false_positive_interval,
        "false_positive_count": estimate.false_positive_count,
    }


def serialize_evaluation(result: LibraryEvaluation) -> JsonObject:
    """Return the output of `evaluate --json`, without its advice."""
    evaluation = result.evaluation
    log_odds, is_spam = evaluation.log_odds, evaluation.is_spam
    confusion = compute_confusion_matrix(result.settings, log_odds, is_spam, evaluation.abstain_reasons)
    false_positive_rates, recalls = compute_roc_curve(log_odds, is_spam)
    # Of the points with the same false positive rate, only the last is a corner of the curve.
    corner_indices = np.flatnonzero(np.diff(false_positive_rates, append=2))
    calibration_columns = (column.tolist() for column in compute_calibration_curve(log_odds, is_spam))
    return {
        "messages": len(result.ids),
        "good": int((~is_spam).sum()),
        "spam": int(is_spam.sum()),
        "good_lost": confusion.ham_as_spam,
        "spam_caught": confusion.spam_as_spam,
        "estimate": result.performance and _serialize_performance(result.performance),
        "confusion": {
            "good_as_ham": confusion.ham_as_ham,
            "good_as_unsure": confusion.ham_as_unsure,
            "good_as_spam": confusion.ham_as_spam,
            "spam_as_ham": confusion.spam_as_ham,
            "spam_as_unsure": confusion.spam_as_unsure,
            "spam_as_spam": confusion.spam_as_spam,
        },
        **_serialize_metrics(compute_metrics(log_odds, is_spam)),
        "reliability": [
            {"predicted": predicted, "found": observed, "messages": message_count}
            for predicted, observed, message_count in zip(*calibration_columns, strict=True)
        ],
        "learning_curve": [
            {"labels": label_count, **_serialize_metrics(metrics)}
            for label_count, metrics in evaluation.learning_curve
        ],
        "roc": np.stack([false_positive_rates, recalls], axis=1)[corner_indices].round(5).tolist(),
    }


def serialize_model_comparison(model: ModelSettings, metrics: Metrics) -> JsonObject:
    """Return one line of `evaluate --compare --json`."""
    return {"word_model": model.word_model, "alpha": model.effective_alpha, **_serialize_metrics(metrics)}


def serialize_settings(settings: Settings) -> JsonObject:
    """Return the output of `settings --json`, whose keys are the command's options."""
    return {
        "spam_from": settings.spam_threshold,
        "good_below": settings.ham_threshold,
        "word_model": settings.model.word_model,
        "alpha": settings.model.effective_alpha,
        "top_words": settings.model.top_words,
        "calibration": settings.model.calibration,
    }


def serialize_contact(contact: Contact) -> JsonObject:
    """Return one line of `correspondent --json`."""
    return {"address": contact.address, "name": contact.name, "known": contact.source}


def serialize_account(account: Account) -> JsonObject:
    """Return one line of `account list --json`."""
    server = account.server
    return {
        "name": account.name,
        "host": server.host,
        "address": server.mail_address,
        "user": server.user,
        "port": server.port,
        "starttls": server.starttls,
        "ca_file": server.ca_file,
        "password_command": server.password_command,
        "token_command": server.token_command,
        "client_id": server.oauth_client_id,
        "junk_folder": account.junk_folder,
        "unsure_folder": account.unsure_folder,
        "poll_seconds": account.poll_seconds,
        "daily_megabytes": account.daily_megabytes,
        "moves_spam": account.is_move_enabled,
        "paused": account.is_paused,
    }


def serialize_move(move: MoveLogEntry) -> JsonObject:
    """Return one line of `moves --json`."""
    return {
        "id": move.id,
        "account": move.account_name,
        "time": format_iso_time(move.time),
        "to": "unsure" if move.reason == MoveReason.UNSURE else "junk" if move.to_junk else "inbox",
        "cause": move.reason,
        "done": bool(move.is_done),
        "can_undo": explain_why_not_undoable(move) is None,
        "message": move.message_id,
        "from": move.sender,
        "subject": move.subject,
    }


def serialize_add_on_status(status: AddOnStatus) -> JsonObject:
    """Return the output of `thunderbird status --json`."""
    xpi_path, start_time, is_move_enabled = status
    return {
        "connected": bool(xpi_path),
        "started": start_time and format_iso_time(start_time),
        "moves_spam": is_move_enabled,
    }


def serialize_status(
    library_path: Path,
    overview: Overview,
    accounts: list[Account],
    watched_source_count: int,
    has_add_on: bool,
    advice: list[str],
) -> JsonObject:
    """Return the output of `status --json`."""
    counts = overview.view_counts
    return {
        "library": str(library_path),
        "messages": counts["all"],
        "new": counts["new"],
        "verdicts": {"ham": counts["inbox"], "unsure": counts["unsure"], "spam": counts["spam"]},
        "labels": {"ham": overview.ham_label_count, "spam": overview.spam_label_count},
        "followed_sources": watched_source_count,
        "accounts": [
            {"name": account.name, "moves_spam": account.is_move_enabled, "paused": account.is_paused}
            for account in accounts
        ],
        "thunderbird_connected": has_add_on,
        "advice": advice,
    }
