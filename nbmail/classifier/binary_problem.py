"""Token counts reduced to two classes, and the counts that leave-one-out scoring subtracts.

Row 1 is `positive_class`, and row 0 is all other classes but SPAM. So spam is compared with all ham, and a
ham category with the other ham.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nbmail.classifier.counts import WeightDeltas, decode_weight_deltas
from nbmail.classifier.labels import SPAM, LabelArray
from nbmail.features.matrix import TokenIds
from nbmail.util.arrays import BoolArray, FloatArray


class LeaveOneOutCounts(NamedTuple):
    """Counts to subtract, of shape (2, 1) to broadcast, or (2, n) for n messages or entries."""

    unweighted: FloatArray
    weighted: FloatArray

    def take_rows(self, rows: NDArray[np.intp] | list[int]) -> LeaveOneOutCounts:
        """Return the counts of the messages `rows`."""
        return LeaveOneOutCounts(self.unweighted.take(rows, axis=1), self.weighted.take(rows, axis=1))


NO_LEAVE_ONE_OUT = LeaveOneOutCounts(np.zeros((2, 1)), np.zeros((2, 1)))


class BinaryTokenCounts(NamedTuple):
    """Some tokens of one field, with counts of shape (2, token_count)."""

    token_ids: TokenIds
    is_unmuted: BoolArray
    document_frequency: FloatArray
    weighted_document_frequency: FloatArray  # includes the fitted weight deltas
    weighted_term_frequency: FloatArray  # likewise; empty unless the word model uses term frequency

    def take_tokens(self, columns: NDArray[np.intp] | slice) -> BinaryTokenCounts:
        """Return the counts of the tokens at `columns`."""
        if isinstance(columns, slice):
            return BinaryTokenCounts._make([column[..., columns] for column in self])
        # `take` is faster than indexing.
        return BinaryTokenCounts._make([column.take(columns, axis=-1) for column in self])


def sum_by_binary_class[IntT: (np.int32, np.int64)](rows: NDArray[IntT], positive_class: int) -> FloatArray:
    """Reduce `rows`, of shape (class_count, n), to shape (2, n) for `positive_class`."""
    sums = np.zeros((2, rows.shape[1]))
    for label, row in enumerate(rows):
        if label == positive_class or label != SPAM:
            sums[int(label == positive_class)] += row
    return sums


def get_leave_one_out_counts(
    labels: LabelArray, weight_deltas: WeightDeltas, positive_class: int
) -> LeaveOneOutCounts:
    """Return what each message with `labels` and `weight_deltas` adds to the counts for `positive_class`."""
    classes, deltas = decode_weight_deltas(labels, weight_deltas)
    is_positive = classes == positive_class
    is_member = np.stack([(classes >= 0) & (classes != SPAM) & ~is_positive, is_positive])
    unweighted = (is_member & (labels >= 0)).astype(float)
    return LeaveOneOutCounts(unweighted, unweighted + is_member * deltas)


def compute_log_ratio(log_probs: FloatArray) -> FloatArray:
    """Return the positive class's row of `log_probs` minus the negative class's."""
    difference: FloatArray = log_probs[1] - log_probs[0]
    return difference


def subtract_clipped(counts: FloatArray, subtrahend: FloatArray) -> FloatArray:
    """Return `counts - subtrahend`, clipped at zero."""
    remainder = counts - subtrahend
    return np.maximum(remainder, 0, out=remainder)
