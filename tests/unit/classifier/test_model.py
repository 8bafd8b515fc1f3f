import numpy as np
import pytest
from numpy.testing import assert_allclose

from nbmail.classifier.counts import TokenCounts
from nbmail.classifier.labels import SPAM
from nbmail.classifier.metrics import compute_roc_auc
from nbmail.classifier.model import Model
from nbmail.classifier.parameters import ModelParameters
from nbmail.classifier.settings import ModelSettings
from nbmail.classifier.trainer import fit_parameters
from nbmail.errors import UserError
from nbmail.features import matrix
from nbmail.features.tokenizer import describe_text_tokens
from tests.helpers.messages import HAM_WORDS, SPAM_WORDS, make_ham, make_message, make_spam
from tests.helpers.models import (
    DEFAULT_SETTINGS,
    NO_MUTED_TOKENS,
    SETTINGS_VARIANTS,
    explain_raw,
    extract_test_features,
    make_block,
    make_overlapping_message,
    make_overlapping_messages,
    select_token_counts,
    train_model,
    with_manual_labels,
)

HAM_MESSAGES, SPAM_MESSAGES = make_overlapping_messages(0, 70), make_overlapping_messages(1, 50)
BLOCK = make_block(HAM_MESSAGES, SPAM_MESSAGES)
HELD_OUT_FEATURES, HELD_OUT_LABELS = make_block(
    make_overlapping_messages(0, 50, 1000), make_overlapping_messages(1, 50, 1000)
)
SEPARABLE_BLOCK = make_block([make_ham(n) for n in range(30)], [make_spam(n) for n in range(30)])
parametrize_settings = pytest.mark.parametrize("settings", SETTINGS_VARIANTS)


def get_token_ids(word):
    return np.array(list(describe_text_tokens(word)), np.uint64)


@parametrize_settings
def test_model_overlapping_classes_ranks_held_out_mail(settings):
    model, _ = train_model(BLOCK, settings=settings)
    assert compute_roc_auc(model.predict(HELD_OUT_FEATURES).log_odds, HELD_OUT_LABELS == SPAM) > (
        0.7 if settings.top_words else 0.9
    )


@parametrize_settings
def test_fit_ignores_message_order(settings):
    model, fit_result = train_model(BLOCK, settings=settings)
    order = np.random.default_rng(0).permutation(120)
    raw_messages, labels = [(HAM_MESSAGES + SPAM_MESSAGES)[row] for row in order], BLOCK[1][order]
    other, refitted = train_model(
        (extract_test_features(*raw_messages[:50]), labels[:50]),
        (extract_test_features(*raw_messages[50:]), labels[50:]),
        settings=settings,
    )
    assert refitted.parameters == fit_result.parameters
    assert np.concatenate(refitted.weight_deltas).tolist() == fit_result.weight_deltas[0][order].tolist()
    assert_allclose(
        other.predict(HELD_OUT_FEATURES).log_odds, model.predict(HELD_OUT_FEATURES).log_odds, atol=1e-12
    )


@parametrize_settings
def test_fit_and_predict_in_small_chunks_give_same_result(settings, monkeypatch):
    model, fit_result = train_model(BLOCK, settings=settings)
    features = BLOCK[0].take_rows(np.arange(0, 120, 2))
    expected_log_odds = model.predict(features).log_odds
    monkeypatch.setattr(matrix, "_CHUNK_ENTRY_COUNT", 100)  # less than the longest column, which has 120
    model, chunked_result = train_model(BLOCK, settings=settings)
    assert chunked_result.parameters == fit_result.parameters
    assert np.array_equal(model.predict(BLOCK[0].take_rows(np.arange(0, 120, 2))).log_odds, expected_log_odds)


@parametrize_settings
def test_model_restricted_to_message_tokens_gives_same_score(settings):
    model, fit_result = train_model(BLOCK, settings=settings)
    row_features = HELD_OUT_FEATURES.take_rows(np.array([3]))
    counts, weighted_count_delta = (
        select_token_counts(model.counts, row_features.token_ids),
        select_token_counts(fit_result.weighted_count_delta, row_features.token_ids),
    )
    restricted_model = Model(
        counts,
        weighted_count_delta,
        ModelParameters.from_json(fit_result.parameters.to_json()),
        settings,
        NO_MUTED_TOKENS,
    )
    assert restricted_model.predict(row_features).log_odds[0] == pytest.approx(
        model.predict(HELD_OUT_FEATURES).log_odds[3]
    )


