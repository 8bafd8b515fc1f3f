import numpy as np

from nbmail.classifier.active_learning import select_messages_to_label
from nbmail.classifier.dataset import Dataset
from nbmail.classifier.labels import LabelSource
from tests.helpers.messages import make_ham, make_message, make_spam
from tests.helpers.models import (
    make_block,
    make_labeled_block,
    make_mixed_messages,
    make_unlabeled_block,
    train_model,
    with_manual_labels,
)

RECEIPTS = [
    make_message(f"Receipt {n}", f"Your order {n} has shipped by parcel", "shop@shop.example")
    for n in range(15)
]
LABELED_BLOCK = make_block(make_mixed_messages(range(30), 0.1), make_mixed_messages(range(30, 60), 0.9))
UNLABELED_BLOCK = make_unlabeled_block(
    make_mixed_messages(range(100, 150), 0.1) + make_mixed_messages(range(150, 200), 0.9)
)


def select_messages(count, *blocks):
    """Return `(block index, row)` pairs, from a model without self-training."""
    blocks = with_manual_labels(*blocks)
    model, fit_result = train_model(*(block for block in blocks if block.labels.max() >= 0))
    deltas = [
        *fit_result.weight_deltas,
        *(np.zeros_like(block.labels) for block in blocks if block.labels.max() < 0),
    ]
    is_eligible = [np.ones(len(block.labels), bool) for block in blocks]
    return select_messages_to_label(Dataset(blocks), model, deltas, is_eligible, count)


def select_block_indices(count, *blocks):
    return [block_index for block_index, _ in select_messages(count, *blocks)]


def test_selection_no_labels_covers_each_common_cluster():
    clusters = [map(make_ham, range(40)), map(make_spam, range(20)), RECEIPTS, [b"Subject: zzz\n\nqqq"]]
    assert sorted(select_block_indices(3, *map(make_unlabeled_block, clusters))) == [0, 1, 2]


def test_selection_similar_messages_prefers_most_uncertain():
    uncertain_block = make_unlabeled_block(make_mixed_messages([900], 0.5))
    assert select_block_indices(1, LABELED_BLOCK, UNLABELED_BLOCK, uncertain_block) == [2]


def test_selection_prefers_mail_unlike_labeled_mail():
    blocks = map(make_unlabeled_block, (map(make_ham, range(5, 40)), RECEIPTS))
    assert select_block_indices(1, make_block(list(map(make_ham, range(5)))), *blocks) == [2]


def test_selection_returns_each_unlabeled_message_once():
    selected = select_messages(20, LABELED_BLOCK, make_unlabeled_block(RECEIPTS[:4]))
    assert sorted(selected) == [(1, row) for row in range(4)]


def test_selection_large_list_is_asked_once_per_predicted_class():
    posts = make_unlabeled_block(make_mixed_messages(range(1000, 1060), 0.5, List_Id="<talk.example>"))
    assert select_block_indices(10, LABELED_BLOCK, UNLABELED_BLOCK, posts).count(2) == 2


def test_selection_frequent_unlabeled_sender_with_high_score_is_asked_once():
    newsletters = make_unlabeled_block(make_mixed_messages(range(1000, 1030), 0.9, "news@shop.example"))
    assert select_block_indices(5, LABELED_BLOCK, UNLABELED_BLOCK, newsletters).count(2) == 1


def test_selection_spam_campaigns_in_inbox_are_asked_about_at_most_once():
    campaigns = [make_spam(200 + n) + b"copy%d\n" % copy for n in range(8) for copy in range(2)]
    inbox = [*map(make_ham, range(150)), *campaigns]
    block = make_labeled_block(LabelSource.FOLDER, *make_block(inbox, list(map(make_spam, range(100)))))
    campaign_indices = [(row - 150) // 2 for _, row in select_messages(30, block)]
    assert len(campaign_indices) == len(set(campaign_indices)) > 0
    assert set(campaign_indices) <= set(range(8))


def test_selection_too_few_ham_labels_asks_about_answered_list_again():
    posts = make_mixed_messages(range(1000, 1030), 0.1, List_Id="<talk.example>")
    labeled_block = make_block(posts[:3], make_mixed_messages(range(30, 60), 0.9))
    unlabeled_spam = make_unlabeled_block(make_mixed_messages(range(150, 200), 0.9))
    assert select_block_indices(5, labeled_block, unlabeled_spam, make_unlabeled_block(posts[3:])) == [2] * 5
