"""Cross-validation on the user's labels, and all chart data for the Insights page."""

from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nbmail.classifier import evaluation, metrics
from nbmail.classifier.distributions import to_probability
from nbmail.classifier.evaluation import MIN_EVALUATION_LABELS_PER_CLASS, CrossValidationResult, FoldedSample
from nbmail.classifier.metrics import ConfusionMatrix, Metrics
from nbmail.classifier.performance import PerformanceEstimate
from nbmail.classifier.settings import ModelSettings
from nbmail.i18n import TranslatableText
from nbmail.library.batches import map_in_processes
from nbmail.library.library import Library
from nbmail.library.queries.performance import estimate_performance
from nbmail.library.settings import Settings
from nbmail.library.training.message_index import get_message_index
from nbmail.library.training.rescorer import rescore_stale_messages
from nbmail.library.training.samples import draw_evaluation_sample
from nbmail.library.training.trainer import refit_if_stale
from nbmail.library.training.verdict import Verdict, compute_score_verdicts
from nbmail.store import labels, messages
from nbmail.store.evaluation import StoredEvaluation, load_evaluation, save_evaluation
from nbmail.store.revisions import RevisionKey
from nbmail.store.serialization import MessageIds
from nbmail.util.arrays import BoolArray, FloatArray
from nbmail.util.progress import NULL_PROGRESS, Progress

_EVALUATION_SAMPLE_SIZE, _COMPARISON_SAMPLE_SIZE = 8192, 3000


class LibraryEvaluation(NamedTuple):
    """A cross-validation result, with its messages and the settings used."""

    ids: MessageIds  # of the messages in the evaluation's arrays
    evaluation: CrossValidationResult
    label_count: int  # exceeds `len(ids)` if the library was sampled, or has suspected mislabels
    settings: Settings
    performance: PerformanceEstimate | None  # on all mail, whereas `evaluation` is on the labels


def _draw_folded_sample(
    library: Library, size: int, progress: Progress
) -> tuple[FoldedSample, MessageIds, int]:
    """Return a sample of about `size` labels, the ids that it evaluates, and the library's label count.

    Suspected mislabels are not evaluated, or spam in an Inbox would count as false positives.
    """
    refit_if_stale(library, progress)
    rescore_stale_messages(library, progress)
    with library.read_transaction():
        sample = draw_evaluation_sample(library, size, progress)
        is_evaluated = ~get_message_index(library).is_suspected_mislabel[sample.ids]
    folded_sample = FoldedSample(sample.blocks, is_evaluated, library.read_muted_token_ids())
    return folded_sample, sample.ids[is_evaluated], sample.total_label_count


def evaluate_library(library: Library, progress: Progress = NULL_PROGRESS) -> LibraryEvaluation:
    """Cross-validate on a sample. If labels are too few, raise a UserError that says how many are missing."""
    sample, ids, label_count = _draw_folded_sample(library, _EVALUATION_SAMPLE_SIZE, progress)
    settings = library.read_settings()
    report_progress = partial(progress.report, TranslatableText("Measuring the filter"))
    result = evaluation.evaluate_model(sample, settings.model, report_progress)
    return LibraryEvaluation(ids, result, label_count, settings, estimate_performance(library))


def compute_confusion_cells(
    settings: Settings, log_odds: FloatArray, is_spam: BoolArray, abstain_reasons: NDArray[np.int8]
) -> NDArray[np.intp]:
    """Return, for each message, the index of the `ConfusionMatrix` field that counts it."""
    return np.asarray(
        len(Verdict) * is_spam + compute_score_verdicts(settings, log_odds, abstain_reasons), np.intp
    )


def compute_confusion_matrix(
    settings: Settings, log_odds: FloatArray, is_spam: BoolArray, abstain_reasons: NDArray[np.int8]
) -> ConfusionMatrix:
    """Count the messages by true class and by verdict under `settings`."""
    cells = compute_confusion_cells(settings, log_odds, is_spam, abstain_reasons)
    return ConfusionMatrix(*np.bincount(cells, minlength=2 * len(Verdict)).tolist())


def compare_models(
    library: Library, progress: Progress = NULL_PROGRESS
) -> list[tuple[ModelSettings, Metrics]]:
    """Cross-validate each word model, and return the results with the best first."""
    sample, _, _ = _draw_folded_sample(library, _COMPARISON_SAMPLE_SIZE, progress)
    candidates = evaluation.list_candidate_settings(library.read_settings().model)
    activity, results = TranslatableText("Comparing models"), []
    progress.report(activity, 0, len(candidates))
    # Fits of this size hold the GIL for most of their time, so threads would not help.
    jobs = zip(candidates, candidates, strict=True)
    with closing(map_in_processes(partial(evaluation.measure_settings, sample), jobs)) as groups:
        for group in groups:
            results += group
            progress.report(activity, len(results), len(candidates))
    return sorted(results, key=lambda result: result[1].log_loss)


