"""Each way to get a wrong figure is planted in a real guest, and must be caught."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.vm
PLUGIN = f"plugins: ['{Path(__file__).with_name('planted.py')}']\n"


@pytest.fixture(scope="module")
def schemes(lab):
    listed = (
        "schemes: [plain, pretender, silent-mount, wrong-cipher, xor, ecb, base64, partly-plain]\n"
    )
    return lab.run(f"{PLUGIN}{listed}workloads: [honest-read]\nrounds: 1", status=1)


@pytest.fixture(scope="module")
def workloads(lab):
    listed = "workloads: [honest-read, cached-read, unwritten-read, restless]\n"
    return lab.run(f"{PLUGIN}{listed}schemes: [plain, luks]\nrounds: 1")


@pytest.mark.parametrize(
    ("scheme", "reason"),
    [
        ("pretender", "the marker is readable on the disk"),
        ("partly-plain", "the marker is readable on the disk"),
        *((name, "still equal on the disk") for name in ("xor", "ecb", "base64")),
        ("silent-mount", "the volume is not mounted"),
        ("wrong-cipher", "cipher is twofish-xts-plain64, not aes-xts-plain64"),
    ],
)
def test_a_faulty_scheme_is_named_and_gets_no_figure(schemes, scheme, reason):
    [proof] = schemes.select(kind="proof", scheme=scheme)
    assert (proof.status, reason in proof.reason) == ("failed", True), proof.reason
    assert {row["value"] + row["ratio"] for row in schemes.rows(scheme=scheme)} == {""}
    assert all(row["value"] for row in schemes.rows(scheme="plain"))


@pytest.mark.parametrize("workload", ["cached-read", "unwritten-read"])
def test_a_read_that_missed_the_disk_is_invalid_and_enters_no_ratio(workloads, workload):
    assert [trial.status for trial in workloads.select(workload=workload)] == ["invalid"] * 2
    assert {row["ratio"] for row in workloads.rows(workload=workload)} == {""}
    assert "passed through the disk" in workloads.output
    assert workloads.rows(workload="honest-read", scheme="luks", metric="cpu_per_gib")[0]["ratio"]


def test_a_guest_that_stays_busy_is_invalid_and_names_the_cause(workloads):
    trials = workloads.select(workload="restless")
    assert [trial.status for trial in trials] == ["invalid"] * 2
    assert all("the busiest tasks were python" in trial.reason for trial in trials)


@pytest.mark.full
def test_after_a_failed_or_hung_trial_the_disk_is_clean_and_the_run_goes_on(lab):
    listed = "workloads: [hang, crash, honest-read]\nschemes: [luks]\nbaseline: luks\n"
    run = lab.run(f"{PLUGIN}{listed}rounds: 2\ntimeout: 10s", status=1)
    statuses = sorted((trial.workload, trial.status) for trial in run.select(kind="measure"))
    assert statuses == sorted([("crash", "failed"), ("hang", "timeout"), ("honest-read", "ok")] * 2)
    assert "Replacing" not in run.output
    assert lab.ssh("dmsetup ls; pgrep sleep", status=1) == "No devices found\n"
