import numpy as np
import pytest
from numpy.testing import assert_allclose

from nbmail.classifier import evaluation
from nbmail.classifier.metrics import compute_roc_auc
from nbmail.classifier.settings import WORD_MODEL_NAMES
from nbmail.errors import UserError
from tests.helpers.models import (
    DEFAULT_SETTINGS,
    NO_MUTED_TOKENS,
    make_block,
    make_overlapping_messages,
    with_manual_labels,
)

HAM_MESSAGES, SPAM_MESSAGES = make_overlapping_messages(0, 90), make_overlapping_messages(1, 60)


def make_sample(*blocks, skipped_count=0):
    is_evaluated = np.arange(sum(len(labels) for _, labels in blocks)) >= skipped_count
    return evaluation.FoldedSample(with_manual_labels(*blocks), is_evaluated, NO_MUTED_TOKENS)


def evaluate_blocks(*blocks, skipped_count=0, report_progress=lambda done, total: None):
    sample = make_sample(*blocks, skipped_count=skipped_count)
    return evaluation.evaluate_model(sample, DEFAULT_SETTINGS, report_progress)


def test_evaluation_scores_each_message_once_in_row_order():
    blocks = make_block(HAM_MESSAGES[:50], SPAM_MESSAGES), make_block([], [], HAM_MESSAGES[50:])
    progress = []
    result = evaluate_blocks(*blocks, report_progress=lambda *step: progress.append(step))
    assert result.is_spam.tolist() == [False] * 50 + [True] * 60 + [False] * 40
    assert_allclose(evaluate_blocks(*blocks, skipped_count=7).log_odds, result.log_odds[7:])
    assert compute_roc_auc(result.log_odds, result.is_spam) > 0.9
    assert_allclose(result.content_log_odds + result.header_log_odds, result.log_odds)
    (min_size, first_metrics), *_, (max_size, last_metrics) = result.learning_curve
    assert (min_size, max_size) == (10, 120)
    assert last_metrics.log_loss < first_metrics.log_loss
    assert progress == sorted(progress)
    assert progress[-1][0] == progress[-1][1]
    assert_allclose(
        np.sort(evaluate_blocks(make_block(HAM_MESSAGES[::-1], SPAM_MESSAGES)).log_odds),
        np.sort(result.log_odds),
    )


def test_evaluation_uninformative_labels_give_chance_auc():
    result = evaluate_blocks(make_block(HAM_MESSAGES, make_overlapping_messages(0, 90, 500)))
    assert compute_roc_auc(result.log_odds, result.is_spam) == pytest.approx(0.5, abs=0.13)


def test_evaluation_too_few_labels_reports_shortfall():
    with pytest.raises(UserError, match="0 more as not spam and 15 more as spam"):
        evaluate_blocks(make_block(HAM_MESSAGES, SPAM_MESSAGES[:10]))
    with pytest.raises(UserError, match="25 more as not spam and 25 more as spam"):
        evaluate_blocks()


def test_candidate_settings_cover_word_models_and_differ_in_log_loss():
    sample = make_sample(make_block(HAM_MESSAGES[:30], SPAM_MESSAGES[:30]))
    candidates = evaluation.list_candidate_settings(DEFAULT_SETTINGS)
    losses = {evaluation.measure_settings(sample, settings).log_loss for settings in candidates}
    assert len(losses) == len(candidates)
    assert {settings.word_model for settings in candidates} == set(WORD_MODEL_NAMES)
    assert DEFAULT_SETTINGS in candidates
