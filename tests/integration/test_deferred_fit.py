"""`label` leaves the fit to the next reader, and `filter` to a detached process."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from nbmail.classifier import trainer as classifier_trainer
from nbmail.library.importer import message_importer
from nbmail.library.importer.pipeline import import_mail
from nbmail.library.library import Library, is_fit_current
from nbmail.library.training import trainer
from nbmail.store import file_lock, model_parameters
from nbmail.sync import background_trainer
from nbmail.util import detached_process
from nbmail.util.progress import Progress
from tests.helpers.messages import make_ham, make_spam, write_mbox


@pytest.fixture
def saved_fits(monkeypatch):
    fits, save_parameters = [], model_parameters.save_parameters

    def record_and_save(db, parameters, *arguments):
        fits.append(parameters)
        save_parameters(db, parameters, *arguments)

    monkeypatch.setattr(model_parameters, "save_parameters", record_and_save)
    return fits


@pytest.mark.parametrize(
    "arguments",
    [
        ("list", "--json"),
        ("show", "--json", 92),
        ("classify", "--json", "-"),
        ("evaluate", "--json"),
        ("export", "--with-verdicts", "-"),
    ],
    ids=lambda arguments: arguments[0],
)
def test_reader_after_labels_fits_once_and_equals_immediate_fit(nbmail, trained_path, saved_fits, arguments):
    nbmail("label", "spam", 1, 2, 3)
    nbmail("unlabel", 41)
    nbmail("undo")
    nbmail("redo")
    assert saved_fits == []
    fitted_path = shutil.copy(trained_path, trained_path.with_name("fitted.db"))
    outputs = [nbmail(*arguments, input=make_spam(100)).stdout for _ in range(2)]
    assert len(saved_fits) == 1
    with Library(fitted_path) as library:
        trainer.refit_if_stale(library)
    assert outputs == [nbmail(*arguments, "--db", fitted_path, input=make_spam(100)).stdout] * 2


def test_refit_during_another_fit_reuses_its_result(nbmail, trained_library, saved_fits):
    nbmail("label", "spam", 91)
    waiting_threads, all_waiting = set(), threading.Event()

    class WaitRecorder(Progress):
        def check_cancelled(self):
            waiting_threads.add(threading.get_ident())
            if len(waiting_threads) == 2:
                all_waiting.set()

    with ThreadPoolExecutor() as executor:
        with file_lock.acquire_file_lock(trained_library.path, "fit", pytest.fail):
            futures = [executor.submit(trainer.refit_if_stale, trained_library, WaitRecorder()) for _ in "ab"]
            assert all_waiting.wait(120)
        assert [future.result() for future in futures] == [None, None]
    assert len(saved_fits) == 1


def test_label_first_sufficient_labels_give_filter_a_verdict(nbmail, tmp_path, spawned_processes):
    nbmail("import", write_mbox(tmp_path / "mail", [*map(make_ham, range(40)), *map(make_spam, range(40))]))
    nbmail("label", "ham", *range(1, 41))
    nbmail("label", "spam", *range(41, 81))
    nbmail("filter", input=make_spam(100), status=0)
    assert spawned_processes == []


def test_filter_after_label_refits_in_process_that_exits(
    nbmail, trained_library, saved_fits, spawned_processes
):
    nbmail("label", "spam", 91)
    with file_lock.acquire_file_lock(trained_library.path, "fit", pytest.fail):  # no fit can finish
        nbmail("filter", input=make_spam(100), status=0)
    (process,) = spawned_processes
    assert process.wait(120) == 0
    assert is_fit_current(trained_library.read_state())
    nbmail("filter", input=make_spam(100), status=0)
    assert (saved_fits, spawned_processes) == ([], [process])


def test_filter_refit_cannot_start_still_gives_verdict(nbmail, trained_path, monkeypatch):
    monkeypatch.setattr(detached_process.sys, "executable", str(trained_path.with_name("missing")))
    nbmail("label", "spam", 91)
    assert nbmail("filter", input=make_spam(100), status=0).stderr == ""


def test_background_trainer_label_during_fit_fits_again(nbmail, trained_library, monkeypatch):
    fit_parameters, pending_ids = classifier_trainer.fit_parameters, [92]

    def label_and_fit(*arguments, **options):
        if pending_ids:
            nbmail("label", "spam", pending_ids.pop())
        return fit_parameters(*arguments, **options)

    nbmail("label", "spam", 91)
    monkeypatch.setattr(classifier_trainer, "fit_parameters", label_and_fit)
    monkeypatch.setattr(background_trainer, "_RETRY_DELAY_SECONDS", 0)
    background_trainer.update_model(trained_library.path)
    assert not pending_ids
    assert is_fit_current(trained_library.read_state())


@pytest.mark.parametrize("is_trained", [False, True])
def test_import_preloads_fit_modules_only_with_enough_labels(
    request, library_path, tmp_path, monkeypatch, is_trained
):
    if is_trained:
        request.getfixturevalue("trained_path")
    calls = []
    monkeypatch.setattr(message_importer, "_FIRST_COMMIT_SECONDS", -1)
    monkeypatch.setattr(message_importer, "preload_optimizer", lambda: calls.append(True))
    with Library(library_path) as library:
        import_mail(library, [write_mbox(tmp_path / "mail", [make_ham(100)])], "ham")
    assert bool(calls) == is_trained
