"""The label-noise model: each (source, label) group is a mixture of ham and spam.

This is the mutual contamination model of Scott, Blanchard and Handy (2013). A label's *spam fraction* is the
probability that its message is spam before the content is read.
"""

import numpy as np
from numpy.typing import NDArray

from nbmail.classifier.counts import TokenCounts
from nbmail.classifier.dataset import Dataset
from nbmail.classifier.hyperparameters import Hyperparameters
from nbmail.classifier.labels import (
    IS_MANUAL_SOURCE,
    LABEL_SOURCES,
    SPAM,
    LabelArray,
    LabelSource,
    LabelSourceArray,
)
from nbmail.classifier.similarity import compute_affinity
from nbmail.features.fields import Field
from nbmail.util.arrays import BoolArray, FloatArray

GROUP_COUNT = 2 * len(LABEL_SOURCES)
_CORRECTED_SPAM_GROUP = 2 * LabelSource.CORRECTION.code + 1
_PRIOR_CORRECTION_COUNT = 5  # pseudo-observations at the median of all spam
_PRIOR_LABEL_COUNT = 2  # the strength of `base_noise_rate` as a prior
_MAX_NOISE_RATE = 0.8  # an Inbox can be mostly spam, but a rate of 1 would explain any labels
_MAX_VOTER_COUNT = 300  # of answers, and of unanswered suspects; bounds the cost
_MIN_VOTE_SUM = 0.001  # an affinity below this is chance
_MAX_VOTED_FRACTION = 0.9


def get_groups(labels: LabelArray, label_sources: LabelSourceArray) -> NDArray[np.intp]:
    """Return each label's index into the noise rates."""
    return 2 * label_sources.astype(np.intp) + (labels == SPAM)


def fit_position(
    coefficients: FloatArray, scores: FloatArray, groups: NDArray[np.intp], sample_weight: FloatArray
) -> FloatArray:
    """Rescale `coefficients`, intercept first, so that the median ham scores 0 and the median spam 1.

    Spam that reaches an Inbox scores lower than spam in Junk. The user's corrections are a sample of it, so
    their median replaces that of all spam, down to half of the distance to the median ham.
    """
    totals, is_spam = coefficients[1:] @ scores, groups % 2 == 1
    ham_median = _find_clean_median(totals[~is_spam], sample_weight[~is_spam], np.median(totals[is_spam]))
    spam_median = -_find_clean_median(-totals[is_spam], sample_weight[is_spam], -ham_median)
    corrections = np.append(totals[groups == _CORRECTED_SPAM_GROUP], [spam_median] * _PRIOR_CORRECTION_COUNT)
    spam_median = np.clip(np.median(corrections), (ham_median + spam_median) / 2, spam_median)
    rescaled: FloatArray = np.append(-ham_median, coefficients[1:]) / max(spam_median - ham_median, 1e-9)
    return rescaled


def _find_clean_median(totals: FloatArray, sample_weight: FloatArray, higher_class_median: float) -> float:
    """Return the median of the correctly labeled `totals`, in a class whose wrong labels score higher."""
    noise_rate = min(2 * np.average(totals > higher_class_median, weights=sample_weight), _MAX_NOISE_RATE)
    return float(np.quantile(totals, (1 - noise_rate) / 2, weights=sample_weight, method="inverted_cdf"))


def estimate_noise_rates(
    position: FloatArray,
    groups: NDArray[np.intp],
    is_known_wrong: BoolArray,
    sample_weight: FloatArray,
    hyperparameters: Hyperparameters,
) -> FloatArray:
    """Return the fraction of wrong labels in each group, of shape (GROUP_COUNT,).

    Following Elkan and Noto (2008), the messages whose `position` lies beyond a class's median are taken to
    be of that class. Opposite labels among them are wrong, and are half of the group's wrong labels.
    `is_known_wrong` gives a lower bound, because an underestimate flattens the fitted coefficients.
    """
    base_rate = hyperparameters.base_noise_rate
    sizes = np.bincount(groups, sample_weight, GROUP_COUNT)
    is_outlier = np.where(groups % 2, position < 0, position > 1)
    wrong_counts = 2 * np.bincount(groups, sample_weight * is_outlier, GROUP_COUNT)
    wrong_counts = np.maximum(wrong_counts, np.bincount(groups, sample_weight * is_known_wrong, GROUP_COUNT))
    rates = (wrong_counts + base_rate * _PRIOR_LABEL_COUNT) / (sizes + _PRIOR_LABEL_COUNT)
    # Users label the messages that the filter gets wrong, so an outlier is no evidence against a manual
    # label. The rate is scaled so that the larger class's errors cannot outnumber the smaller class.
    class_sizes = sizes.reshape(-1, 2).sum(axis=0)
    manual_rates = np.tile(base_rate * class_sizes.min() / class_sizes, len(LABEL_SOURCES))
    return np.where(np.repeat(IS_MANUAL_SOURCE, 2), manual_rates, np.minimum(rates, _MAX_NOISE_RATE))


