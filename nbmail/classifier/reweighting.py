"""Training weights for the next iteration: exclusion, boosting and self-training."""

import numpy as np
from numpy.typing import NDArray

from nbmail.classifier.counts import WeightDeltas
from nbmail.classifier.distributions import to_probability
from nbmail.classifier.hyperparameters import Hyperparameters
from nbmail.classifier.labels import SPAM, UNLABELED, LabelArray
from nbmail.util.arrays import BoolArray, FloatArray

_BOOST_SOFTNESS = 1.25  # log odds
_HALF_BOOST_EXCLUSION_MARGIN = 2.5  # a label this far below its exclusion threshold gets half its boost
# A long message changes more counts, so its boost is scaled by (typical / length) ** power.
_TYPICAL_LENGTH, _LENGTH_OFFSET, _LENGTH_POWER = 100, 10, 0.4


def compute_exclusion_margins(
    mislabel_log_odds: FloatArray, is_spam: BoolArray, hyperparameters: Hyperparameters
) -> FloatArray:
    """Return each label's distance below its exclusion threshold. A label with a negative one is not counted.

    Spam labels have the lower threshold, since a wrong one causes false positives.
    """
    thresholds = hyperparameters.spam_exclusion_threshold, hyperparameters.ham_exclusion_threshold
    return np.where(is_spam, *thresholds) - mislabel_log_odds


def compute_boosts(
    margins: FloatArray,
    exclusion_margins: FloatArray,
    lengths: NDArray[np.intp],
    sample_weight: FloatArray,
    hyperparameters: Hyperparameters,
) -> WeightDeltas:
    """Return extra weights for reliable labels with low `margins`, the log odds in favor of the label."""
    boosts = to_probability((hyperparameters.boost_margin - margins) / _BOOST_SOFTNESS)
    boosts *= hyperparameters.max_boost * to_probability(exclusion_margins - _HALF_BOOST_EXCLUSION_MARGIN)
    boosts *= (_TYPICAL_LENGTH / (lengths + _LENGTH_OFFSET)) ** _LENGTH_POWER
    boosts /= max(1, np.average(boosts, weights=sample_weight) / hyperparameters.max_mean_boost)
    return np.rint(boosts).astype(np.int16)


def select_self_training_sample(
    sender_keys: NDArray[np.int64], labels: LabelArray, hyperparameters: Hyperparameters
) -> NDArray[np.intp]:
    """Return the indices of the unlabeled messages to train on.

    `sender_keys` and `labels` are in the order of a content hash. A frequent sender is skipped entirely, so
    that a flood has no influence, unless the address has labels of both classes and so identifies no one.
    """
    _, senders = np.unique(sender_keys, return_inverse=True)
    masks = labels == UNLABELED, labels == SPAM, (labels != UNLABELED) & (labels != SPAM)
    unlabeled_counts, spam_counts, ham_counts = (np.bincount(senders, mask) for mask in masks)
    is_usable = (unlabeled_counts <= hyperparameters.max_sender_message_count) | (
        spam_counts * ham_counts > 0
    )
    size = get_self_training_size(int(min(spam_counts.sum(), ham_counts.sum())), hyperparameters)
    return np.flatnonzero(masks[0] & is_usable[senders])[:size]


def get_self_training_size(min_class_count: int, hyperparameters: Hyperparameters) -> int:
    """Return the maximum sample size. It grows with `min_class_count`, and then shrinks to 0."""
    remaining_fraction = max(0, 1 - min_class_count / hyperparameters.self_training_label_limit)
    max_size = hyperparameters.max_unlabeled_count * remaining_fraction
    return int(min(hyperparameters.unlabeled_per_label * min_class_count, max_size))


def assign_pseudo_labels(
    log_odds: FloatArray, is_abstained: BoolArray, hyperparameters: Hyperparameters
) -> WeightDeltas:
    """Return -1 for confident ham, 1 for confident spam, and 0 for the rest and where the model abstains."""
    is_spam = (log_odds > hyperparameters.pseudo_spam_threshold) & ~is_abstained
    return is_spam.astype(np.int16) - ((log_odds < hyperparameters.pseudo_ham_threshold) & ~is_abstained)
