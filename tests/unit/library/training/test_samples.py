"""Training and scoring in a library that is larger than the training sample and than one block."""

import random
import shutil

import numpy as np
import pytest

from nbmail.library.importer.pipeline import import_mail
from nbmail.library.library import Library
from nbmail.library.maintenance.integrity import check_integrity
from nbmail.library.maintenance.removal import remove_messages
from nbmail.library.queries.message_rows import iter_message_rows
from nbmail.library.queries.overview import build_overview
from nbmail.library.queries.views import View, query_messages
from nbmail.library.training import rescorer, samples
from nbmail.library.training.labels import label_messages
from nbmail.library.training.message_index import get_message_index
from nbmail.library.training.rescorer import rescore_stale_messages
from nbmail.library.training.trainer import refit_if_stale
from nbmail.store import count_segments, feature_blocks, labels, messages, training_sample
from nbmail.util.progress import NULL_PROGRESS, CancelledError, Progress
from tests.helpers.messages import index_by_tag, make_ham, make_message, make_spam, write_mbox
from tests.helpers.models import select_token_counts


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    monkeypatch.setattr(samples, "SAMPLE_SIZE", 90)
    monkeypatch.setattr(samples, "_MAX_PROXY_MESSAGES_PER_CLASS", 8)


def populate_library(library, directory, seed):
    """Import the same messages for any `seed`, but in a different order and different blocks."""
    rng = random.Random(seed)
    for name, raw_messages in (
        ("ham", list(map(make_ham, range(200)))),
        ("spam", list(map(make_spam, range(60)))),
    ):
        rng.shuffle(raw_messages)
        while batch := [raw_messages.pop() for _ in raw_messages[: rng.randrange(20, 90)]]:
            import_mail(library, [write_mbox(directory / "box", batch)], name)
            if rng.random() < 0.5:
                refit_if_stale(library)


def refit_and_get_rows(library):
    refit_if_stale(library)
    rescore_stale_messages(library)
    return index_by_tag(iter_message_rows(library, query_messages(library, View()).ids))


def test_fit_different_label_order_gives_equal_scores(tmp_path):
    probabilities = []
    for seed in (1, 2):
        with Library(tmp_path / f"{seed}.db") as library:
            populate_library(library, tmp_path, seed)
            rows = refit_and_get_rows(library)
            for tag in random.Random(seed).sample([f"g{n}" for n in range(20)], 20):
                label_messages(library, [rows[tag].id], "spam" if tag == "g3" else "ham")
                refit_if_stale(library)
            assert check_integrity(library) == []
            probabilities.append({tag: row.probability for tag, row in refit_and_get_rows(library).items()})
    assert probabilities[0] == pytest.approx(probabilities[1], abs=1e-6)


def test_training_sample_is_bounded_and_includes_manual_and_hard_examples(library, tmp_path):
    populate_library(library, tmp_path, 1)
    import_mail(library, [write_mbox(tmp_path / "missed", map(make_spam, range(60, 64)))], "ham")
    label_messages(library, range(100, 110), "ham")
    sample = samples.draw_training_sample(library, np.empty(0, np.int64), NULL_PROGRESS)
    weights_by_id = dict(zip(sample.ids.tolist(), np.concatenate(sample.sample_weights), strict=True))
    assert [weights_by_id.get(message_id) for message_id in (*range(100, 110), *range(261, 265))] == [1] * 14
    assert 90 <= len(weights_by_id) == len(sample.ids) <= 100
    assert sum(weights_by_id.values()) == pytest.approx(sample.total_label_count) == 264
    assert sum(
        weights_by_id[message_id] for message_id in weights_by_id if 200 < message_id <= 260
    ) == pytest.approx(60)


def test_sample_cache_removed_message_is_dropped(library, tmp_path):
    populate_library(library, tmp_path, 1)
    refit_if_stale(library)
    removed_id = samples.draw_training_sample(library, np.empty(0, np.int64), NULL_PROGRESS).ids[0]
    remove_messages(library, [removed_id])
    refit_if_stale(library)
    with library.read_transaction() as db:
        assert removed_id not in np.concatenate(
            [part.message_ids for part in training_sample.iter_sample_blocks(db)]
        )


