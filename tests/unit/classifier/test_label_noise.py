"""Training on inferred labels, some of which are wrong."""

import random
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nbmail.classifier import calibration
from nbmail.classifier.counts import TokenCounts
from nbmail.classifier.hyperparameters import DEFAULT_HYPERPARAMETERS
from nbmail.classifier.labels import HAM, SPAM, LabelSource
from nbmail.classifier.metrics import compute_roc_auc
from nbmail.classifier.settings import WORD_MODEL_NAMES, ModelSettings
from tests.helpers import messages
from tests.helpers.messages import SPAM_WORDS, make_ham, make_spam
from tests.helpers.models import (
    extract_test_features,
    make_block,
    make_labeled_block,
    make_mixed_messages,
    make_overlapping_message,
    make_overlapping_messages,
    predict_spam,
    train_model,
)

HAM_MESSAGES, SPAM_MESSAGES = (
    [make_ham(n * 131 % 300) for n in range(300)],
    [make_spam(n * 79 % 200) for n in range(200)],
)  # shuffled
HELD_OUT_HAM, HELD_OUT_SPAM = (
    [make_ham(n) for n in range(1000, 1100)],
    [make_spam(n) for n in range(1000, 1100)],
)


def make_source_block(label_source, labeled_ham, labeled_spam):
    return make_labeled_block(label_source, *make_block(labeled_ham, labeled_spam))


def find_suspects(model, block, weight_deltas):
    log_odds = model.predict(block.features, block.labels, weight_deltas).log_odds
    return model.parameters.find_suspected_mislabels(log_odds, block.labels, block.label_sources)


def assert_filters_spam(model):
    assert predict_spam(model, HELD_OUT_SPAM).mean() > 0.9
    assert not predict_spam(model, HELD_OUT_HAM).any()


@pytest.mark.parametrize("word_model", WORD_MODEL_NAMES)
@pytest.mark.parametrize("mislabel_count", [20, 150])
def test_fit_spam_in_inbox_is_suspected_and_filter_works(mislabel_count, word_model):
    block = make_source_block(
        LabelSource.FOLDER, HAM_MESSAGES + SPAM_MESSAGES[:mislabel_count], SPAM_MESSAGES[mislabel_count:]
    )
    model, fit_result = train_model(block, settings=ModelSettings(word_model))
    assert_filters_spam(model)
    assert np.flatnonzero(find_suspects(model, block, *fit_result.weight_deltas)).tolist() == list(
        range(300, 300 + mislabel_count)
    )
    assert model.parameters.get_noise_rate(HAM, LabelSource.FOLDER) == pytest.approx(
        mislabel_count / (300 + mislabel_count), rel=0.25
    )
    assert model.parameters.get_noise_rate(SPAM, LabelSource.FOLDER) < 0.02


def test_fit_campaign_in_inbox_and_junk_is_not_deduplicated_as_ham():
    copies = [SPAM_MESSAGES[k] + f"copy{k + 10}{n}\n".encode() for k in range(30) for n in range(9)]
    random.Random(0).shuffle(copies)
    block = make_source_block(LabelSource.FOLDER, HAM_MESSAGES + copies[:180], copies[180:])
    model, fit_result = train_model(block)
    assert np.flatnonzero(find_suspects(model, block, *fit_result.weight_deltas)).tolist() == list(
        range(300, 480)
    )
    assert_filters_spam(model)


def test_fit_inbox_cluster_resembling_junk_keeps_ham_labels():
    newsletter_count = 40
    personal = [*make_mixed_messages([seed], seed % 100 / 500) for seed in range(1000, 1400)]
    newsletters = make_mixed_messages(range(2000, 2100 + newsletter_count), 0.8)
    spam_messages = make_mixed_messages(range(150), 0.95)
    block = make_source_block(LabelSource.FOLDER, newsletters[100:] + personal, spam_messages)
    model, fit_result = train_model(block)
    assert not predict_spam(model, newsletters[:100]).any()
    assert not find_suspects(model, block, *fit_result.weight_deltas)[:newsletter_count].any()
    _, fit_result = train_model(block, max_duplicate_ratio=np.inf)  # so that -1 can only mean a mislabel
    assert fit_result.weight_deltas[0][:newsletter_count].min() >= 0


@settings(max_examples=5)
@given(st.integers(10, 60), st.sampled_from([LabelSource.FOLDER, LabelSource.CORRECTION]))
def test_fit_consistent_sender_resembling_junk_keeps_ham_labels(newsletter_count, junk_source):
    newsletters = [
        raw + b"order receipt\n" for raw in make_mixed_messages(range(2000, 2100), 0.8, "news@shop.example")
    ]
    inbox = newsletters[:newsletter_count] + make_mixed_messages(range(1000, 1200), 0.1)
    model, fit_result = train_model(
        make_source_block(LabelSource.FOLDER, inbox, []),
        make_source_block(junk_source, [], make_mixed_messages(range(100), 0.95)),
    )
    assert fit_result.weight_deltas[0][:newsletter_count].min() >= 0
    assert not predict_spam(model, newsletters[60:]).any()


