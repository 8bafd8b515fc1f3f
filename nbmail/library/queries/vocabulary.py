"""The learned vocabulary: token counts, token weights, and the messages that contain a token.

Only token ids are stored, so a token's text is recovered from a message that contains it.
"""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nbmail.classifier.explanation.attribution import get_display_counts
from nbmail.classifier.explanation.token_filters import (
    MIN_RELIABLE_DOCUMENT_FREQUENCY,
    deduplicate_variants,
    is_displayable_token,
)
from nbmail.features import tokenizer
from nbmail.features.fields import VOCABULARY_FIELDS, Field
from nbmail.features.matrix import FIELD_SHIFT, ROW_BITS, FeatureMatrix, TokenIds
from nbmail.features.normalization import normalize_text, restore_native_script
from nbmail.library.library import Library
from nbmail.library.message_loader import load_messages
from nbmail.mail.message import Message
from nbmail.store import feature_blocks, preferences, search_index, training_sample
from nbmail.store.preferences import Word
from nbmail.store.revisions import RevisionKey
from nbmail.store.serialization import MessageIds

_MAX_WORD_LENGTH = 60


class TokenStats(NamedTuple):
    """A word with its document frequencies and its log ratio."""

    word: Word
    ham_count: int  # labeled ham messages that contain it
    spam_count: int
    weight: float  # positive toward spam
    is_muted: bool


def sort_unique_token_ids(token_ids: Iterable[int]) -> TokenIds:
    """Return `token_ids` as a sorted uint64 array without duplicates."""
    return np.array(sorted(set(token_ids)), np.uint64)


def list_token_stats(library: Library, words: list[Word]) -> list[TokenStats]:
    """Return the statistics of each of `words`."""
    muted_ids = set(library.read_muted_token_ids().tolist())
    ids = sort_unique_token_ids(token_id for word in words for token_id in word.token_ids)
    model = library.load_model(ids)
    (ham_counts, spam_counts), weights = get_display_counts(model, ids), model.compute_token_log_ratios(ids)
    stats = []
    for word in words:
        indices = np.searchsorted(ids, sort_unique_token_ids(word.token_ids))
        ham_count, spam_count = int(ham_counts[indices].min()), int(spam_counts[indices].min())
        is_muted = muted_ids.issuperset(word.token_ids)
        stats.append(TokenStats(word, ham_count, spam_count, float(weights[indices].sum()), is_muted))
    return stats


def get_token_stats(library: Library, word: Word) -> TokenStats:
    """Return the statistics of `word`."""
    return list_token_stats(library, [word])[0]


def make_word(token_id: int, token_info: tokenizer.TokenInfo, example_id: int | None = None) -> Word:
    """Return the word for `token_id`. `example_id` identifies a message that contains it."""
    return Word(token_info.field_key, token_info.text, token_info.description, (token_id,), example_id)


def find_token_stats_at(library: Library, text: str, offset: int) -> TokenStats | None:
    """Return the statistics of the word at character `offset` of `text`, if there is one."""
    start = max(0, offset - _MAX_WORD_LENGTH)
    tokens = tokenizer.describe_text_tokens(text[start : offset + _MAX_WORD_LENGTH])
    for token_id, token_info in tokens.items():
        if any(first <= offset - start < end for first, end in token_info.spans):
            return get_token_stats(library, make_word(token_id, token_info))
    return None


def find_rows_by_token(block: FeatureMatrix, token_ids: TokenIds) -> dict[int, NDArray[np.uint16]]:
    """Return the rows of `block` that contain each of the sorted `token_ids`. Absent tokens are omitted."""
    indices = np.searchsorted(block.token_ids, token_ids)
    indices = indices[indices < len(block.token_ids)]
    indices = indices[block.token_ids[indices] == token_ids[: len(indices)]]
    ends = np.cumsum(block.column_lengths[: indices.max(initial=0) + 1], dtype=np.intp)[indices]
    column_spans = zip(
        block.token_ids[indices].tolist(),
        (ends - block.column_lengths[indices]).tolist(),
        ends.tolist(),
        strict=True,
    )
    return {token_id: block.row_indices[start:end] for token_id, start, end in column_spans}


def find_messages_with_tokens(library: Library, token_ids: tuple[int, ...]) -> MessageIds:
    """Return the ids of the messages that contain all `token_ids`."""
    unique_ids, matches = sort_unique_token_ids(token_ids), [np.empty(0, np.int64)]
    with library.read_transaction() as db:
        for block_range in feature_blocks.list_block_ranges(db):
            rows = find_rows_by_token(
                feature_blocks.load_block(db, block_range, with_term_frequencies=False), unique_ids
            )
            if rows and len(rows) == len(unique_ids):
                match_counts = np.bincount(np.concatenate(list(rows.values())))
                matches.append(np.flatnonzero(match_counts == len(unique_ids)) + block_range.first_id)
    return np.concatenate(matches)


def list_muted_word_stats(library: Library) -> list[TokenStats]:
    """Return the statistics of all muted words."""
    with library.read_transaction() as db:
        return list_token_stats(library, preferences.query_muted_words(db))


VocabularyOrder = Literal["spam", "ham", "information"]

_MAX_COMPLETION_COUNT = 300
_MAX_EXAMPLE_COUNT = 30
_MIN_STRONG_LOG_RATIO = 0.5
_RANKED_PER_RESULT, _RECOVERED_PER_RESULT = 25, 3
_NON_BODY_FIELDS = [field for field in VOCABULARY_FIELDS if field != Field.BODY]


