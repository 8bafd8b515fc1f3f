"""Naive Bayes log likelihood ratios by token, their sums by field, and the vocabulary statistics."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from nbmail.classifier import distributions
from nbmail.classifier.binary_problem import (
    NO_LEAVE_ONE_OUT,
    BinaryTokenCounts,
    LeaveOneOutCounts,
    compute_log_ratio,
    get_leave_one_out_counts,
    subtract_clipped,
    sum_by_binary_class,
)
from nbmail.classifier.counts import (
    DOCUMENT_FREQUENCY,
    FIRST_SQUARED_SUM_COLUMN,
    FIRST_SUM_COLUMN,
    MESSAGE_COUNT_COLUMN,
    TERM_FREQUENCY,
    TokenCounts,
    WeightDeltas,
    get_class_rows,
    take_token_columns,
)
from nbmail.classifier.labels import SPAM, LabelArray
from nbmail.classifier.parameters import VocabularyStats
from nbmail.classifier.settings import ModelSettings
from nbmail.classifier.word_models import (
    BernoulliWordModel,
    compute_effective_lengths,
    get_word_model_class,
    needs_full_vocabulary,
)
from nbmail.features.encoders import QUANTIZATION_SCALE
from nbmail.features.fields import (
    CATEGORICAL_FIELDS,
    GAUSSIAN_FIELDS,
    MULTINOMIAL_FIELDS,
    SCORED_FIELDS,
    Field,
    find_field_bounds,
    get_quantized_values,
)
from nbmail.features.matrix import FeatureMatrix, TokenIds
from nbmail.util.arrays import BoolArray, FloatArray

type _Chunk = tuple[Field, NDArray[np.intp], FloatArray]  # consecutive entries of a field: rows, log ratios

_TOKENS_PER_CHUNK = 1 << 15  # more uses more memory; fewer increases contention between threads
_CATEGORICAL_ALPHA = 1.0  # Laplace smoothing, averaged over the two classes
# Without it, a class whose few values are equal would give all other values zero density.
_VARIANCE_SMOOTHING = (QUANTIZATION_SCALE / 4) ** 2
_MAX_GAUSSIAN_LOG_RATIO = 3.0  # Gaussian tails are overconfident for mail


class NaiveBayes:
    """The token log likelihood ratios of `positive_class`, from `counts` plus `weighted_count_delta`."""

    def __init__(
        self,
        counts: TokenCounts,
        weighted_count_delta: TokenCounts,
        settings: ModelSettings,
        muted_token_ids: TokenIds,
        vocabulary: VocabularyStats,
        positive_class: int = SPAM,
    ) -> None:
        self.counts, self.weighted_count_delta = counts, weighted_count_delta
        self.muted_token_ids, self.vocabulary = muted_token_ids, vocabulary
        self.positive_class = positive_class
        totals, delta_totals, term_totals, delta_term_totals = (
            sum_by_binary_class(get_class_rows(table.totals, statistic), positive_class)
            for statistic in (DOCUMENT_FREQUENCY, TERM_FREQUENCY)
            for table in (counts, weighted_count_delta)
        )
        self._message_counts = totals[:, MESSAGE_COUNT_COLUMN, None]  # unweighted
        self._weighted_totals = totals + delta_totals
        model_class = get_word_model_class(settings)
        self.word_model = model_class(
            settings.effective_alpha,
            term_totals + delta_term_totals if model_class.uses_term_frequency else self._weighted_totals,
            self._weighted_totals[:, MESSAGE_COUNT_COLUMN, None],
            vocabulary.field_sizes,
        )

    def get_class_counts(self) -> FloatArray:
        """Return the message counts of the two classes, less the messages that the fit excluded."""
        return np.minimum(self._message_counts, self.word_model.message_counts).ravel()

    def iter_field_counts(self, token_ids: TokenIds) -> Iterator[tuple[Field, slice, BinaryTokenCounts]]:
        """Yield `(field, slice, counts)` for the sorted `token_ids`, in chunks within one scored field."""
        bounds = find_field_bounds(token_ids).tolist()
        for offset in range(0, bounds[len(SCORED_FIELDS)], _TOKENS_PER_CHUNK):
            limit = offset + _TOKENS_PER_CHUNK
            token_counts = self.get_token_counts(token_ids[offset:limit])
            for field in SCORED_FIELDS:
                start, end = max(bounds[field], offset), min(bounds[field + 1], limit)
                if start < end:
                    yield (
                        field,
                        slice(start, end),
                        token_counts.take_tokens(slice(start - offset, end - offset)),
                    )

    def get_token_counts(self, token_ids: TokenIds) -> BinaryTokenCounts:
        """Return the two-class counts of `token_ids`."""
        lookups = [
            (table, table.lookup_tokens(token_ids)) for table in (self.counts, self.weighted_count_delta)
        ]

        def get_counts(statistic: int) -> tuple[FloatArray, FloatArray]:
            rows = (
                take_token_columns(get_class_rows(table.values, statistic), lookup)
                for table, lookup in lookups
            )
            unweighted, delta = (sum_by_binary_class(row, self.positive_class) for row in rows)
            return unweighted, unweighted + delta

        term_frequency = np.zeros((0, len(token_ids)))
        if self.word_model.uses_term_frequency:
            _, term_frequency = get_counts(TERM_FREQUENCY)
        is_unmuted = np.isin(token_ids, self.muted_token_ids, invert=True)
        return BinaryTokenCounts(token_ids, is_unmuted, *get_counts(DOCUMENT_FREQUENCY), term_frequency)

    def compute_log_ratios(
        self,
        field: Field,
        token_counts: BinaryTokenCounts,
        leave_one_out: LeaveOneOutCounts,
        term_frequencies: NDArray[np.uint16] | int = 1,
    ) -> FloatArray:
        """Return the log ratio of each of `token_counts` in `field`, after subtracting `leave_one_out`.

        The ratio is zero for a token that is muted, not among the top words, or in no other counted message.
        """
        counts, left_out = token_counts.weighted_document_frequency, leave_one_out.weighted
        if field in GAUSSIAN_FIELDS:
            ratios = self._compute_gaussian_log_ratios(field, token_counts.token_ids, left_out)
            return ratios * token_counts.is_unmuted
        is_active: BoolArray = (counts[0] + counts[1] > left_out[0] + left_out[1]) & token_counts.is_unmuted
        if field in CATEGORICAL_FIELDS:
            return (
                self._compute_categorical_log_ratios(field, subtract_clipped(counts, left_out), left_out)
                * is_active
            )
        is_active &= self._is_selected(token_counts, leave_one_out)
        if self.word_model.uses_term_frequency:
            counts = subtract_clipped(token_counts.weighted_term_frequency, left_out * term_frequencies)
            return self.word_model.compute_log_ratios(field, counts, left_out) * term_frequencies * is_active
        ratios = (
            self.word_model.compute_log_ratios(field, subtract_clipped(counts, left_out), left_out)
            * is_active
        )
        if isinstance(self.word_model, BernoulliWordModel):
            # The stored absence score treated this token as absent, so cancel that term.
            ratios -= self.compute_absence_log_ratios(token_counts, left_out)
        return ratios

    def compute_absence_log_ratios(self, token_counts: BinaryTokenCounts, left_out: FloatArray) -> FloatArray:
        """Return the log ratio of each of `token_counts` for a `left_out` message that lacks the token."""
        assert isinstance(self.word_model, BernoulliWordModel)
        counts = token_counts.weighted_document_frequency
        is_active = token_counts.is_unmuted & counts.any(axis=0) & self._is_selected(token_counts)
        return np.where(is_active, self.word_model.compute_absence_log_ratios(counts, left_out), 0.0)

    def compute_information_gain(
        self, token_counts: BinaryTokenCounts, leave_one_out: LeaveOneOutCounts = NO_LEAVE_ONE_OUT
    ) -> FloatArray:
        """Return the mutual information, in nats, between each of `token_counts` and the class."""
        counts = subtract_clipped(token_counts.document_frequency, leave_one_out.unweighted)
        class_counts = subtract_clipped(self._message_counts, leave_one_out.unweighted)
        return distributions.compute_mutual_information(counts, class_counts).round(12)

    def _is_selected(
        self, token_counts: BinaryTokenCounts, leave_one_out: LeaveOneOutCounts = NO_LEAVE_ONE_OUT
    ) -> BoolArray | bool:
        """Return whether each of `token_counts` is among the top words. Ties go to the lower token ID."""
        if not self.vocabulary.selection_cutoff:
            return True
        cutoff, last_token_id = self.vocabulary.selection_cutoff
        information = self.compute_information_gain(token_counts, leave_one_out)
        return np.where(token_counts.token_ids <= last_token_id, information >= cutoff, information > cutoff)

    def _compute_categorical_log_ratios(
        self, field: Field, counts: FloatArray, left_out: FloatArray
    ) -> FloatArray:
        """Smooth in proportion to each class's total, so that no value favors a class that lacks it."""
        field_counts = subtract_clipped(self._weighted_totals[:, field, None], left_out)
        total = np.maximum(field_counts, 1)
        alpha = _CATEGORICAL_ALPHA * 2 * total / total.sum(axis=0)
        ratios = compute_log_ratio(distributions.compute_categorical_log_prob(counts, total, alpha, 1))
        # Shrink toward 0 if one class rarely has the field, as old mail has no DKIM result.
        min_field_count: FloatArray = field_counts.min(axis=0)
        return ratios * min_field_count / (min_field_count + _CATEGORICAL_ALPHA)

    def _compute_gaussian_log_ratios(
        self, field: Field, token_ids: TokenIds, left_out: FloatArray
    ) -> FloatArray:
        value, index = get_quantized_values(token_ids).astype(float), field - GAUSSIAN_FIELDS[0]
        count, total, squared_sum = (
            self._weighted_totals[:, column, None] - left_out * value**power
            for power, column in enumerate(
                (field, FIRST_SUM_COLUMN + index, FIRST_SQUARED_SUM_COLUMN + index)
            )
        )
        mean, variance = distributions.compute_mean_and_variance(count, total, squared_sum)
        log_pdf = distributions.compute_gaussian_log_pdf(value, mean, variance + _VARIANCE_SMOOTHING)
        ratios = compute_log_ratio(log_pdf).clip(-_MAX_GAUSSIAN_LOG_RATIO, _MAX_GAUSSIAN_LOG_RATIO)
        return np.where(count.min(axis=0) >= 2, ratios, 0.0)