MAX_HISTOGRAM_LOG_ODDS = 12  # in either direction; the outermost bins include everything beyond
_HISTOGRAM_BIN_COUNT = 48
_HARDEST_MESSAGE_COUNT = 50


class LabelShortfall(NamedTuple):
    """The label counts of a library that has too few labels to evaluate."""

    ham_label_count: int
    spam_label_count: int
    min_label_count: int  # per class


class OutOfFoldScores(NamedTuple):
    """The arrays of an evaluation that determine verdicts, each of shape (message_count,)."""

    log_odds: FloatArray
    is_spam: BoolArray
    abstain_reasons: NDArray[np.int8]


class Histogram(NamedTuple):
    """The distribution of scores in each class."""

    edges: FloatArray  # in log odds
    ham_counts: NDArray[np.intp]
    spam_counts: NDArray[np.intp]


class ChartData(NamedTuple):
    """Everything that the Insights page draws, so that the GUI computes nothing."""

    ids: MessageIds
    label_count: int  # in the whole library
    subjects: list[str]
    probabilities: FloatArray
    evaluation: CrossValidationResult
    metrics: Metrics
    histogram: Histogram
    roc_curve: tuple[FloatArray, FloatArray]
    calibration_curve: tuple[FloatArray, FloatArray, NDArray[np.intp]]
    hardest_indices: list[int]  # into the arrays, of the messages with the smallest margins

    @property
    def out_of_fold_scores(self) -> OutOfFoldScores:
        return OutOfFoldScores(
            self.evaluation.log_odds, self.evaluation.is_spam, self.evaluation.abstain_reasons
        )


def compute_chart_data(library: Library, progress: Progress = NULL_PROGRESS) -> ChartData | LabelShortfall:
    """Return the library's charts, or a `LabelShortfall` if labels are too few.

    The evaluation is stored. If the stored one is outdated, `progress` is notified of its charts first.
    """
    with library.read_transaction() as db:
        _, ham_count, spam_count = labels.count_labels(db)
        stored, revision = load_evaluation(db), library.read_state()[RevisionKey.TRAINING_DATA]
    if min(ham_count, spam_count) < MIN_EVALUATION_LABELS_PER_CLASS:
        return LabelShortfall(ham_count, spam_count, MIN_EVALUATION_LABELS_PER_CLASS)
    if stored:
        stored_chart_data = _build_chart_data(library, stored)
        if stored.training_revision == revision:
            return stored_chart_data
        progress.notify(stored_chart_data)
    ids, result, label_count, *_ = evaluate_library(library, progress)
    stored = StoredEvaluation(revision, label_count, ids, result)
    with library.write_transaction() as db:
        save_evaluation(db, stored)
    return _build_chart_data(library, stored)


def _build_chart_data(library: Library, stored: StoredEvaluation) -> ChartData:
    _, label_count, ids, result = stored
    with library.read_transaction() as db:
        subjects = {
            message_id: summary.subject for message_id, summary in messages.get_summaries(db, ids).items()
        }
    log_odds, is_spam = result.log_odds, result.is_spam
    edges = np.linspace(-MAX_HISTOGRAM_LOG_ODDS, MAX_HISTOGRAM_LOG_ODDS, _HISTOGRAM_BIN_COUNT + 1)
    clipped_log_odds = log_odds.clip(edges[0], edges[-1])
    return ChartData(
        ids,
        label_count,
        [subjects.get(message_id, "") for message_id in ids.tolist()],
        to_probability(log_odds),
        result,
        metrics.compute_metrics(log_odds, is_spam),
        Histogram(
            edges,
            np.histogram(clipped_log_odds[~is_spam], edges)[0],
            np.histogram(clipped_log_odds[is_spam], edges)[0],
        ),
        metrics.compute_roc_curve(log_odds, is_spam),
        metrics.compute_calibration_curve(log_odds, is_spam),
        np.argsort(np.where(is_spam, log_odds, -log_odds), kind="stable")[:_HARDEST_MESSAGE_COUNT].tolist(),
    )


def evaluate_thresholds(
    library: Library, scores: OutOfFoldScores, ham_threshold: float, spam_threshold: float
) -> ConfusionMatrix:
    """Return the confusion matrix of `scores` under trial thresholds. Raise UserError if they are invalid."""
    settings = replace(library.read_settings(), ham_threshold=ham_threshold, spam_threshold=spam_threshold)
    return compute_confusion_matrix(settings, *scores)


def compute_confusion_cell_mask(
    library: Library,
    scores: OutOfFoldScores,
    cells: tuple[int, ...],
    ham_threshold: float,
    spam_threshold: float,
) -> BoolArray:
    """Return a mask of the messages that `evaluate_thresholds` counts in `cells`."""
    settings = replace(library.read_settings(), ham_threshold=ham_threshold, spam_threshold=spam_threshold)
    return np.isin(compute_confusion_cells(settings, *scores), cells)
