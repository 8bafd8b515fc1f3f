from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbmail.classifier.counts import TokenCounts
from nbmail.classifier.explanation.explainer import compute_explanations
from nbmail.classifier.model import Model
from nbmail.mail.message import parse_message
from tests.helpers.messages import SPAM_WORDS, make_ham, make_message, make_spam
from tests.helpers.models import (
    SETTINGS_VARIANTS,
    explain_raw,
    extract_test_features,
    make_block,
    make_overlapping_messages,
    train_model,
)
from tests.helpers.modern_messages import PROVIDERS, make_delivered_message

HAM_MESSAGES = [
    *make_overlapping_messages(0, 30),
    *map(make_ham, range(10)),
    make_message("开会", "明天下午开会讨论项目进度"),
]
SPAM_MESSAGES = [*make_overlapping_messages(1, 30), *map(make_spam, range(10))]
SPAM_MESSAGES += [
    make_message("代开发票", f"本公司代开发票，{n} http://www.fapiao.example/") for n in range(3)
]
BLOCK = make_block(HAM_MESSAGES, SPAM_MESSAGES)
text_fragments = st.sampled_from(
    ["w1", "w5", "w6", "casino", "meeting", "代开", "发票", "开会", "!", "\n", " ", " ", "."]
)
any_settings = st.sampled_from(SETTINGS_VARIANTS)


@cache
def get_trained_model(settings=SETTINGS_VARIANTS[0]):
    return train_model(BLOCK, settings=settings)


def explain_message(raw):
    return explain_raw(get_trained_model()[0], raw)


def assert_sums_to_score(explanation, score):
    listed = sum(item.contribution for item in explanation.evidence)
    assert (
        explanation.intercept + listed + explanation.unlisted_contribution + explanation.isotonic_adjustment
        == pytest.approx(score, abs=1e-9)
    )
    assert explanation.log_odds == pytest.approx(score, abs=1e-9)
    groups = sum(group.contribution for group in explanation.groups)
    assert explanation.intercept + groups + explanation.isotonic_adjustment == pytest.approx(score, abs=1e-9)
    ids = [token for item in explanation.evidence for token in item.token_ids]
    assert len(ids) == len(set(ids))


@given(any_settings, st.lists(text_fragments, max_size=6), st.lists(text_fragments, max_size=80))
def test_explanation_arbitrary_message_sums_to_score(settings, subject, body):
    model, _ = get_trained_model(settings)
    raw = make_message("".join(subject).replace("\n", ""), "".join(body))
    explanation = explain_raw(model, raw)
    assert_sums_to_score(explanation, model.predict(extract_test_features(make_ham(1), raw)).log_odds[1])
    assert (explanation.isotonic_adjustment != 0) == (settings.calibration == "isotonic")


@pytest.mark.parametrize("settings", SETTINGS_VARIANTS)
def test_explanation_labeled_message_sums_to_leave_one_out_score(settings):
    model, fit_result = get_trained_model(settings)
    explanations = compute_explanations(
        model, list(map(parse_message, HAM_MESSAGES + SPAM_MESSAGES)), *BLOCK, *fit_result.weight_deltas
    )
    for explanation, score in zip(
        explanations, model.predict(*BLOCK, *fit_result.weight_deltas).log_odds, strict=True
    ):
        assert_sums_to_score(explanation, score)


def test_evidence_in_batch_equals_evidence_alone():
    def summarize_evidence(explanation):
        return [
            (str(item.description), item.spans, round(item.contribution, 9)) for item in explanation.evidence
        ]

    raw_messages = [HAM_MESSAGES[0], SPAM_MESSAGES[-1], b"Subject:\n\n", HAM_MESSAGES[-1], SPAM_MESSAGES[31]]
    batch_explanations = compute_explanations(
        get_trained_model()[0], list(map(parse_message, raw_messages)), extract_test_features(*raw_messages)
    )
    assert list(map(summarize_evidence, batch_explanations)) == [
        summarize_evidence(explain_message(raw)) for raw in raw_messages
    ]


def test_evidence_is_sorted_by_strength_with_counts_and_spans():
    raw = make_message(body="A Casino, a meeting and a casino " + " ".join(f"w{n}" for n in range(3)))
    evidence = explain_message(raw).evidence
    strengths = [abs(item.contribution) for item in evidence if item.is_visible_in_message]
    assert strengths == sorted(strengths, reverse=True)
    by_word = {item.text: item for item in evidence if item.field_key == "body"}
    assert by_word["casino"].contribution > 0 > by_word["meeting"].contribution
    assert by_word["casino"].spans == ((2, 8), (26, 32))
    expected_spam_count = sum("casino" in parse_message(raw).text for raw in SPAM_MESSAGES)
    assert (by_word["casino"].ham_count, by_word["casino"].spam_count) == (0, expected_spam_count)