def compute_field_scores(
    naive_bayes: NaiveBayes, features: FeatureMatrix, labels: LabelArray, weight_deltas: WeightDeltas
) -> FloatArray:
    """Return the scores of `features`, with shape (field_count, message_count).

    Rows counted with `labels` and `weight_deltas` get leave-one-out scores.
    """
    leave_one_out = get_leave_one_out_counts(labels, weight_deltas, naive_bayes.positive_class)
    chunks = _iter_chunks(naive_bayes, features, leave_one_out)
    sums, divisors = _sum_by_field(naive_bayes, chunks, features.row_count)
    return sums / divisors + _get_absence_scores(naive_bayes, leave_one_out)


def compute_token_scores(
    naive_bayes: NaiveBayes, features: FeatureMatrix, labels: LabelArray, weight_deltas: WeightDeltas
) -> tuple[FloatArray, FloatArray]:
    """Decompose `compute_field_scores` into absence scores of the same shape, and a score for each entry."""
    leave_one_out = get_leave_one_out_counts(labels, weight_deltas, naive_bayes.positive_class)
    chunks = list(_iter_chunks(naive_bayes, features, leave_one_out))
    _, divisors = _sum_by_field(naive_bayes, chunks, features.row_count)
    scores, entry = np.zeros(len(features.row_indices)), 0
    for field, rows, ratios in chunks:
        scores[entry : (entry := entry + len(rows))] = ratios / divisors[field, rows]
    return _get_absence_scores(naive_bayes, leave_one_out), scores