def get_spam_fractions(noise_rates: FloatArray, groups: NDArray[np.intp]) -> FloatArray:
    """Return the spam fraction of each label in `groups`."""
    return np.where(groups % 2, 1 - noise_rates[groups], noise_rates[groups])


def compute_mislabel_log_odds(
    log_ratios: FloatArray, spam_fractions: FloatArray, labels: LabelArray, label_sources: LabelSourceArray
) -> FloatArray:
    """Return the posterior log odds that each label is wrong; -inf for a manual label.

    `log_ratios` are the messages' leave-one-out log likelihood ratios of spam to ham.
    """
    posterior = log_ratios + np.log(spam_fractions / (1 - spam_fractions))
    return np.where(IS_MANUAL_SOURCE[label_sources], -np.inf, np.where(labels == SPAM, -posterior, posterior))


def find_suspects(
    dataset: Dataset, mask: BoolArray, position: FloatArray, threshold: float
) -> tuple[BoolArray, BoolArray]:
    """Return the non-manual ham in `mask` whose `position` exceeds `threshold`, and the user's answers."""
    is_suspect, is_manual = dataset.is_ham & mask, IS_MANUAL_SOURCE[dataset.label_sources]
    is_suspect[mask] &= position > threshold
    is_correction = get_groups(dataset.labels, dataset.label_sources) == _CORRECTED_SPAM_GROUP
    is_answer = is_correction | (is_suspect & is_manual)
    return is_suspect & ~is_manual, is_answer & (is_answer.cumsum() <= _MAX_VOTER_COUNT)


def propagate_answers(
    dataset: Dataset,
    counts: TokenCounts,
    mask: BoolArray,
    position: FloatArray,
    hyperparameters: Hyperparameters,
) -> FloatArray:
    """Return a lower bound on each message's spam fraction, from answers about similar suspects.

    Votes are weighted by affinity. Corrections vote for spam; confirmations and unanswered suspects vote
    for ham, because users correct spam unasked but do not confirm newsletters. Only a majority counts,
    and none overrules a sender who has several labels that are all ham.
    """
    is_suspect, is_answer = find_suspects(dataset, mask, position, hyperparameters.suspect_position)
    fractions = np.zeros(len(is_suspect))
    if is_suspect.any() and (is_answer & (dataset.labels == SPAM)).any():
        is_peer = is_suspect & (is_suspect.cumsum() <= _MAX_VOTER_COUNT)
        is_voter = is_answer | is_peer
        # The larger the fraction of suspects that were answered, the likelier that the user kept the rest.
        answered_fraction = is_answer.sum() / is_voter.sum()
        votes = np.where(is_peer, hyperparameters.unanswered_vote_weight * answered_fraction**2, 1)[is_voter]
        affinity = compute_affinity(dataset, counts, is_suspect, is_voter) * votes
        spam_share = affinity @ (dataset.labels[is_voter] == SPAM) / (affinity.sum(axis=1) + _MIN_VOTE_SUM)
        fractions[is_suspect] = _MAX_VOTED_FRACTION * np.maximum(2 * spam_share - 1, 0)
        _, senders = np.unique(dataset.get_keys(Field.SENDER_ADDRESS), return_inverse=True)
        label_counts = np.bincount(senders, dataset.labels >= 0)
        fractions[((label_counts > 1) & (np.bincount(senders, dataset.labels == SPAM) == 0))[senders]] = 0
    return fractions
