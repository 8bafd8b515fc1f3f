"""The constants of the trainer, the abstention rules and active learning."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Hyperparameters:
    """The defaults were tuned on corpora; see docs/accuracy.md. Margins and thresholds are log odds."""

    iteration_count: int = 3  # reweighting passes; 0 counts each label once

    # The Gaussian prior of the stacking coefficients
    prior_coefficient_sum: float = 6.0  # mean of the sum of the field coefficients
    prior_coefficient_variance: float = 0.12  # of each field coefficient, and of a scale factor common to all
    prior_half_count: float = 5.0  # size of the smaller class at which the prior mean is halved

    # The prior odds of spam
    scarcity_penalty: float = 17.0  # the ham count that halves them, over the square root of the spam count
    unlabeled_ham_weight: float = 0.4  # of an unlabeled message in that ham count
    scarce_ham_count: float = 10.0  # the ham label count that halves them, however much mail is unlabeled
    noise_penalty: float = 1.0  # the reciprocal of the mean noise rate that halves them

    # Label noise
    base_noise_rate: float = 0.02  # of manual labels, and the prior mean for other sources
    ham_exclusion_threshold: float = -0.5  # a ham label is not counted above these log odds of being wrong
    spam_exclusion_threshold: float = -3.25  # the same for a spam label
    suspect_position: float = 0.42  # from the median ham (0) to the median spam (1)
    unanswered_vote_weight: float = 4.0  # of an unanswered suspect, if nearly all others are answered
    max_duplicate_ratio: float = 0.25  # counted near-duplicates for each distinct ham message

    # Boosting
    max_boost: float = 14.0  # extra weight of a misclassified message of typical length
    max_mean_boost: float = 2.0  # limit of the mean extra weight
    boost_margin: float = 3.5  # margin at which the extra weight is halved

    # Self-training
    max_unlabeled_count: int = 2000
    unlabeled_per_label: float = 60.0  # limit for each label of the smaller class
    self_training_label_limit: int = 300  # size of the smaller class at which self-training has ended
    max_sender_message_count: int = 5  # a sender with more unlabeled messages is left to Review
    pseudo_ham_threshold: float = -2.0
    pseudo_spam_threshold: float = 4.0

    # Abstention
    familiar_sender_fraction: float = 0.06  # of the ham sender domains; a trait with fewer is unfamiliar
    min_unconfounded_log_odds: float = 3.0  # to call a message with an unfamiliar trait spam
    min_spam_overlap: float = 0.2  # fraction of word pairs seen only in spam that makes a near-duplicate
    padding_threshold: float = 1.0  # log odds without the text from which a message is not called ham

    # Active learning
    uncertainty_scale: float = 3.0  # log odds over which a message's uncertainty falls by a factor of e


DEFAULT_HYPERPARAMETERS = Hyperparameters()
