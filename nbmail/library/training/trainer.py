"""The slow part of training: rebuilding features from stored messages, and fitting the model's parameters."""

import logging
import zlib
from contextlib import closing

import numpy as np

from nbmail.classifier import trainer
from nbmail.classifier.counts import TokenCounts
from nbmail.classifier.word_models import needs_full_vocabulary
from nbmail.i18n import TranslatableText
from nbmail.library import batches
from nbmail.library.contacts import add_contacts_from_sent_folders
from nbmail.library.library import Library, collect_token_ids, is_fit_current, is_rebuild_pending
from nbmail.library.message_loader import iter_compressed_batches
from nbmail.library.parser import ParsedBatch, clear_feature_rows, parse_compressed_batch
from nbmail.library.training import samples
from nbmail.library.training.labels import add_counts
from nbmail.library.training.muted_words import recompute_token_ids
from nbmail.store import feature_blocks, file_lock, labels, messages, model_parameters, preferences, revisions
from nbmail.store.revisions import Checkpoint, RevisionKey
from nbmail.store.serialization import MessageIds
from nbmail.util.progress import NULL_PROGRESS, Progress

_logger = logging.getLogger(__name__)


def rebuild_features(library: Library, progress: Progress = NULL_PROGRESS) -> None:
    """Recompute features and counts if derived data was discarded. Resumes after an interruption."""
    while library.is_rebuilding():
        initial_state = library.read_state()
        end_id = initial_state[Checkpoint.REBUILD_END]
        stored_batches = iter_compressed_batches(library, initial_state[Checkpoint.REBUILT_THROUGH], end_id)
        jobs = ((ids, list(map(dict(batch).get, ids))) for ids, batch in stored_batches)
        with closing(batches.map_in_processes(parse_compressed_batch, jobs)) as groups:
            for [(ids, parsed_batch)] in groups:
                with library.write_transaction() as db:
                    if revisions.read_state(db)[Checkpoint.REBUILT_THROUGH] != ids.start - 1:
                        break  # another process is rebuilding too
                    _store_rebuilt_batch(library, ids, parsed_batch)
                    if ids.stop > end_id:
                        _finish_rebuild(library)
                progress.report(TranslatableText("Rebuilding"), ids.stop - 1, end_id)


def _store_rebuilt_batch(library: Library, ids: range, parsed_batch: ParsedBatch) -> None:
    with library.write_transaction() as db:
        existing_ids = set(messages.filter_existing_ids(db, ids).tolist())
        unused_rows = (row for row, message_id in enumerate(ids) if message_id not in existing_ids)
        block = clear_feature_rows(parsed_batch.features, unused_rows)
        feature_blocks.append_block(db, ids.start, block)
        add_counts(library, TokenCounts.from_features(block, labels.get_label_arrays(db, np.array(ids))[0]))
        messages.update_summaries(db, zip(ids, parsed_batch.summaries, strict=True))
        revisions.set_state_value(db, Checkpoint.REBUILT_THROUGH, ids.stop - 1)


def _finish_rebuild(library: Library) -> None:
    with library.write_transaction() as db:
        for word in preferences.query_muted_words(db):
            preferences.save_muted_word(db, word._replace(token_ids=recompute_token_ids(library, word)))
        add_contacts_from_sent_folders(library)
        revisions.invalidate_revisions(db, RevisionKey.MESSAGES, RevisionKey.REMOVALS)


def is_unlabeled_sample_current(state: revisions.StateSnapshot) -> bool:
    """Return whether, in `state`, the messages are unchanged since the self-training sample was verified."""
    return state[Checkpoint.SAMPLED_REVISION] == state[RevisionKey.MESSAGES]


def rebuild_if_pending(library: Library, progress: Progress = NULL_PROGRESS) -> None:
    """Rebuild and refit if derived data was discarded, as it is after an upgrade."""
    if is_rebuild_pending(library.read_state()):
        refit_if_stale(library, progress)


