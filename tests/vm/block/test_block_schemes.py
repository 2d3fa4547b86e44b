"""What the self-test does not reach. It proves each cipher, backing and file system."""

import shlex
from pathlib import Path

import pytest

pytestmark = [pytest.mark.vm, pytest.mark.full]
HERE = Path(__file__).parent
PROGRAMS = "/usr/local/bin/truecrypt /usr/local/bin/veracrypt"
ONE_SMALL_READ = "workloads: [{seq-read: {size: 2MiB}}]\nrounds: 1\nmin_duration: 0\n"


@pytest.fixture
def vendor_stand_in(lab):
    script = shlex.quote((HERE / "vendor-stand-in.sh").read_text())
    lab.cryptbench("up", "quick")
    lab.ssh(f"printf %s {script} | tee {PROGRAMS} >/dev/null && chmod +x {PROGRAMS}")
    yield
    lab.ssh(f"rm {PROGRAMS}")


def test_the_example_plug_in_is_proven_and_compared(lab):
    run = lab.measure("run", "own-scheme")
    [proof] = run.select(kind="proof", scheme="cast6")
    assert (proof.status, proof.proof.marker_found) == ("ok", False)
    assert proof.settings["cipher"] == "cast6-xts-plain64"
    [row] = run.rows(scheme="cast6", metric="cpu_per_gib")
    assert float(row["ratio"]) > 1


def test_vendor_engines_and_a_silent_change_of_engine(lab, vendor_stand_in):
    run = lab.run(
        f"""{ONE_SMALL_READ}
schemes:
  - truecrypt: {{engine: vendor-kernel, cipher: [serpent-aes, twofish], volume_size: 64MiB}}
  - veracrypt: {{engine: vendor-builtin, cipher: aes-twofish-serpent, volume_size: 64MiB}}
""",
        status=1,
    )
    measured = {
        (trial.settings["engine"], trial.settings["cipher"])
        for trial in run.select(kind="measure", status="ok")
        if trial.scheme != "plain"
    }
    assert measured == {("vendor-kernel", "serpent-aes"), ("vendor-builtin", "aes-twofish-serpent")}
    [failed] = run.select(status="failed")
    assert failed.reason == "the live volume's engine is vendor-builtin, not vendor-kernel"


def test_every_stack_reads_cold_and_is_freed_after_a_failure(lab, vendor_stand_in):
    run = lab.run(
        f"""
plugins: {HERE / "abandon.py"}
schemes:
  - luks: {{integrity: hmac-sha256, backing: lvm, volume_size: 96MiB}}
  - truecrypt: {{cipher: aes-twofish-serpent, backing: sparse-file, volume_size: 96MiB}}
  - veracrypt: {{engine: vendor-builtin, backing: preallocated-file, volume_size: 96MiB}}
baseline: luks
workloads: [abandon, {{seq-read: {{size: 2MiB}}}}]
rounds: 1
min_duration: 0
""",
        status=1,
    )
    assert [trial.reason for trial in run.select(workload="abandon")] == ["abandoned"] * 3
    assert [t.status for t in run.select(kind="measure", workload="seq-read")] == ["ok"] * 3
    assert "Replacing the machine" not in run.output
    left = lab.ssh("ls /dev/mapper; losetup --all")
    assert left.split() == ["control"]
