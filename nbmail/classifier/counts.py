"""Token counts of labeled messages. All are integers, so removing a label is exact."""

from collections.abc import Iterable
from functools import reduce
from typing import Self

import numpy as np
from numpy.typing import NDArray

from nbmail.classifier.labels import SPAM, UNLABELED, LabelArray
from nbmail.features.fields import (
    FIELDS,
    GAUSSIAN_FIELDS,
    UNSCORED_FIELDS,
    find_field_bounds,
    get_quantized_values,
)
from nbmail.features.matrix import FeatureMatrix, TokenIds

# For a labeled message, its count weight minus 1, so -1 excludes it.
# For an unlabeled message, its pseudo-label: -1 for ham, 1 for spam, 0 for none.
WeightDeltas = NDArray[np.int16]

# The rows of each class in `values` and `totals`.
STATISTICS_PER_CLASS = 2
DOCUMENT_FREQUENCY, TERM_FREQUENCY = range(STATISTICS_PER_CLASS)

# Columns of `totals`: each field's sum, the message count, then each Gaussian field's sum and squared sum.
MESSAGE_COUNT_COLUMN = len(FIELDS)
FIRST_SUM_COLUMN = MESSAGE_COUNT_COLUMN + 1
FIRST_SQUARED_SUM_COLUMN = FIRST_SUM_COLUMN + len(GAUSSIAN_FIELDS)
TOTALS_COLUMN_COUNT = FIRST_SQUARED_SUM_COLUMN + len(GAUSSIAN_FIELDS)


def decode_weight_deltas(labels: LabelArray, deltas: WeightDeltas) -> tuple[LabelArray, WeightDeltas]:
    """Return the class whose counts each of `deltas` changes, and the amount of the change."""
    is_pseudo_labeled = (labels == UNLABELED) & (deltas != 0)
    return np.where(is_pseudo_labeled, deltas > 0, labels), np.where(is_pseudo_labeled, abs(deltas), deltas)


# The indices of some tokens in a `TokenCounts`, and a mask of those present, where the index is valid.
type LookupResult = tuple[NDArray[np.intp], NDArray[np.bool_]]


def take_token_columns(table: NDArray[np.int32], lookup: LookupResult) -> NDArray[np.int32]:
    """Return the `lookup` columns of `table`, which is laid out like `values`. Absent tokens give zeros."""
    indices, is_present = lookup
    columns = np.zeros((len(table), len(indices)), np.int32)
    if table.size:
        for column, row in zip(columns, table, strict=True):
            np.multiply(row.take(indices, mode="clip"), is_present, out=column)
    return columns


def _add_columns(table: NDArray[np.int32], indices: NDArray[np.intp], columns: NDArray[np.int32]) -> None:
    for table_row, row in zip(table, columns, strict=False):
        if row.any():
            np.add.at(table_row, indices, row)


def get_class_rows[IntT: (np.int32, np.int64)](table: NDArray[IntT], statistic: int) -> NDArray[IntT]:
    """Return the rows of `table` (`values` or `totals`) that hold `statistic`, one for each class."""
    return table[statistic::STATISTICS_PER_CLASS]


