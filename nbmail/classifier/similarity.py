"""Similarity of message texts: near-duplicates by MinHash, and TF-IDF cosine similarity."""

import numpy as np
from numpy.typing import NDArray

from nbmail.classifier.counts import TokenCounts
from nbmail.classifier.dataset import Dataset
from nbmail.features.fields import Field
from nbmail.features.matrix import FIELD_SHIFT, FeatureMatrix
from nbmail.util.arrays import BoolArray, FloatArray
lazy from nbmail.util.scipy_loader import sparse

_BAND_COUNT, _BINS_PER_BAND = 4, 4
_MIN_DOCUMENT_FREQUENCY = 3


def find_surplus_duplicates(
    dataset: Dataset, mask: BoolArray, max_ratio: float
) -> tuple[BoolArray, BoolArray]:
    """Return the near-duplicates in `mask`, and those in excess of `max_ratio` per distinct message."""
    bands = dataset.join([_compute_signatures(block.features) for block in dataset.blocks])[:, mask]
    order = np.argsort(bands, axis=1, kind="stable")
    ranks = np.zeros(bands.shape[1], np.intp)  # how many earlier messages share a band
    for indices, band in zip(order, np.take_along_axis(bands, order, axis=1), strict=True):
        band_ranks = (np.arange(len(band)) - np.searchsorted(band, band)) * (band != 0)
        ranks[indices] = np.maximum(ranks[indices], band_ranks)
    indices = np.flatnonzero(mask)[np.argsort(ranks, kind="stable")]
    distinct_count = np.count_nonzero(ranks == 0)
    is_duplicate, is_surplus = np.zeros((2, len(mask)), bool)
    is_duplicate[indices[distinct_count:]] = True
    is_surplus[indices[int(min(len(indices), distinct_count * (1 + max_ratio))) :]] = True
    return is_duplicate, is_surplus


def _compute_signatures(features: FeatureMatrix) -> NDArray[np.int64]:
    """Return one-permutation MinHash bands of shape (_BAND_COUNT, message_count); 0 for an empty text."""
    bin_count = _BAND_COUNT * _BINS_PER_BAND
    maxima = np.zeros(bin_count * features.row_count, np.int64)
    for field in (Field.BODY, Field.BIGRAMS):
        columns = features.select_fields(field)
        hashes = columns.token_ids.astype(np.int64) - (field << FIELD_SHIFT)
        offsets = np.repeat((hashes * bin_count >> FIELD_SHIFT) * features.row_count, columns.column_lengths)
        np.maximum.at(maxima, offsets + columns.row_indices, np.repeat(hashes, columns.column_lengths))
    bands: NDArray[np.int64] = maxima.reshape(_BAND_COUNT, _BINS_PER_BAND, features.row_count).sum(axis=1)
    return bands


def compute_affinity(
    dataset: Dataset, counts: TokenCounts, row_mask: BoolArray, column_mask: BoolArray
) -> FloatArray:
    """Return the squared cosine similarity of each message in `row_mask` to each other in `column_mask`."""
    mask = row_mask | column_mask
    matrix, ids = dataset.build_matrix(mask, Field.BODY, Field.BIGRAMS)
    frequency = np.add(*counts.get_document_frequencies(ids))
    columns = np.flatnonzero(frequency >= _MIN_DOCUMENT_FREQUENCY)
    matrix = matrix[:, columns] @ sparse.diags_array(
        np.log(counts.get_class_counts().sum() / frequency[columns])
    )
    matrix = sparse.diags_array(1 / np.sqrt(matrix.power(2).sum(axis=1) + 1e-9)) @ matrix
    rows, others = np.flatnonzero(row_mask[mask]), np.flatnonzero(column_mask[mask])
    affinity: FloatArray = (matrix[rows] @ matrix[others].T).toarray() ** 2 * (rows[:, None] != others)
    return affinity
