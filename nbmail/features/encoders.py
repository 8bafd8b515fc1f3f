"""Token encoders for text, whole values and numeric features.

Each encoder computes the token keys of a batch, and maps keys back to readable text. `fields` declares the
instances.
"""

import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np

from nbmail.features.batch import Extractor, MessageBatch
from nbmail.features.matrix import FIELD_SHIFT, ROW_BITS, TokenIds
from nbmail.features.scanner import MAX_SHAPE_LENGTH, TextScanner, TokenSpans
from nbmail.i18n import TranslatableText
from nbmail.util.arrays import IndexArray

TokenFinder = Callable[[TextScanner], TokenSpans]
Spans = tuple[tuple[int, int], ...]

QUANTIZATION_SCALE = 32  # numeric features are stored in multiples of 1/32, so that sums are exact
HIDDEN_SUFFIX_SEPARATOR = "\0"  # the rest of a value after this is hashed, but not displayed
_MAX_DISPLAY_LENGTH = 80


class TokenText(NamedTuple):
    """The readable form of a token, and its character ranges in the source text."""

    text: str
    description: TranslatableText
    spans: Spans = ()


# Given an encoder's keys, which lack the field bits, returns the indices of those to describe.
KeySelector = Callable[[TokenIds], IndexArray]


class TextEncoder(NamedTuple):
    """Encodes the tokens that `finders` locate in text. The same word in two namespaces is two tokens."""

    namespace: str
    extractor: Extractor[str]
    finders: tuple[TokenFinder, ...]
    description: TranslatableText
    has_spans: bool = False  # whether offsets refer to the message's text, subject or sender address

    def iter_keys(self, batch: MessageBatch) -> Iterator[TokenIds]:
        """Yield arrays with one key per token occurrence in `batch`, without the field bits."""
        if any(batch.extract_cached(self.extractor)):
            yield from (keys for _, _, keys in self.iter_token_spans(batch.get_scanner(self.extractor)))

    def describe_tokens(
        self, batch: MessageBatch, select_keys: KeySelector
    ) -> Iterable[tuple[int, TokenText]]:
        """Return the key and readable form of each token in `batch` that `select_keys` selects."""
        texts, scanner = batch.extract_cached(self.extractor), batch.get_scanner(self.extractor)
        return self.describe_tokens_in_texts(texts, scanner, select_keys)

    def describe_tokens_in_texts(
        self, texts: Sequence[str], scanner: TextScanner, select_keys: KeySelector
    ) -> Iterator[tuple[int, TokenText]]:
        """Like `describe_tokens`, for `texts` and their `scanner`."""
        occurrences: dict[int, tuple[TokenFinder, int, list[tuple[int, int]]]] = {}
        for finder, tokens, keys in self.iter_token_spans(scanner):
            if len(selected := select_keys(keys)):
                source_spans = scanner.map_to_source_spans(tokens.starts[selected], tokens.ends[selected])
                columns = (keys[selected], *source_spans)
                for key, row, start, end in zip(*(column.tolist() for column in columns), strict=True):
                    occurrences.setdefault(key, (finder, row, []))[2].append((start, end))
        for key, (finder, row, spans) in occurrences.items():
            word = _format_token_text(texts[row][slice(*spans[0])], finder)
            description = self.description.with_values(word=word)
            yield key, TokenText(word, description, tuple(spans) if self.has_spans else ())

    def iter_token_spans(self, scanner: TextScanner) -> Iterator[tuple[TokenFinder, TokenSpans, TokenIds]]:
        """Yield each finder that matches in `scanner`, with its spans and their keys."""
        for finder in self.finders:
            tokens = finder(scanner)
            if len(tokens.starts):
                keys = _build_keys(self.namespace, tokens.hashes, scanner.count_per_text(tokens.starts))
                yield finder, tokens, keys


