"""Parallel processing of batches."""

from nbmail.library.batches import map_in_processes
from nbmail.util import cpu


def collect_groups(job_count, group_size):
    jobs = ((index, -index) for index in range(job_count))
    return [list(group) for group in map_in_processes(abs, jobs, lambda group: len(group) == group_size)]


def test_map_in_processes_few_jobs_yields_full_groups_and_remainder():
    assert collect_groups(3, 2) == [[(0, 0), (1, 1)], [(2, 2)]]


def test_map_in_processes_many_jobs_keeps_order_and_group_size():
    groups = collect_groups(50, 16)
    assert [*group for group in groups] == [(index, index) for index in range(50)]
    assert max(map(len, groups)) == 16


def test_map_in_processes_busy_pool_leaves_small_last_group(monkeypatch):
    monkeypatch.setattr(cpu, "get_cpu_count", lambda: 2)
    # The first four jobs are submitted together, so none is yielded before the jobs are exhausted.
    assert [len(group) for group in collect_groups(4, 16)] == [1, 3]
