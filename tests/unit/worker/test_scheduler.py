"""When the background scheduler refits."""

from types import SimpleNamespace

import pytest

from nbmail.library.training.labels import label_messages
from nbmail.library.training.trainer import refit_if_stale
from nbmail.util.progress import NULL_PROGRESS
from nbmail.worker import scheduler
from nbmail.worker.scheduler import BackgroundScheduler, StepResult


@pytest.mark.parametrize(("fit_seconds", "expected"), [(0.1, StepResult.WORKED), (2, StepResult.DEFERRED)])
def test_run_next_task_short_pause_refits_only_if_last_fit_was_quick(
    trained_library, monkeypatch, fit_seconds, expected
):
    clock = SimpleNamespace(seconds=100, monotonic=lambda: clock.seconds)

    def refit_and_advance_clock(library, progress):
        refit_if_stale(library, progress)
        clock.seconds += fit_seconds

    monkeypatch.setattr(scheduler, "time", clock)
    monkeypatch.setattr(scheduler, "refit_if_stale", refit_and_advance_clock)
    background = BackgroundScheduler(trained_library, NULL_PROGRESS, lambda: None, lambda: False)

    def label_and_pause(message_id, pause_seconds):
        label_messages(trained_library, [message_id], "spam")
        background.update_state(trained_library.read_state())
        clock.seconds += pause_seconds
        return background.run_next_task()

    assert label_and_pause(99, 1) is StepResult.WORKED
    assert label_and_pause(100, 0.3) is expected
