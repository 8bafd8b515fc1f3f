"""The reject option: reasons to give the verdict UNSURE whatever a message's probability."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from nbmail.classifier.binary_problem import LeaveOneOutCounts
from nbmail.classifier.dataset import Dataset
from nbmail.classifier.hyperparameters import Hyperparameters
from nbmail.classifier.naive_bayes import NaiveBayes
from nbmail.features.fields import BODY_TEXT_FIELDS, SCORED_FIELDS, Field, FieldGroup
from nbmail.features.matrix import FeatureMatrix
from nbmail.i18n import TranslatableText
from nbmail.util.arrays import BoolArray, FloatArray

MIN_HAM_COUNT, MIN_SPAM_COUNT = 10, 3  # near-duplicate ham counts once
_BIGRAM_PSEUDO_COUNT = 10  # so that one stock phrase does not make a short message similar to spam


class AbstainReason(IntEnum):
    """Why a score is not trusted. A reason prevents the verdict SPAM, unless noted otherwise."""

    NONE = 0
    TOO_FEW_LABELS = 1
    HOMOGENEOUS_HAM = 2
    UNFAMILIAR_SCRIPT = 3
    UNFAMILIAR_BULK_HTML = 4
    UNFAMILIAR_ACCOUNT = 5
    GOOD_WORD_ATTACK = 6  # prevents HAM instead
    UNREADABLE = 7  # no features; prevents both HAM and SPAM

    @property
    def description(self) -> TranslatableText | None:
        return _DESCRIPTIONS.get(self)


def _describe_unfamiliar_trait(kind: TranslatableText) -> TranslatableText:
    return TranslatableText(
        "The filter has seen almost no non-spam mail {kind}, so it needs stronger evidence to classify "
        "this as spam.",
        kind=kind,
    )


_DESCRIPTIONS = {
    AbstainReason.TOO_FEW_LABELS: TranslatableText(
        "The filter classifies nothing as spam until it is trained on {ham} non-spam messages and {spam} "
        "spam.",
        ham=MIN_HAM_COUNT,
        spam=MIN_SPAM_COUNT,
    ),
    AbstainReason.HOMOGENEOUS_HAM: TranslatableText(
        "The mail labelled not spam is nearly all alike. Label other kinds of mail as not spam."
    ),
    AbstainReason.UNREADABLE: TranslatableText("It could not be read, so it has no score."),
    AbstainReason.UNFAMILIAR_SCRIPT: _describe_unfamiliar_trait(TranslatableText("in this writing system")),
    AbstainReason.UNFAMILIAR_BULK_HTML: _describe_unfamiliar_trait(
        TranslatableText("laid out like a newsletter or a receipt")
    ),
    AbstainReason.UNFAMILIAR_ACCOUNT: _describe_unfamiliar_trait(TranslatableText("sent to this account")),
    AbstainReason.GOOD_WORD_ATTACK: TranslatableText(
        "Only its text suggests that it is not spam, and spam often copies ordinary text. So the filter is "
        "unsure."
    ),
}
# If ham lacks a trait, the evidence of these fields may only reflect that the message has it.
_CONFOUNDED_FIELDS_BY_TRAIT = {
    Field.ACCOUNT: (
        AbstainReason.UNFAMILIAR_ACCOUNT,
        [field for field in SCORED_FIELDS if field.group is FieldGroup.DELIVERY],
    ),
    Field.BULK_HTML: (AbstainReason.UNFAMILIAR_BULK_HTML, list(SCORED_FIELDS)),
    Field.SCRIPT: (AbstainReason.UNFAMILIAR_SCRIPT, list(SCORED_FIELDS)),
}


def compute_familiarity(
    dataset: Dataset, is_ham: BoolArray, hyperparameters: Hyperparameters
) -> tuple[tuple[int, float], ...]:
    """Return `(token ID, familiarity in (0, 1])` for each trait of the messages in `is_ham`.

    Sender domains are counted instead of messages: many issues of one newsletter say little about others.
    """
    domains, domain_indices = np.unique(dataset.get_keys(Field.SENDER_DOMAIN)[is_ham], return_inverse=True)
    matrix, token_ids = dataset.build_matrix(
        is_ham, min(_CONFOUNDED_FIELDS_BY_TRAIT), max(_CONFOUNDED_FIELDS_BY_TRAIT)
    )
    rows, columns = matrix.nonzero()
    distinct_pairs = np.unique(columns.astype(np.intp) * len(domains) + domain_indices[rows])
    required_count = min(1 + hyperparameters.familiar_sender_fraction * len(domains), len(domains))
    familiarity = np.minimum(np.bincount(distinct_pairs // len(domains)) / required_count, 1)
    return tuple(zip(token_ids.tolist(), familiarity.round(6).tolist(), strict=True))


def compute_abstain_reasons(
    naive_bayes: NaiveBayes,
    familiarity: dict[int, float],
    features: FeatureMatrix,
    leave_one_out: LeaveOneOutCounts,
    log_odds: FloatArray,
    field_log_odds: FloatArray,
    hyperparameters: Hyperparameters,
) -> NDArray[np.int8]:
    """Return an `AbstainReason` for each row of `features`, for a model that has enough labels.

    `field_log_odds`, of shape (field_count, message_count), is each field's contribution to `log_odds`. A
    message with an unfamiliar trait is spam only if it stays so when its confounded evidence is scaled by
    `familiarity`, if it failed authentication, or if its sender or text is known from spam alone.
    """
    reasons, discounts = np.zeros(features.row_count, np.int8), np.zeros(field_log_odds.shape)
    for trait, (reason, confounded_fields) in _CONFOUNDED_FIELDS_BY_TRAIT.items():
        columns, novelty = features.select_fields(trait), np.zeros(features.row_count)
        token_novelty = [1 - familiarity.get(token_id, 0.0) for token_id in columns.token_ids.tolist()]
        np.maximum.at(novelty, columns.row_indices, np.repeat(token_novelty, columns.column_lengths))
        reasons[novelty > 0] = reason
        discounts[confounded_fields] = np.maximum(discounts[confounded_fields], novelty)
    unconfounded_log_odds = log_odds - np.maximum((field_log_odds * discounts).sum(axis=0), 0)
    is_exempt = (unconfounded_log_odds >= hyperparameters.min_unconfounded_log_odds) | (log_odds < 0)
    is_exempt[features.select_fields(Field.AUTHENTICATION_FAILURE).row_indices] = True
    reasons[is_exempt] = AbstainReason.NONE
    if reasons.any():
        bigrams = features.select_fields(Field.BIGRAMS).mask_rows(reasons != AbstainReason.NONE)
        bigram_counts = np.bincount(bigrams.row_indices, minlength=bigrams.row_count) + _BIGRAM_PSEUDO_COUNT
        overlap = _count_spam_only_tokens(naive_bayes, bigrams, leave_one_out) / bigram_counts
        # Unscored tokens are counted once whatever the weight, and not at all for a pseudo-label.
        counted_once = leave_one_out._replace(weighted=np.minimum(*leave_one_out))
        addresses = features.select_fields(Field.SENDER_ADDRESS)
        is_known_spammer = _count_spam_only_tokens(naive_bayes, addresses, counted_once) > 0
        reasons[is_known_spammer | (overlap >= hyperparameters.min_spam_overlap)] = AbstainReason.NONE
    log_odds_without_body = log_odds - field_log_odds[list(BODY_TEXT_FIELDS)].sum(axis=0)
    is_padded = (log_odds < 0) & (log_odds_without_body >= hyperparameters.padding_threshold)
    reasons[is_padded] = AbstainReason.GOOD_WORD_ATTACK
    return reasons


def _count_spam_only_tokens(
    naive_bayes: NaiveBayes, features: FeatureMatrix, leave_one_out: LeaveOneOutCounts
) -> FloatArray:
    """Return each row's number of unmuted tokens that are in other labeled spam and no other counted ham."""
    counts, rows = naive_bayes.get_token_counts(features.token_ids), features.row_indices
    weighted_counts = np.repeat(counts.weighted_document_frequency, features.column_lengths, axis=1)
    is_in_ham, is_in_spam = weighted_counts > leave_one_out.weighted[:, rows]
    spam_label_counts = np.repeat(counts.document_frequency[1], features.column_lengths)
    is_in_spam &= spam_label_counts > leave_one_out.unweighted[1, rows]
    is_in_spam &= np.repeat(counts.is_unmuted, features.column_lengths)
    return np.bincount(rows, is_in_spam & ~is_in_ham, features.row_count).astype(float)
