"""Bounded samples of the messages, for training and evaluation.

Messages are drawn by content hash, so a sample does not depend on the order of labeling.

In a large library, a small proxy model finds the hard examples for the training sample. The full model would
rank them better, but would make the fit depend on the order of labeling. The proxy is trained on a few
messages drawn by content hash, so a new label rarely changes it or its scores.
"""

import math
import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nbmail.classifier import reweighting
from nbmail.classifier.hyperparameters import DEFAULT_HYPERPARAMETERS
from nbmail.classifier.labels import (
    IS_MANUAL_SOURCE,
    LABEL_SOURCES,
    SPAM,
    UNLABELED,
    LabelArray,
    LabeledBlock,
    LabelSource,
    LabelSourceArray,
)
from nbmail.classifier.settings import ModelSettings
from nbmail.classifier.trainer import train_model
from nbmail.classifier.word_models import get_word_model_class
from nbmail.features.matrix import MAX_ROWS, FeatureMatrix
from nbmail.library.cache import cache_by_block_revision
from nbmail.library.library import Library
from nbmail.library.training.message_index import get_labels_by_id, get_message_index
from nbmail.store import contacts, feature_blocks, messages, revisions, training_sample
from nbmail.store.messages import SAMPLE_KEY_BITS
from nbmail.store.revisions import RevisionKey
from nbmail.store.serialization import MessageIds
from nbmail.store.training_sample import NO_PROXY_SCORE, SampleBlock
from nbmail.util.arrays import FloatArray
from nbmail.util.cpu import map_in_threads
from nbmail.util.progress import Progress

SAMPLE_SIZE = 14_000
# With fewer labels than this multiple of SAMPLE_SIZE, finding hard examples costs more than reading all.
_MIN_SAMPLING_RATIO = 2
# Fraction of the training sample. Manual labels have priority, unless they would fill half of it.
_HARD_EXAMPLE_FRACTION = 0.6
# Each stratum of a draw gets at least an equal part of this fraction of the draw.
_TRAINING_EQUAL_FRACTION, _EVALUATION_EQUAL_FRACTION = 0.25, 0.02

_MAX_PROXY_MESSAGES_PER_CLASS = 512
_QUANTIZATION_SCALE = 256  # int16 units per unit of log odds
_BULK_LABEL_SOURCES = (LabelSource.FOLDER.code, LabelSource.IMPORT.code)

_MAX_MERGED_ROWS = MAX_ROWS // 2  # a fit's temporary memory is proportional to the block size
# Above either limit, the stored feature cache is rewritten.
_MAX_CACHED_BLOCKS = 24
_MAX_UNUSED_ROW_RATIO = 0.5  # unused rows per requested row

SampleKeys = NDArray[np.int64]  # by message id; see `messages.get_sample_keys`


def iter_features_by_block(library: Library, ids: MessageIds, progress: Progress) -> Iterator[SampleBlock]:
    """Yield the features of `ids`, one stored block at a time."""
    with library.read_transaction() as db:
        block_ranges = feature_blocks.group_ids_by_block(db, ids)
    for block_range, rows in block_ranges:
        progress.check_cancelled()
        with library.read_transaction() as db:
            block = feature_blocks.load_block(db, block_range)
        yield SampleBlock(block_range.first_id + rows, block.take_rows(rows))


def _merge_small_blocks(sample_blocks: Iterable[SampleBlock]) -> Iterator[SampleBlock]:
    """Concatenate small blocks. Large ones pass through, since copying them gains little."""

    def concatenate_blocks(group: list[SampleBlock]) -> SampleBlock:
        return SampleBlock(
            np.concatenate([block.message_ids for block in group]),
            FeatureMatrix.concatenate([block.features for block in group]),
        )

    small_blocks: list[SampleBlock] = []
    for sample_block in sample_blocks:
        if len(sample_block.message_ids) >= _MAX_MERGED_ROWS // 4:
            yield sample_block
            continue
        merged_row_count = sum(len(block.message_ids) for block in (*small_blocks, sample_block))
        if merged_row_count > _MAX_MERGED_ROWS:
            yield concatenate_blocks(small_blocks)
            small_blocks = []
        small_blocks.append(sample_block)
    if small_blocks:
        yield concatenate_blocks(small_blocks)


