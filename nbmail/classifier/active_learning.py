"""Selection of the messages that Review asks about."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice, zip_longest

import numpy as np

from nbmail.classifier.abstention import MIN_HAM_COUNT
from nbmail.classifier.counts import WeightDeltas
from nbmail.classifier.dataset import Dataset
from nbmail.classifier.label_noise import find_suspects
from nbmail.classifier.labels import IS_MANUAL_SOURCE, SPAM, UNLABELED
from nbmail.classifier.model import Model
from nbmail.classifier.naive_bayes import compute_field_scores
from nbmail.classifier.similarity import compute_affinity
from nbmail.features.fields import MULTINOMIAL_FIELDS, Field
from nbmail.util.arrays import BoolArray

_MAX_SUSPECT_COUNT = 500  # bounds the cost
_COVERED_AFFINITY = 0.25  # a suspect this similar to an answer needs no question of its own
_MIN_TOKEN_FRACTION = 1 / 1500  # of the messages; rarer tokens hardly change the selection
_NOVELTY_POWER = 3  # how fast a token's value falls with its label count
_LENGTH_OFFSET, _LENGTH_POWER = 20, 0.75
_REPEAT_POWER = 8  # so high that a list or sender is asked about again only as a last resort


def select_messages_to_label(
    dataset: Dataset,
    model: Model,
    weight_deltas: Sequence[WeightDeltas],
    eligible_masks: Sequence[BoolArray],
    count: int,
) -> list[tuple[int, int]]:
    """Return up to `count` messages to ask about, best first. Suspects and unlabeled messages alternate.

    The result has `(block index, row)` pairs. `dataset` holds the candidates and the manual labels, and
    `model` has counts for at least its tokens. `weight_deltas` and `eligible_masks` have an array per block.
    """
    deltas, is_eligible = dataset.join(weight_deltas), dataset.join(eligible_masks)
    streams = (rank(dataset, model, deltas, is_eligible) for rank in (_rank_suspects, _rank_unlabeled))
    indices = (index for index in chain.from_iterable(zip_longest(*streams)) if index is not None)
    sizes = [block.features.row_count for block in dataset.blocks]
    blocks = dataset.join([np.full(size, index) for index, size in enumerate(sizes)])
    rows = dataset.join([np.arange(size) for size in sizes])
    return [(int(blocks[index]), int(rows[index])) for index in islice(indices, count)]


def _rank_suspects(
    dataset: Dataset, model: Model, deltas: WeightDeltas, is_eligible: BoolArray
) -> Iterator[int]:
    """Yield the suspects that best represent those without a similar answer (greedy facility location)."""
    coefficients, is_ham = np.array(model.parameters.position_coefficients), dataset.is_ham
    if not len(coefficients) or not (is_ham & is_eligible & ~IS_MANUAL_SOURCE[dataset.label_sources]).any():
        return
    parts = dataset.map_blocks(partial(compute_field_scores, model.get_naive_bayes(SPAM)), deltas, is_ham)
    position = coefficients[0] + coefficients[1:] @ dataset.join(list(parts), is_ham)
    is_suspect, is_answer = find_suspects(dataset, is_ham, position, model.hyperparameters.suspect_position)
    is_suspect &= is_eligible & ((is_suspect & is_eligible).cumsum() <= _MAX_SUSPECT_COUNT)
    is_column = is_suspect | is_answer
    similarity = compute_affinity(dataset, model.counts, is_suspect, is_column) ** 0.5
    coverage = similarity[:, is_answer[is_column]].max(axis=1, initial=0)
    similarity = similarity[:, is_suspect[is_column]]
    while (is_uncovered := coverage**2 < _COVERED_AFFINITY).any():
        best_index = np.where(is_uncovered, np.maximum(similarity, coverage).sum(axis=1), -1).argmax()
        yield int(np.flatnonzero(is_suspect)[best_index])
        coverage = np.maximum(coverage, similarity[best_index])
        coverage[best_index] = 1


def _rank_unlabeled(
    dataset: Dataset, model: Model, deltas: WeightDeltas, is_eligible: BoolArray
) -> Iterator[int]:
    """Yield unlabeled messages by uncertainty times density in tokens that few labeled messages have."""
    mask, hyperparameters = is_eligible & (dataset.labels == UNLABELED), model.hyperparameters
    if not mask.any():
        return
    log_odds = dataset.join(
        [scores.log_odds for scores in dataset.map_blocks(model.predict, deltas, mask)], mask
    )
    ham_count, spam_count = model.get_naive_bayes(SPAM).get_class_counts()
    if ham_count < MIN_HAM_COUNT <= spam_count / 2:
        # Only more ham ends the abstention, even if it is from a list that has an answer.
        yield from np.flatnonzero(mask)[np.argsort(log_odds, kind="stable")].tolist()
        return
    lists, senders = dataset.get_keys(Field.LIST_ID), dataset.get_keys(Field.SENDER_ADDRESS)
    _, groups, sizes = np.unique(np.where(lists > 0, lists, senders), return_inverse=True, return_counts=True)
    is_uncovered = np.bincount(groups, dataset.labels != UNLABELED) == 0

    # The most uncertain score moves toward the class that has fewer labels.
    center = model.parameters.prior_log_odds + np.log((ham_count + 1) / (spam_count + 1))
    uncertainty = np.exp(-np.abs(log_odds - center) / hyperparameters.uncertainty_scale)
    # However high its score, a frequent sender without a label may be a wanted newsletter.
    is_frequent = sizes > hyperparameters.max_sender_message_count
    uncertainty[(log_odds > center) & (is_frequent & is_uncovered)[groups[mask]]] = 1
    # Lists carry spam too, so an answer covers only the messages of its group on the same side.
    is_spam = dataset.labels == SPAM
    is_spam[mask] = log_odds > center
    groups = 2 * groups + is_spam
    answer_counts = np.bincount(
        groups, IS_MANUAL_SOURCE[dataset.label_sources] & (dataset.labels != UNLABELED)
    )
    groups = groups[mask]

    matrix, ids = dataset.build_matrix(mask, MULTINOMIAL_FIELDS[0], MULTINOMIAL_FIELDS[-1])
    frequency = matrix.sum(axis=0)
    columns = np.flatnonzero(frequency > max(1, mask.sum() * _MIN_TOKEN_FRACTION))
    matrix, frequency = matrix[:, columns], frequency[columns]
    label_counts = np.add(*model.counts.get_document_frequencies(ids[columns])).astype(np.float32)
    priority = uncertainty / (matrix.sum(axis=1) + _LENGTH_OFFSET) ** _LENGTH_POWER
    for _ in range(mask.sum()):
        density = 1 + matrix @ ((frequency - 1) / (1 + label_counts) ** _NOVELTY_POWER)
        best_index = (priority * density / (1 + answer_counts[groups]) ** _REPEAT_POWER).argmax()
        yield int(np.flatnonzero(mask)[best_index])
        priority[best_index] = -1
        answer_counts[groups[best_index]] += 1
        label_counts[matrix[[best_index]].indices] += 1