@parametrize_settings
def test_model_missing_or_outdated_parameters_still_ranks_mail(settings):
    model, fit_result = train_model(BLOCK, settings=ModelSettings("textbook", calibration="isotonic"))
    for parameters in (None, fit_result.parameters):
        scores = Model(
            model.counts, fit_result.weighted_count_delta, parameters, settings, NO_MUTED_TOKENS
        ).predict(HELD_OUT_FEATURES)
        assert compute_roc_auc(scores.log_odds, HELD_OUT_LABELS == SPAM) > 0.8


@pytest.mark.parametrize("word_model", ["tuned", "textbook"])
def test_leave_one_out_score_approximates_score_after_unlabeling(word_model):
    settings = ModelSettings(word_model)
    model, fit_result = train_model(BLOCK, settings=settings)
    leave_one_out_scores = model.predict(*BLOCK, fit_result.weight_deltas[0]).log_odds
    for row in (0, 30, 80, 119):
        row_features, label, weight = (
            BLOCK[0].take_rows(np.array([row])),
            BLOCK[1][[row]],
            fit_result.weight_deltas[0][[row]],
        )
        counts = TokenCounts.sum([model.counts, -TokenCounts.from_features(row_features, label)])
        weighted_count_delta = TokenCounts.sum(
            [fit_result.weighted_count_delta, -TokenCounts.from_features(row_features, label, weight)]
        )
        unlabeled_score = (
            Model(counts, weighted_count_delta, fit_result.parameters, settings, NO_MUTED_TOKENS)
            .predict(row_features)
            .log_odds[0]
        )
        # Leave-one-out subtracts a message of average length from the totals, not this message.
        assert leave_one_out_scores[row] == pytest.approx(unlabeled_score, abs=0.25)
        assert abs(model.predict(row_features).log_odds[0] - unlabeled_score) > 1


def test_leave_one_out_score_exposes_wrong_label():
    features, labels = make_block(
        [*map(make_ham, range(30)), make_spam(99)], [make_spam(n) for n in range(30)]
    )
    model, fit_result = train_model((features, labels))
    assert model.predict(features, labels, fit_result.weight_deltas[0]).log_odds[30] > 3


@parametrize_settings
def test_evidence_muted_word_is_absent(settings):
    raw = make_message(body="casino")
    for muted_token_ids, expected in ((NO_MUTED_TOKENS, True), (get_token_ids("casino"), False)):
        model, _ = train_model(SEPARABLE_BLOCK, settings=settings, muted_token_ids=muted_token_ids)
        evidence_keys = {(item.field_key, item.text) for item in explain_raw(model, raw).evidence}
        assert (("body", "casino") in evidence_keys) == expected
        assert model.compute_token_log_ratios(get_token_ids("casino"))[0] > 1


def test_top_words_setting_limits_nonzero_log_ratios():
    model, _ = train_model(BLOCK, settings=ModelSettings(top_words=50))
    full_model, _ = train_model(BLOCK)
    ranked = full_model.rank_tokens("information", 10_000)
    is_nonzero = model.compute_token_log_ratios(ranked) != 0
    assert 0 < is_nonzero.sum() <= 50
    assert is_nonzero[: is_nonzero.sum()].all()


def test_rank_tokens_each_order_returns_strongest_tokens():
    model, _ = train_model(SEPARABLE_BLOCK)
    weights = {
        order: model.compute_token_log_ratios(model.rank_tokens(order, 10))
        for order in ("spam", "good", "information")
    }
    assert weights["spam"].min() > 3 > -3 > weights["good"].max()
    assert np.abs(weights["information"]).min() > 3
    assert set(describe_text_tokens(SPAM_WORDS)) <= set(model.rank_tokens("spam", 40).tolist())
    assert set(describe_text_tokens(HAM_WORDS)) <= set(model.rank_tokens("good", 40).tolist())