@pytest.mark.parametrize(
    ("text", "expected_words"),
    [
        ("本公司可以代开发票，价格优惠", {"公司", "开发票", "价格", "优惠"}),
        (
            "お客様のアカウントが停止されました。お支払いを確認してください",
            {"お客様", "アカウント", "停止", "お支払い", "確認"},
        ),
        ("무료쿠폰 대출상담", {"무료쿠폰", "대출상담"}),
        ("สินเชื่อ", {"สินเชื่อ"}),
    ],
)
def test_evidence_unspaced_script_lists_whole_words(text, expected_words):
    spam_messages = [make_message(f"n{n}", text) for n in range(5)]
    model, _ = train_model(make_block(list(map(make_ham, range(5))), spam_messages))
    raw = make_message("Hi", text)
    explanation = explain_raw(model, raw)
    assert_sums_to_score(explanation, model.predict(extract_test_features(raw)).log_odds[0])
    words = [item for item in explanation.evidence if item.field_key == "body"]
    assert {item.text for item in words} == expected_words
    assert all([text[start:end] for start, end in item.spans] == [item.text] for item in words)


def test_evidence_chinese_word_with_separator_is_listed_without_it():
    spam_messages = [make_message(f"n{n}", "发*票") for n in range(5)]
    model, _ = train_model(make_block(list(map(make_ham, range(5))), spam_messages))
    evidence = explain_raw(model, make_message("Hi", "发*票")).evidence
    assert [item.text for item in evidence if item.field_key == "body"] == ["发票"]


@pytest.mark.parametrize(("name", "is_listed"), [("Wang Fang", True), ("张伟", False)])
def test_evidence_name_mismatch_is_listed_for_latin_names_only(name, is_listed):
    ham_messages = [make_message(f"h{n}", sender=f"Ada <ada@h{n}.example>") for n in range(9)]
    spam_messages = [make_message(f"s{n}", sender=f"Bank <x@s{n}.example>") for n in range(9)]
    model, _ = train_model(make_block(ham_messages, spam_messages))
    evidence = explain_raw(model, make_message(sender=f"{name} <zhangwei@example.cn>")).evidence
    assert any(item.field_key == "display_name" for item in evidence) == is_listed


def test_key_evidence_prefers_prominent_words_and_omits_generic_ones():
    spam_messages = [make_message(f"n{n}", "bring feet roulette poker") for n in range(12)]
    model, _ = train_model(make_block(list(map(make_ham, range(12))), spam_messages))
    explanation = explain_raw(model, make_message("Poker or roulette", "feet, roulette, bring, poker"))
    assert {"feet", "bring"} <= {item.text for item in explanation.evidence}
    assert {item.text for item in explanation.groups[0].key_evidence} == {"poker", "roulette"}


@pytest.mark.parametrize(
    ("subject", "body", "expected"),
    [
        ("Firmware", "firmware, device", ["firmware"]),
        ("Hi", "firmware, device, " * 4, []),
        ("Devices", "firmware, device", []),
    ],
)
def test_key_evidence_ham_lists_only_subject_words(subject, body, expected):
    ham_messages = [make_message(f"n{n}", "device firmware") for n in range(12)]
    model, _ = train_model(make_block(ham_messages, list(map(make_spam, range(12)))))
    wording = explain_raw(model, make_message(subject, body)).groups[0]
    assert "device" in {item.text for item in wording.evidence}
    assert [item.text for item in wording.key_evidence] == expected


@pytest.mark.parametrize(("subject", "expected"), [("Hi", []), ("Roulette", ["roulette"])])
def test_key_evidence_word_of_few_spam_messages_needs_subject(subject, expected):
    spam_messages = [*map(make_spam, range(100)), *(make_message(f"n{n}", "roulette") for n in range(4))]
    model, _ = train_model(make_block(list(map(make_ham, range(200))), spam_messages))
    wording = explain_raw(model, make_message(subject, "roulette, roulette")).groups[0]
    assert "roulette" in {item.text for item in wording.evidence}
    assert [item.text for item in wording.key_evidence] == expected


def test_key_evidence_small_library_lists_word_of_one_class():
    spam_messages = [*map(make_spam, range(8)), *(make_message(f"n{n}", "roulette") for n in range(4))]
    model, _ = train_model(make_block(list(map(make_ham, range(12))), spam_messages))
    wording = explain_raw(model, make_message("Roulette", "roulette")).groups[0]
    assert [item.text for item in wording.key_evidence] == ["roulette"]