def refit_if_stale(library: Library, progress: Progress = NULL_PROGRESS) -> None:
    """Refit the parameters if they are stale, or wait for the thread or process that is doing so.

    New unlabeled mail causes a fit only if it changes the self-training sample, which is drawn by content
    hash and has a bounded size. So the larger the library, the less often an arrival costs a fit.
    """
    rebuild_features(library, progress)
    if _may_need_fit(library.read_state()):
        with file_lock.acquire_transient_lock(library.path, "fit", progress.check_cancelled):
            _refit_if_inputs_changed(library, progress)


def _may_need_fit(state: revisions.StateSnapshot) -> bool:
    return not (is_fit_current(state) and is_unlabeled_sample_current(state))


def _refit_if_inputs_changed(library: Library, progress: Progress) -> None:
    with library.read_transaction() as db:
        state = revisions.read_state(db)
        if not _may_need_fit(state):
            return
        unlabeled_ids = samples.select_unlabeled_ids(library)
    if not is_fit_current(state) or zlib.crc32(unlabeled_ids.tobytes()) != state[Checkpoint.SAMPLE_CHECKSUM]:
        _refit(library, state, unlabeled_ids, progress)
        return
    with library.write_transaction() as db:
        if revisions.read_state(db) == state:
            revisions.set_state_value(db, Checkpoint.SAMPLED_REVISION, state[RevisionKey.MESSAGES])


def _refit(
    library: Library, state: revisions.StateSnapshot, unlabeled_ids: MessageIds, progress: Progress
) -> None:
    """Fit and store the parameters. If labels change or messages are removed after `state`, store nothing."""

    def is_superseded() -> bool:
        current_state = library.read_state()
        return any(
            current_state[key] != state[key] for key in (RevisionKey.TRAINING_DATA, RevisionKey.REMOVALS)
        )

    activity = TranslatableText("Calibrating")
    progress.report(activity)
    with library.read_transaction() as db:
        class_counts = library.count_store.read_counts(db, collect_token_ids([])).get_class_counts()
    has_multiple_classes = np.count_nonzero(class_counts) > 1
    sample = (
        samples.draw_training_sample(library, unlabeled_ids, progress)
        if has_multiple_classes
        else samples.EMPTY_SAMPLE
    )
    sampled_label_count = len(sample.ids) - len(unlabeled_ids)
    is_complete_sample = sampled_label_count == class_counts.sum()
    if has_multiple_classes and not is_complete_sample:  # otherwise every segment would be read and cached
        with library.write_transaction() as db:
            library.count_store.merge_segments(db)
    with library.read_transaction() as db:
        if is_superseded():
            return
        settings, muted_token_ids = library.read_settings().model, library.read_muted_token_ids()
        token_ids = (
            None
            if is_complete_sample or needs_full_vocabulary(settings)
            else collect_token_ids(block.features for block in sample.blocks)
        )
        counts = library.count_store.read_counts(db, token_ids)
    _logger.debug("Fitting on %d of %d labels", sampled_label_count, class_counts.sum())
    fit_result = trainer.fit_parameters(
        sample.blocks,
        counts,
        settings,
        muted_token_ids,
        lambda: progress.report(activity),
        sample.sample_weights,
    )
    with library.write_transaction() as db:
        if is_superseded():
            return
        if is_complete_sample:
            library.count_store.merge_segments(db, total=counts)
        library.weighted_count_delta_store.replace_counts(db, fit_result.weighted_count_delta)
        weight_deltas = np.concatenate(fit_result.weight_deltas or [np.empty(0, np.int16)])
        model_parameters.save_parameters(db, fit_result.parameters, sample.ids, weight_deltas)
        revisions.set_state_value(db, Checkpoint.FITTED_REVISION, state[RevisionKey.TRAINING_DATA])
        revisions.set_state_value(db, Checkpoint.SAMPLED_REVISION, state[RevisionKey.MESSAGES])
        revisions.set_state_value(db, Checkpoint.SAMPLE_CHECKSUM, zlib.crc32(unlabeled_ids.tobytes()))