def test_fit_ham_resembling_spam_is_not_excluded():
    def make_offer(index):
        rng = random.Random(index)
        words = rng.choices(SPAM_WORDS.split(), k=20) + rng.choices(["parcel", "order", "shop"], k=4)
        return messages.make_message(" ".join(words[:2]), " ".join(words[2:]), "offers@shop.example")

    model, fit_result = train_model(
        make_source_block(
            LabelSource.FOLDER, HAM_MESSAGES + list(map(make_offer, range(40))), SPAM_MESSAGES[:40]
        )
    )
    assert fit_result.weight_deltas[0].min() >= 0
    assert not predict_spam(model, list(map(make_offer, range(100, 140)))).any()


def test_fit_indistinguishable_classes_give_no_false_positives():
    model, _ = train_model(
        make_source_block(
            LabelSource.FOLDER, make_overlapping_messages(0, 400), make_overlapping_messages(0, 60, 500)
        )
    )
    assert not predict_spam(model, make_overlapping_messages(0, 200, 5000)).any()


def test_fit_small_noisy_mailbox_filters_spam():
    assert_filters_spam(
        train_model(
            make_source_block(
                LabelSource.FOLDER, HAM_MESSAGES[:120] + SPAM_MESSAGES[:15], SPAM_MESSAGES[15:75]
            )
        )[0]
    )


def test_fit_ham_in_junk_is_suspected():
    block = make_source_block(LabelSource.FOLDER, HAM_MESSAGES[20:], HAM_MESSAGES[:20] + SPAM_MESSAGES)
    model, fit_result = train_model(block)
    assert np.flatnonzero(find_suspects(model, block, *fit_result.weight_deltas)).tolist() == list(
        range(280, 300)
    )


def test_fit_few_manual_spam_labels_expose_inbox_spam():
    inbox = make_source_block(LabelSource.FOLDER, HAM_MESSAGES + SPAM_MESSAGES[30:], [])
    model, fit_result = train_model(inbox, make_source_block(LabelSource.MANUAL, [], SPAM_MESSAGES[:30]))
    assert find_suspects(model, inbox, fit_result.weight_deltas[0]).tolist() == [False] * 300 + [True] * 170
    assert_filters_spam(model)


def test_fit_clean_inbox_with_manual_spam_labels_has_no_suspects():
    inbox = make_source_block(LabelSource.FOLDER, HAM_MESSAGES, [])
    model, fit_result = train_model(inbox, make_source_block(LabelSource.MANUAL, [], SPAM_MESSAGES))
    assert not find_suspects(model, inbox, fit_result.weight_deltas[0]).any()
    assert_filters_spam(model)


def test_fit_excluded_label_counts_for_neither_class():
    block = make_source_block(LabelSource.FOLDER, HAM_MESSAGES + SPAM_MESSAGES[:60], SPAM_MESSAGES[60:])
    model, fit_result = train_model(block)
    (weight_deltas,) = fit_result.weight_deltas
    assert weight_deltas[300:360].tolist() == [-1] * 60
    effective_counts = TokenCounts.sum([model.counts, fit_result.weighted_count_delta])
    assert effective_counts.values.min() >= 0
    assert effective_counts.get_class_counts().tolist() == [
        (1 + weight_deltas[block.labels == label]).sum() for label in (HAM, SPAM)
    ]


@pytest.mark.parametrize("label_source", [LabelSource.MANUAL, LabelSource.CORRECTION])
def test_fit_manual_label_is_never_suspected_or_excluded(label_source):
    manual_block = make_source_block(label_source, SPAM_MESSAGES[:10], [])
    model, fit_result = train_model(
        manual_block, make_source_block(LabelSource.FOLDER, HAM_MESSAGES, SPAM_MESSAGES[10:])
    )
    assert fit_result.weight_deltas[0].min() >= 0
    assert not find_suspects(model, manual_block, fit_result.weight_deltas[0]).any()


