"""Token counts on disk, stored as a sum of immutable segments, as in an LSM tree.

A label change appends a small segment, and segments are merged later. A segment is split into pages by
token id, so that scoring one message reads only the pages that contain its tokens.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, product
from sqlite3 import Connection
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nbmail.classifier.counts import DOCUMENT_FREQUENCY, TokenCounts, get_class_rows
from nbmail.features.fields import Field, find_field_bounds
from nbmail.features.matrix import TokenIds, find_run_starts
from nbmail.store import revisions
from nbmail.store.serialization import (
    IN_JSON_ARRAY,
    CorruptBlobError,
    compress_blob,
    decompress_blob,
    deserialize_array,
    to_json_array,
)

CountStoreName = Literal["unweighted", "weighted_delta"]

TOKENS_PER_PAGE = 1024
_PAGES_PER_CHUNK = 128
_TOKENS_PER_LOOKUP = 1 << 15  # a lookup's temporary arrays are twice the size of its result
_MAX_PAGED_LOOKUP_TOKEN_COUNT = 4096  # one long message: too few to load and cache a whole segment
_MAX_SEGMENT_COUNT = 16  # a refit merges them sooner
_MERGE_RATIO = 4  # a segment is rewritten once the smaller ones total a quarter of its size


class Segment(NamedTuple):
    """The id and the shape of a stored count matrix, which is (row_count, token_count)."""

    id: int
    token_count: int
    row_count: int

    @property
    def pages(self) -> range:
        return range(-(-self.token_count // TOKENS_PER_PAGE))


def list_segments(db: Connection, store_name: CountStoreName) -> list[Segment]:
    """Return the segments of `store_name`, smallest first."""
    query = "SELECT id, token_count, row_count FROM count_segments WHERE store_name = ? ORDER BY token_count"
    return list(map(Segment._make, db.execute(query, (store_name,))))


def write_segment(db: Connection, store_name: CountStoreName, chunks: Iterable[TokenCounts]) -> None:
    """Write one segment from `chunks`, which ascend by token id and each carry the segment's totals."""
    starts: list[int] = []
    segment_id, token_count, pending = revisions.generate_random_id(), 0, TokenCounts.create_empty()

    def write_pages(end: int) -> None:
        for start in range(0, end, TOKENS_PER_PAGE):
            page = _slice_counts(pending, start, start + TOKENS_PER_PAGE)
            row = (segment_id, len(starts), page.token_ids.tobytes(), compress_blob(page.values.tobytes()))
            db.execute("INSERT INTO count_pages VALUES (?, ?, ?, ?)", row)
            starts.append(page.token_ids[0])

    for chunk in chunks:
        full_page_end = len(pending.token_ids) // TOKENS_PER_PAGE * TOKENS_PER_PAGE
        write_pages(full_page_end)
        token_count += len(chunk.token_ids)
        remainder = _slice_counts(pending, full_page_end, None)
        pending = chunk
        if len(remainder.token_ids):
            pending = TokenCounts(
                np.append(remainder.token_ids, chunk.token_ids),
                np.hstack([remainder.values, chunk.values]),
                chunk.totals,
            )
    write_pages(len(pending.token_ids))
    if token_count or pending.totals.any():
        blobs = compress_blob(pending.totals.tobytes()), np.array(starts, np.uint64).tobytes()
        db.execute(
            "INSERT INTO count_segments VALUES (?, ?, ?, ?, ?, ?)",
            (segment_id, store_name, token_count, len(pending.values), *blobs),
        )


def _slice_counts(counts: TokenCounts, start: int, end: int | None) -> TokenCounts:
    return TokenCounts(counts.token_ids[start:end], counts.values[:, start:end], counts.totals)


def delete_segments(db: Connection, segments: list[Segment]) -> None:
    """Delete `segments` with their pages."""
    parameters = (to_json_array(segment.id for segment in segments),)
    db.execute(f"DELETE FROM count_segments WHERE id {IN_JSON_ARRAY}", parameters)
    db.execute(f"DELETE FROM count_pages WHERE segment_id {IN_JSON_ARRAY}", parameters)


def _read_totals(db: Connection, segment: Segment) -> NDArray[np.int64]:
    (blob,) = db.execute("SELECT totals FROM count_segments WHERE id = ?", (segment.id,)).fetchone()
    return deserialize_array(decompress_blob(blob), np.int64).reshape(segment.row_count, -1)


def _deserialize_page(
    segment: Segment, id_blob: bytes, count_blob: bytes
) -> tuple[TokenIds, NDArray[np.int32]]:
    values = deserialize_array(decompress_blob(count_blob), np.int32)
    return deserialize_array(id_blob, np.uint64), values.reshape(segment.row_count, -1)


