"""Estimates of recall and false positives from leave-one-out scores.

Every message counts by its posterior probability of being spam. Review selects hard messages, so the labeled
ones alone would understate recall, and the unlabeled ones alone would overstate it.
"""

from typing import NamedTuple

import numpy as np

from nbmail.classifier.distributions import to_probability
from nbmail.classifier.labels import SPAM, UNLABELED, LabelArray, LabelSourceArray
from nbmail.classifier.parameters import ModelParameters
from nbmail.util.arrays import BoolArray, FloatArray

_EM_ITERATION_COUNT, _MAX_EM_SAMPLE_SIZE = 20, 10_000
_Z_SCORE = 1.96  # of a 95% interval
_MAX_EFFECTIVE_SPAM_LABEL_COUNT = 200  # beyond this, the model's bias exceeds the sampling error


class PerformanceEstimate(NamedTuple):
    """The expected result of one spam threshold."""

    recall: float
    recall_interval: tuple[float, float]  # 95%
    false_positive_rate: float
    false_positive_interval: tuple[float, float]  # 95%
    false_positive_count: float  # among the messages that the estimate used
    ham_label_count: int  # the sample size of `false_positive_interval`


def compute_spam_posteriors(
    parameters: ModelParameters, log_odds: FloatArray, labels: LabelArray, label_sources: LabelSourceArray
) -> FloatArray:
    """Return the probability that each message is spam, given its leave-one-out `log_odds` and its label."""
    mislabel_log_odds = parameters.compute_mislabel_log_odds(log_odds, labels, label_sources)
    log_ratios = log_odds - parameters.prior_log_odds
    # The prior odds of the unlabeled messages, by EM (Saerens, Latinne and Decaestecker, 2002).
    sample, prior_log_odds = log_ratios[labels == UNLABELED], 0.0
    sample = sample[:: 1 + len(sample) // _MAX_EM_SAMPLE_SIZE]
    for _ in range(_EM_ITERATION_COUNT):
        spam_count = to_probability(sample + prior_log_odds).sum()
        prior_log_odds = np.log((spam_count + 1) / (len(sample) - spam_count + 1))
    labeled_log_odds = np.where(labels == SPAM, -mislabel_log_odds, mislabel_log_odds)
    return to_probability(np.where(labels == UNLABELED, log_ratios + prior_log_odds, labeled_log_odds))


def compute_performance(
    posteriors: FloatArray, is_flagged: BoolArray, ham_label_count: int, spam_label_count: int
) -> PerformanceEstimate:
    """Estimate the performance of a policy that calls the messages in `is_flagged` spam.

    The positive `ham_label_count` and `spam_label_count` are the sample sizes of the intervals, because an
    unlabeled message cannot show that the model is wrong.
    """
    spam_count, false_positive_count = float(posteriors.sum()), float((1 - posteriors) @ is_flagged)
    recall = float(posteriors @ is_flagged) / spam_count
    false_positive_rate = false_positive_count / max(len(posteriors) - spam_count, 1)
    return PerformanceEstimate(
        recall,
        _compute_wilson_interval(recall, min(spam_label_count, _MAX_EFFECTIVE_SPAM_LABEL_COUNT)),
        false_positive_rate,
        _compute_wilson_interval(false_positive_rate, ham_label_count),
        false_positive_count,
        ham_label_count,
    )


def _compute_wilson_interval(rate: float, sample_size: int) -> tuple[float, float]:
    shrinkage = _Z_SCORE**2 / sample_size
    center = (rate + shrinkage / 2) / (1 + shrinkage)
    radius = (shrinkage * (rate * (1 - rate) + shrinkage / 4)) ** 0.5 / (1 + shrinkage)
    return max(center - radius, 0), min(center + radius, 1)
