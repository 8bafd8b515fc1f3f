"""The one estimate of how well the filter works, shared by Review, Insights, the banner and `evaluate`."""

import math
from dataclasses import replace

import numpy as np

from nbmail.classifier.labels import SPAM, UNLABELED
from nbmail.classifier.performance import PerformanceEstimate, compute_performance, compute_spam_posteriors
from nbmail.i18n import TranslatableText
from nbmail.library.cache import cache_by_revision
from nbmail.library.library import Library
from nbmail.library.training.message_index import get_message_index, get_stored_scores
from nbmail.library.training.verdict import Verdict, compute_score_verdicts
from nbmail.store import model_parameters
from nbmail.store.revisions import MESSAGE_INDEX_KEYS
from nbmail.store.serialization import MessageIds
from nbmail.util.arrays import FloatArray

TARGET_RECALL = 0.8  # the estimate at which the filter counts as ready


@cache_by_revision(*MESSAGE_INDEX_KEYS)
def _get_spam_posteriors(library: Library) -> tuple[MessageIds, FloatArray] | None:
    """Return the scored ids and the probability that each is spam, or None until ham and spam are fitted."""
    with library.read_transaction() as db:
        parameters, index = model_parameters.load_parameters(db), get_message_index(library)
    if parameters is None or not parameters.get_coefficients(SPAM):
        return None
    ids = np.flatnonzero(index.is_present & ~np.isnan(index.log_odds))
    return ids, compute_spam_posteriors(
        parameters, index.log_odds[ids], index.classes[ids], index.label_sources[ids]
    )


def estimate_performance(
    library: Library, spam_threshold: float | None = None, *, ignore_abstention: bool = False
) -> PerformanceEstimate | None:
    """Estimate recall and false positives from the stored scores, as if no message had a label or a rule.

    `spam_threshold` defaults to the user's. Return None until labels of both classes are fitted and scored.
    """
    with library.read_transaction():
        if (scored := _get_spam_posteriors(library)) is None:
            return None
        settings, scores = library.read_settings(), get_stored_scores(library)
        classes = get_message_index(library).classes
    ids, posteriors = scored
    spam_label_count = int(np.count_nonzero(classes[ids] == SPAM))
    ham_label_count = int(np.count_nonzero(classes[ids] != UNLABELED)) - spam_label_count
    if not ham_label_count or not spam_label_count:
        return None
    if spam_threshold is not None:
        ham_threshold = min(settings.ham_threshold, spam_threshold)
        settings = replace(settings, ham_threshold=ham_threshold, spam_threshold=spam_threshold)
    abstain_reasons = np.zeros(len(ids), np.int8) if ignore_abstention else scores.abstain_reason[ids]
    is_flagged = compute_score_verdicts(settings, scores.log_odds[ids], abstain_reasons) == Verdict.SPAM
    return compute_performance(posteriors, is_flagged, ham_label_count, spam_label_count)


def format_false_positive_bound(estimate: PerformanceEstimate) -> str:
    """Return the upper end of the false positive interval of `estimate` as a percentage, rounded up.

    The rate itself is usually near 0, which few labels cannot confirm.
    """
    percent = 100 * estimate.false_positive_interval[1]
    scale = 100 if percent < 1 else 10
    return f"{math.ceil(percent * scale) / scale:g}%"


def describe_performance(estimate: PerformanceEstimate) -> TranslatableText:
    """Return `estimate` as a sentence for the user."""
    return TranslatableText(
        "The filter catches about {recall:.0%} of your spam ({low:.0%} to {high:.0%}), with under {bound} "
        "false positives, as far as {count:,} non-spam labels can show.",
        recall=estimate.recall,
        low=estimate.recall_interval[0],
        high=estimate.recall_interval[1],
        bound=format_false_positive_bound(estimate),
        count=estimate.ham_label_count,
    )