def load_features(
    library: Library, ids: MessageIds, progress: Progress, *, update_cache: bool = False
) -> list[SampleBlock]:
    """Return the features of the sorted `ids`.

    With `update_cache`, store a compact copy, from which a similar set of ids loads quickly.
    """
    if not len(ids):
        return []
    missing_ids, cached_blocks, cached_block_count, cached_row_count = ids, [], 0, 0
    with library.read_transaction() as db:
        removal_revision = revisions.read_state(db)[RevisionKey.REMOVALS]
        for cached_ids, block in training_sample.iter_sample_blocks(db):
            cached_block_count, cached_row_count = cached_block_count + 1, cached_row_count + len(cached_ids)
            if len(rows := np.flatnonzero(np.isin(cached_ids, missing_ids))):
                cached_blocks.append(SampleBlock(cached_ids[rows], block.take_rows(rows)))
                missing_ids = np.setdiff1d(missing_ids, cached_ids)
        new_blocks = list(_merge_small_blocks(iter_features_by_block(library, missing_ids, progress)))
    all_blocks = list(_merge_small_blocks([*cached_blocks, *new_blocks]))
    if update_cache and new_blocks:
        max_row_count = (1 + _MAX_UNUSED_ROW_RATIO) * len(ids)
        has_excess_rows = cached_row_count + len(missing_ids) > max_row_count
        should_rewrite = has_excess_rows or cached_block_count >= _MAX_CACHED_BLOCKS
        with library.write_transaction() as db:
            # After a concurrent removal, this would store the removed messages' tokens again.
            if revisions.read_state(db)[RevisionKey.REMOVALS] == removal_revision:
                if should_rewrite:
                    training_sample.clear_sample(db)
                training_sample.insert_sample_blocks(db, all_blocks if should_rewrite else new_blocks)
    return all_blocks


def select_smallest_by_key(ids: MessageIds, keys: NDArray[np.int64], count: int) -> MessageIds:
    """Return the `count` elements of `ids` with the smallest `keys`, in no particular order."""
    return ids[np.argpartition(keys, count)[:count]] if count < len(ids) else ids