def _sum_by_field(
    naive_bayes: NaiveBayes, chunks: Iterable[_Chunk], message_count: int
) -> tuple[FloatArray, FloatArray]:
    """Return each field's sum of ratios and its length norm, both of shape (field_count, message_count)."""
    sums, effective_lengths = np.zeros((2, len(SCORED_FIELDS), message_count))
    for field, rows, ratios in chunks:
        np.add.at(sums[field], rows, ratios)
        if field in MULTINOMIAL_FIELDS:
            np.add.at(effective_lengths[field], rows, compute_effective_lengths(ratios))
    return sums, naive_bayes.word_model.compute_length_norms(effective_lengths)


def _get_absence_scores(naive_bayes: NaiveBayes, leave_one_out: LeaveOneOutCounts) -> FloatArray:
    absence_scores: FloatArray = np.array(naive_bayes.vocabulary.absence_scores)
    is_ham, is_spam = leave_one_out.weighted > 0
    return absence_scores[:, is_ham + 2 * is_spam]


def _iter_chunks(
    naive_bayes: NaiveBayes, features: FeatureMatrix, leave_one_out: LeaveOneOutCounts
) -> Iterator[_Chunk]:
    """Yield the ratios of all entries. Rows with the most common label and weight share one per token."""
    if not features.row_count:
        return
    unweighted, weighted = leave_one_out
    # Equal codes mean equal columns of `leave_one_out`.
    weight_codes = (
        6 * weighted.sum(axis=0) + 3 * (weighted[1] > 0) + unweighted[0] + 2 * unweighted[1]
    ).astype(np.intp)
    is_majority = weight_codes == np.bincount(weight_codes).argmax()
    majority_counts, is_uniform = leave_one_out.take_rows([int(is_majority.argmax())]), is_majority.all()
    uses_term_frequency = naive_bayes.word_model.uses_term_frequency
    for part in features.iter_chunks():
        entry = 0
        for field, columns, token_counts in naive_bayes.iter_field_counts(part.token_ids):
            entry_columns = _compute_entry_columns(part.column_lengths[columns])
            ratios = naive_bayes.compute_log_ratios(field, token_counts, majority_counts).take(entry_columns)
            entries = slice(entry, entry := entry + len(ratios))
            rows, term_frequencies = part.row_indices[entries].astype(np.intp), part.term_frequencies[entries]
            if uses_term_frequency or not is_uniform:
                other_entries = np.flatnonzero(
                    ~is_majority[rows] | (uses_term_frequency and term_frequencies > 1)
                )
                ratios[other_entries] = naive_bayes.compute_log_ratios(
                    field,
                    token_counts.take_tokens(entry_columns[other_entries]),
                    leave_one_out.take_rows(rows[other_entries]),
                    term_frequencies[other_entries],
                )
            yield field, rows, ratios