class ValueEncoder(NamedTuple):
    """Encodes whole values. `extractor` returns a sequence or one string ("" for none) per message.

    `description` is one template, or a mapping with a text for each possible value.
    """

    namespace: str
    extractor: Extractor[Sequence[str]] | Extractor[str]
    description: TranslatableText | Mapping[str, TranslatableText]

    def iter_keys(self, batch: MessageBatch) -> Iterator[TokenIds]:
        """Yield an array with one key per value in `batch`, without the field bits."""
        if any(batch.extract_cached(self.extractor)):
            yield self._encode(batch)[1]

    def describe_tokens(
        self, batch: MessageBatch, select_keys: KeySelector
    ) -> Iterator[tuple[int, TokenText]]:
        """Yield the key and readable form of each value in `batch` that `select_keys` selects."""
        values, keys = self._encode(batch)
        for index in select_keys(keys).tolist():
            if isinstance(self.description, TranslatableText):
                word = _make_printable(values[index].partition(HIDDEN_SUFFIX_SEPARATOR)[0])
                yield int(keys[index]), TokenText(word, self.description.with_values(word=word))
            else:
                description = self.description[values[index]]
                yield int(keys[index]), TokenText(str(description), description)

    def _encode(self, batch: MessageBatch) -> tuple[list[str], TokenIds]:
        extracted: Sequence[Any] = batch.extract_cached(self.extractor)
        is_single = isinstance(extracted[0], str)
        values = list(filter(None, extracted) if is_single else chain.from_iterable(extracted))
        token_counts = map(bool, extracted) if is_single else map(len, extracted)
        encoded_values = map(str.encode, values, repeat("utf-8"), repeat("replace"))
        hashes = np.fromiter(map(zlib.crc32, encoded_values), np.uint64, len(values))
        return values, _build_keys(self.namespace, hashes, np.fromiter(token_counts, np.intp, len(extracted)))


class NumericEncoder(NamedTuple):
    """Encodes a count (-1 for none). Counts are skewed, so the key has their logarithm instead of a hash."""

    extractor: Extractor[int]
    description: TranslatableText

    def iter_keys(self, batch: MessageBatch) -> Iterator[TokenIds]:
        """Yield an array with one key per message of `batch` that has a count, without the field bits."""
        yield self._encode(batch)[1]

    def describe_tokens(
        self, batch: MessageBatch, select_keys: KeySelector
    ) -> Iterator[tuple[int, TokenText]]:
        """Yield the key and readable form of each count in `batch` that `select_keys` selects."""
        values, keys = self._encode(batch)
        for index in select_keys(keys).tolist():
            description = self.description.with_values(count=values[index], percent=values[index])
            yield int(keys[index]), TokenText(str(description), description)

    def _encode(self, batch: MessageBatch) -> tuple[list[int], TokenIds]:
        values = np.array(self.extractor(batch), np.intp)
        rows = np.flatnonzero(values >= 0)
        quantized = np.rint(np.log1p(values[rows]) * QUANTIZATION_SCALE).astype(np.intp)
        return values[rows].tolist(), (quantized << ROW_BITS | rows).astype(np.uint64)


TokenEncoder = TextEncoder | ValueEncoder | NumericEncoder


def _build_keys(namespace: str, hashes: TokenIds, token_counts: IndexArray) -> TokenIds:
    """Mix `hashes` uniformly into the bits below the field, and add rows. `token_counts` is per message."""
    keys = hashes + np.uint64(zlib.crc32(namespace.encode()) * 0x9E3779B97F4A7C15 % 2**64)
    keys ^= keys >> np.uint64(32)
    keys *= np.uint64(0xD6E8FEB86659FD93)
    keys >>= np.uint64(64 - FIELD_SHIFT)
    keys <<= np.uint64(ROW_BITS)
    keys |= np.repeat(np.arange(len(token_counts), dtype=np.uint64), token_counts)
    return keys


def _format_token_text(source_text: str, finder: TokenFinder) -> str:
    if finder is TextScanner.find_word_shapes:
        word = _make_printable(source_text)
        return word[:MAX_SHAPE_LENGTH] + "…" * (len(word) > MAX_SHAPE_LENGTH)
    word = _make_printable(source_text.lower())
    # A separator between the two characters of a bigram is not part of the token.
    return word[0] + word[1:][-1:] if finder is TextScanner.find_unspaced_bigrams else word


def _make_printable(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))[:_MAX_DISPLAY_LENGTH]
