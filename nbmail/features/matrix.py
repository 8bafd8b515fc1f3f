"""A sparse message-by-token matrix in compressed sparse column (CSC) order.

A token ID has 52 bits: the field in the high bits, then a hash. A *key* is a token ID followed by a 12-bit
row index, so that one sort orders a batch by field, token and message.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from nbmail.util.arrays import BoolArray, IndexArray, concatenate_ranges

TokenIds = NDArray[np.uint64]

ROW_BITS = 12
MAX_ROWS = 1 << ROW_BITS
FIELD_SHIFT = 46
MAX_FIELDS = 1 << (64 - FIELD_SHIFT - ROW_BITS)
_CHUNK_ENTRY_COUNT = 1 << 17


def check_row_count(row_count: int) -> None:
    """Raise ValueError if `row_count` exceeds the number of rows that a key can address."""
    if row_count > MAX_ROWS:
        raise ValueError(f"row_count must be at most {MAX_ROWS}, got {row_count}")


def find_run_starts(sorted_values: TokenIds | NDArray[np.uint32]) -> IndexArray:
    """Return the index of the first element of each run of equal `sorted_values`."""
    is_run_start = np.ones(len(sorted_values), dtype=bool)
    np.not_equal(sorted_values[1:], sorted_values[:-1], out=is_run_start[1:])
    return np.flatnonzero(is_run_start)


def _compute_run_lengths(starts: IndexArray, end: int) -> NDArray[np.uint16]:
    edges = np.append(starts.astype(np.uint16), np.uint16(end & 0xFFFF))  # differences are exact modulo 2**16
    return edges[1:] - edges[:-1]


def _get_row_indices(keys: TokenIds) -> NDArray[np.uint16]:
    return keys.astype(np.uint16) & np.uint16(MAX_ROWS - 1)


@dataclass(frozen=True)
class FeatureMatrix:
    """Column `i` is the token `token_ids[i]`, and owns the next `column_lengths[i]` entries."""

    row_count: int
    token_ids: TokenIds  # shape (token_count,), ascending
    column_lengths: NDArray[np.uint16]  # shape (token_count,): the document frequency in this batch
    row_indices: NDArray[np.uint16]  # shape (entry_count,)
    term_frequencies: NDArray[np.uint16]  # shape (entry_count,)

    @classmethod
    def from_keys(cls, row_count: int, keys: TokenIds) -> Self:
        """Build a matrix of `row_count` rows from one key per token occurrence. Sort `keys` in place."""
        check_row_count(row_count)
        keys.sort()
        starts = find_run_starts(keys)
        term_frequencies = _compute_run_lengths(starts, len(keys))
        keys = keys[starts]
        rows = _get_row_indices(keys)
        keys >>= ROW_BITS
        starts = find_run_starts(keys)
        return cls(row_count, keys[starts], _compute_run_lengths(starts, len(keys)), rows, term_frequencies)

    def find_empty_rows(self) -> BoolArray:
        """Return a mask of the rows with no token. Every readable message has at least one."""
        is_empty = np.ones(self.row_count, bool)
        is_empty[self.row_indices] = False
        return is_empty

    @classmethod
    def concatenate(cls, matrices: Sequence[Self]) -> Self:
        """Stack `matrices` vertically. They must have at most `MAX_ROWS` rows in total."""
        check_row_count(sum(matrix.row_count for matrix in matrices))
        if len(matrices) == 1:
            return matrices[0]
        # Sort whole columns, keyed by matrix index in the row bits, then copy their entries as ranges.
        keys: TokenIds = np.concatenate(
            [matrix.token_ids << ROW_BITS | np.uint64(index) for index, matrix in enumerate(matrices)]
        )
        keys.sort()
        positions = np.argsort(_get_row_indices(keys), kind="stable")
        column_lengths = np.empty(len(keys), np.intp)
        column_lengths[positions] = np.concatenate([matrix.column_lengths for matrix in matrices])
        column_starts = np.cumsum(column_lengths) - column_lengths
        rows, term_frequencies = np.empty((2, column_lengths.sum()), np.uint16)
        row_count = 0
        for matrix in matrices:
            matrix_positions, positions = np.split(positions, [len(matrix.token_ids)])
            lengths = matrix.column_lengths.astype(np.intp)
            entries = concatenate_ranges(column_starts[matrix_positions], lengths)
            rows[entries] = matrix.row_indices + row_count
            term_frequencies[entries] = matrix.term_frequencies
            row_count += matrix.row_count
        keys >>= ROW_BITS
        starts = find_run_starts(keys)
        merged_lengths = _compute_run_lengths(column_starts[starts], len(rows))
        return cls(row_count, keys[starts], merged_lengths, rows, term_frequencies)

    def _slice_columns(self, columns: slice, entries: slice) -> Self:
        """Return a view of `columns`, which must own exactly `entries`."""
        return type(self)(
            self.row_count,
            self.token_ids[columns],
            self.column_lengths[columns],
            self.row_indices[entries],
            self.term_frequencies[entries],
        )

    def iter_chunks(self) -> Iterator[Self]:
        """Yield views of consecutive columns, at least one, with about `_CHUNK_ENTRY_COUNT` entries each.

        An operation on a whole block would need temporary arrays of several times the block's size.
        """
        if len(self.row_indices) <= _CHUNK_ENTRY_COUNT:
            yield self
            return
        offsets = np.cumulative_sum(self.column_lengths, dtype=np.int32, include_initial=True)
        starts = offsets.searchsorted(np.arange(0, offsets[-1], _CHUNK_ENTRY_COUNT, dtype=np.int32))
        for start, end in pairwise([*starts.tolist(), len(self.token_ids)]):
            yield self._slice_columns(slice(start, end), slice(offsets[start], offsets[end]))

    def expand_to_entries[Value: np.generic](self, row_values: NDArray[Value]) -> NDArray[Value]:
        """Map `row_values`, shape (row_count,), to shape (entry_count,).

        Chunking bounds the memory that NumPy uses to widen the indices to intp.
        """
        values = np.empty(len(self.row_indices), row_values.dtype)
        for start in range(0, len(values), _CHUNK_ENTRY_COUNT):
            chunk = slice(start, start + _CHUNK_ENTRY_COUNT)
            row_values.take(self.row_indices[chunk], out=values[chunk], mode="wrap")
        return values

    def sum_by_token(self, entry_values: NDArray[np.int32] | BoolArray) -> NDArray[np.int32]:
        """Sum `entry_values`, shape (entry_count,), over each column. The result has shape (token_count,)."""
        cumulative = entry_values.astype(np.int32)
        sums = np.cumsum(cumulative, out=cumulative).take(np.cumsum(self.column_lengths, dtype=np.intp) - 1)
        sums[1:] -= sums[:-1]  # differences are exact despite overflow
        return sums

    def mask_rows(self, row_mask: BoolArray) -> Self:
        """Return the matrix with the rows emptied where `row_mask`, shape (row_count,), is False."""
        if row_mask.all():
            return self
        parts = [chunk._select_entries(chunk.expand_to_entries(row_mask)) for chunk in self.iter_chunks()]
        return type(self)(self.row_count, *map(np.concatenate, zip(*parts, strict=True)))

    def _select_entries(self, entry_mask: BoolArray) -> tuple[NDArray[Any], ...]:
        """Return the four arrays of a matrix that has only the entries in `entry_mask`."""
        column_lengths = self.sum_by_token(entry_mask).astype(np.uint16)
        columns, entries = np.flatnonzero(column_lengths != 0), np.flatnonzero(entry_mask)
        return (
            self.token_ids[columns],
            column_lengths[columns],
            self.row_indices[entries],
            self.term_frequencies[entries],
        )

    def take_rows(self, rows: IndexArray) -> Self:
        """Return a matrix of only `rows`, which must be ascending, renumbered from 0."""
        if len(rows) == self.row_count:
            return self
        row_mask = np.zeros(self.row_count, dtype=bool)
        row_mask[rows] = True
        masked = self.mask_rows(row_mask)
        renumbered = masked.expand_to_entries((np.cumsum(row_mask) - 1).astype(np.uint16))
        return replace(masked, row_count=len(rows), row_indices=renumbered)

    def select_fields(self, first: int, last: int | None = None) -> Self:
        """Return the columns of the fields from `first` to `last`, which defaults to `first`."""
        bounds = np.array([first, (first if last is None else last) + 1], np.uint64) << np.uint64(FIELD_SHIFT)
        columns = slice(*np.searchsorted(self.token_ids, bounds))
        offset = self.column_lengths[: columns.start].sum(dtype=np.intp)
        entries = slice(offset, offset + self.column_lengths[columns].sum(dtype=np.intp))
        return self._slice_columns(columns, entries)

    def compute_row_hashes(self) -> NDArray[np.int64]:
        """Return a pseudorandom hash of each row's token IDs, shape (row_count,)."""
        sums = np.zeros(self.row_count, np.uint32)
        for chunk in self.iter_chunks():
            entry_hashes = np.repeat(chunk.token_ids.astype(np.uint32), chunk.column_lengths)
            np.add.at(sums, chunk.row_indices, entry_hashes)
        return sums.astype(np.int64)
