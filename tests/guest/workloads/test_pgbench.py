"""The real PostgreSQL, on a folder of the host."""

import re
import shutil
from pathlib import Path

import pytest

from cryptbench_guest import shell
from cryptbench_guest.errors import Invalid, TrialError, Unsupported
from cryptbench_guest.system.machine_state import this_machine
from cryptbench_guest.system.usage import Usage
from cryptbench_guest.workloads import pgbench, postgres


@pytest.fixture
def database(folder, workplace, tmp_path_factory, monkeypatch):
    try:
        pgbench.Pgbench({}).check_needs()
    except Unsupported as reason:
        pytest.skip(f"{reason}; the self-test runs it in a guest")
    (home := tmp_path_factory.getbasetemp() / "keeps-the-cluster").mkdir(exist_ok=True)
    monkeypatch.chdir(home)
    monkeypatch.setattr(pgbench, "Meter", lambda *_, **__: type(folder)(None))
    folder.disk = {"requests": 10**9, "written_bytes": 10**12}
    return folder


@pytest.mark.tools
def test_its_figures_agree_with_pgbenchs_own(database, monkeypatch):
    monkeypatch.setenv("PGOPTIONS", "--no-such-setting=1")
    result = database.run("pgbench", clients=2, transactions=300)
    done, median, *_ = result.metrics
    assert (done.name, done.amount, result.operations) == ("transactions", 300, 300)
    own = float(re.search(r"tps = ([\d.]+)", result.raw["pgbench.txt"])[1])
    assert done.amount / done.per == pytest.approx(own, rel=0.2)
    assert sum(median.samples.values()) == 300
    assert result.written_bytes > 300 * 4096  # whole pages are logged when first changed
    assert database.steps == ["timed", "timed and flushed"]
    assert "15 MiB of data, 100% fits in shared_buffers" in result.notes[0]
    filled = sum(file.stat().st_size for file in database.files())
    assert filled < pgbench.Pgbench.space(pgbench.Pgbench.defaults())


@pytest.mark.tools
def test_read_only_runs_for_its_duration_and_writes_nothing(database):
    result = database.run("pgbench", access="read-only", duration=1, shared_buffers=3 << 20)
    assert result.metrics[0].per == pytest.approx(1, abs=0.3)
    assert (result.written_bytes, database.steps) == (0, ["timed"])
    assert result.read_bytes >= result.operations * 8192  # also those that its own cache answered
    assert "20% fits in shared_buffers" in result.notes[0]


@pytest.mark.tools
def test_read_only_tables_grow_so_that_most_transactions_miss_postgresqls_cache(
    database, monkeypatch
):
    counts, real = [], pgbench._logged_and_read
    monkeypatch.setattr(pgbench, "_logged_and_read", lambda: counts.append(real()) or counts[-1])
    result = database.run("pgbench", access="read-only", transactions=2000)
    assert result.settled == {"scale": 2}
    assert counts[1][1] - counts[0][1] > 0.75 * 2000 * 8192


@pytest.mark.tools
def test_on_a_real_machine_its_files_leave_room_for_others(database, monkeypatch):
    monkeypatch.setattr(this_machine, "is_shared", True)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: (100 << 30, 91 << 30, 9 << 30))
    monkeypatch.chdir(database.directory)
    with pytest.raises(Unsupported, match="too little for others"):
        database.run("pgbench")
    assert not list(shell.HOME.iterdir())


@pytest.mark.tools
def test_commits_that_stay_in_a_cache_are_invalid(database, monkeypatch):
    monkeypatch.setattr(postgres, "_can_keep", lambda scale: False)
    monkeypatch.chdir(database.directory)
    database.disk = {}
    with pytest.raises(Invalid, match="commits did not reach the disk"):
        database.run("pgbench", transactions=20)


@pytest.mark.tools
def test_a_server_has_no_port_and_no_shared_memory_in_the_machines_sight(database):
    postgres.place_cluster(path := database.directory / "cluster", 1)
    with postgres.running(path, {}) as server:
        assert postgres.query("SELECT length(current_setting('listen_addresses'))") == [0]
        # The machine's own lists of shared memory also hold that of tests that run beside this one.
        process = Path(f"/proc/{server.pid}")
        assert (process / "comm").read_text() == "postgres\n"
        assert (process / "ns/ipc").readlink() != Path("/proc/self/ns/ipc").readlink()
        assert "/dev/shm/" not in (process / "maps").read_text()


def test_a_machine_without_a_server_is_a_skip(monkeypatch, tmp_path):
    monkeypatch.setattr(postgres, "ROOT", tmp_path)
    assert pgbench.Pgbench.missing_programs({}) == ["postgres"]
    with pytest.raises(Unsupported, match="has no postgres"):
        pgbench.Pgbench({}).check_needs()


def test_the_newest_of_postgresqls_own_packages_is_found_off_the_path(monkeypatch, tmp_path):
    monkeypatch.setattr(postgres, "ROOT", tmp_path)
    for release in (9, 16):
        folder = tmp_path / f"usr/pgsql-{release}/bin"
        folder.mkdir(parents=True)
        for program in ("postgres", "initdb", "pgbench", "psql", "pg_resetwal"):
            (folder / program).touch()
    assert pgbench.Pgbench.missing_programs({}) == []
    assert postgres.folder() == tmp_path / "usr/pgsql-16/bin"


def test_clients_may_share_a_write():
    usage = Usage(requests=25, written_bytes=25 * 8192)
    assert pgbench.check_commits(100, 4, usage)
    with pytest.raises(Invalid, match="at least 50 writes"):
        pgbench.check_commits(100, 2, usage)


def test_the_log_spans_all_clients():
    log = pgbench.parse(["0 1 300 0 1700000000 999900", "1 1 500 0 1700000001 100"])
    assert log == ({0.0003: 1, 0.0005: 1}, 0.0005)
    with pytest.raises(TrialError, match="as failed"):
        pgbench.parse(["0 1 failed 0 1700000000 1"])
