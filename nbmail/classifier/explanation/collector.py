"""Selection of the strongest tokens of each message in a batch, as evidence."""

from collections.abc import Sequence

import numpy as np

from nbmail.classifier.explanation.attribution import (
    OVERLAPPING_FIELDS,
    UNIGRAM_FIELDS,
    attribute_to_words,
    compute_count_signs,
    get_display_counts,
)
from nbmail.classifier.explanation.evidence import MIN_CONTRIBUTION, Evidence, merge_evidence
from nbmail.classifier.explanation.token_filters import TECHNICAL_FIELDS
from nbmail.classifier.model import Model
from nbmail.features.batch import MessageBatch
from nbmail.features.encoders import ValueEncoder
from nbmail.features.fields import GAUSSIAN_FIELDS, Field
from nbmail.features.matrix import FIELD_SHIFT, MAX_ROWS, ROW_BITS, FeatureMatrix, TokenIds
from nbmail.features.tokenizer import describe_batch_tokens, get_field_base_key
from nbmail.mail.message import Message
from nbmail.util.arrays import BoolArray, FloatArray, IndexArray, concatenate_ranges

_MAX_TOKEN_COUNT = 36  # of words, and of other tokens, per message; several may merge into one item
_SENDER_ENCODERS = {
    encoder.namespace: encoder for encoder in Field.SENDER.encoders if isinstance(encoder, ValueEncoder)
}


def collect_evidence(
    model: Model,
    messages: Sequence[Message],
    features: FeatureMatrix,
    contributions: FloatArray,
    *,
    is_spam_score: bool = True,
) -> list[list[Evidence]]:
    """Return the evidence of each of `messages`, strongest first, with items from hidden fields last.

    `contributions` gives each entry's contribution to the spam score or, unless `is_spam_score`, to a
    category's score.
    """
    # Each array has one element for each entry of `features`, along its last axis.
    token_ids = np.repeat(features.token_ids, features.column_lengths)
    keys, fields = token_ids << ROW_BITS | features.row_indices, token_ids >> FIELD_SHIFT
    counts = np.repeat(get_display_counts(model, features.token_ids), features.column_lengths, axis=1)
    batch, signs = MessageBatch(messages), np.sign(contributions)
    if is_spam_score:
        is_new_value = ~counts.any(axis=0) & (fields >= GAUSSIAN_FIELDS[0])
        signs = np.where(is_new_value, signs, compute_count_signs(model, counts))
    signs[np.isin(fields, OVERLAPPING_FIELDS + TECHNICAL_FIELDS)] = 0
    signs[np.isin(token_ids, model.muted_token_ids)] = 0
    attributed = attribute_to_words(batch, keys, contributions, contributions * signs > 0)
    companion_ids = _attribute_to_senders(batch, keys, counts, signs, attributed)
    is_word, rows = np.isin(fields, UNIGRAM_FIELDS), features.row_indices.astype(np.intp)
    selected = np.hstack([_select_strongest(attributed * signs, rows, mask) for mask in (is_word, ~is_word)])
    descriptions = describe_batch_tokens(messages, keys[selected])
    evidence_by_row: list[list[Evidence]] = [[] for _ in messages]
    columns = (
        selected.tolist(),
        *(column[selected].tolist() for column in (rows, token_ids, attributed, *counts)),
    )
    for entry, row, token_id, contribution, ham_count, spam_count in zip(*columns, strict=True):
        if token := descriptions[row].get(token_id):
            item_ids = (token_id, *companion_ids.get(entry, ()))
            field, text, description, spans = token
            item = Evidence(item_ids, field, text, description, contribution, ham_count, spam_count, spans)
            evidence_by_row[row].append(item)
    return list(map(merge_evidence, evidence_by_row, messages, strict=True))


def _attribute_to_senders(
    batch: MessageBatch, keys: TokenIds, counts: IndexArray, signs: FloatArray, contributions: FloatArray
) -> dict[int, list[int]]:
    """Add the `contributions` of sender n-grams to the address, or else to its domain, in place.

    Return, for each receiving entry, the n-grams that occur only with it and so are muted with it.
    """
    ngram_entries = np.flatnonzero(keys >> ROW_BITS + FIELD_SHIFT == Field.SENDER_NGRAMS)
    ngram_rows = (keys[ngram_entries] % MAX_ROWS).astype(np.intp)
    unattributed = np.bincount(ngram_rows, contributions[ngram_entries], len(batch.messages))
    companion_ids = {}
    for sender_keys in (
        *_SENDER_ENCODERS["address"].iter_keys(batch),
        *_SENDER_ENCODERS["domain"].iter_keys(batch),
    ):
        entries = keys.searchsorted(sender_keys + get_field_base_key(Field.SENDER))
        for row, entry in zip((sender_keys % MAX_ROWS).tolist(), entries.tolist(), strict=True):
            # A count of one may be the message itself.
            if (contributions[entry] or counts[:, entry].sum() > 1) and signs[entry] * unattributed[row] > 0:
                contributions[entry], unattributed[row] = contributions[entry] + unattributed[row], 0
                row_entries = ngram_entries[ngram_rows == row]
                has_same_counts = (counts[:, row_entries] == counts[:, [entry]]).all(axis=0)
                companion_ids[entry] = (keys[row_entries[has_same_counts]] >> ROW_BITS).tolist()
    return companion_ids


def _select_strongest(strengths: FloatArray, rows: IndexArray, mask: BoolArray) -> IndexArray:
    """Return the indices of the `_MAX_TOKEN_COUNT` strongest entries of each row, among those in `mask`."""
    entries = np.flatnonzero(mask & (strengths > MIN_CONTRIBUTION / 10))
    entries = entries[np.lexsort((-strengths[entries].round(7), rows[entries]))]
    row_counts = np.bincount(rows[entries])
    return entries[
        concatenate_ranges(np.cumsum(row_counts) - row_counts, np.minimum(row_counts, _MAX_TOKEN_COUNT))
    ]
