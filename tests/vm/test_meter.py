"""The CPU meter against known work. Counted time is no timing: it repeats on a busy host."""

from pathlib import Path

import pytest

from cryptbench_guest.options import GIB
from tests.vm.known_work import KnownReads

pytestmark = pytest.mark.vm
PLUGIN = f"plugins: ['{Path(__file__).with_name('known_work.py')}']\n"
ONCE = f"{PLUGIN}rounds: 1\nmin_duration: 0\nexposure: false\n"
SLEEP_AND_TASK = f"{ONCE}schemes: [plain]\nworkloads: [known-work: {{work: [sleep, task]}}]\n"


def figures(run, **fields):
    [trial] = run.select(kind="measure", **fields)
    assert trial.status == "ok", trial.reason
    return {metric.name: metric.value for metric in trial.metrics}


@pytest.fixture(scope="module")
def serpent(lab):
    return lab.run(f"""{ONCE}
machine: {{clock: counted}}
schemes: [plain, luks: {{cipher: serpent, sector_size: 4096, workqueues: [true, false]}}]
workloads: [known-reads, cipher: {{size: 4MiB}}]
""")


def test_an_idle_second_costs_little_and_a_task_what_it_took(lab):
    run = lab.run(f"{SLEEP_AND_TASK}machine: {{clock: counted}}")
    assert figures(run, workload="known-work work=sleep")["cpu_time"] < 0.02
    task = figures(run, workload="known-work work=task")
    assert task["cpu_time"] == pytest.approx(task["own"], rel=0.05)
    assert task["cpu_time"] >= task["scheduled"]
    [machine] = run.folder.manifest().machines.values()
    assert machine.guest["cpu_meter"] == "halts"


@pytest.mark.full
def test_an_idle_second_vcpu_is_not_taken_for_a_busy_one(lab):
    run = lab.run(f"{SLEEP_AND_TASK}machine: {{vcpus: 2}}")
    for work in ("sleep", "task"):
        found = figures(run, workload=f"known-work work={work}")
        # In real time the host can add to it. A missed sleep would add a whole second.
        assert 0.95 * found["own"] < found["cpu_time"] < found["own"] + 0.25


@pytest.mark.parametrize(("workqueues", "is_a_task"), [("true", True), ("false", False)])
def test_a_cipher_costs_the_same_in_a_kernel_worker_and_a_soft_interrupt(
    serpent, workqueues, is_a_task
):
    scheme = f"luks workqueues={workqueues}"
    # A stray wake-up only ever adds time, so the quickest of the four passes is the cipher's own.
    trials = serpent.select(kind="measure", workload="cipher")
    in_memory = (trial for trial in trials if trial.scheme != "plain")
    known = GIB / max(m.value for t in in_memory for m in t.metrics if m.name.endswith("crypt"))
    plain, luks = (figures(serpent, scheme=s, workload="known-reads") for s in ("plain", scheme))
    assert luks["cpu_per_gib"] - plain["cpu_per_gib"] == pytest.approx(known, rel=0.05)
    # The control: the scheduler's account misses the soft interrupt.
    read = KnownReads.PASSES * KnownReads.SIZE
    assert (luks["scheduled"] * GIB / read > known * 0.9) == is_a_task


@pytest.mark.full
def test_small_writes_cannot_be_compressed(lab):
    run = lab.run(f"""{ONCE}
schemes: [plain]
workloads:
  - deflated-seq-write: {{size: 1MiB, block_size: 4KiB}}
  - deflated-rand-write: {{size: 1MiB}}
  - deflated-fileserver: {{size: 1MiB}}
""")
    for pattern in ("seq-write", "rand-write", "fileserver"):
        assert figures(run, workload=f"deflated-{pattern}")["deflated"] > 0.9


@pytest.mark.full
def test_quick_lasts_long_enough_to_decide_every_leading_row(lab):
    if lab.up().clock != "counted":
        pytest.skip("in real time the outcome depends on the host's noise")
    run = lab.measure("run", "quick")
    assert min(trial.timing.cpu_seconds for trial in run.select(kind="measure")) >= 0.05
    compared = [row for row in run.rows(metric="cpu_per_gib") if row["scheme"] != "plain"]
    assert [row["verdict"] for row in compared] == ["slower"] * 16