@pytest.fixture(scope="module")
def three_block_path(tmp_path_factory):
    directory = tmp_path_factory.mktemp("three blocks")
    raw_messages = (
        b"Subject: Number %d\n\n%b" % (n, b"lottery" if n % 2 else b"agenda") for n in range(9000)
    )
    with Library(directory / "library.db") as library:
        import_mail(library, [write_mbox(directory / "large", raw_messages)])
        label_messages(library, range(1, 9000, 40), "ham")
        label_messages(library, range(2, 9000, 40), "spam")
    return library.path


@pytest.fixture
def large_library(three_block_path, library_path):
    with Library(shutil.copy(three_block_path, library_path)) as library:
        refit_if_stale(library)
        rescore_stale_messages(library)
        yield library


def spy_on(monkeypatch, module, name):
    """Record the positional arguments of each call to `module.name` in the returned list."""
    calls, original = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *args, **kwargs: calls.append(args) or original(*args, **kwargs))
    return calls


def test_label_and_import_one_message_read_only_affected_block(large_library, tmp_path, monkeypatch):
    build_overview(large_library)
    loaded = spy_on(monkeypatch, feature_blocks, "load_block")
    label_reads = spy_on(monkeypatch, labels, "get_label_arrays")
    sorts = spy_on(monkeypatch, messages, "query_sorted_ids")
    label_messages(large_library, [4100], "spam")
    refit_if_stale(large_library)
    assert any(4100 in block_range.message_ids for _, block_range in loaded)
    assert len(loaded) <= 3  # for the counts, the proxy score and the sample
    rescore_stale_messages(large_library)
    build_overview(large_library)
    loaded.clear(), label_reads.clear()
    import_mail(large_library, [write_mbox(tmp_path / "one", [make_message()])])
    rescore_stale_messages(large_library)
    assert build_overview(large_library).view_counts["all"] == 9001
    assert sum(block_range.row_count for _, block_range in loaded) == 1
    assert min(ids.min() for _, ids in label_reads) == 8192
    assert sorts == []
    assert [directory.stored.message_count for directory in build_overview(large_library).folders] == [
        9000,
        1,
    ]
    with Library(large_library.path) as reopened_library:
        for cached, recomputed in zip(
            get_message_index(large_library), get_message_index(reopened_library), strict=True
        ):
            np.testing.assert_array_equal(cached, recomputed)


def test_rescore_large_library_updates_borderline_messages_first(large_library, tmp_path, monkeypatch):
    monkeypatch.setattr(rescorer, "_MESSAGES_PER_COMMIT", 4096)
    monkeypatch.setattr(rescorer, "_MAX_BORDERLINE_COUNT", 1)
    import_mail(large_library, [write_mbox(tmp_path / "one", [b"Subject: Number\n\nlottery agenda"])])
    rescore_stale_messages(large_library)
    before = get_message_index(large_library).log_odds
    label_messages(large_library, range(4, 400, 2), "spam")

    class CancelAfterFirstCommit(Progress):
        def check_cancelled(self):
            if get_message_index(large_library).log_odds is not before:
                raise CancelledError

    with pytest.raises(CancelledError):
        rescore_stale_messages(large_library, CancelAfterFirstCommit())
    (rescored_id,) = np.flatnonzero(get_message_index(large_library).log_odds[1:] != before[1:]) + 1
    distances = np.abs(before - rescorer._BORDERLINE_LOG_ODDS)
    assert distances[rescored_id] == np.nanmin(distances)


def test_count_store_values_above_int8_are_exact(large_library):
    with large_library.read_transaction() as db:
        counts, store = large_library.count_store.read_counts(db), count_segments.CountStore("unweighted")
        store.preload_segments(db)
        assert counts.values.max() > 127
        assert store.read_counts(db, counts.token_ids).is_equal_to(counts)
        subset_ids = counts.token_ids[::7]
        assert store.read_counts(db, subset_ids).is_equal_to(select_token_counts(counts, subset_ids))


def test_evaluation_sample_large_library_keeps_class_ratio(library, tmp_path):
    populate_library(library, tmp_path, 0)
    sample = samples.draw_evaluation_sample(library, 130, NULL_PROGRESS)
    assert np.bincount(np.hstack([block.labels for block in sample.blocks])).tolist() == [100, 30]
    assert sample.total_label_count == 260