def _read_pages(db: Connection, segment: Segment, pages: range) -> TokenCounts:
    token_count = sum(min(TOKENS_PER_PAGE, segment.token_count - page * TOKENS_PER_PAGE) for page in pages)
    ids, values = np.empty(token_count, np.uint64), np.empty((segment.row_count, token_count), np.int32)
    query = """SELECT token_ids, counts FROM count_pages
               WHERE segment_id = ? AND page >= ? AND page < ? ORDER BY page"""
    end = 0
    for id_blob, count_blob in db.execute(query, (segment.id, pages.start, pages.stop)):
        page_ids, page_values = _deserialize_page(segment, id_blob, count_blob)
        start, end = end, end + len(page_ids)
        ids[start:end], values[:, start:end] = page_ids, page_values
    if end != token_count:
        raise CorruptBlobError
    return TokenCounts(ids, values, _read_totals(db, segment))


def _read_first_token_ids(db: Connection, segment: Segment) -> TokenIds:
    query = "SELECT page_first_token_ids FROM count_segments WHERE id = ?"
    (blob,) = db.execute(query, (segment.id,)).fetchone()
    return deserialize_array(blob, np.uint64)


def _read_selected_tokens(db: Connection, segment: Segment, ids: TokenIds) -> TokenCounts:
    """Return the counts of the sorted `ids`, reading only the pages that may contain them."""
    bounds = [*np.searchsorted(ids, _read_first_token_ids(db, segment)).tolist(), len(ids)]
    pages = np.flatnonzero(np.diff(bounds))
    nearest_ids, values = np.zeros(len(ids), np.uint64), np.zeros((segment.row_count, len(ids)), np.int32)
    query = f"SELECT page, token_ids, counts FROM count_pages WHERE segment_id = ? AND page {IN_JSON_ARRAY}"
    read_count = 0
    for page, id_blob, count_blob in db.execute(query, (segment.id, to_json_array(pages))):
        id_slice = slice(*bounds[page : page + 2])
        page_ids, page_values = _deserialize_page(segment, id_blob, count_blob)
        indices = page_ids[:-1].searchsorted(ids[id_slice])
        nearest_ids[id_slice], values[:, id_slice] = page_ids[indices], page_values.take(indices, 1)
        read_count += 1
    if read_count != len(pages):
        raise CorruptBlobError
    return TokenCounts(ids, values * (nearest_ids == ids), _read_totals(db, segment))


def _iter_chunk_sums(db: Connection, segments: list[Segment]) -> Iterator[TokenCounts]:
    """Yield the sum of `segments`, given smallest first, one token range at a time, in bounded memory."""
    starts = [_read_first_token_ids(db, segment) for segment in segments]

    def read_chunk(segment: Segment, first_token_ids: TokenIds, bounds: TokenIds) -> TokenCounts:
        first_page, end = np.searchsorted(first_token_ids, bounds, "right")
        pages = _read_pages(db, segment, segment.pages[max(first_page - 1, 0) : end])
        return _slice_counts(pages, *np.searchsorted(pages.token_ids, bounds))

    for bounds in pairwise([0, *starts[-1][_PAGES_PER_CHUNK::_PAGES_PER_CHUNK].tolist(), 2**64 - 1]):
        yield TokenCounts.sum(
            read_chunk(segment, first_token_ids, np.array(bounds, np.uint64))
            for segment, first_token_ids in zip(segments, starts, strict=True)
        )


def _iter_chunks(db: Connection, segment: Segment) -> Iterator[tuple[int, TokenCounts]]:
    """Yield at least one `(first token's index, chunk)`. Each chunk carries the totals of `segment`."""
    for first_page in segment.pages[::_PAGES_PER_CHUNK] or [0]:
        pages = segment.pages[first_page : first_page + _PAGES_PER_CHUNK]
        yield first_page * TOKENS_PER_PAGE, _read_pages(db, segment, pages)


def _read_compact_parts(db: Connection, segment: Segment) -> tuple[TokenCounts, TokenCounts]:
    """Return an int8 part and a sparse overflow part that sum to `segment`, in half of the memory."""
    ids = np.empty(segment.token_count, np.uint64)
    int8_values = np.empty((segment.row_count, segment.token_count), np.int8)
    overflow_ids, overflow_values = [], []
    for start, chunk in _iter_chunks(db, segment):
        span = slice(start, start + len(chunk.token_ids))
        ids[span], int8_values[:, span] = chunk.token_ids, chunk.values
        remainder = chunk.values - int8_values[:, span]
        overflow_indices = np.flatnonzero(remainder.any(axis=0))
        overflow_ids.append(chunk.token_ids[overflow_indices])
        overflow_values.append(remainder[:, overflow_indices])
    return (
        TokenCounts(ids, int8_values, chunk.totals),  # type: ignore[arg-type]
        TokenCounts(np.concatenate(overflow_ids), np.hstack(overflow_values), np.zeros_like(chunk.totals)),
    )


