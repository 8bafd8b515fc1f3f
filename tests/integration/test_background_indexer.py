"""The detached process that updates the search index after an import."""

import os
import shutil
import sqlite3
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from nbmail.library import background_indexer, search_index
from nbmail.library.importer.pipeline import import_mail
from nbmail.store import file_lock
from nbmail.util.progress import Progress
from tests.helpers.messages import make_message, make_spam, write_mbox
from tests.helpers.processes import posix_only


def write_numbered_mbox(path, numbers):
    return write_mbox(path, (make_message(f"Number {number}", f"word{number}") for number in numbers))


def test_import_many_messages_indexes_in_process_that_exits(nbmail, library, tmp_path, spawned_processes):
    nbmail("import", write_numbered_mbox(tmp_path / "a.mbox", range(1100)))
    (process,) = spawned_processes
    assert process.wait(120) == 0
    assert search_index.count_unindexed_messages(library) == 0
    assert not list(tmp_path.glob("*index*.lock"))
    assert [row["subject"] for row in nbmail("list", "--json", "--search", "word777").rows] == ["Number 777"]


def test_indexer_after_import_returns_creates_no_file(nbmail, tmp_path, spawned_processes):
    nbmail("import", write_numbered_mbox(tmp_path / "a.mbox", range(1100)))
    initial_paths = set(tmp_path.iterdir())
    (process,) = spawned_processes
    while process.poll() is None:
        assert set(tmp_path.iterdir()) <= initial_paths
        time.sleep(0.01)
    assert process.returncode == 0


def test_import_with_indexer_leaves_all_mail_in_main_file(nbmail, library_path, tmp_path, spawned_processes):
    nbmail("import", write_numbered_mbox(tmp_path / "a.mbox", range(1100)))
    with closing(sqlite3.connect(shutil.copy(library_path, tmp_path / "copy.db"))) as db:
        assert db.execute("SELECT count(*) FROM messages").fetchone() == (1100,)
    assert spawned_processes[0].wait(120) == 0


@posix_only
def test_import_after_deleting_library_ignores_old_indexer(nbmail, library_path, tmp_path, spawned_processes):
    nbmail("import", write_numbered_mbox(tmp_path / "a.mbox", range(1100)))
    library_path.unlink()
    nbmail("import", write_numbered_mbox(tmp_path / "b.mbox", range(2000, 2005)))
    assert spawned_processes[0].wait(120) == 0
    nbmail("check")
    assert len(nbmail("list", "--json", "--search", "number").rows) == 5


@pytest.mark.skipif(sys.platform != "linux", reason="requires autogroups")
def test_import_many_messages_starts_indexer_at_idle_priority(nbmail, tmp_path, spawned_processes):
    nbmail("import", write_numbered_mbox(tmp_path / "a.mbox", range(1100)))
    (process,) = spawned_processes
    with process:
        try:
            assert os.getpriority(os.PRIO_PROCESS, process.pid) == 19
            assert Path(f"/proc/{process.pid}/autogroup").read_text().endswith("nice 19\n")
        finally:
            process.kill()


def test_import_with_running_indexer_starts_no_process(
    nbmail, library, tmp_path, monkeypatch, spawned_processes
):
    paths = [write_numbered_mbox(tmp_path / "a.mbox", range(1100))]

    def import_next_mbox(seconds):
        if paths:
            nbmail("import", paths.pop())

    monkeypatch.setattr(background_indexer, "time", SimpleNamespace(sleep=import_next_mbox))
    background_indexer.run_indexer(library.path)
    assert (paths, spawned_processes) == ([], [])
    assert search_index.count_unindexed_messages(library) == 0


def test_indexer_with_running_indexer_exits_at_once(library, tmp_path):
    import_mail(library, [write_numbered_mbox(tmp_path / "a.mbox", range(5))])
    with file_lock.acquire_transient_lock(library.path, "indexer", pytest.fail):
        background_indexer.run_indexer(library.path)
    assert search_index.count_unindexed_messages(library) == 5


def test_indexer_during_foreground_update_pauses_until_it_ends(library, tmp_path, monkeypatch):
    import_mail(library, [write_numbered_mbox(tmp_path / "a.mbox", range(5))])
    unindexed_counts = []

    def release_lock_in_third_pause(seconds):
        unindexed_counts.append(search_index.count_unindexed_messages(library))
        if len(unindexed_counts) == 3:
            foreground_update.close()

    monkeypatch.setattr(background_indexer, "time", SimpleNamespace(sleep=release_lock_in_third_pause))
    with ExitStack() as foreground_update:
        foreground_update.enter_context(file_lock.acquire_transient_lock(library.path, "index", pytest.fail))
        background_indexer.run_indexer(library.path)
    assert unindexed_counts == [5, 5, 5]
    assert search_index.count_unindexed_messages(library) == 0


def test_indexer_while_paused_indexes_nothing_until_pause_ends(library, tmp_path, monkeypatch):
    import_mail(library, [write_numbered_mbox(tmp_path / "a.mbox", range(5))])
    unindexed_counts = []

    def pause_until_third_sleep(seconds):
        unindexed_counts.append(search_index.count_unindexed_messages(library))
        if len(unindexed_counts) == 3:
            commands.close()
        else:
            commands.enter_context(background_indexer.pause_background_indexer(library))

    monkeypatch.setattr(background_indexer, "time", SimpleNamespace(sleep=pause_until_third_sleep))
    with ExitStack() as commands:
        background_indexer.run_indexer(library.path)
    assert unindexed_counts == [5, 5, 5]
    assert search_index.count_unindexed_messages(library) == 0
    assert not list(tmp_path.glob("*index*.lock"))


def test_import_few_messages_starts_no_process(nbmail, tmp_path, spawned_processes):
    nbmail("import", write_numbered_mbox(tmp_path / "a.mbox", range(10)))
    assert spawned_processes == []
    assert len(nbmail("list", "--json", "--search", "word7").rows) == 1


def test_indexer_during_import_pauses_until_it_ends(library, tmp_path, monkeypatch):
    paths = [write_mbox(tmp_path / f"{index}.mbox", [make_spam(index)]) for index in range(3)]
    unindexed_counts = []

    def import_next_mbox(seconds):
        if paths:
            import_mail(library, [paths.pop()])
        unindexed_counts.append(search_index.count_unindexed_messages(library))

    monkeypatch.setattr(background_indexer, "time", SimpleNamespace(sleep=import_next_mbox))
    background_indexer.run_indexer(library.path)
    assert unindexed_counts == [1, 2, 3, 3]
    assert search_index.count_unindexed_messages(library) == 0


def test_indexer_deleted_library_exits_without_creating_it(trained_path, tmp_path, monkeypatch):
    monkeypatch.setattr(background_indexer, "time", SimpleNamespace(sleep=lambda _: trained_path.unlink()))
    background_indexer.run_indexer(trained_path)
    assert list(tmp_path.iterdir()) == []


def test_update_search_index_during_another_update_waits(library, tmp_path):
    import_mail(library, [write_numbered_mbox(tmp_path / "a.mbox", range(5))])
    unindexed_counts = []

    class LockReleasingProgress(Progress):
        def check_cancelled(self):
            unindexed_counts.append(search_index.count_unindexed_messages(library))
            other_indexer.close()

    with ExitStack() as other_indexer:
        other_indexer.enter_context(file_lock.acquire_transient_lock(library.path, "index", pytest.fail))
        search_index.update_search_index(library, LockReleasingProgress())
    assert unindexed_counts == [5, 0]
