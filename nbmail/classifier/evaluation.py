"""Cross-validation of the model on the user's labels."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, repeat

import numpy as np
from numpy.typing import NDArray

from nbmail.classifier.labels import SPAM, LabeledBlock
from nbmail.classifier.metrics import Metrics, compute_metrics
from nbmail.classifier.model import Predictions
from nbmail.classifier.settings import WORD_MODEL_NAMES, ModelSettings
from nbmail.classifier.trainer import train_model
from nbmail.errors import UserError
from nbmail.features.matrix import TokenIds
from nbmail.util.arrays import BoolArray, FloatArray

ProgressCallback = Callable[[int, int], None]  # (done, total); raises to cancel
_StepCallbacks = Iterator[Callable[[], None]]  # for each fit: reports its progress, and raises to cancel

FOLD_COUNT = 5
MIN_EVALUATION_LABELS_PER_CLASS = 25
ALPHA_GRID = (0.01, 0.2, 1.0)
_LEARNING_CURVE_POINT_COUNT = 6


@dataclass(frozen=True)
class CrossValidationResult:
    """Out-of-fold predictions. Each array has one element for each evaluated message."""

    is_spam: BoolArray
    log_odds: FloatArray
    abstain_reasons: NDArray[np.int8]
    content_log_odds: FloatArray  # these two sum to `log_odds`, so the decision boundary
    header_log_odds: FloatArray  # for threshold `t` is the line `content + header = t`
    learning_curve: list[tuple[int, Metrics]]  # (training size, metrics)


class FoldedSample:
    """The rows of `blocks`, all labeled, assigned to folds by content hash independently of their order.

    Rows outside `is_evaluated` are trained on as usual, but not evaluated. Raises UserError if a class has
    too few labels.
    """

    def __init__(
        self, blocks: Sequence[LabeledBlock], is_evaluated: BoolArray, muted_token_ids: TokenIds
    ) -> None:
        self._blocks, self.is_evaluated, self._muted_token_ids = blocks, is_evaluated, muted_token_ids
        self.is_spam = np.hstack([np.zeros(0, bool), *(block.labels == SPAM for block in blocks)])
        class_counts = np.bincount(self.is_spam, minlength=2)
        if any(missing_counts := np.maximum(MIN_EVALUATION_LABELS_PER_CLASS - class_counts, 0).tolist()):
            raise UserError(
                "Too few labels to measure the filter: label {ham} more as not spam and {spam} more as spam.",
                ham=missing_counts[0],
                spam=missing_counts[1],
            )
        row_hashes = np.hstack([block.features.compute_row_hashes() for block in blocks])
        ranks = np.empty(len(row_hashes), np.intp)  # within the row's class
        ranks[np.lexsort((row_hashes, self.is_spam))] = np.hstack([np.arange(size) for size in class_counts])
        self.folds = ranks % FOLD_COUNT
        # Every prefix of this order is a stratified sample.
        self.order = np.lexsort((self.is_spam, ranks / class_counts[self.is_spam.astype(np.intp)]))

    def cross_validate(self, settings: ModelSettings, steps: _StepCallbacks) -> Predictions:
        """Return the out-of-fold predictions of the evaluated rows. Each fit takes one of `steps`."""
        parts = [
            self.train_and_predict(self.folds != fold, self.folds == fold, settings, next(steps))
            for fold in range(FOLD_COUNT)
        ]
        indices = np.argsort(np.argsort(self.folds, kind="stable"))[self.is_evaluated]
        return Predictions._make(np.hstack(column)[indices] for column in zip(*parts, strict=True))

    def train_and_predict(
        self,
        is_training: BoolArray,
        is_scored: BoolArray,
        settings: ModelSettings,
        check_cancelled: Callable[[], None],
    ) -> Predictions:
        """Train on the rows where `is_training`, and predict those where `is_scored`."""
        # Categories do not change the spam score, so all ham is one class.
        blocks = [
            block._replace(labels=(block.labels == SPAM).astype(np.int16))
            for block in self._select_rows(is_training)
        ]
        model = train_model(blocks, settings, self._muted_token_ids, check_cancelled)
        parts = [model.predict(block.features) for block in self._select_rows(is_scored)]
        return Predictions._make(map(np.hstack, zip(*parts, strict=True)))

    def _select_rows(self, mask: BoolArray) -> Iterator[LabeledBlock]:
        offsets = np.cumsum([block.features.row_count for block in self._blocks])[:-1]
        for block, block_mask in zip(self._blocks, np.split(mask, offsets), strict=True):
            yield block.take_rows(np.flatnonzero(block_mask))


def evaluate_model(
    sample: FoldedSample, settings: ModelSettings, report_progress: ProgressCallback
) -> CrossValidationResult:
    """Cross-validate `settings` on `sample`, and compute a learning curve on its first fold."""
    step_count = FOLD_COUNT + _LEARNING_CURVE_POINT_COUNT
    steps = (partial(report_progress, step, step_count) for step in count())
    log_odds, abstain_reasons, content_log_odds, header_log_odds = sample.cross_validate(settings, steps)
    is_held_out = sample.is_evaluated & (sample.folds == 0)
    training_rows, is_spam = sample.order[sample.folds[sample.order] != 0], sample.is_spam[is_held_out]
    sizes = np.geomspace(10, len(training_rows), _LEARNING_CURVE_POINT_COUNT + 1)[:-1].astype(int)
    curve = []
    for size in np.unique(sizes).tolist():
        is_training = np.isin(np.arange(len(is_held_out)), training_rows[:size])
        predictions = sample.train_and_predict(is_training, is_held_out, settings, next(steps))
        curve.append((size, compute_metrics(predictions.log_odds, is_spam)))
    curve.append((len(training_rows), compute_metrics(log_odds[is_held_out[sample.is_evaluated]], is_spam)))
    report_progress(step_count, step_count)
    intercept_share = (log_odds - content_log_odds - header_log_odds) / 2
    return CrossValidationResult(
        sample.is_spam[sample.is_evaluated],
        log_odds,
        abstain_reasons,
        content_log_odds + intercept_share,
        header_log_odds + intercept_share,
        curve,
    )


def list_candidate_settings(settings: ModelSettings) -> list[ModelSettings]:
    """Return `settings`, and its variants with each word model and each alpha in `ALPHA_GRID`."""
    return [settings] + [
        replace(settings, word_model=word_model, alpha=alpha)
        for word_model in WORD_MODEL_NAMES
        for alpha in ALPHA_GRID
        if (word_model, alpha) != (settings.word_model, settings.effective_alpha)
    ]


def measure_settings(sample: FoldedSample, settings: ModelSettings) -> Metrics:
    """Return the metrics of cross-validating `settings` on `sample`."""
    log_odds = sample.cross_validate(settings, repeat(lambda: None)).log_odds
    return compute_metrics(log_odds, sample.is_spam[sample.is_evaluated])