def _sum_selected_tokens(parts: Sequence[TokenCounts], ids: TokenIds) -> TokenCounts:
    """Return the sum of `parts` for the sorted `ids`. The shorter id array is searched in the longer."""
    totals = TokenCounts.sum(TokenCounts(ids[:0], part.values[:, :0], part.totals) for part in parts).totals
    values = np.zeros((len(totals), len(ids)), np.int32)
    for part in parts:
        if len(part.token_ids) < len(ids) // 4:
            indices = np.searchsorted(ids, part.token_ids)
            matches = np.flatnonzero(ids.take(indices, mode="clip") == part.token_ids)
            values[: len(part.values), indices[matches]] += part.values[:, matches]
        else:
            for start in range(0, len(ids), _TOKENS_PER_LOOKUP):
                chunk = slice(start, start + _TOKENS_PER_LOOKUP)
                values[: len(part.values), chunk] += part.get_values(ids[chunk])
    nonzero = values.any(axis=0)
    if nonzero.all():
        return TokenCounts(ids, values, totals)
    return TokenCounts(ids[nonzero], values.compress(nonzero, 1), totals)


class CountStore:
    """One sum of segments. It caches the segments that it has read completely."""

    def __init__(self, name: CountStoreName) -> None:
        self._name = name
        self._cached_parts: dict[int, tuple[TokenCounts, TokenCounts]] = {}

    def read_counts(self, db: Connection, ids: TokenIds | None = None) -> TokenCounts:
        """Return the counts of the sorted token `ids`, or of all tokens."""
        segments = list_segments(db, self._name)
        if ids is None:
            return TokenCounts.sum(_read_pages(db, segment, segment.pages) for segment in segments)
        self._cached_parts = {
            segment.id: parts for segment in segments if (parts := self._cached_parts.get(segment.id))
        }
        return _sum_selected_tokens([*self._read_parts(db, segment, ids) for segment in segments], ids)

    def iter_addends(self, db: Connection) -> Iterator[TokenCounts]:
        """Yield counts of bounded size whose sum is `read_counts(db)`."""
        for segment in list_segments(db, self._name):
            for start, chunk in _iter_chunks(db, segment):
                yield TokenCounts(chunk.token_ids, chunk.values, chunk.totals * (start == 0))

    def _read_parts(self, db: Connection, segment: Segment, ids: TokenIds) -> Sequence[TokenCounts]:
        if parts := self._cached_parts.get(segment.id):
            return parts
        if len(ids) < max(_MAX_PAGED_LOOKUP_TOKEN_COUNT, len(segment.pages) // 2):
            return [_read_selected_tokens(db, segment, ids)]
        return self._load_cached_parts(db, segment)

    def preload_segments(self, db: Connection) -> None:
        """Cache every segment, so that no later query reads pages."""
        for segment in list_segments(db, self._name):
            self._load_cached_parts(db, segment)

    def _load_cached_parts(self, db: Connection, segment: Segment) -> tuple[TokenCounts, TokenCounts]:
        parts = self._cached_parts.get(segment.id) or _read_compact_parts(db, segment)
        self._cached_parts[segment.id] = parts
        return parts

    def find_frequent_tokens(self, db: Connection, fields: Sequence[Field], count: int) -> TokenIds:
        """Return sorted ids that include each segment's `count` most frequent tokens per class and field."""
        candidates = [np.empty(0, np.uint64)]
        for part in (*self._load_cached_parts(db, segment) for segment in list_segments(db, self._name)):
            bounds = find_field_bounds(part.token_ids)
            for field, frequencies in product(fields, get_class_rows(part.values, DOCUMENT_FREQUENCY)):
                nonzero = np.flatnonzero(frequencies[bounds[field] : bounds[field + 1]] > 0) + bounds[field]
                most_frequent = nonzero[np.argsort(frequencies[nonzero], kind="stable")[-count:]]
                candidates.append(part.token_ids[most_frequent])
        ids = np.sort(np.concatenate(candidates))
        return ids[find_run_starts(ids)]

    def append_counts(self, db: Connection, delta: TokenCounts) -> None:
        """Add `delta` as a new segment, and merge segments if there are too many."""
        write_segment(db, self._name, [delta])
        if len(list_segments(db, self._name)) > _MAX_SEGMENT_COUNT:
            self.merge_segments(db)

    def merge_segments(
        self, db: Connection, *, merge_all: bool = False, total: TokenCounts | None = None
    ) -> None:
        """Merge the small segments, or with `merge_all` all of them.

        A caller that has just read all counts passes them as `total`, which saves summing them again.
        """
        segments = list_segments(db, self._name)
        merge_count = smaller_token_count = 0
        for index, segment in enumerate(segments):
            if merge_all or segment.token_count <= smaller_token_count * _MERGE_RATIO:
                merge_count = index + 1
            smaller_token_count += segment.token_count
        if merge_count > 1:
            precomputed = [total] if total and merge_count == len(segments) else None
            write_segment(db, self._name, precomputed or _iter_chunk_sums(db, segments[:merge_count]))
            delete_segments(db, segments[:merge_count])

    def replace_counts(self, db: Connection, counts: TokenCounts) -> None:
        """Replace all segments with one that holds `counts`."""
        delete_segments(db, list_segments(db, self._name))
        write_segment(db, self._name, [counts])