def select_proxy_training_ids(
    classes: LabelArray, label_sources: LabelSourceArray, sample_keys: SampleKeys
) -> MessageIds:
    """Return the sorted ids that train the proxy model. All arguments are indexed by message id.

    To keep the selection stable, bulk labels have priority and the size per class is a power of two.
    """
    selected_ids = []
    for class_mask in (classes == SPAM, (classes != SPAM) & (classes != UNLABELED)):
        ids = np.flatnonzero(class_mask)
        size = min(_MAX_PROXY_MESSAGES_PER_CLASS, 1 << (len(ids) // 8).bit_length())
        keys = sample_keys[ids] + ~np.isin(label_sources[ids], _BULK_LABEL_SOURCES) * (1 << SAMPLE_KEY_BITS)
        selected_ids.append(select_smallest_by_key(ids, keys, size))
    return np.sort(np.concatenate(selected_ids))


def compute_proxy_margins(
    library: Library,
    proxy_ids: MessageIds,
    classes: LabelArray,
    label_sources: LabelSourceArray,
    progress: Progress,
) -> NDArray[np.int16]:
    """Return, by message id, the quantized log odds in favor of each labeled message's binary class.

    The proxy model is trained on `proxy_ids`. Its scores are cached in the database.
    """
    proxy_classes = np.full_like(classes, UNLABELED)
    proxy_classes[proxy_ids] = classes[proxy_ids] == SPAM
    cache_key = zlib.crc32(
        np.concatenate([proxy_ids, proxy_classes[proxy_ids], label_sources[proxy_ids]]).tobytes()
    )
    with library.read_transaction() as db:
        removal_revision = revisions.read_state(db)[RevisionKey.REMOVALS]
        scores = training_sample.load_proxy_scores(db, cache_key, len(classes))
    if len(unscored_ids := np.flatnonzero((scores == NO_PROXY_SCORE) & (classes != UNLABELED))):
        blocks = [
            LabeledBlock(block, proxy_classes[ids], label_sources[ids])
            for ids, block in load_features(library, proxy_ids, progress)
        ]
        # Ignore the user's settings and muted words, so that changing them needs no rescoring pass.
        model = train_model(blocks, ModelSettings(), np.empty(0, np.uint64), progress.check_cancelled)

        def score_block(sample_block: SampleBlock) -> None:
            log_odds = model.predict(sample_block.features, proxy_classes[sample_block.message_ids]).log_odds
            scores[sample_block.message_ids] = np.rint(log_odds * _QUANTIZATION_SCALE).clip(
                NO_PROXY_SCORE + 1, -NO_PROXY_SCORE - 1
            )

        list(map_in_threads(score_block, iter_features_by_block(library, unscored_ids, progress)))
        with library.write_transaction() as db:
            if revisions.read_state(db)[RevisionKey.REMOVALS] == removal_revision:
                training_sample.save_proxy_scores(db, cache_key, scores)
    return np.where(classes == SPAM, scores, -scores)


class LabeledSample(NamedTuple):
    """A weighted sample of the labeled messages and any unlabeled ones, with their features."""

    ids: MessageIds  # of the blocks' rows, one block after another
    blocks: list[LabeledBlock]
    sample_weights: list[FloatArray]  # per block and row: the inverse inclusion probability
    total_label_count: int  # in the whole library


EMPTY_SAMPLE = LabeledSample(np.empty(0, np.int64), [], [], 0)


@cache_by_block_revision(RevisionKey.MESSAGES)
def _get_sample_keys(library: Library, ids: range) -> tuple[SampleKeys]:
    with library.read_transaction() as db:
        return (messages.get_sample_keys(db, ids),)


@cache_by_block_revision(RevisionKey.MESSAGES)
def _get_author_keys(library: Library, ids: range) -> tuple[NDArray[np.int64]]:
    with library.read_transaction() as db:
        return (messages.get_author_keys(db, ids),)


def select_unlabeled_ids(library: Library) -> MessageIds:
    """Return the sorted ids of the unlabeled messages for self-training. Sent mail is left out."""
    with library.read_transaction() as db:
        class_counts = library.count_store.read_counts(db, np.empty(0, np.uint64)).get_class_counts()
        min_class_count = int(min(class_counts[SPAM], class_counts.sum() - class_counts[SPAM]))
        size = reweighting.get_self_training_size(min_class_count, DEFAULT_HYPERPARAMETERS)
        if not size or not get_word_model_class(library.read_settings().model).is_reweighted:
            return np.empty(0, np.int64)
        index = get_message_index(library)
        is_included = index.is_present.copy()
        is_included[contacts.get_sent_ids(db)] = False
        ids = np.flatnonzero(is_included | (index.classes != UNLABELED))
        ids = ids[np.argsort(_get_sample_keys(library)[0][ids])]
        author_keys = _get_author_keys(library)[0][ids]
    indices = reweighting.select_self_training_sample(
        author_keys, index.classes[ids], DEFAULT_HYPERPARAMETERS
    )
    return np.sort(ids[indices])


def draw_training_sample(library: Library, unlabeled_ids: MessageIds, progress: Progress) -> LabeledSample:
    """Return the hardest labeled examples, a stratified draw of the other labels, and `unlabeled_ids`."""
    with library.read_transaction():
        classes, label_sources = get_labels_by_id(library)
        labeled_ids = np.flatnonzero(classes != UNLABELED)
        sample_keys = (
            _get_sample_keys(library)[0] if len(labeled_ids) > _MIN_SAMPLING_RATIO * SAMPLE_SIZE else None
        )
    sample_weights = np.zeros(len(classes))
    sample_weights[unlabeled_ids] = 1
    if sample_keys is None:
        sample_weights[labeled_ids] = 1
    else:
        proxy_ids = select_proxy_training_ids(classes, label_sources, sample_keys)
        hard_example_count = int(SAMPLE_SIZE * _HARD_EXAMPLE_FRACTION)
        all_margins = compute_proxy_margins(library, proxy_ids, classes, label_sources, progress)
        margins = all_margins[labeled_ids].astype(np.int64)
        is_manual = IS_MANUAL_SOURCE[label_sources[labeled_ids]]
        if np.count_nonzero(is_manual) <= hard_example_count // 2:
            margins[is_manual] = margins.min() - 1
        hard_ids = select_smallest_by_key(
            labeled_ids, margins << SAMPLE_KEY_BITS | sample_keys[labeled_ids], hard_example_count
        )
        sample_weights[proxy_ids] = sample_weights[hard_ids] = 1
        remaining_ids = labeled_ids[sample_weights[labeled_ids] == 0]
        strata = classes[remaining_ids] * len(LABEL_SOURCES) + label_sources[remaining_ids]
        size = SAMPLE_SIZE - len(labeled_ids) + len(remaining_ids)
        _draw_stratified(sample_weights, remaining_ids, strata, sample_keys, size, _TRAINING_EQUAL_FRACTION)
    update_cache = len(classes) > _MIN_SAMPLING_RATIO * SAMPLE_SIZE
    return _load_sample(library, sample_weights, classes, label_sources, progress, update_cache=update_cache)


def draw_evaluation_sample(library: Library, size: int, progress: Progress) -> LabeledSample:
    """Return about `size` labeled messages, stratified by binary class, that represent the whole library."""
    with library.read_transaction():
        classes, label_sources = get_labels_by_id(library)
        labeled_ids, sample_weights = np.flatnonzero(classes != UNLABELED), np.zeros(len(classes))
        strata = (classes[labeled_ids] == SPAM).astype(np.int16)
        keys = _get_sample_keys(library)[0]
        _draw_stratified(sample_weights, labeled_ids, strata, keys, size, _EVALUATION_EQUAL_FRACTION)
        return _load_sample(library, sample_weights, classes, label_sources, progress, update_cache=False)


def _draw_stratified(
    sample_weights: FloatArray,
    ids: MessageIds,
    strata: LabelArray,
    sample_keys: SampleKeys,
    size: int,
    equal_fraction: float,
) -> None:
    """Draw about `size` of `ids` in proportion to `strata`, and write their weights to `sample_weights`."""
    nonempty_strata = np.flatnonzero(np.bincount(strata))
    for stratum in nonempty_strata:
        member_ids = ids[strata == stratum]
        fraction = max(len(member_ids) / len(ids), equal_fraction / len(nonempty_strata))
        selected_ids = select_smallest_by_key(member_ids, sample_keys[member_ids], math.ceil(size * fraction))
        sample_weights[selected_ids] = len(member_ids) / len(selected_ids)


def _load_sample(
    library: Library,
    sample_weights: FloatArray,
    classes: LabelArray,
    label_sources: LabelSourceArray,
    progress: Progress,
    *,
    update_cache: bool,
) -> LabeledSample:
    sample_blocks = load_features(
        library, np.flatnonzero(sample_weights), progress, update_cache=update_cache
    )
    return LabeledSample(
        np.concatenate(
            [np.empty(0, np.int64), *(sample_block.message_ids for sample_block in sample_blocks)]
        ),
        [LabeledBlock(block, classes[ids], label_sources[ids]) for ids, block in sample_blocks],
        [sample_weights[sample_block.message_ids] for sample_block in sample_blocks],
        int(np.count_nonzero(classes != UNLABELED)),
    )
