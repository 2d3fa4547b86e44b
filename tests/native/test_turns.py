"""Volumes side by side, which take turns on this machine."""

import signal
from pathlib import Path

import pytest

from tests.loop_devices import needs_loop_devices, run

pytestmark = [pytest.mark.tools, needs_loop_devices]
PLUGINS = f"plugins: ['{Path(__file__).with_name('odd_volumes.py')}']\n"
BOTH = "workloads: [seq-read: {size: 4MiB}, seq-write: {size: 4MiB}]\n"


def test_a_round_gives_each_scheme_a_place_of_its_own_and_the_same_work(here):
    done = here.run(f"schemes: [plain, gocryptfs]\n{BOTH}min_duration: 10ms\nrounds: 2")
    for round in (1, 2):
        for workload in ("seq-read", "seq-write"):
            one, other = done.select(kind="measure", round=round, workload=workload)
            assert (one.status, other.status, one.turns.volumes) == ("ok", "ok", 2)
            assert one.turns.offset != other.turns.offset
            assert one.passes == other.passes
            assert one.metrics[0].amount == other.metrics[0].amount == one.passes * (4 << 20)
            assert min(one.traffic.share, other.traffic.share) > 0.9


def test_a_fault_costs_only_its_own_cells_and_a_stall_counts(here):
    schemes = "schemes: [plain, breaks, stalls, keeps-cache]\n"
    text = f"{PLUGINS}{schemes}{BOTH}min_duration: 0\nrounds: 1"
    done = here.measure("run", here.experiment(text, "size: 384MiB"), status=1)
    ended = {(t.scheme, t.workload): t for t in done.select(kind="measure")}
    assert {cell: t.status for cell, t in ended.items() if t.status != "ok"} == {
        ("breaks", "seq-read"): "failed",
        ("keeps-cache", "seq-read"): "invalid",
    }
    assert "it broke" in ended["breaks", "seq-read"].reason
    assert ended["stalls", "seq-write"].timing.seconds >= 0.3


def test_a_plug_in_that_does_not_offer_turns_keeps_its_baseline_out_of_them_too(here):
    done = here.run(f"{PLUGINS}schemes: [plain, silent]\n{BOTH}min_duration: 0\nrounds: 1")
    assert {(t.status, t.turns) for t in done.select(kind="measure")} == {("ok", None)}


def test_without_turns_a_stated_size_that_is_too_short_is_kept_and_repeated(here):
    settings = "turns: false\nmin_duration: 20ms\nrounds: 1\ntimeout: 15s"
    done = here.run(f"schemes: [plain]\nworkloads: [seq-read: {{size: 4MiB}}]\n{settings}")
    [warm_up], [trial] = done.select(kind="warmup"), done.select(kind="measure")
    assert {(t.status, t.options["size"]) for t in (warm_up, trial)} == {("ok", 4 << 20)}
    assert trial.timing.seconds >= 0.02


def test_the_loop_device_reads_ahead_as_the_disk_below_it_while_the_run_lasts(here):
    with here.scratch_on("mkfs.ext4", "-q"):
        below = run("findmnt", "-no", "SOURCE", here.folder / "scratch")
        usual = run("blockdev", "--getra", below)
        run("blockdev", "--setra", "24680", below)
        try:
            with here.hanging() as background:
                [file] = (each for each in here.traces() if str(each).endswith("backing_file"))
                setting = file.parents[1] / "queue/read_ahead_kb"
                during = setting.read_text()
                background.process.send_signal(signal.SIGINT)
                background.finish()
        finally:
            run("blockdev", "--setra", usual, below)
    assert during == "12340\n" != setting.read_text()