def list_vocabulary(
    library: Library, order: VocabularyOrder = "spam", query: str = "", count: int = 200
) -> list[TokenStats]:
    """Return up to `count` learned words that contain `query`, ranked by `order`."""
    with library.read_transaction():
        if substring := query.strip().casefold():
            words = _find_words_containing(library, substring)
            ranked_ids = library.load_model(sort_unique_token_ids(words)).rank_tokens(order, count)
            return list_token_stats(
                library, [words[token_id] for token_id in ranked_ids.tolist() if token_id in words]
            )
        # List only displayable words, and one variant of each.
        ranked_ids = _rank_frequent_tokens(library, order, _RANKED_PER_RESULT * count)
        ranked_ids = ranked_ids[: _RECOVERED_PER_RESULT * count]
        words = _get_words(library, ranked_ids)
        displayable_words = (
            word for word in map(words.get, ranked_ids.tolist()) if word and is_displayable_token(*word[:3])
        )
        return list_token_stats(library, deduplicate_variants(displayable_words, count))


def _rank_frequent_tokens(library: Library, order: VocabularyOrder, count: int) -> TokenIds:
    """Rank only frequent tokens, since a large weight requires many messages. Weak tokens come last."""
    with library.read_transaction() as db:
        model = library.load_model(library.count_store.find_frequent_tokens(db, VOCABULARY_FIELDS, count))
    ranked_ids = model.rank_tokens(order, count)
    weights = model.compute_token_log_ratios(ranked_ids)
    strengths = {"spam": weights, "ham": -weights, "information": np.abs(weights)}[order]
    is_weak = (
        np.add(*model.counts.get_document_frequencies(ranked_ids)) < MIN_RELIABLE_DOCUMENT_FREQUENCY
    ) | (strengths < _MIN_STRONG_LOG_RATIO)
    return ranked_ids[strengths > 0][np.argsort(is_weak[strengths > 0], kind="stable")]


def _get_words(library: Library, token_ids: TokenIds) -> dict[int, Word]:
    """Return the words of at least `token_ids`. They are cached until a message is removed."""
    revision = library.read_state()[RevisionKey.REMOVALS]
    cached_revision, cached_words = library.cache.get(_get_words, (None, {}))
    words: dict[int, Word] = cached_words if cached_revision == revision else {}
    if missing_ids := set(token_ids.tolist()).difference(words):
        words = words | _recover_words(library, sort_unique_token_ids(missing_ids))
        library.cache[_get_words] = revision, words
    return words


def _recover_words(library: Library, token_ids: TokenIds) -> dict[int, Word]:
    """Recover the text of the sorted `token_ids` from a few stored messages that contain them."""
    missing_ids = token_ids
    example_ids: list[int] = []
    with library.read_transaction() as db:
        for block_ids, block in training_sample.iter_sample_then_newest_blocks(db):
            rows, covered_ids = _find_covering_rows(block, missing_ids)
            example_ids += block_ids[rows].tolist()
            if not len(missing_ids := np.setdiff1d(missing_ids, covered_ids, assume_unique=True)):
                break
        return _describe_tokens(example_ids, load_messages(library, example_ids)[0], token_ids)


def _find_covering_rows(block: FeatureMatrix, token_ids: TokenIds) -> tuple[list[int], TokenIds]:
    """Return a greedy cover of rows for the `token_ids` that occur in `block`, and those ids."""
    rows_by_token, is_selected = find_rows_by_token(block, token_ids), np.zeros(block.row_count, bool)
    for rows in sorted(rows_by_token.values(), key=len):
        if not is_selected[rows].any():
            is_selected[rows[0]] = True
    return np.flatnonzero(is_selected).tolist(), sort_unique_token_ids(rows_by_token)


def _describe_tokens(
    example_ids: list[int], parsed_messages: Sequence[Message], token_ids: TokenIds
) -> dict[int, Word]:
    rows = np.arange(len(parsed_messages), dtype=np.uint64)
    descriptions = tokenizer.describe_batch_tokens(
        parsed_messages, (token_ids[:, None] << np.uint64(ROW_BITS) | rows).ravel()
    )
    return {
        token_id: make_word(token_id, word, example_id)
        for example_id, words in zip(example_ids, descriptions, strict=True)
        for token_id, word in words.items()
    }


def _find_words_containing(library: Library, substring: str) -> dict[int, Word]:
    """Collect search index completions, plus addresses, links and Chinese words from matching messages."""
    pieces = substring.split()
    search_terms = [
        search_index.SearchTerm("", piece, is_prefix=True)
        for piece in pieces
        if search_index.split_search_words(piece)
    ]
    with library.read_transaction() as db:
        completions = search_index.find_terms_by_prefix(db, normalize_text(substring), _MAX_COMPLETION_COUNT)
        example_ids = (
            search_index.find_matching_ids(db, search_terms)[-_MAX_EXAMPLE_COUNT:].tolist()
            if search_terms
            else []
        )
        parsed_messages = load_messages(library, example_ids)[0]
    ids = tokenizer.tokenize_messages(parsed_messages).token_ids
    words_by_token = _describe_tokens(
        example_ids, parsed_messages, ids[np.isin(ids >> np.uint64(FIELD_SHIFT), _NON_BODY_FIELDS)]
    )
    body_matches = {
        piece
        for message in parsed_messages
        for piece in message.text.casefold().split()
        if substring in piece
    }
    text = " ".join([substring, *map(restore_native_script, completions), *sorted(body_matches)])
    words_by_token |= {
        token_id: make_word(token_id, word) for token_id, word in tokenizer.describe_text_tokens(text).items()
    }
    return {
        token_id: word
        for token_id, word in words_by_token.items()
        if substring in word.text.casefold() or word.text.casefold() in pieces
    }