def test_authentication_failure_seen_in_spam_raises_score():
    def make_authenticated_message(label, index, result):
        return make_overlapping_message(
            label, index, Authentication_Results=f"mx.example; spf={result}; dmarc={result}"
        )

    model, _ = train_model(
        make_block(
            *([make_authenticated_message(k, n, ("pass", "fail")[k]) for n in range(30)] for k in (0, 1))
        )
    )
    raw_messages = (
        make_authenticated_message(2, 0, "pass"),
        make_overlapping_message(2, 0),
        make_authenticated_message(2, 0, "fail"),
    )
    passed, unknown, failed = model.predict(extract_test_features(*raw_messages)).log_odds
    assert passed + 1 < unknown < failed - 1
    evidence = explain_raw(model, raw_messages[2]).evidence
    assert "sender verification (DMARC): fail" in [str(item.description) for item in evidence[:3]]


def test_authentication_pass_absent_from_ham_leaves_score_unchanged():
    passed = {"Authentication_Results": "mx.example; spf=pass; dkim=pass; dmarc=pass"}
    model, _ = train_model(
        make_block(HAM_MESSAGES, [make_overlapping_message(1, n, **passed) for n in range(50)])
    )
    old, new = model.predict(
        extract_test_features(make_overlapping_message(0, 900), make_overlapping_message(0, 900, **passed))
    ).log_odds
    assert new == pytest.approx(old)


def test_gaussian_field_unseen_value_contributes():
    def make_message_with_recipients(label, index, count):
        return make_overlapping_message(label, index, Cc=", ".join(["x@example.org"] * count))

    model, _ = train_model(
        make_block(
            *([make_message_with_recipients(k, n, 1 + 20 * k + n % 3) for n in range(30)] for k in (0, 1))
        )
    )
    raw = make_message_with_recipients(2, 0, 30)
    evidence = {str(item.description): item for item in explain_raw(model, raw).evidence}
    assert evidence["number of recipients: 31"].contribution > 0.1


def test_categories_are_predicted_without_changing_spam_score():
    messages_by_class = [
        HAM_MESSAGES,
        SPAM_MESSAGES,
        make_overlapping_messages(2, 50),
        [],
        make_overlapping_messages(4, 50),
    ]
    model, _ = train_model(make_block(*messages_by_class))
    binary_model, _ = train_model(
        make_block(HAM_MESSAGES + messages_by_class[2] + messages_by_class[4], SPAM_MESSAGES)
    )
    assert_allclose(
        model.predict(HELD_OUT_FEATURES).log_odds, binary_model.predict(HELD_OUT_FEATURES).log_odds, atol=1e-9
    )

    held_out, true_labels = make_block(
        *(make_overlapping_messages(k, 30 * (k % 2 == 0), 500) for k in range(5))
    )
    predicted, probabilities = model.predict_categories(held_out)
    assert set(predicted.tolist()) == {0, 2, 4}
    assert (predicted == true_labels).mean() > 0.8
    assert probabilities.mean() == pytest.approx((predicted == true_labels).mean(), abs=0.15)
    assert (
        model.compute_category_contributions(
            held_out.take_rows(np.array([40])), np.array([-1]), np.array([2])
        ).sum()
        > 0
    )


def test_model_fewer_than_two_classes_scores_near_even_odds():
    for block in (make_block(), make_block([], [make_spam(1)]), make_block([make_ham(n) for n in range(30)])):
        model, _ = train_model(block)
        assert np.abs(model.predict(extract_test_features(make_ham(50), make_spam(50))).log_odds).max() < 1.5
        assert model.predict_categories(HELD_OUT_FEATURES)[0].tolist() == [0] * HELD_OUT_FEATURES.row_count


def test_fit_cancellation_propagates():
    def raise_interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit_parameters(
            with_manual_labels(BLOCK),
            TokenCounts.from_features(*BLOCK),
            DEFAULT_SETTINGS,
            NO_MUTED_TOKENS,
            raise_interrupt,
        )


@pytest.mark.parametrize(
    "invalid_values",
    [
        {"word_model": "x"},
        {"alpha": 0},
        {"alpha": float("nan")},
        {"alpha": 1e9},
        {"top_words": -1},
        {"calibration": ""},
    ],
)
def test_settings_out_of_range_raise_user_error(invalid_values):
    with pytest.raises(UserError, match="must be"):
        ModelSettings(**invalid_values)
