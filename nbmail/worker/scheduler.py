"""Background tasks that keep the fit, the scores and the search index current with the user's changes."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto
from functools import cache

import numpy as np

from nbmail.classifier.labels import UNLABELED
from nbmail.i18n import TranslatableText
from nbmail.library import search_index, sort_orders
from nbmail.library.library import Library, is_fit_current
from nbmail.library.maintenance.removal import compact_if_pending
from nbmail.library.parser import preload_parsers
from nbmail.library.sender_index import get_sender_index
from nbmail.library.training.message_index import MessageIndex, get_message_index
from nbmail.library.training.rescorer import has_current_scores, rescore_stale_messages
from nbmail.library.training.trainer import is_unlabeled_sample_current, rebuild_if_pending, refit_if_stale
from nbmail.library.training.verdict import Verdict
from nbmail.store.revisions import MODEL_KEYS, Checkpoint, RevisionKey, StateSnapshot
from nbmail.util.progress import CancelledError, Progress
from nbmail.worker.protocol import VerdictChanges
lazy from nbmail.library.queries.review import select_review_batch
lazy from nbmail.library.queries.vocabulary import list_vocabulary

# A new label cancels a running fit. A quick fit wastes little that way, so it starts sooner.
_MIN_LABEL_DEBOUNCE_SECONDS, _MAX_LABEL_DEBOUNCE_SECONDS = 0.2, 0.7
_IMPORT_DEBOUNCE_SECONDS = 3.0  # longer than the interval between an import's commits

BackgroundTask = Callable[[Library, Progress], None]


class StepResult(Enum):
    """The outcome of `BackgroundScheduler.run_next_task`."""

    WORKED = auto()
    DEFERRED = auto()  # a task is waiting for labeling or an import to pause
    IDLE = auto()


def _compute_verdict_changes(before: MessageIndex, after: MessageIndex) -> VerdictChanges:
    common_ids = slice(min(len(before.classes), len(after.classes)))
    was_spam, is_spam = (index.verdicts[common_ids] == Verdict.SPAM for index in (before, after))
    ids = np.flatnonzero((was_spam != is_spam) & after.is_present[common_ids])
    ids = ids[(before.classes[ids] == UNLABELED) & (after.classes[ids] == UNLABELED)]
    return VerdictChanges(ids[is_spam[ids]], ids[was_spam[ids]])


@cache
def _preload_once(library: Library) -> None:
    """Load the modules and words that are slow only on first use."""
    preload_parsers()
    list_vocabulary(library)


def _preload_caches(library: Library, progress: Progress) -> None:
    """Load the data that the next user request would otherwise have to wait for."""
    library.cache_counts()
    for column in ("sender", "subject"):
        progress.check_cancelled()
        sort_orders.get_sorted_ids(library, column)
    for preload in (_preload_once, get_sender_index):
        progress.check_cancelled()
        preload(library)
    select_review_batch(library, progress=progress)


class _PreemptibleProgress(Progress):
    """Progress that yields to user requests, and cancels its task when any of `revision_keys` changes."""

    def __init__(self, scheduler: BackgroundScheduler, revision_keys: tuple[RevisionKey, ...]) -> None:
        self._scheduler = scheduler
        self._initial_revisions = {key: scheduler.latest_state[key] for key in revision_keys}

    def report(self, activity: TranslatableText, done_count: int = 0, total_count: int = 0) -> None:
        self._scheduler.progress.report(activity, done_count, total_count)
        self.check_cancelled()

    def check_cancelled(self) -> None:
        self._scheduler.yield_to_requests()
        if any(self._scheduler.latest_state[key] != value for key, value in self._initial_revisions.items()):
            raise CancelledError


class BackgroundScheduler:
    """Selects and runs background tasks on `library`, one at a time.

    Tasks report to `progress` and regularly call `yield_to_requests`, which blocks while user requests have
    priority. `wake_event` is set when the library's state changes.
    """

    def __init__(
        self,
        library: Library,
        progress: Progress,
        yield_to_requests: Callable[[], None],
        is_job_running: Callable[[], bool],
    ) -> None:
        self.progress, self.yield_to_requests = progress, yield_to_requests
        self.latest_state = library.read_state()
        self.wake_event = threading.Event()
        self._library, self._is_job_running = library, is_job_running
        self._last_training_change_time = 0.0
        self._label_debounce_seconds = _MAX_LABEL_DEBOUNCE_SECONDS
        self._baseline_index: MessageIndex | None = None

    def update_state(self, state: StateSnapshot) -> None:
        """Record `state`, and set `wake_event` if it differs from `latest_state`."""
        if state[RevisionKey.TRAINING_DATA] != self.latest_state[RevisionKey.TRAINING_DATA]:
            self._last_training_change_time = time.monotonic()
        if state != self.latest_state:
            self.latest_state = state
            self.wake_event.set()

    def run_next_task(self) -> StepResult:
        """Run the pending task with the highest priority."""
        library, state = self._library, self._library.read_state()
        seconds_since_change = time.monotonic() - self._last_training_change_time
        is_job_running = self._is_job_running()
        if library.is_rebuilding():
            return self._run_task(rebuild_if_pending)
        if not is_fit_current(state):
            debounce_seconds = _IMPORT_DEBOUNCE_SECONDS if is_job_running else self._label_debounce_seconds
            if seconds_since_change < debounce_seconds:
                return StepResult.DEFERRED
            return self._run_task(self._refit, RevisionKey.TRAINING_DATA)
        if not has_current_scores(library):
            return self._run_task(self._rescore, *MODEL_KEYS)
        if not is_job_running and not is_unlabeled_sample_current(state):
            return self._run_task(refit_if_stale, RevisionKey.TRAINING_DATA)
        self._baseline_index = get_message_index(library)
        if is_job_running and (
            state[Checkpoint.NEEDS_VACUUM]
            or not is_unlabeled_sample_current(state)
            or search_index.count_unindexed_messages(library)
        ):
            return StepResult.DEFERRED
        if state[Checkpoint.NEEDS_VACUUM]:
            return self._run_task(lambda library, _: compact_if_pending(library))
        self._run_task(_preload_caches, *MODEL_KEYS, RevisionKey.MESSAGES)
        if search_index.count_unindexed_messages(library):
            return self._run_task(search_index.update_search_index, *MODEL_KEYS, RevisionKey.MESSAGES)
        return StepResult.IDLE

    def _run_task(self, task: BackgroundTask, *revision_keys: RevisionKey) -> StepResult:
        progress = _PreemptibleProgress(self, revision_keys)
        with suppress(CancelledError):
            progress.check_cancelled()
            task(self._library, progress)
        return StepResult.WORKED

    def _refit(self, library: Library, progress: Progress) -> None:
        start_time = time.monotonic()
        refit_if_stale(library, progress)
        self._label_debounce_seconds = min(
            max(time.monotonic() - start_time, _MIN_LABEL_DEBOUNCE_SECONDS), _MAX_LABEL_DEBOUNCE_SECONDS
        )

    def _rescore(self, library: Library, progress: Progress) -> None:
        rescore_stale_messages(library, progress, single_threaded=True)  # leave a core for user requests
        if self._baseline_index is not None:
            self.progress.notify(_compute_verdict_changes(self._baseline_index, get_message_index(library)))
