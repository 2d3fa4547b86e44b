"""The workloads that are plain Python, on a folder of the host."""

import sqlite3
from contextlib import closing

import pytest

from cryptbench_guest import data, trees
from cryptbench_guest.errors import TrialError
from cryptbench_guest.options import KIB, MIB
from cryptbench_guest.session.registry import Registry
from cryptbench_guest.workload import latencies
from cryptbench_guest.workloads import multiuser

PORTABLE = ("small-files", "tree-copy", "untar", "gzip", "compilebench", "multiuser", "sqlite")


def size_of(files):
    return sum(file.stat().st_size for file in files)


@pytest.mark.parametrize("name", PORTABLE)
def test_it_fits_its_declared_space_and_every_figure_is_positive(folder, name):
    workload = Registry().workloads[name]
    result = folder.run(name, **workload.tiny)
    assert 0 < size_of(folder.files()) <= workload.space(workload.defaults() | workload.tiny)
    assert all(metric.amount > 0 and metric.per > 0 for metric in result.metrics)


def test_a_tree_is_the_same_each_time_and_has_the_mean_size():
    entries = trees.layout(500, 12 * KIB)
    assert entries == trees.layout(500, 12 * KIB)
    assert trees.total(entries) == pytest.approx(500 * 12 * KIB, abs=500)
    assert len({entry.content for entry in entries}) == 500


def test_a_changed_file_is_noticed(tmp_path):
    entries = trees.layout(3, KIB)
    trees.write(tmp_path, entries)
    (tmp_path / entries[1].name).write_bytes(bytes(entries[1].size))
    with pytest.raises(TrialError, match=r"file-1\.c came back changed"):
        trees.read(tmp_path, entries)


@pytest.mark.parametrize(("size", "start"), [(0, 0), (10, MIB - 5), (3 * MIB + 1, 5 * MIB + 7)])
def test_a_sample_wraps_around_the_block(size, start):
    assert data.sample(size, start) == (data.random_block() * 9)[start : start + size]


def test_tree_copy_starts_each_phase_cold_and_counts_its_bytes(folder):
    result = folder.run("tree-copy", files=40)
    assert folder.steps == ["timed and flushed", "drop", "timed and flushed", "drop", "timed"]
    assert len(folder.files()) == 80
    assert result.read_bytes == result.written_bytes == size_of(folder.files())


@pytest.mark.parametrize(
    ("compression", "start"), [("none", b"part-0"), ("gzip", b"\x1f\x8b"), ("bzip2", b"BZh")]
)
def test_untar_reads_the_archive_and_writes_the_tree(folder, compression, start):
    result = folder.run("untar", files=20, compression=compression)
    archive = (folder.directory / "archive").read_bytes()
    assert archive.startswith(start)
    assert (result.read_bytes, result.written_bytes) == (len(archive), size_of(folder.files("*.c")))


@pytest.mark.parametrize("initial", [1, 2, 5])
def test_compilebench_keeps_its_number_of_trees_and_runs_each_operation_cold(folder, initial):
    result = folder.run("compilebench", trees=initial, operations=70, files=6)
    assert len(folder.files("*.c")) == 6 * initial
    assert folder.steps[1::2] == ["drop"] * (70 + initial + initial // 2 - 1)
    assert len(result.metrics) == 9


@pytest.mark.parametrize(
    ("most", "step", "loads"),
    [(1, None, [1]), (8, None, [1, 2, 4, 8]), (5, None, [1, 2, 4, 5]), (6, 2, [1, 3, 5, 6])],
)
def test_the_load_rises_to_the_highest(most, step, loads):
    assert multiuser.loads(most, step) == loads


def test_multiuser_reports_its_best_load_as_the_peak(folder):
    result = folder.run("multiuser", processes=3, file_size=8 * KIB, sync=False)
    peak, *loads = result.metrics
    assert [(load.name, load.amount) for load in loads] == [
        (f"load_{n}", 100 * n) for n in (1, 2, 3)
    ]
    assert peak.amount / peak.per == max(load.amount / load.per for load in loads)
    assert (result.read_bytes, result.written_bytes) == (6 * 17 * 8 * KIB, 6 * 27 * 8 * KIB)


def test_multiuser_reports_a_process_that_failed(folder):
    with pytest.raises(TrialError, match="No such file"):
        multiuser.Multiuser({"processes": 1}).run(folder, folder)


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_sqlite_commits_every_row(folder, journal):
    result = folder.run("sqlite", commits=4, rows=3, journal=journal)
    with closing(sqlite3.connect(folder.directory / "data.db")) as database:
        assert database.execute("SELECT count(DISTINCT entry) FROM log").fetchone() == (12,)
        assert database.execute("PRAGMA journal_mode").fetchone() == (journal,)
    assert (result.metrics[0].name, result.metrics[0].amount) == ("commits", 4)


def test_percentiles_are_by_nearest_rank():
    assert [metric.amount for metric in latencies(range(1000, 0, -1))] == [500, 990, 999]
    assert [metric.amount for metric in latencies([7])] == [7, 7, 7]
