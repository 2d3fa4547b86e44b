"""`target: here` on the machine that runs the tests, in a folder of the test's own."""

import os
import shutil
import signal
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest

from cryptbench.experiment import load, plan
from cryptbench.host import system_packages
from cryptbench.host.system_packages import Requirement
from cryptbench.support.errors import CryptbenchError
from cryptbench.testbeds import protocol
from cryptbench.testbeds.native import access, lending, needs, testbed
from tests.loop_devices import attached, needs_loop_devices, run
from tests.vm.driver import Background, Driver

pytestmark = [pytest.mark.tools, needs_loop_devices]
PROGRAMS = [Requirement("these tests", (name,), name, name) for name in ("fio", "gocryptfs")]
FAULTS = f"plugins: ['{Path(__file__).with_name('faults.py')}']\nschemes: [plain]\n"
SMALL = "workloads: [seq-read: {size: 16MiB}]\nmin_duration: 0\nrounds: 2\n"
# With turns of its own, or it would wait for the tests that boot machines.
MAIN = (
    "from cryptbench import cli; from cryptbench.host import turns; turns.LOCKED = '.'; cli.main()"
)


class Here(Driver):
    def command(self, *arguments):
        return [sys.executable, "-c", MAIN, *map(str, arguments)]

    def experiment(self, text, disk="size: 128MiB"):
        machine = f"machine: {{disk: {{directory: {self.folder}/scratch, {disk}}}}}"
        return super().experiment(f"target: here\n{machine}\n{text}")

    def traces(self):
        loops = Path("/sys/block").glob("loop*/loop/backing_file")
        return [
            *(self.folder / "scratch").iterdir(),
            *(file for file in loops if str(self.folder / "scratch") in file.read_text()),
            *filter(Path.exists, map(Path, (access.HOME, "/run/cryptbench"))),
            *Path("/sys/fs/cgroup").rglob("cryptbench_*"),
            *self.processes("sleep\x0086399"),
        ]

    def hanging(self):
        background = Background(self, f"{FAULTS}workloads: [hangs]", after=1)
        wait_for(Path("/run/cryptbench/hanging").exists)
        return background


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.fixture
def here(tmp_path, monkeypatch):
    system_packages.install_missing(PROGRAMS)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    (tmp_path / "scratch").mkdir()
    driver = Here(tmp_path)
    yield driver
    assert driver.traces() == []


def test_it_proves_measures_and_extends_in_real_time(here):
    done = here.run(f"schemes: [gocryptfs]\n{SMALL}")
    assert [t.proof.marker_found for t in done.select(kind="proof")] == [True, False]
    assert {(t.clock, t.traffic.share > 0.9) for t in done.select(kind="measure")} == {
        ("native", True)
    }
    assert {"busy_cpus", "governor", "store_layers"} <= done.folder.manifest().host.keys()
    here.cryptbench("extend", done.folder.path, "--rounds", 1)
    assert {row["n"] for row in done.rows(metric="throughput")} == {"3"}


def test_trials_that_fail_hang_or_die_leave_nothing_and_spare_a_bystander(here):
    (point := here.folder / "point").mkdir()
    with attached(here.folder / "theirs", 16 << 20) as theirs:
        run("mkfs.ext4", "-q", theirs)
        run("mount", theirs, point)
        try:
            done = here.run(
                f"{FAULTS}workloads: [fails, hangs, dies]\nrounds: 1\ntimeout: 5s", status=1
            )
            assert point.is_mount()
        finally:
            run("umount", point)
    ended = {trial.workload: trial for trial in done.select(kind="measure")}
    assert {name: t.status for name, t in ended.items()} == {
        "fails": "failed",
        "hangs": "timeout",
        "dies": "failed",
    }
    assert "KeyError: 'comits' (faults.py:" in ended["fails"].reason
    raw = done.folder.path / "raw" / ended["fails"].id
    assert (raw / "output.txt").read_text() == "a line of its own\n"
    assert 'self.options["comits"]' in (raw / "traceback.txt").read_text()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_the_end_of_the_command_undoes_everything(here, ending):
    with here.hanging() as background:
        assert len(here.traces()) >= 6
        background.process.send_signal(ending)
        background.finish()
    wait_for(lambda: not here.traces())


@pytest.mark.parametrize("cleaner", ["down", "run"])
def test_what_a_killed_keeper_left_is_undone_later(here, cleaner):
    with here.hanging() as background:
        [keeper] = here.processes("-m\0cryptbench_guest.session.keeper", str(here.folder))
        background.process.send_signal(signal.SIGSTOP)
        os.kill(keeper, signal.SIGKILL)
    assert len(here.traces()) >= 6
    here.cryptbench("down") if cleaner == "down" else here.run(f"schemes: [plain]\n{SMALL}")


def test_a_keeper_that_hears_nothing_more_undoes_everything(here, monkeypatch):
    planned = plan.make(load.load(here.experiment(f"schemes: [plain]\n{SMALL}")))
    monkeypatch.setattr(lending, "HEARTBEAT", 3600)
    lent = lending.Lending(access.connect(None))
    lent.begin(replace(needs.request(planned), patience=2), planned)
    assert here.traces()
    wait_for(lambda: not lent.is_alive)
    assert here.traces() == []
    lent.end()


def test_a_second_run_is_refused_and_leaves_the_first_alone(here, monkeypatch):
    monkeypatch.setattr(lending, "HEARTBEAT", 0.1)
    with here.hanging() as background:
        planned = plan.make(load.load(here.experiment(f"schemes: [plain]\n{SMALL}")))
        before = here.traces()
        with (
            pytest.raises(CryptbenchError, match="Another run is using it"),
            protocol.in_use(testbed.prepare(planned)),
        ):
            pass
        assert here.traces() == before
        background.process.send_signal(signal.SIGINT)
        background.finish()


def test_it_leaves_room_on_the_file_system(here):
    free = shutil.disk_usage(here.folder).free - (512 << 20)
    said = here.cryptbench(
        "run", here.experiment(f"schemes: [plain]\n{SMALL}", f"size: {free}"), status=1
    )
    assert "GiB for others" in said


def test_a_run_with_no_scheme_that_encrypts_is_an_error_and_doctor_names_the_package(here):
    plugin = here.folder / "absent.py"
    plugin.write_text(
        "from cryptbench_guest.schemes.gocryptfs import Gocryptfs\n"
        "class Absent(Gocryptfs):\n"
        "    name, programs, disturbs = 'absent', ('no-such-program',), ()\n"
    )
    file = here.experiment(f"plugins: [absent.py]\nschemes: [absent]\n{SMALL}")
    said = here.cryptbench("run", file, status=1)
    assert "Every scheme that encrypts is skipped: this machine has no no-such-program" in said
    assert "install no-such-program" in here.cryptbench("doctor", file, status=1)