def test_key_evidence_reply_omits_correspondent_names():
    body = "Thanks, Marcus. The firmware works.\n\nOn Monday, Marcus Webb wrote:\n> Try this firmware"
    ham_messages = [make_message(f"n{n}", body) for n in range(12)]
    model, _ = train_model(make_block(ham_messages, list(map(make_spam, range(12)))))
    wording = explain_raw(
        model, make_message("Firmware", body + " Marcus" * 2, In_Reply_To="<1@example.org>")
    ).groups[0]
    assert "marcus" in {item.text for item in wording.evidence}
    assert [item.text for item in wording.key_evidence] == ["firmware"]


def test_evidence_host_parts_form_one_item():
    evidence = explain_message(make_message(body="http://www.fapiao.example/")).evidence
    assert [str(item.description) for item in evidence if item.field_key == "links"] == [
        "link to: www.fapiao.example"
    ]


def test_attribution_bigrams_and_shapes_go_to_covered_words():
    model, raw = get_trained_model()[0], make_message("zzz", "casino jackpot\nlottery winner")
    wording = explain_raw(model, raw).groups[0]
    assert {item.text for item in wording.evidence} == {"casino", "jackpot", "lottery", "winner"}
    features = extract_test_features(raw)
    contributions = dict(
        zip(features.token_ids.tolist(), model.compute_contributions(features)[1], strict=True)
    )
    assert wording.contribution > 1.1 * sum(contributions[item.token_ids[0]] for item in wording.evidence)
    assert abs(wording.unlisted_contribution) < 0.05 * wording.contribution


@pytest.mark.parametrize("settings", SETTINGS_VARIANTS)
def test_evidence_sign_agrees_with_counts(settings):
    model, fit_result = get_trained_model(settings)
    explanations = compute_explanations(
        model, list(map(parse_message, HAM_MESSAGES + SPAM_MESSAGES)), *BLOCK, *fit_result.weight_deltas
    )
    evidence = [item for explanation in explanations for item in explanation.evidence]
    assert len(evidence) > len(explanations)
    assert all(item.contribution * (item.spam_count - item.ham_count) >= 0 for item in evidence)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_evidence_old_ham_and_recent_spam_lists_visible_fields_first(provider):
    spam_text = "Das Angebot ist nicht für alle, das Gewinnspiel: gewinnen, Gewinner, gewinne 2026 »"
    spam_messages = [
        make_delivered_message(provider, f"a@s{n}.example", "Angebot", f"{spam_text} {n}", result="fail")
        for n in range(20)
    ]
    model, _ = train_model(make_block(list(map(make_ham, range(20))), spam_messages))
    explanation = explain_raw(
        model, make_delivered_message(provider, "a@new.example", "Hallo", spam_text, result="fail")
    )
    assert {item.text for item in explanation.groups[0].evidence} == {
        *("angebot", "gewinnspiel", "gewinnen", "gewinner", "gewinne")
    }
    assert {item.field_key for item in explanation.evidence[:5]} <= {"body", "spf", "dkim", "dmarc"}
    passing = explain_raw(model, make_delivered_message(provider, "a@new.example", "Hallo", spam_text))
    assert {item.field_key for item in passing.evidence[:5]} == {"body"}
    assert sum(item.text.startswith("gewinn") for item in explanation.select_top_evidence(4)) <= 2


def test_evidence_spam_mislabeled_as_ham_still_lists_spam_words():
    inbox, missed, spam_messages = (
        list(map(make_ham, range(100))),
        *(list(map(make_spam, range(n, 60))) for n in (0, 30)),
    )
    clean, _ = train_model(make_block(inbox, spam_messages))
    exclusion_delta = TokenCounts.from_features(*make_block(missed), np.full(len(missed), -1, np.int16))
    counts = TokenCounts.from_features(*make_block(inbox + missed, spam_messages))
    model = Model(counts, exclusion_delta, clean.parameters, clean.settings, clean.muted_token_ids)
    explanation = explain_raw(model, make_spam(500))
    top_evidence = explanation.select_top_evidence(4)
    assert explanation.log_odds > 2
    assert len(top_evidence) == 4
    ham_counts, spam_counts = model.counts.get_document_frequencies(
        np.array([item.token_ids[0] for item in top_evidence], np.uint64)
    )
    assert (ham_counts > spam_counts).all()
    assert all(item.text in SPAM_WORDS and item.spam_count > item.ham_count for item in top_evidence)
