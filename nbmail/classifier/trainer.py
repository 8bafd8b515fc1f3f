"""The training loop: score each message leave-one-out, fit the coefficients, reweight the messages."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from operator import neg
from typing import NamedTuple

import numpy as np

from nbmail.classifier import abstention, banners, calibration, label_noise, reweighting
from nbmail.classifier.counts import TokenCounts, WeightDeltas
from nbmail.classifier.dataset import Dataset
from nbmail.classifier.hyperparameters import DEFAULT_HYPERPARAMETERS, Hyperparameters
from nbmail.classifier.labels import SPAM, UNLABELED, LabeledBlock
from nbmail.classifier.model import Model
from nbmail.classifier.naive_bayes import compute_field_scores, compute_vocabulary_stats
from nbmail.classifier.parameters import ModelParameters
from nbmail.classifier.settings import ModelSettings
from nbmail.classifier.similarity import find_surplus_duplicates
from nbmail.features.fields import Field
from nbmail.features.matrix import TokenIds
from nbmail.util.arrays import BoolArray, FloatArray


class FitResult(NamedTuple):
    """The fitted parameters, the weight deltas, and their effect on the counts."""

    parameters: ModelParameters
    weight_deltas: list[WeightDeltas]  # for each block
    weighted_count_delta: TokenCounts


def fit_parameters(
    blocks: Sequence[LabeledBlock],
    counts: TokenCounts,
    settings: ModelSettings,
    muted_token_ids: TokenIds,
    check_cancelled: Callable[[], None],
    sample_weights: Sequence[FloatArray] = (),
    hyperparameters: Hyperparameters = DEFAULT_HYPERPARAMETERS,
) -> FitResult:
    """Fit the parameters to `blocks`, whose unlabeled rows are the sample for self-training.

    If `blocks` has a sample of the labels, `sample_weights` gives the number of labels that each row
    represents. Unless `needs_full_vocabulary(settings)`, `counts` needs only the tokens of `blocks`.
    """
    if not blocks:
        no_delta = TokenCounts.create_empty()
        vocabulary = compute_vocabulary_stats(counts, no_delta, settings, muted_token_ids, check_cancelled)
        return FitResult(ModelParameters(settings.word_model, vocabulary), [], no_delta)
    dataset = Dataset(blocks, sample_weights, check_cancelled)
    # Pseudo-labels add counts for tokens that no labeled message has.
    unlabeled_counts = dataset.map_blocks(
        TokenCounts.from_features, np.ones_like(dataset.labels), dataset.labels == UNLABELED
    )
    counts = TokenCounts.sum([counts, *(part.create_zeros_like() for part in unlabeled_counts)])
    banner_token_ids = banners.find_banner_tokens(dataset, counts)
    parameters = ModelParameters(settings.word_model, banner_token_ids=banner_token_ids)
    trainer = _Trainer(
        dataset,
        Model(counts, TokenCounts.create_empty(), parameters, settings, muted_token_ids, hyperparameters),
    )
    if dataset.is_ham.any() and (dataset.labels == SPAM).any():
        trainer.fit_spam_class()
    coefficients = tuple(map(trainer.fit_class_coefficients, range(len(counts.get_class_counts()))))
    return FitResult(
        trainer.model.parameters._replace(coefficients=coefficients),
        dataset.split(trainer.deltas),
        trainer.model.weighted_count_delta,
    )


def train_model(
    blocks: Sequence[LabeledBlock],
    settings: ModelSettings,
    muted_token_ids: TokenIds,
    check_cancelled: Callable[[], None],
) -> Model:
    """Count and fit the labeled rows of `blocks`, and return the resulting model."""
    blocks = [block.take_rows(np.flatnonzero(block.labels != UNLABELED)) for block in blocks]
    counts = TokenCounts.sum(TokenCounts.from_features(block.features, block.labels) for block in blocks)
    result = fit_parameters(blocks, counts, settings, muted_token_ids, check_cancelled)
    return Model(counts, result.weighted_count_delta, result.parameters, settings, muted_token_ids)


class _Trainer:
    """Holds `deltas`, the current weight deltas of `dataset`, and `model`, whose counts include them."""

    def __init__(self, dataset: Dataset, model: Model) -> None:
        self.dataset, self.model, self.deltas = dataset, model, np.zeros_like(dataset.labels)
        self._apply_deltas(self.deltas)

    def fit_spam_class(self) -> None:
        """Run the training loop, which updates `model` and `deltas`."""
        dataset, hyperparameters = self.dataset, self.model.hyperparameters
        # A message's duplicates stay in the counts when it is left out, and would make ham look predictable.
        is_duplicate, is_surplus = find_surplus_duplicates(
            dataset, dataset.is_ham, hyperparameters.max_duplicate_ratio
        )
        # Leave-one-out needs a second counted ham. Without one the model abstains, but should still rank.
        is_surplus &= (dataset.is_ham & ~is_surplus).sum() > 1
        mask, deltas = dataset.labels != UNLABELED, -is_surplus.astype(np.int16)
        labels, label_sources = dataset.labels[mask], dataset.label_sources[mask]
        is_spam, groups = labels == SPAM, label_noise.get_groups(labels, label_sources)
        # Surplus duplicates are not fitted. They count as noise, because a campaign in the Inbox is one.
        sample_weight, fit_weight = dataset.sample_weight[mask], (dataset.sample_weight * ~is_surplus)[mask]

        for iteration in range(hyperparameters.iteration_count + 1):
            # 1. Score each labeled message without its own counts.
            if iteration == 0 or (deltas != self.deltas).any():
                self._apply_deltas(deltas)
                scores = self._compute_scores(SPAM, deltas, mask)
            naive_bayes = self.model.get_naive_bayes(SPAM)
            class_counts = np.bincount(is_spam, sample_weight * (deltas[mask] >= 0))
            prior = calibration.compute_coefficient_prior(
                naive_bayes, class_counts.min(), scores, hyperparameters
            )

            # 2. Estimate the noise with the prior coefficients, which wrong labels cannot have distorted.
            position_coefficients = label_noise.fit_position(prior[0], scores, groups, sample_weight)
            position = position_coefficients[0] + position_coefficients[1:] @ scores
            is_excluded_spam = is_spam & (deltas[mask] < 0)
            noise_rates = label_noise.estimate_noise_rates(
                position, groups, is_excluded_spam, sample_weight, hyperparameters
            )
            if iteration == 0:
                voted_fractions = label_noise.propagate_answers(
                    dataset, self.model.counts, mask, position, hyperparameters
                )[mask]
            fractions = np.maximum(label_noise.get_spam_fractions(noise_rates, groups), voted_fractions)

            # 3. Fit the coefficients.
            coefficients = calibration.fit_coefficients(scores, fractions, fit_weight, prior)
            log_ratios = coefficients[0] + coefficients[1:] @ scores
            prior_log_odds = calibration.compute_prior_log_odds(
                fractions, fit_weight, (~mask).sum(), hyperparameters
            )
            coefficients[0] += prior_log_odds
            self.model.parameters = self.model.parameters._replace(
                coefficients=((), tuple(coefficients.tolist())),
                prior_log_odds=prior_log_odds,
                position_coefficients=tuple(position_coefficients.tolist()),
                noise_rates=tuple(noise_rates.tolist()),
                near_duplicate_count=int(dataset.sample_weight @ is_duplicate),
                familiarity=abstention.compute_familiarity(
                    dataset, dataset.is_ham & (deltas >= 0), hyperparameters
                ),
            )
            if iteration == hyperparameters.iteration_count:
                break

            # 4. Reweight. Boosting comes last: a boosted message is no longer hard, so it would oscillate.
            mislabel_log_odds = label_noise.compute_mislabel_log_odds(
                log_ratios, fractions, labels, label_sources
            )
            exclusion_margins = reweighting.compute_exclusion_margins(
                mislabel_log_odds, is_spam, hyperparameters
            )
            deltas = self._compute_pseudo_labels(~mask)
            if iteration == hyperparameters.iteration_count - 1 and naive_bayes.word_model.is_reweighted:
                margins = np.where(is_spam, log_ratios, -log_ratios)
                lengths = dataset.count_tokens(Field.BODY)[mask]
                deltas[mask] = reweighting.compute_boosts(
                    margins, exclusion_margins, lengths, fit_weight, hyperparameters
                )
            deltas[np.flatnonzero(mask)[exclusion_margins < 0]] = -1
            deltas[is_surplus] = -1

        if self.model.settings.calibration == "isotonic":
            curve = calibration.fit_isotonic_curve(log_ratios, fractions, fit_weight) + prior_log_odds
            self.model.parameters = self.model.parameters._replace(
                isotonic_curve=tuple(map(tuple, curve.tolist()))
            )

    def fit_class_coefficients(self, label: int) -> tuple[float, ...]:
        """Return the coefficients of the class `label`. A ham class is fitted against the other ham."""
        if label == SPAM:
            return self.model.parameters.get_coefficients(SPAM)
        mask, hyperparameters = self.dataset.is_ham, self.model.hyperparameters
        is_positive, sample_weight = self.dataset.labels[mask] == label, self.dataset.sample_weight[mask]
        if is_positive.all() or not is_positive.any():
            return ()
        class_counts = np.bincount(is_positive, sample_weight)
        noise_rates = hyperparameters.base_noise_rate * class_counts.min() / class_counts
        scores = self._compute_scores(label, np.zeros_like(self.deltas), mask)
        prior = calibration.compute_coefficient_prior(
            self.model.get_naive_bayes(label), class_counts.min(), scores, hyperparameters
        )
        fractions = np.where(is_positive, 1 - noise_rates[1], noise_rates[0])
        coefficients = calibration.fit_coefficients(scores, fractions, sample_weight, prior)
        coefficients[0] += np.log(class_counts[1] / class_counts[0])
        return tuple(coefficients.tolist())

    def _compute_scores(self, positive_class: int, deltas: WeightDeltas, mask: BoolArray) -> FloatArray:
        """Return the leave-one-out scores for `positive_class`, of shape (field_count, mask.sum())."""
        score_block = partial(compute_field_scores, self.model.get_naive_bayes(positive_class))
        return self.dataset.join(list(self.dataset.map_blocks(score_block, deltas, mask)), mask)

    def _compute_pseudo_labels(self, mask: BoolArray) -> WeightDeltas:
        """Return new deltas for the unlabeled messages in `mask`, and 0 for all others."""
        deltas = np.zeros_like(self.deltas)
        if mask.any():
            parts = [
                reweighting.assign_pseudo_labels(part.log_odds, part.is_abstained, self.model.hyperparameters)
                for part in self.dataset.map_blocks(self.model.predict, self.deltas, mask)
            ]
            deltas[mask] = self.dataset.join(parts, mask)
        return deltas

    def _apply_deltas(self, deltas: WeightDeltas) -> None:
        """Replace `model` by one whose counts include `deltas`. Only changed messages are read."""
        model, dataset, is_changed = self.model, self.dataset, deltas != self.deltas
        removed = dataset.map_blocks(TokenCounts.from_features, self.deltas, is_changed & (self.deltas != 0))
        added = dataset.map_blocks(TokenCounts.from_features, deltas, is_changed & (deltas != 0))
        count_delta = TokenCounts.sum(chain([model.weighted_count_delta], map(neg, removed), added))
        vocabulary = compute_vocabulary_stats(
            model.counts, count_delta, model.settings, model.muted_token_ids, dataset.check_cancelled
        )
        parameters = model.parameters._replace(vocabulary=vocabulary)
        self.model = Model(
            model.counts,
            count_delta,
            parameters,
            model.settings,
            model.muted_token_ids,
            model.hyperparameters,
        )
        self.deltas = deltas
