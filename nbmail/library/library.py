"""`Library`, the handle that this package's operations take as their first argument, on any thread."""

from collections.abc import Hashable, Iterable
from contextlib import closing
from pathlib import Path
from typing import Any, Self

import numpy as np

from nbmail.classifier.model import Model
from nbmail.errors import UserError
from nbmail.features import tokenizer
from nbmail.features.matrix import FeatureMatrix, TokenIds, find_run_starts
from nbmail.library.settings import Settings
from nbmail.store import count_segments, messages, model_parameters, preferences, revisions, schema
from nbmail.store.connection import Database
from nbmail.store.revisions import Checkpoint, RevisionKey
lazy from nbmail.store.database_file import upgrade_database


def require_library(path: Path) -> None:
    """Raise UserError if `path` does not exist."""
    if not path.exists():
        raise UserError("There is no library at {path}. Import some mail first.", path=path)


def is_ready_to_score(path: Path) -> bool:
    """Return whether the library at `path` can score with no migration, rebuild or first fit. Read-only."""
    with closing(Database(path)) as database, database.read_transaction() as db:
        if database.needs_migration:
            return False
        state = revisions.read_state(db)
    is_tokenizer_current = state[Checkpoint.TOKENIZER_VERSION] == tokenizer.TOKENIZER_VERSION
    return is_tokenizer_current and not is_rebuild_pending(state)


def is_rebuild_pending(state: revisions.StateSnapshot) -> bool:
    """Return whether `state` has an unfinished rebuild. Scores are uncalibrated until its first fit."""
    return bool(state[Checkpoint.REBUILD_END]) and not state[Checkpoint.FITTED_REVISION]


def is_fit_current(state: revisions.StateSnapshot) -> bool:
    """Return whether, in `state`, the stored parameters were fitted to the current training data."""
    return state[Checkpoint.FITTED_REVISION] == state[RevisionKey.TRAINING_DATA]


def collect_token_ids(blocks: Iterable[FeatureMatrix]) -> TokenIds:
    """Return the sorted, unique token ids of `blocks`."""
    token_ids = np.concatenate([np.empty(0, np.uint64), *(block.token_ids for block in blocks)])
    token_ids.sort(kind="stable")  # the stable sort merges presorted runs
    return token_ids[find_run_starts(token_ids)]


class Library:
    """An open library: its database, token count stores and in-memory cache."""

    def __init__(
        self,
        path: Path,
        *,
        create: bool = True,
        backup_before_upgrade: bool = True,
        database: Database | None = None,
    ) -> None:
        """Open the library at `path` and migrate it if necessary. Unless `create`, it must exist.

        A caller that has already opened `path` passes it as `database`.
        """
        if not create:
            require_library(path)
        self.database = database or Database(path)
        self.path = self.database.path
        self.read_transaction = self.database.read_transaction
        self.write_transaction = self.database.write_transaction
        self.count_store = count_segments.CountStore("unweighted")
        self.weighted_count_delta_store = count_segments.CountStore("weighted_delta")
        self.cache: dict[Hashable, tuple[Any, Any]] = {}  # see cache.py
        try:
            if self.database.needs_migration:
                upgrade_database(self.database, create_backup=backup_before_upgrade)
            if self.read_state()[Checkpoint.TOKENIZER_VERSION] != tokenizer.TOKENIZER_VERSION:
                self._discard_outdated_derived_data()
        except BaseException:
            self.database.close()  # deletes the write-ahead log of the failed transaction
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    def _discard_outdated_derived_data(self) -> None:
        """Discard data derived by another tokenizer version. `trainer.rebuild_features` recreates it."""
        with self.write_transaction() as db:
            if revisions.read_state(db)[Checkpoint.TOKENIZER_VERSION] != tokenizer.TOKENIZER_VERSION:
                schema.recreate_derived_tables(db)
                revisions.invalidate_revisions(db, *RevisionKey)
                revisions.set_state_value(db, Checkpoint.TOKENIZER_VERSION, tokenizer.TOKENIZER_VERSION)
                revisions.set_state_value(db, Checkpoint.REBUILD_END, messages.get_last_message_id(db))

    def read_state(self) -> revisions.StateSnapshot:
        """Return the current revisions and checkpoints."""
        with self.read_transaction() as db:
            return revisions.read_state(db)

    def is_rebuilding(self) -> bool:
        """Return whether some messages still await a feature rebuild."""
        state = self.read_state()
        return state[Checkpoint.REBUILT_THROUGH] < state[Checkpoint.REBUILD_END]

    def has_too_few_labels(self) -> bool:
        """Return whether there are too few ham or spam labels for any score to yield a verdict."""
        return self.load_model(np.empty(0, np.uint64)).has_too_few_labels()

    def read_settings(self) -> Settings:
        """Return the stored settings, with defaults for those not stored."""
        with self.read_transaction() as db:
            return Settings.from_dict(preferences.load_settings(db))

    def read_muted_token_ids(self) -> TokenIds:
        """Return the sorted token ids of all muted words."""
        with self.read_transaction() as db:
            token_ids = {
                token_id for word in preferences.query_muted_words(db) for token_id in word.token_ids
            }
        return np.array(sorted(token_ids), np.uint64)

    def cache_counts(self) -> None:
        """Load all token counts into memory, for a process that scores many messages one at a time."""
        with self.read_transaction() as db:
            self.count_store.preload_segments(db)
            self.weighted_count_delta_store.preload_segments(db)

    def load_model(self, token_ids: TokenIds | None = None) -> Model:
        """Return the model, restricted to the sorted `token_ids` if given, which loads much faster."""
        with self.read_transaction() as db:
            return Model(
                self.count_store.read_counts(db, token_ids),
                self.weighted_count_delta_store.read_counts(db, token_ids),
                model_parameters.load_parameters(db),
                self.read_settings().model,
                self.read_muted_token_ids(),
            )


def update_settings(library: Library, **changes: Any) -> Settings:
    """Save `changes`, keyed as in `Settings.to_dict`, and return the new settings."""
    with library.write_transaction() as db:
        old_settings = library.read_settings()
        new_settings = Settings.from_dict(old_settings.to_dict() | changes)
        preferences.save_settings(db, changes)
        revisions.invalidate_revisions(db, RevisionKey.POLICY)
        if new_settings.model != old_settings.model:
            revisions.invalidate_revisions(db, RevisionKey.TRAINING_DATA)
    return new_settings
