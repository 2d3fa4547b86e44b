"""The machine that `up` makes, and a run on it."""

import json
import re
import signal
from pathlib import Path

import pytest

from tests.vm.driver import Background

pytestmark = pytest.mark.vm

SMALL = """
schemes: [plain, luks: {cipher: serpent}]
workloads: [seq-read: {size: 8MiB}]
rounds: 3
"""


@pytest.fixture(scope="module")
def folder(lab):
    """Where the machine's disks are."""
    return lab.up().folder


@pytest.fixture(scope="module")
def run(lab, folder):
    return lab.run(SMALL)


def test_a_second_up_keeps_the_machine(lab, folder):
    boot = lab.ssh("cat /proc/sys/kernel/random/boot_id")
    assert "Starting" not in lab.cryptbench("up")
    assert lab.ssh("cat /proc/sys/kernel/random/boot_id") == boot


def test_the_scratch_disk_is_fully_allocated_and_past_the_host_cache(lab, folder):
    scratch = (folder / "scratch.raw").stat()
    assert scratch.st_blocks * 512 >= scratch.st_size > 1 << 30
    [qemu] = lab.processes(folder / "scratch.raw").values()
    [disk] = (json.loads(argument) for argument in qemu if "scratch.raw" in argument)
    assert disk["cache"] == {"direct": True, "no-flush": False}


def test_ssh_listens_on_loopback_and_the_guest_has_no_route_out(lab, folder):
    port = lab.machines()[0].port
    sockets = (line.split() for line in Path("/proc/net/tcp").read_text().splitlines())
    listening = [row[1] for row in sockets if row[3] == "0A" and row[1].endswith(f":{port:04X}")]
    assert listening == [f"0100007F:{port:04X}"]
    [qemu] = lab.processes(folder / "scratch.raw").values()
    assert "restrict=on" in qemu[qemu.index("-netdev") + 1]
    assert "default" not in lab.ssh("ip route")


def test_the_guest_has_a_tpm_one_key_and_no_timers(lab, folder):
    assert re.fullmatch(r"[0-9a-f]{16}", lab.ssh("tpm2_getrandom --hex 8"))
    key = (folder.parents[1] / "id_ed25519.pub").read_text()
    assert lab.ssh("cat /root/.ssh/authorized_keys").split() == key.split()
    assert lab.ssh("systemctl list-timers --no-legend") == ""


def test_waiting_for_the_boot_did_not_get_the_host_barred(lab, folder):
    log = lab.ssh("journalctl --unit=ssh")
    assert ("Accepted" in log, "penalty" in log) == (True, False)


def test_ssh_passes_on_the_exit_status(lab, folder):
    assert lab.ssh("echo 'two  words'; exit 7", status=7) == "two  words\n"


def test_pytest_works_in_a_guest_shell(lab, folder):
    assert "1 passed" in lab.ssh("pytest -k 'luks-proof'")


def test_a_run_writes_the_whole_folder(run):
    names = {"experiment.yaml", "manifest.json", "trials.jsonl", "raw", "summary.csv"}
    assert names <= {file.name for file in run.folder.path.iterdir()}
    assert "data:image/svg+xml" in (run.folder.path / "report.html").read_text()
    [machine] = run.folder.manifest().machines.values()
    assert (machine.guest["cpus"], machine.guest["tpm"]) == (1, "2")
    assert machine.image_digest.startswith("sha256:")


def test_a_run_proves_the_encryption_and_that_the_disk_was_reached(run):
    found = {
        trial.factors["scheme"]: trial.proof.marker_found for trial in run.select(kind="proof")
    }
    assert found == {"plain": True, "luks": False}
    measured = run.select(kind="measure", status="ok")
    assert [trial.round for trial in measured] == [1, 1, 2, 2, 3, 3]
    assert all(trial.traffic.share >= 0.9 for trial in measured)
    assert {t.settings.get("cipher") for t in measured} == {None, "serpent-xts-plain64"}


def test_a_run_ends_with_ratios_and_counts_the_kernel_workers(run):
    [cost] = (row for row in run.rows(metric="cpu_per_gib") if row["scheme"] != "plain")
    assert float(cost["ratio"]) > 2  # fio itself spends no more on LUKS than on plain
    assert "95% interval" in run.output


def test_a_run_measures_what_the_disk_gives_away(run):
    found = {trial.factors["scheme"]: trial.exposure for trial in run.select(kind="proof")}
    assert (found["plain"].names, found["plain"].garbled_bytes) == ("readable", 1)
    assert (found["luks"].names, found["luks"].flipped_bit) == ("hidden", "unnoticed")


def test_reset_returns_to_the_first_boot_without_booting(lab, folder):
    boot = lab.ssh("touch /root/left-behind; cat /proc/sys/kernel/random/boot_id")
    lab.cryptbench("reset")
    assert lab.ssh("test ! -e /root/left-behind && cat /proc/sys/kernel/random/boot_id") == boot


@pytest.mark.full
def test_an_interrupted_run_is_resumed_without_loss_or_repeat(lab, folder):
    with Background(lab, SMALL, after=5) as run:
        run.process.send_signal(signal.SIGINT)
        assert "cryptbench resume" in run.finish()
    lab.cryptbench("resume", run.results.path)
    assert run.results.trials_file.read_bytes().startswith(run.before)
    assert len({trial.id for trial in run.results.trials()}) == len(run.results.trials()) == 8