@cache
def make_noisy_dataset():
    raw_messages = HAM_MESSAGES[:60] + SPAM_MESSAGES[:50]
    label_sources = [
        (LabelSource.FOLDER, LabelSource.IMPORT, LabelSource.MANUAL)[n % 7 // 3].code for n in range(110)
    ]
    return raw_messages, np.array([HAM] * 75 + [SPAM] * 35, np.int16), np.array(label_sources, np.int8)


@settings(max_examples=5)
@given(st.permutations(range(110)))
def test_fit_noisy_labels_is_independent_of_order(order):
    def fit_rows(rows):
        raw_messages, labels, label_sources = make_noisy_dataset()
        block = make_labeled_block(
            LabelSource.NONE, extract_test_features(*(raw_messages[row] for row in rows)), labels[rows]
        )
        return train_model(block._replace(label_sources=label_sources[rows]))[1]

    first, second = fit_rows(list(range(110))), fit_rows(order)
    assert first.weight_deltas[0].min() == -1
    assert second.parameters == first.parameters
    assert second.weight_deltas[0].tolist() == first.weight_deltas[0][order].tolist()


def test_fit_hard_examples_are_upweighted():
    """A small ham cluster uses spam's vocabulary, plus a few words of its own."""
    shop = [make_spam(n) + b"order parcel receipt\n" for n in range(2000, 2012)]
    block = make_block(HAM_MESSAGES + shop, SPAM_MESSAGES)
    _, fit_result = train_model(block)
    (weight_deltas,) = fit_result.weight_deltas
    assert fit_result.weighted_count_delta.is_equal_to(TokenCounts.from_features(*block, weight_deltas))
    assert weight_deltas[300:312].mean() > 3 > 1 > weight_deltas[:300].mean()


def test_fit_mostly_hard_examples_caps_mean_weight_delta():
    _, fit_result = train_model(
        make_block(
            HAM_MESSAGES[:60] + [make_spam(n) + b"parcel\n" for n in range(2000, 2040)], SPAM_MESSAGES[:60]
        )
    )
    assert fit_result.weight_deltas[0].mean() == pytest.approx(
        DEFAULT_HYPERPARAMETERS.max_mean_boost, abs=0.15
    )


def compute_prior_log_odds(ham_count, spam_count, noise_rate=0, unlabeled_count=0):
    fractions = np.repeat([noise_rate, 1 - noise_rate], [ham_count, spam_count])
    return calibration.compute_prior_log_odds(
        fractions, np.ones(len(fractions)), unlabeled_count, DEFAULT_HYPERPARAMETERS
    )


def test_prior_log_odds_noisy_labels_are_lower():
    assert 0 > compute_prior_log_odds(5000, 5000) > compute_prior_log_odds(5000, 5000, noise_rate=0.25) + 0.1


def test_prior_log_odds_scarce_ham_is_lower_unless_mail_is_unlabeled():
    assert compute_prior_log_odds(30, 300) < compute_prior_log_odds(30, 300, unlabeled_count=2000) - 1
    assert compute_prior_log_odds(30, 300) < compute_prior_log_odds(3000, 300) - 1


def test_prior_log_odds_ten_ham_labels_are_lower_whatever_is_unlabeled():
    few, many = (compute_prior_log_odds(count, count, unlabeled_count=2000) for count in (10, 50))
    assert few < many - 0.5


def test_noise_rate_inbox_of_mostly_spam_does_not_discredit_junk():
    block = make_source_block(
        LabelSource.FOLDER, HAM_MESSAGES[:60] + SPAM_MESSAGES[:110], SPAM_MESSAGES[110:]
    )
    model, _ = train_model(block, iteration_count=0)
    assert model.parameters.get_noise_rate(HAM, LabelSource.FOLDER) == pytest.approx(110 / 170, rel=0.25)
    assert model.parameters.get_noise_rate(SPAM, LabelSource.FOLDER) < 0.05


def test_noise_rate_corrections_reveal_inbox_spam_unlike_junk():
    subtle_spam = make_mixed_messages(random.Random(0).sample(range(2000, 2080), 80), 0.65)
    folders = make_source_block(
        LabelSource.FOLDER,
        make_mixed_messages(range(1000, 1300), 0.1) + subtle_spam[:40],
        make_mixed_messages(range(150), 0.95),
    )
    with_manual_labels, with_corrections = (
        train_model(folders, make_source_block(source, [], subtle_spam[40:]))[0].parameters.get_noise_rate(
            HAM, LabelSource.FOLDER
        )
        for source in (LabelSource.MANUAL, LabelSource.CORRECTION)
    )
    assert 20 / 340 < with_corrections < 60 / 340  # 40 labels are wrong
    assert with_manual_labels < with_corrections / 2


def test_tuned_model_20_percent_noise_ranks_as_well_as_multinomial():
    flipped = [
        [make_overlapping_message(int((n % 5 == 0) != label), n + 500 * label) for n in range(200)]
        for label in (0, 1)
    ]
    held_out, true_labels = make_block(
        make_overlapping_messages(0, 200, 5000), make_overlapping_messages(1, 200, 5000)
    )
    tuned, textbook = (
        compute_roc_auc(
            train_model(make_source_block(LabelSource.IMPORT, *flipped), settings=ModelSettings(name))[0]
            .predict(held_out)
            .log_odds,
            true_labels == SPAM,
        )
        for name in ("tuned", "textbook")
    )
    assert tuned > max(0.95, textbook - 0.002)
