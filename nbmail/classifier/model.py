"""`Model`: calibrated predictions from token counts and fitted parameters."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nbmail.classifier import calibration, distributions
from nbmail.classifier.abstention import MIN_HAM_COUNT, MIN_SPAM_COUNT, AbstainReason, compute_abstain_reasons
from nbmail.classifier.binary_problem import NO_LEAVE_ONE_OUT, get_leave_one_out_counts
from nbmail.classifier.calibration import compute_coefficient_prior
from nbmail.classifier.counts import TokenCounts, WeightDeltas
from nbmail.classifier.hyperparameters import DEFAULT_HYPERPARAMETERS, Hyperparameters
from nbmail.classifier.labels import HAM, SPAM, UNLABELED, LabelArray
from nbmail.classifier.naive_bayes import NaiveBayes, compute_field_scores, compute_token_scores
from nbmail.classifier.parameters import ModelParameters, VocabularyStats
from nbmail.classifier.settings import ModelSettings
from nbmail.features.fields import CONTENT_FIELDS, VOCABULARY_FIELDS, find_field_bounds
from nbmail.features.matrix import FIELD_SHIFT, FeatureMatrix, TokenIds
from nbmail.util.arrays import BoolArray, FloatArray


class Predictions(NamedTuple):
    """Model outputs, each of shape (message_count,)."""

    log_odds: FloatArray
    abstain_reasons: NDArray[np.int8]  # `AbstainReason` values
    content_log_odds: FloatArray  # the contribution of the content fields
    header_log_odds: FloatArray  # the contribution of all other fields

    @property
    def is_abstained(self) -> BoolArray:
        """Whether each message has an abstain reason."""
        return self.abstain_reasons.astype(bool)


class Model:
    """Naive Bayes field scores, combined by fitted coefficients.

    `parameters` may be None, or older than `counts` and `settings`.
    """

    def __init__(
        self,
        counts: TokenCounts,
        weighted_count_delta: TokenCounts,
        parameters: ModelParameters | None,
        settings: ModelSettings,
        muted_token_ids: TokenIds,
        hyperparameters: Hyperparameters = DEFAULT_HYPERPARAMETERS,
    ) -> None:
        self.counts = counts
        self.weighted_count_delta = weighted_count_delta
        self.settings = settings
        self.hyperparameters = hyperparameters
        self.parameters = parameters or ModelParameters(settings.word_model)
        if self.parameters.word_model != settings.word_model:
            # These do not depend on the word model, so verdicts continue until the next fit.
            self.parameters = ModelParameters(
                settings.word_model,
                near_duplicate_count=self.parameters.near_duplicate_count,
                familiarity=self.parameters.familiarity,
                banner_token_ids=self.parameters.banner_token_ids,
            )
        self._banner_token_ids = np.array(self.parameters.banner_token_ids, np.uint64)
        self.muted_token_ids: TokenIds = np.union1d(muted_token_ids, self._banner_token_ids)
        self._naive_bayes = NaiveBayes(
            counts, weighted_count_delta, settings, self.muted_token_ids, self.parameters.vocabulary
        )

    def predict(
        self,
        features: FeatureMatrix,
        labels: LabelArray | None = None,
        weight_deltas: WeightDeltas | None = None,
    ) -> Predictions:
        """Score `features`. Rows counted with `labels` and `weight_deltas` get leave-one-out scores."""
        labels, weight_deltas = _fill_defaults(features, labels, weight_deltas)
        intercept, field_coefficients = self._get_coefficients(SPAM)
        scores = compute_field_scores(self._naive_bayes, features, labels, weight_deltas)
        field_log_odds = scores * field_coefficients[:, None]
        content_log_odds = field_log_odds[list(CONTENT_FIELDS)].sum(axis=0)
        total_log_odds = field_log_odds.sum(axis=0)
        log_odds = self._apply_isotonic_curve(intercept + total_log_odds)
        if self.has_too_few_labels() or self.parameters.familiarity is None:
            abstain_reasons = np.full(features.row_count, AbstainReason.TOO_FEW_LABELS, np.int8)
        elif self.has_too_few_labels(self.parameters.near_duplicate_count):
            abstain_reasons = np.full(features.row_count, AbstainReason.HOMOGENEOUS_HAM, np.int8)
        else:
            abstain_reasons = compute_abstain_reasons(
                self._naive_bayes,
                dict(self.parameters.familiarity),
                features,
                get_leave_one_out_counts(labels, weight_deltas, SPAM),
                log_odds,
                field_log_odds,
                self.hyperparameters,
            )
        return Predictions(log_odds, abstain_reasons, content_log_odds, total_log_odds - content_log_odds)

    def compute_contributions(
        self,
        features: FeatureMatrix,
        labels: LabelArray | None = None,
        weight_deltas: WeightDeltas | None = None,
    ) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Decompose `predict` into intercepts by row, contributions by entry and isotonic terms by row."""
        labels, weight_deltas = _fill_defaults(features, labels, weight_deltas)
        intercepts, contributions = self._compute_entry_contributions(SPAM, features, labels, weight_deltas)
        unadjusted = intercepts + np.bincount(features.row_indices, contributions, features.row_count)
        return intercepts, contributions, self._apply_isotonic_curve(unadjusted) - unadjusted

    def _compute_entry_contributions(
        self, positive_class: int, features: FeatureMatrix, labels: LabelArray, weight_deltas: WeightDeltas
    ) -> tuple[FloatArray, FloatArray]:
        intercept, field_coefficients = self._get_coefficients(positive_class)
        naive_bayes = self.get_naive_bayes(positive_class)
        absence_scores, scores = compute_token_scores(naive_bayes, features, labels, weight_deltas)
        fields = (features.token_ids >> FIELD_SHIFT).astype(np.intp)
        # The entries of unscored fields have a score of 0, so any coefficient serves.
        coefficients = field_coefficients.take(fields, mode="clip").repeat(features.column_lengths)
        return intercept + field_coefficients @ absence_scores, scores * coefficients

    def predict_categories(
        self, features: FeatureMatrix, labels: LabelArray | None = None
    ) -> tuple[LabelArray, FloatArray]:
        """Return each row's most probable ham class (HAM or a category), and its probability given ham."""
        labels, zero_deltas = _fill_defaults(features, labels)
        categories = np.array(self.get_ham_classes() or [HAM], np.int16)
        probabilities = np.full((len(categories), features.row_count), np.finfo(float).tiny)
        for row, category in zip(probabilities, categories.tolist(), strict=True):
            intercept, field_coefficients = self._get_coefficients(category)
            scores = compute_field_scores(self.get_naive_bayes(category), features, labels, zero_deltas)
            row += distributions.to_probability(intercept + field_coefficients @ scores)
        return categories[probabilities.argmax(axis=0)], probabilities.max(axis=0) / probabilities.sum(axis=0)

    def compute_category_contributions(
        self, features: FeatureMatrix, labels: LabelArray, categories: LabelArray
    ) -> FloatArray:
        """Return each entry's contribution to its row's class in `categories`, against other ham classes."""
        contributions, zero_deltas = np.zeros(len(features.row_indices)), np.zeros_like(labels)
        for category in np.unique(categories).tolist():
            _, scores = self._compute_entry_contributions(category, features, labels, zero_deltas)
            contributions += scores * (categories == category)[features.row_indices]
        return contributions

    def get_ham_classes(self) -> list[int]:
        """Return the ids of the classes other than SPAM that have labels."""
        return [label for label in np.flatnonzero(self.counts.get_class_counts()).tolist() if label != SPAM]

    def compute_token_log_ratios(self, token_ids: TokenIds) -> FloatArray:
        """Return the log ratios of `token_ids`, before weighting and length normalization.

        A token that the user muted keeps its ratio. A banner's token has 0.
        """
        log_ratios, order = np.zeros(len(token_ids)), np.argsort(token_ids, kind="stable")
        for field, columns, counts in self._naive_bayes.iter_field_counts(token_ids[order]):
            counts = counts._replace(is_unmuted=~np.isin(counts.token_ids, self._banner_token_ids))
            log_ratios[order[columns]] = self._naive_bayes.compute_log_ratios(field, counts, NO_LEAVE_ONE_OUT)
        return log_ratios

    def rank_tokens(self, order: str, count: int) -> TokenIds:
        """Return the top `count` words and addresses by `order`: "spam", "ham" or "information"."""
        bounds = find_field_bounds(self.counts.token_ids)
        token_ids = np.concatenate(
            [self.counts.token_ids[bounds[field] : bounds[field + 1]] for field in VOCABULARY_FIELDS]
        )
        if order == "information":
            rank_keys = np.zeros(len(token_ids))
            for _, columns, token_counts in self._naive_bayes.iter_field_counts(token_ids):
                rank_keys[columns] = self._naive_bayes.compute_information_gain(token_counts)
        else:
            rank_keys = self.compute_token_log_ratios(token_ids) * (1 if order == "spam" else -1)
        return token_ids[np.argsort(-rank_keys, kind="stable")[:count]]

    def get_naive_bayes(self, positive_class: int) -> NaiveBayes:
        """Return the naive Bayes model of `positive_class` against the other ham classes."""
        if positive_class == SPAM:
            return self._naive_bayes
        # The settings and weight deltas apply only to spam against ham.
        no_delta, vocabulary = TokenCounts.create_empty(), VocabularyStats()
        return NaiveBayes(
            self.counts, no_delta, ModelSettings(), self.muted_token_ids, vocabulary, positive_class
        )

    def _get_coefficients(self, positive_class: int) -> tuple[float, FloatArray]:
        """Return the intercept and field coefficients of `positive_class`, or their prior mean."""
        if fitted := self.parameters.get_coefficients(positive_class):
            return fitted[0], np.array(fitted[1:])
        naive_bayes = self.get_naive_bayes(positive_class)
        class_counts = naive_bayes.get_class_counts()
        mean, _ = compute_coefficient_prior(naive_bayes, class_counts.min(), None, self.hyperparameters)
        log_class_ratio = float(np.log((class_counts[1] + 1) / (class_counts[0] + 1)))
        return 0.0 if positive_class == SPAM else log_class_ratio, mean[1:]

    def _apply_isotonic_curve(self, log_odds: FloatArray) -> FloatArray:
        curve = self.parameters.isotonic_curve
        if curve and self.settings.calibration == "isotonic":
            return calibration.apply_isotonic_curve(log_odds, *np.array(curve))
        return log_odds

    def has_too_few_labels(self, near_duplicate_count: int = 0) -> bool:
        """Return whether spam, or ham less `near_duplicate_count`, has too few labels for a verdict."""
        class_counts = self.counts.get_class_counts()
        ham_count = class_counts.sum() - class_counts[SPAM] - near_duplicate_count
        return bool(ham_count < MIN_HAM_COUNT or class_counts[SPAM] < MIN_SPAM_COUNT)


def _fill_defaults(
    features: FeatureMatrix, labels: LabelArray | None, weight_deltas: WeightDeltas | None = None
) -> tuple[LabelArray, WeightDeltas]:
    labels = np.full(features.row_count, UNLABELED, np.int16) if labels is None else labels
    return labels, np.zeros_like(labels) if weight_deltas is None else weight_deltas
