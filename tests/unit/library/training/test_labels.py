import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nbmail.library.importer import pipeline
from nbmail.library.importer.preview import preview_import
from nbmail.library.library import Library, is_fit_current
from nbmail.library.maintenance import integrity
from nbmail.library.queries import message_details
from nbmail.library.queries.overview import build_overview
from nbmail.library.training import labels, rescorer, trainer
from nbmail.library.training.labels import set_labels
from nbmail.library.training.message_index import get_message_index
from nbmail.library.training.sender_rules import add_sender_rule
from nbmail.store import count_segments, revisions
from nbmail.store.labels import get_labels
from tests.helpers.messages import make_ham, write_mbox

actions = st.one_of(
    st.tuples(st.sets(st.integers(1, 100), min_size=1, max_size=8), st.sampled_from(["ham", "spam", None])),
    st.sampled_from(["undo", "redo", "refit"]),
)


def refit_and_get_scores(library):
    trainer.refit_if_stale(library)
    rescorer.rescore_stale_messages(library)
    return get_message_index(library).log_odds[1:]


@settings(max_examples=15)
@given(st.lists(actions, max_size=12))
def test_labeling_in_any_order_equals_batch_training(trained_template, history):
    with tempfile.TemporaryDirectory() as directory:
        with Library(Path(shutil.copy(trained_template, directory))) as incremental_library:
            for action in history:
                if action == "refit":
                    trainer.refit_if_stale(incremental_library)
                elif action in ("undo", "redo"):
                    labels.undo_label_change(incremental_library, redo=action == "redo")
                else:
                    labels.label_messages(incremental_library, *action)
            assert integrity.check_integrity(incremental_library) == []
            classes, scores, expected_counts = (
                get_message_index(incremental_library).classes,
                refit_and_get_scores(incremental_library),
                incremental_library.load_model().counts,
            )
            with incremental_library.read_transaction() as db:
                final_labels = get_labels(db, range(len(classes)))
        with Library(Path(directory) / "once.db") as batch_library:
            sources = [trained_template.with_name(f"{name}.mbox") for name in ("good", "spam", "new")]
            pipeline.import_mail(batch_library, sources)
            for label in set(final_labels.values()):
                set_labels(
                    batch_library,
                    [message_id for message_id in final_labels if final_labels[message_id] == label],
                    label,
                    None,
                )
            assert batch_library.load_model().counts.is_equal_to(expected_counts)
            assert refit_and_get_scores(batch_library) == pytest.approx(scores, abs=1e-3)


def test_label_one_message_appends_small_segment_and_updates_scores(trained_library):
    with trained_library.read_transaction() as db:
        before = set(count_segments.list_segments(db, "unweighted"))
    (old,) = message_details.explain_stored_messages(trained_library, [82])
    labels.label_messages(trained_library, [81], "spam")
    with trained_library.read_transaction() as db:
        (added,) = set(count_segments.list_segments(db, "unweighted")) ^ before
    assert added.token_count < 200
    assert not is_fit_current(trained_library.read_state())
    assert message_details.explain_stored_messages(trained_library, [82])[0].probability > old.probability


def test_filter_too_few_labels_reports_shortfall_and_abstains(trained_library):
    labels.label_messages(trained_library, range(43, 81), None)
    refit_and_get_scores(trained_library)
    assert build_overview(trained_library).missing_label_counts == (0, 1)
    assert build_overview(trained_library).view_counts["spam"] == 2
    assert message_details.explain_stored_messages(trained_library, [95])[0].abstain_reason


def test_reset_training_after_cleared_label_counts_as_its_undo_does(trained_library):
    labels.label_messages(trained_library, [1], None)
    assert labels.reset_training(trained_library) == 79
    assert str(labels.undo_label_change(trained_library)) == "resetting the training (79)"


def test_reset_training_is_undone_in_one_step(trained_library):
    assert labels.reset_training(trained_library) == 80
    assert len(trained_library.load_model().counts.token_ids) == 0
    labels.undo_label_change(trained_library)
    assert (
        build_overview(trained_library).ham_label_count,
        build_overview(trained_library).spam_label_count,
    ) == (40, 40)


def test_remove_category_folder_label_is_not_inherited_by_next_category(nbmail, library, tmp_path):
    nbmail("category", "add", "Work")
    nbmail("import", "--label", "Work", write_mbox(tmp_path / "box", [make_ham(1)]))
    nbmail("category", "remove", "Work")
    nbmail("category", "add", "Bills")
    assert [directory.default_label for directory in preview_import(library, [tmp_path / "box"]).folders] == [
        "ham"
    ]


def test_label_change_invalidates_only_its_block(trained_library):
    def get_block_revisions():
        with trained_library.read_transaction() as db:
            return revisions.get_block_revisions(db, revisions.MESSAGE_INDEX_KEYS, 2)

    trainer.refit_if_stale(trained_library)
    old_revisions = get_block_revisions()
    labels.label_messages(trained_library, [1, 81], "spam")
    labels.undo_label_change(trained_library)
    new_revisions = get_block_revisions()
    assert new_revisions[0] != old_revisions[0] and new_revisions[1] == old_revisions[1]


def test_undo_of_sender_rule_keeps_fit(trained_library):
    trainer.refit_if_stale(trained_library)
    add_sender_rule(trained_library, "deals.example", allow=False)
    labels.undo_label_change(trained_library)
    assert is_fit_current(trained_library.read_state())
