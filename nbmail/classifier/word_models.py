"""Word models: ways to turn a token's counts into a log likelihood ratio."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from nbmail.classifier import distributions
from nbmail.classifier.binary_problem import compute_log_ratio, subtract_clipped
from nbmail.classifier.settings import ModelSettings
from nbmail.features.fields import Field
from nbmail.util.arrays import FloatArray

_STRETCH_PIVOT = 3.0  # the tuned model stretches log ratios above this, and shrinks those below
_STRETCH_POWER = 0.7  # 0 would leave the ratios unchanged
_ALPHA_SCALE = 1.5  # the tuned model adds this times alpha to each count
# an unknown token dilutes the others, like a weak one
_LENGTH_PER_LOG_RATIO, _UNKNOWN_TOKEN_LENGTH = 0.5, 0.7
_LENGTH_NORM_POWER = 0.78  # between a sum (0), which assumes independent tokens, and a mean (1)


class WordModel(ABC):
    """The likelihood model of the multinomial fields.

    `totals` has each class's sum of counts by field, and `message_counts` has shape (2, 1). All counts are
    weighted, and are term frequencies if `uses_term_frequency`, or else document frequencies.
    """

    uses_term_frequency: ClassVar[bool] = False
    needs_vocabulary: ClassVar[bool] = True
    is_reweighted: ClassVar[bool] = False  # whether boosting and self-training apply
    score_scale: ClassVar[float] = 10.0  # the magnitude of its field scores, relative to the tuned model's

    def __init__(
        self, alpha: float, totals: FloatArray, message_counts: FloatArray, vocabulary_sizes: tuple[int, ...]
    ) -> None:
        self.alpha, self.vocabulary_sizes = alpha, vocabulary_sizes
        self.totals, self.message_counts = totals, message_counts

    @abstractmethod
    def compute_log_ratios(self, field: Field, counts: FloatArray, left_out: FloatArray) -> FloatArray:
        """Return the log ratio of an occurrence of each token of `field`.

        `counts`, of shape (2, token_count), already exclude the `left_out` messages of each class.
        """

    def compute_length_norms(self, effective_lengths: FloatArray) -> FloatArray:
        """Return the divisors of the field sums, with the shape of `effective_lengths`."""
        return np.ones(effective_lengths.shape)

    def _get_field_totals(self, field: Field, left_out: FloatArray) -> FloatArray:
        """Return the totals of `field`, less `left_out` messages of average length.

        Using the average lets all messages of a class share one table of ratios.
        """
        remaining_fraction = 1 - left_out / np.maximum(self.message_counts, 1)
        return np.maximum(self.totals[:, field, None] * remaining_fraction, 1)


class MultinomialWordModel(WordModel):
    """Textbook multinomial naive Bayes over term frequencies."""

    uses_term_frequency = True

    def compute_log_ratios(self, field: Field, counts: FloatArray, left_out: FloatArray) -> FloatArray:
        totals, size = self._get_field_totals(field, left_out), self.vocabulary_sizes[field]
        return compute_log_ratio(distributions.compute_categorical_log_prob(counts, totals, self.alpha, size))


class BernoulliWordModel(WordModel):
    """Bernoulli naive Bayes, in which absent tokens are evidence too."""

    def compute_log_ratios(self, field: Field, counts: FloatArray, left_out: FloatArray) -> FloatArray:
        message_counts = subtract_clipped(self.message_counts, left_out)
        present, _ = distributions.compute_bernoulli_log_probs(counts, message_counts, self.alpha)
        return compute_log_ratio(present)

    def compute_absence_log_ratios(self, counts: FloatArray, left_out: FloatArray) -> FloatArray:
        """Return the log ratio of each token with `counts`, for a `left_out` message that lacks it."""
        message_counts = subtract_clipped(self.message_counts, left_out)
        counts = np.minimum(counts, message_counts)
        _, absent = distributions.compute_bernoulli_log_probs(counts, message_counts, self.alpha)
        return compute_log_ratio(absent)


class TunedWordModel(WordModel):
    """The default: document frequencies, with stretched log ratios and length normalization."""

    needs_vocabulary = False
    is_reweighted = True
    score_scale = 1.0

    def compute_log_ratios(self, field: Field, counts: FloatArray, left_out: FloatArray) -> FloatArray:
        """Compare each class's count with its expected count under independence, both smoothed.

        So a token's absence from a small class, where its expected count is low, is weak evidence.
        """
        totals = self._get_field_totals(field, left_out)
        expected = (counts[0] + counts[1]) * (totals / (totals[0] + totals[1]))
        smoothing = _ALPHA_SCALE * self.alpha
        lift = (counts + smoothing) / (expected + smoothing)
        ratios: FloatArray = np.log(lift[1] / lift[0])
        ratios *= (np.abs(ratios) * (1 / _STRETCH_PIVOT)) ** _STRETCH_POWER
        return ratios

    def compute_length_norms(self, effective_lengths: FloatArray) -> FloatArray:
        return (1 + effective_lengths) ** _LENGTH_NORM_POWER


def compute_effective_lengths(ratios: FloatArray) -> FloatArray:
    """Return how much each token with `ratios` adds to the effective length of its field."""
    lengths: FloatArray = np.abs(ratios)
    lengths *= _LENGTH_PER_LOG_RATIO
    lengths += (ratios == 0) * _UNKNOWN_TOKEN_LENGTH
    return lengths


_WORD_MODELS_BY_NAME: dict[str, type[WordModel]] = {
    "tuned": TunedWordModel,
    "textbook": MultinomialWordModel,
    "bernoulli": BernoulliWordModel,
}


def get_word_model_class(settings: ModelSettings) -> type[WordModel]:
    """Return the word model class that `settings` selects."""
    return _WORD_MODELS_BY_NAME[settings.word_model]


def needs_full_vocabulary(settings: ModelSettings) -> bool:
    """Return whether a fit under `settings` needs the counts of tokens outside its sample."""
    return get_word_model_class(settings).needs_vocabulary or settings.top_words > 0
