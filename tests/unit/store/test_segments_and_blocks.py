"""Count segments and feature blocks."""

import numpy as np
import pytest

from nbmail.classifier.counts import TokenCounts
from nbmail.library.importer import pipeline
from nbmail.library.maintenance import integrity
from nbmail.library.training.categories import add_category
from nbmail.store import count_segments, feature_blocks
from tests.helpers.messages import make_ham, write_mbox
from tests.helpers.models import select_token_counts


def test_read_counts_with_token_ids_matches_full_read(trained_library, monkeypatch):
    with trained_library.write_transaction() as db:
        all_counts = count_segments.CountStore("unweighted").read_counts(db)
        monkeypatch.setattr(count_segments, "TOKENS_PER_PAGE", 16)
        monkeypatch.setattr(count_segments, "_TOKENS_PER_LOOKUP", 3)
        trained_library.count_store.replace_counts(db, all_counts)
        token_ids = np.unique(
            [np.uint64(0), *all_counts.token_ids[[0, 15, 16, 700, -1]], all_counts.token_ids[-1] + 1]
        )
        assert (
            count_segments.CountStore("unweighted")
            .read_counts(db, token_ids)
            .is_equal_to(select_token_counts(all_counts, token_ids))
        )


def test_merge_segments_in_chunks_preserves_counts(library, tmp_path, monkeypatch):
    monkeypatch.setattr(count_segments, "TOKENS_PER_PAGE", 7)
    monkeypatch.setattr(count_segments, "_PAGES_PER_CHUNK", 3)
    add_category(library, "Receipts")
    for index, name in enumerate(["ham", "Receipts", "spam"] * 7):
        pipeline.import_mail(
            library, [write_mbox(tmp_path / "box", map(make_ham, range(index, 2 * index + 1)))], name
        )
    with library.write_transaction() as db:
        library.count_store.merge_segments(db, merge_all=True)
        assert len(count_segments.list_segments(db, "unweighted")) == 1
    assert integrity.check_integrity(library) == []


@pytest.mark.parametrize(
    "errors",
    [
        [[1, -1, 0], [0, 0, 0], [0, 0, 0], [0, 0, 0]],  # moved to another token
        [[0, 0, 1], [0, 0, 0], [0, 0, -1], [0, 0, 0]],  # moved to another class
        [[0, 0, 0], [0, 0, 0], [0, 0, 0], [0, 1, 0]],
    ],
)
def test_check_integrity_wrong_counts_with_correct_totals_reports_difference(trained_library, errors):
    with trained_library.write_transaction() as db:
        counts = trained_library.count_store.read_counts(db)
        delta = TokenCounts(counts.token_ids[:3], np.array(errors, np.int32), np.zeros_like(counts.totals))
        trained_library.count_store.append_counts(db, delta)
    assert list(map(str, integrity.check_integrity(trained_library))) == ["The counts differ from a recount."]


def test_append_block_with_single_messages_merges_blocks(library, tmp_path):
    for index in range(33):
        pipeline.import_mail(library, [write_mbox(tmp_path / "box", [make_ham(index)])], "ham")
    with library.read_transaction() as db:
        assert len(feature_blocks.list_block_ranges(db)) == 2
    assert integrity.check_integrity(library) == []
