"""Stacking of field scores into calibrated log odds, and optional isotonic calibration."""

import numpy as np

from nbmail.classifier.distributions import to_probability
from nbmail.classifier.hyperparameters import Hyperparameters
from nbmail.classifier.naive_bayes import NaiveBayes
from nbmail.features.fields import MULTINOMIAL_FIELDS, SCORED_FIELDS
from nbmail.util.arrays import FloatArray
lazy from nbmail.util.scipy_loader import isotonic_regression, minimize

_MIN_SCORE_DEVIATION = 0.01  # a field whose scores vary less is absent from this user's mail
_MAX_LOG_ODDS = 30.0
_ISOTONIC_BIN_COUNT = 50
_ISOTONIC_PSEUDO_COUNT = 2  # of each class in each bin


def compute_coefficient_prior(
    naive_bayes: NaiveBayes,
    min_class_count: float,
    scores: FloatArray | None,
    hyperparameters: Hyperparameters,
) -> tuple[FloatArray, FloatArray]:
    """Return the mean and covariance of the intercept and the field coefficients.

    The fields are largely redundant, so those whose `scores` vary divide one total between them. The total
    shrinks with `min_class_count`, because with few labels every token appears to be discriminative.
    """
    shares = np.array([field.prior_weight for field in SCORED_FIELDS], float)
    active_share = shares.sum() if scores is None else shares @ (scores.std(axis=1) > _MIN_SCORE_DEVIATION)
    scales = np.where(
        np.arange(len(SCORED_FIELDS)) < len(MULTINOMIAL_FIELDS), 1 / naive_bayes.word_model.score_scale, 1
    )
    shrinkage = (min_class_count + 0.05) / (min_class_count + hyperparameters.prior_half_count)
    total = hyperparameters.prior_coefficient_sum * shrinkage
    mean = np.append(0, total * scales * shares / max(active_share, shares.sum() / 2))
    variance = hyperparameters.prior_coefficient_variance
    return mean, np.diag(np.append(1, variance * scales**2)) + variance * np.outer(mean, mean)


def fit_coefficients(
    scores: FloatArray,
    spam_fractions: FloatArray,
    sample_weight: FloatArray,
    prior: tuple[FloatArray, FloatArray],
) -> FloatArray:
    """Fit a non-negative logistic regression to noisy labels, by maximum a posteriori.

    With log likelihood ratio z and spam fraction r, a label's likelihood is proportional to
    (r exp(z) + 1 - r) / (R exp(z) + 1 - R), where R is the mean of r. A wrong label has a bounded loss.

    Parameters
    ----------
    scores : array of shape (field_count, message_count)
        Leave-one-out field scores.
    spam_fractions, sample_weight : arrays of shape (message_count,)
    prior : tuple of arrays
        The result of `compute_coefficient_prior`.

    Returns
    -------
    coefficients : array of shape (1 + field_count,)
        The intercept, then the field coefficients. They give z, which excludes the prior odds.
    """
    mean, precision = prior[0], np.linalg.inv(prior[1])
    design = np.vstack([np.ones(scores.shape[1]), scores])
    mean_fraction = np.average(spam_fractions, weights=sample_weight)
    # Diagonal preconditioner; about 2% of the messages are near the boundary and contribute curvature.
    scales = (np.diag(precision) + 0.02 * design**2 @ sample_weight) ** -0.5

    def compute_loss(scaled_coefficients: FloatArray) -> tuple[float, FloatArray]:
        coefficients = scaled_coefficients * scales
        ratios = np.exp(np.clip(coefficients @ design, -_MAX_LOG_ODDS, _MAX_LOG_ODDS))
        marginal, conditional = (1 + fraction * (ratios - 1) for fraction in (mean_fraction, spam_fractions))
        residuals = ratios * (mean_fraction / marginal - spam_fractions / conditional)
        prior_gradient = precision @ (coefficients - mean)
        loss = sample_weight @ np.log(marginal / conditional) + prior_gradient @ (coefficients - mean) / 2
        return loss, (design @ (sample_weight * residuals) + prior_gradient) * scales

    bounds = [(None, None)] + [(0, None)] * len(scores)
    result = minimize(compute_loss, mean / scales, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7)
    coefficients: FloatArray = (result.x * scales).round(6)
    return coefficients


def compute_prior_log_odds(
    spam_fractions: FloatArray,
    sample_weight: FloatArray,
    unlabeled_count: int | np.int64,
    hyperparameters: Hyperparameters,
) -> float:
    """Return the prior log odds of spam, which are negative.

    The labels' class ratio says little about new mail, since Junk is emptied and an Inbox is not. So the odds
    start at 1, and fall with each reason to doubt that the fit has seen the ham that resembles spam.
    """
    spam_count, ham_count = sample_weight @ spam_fractions, sample_weight @ (1 - spam_fractions)
    noise_rate = np.average(np.minimum(spam_fractions, 1 - spam_fractions), weights=sample_weight)
    seen_ham_count = ham_count + hyperparameters.unlabeled_ham_weight * unlabeled_count
    scarcity = hyperparameters.scarcity_penalty * np.sqrt(spam_count) / seen_ham_count
    # Pseudo-labels cannot reveal kinds of ham that resemble spam, and the first few labels miss many kinds.
    scarcity += (hyperparameters.scarce_ham_count / ham_count) ** 3
    return -float(np.log1p(scarcity + hyperparameters.noise_penalty * noise_rate))


def fit_isotonic_curve(
    log_ratios: FloatArray, spam_fractions: FloatArray, sample_weight: FloatArray
) -> FloatArray:
    """Return the knots, of shape (2, knot_count), of a non-decreasing correction of `log_ratios`.

    Each quantile bin is shifted by the log odds ratio of its observed to its predicted spam count. Pseudo-
    counts keep the shift near 0 for a bin that is small, or that is pure as predicted.
    """
    is_fitted = sample_weight > 0  # a bin of only zero weights would have no mean
    log_ratios, spam_fractions = log_ratios[is_fitted], spam_fractions[is_fitted]
    sample_weight = sample_weight[is_fitted]
    predicted, observed = (
        to_probability(log_ratios + np.log(fraction / (1 - fraction)))
        for fraction in (np.average(spam_fractions, weights=sample_weight), spam_fractions)
    )
    edges = np.quantile(log_ratios, np.linspace(0, 1, _ISOTONIC_BIN_COUNT + 1)[1:-1])
    _, bins = np.unique(np.searchsorted(edges, log_ratios), return_inverse=True)
    sizes = np.bincount(bins, sample_weight)
    knots, predicted, observed = (
        np.bincount(bins, sample_weight * values) / sizes for values in (log_ratios, predicted, observed)
    )

    def compute_smoothed_log_odds(fractions: FloatArray) -> FloatArray:
        spam_counts = sizes * fractions
        return np.log((spam_counts + _ISOTONIC_PSEUDO_COUNT) / (sizes - spam_counts + _ISOTONIC_PSEUDO_COUNT))

    shifts = compute_smoothed_log_odds(observed) - compute_smoothed_log_odds(predicted)
    return np.array([knots, isotonic_regression(knots + shifts, weights=sizes).x])


def apply_isotonic_curve(log_odds: FloatArray, knots: FloatArray, values: FloatArray) -> FloatArray:
    """Interpolate linearly. Beyond `knots` the slope is 1, so that confident messages keep their order."""
    clipped = np.clip(log_odds, knots[0], knots[-1])
    calibrated: FloatArray = np.interp(clipped, knots, values) + (log_odds - clipped)
    return calibrated
