"""Handle requests from the add-on's message button and its popup."""

from contextlib import suppress

from nbmail.features.fields import FieldGroup
from nbmail.i18n import TranslatableText, truncate_to_thousandths
from nbmail.library.queries.message_details import ExplainedMessage, explain_stored_messages
from nbmail.library.queries.phishing import get_phishing_warnings
from nbmail.library.queries.similarity import find_similar_messages
from nbmail.library.queries.verdict_summary import is_decided_against_score, summarize_verdict
from nbmail.library.training.scorer import classify_raw_messages
from nbmail.library.training.verdict import Verdict, VerdictReason
from nbmail.mail import limits
from nbmail.store import thunderbird
from nbmail.sync import label_moves
from nbmail.sync.thunderbird.client import MessageHeader
from nbmail.sync.thunderbird.message_store import ThunderbirdStore
from nbmail.sync.thunderbird.native_messaging import Packet, RemoteCallError
from nbmail.sync.thunderbird.translator import Translator
from nbmail.util import detached_process

_EVIDENCE_COUNT = 5
_MAX_TEXT_LENGTH = 1000  # native messaging limits a response to 1 MB
_VERDICT_NAMES = {
    Verdict.HAM: TranslatableText("Not spam"),
    Verdict.UNSURE: TranslatableText("Unsure"),
    Verdict.SPAM: TranslatableText("Spam"),
}


def _describe_probability(probability: float) -> TranslatableText:
    return TranslatableText(
        "{percent:.1f}% likely to be spam", percent=truncate_to_thousandths(probability) / 10
    )


def _describe_reason(explained: ExplainedMessage) -> TranslatableText | None:
    match explained.reason:
        case VerdictReason.LABEL if explained.label == "spam":
            return TranslatableText("It is labelled as spam.")
        case VerdictReason.LABEL:
            return TranslatableText("It is labelled as not spam.")
        case VerdictReason.ABSTENTION if explained.verdict == Verdict.UNSURE:
            return explained.abstain_reason
    return explained.describe_sender_policy()


def _build_notes(
    store: ThunderbirdStore, message: MessageHeader, explained: ExplainedMessage
) -> list[TranslatableText]:
    """Return notes on what overrides the score of `message`, and on what prevents moving spam."""
    notes = [reason] if (reason := _describe_reason(explained)) else []
    with store.library.read_transaction() as db:
        is_move_enabled = thunderbird.load_add_on_state(db).is_move_enabled
    with suppress(RemoteCallError):
        account = store.client.get_account(message.folder)
        if is_move_enabled and account and not store.client.find_junk_folder(account):
            notes.append(TranslatableText("Spam cannot move until this account has a folder named Junk."))
    return notes


def _build_explanation_packet(
    store: ThunderbirdStore, message: MessageHeader, message_id: int, translate: Translator
) -> Packet:
    (explained,) = explain_stored_messages(store.library, [message_id])
    summary = summarize_verdict(explained, find_similar_messages(store.library, message_id))
    top_evidence = explained.explanation.select_top_evidence(_EVIDENCE_COUNT)
    max_contribution = max((abs(evidence.contribution) for evidence in top_evidence), default=0) or 1
    return {
        "verdict": translate(_VERDICT_NAMES[explained.verdict]),
        "side": str(explained.verdict),
        "probability": translate(
            TranslatableText("your choice")
            if is_decided_against_score(explained)
            else _describe_probability(explained.probability)
        ),
        "sentence": translate(summary.text)[:_MAX_TEXT_LENGTH],
        "warnings": [
            translate(warning.text)[:_MAX_TEXT_LENGTH]
            for warning in get_phishing_warnings(store.library, message_id)
        ],
        "words": [
            {
                "text": (
                    evidence.text if evidence.group is FieldGroup.WORDING else translate(evidence.description)
                )[:_MAX_TEXT_LENGTH],
                "weight": f"{evidence.contribution:+.1f}".replace("-", "−"),
                "side": "spam" if evidence.contribution > 0 else "ham",
                "share": abs(evidence.contribution) / max_contribution,
            }
            for evidence in top_evidence
        ],
        "notes": list(map(translate, _build_notes(store, message, explained))),
    }


def _build_unreadable_packet(cause: TranslatableText, translate: Translator) -> Packet:
    return {"problem": translate(TranslatableText("Cannot read the message: {cause}.", cause=cause))}


def handle_button_request(
    store: ThunderbirdStore, kind: str, message: MessageHeader, translate: Translator
) -> Packet:
    """Return the response to a request of `kind` for `message`.

    "glance" returns the button's label and stores nothing. The popup sends "explain", "spam", "ham" and
    "open", which store the message and return its explanation.
    """
    if not (raw := store.client.get_raw_message(message)):
        return _build_unreadable_packet(
            TranslatableText("Thunderbird has not downloaded it, or it is too large"), translate
        )
    if kind == "glance":
        (classification,) = classify_raw_messages(store.library, [raw])
        if classification.parse_error:
            return _build_unreadable_packet(classification.parse_error, translate)
        label = TranslatableText(
            "{name}: {status}", name="nbmail", status=_VERDICT_NAMES[classification.verdict]
        )
        return {
            "label": translate(label),
            "title": translate(_describe_probability(classification.probability)),
        }
    _, message_id = store.store_selected_message(message, raw, restore_removed=True)
    if not message_id:
        (classification,) = classify_raw_messages(store.library, [raw])
        return _build_unreadable_packet(
            classification.parse_error or limits.make_message_size_error(), translate
        )
    if kind == "open":
        detached_process.spawn_detached_module(
            "nbmail", "--db", store.library.path, "--message", message_id, break_away_from_job=True
        )
    elif kind != "explain":
        label_moves.label_and_enqueue_moves(store.library, [message_id], "spam" if kind == "spam" else "ham")
    return _build_explanation_packet(store, message, message_id, translate)
