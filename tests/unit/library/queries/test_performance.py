import numpy as np
import pytest

from nbmail.library.importer.pipeline import import_mail
from nbmail.library.library import update_settings
from nbmail.library.queries.overview import build_overview
from nbmail.library.queries.performance import estimate_performance
from nbmail.library.queries.review import select_review_messages
from nbmail.library.training.labels import label_messages
from nbmail.library.training.rescorer import rescore_stale_messages
from nbmail.library.training.scorer import classify_raw_messages
from nbmail.library.training.trainer import refit_if_stale
from nbmail.library.training.verdict import Verdict
from tests.helpers.messages import make_ham, make_spam, write_mbox
from tests.helpers.models import make_mixed_messages

# Shuffled, because a seed is part of its sender address.
SEEDS = np.random.default_rng(0).permutation(700).tolist()


@pytest.fixture
def reviewed_library(library, tmp_path):
    """400 messages of overlapping classes, of which 60 were labeled in Review."""
    mail = make_mixed_messages(SEEDS[:250], 0.25) + make_mixed_messages(SEEDS[250:400], 0.75)
    import_mail(library, [write_mbox(tmp_path / "mail.mbox", mail)])
    assert estimate_performance(library) is None
    for _ in range(6):
        ids = np.array(select_review_messages(library, 10))
        label_messages(library, ids[ids <= 250], "ham")
        label_messages(library, ids[ids > 250], "spam")
        refit_if_stale(library)
    rescore_stale_messages(library)
    return library


def test_estimate_after_review_is_near_held_out_recall(reviewed_library):
    results = classify_raw_messages(reviewed_library, make_mixed_messages(SEEDS[400:], 0.75))
    recall = np.mean([result.verdict == Verdict.SPAM for result in results])
    estimate = estimate_performance(reviewed_library)
    assert estimate.recall == pytest.approx(recall, abs=0.15)
    assert estimate.recall_interval[0] < recall < estimate.recall_interval[1]
    lenient_estimate = estimate_performance(reviewed_library, 0.5)
    assert lenient_estimate.recall > estimate.recall
    assert lenient_estimate.false_positive_count > estimate.false_positive_count


def test_estimate_is_same_in_overview_banner_and_evaluate(trained_library, nbmail):
    update_settings(trained_library, spam_threshold=1 - 1e-15)
    (report,) = nbmail("evaluate", "--json").rows
    overview = build_overview(trained_library)
    assert report["estimate"]["recall"] == overview.performance.recall < 0.5
    assert f"about {overview.performance.recall:.0%} of spam. Your spam threshold" in str(
        overview.health_warning.message
    )


def test_estimate_few_ham_labels_bounds_false_positives_by_label_count(library, tmp_path, nbmail):
    import_mail(library, [write_mbox(tmp_path / "ham.mbox", map(make_ham, range(50)))], "ham")
    import_mail(library, [write_mbox(tmp_path / "spam.mbox", map(make_spam, range(50)))], "spam")
    import_mail(library, [write_mbox(tmp_path / "unlabeled.mbox", map(make_ham, range(50, 250)))])
    estimate = nbmail("evaluate", "--json").rows[0]["estimate"]
    assert estimate["false_positive_rate"] < 0.0001
    assert estimate["false_positive_interval"][1] == pytest.approx(1.96**2 / (50 + 1.96**2), abs=0.0005)
    assert "under 7.2% false positives, as far as 50 non-spam labels can show" in nbmail("evaluate").output


def test_list_review_view_returns_next_questions_in_order(trained_library, nbmail):
    rows = nbmail("list", "--view", "review", "--limit", 3, "--json").rows
    assert [row["id"] for row in rows] == select_review_messages(trained_library, 3)
    assert [row["label"] for row in rows] == [None] * 3
