"""Feature blocks as one table of messages."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nbmail.classifier.counts import WeightDeltas
from nbmail.classifier.labels import SPAM, LabelArray, LabeledBlock
from nbmail.features.fields import Field
from nbmail.features.matrix import FeatureMatrix, TokenIds
from nbmail.util.arrays import BoolArray, FloatArray
from nbmail.util.cpu import map_in_threads
lazy from nbmail.util.scipy_loader import sparse


class Dataset:
    """The rows of `blocks`, sorted by a hash of their content so that no result depends on their order.

    Parameters
    ----------
    blocks : sequence of LabeledBlock
        At least one block.
    sample_weight : sequence of arrays, optional
        For each block, the inverse inclusion probability of each row. The default is 1.
    check_cancelled : callable
        Called before each block is read. It raises to abandon the work.
    """

    def __init__(
        self,
        blocks: Sequence[LabeledBlock],
        sample_weight: Sequence[FloatArray] = (),
        check_cancelled: Callable[[], None] = lambda: None,
    ) -> None:
        self.blocks, self.check_cancelled = list(blocks), check_cancelled
        matrices, label_parts, source_parts = zip(*blocks, strict=True)
        labels, label_sources = np.hstack(label_parts), np.hstack(source_parts)
        # OPENING, the last field, is not hashed, so that the rule that defines it cannot reorder the rows.
        hashed_matrices = [matrix.select_fields(Field.BODY, Field.OPENING - 1) for matrix in matrices]
        row_hashes = np.hstack(list(map_in_threads(FeatureMatrix.compute_row_hashes, hashed_matrices)))
        self._order: NDArray[np.intp] = np.lexsort((label_sources, labels == SPAM, labels >= 0, row_hashes))
        self.labels, self.label_sources = self.join([labels]), self.join([label_sources])
        self.is_ham: BoolArray = (self.labels >= 0) & (self.labels != SPAM)
        self.sample_weight: FloatArray = self.join(sample_weight) if sample_weight else np.ones(len(labels))

    def split(self, values: NDArray[Any]) -> list[NDArray[Any]]:
        """Return `values`, of shape (message_count,), as one array for each block."""
        unsorted = np.empty_like(values)
        unsorted[self._order] = values
        return np.split(unsorted, np.cumsum([block.features.row_count for block in self.blocks])[:-1])

    def join(self, parts: Sequence[NDArray[Any]], mask: BoolArray | None = None) -> NDArray[Any]:
        """Invert `split` along the last axis. `parts` may cover only the messages in `mask`."""
        order = self._order if mask is None else np.argsort(np.argsort(self._order[mask]))
        return np.take(np.hstack(parts), order, axis=-1)

    def map_blocks[Result](
        self,
        function: Callable[[FeatureMatrix, LabelArray, WeightDeltas], Result],
        deltas: WeightDeltas,
        mask: BoolArray,
    ) -> Iterator[Result]:
        """Apply `function` to the messages in `mask`, once for each block that has any."""

        def apply_function(job: tuple[LabeledBlock, BoolArray, WeightDeltas]) -> Result:
            block, block_mask, block_deltas = job
            features, labels, _ = block.take_rows(np.flatnonzero(block_mask))
            return function(features, labels, block_deltas[block_mask])

        def iter_jobs() -> Iterator[tuple[LabeledBlock, BoolArray, WeightDeltas]]:
            for job in zip(self.blocks, self.split(mask), self.split(deltas), strict=True):
                self.check_cancelled()
                if job[1].any():
                    yield job

        return map_in_threads(apply_function, iter_jobs())

    def count_tokens(self, field: Field) -> NDArray[np.intp]:
        """Return the number of distinct tokens that each message has in `field`."""
        columns = (block.features.select_fields(field) for block in self.blocks)
        return self.join([np.bincount(part.row_indices, minlength=part.row_count) for part in columns])

    def get_keys(self, field: Field) -> NDArray[np.int64]:
        """Return each message's token in the single-valued `field`, or a unique negative key for none."""
        parts = []
        for block in self.blocks:
            columns = block.features.select_fields(field)
            parts.append(np.zeros(columns.row_count, np.int64))
            parts[-1][columns.row_indices] = np.repeat(columns.token_ids, columns.column_lengths)
        keys = self.join(parts)
        return np.where(keys != 0, keys, ~np.arange(len(keys)))

    def build_matrix(self, mask: BoolArray, first: Field, last: Field) -> tuple[sparse.csr_array, TokenIds]:
        """Return the binary matrix of `mask` by the tokens of fields `first` to `last`, and the token IDs."""
        parts = [
            block.features.select_fields(first, last).take_rows(np.flatnonzero(selected))
            for block, selected in zip(self.blocks, self.split(mask), strict=True)
        ]
        ids, inverse = np.unique(np.hstack([part.token_ids for part in parts]), return_inverse=True)
        # With 64-bit indices, the conversion would take twice the memory.
        columns = np.repeat(inverse.astype(np.int32), np.hstack([part.column_lengths for part in parts]))
        offsets = np.cumsum([0, *(part.row_count for part in parts)])
        sorted_rows = np.split(np.argsort(self._order[mask]).astype(np.int32), offsets[1:-1])
        rows = np.hstack(list(map(FeatureMatrix.expand_to_entries, parts, sorted_rows, strict=True)))
        entries = np.ones(len(rows), np.float32), (rows, columns)
        return sparse.csr_array(entries, shape=(offsets[-1], len(ids))), ids