class TokenCounts:
    """Document and term frequencies by class for the sorted `token_ids`, with totals by field."""

    def __init__(self, token_ids: TokenIds, values: NDArray[np.int32], totals: NDArray[np.int64]) -> None:
        self.token_ids = token_ids
        self.values = values  # int32, shape (class_count * STATISTICS_PER_CLASS, token_count)
        self.totals = totals  # int64, shape (class_count * STATISTICS_PER_CLASS, TOTALS_COLUMN_COUNT)

    @classmethod
    def create_empty(cls) -> Self:
        """Return counts with two classes and no tokens."""
        return cls._create_zeros(np.zeros(0, np.uint64), 2 * STATISTICS_PER_CLASS)

    @classmethod
    def from_features(
        cls, features: FeatureMatrix, labels: LabelArray, weight_deltas: WeightDeltas | None = None
    ) -> Self:
        """Count each labeled row of `features` once, or return only the change that `weight_deltas` make."""
        if weight_deltas is not None:
            labels, weight_deltas = decode_weight_deltas(labels, weight_deltas)
        multiplicity = (labels >= 0).astype(np.int32) * (1 if weight_deltas is None else weight_deltas)
        if not multiplicity.any():
            return cls.create_empty()
        features = features.mask_rows(multiplicity != 0)
        classes = np.flatnonzero(np.bincount(labels[multiplicity != 0]))
        counts = cls._create_zeros(features.token_ids, max(2, int(classes[-1]) + 1) * STATISTICS_PER_CLASS)
        first_unscored_column = find_field_bounds(features.token_ids)[UNSCORED_FIELDS[0]]
        unscored_entries = slice(features.column_lengths[:first_unscored_column].sum(dtype=np.intp), None)
        for label in classes:
            row = label * STATISTICS_PER_CLASS
            class_multiplicity = np.where(labels == label, multiplicity, np.int32(0))
            entries = features.expand_to_entries(class_multiplicity)
            if weight_deltas is not None:  # unscored trait tokens are never up-weighted
                entries[unscored_entries] = entries[unscored_entries].clip(max=0)
            counts.values[row + DOCUMENT_FREQUENCY] = features.sum_by_token(entries)
            entries *= features.term_frequencies
            counts.values[row + TERM_FREQUENCY] = features.sum_by_token(entries)
            counts.totals[row + DOCUMENT_FREQUENCY, MESSAGE_COUNT_COLUMN] = class_multiplicity.sum()
        counts._compute_field_totals()
        # Positive and negative weight deltas may cancel.
        return counts if weight_deltas is None else counts.drop_zero_tokens()

    @classmethod
    def sum(cls, parts: Iterable[Self]) -> Self:
        """Return the sum of `parts`. Parts of similar size are merged as they arrive, to bound memory use."""
        stack: list[Self] = []
        for part in parts:
            while stack and len(stack[-1].token_ids) <= 2 * len(part.token_ids):
                part = part._merge(stack.pop())
            stack.append(part)
        return reduce(cls._merge, reversed(stack)) if stack else cls.create_empty()

    def __neg__(self) -> Self:
        return type(self)(self.token_ids, -self.values, -self.totals)

    def drop_zero_tokens(self) -> Self:
        """Return a copy without the tokens whose counts are all zero."""
        nonzero_columns = np.flatnonzero(self.values.any(axis=0))
        return type(self)(
            self.token_ids[nonzero_columns], self.values.take(nonzero_columns, axis=1), self.totals
        )

    def create_zeros_like(self) -> Self:
        """Return zero counts for the same tokens and classes."""
        return self._create_zeros(self.token_ids, len(self.values))

    def is_equal_to(self, other: Self) -> bool:
        """Return whether `other` has the same counts, ignoring tokens whose counts are zero."""
        difference = self.sum([self, -other])
        return not difference.values.any() and not difference.totals.any()

    def get_values(self, token_ids: TokenIds) -> NDArray[np.int32]:
        """Return the `values` columns of `token_ids`, with zeros for unseen tokens."""
        return take_token_columns(self.values, self.lookup_tokens(token_ids))

    def lookup_tokens(self, token_ids: TokenIds) -> LookupResult:
        """Find `token_ids` among the counted tokens."""
        if not len(self.token_ids) or not len(token_ids):
            return np.zeros(len(token_ids), np.intp), np.zeros(len(token_ids), bool)
        # Searching only the range that they span is faster for a slice of a sorted block.
        start, end = np.searchsorted(self.token_ids, (token_ids.min(), token_ids.max()))
        indices = np.searchsorted(self.token_ids[start:end], token_ids) + start
        return indices, self.token_ids.take(indices, mode="clip") == token_ids

    def get_class_counts(self) -> NDArray[np.int64]:
        """Return the message count of each class."""
        return get_class_rows(self.totals, DOCUMENT_FREQUENCY)[:, MESSAGE_COUNT_COLUMN]

    def get_document_frequencies(self, token_ids: TokenIds) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Return the numbers of ham and of spam messages that contain each of `token_ids`."""
        rows = get_class_rows(self.get_values(token_ids), DOCUMENT_FREQUENCY)
        return rows.sum(axis=0, dtype=np.int32) - rows[SPAM], rows[SPAM]

    @classmethod
    def _create_zeros(cls, token_ids: TokenIds, row_count: int) -> Self:
        return cls(
            token_ids,
            np.zeros((row_count, len(token_ids)), np.int32),
            np.zeros((row_count, TOTALS_COLUMN_COUNT), np.int64),
        )

    def _merge(self, other: Self) -> Self:
        """Return the sum, inserting the smaller operand into the larger. Fast if one is small."""
        if len(other.token_ids) > len(self.token_ids):
            return other._merge(self)
        other_indices, is_present = self.lookup_tokens(other.token_ids)
        is_new = ~is_present
        other_indices += np.cumsum(is_new) - is_new
        is_old = np.ones(len(self.token_ids) + np.count_nonzero(is_new), bool)
        is_old[other_indices.compress(is_new)] = False
        total = self._create_zeros(np.empty(len(is_old), np.uint64), max(len(self.values), len(other.values)))
        for part, indices in ((self, np.flatnonzero(is_old)), (other, other_indices)):
            total.token_ids[indices] = part.token_ids
            total.totals[: len(part.totals)] += part.totals
            _add_columns(total.values, indices, part.values)
        may_cancel = min(self.values.min(initial=0), other.values.min(initial=0)) < 0
        return total.drop_zero_tokens() if may_cancel else total

    def _compute_field_totals(self) -> None:
        bounds = find_field_bounds(self.token_ids)
        for field in FIELDS:
            columns = slice(bounds[field], bounds[field + 1])
            self.totals[:, field] = self.values[:, columns].sum(axis=1, dtype=np.int64)
            if field in GAUSSIAN_FIELDS:
                quantized, index = get_quantized_values(self.token_ids[columns]), field - GAUSSIAN_FIELDS[0]
                self.totals[:, FIRST_SUM_COLUMN + index] = self.values[:, columns] @ quantized
                self.totals[:, FIRST_SQUARED_SUM_COLUMN + index] = self.values[:, columns] @ quantized**2