def _compute_entry_columns(column_lengths: NDArray[np.uint16]) -> NDArray[np.intp]:
    """Return each entry's column. `np.repeat` is slower, and holds the GIL."""
    ends = np.cumsum(column_lengths, dtype=np.intp)
    increments = np.zeros(ends[-1], np.intp)
    increments[ends[:-1]] = 1
    return np.cumsum(increments, out=increments)


def compute_vocabulary_stats(
    counts: TokenCounts,
    weighted_count_delta: TokenCounts,
    settings: ModelSettings,
    muted_token_ids: TokenIds,
    check_cancelled: Callable[[], None],
) -> VocabularyStats:
    """Return the sums over all tokens of `counts` that let scoring read only a message's own tokens."""
    if not needs_full_vocabulary(settings):
        return VocabularyStats()
    bounds = find_field_bounds(counts.token_ids)
    word_ids = counts.token_ids[: bounds[len(MULTINOMIAL_FIELDS)]]
    stats = VocabularyStats(field_sizes=tuple(np.maximum(np.diff(bounds), 1).tolist()))
    create_naive_bayes = partial(NaiveBayes, counts, weighted_count_delta, settings, muted_token_ids)
    if 0 < settings.top_words < len(word_ids):
        naive_bayes, information = create_naive_bayes(stats), np.zeros(len(word_ids))
        for _, columns, token_counts in naive_bayes.iter_field_counts(word_ids):
            check_cancelled()
            gains = naive_bayes.compute_information_gain(token_counts)
            information[columns] = np.where(token_counts.is_unmuted, gains, -1)
        last_index = np.argsort(-information, kind="stable")[settings.top_words - 1]
        stats = stats._replace(selection_cutoff=(float(information[last_index]), int(word_ids[last_index])))
    if get_word_model_class(settings) is not BernoulliWordModel:
        return stats
    naive_bayes, absence_scores = create_naive_bayes(stats), np.zeros((len(SCORED_FIELDS), 3))
    for field, _, token_counts in naive_bayes.iter_field_counts(word_ids):
        check_cancelled()
        for index, left_out in enumerate(([[0], [0]], [[1], [0]], [[0], [1]])):  # unlabeled, ham, spam
            ratios = naive_bayes.compute_absence_log_ratios(token_counts, np.array(left_out, float))
            absence_scores[field, index] += ratios.sum()
    return stats._replace(absence_scores=tuple(map(tuple, absence_scores.tolist())))
