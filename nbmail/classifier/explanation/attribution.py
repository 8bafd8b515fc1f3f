"""Attribution of token contributions to visible words, and the counts displayed beside a token."""

import numpy as np
from numpy.typing import NDArray

from nbmail.classifier.labels import SPAM
from nbmail.classifier.model import Model
from nbmail.features.batch import Extractor, MessageBatch
from nbmail.features.encoders import TextEncoder
from nbmail.features.fields import FIELDS, Field, FieldGroup
from nbmail.features.matrix import TokenIds
from nbmail.features.tokenizer import get_field_base_key
from nbmail.util.arrays import BoolArray, FloatArray, IndexArray, concatenate_ranges

UNIGRAM_FIELDS = (Field.BODY, Field.SUBJECT)
OVERLAPPING_FIELDS = tuple(
    field for field in FIELDS if field.group is FieldGroup.WORDING and field not in UNIGRAM_FIELDS
)

type _Occurrences = NDArray[np.intp]  # three rows: the index into the keys, the start, and the end

_MIN_RATE_RATIO = 2  # between the classes, for a token to have a clear sign
_QUANTIZATION_SCALE = 1e6  # word strengths are integers, so that their cumulative sums are exact


def get_display_counts(model: Model, token_ids: TokenIds) -> IndexArray:
    """Return the numbers of labeled ham (row 0) and spam (row 1) messages that contain each of `token_ids`.

    Labels that the fit excluded do not count against a token's direction. Otherwise, if an Inbox full of spam
    was labeled ham, each word of that spam would appear typical of ham.
    """
    unweighted = np.array(model.counts.get_document_frequencies(token_ids), np.intp)
    deltas = model.weighted_count_delta.get_document_frequencies(token_ids)
    retained = np.clip(unweighted + deltas, 0, unweighted)
    rates = retained / _get_class_counts(model)
    return np.where(rates < rates[::-1], retained, unweighted)


def compute_count_signs(model: Model, counts: IndexArray) -> FloatArray:
    """Return 1 (spam) or -1 (ham) where the display `counts` and their rates clearly agree, or else 0."""
    rates = counts / _get_class_counts(model)
    toward_ham, toward_spam = (counts >= counts[::-1]) & (rates >= _MIN_RATE_RATIO * rates[::-1])
    signs: FloatArray = 1.0 * toward_spam - toward_ham
    return signs


def _get_class_counts(model: Model) -> FloatArray:
    return np.maximum(model.get_naive_bayes(SPAM).get_class_counts(), 1)[:, None]


def attribute_to_words(
    batch: MessageBatch, keys: TokenIds, contributions: FloatArray, is_eligible: BoolArray
) -> FloatArray:
    """Return `contributions` with those of bigrams, shapes and n-grams moved to the words that they cover.

    All arrays are indexed like the sorted `keys`. A token's contribution is split evenly among its
    occurrences. The words under an occurrence that are `is_eligible` receive it in proportion to their own
    strength. An occurrence that covers no such word keeps its part.
    """
    attributed = contributions.copy()
    for field in UNIGRAM_FIELDS:
        encoder = field.encoders[0]
        assert isinstance(encoder, TextEncoder)
        words = _find_occurrences(batch, encoder.extractor, (field,), keys)
        targets = words[:, is_eligible[words[0]]]
        if targets.size:
            sources = np.hstack(
                [words, _find_occurrences(batch, encoder.extractor, OVERLAPPING_FIELDS, keys)]
            )
            attributed += _compute_transfers(sources, targets, contributions)
    return attributed


def _find_occurrences(
    batch: MessageBatch, extractor: Extractor[str], fields: tuple[Field, ...], keys: TokenIds
) -> _Occurrences:
    parts, scanner = [np.zeros((3, 0), np.intp)], batch.get_scanner(extractor)
    for field in fields:
        for encoder in field.encoders:
            if isinstance(encoder, TextEncoder) and encoder.extractor is extractor:
                for _, tokens, field_keys in encoder.iter_token_spans(scanner):
                    entries = keys.searchsorted(field_keys + np.uint64(get_field_base_key(field)))
                    parts.append(np.stack([entries, tokens.starts, tokens.ends]))
    return np.hstack(parts)


def _compute_transfers(sources: _Occurrences, targets: _Occurrences, contributions: FloatArray) -> FloatArray:
    """Return the change in each entry's contribution."""
    (entries, starts, ends), (word_entries, word_starts, word_ends) = sources, targets
    length, widths = int(ends.max()) + 1, word_ends - word_starts
    # A character belongs to the widest word that covers it (a host, not its labels); ties go to the last.
    order = np.lexsort((word_starts, widths))
    ranks = np.full(length, -1)
    word_offsets = concatenate_ranges(word_starts[order], widths[order])
    np.maximum.at(ranks, word_offsets, np.repeat(np.arange(len(order)), widths[order]))
    covered_offsets = np.flatnonzero(ranks >= 0)
    covering_words = order[ranks[covered_offsets]]
    strengths = np.zeros(length + 1, np.int64)
    character_strengths = np.ceil(np.abs(contributions[word_entries]) * _QUANTIZATION_SCALE / widths)
    strengths[covered_offsets + 1] = character_strengths[covering_words]
    cumulative_strengths = np.cumsum(strengths)
    span_strengths = cumulative_strengths[ends] - cumulative_strengths[starts]
    occurrence_counts = np.bincount(entries)[entries]
    transferred = contributions[entries] / occurrence_counts * (span_strengths > 0)
    rate = transferred / np.maximum(span_strengths, 1)
    rates = np.cumsum(np.bincount(starts, rate, length) - np.bincount(ends, rate, length))
    character_gains = rates[covered_offsets] * strengths[covered_offsets + 1]
    gains = np.bincount(word_entries[covering_words], character_gains, len(contributions))
    return np.subtract(gains, np.bincount(entries, transferred, len(contributions)), dtype=np.float64)
