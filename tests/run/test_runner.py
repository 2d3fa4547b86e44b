"""The runner's decisions, with a stand-in for the machines. tests/vm runs the real ones."""

import itertools
from collections import Counter

import pytest

from cryptbench.results.manifest import Stop
from cryptbench.results.records import Outcome
from cryptbench.run import session
from cryptbench.support.errors import CryptbenchError
from cryptbench_guest.contract.record import Timing
from cryptbench_guest.options import MIB
from tests.run.fakes import grown, interrupted_within, steady


def test_a_run_proves_warms_up_and_then_measures(run):
    done = run("rounds: 2")
    assert [trial.kind for trial in done.trials] == ["proof"] * 2 + ["warmup"] + ["measure"] * 4


def test_in_turns_a_round_is_one_group_and_needs_no_warm_up(run):
    done = run("workloads: [seq-write, small-files, rand-read]\nrounds: 2", turns=True)
    assert {task.workload for task in done.tasks if task.kind == "warmup"} == {"small-files"}
    groups = [task.group for task in done.tasks if task.kind == "measure"]
    together = [len(list(tasks)) for group, tasks in itertools.groupby(groups) if group]
    assert (together, groups.count("")) == ([4, 4], 4)
    sizes = {(task.workload, task.workload_options["size"]) for task in done.tasks if task.group}
    assert sizes == {("seq-write", 128 * MIB), ("rand-read", 64 * MIB)}


def test_both_sides_get_the_passes_that_the_fastest_needs(run):
    def quick(task):
        return steady(task).model_copy(update={"timing": Timing(0.3, 0.1, 0)})

    done = run("workloads: [seq-write: {size: 8MiB}]\nrounds: 2", quick)
    assert {(t.passes, t.adds_passes) for t in done.tasks if t.kind == "measure"} == {(4, False)}


def test_calm_rounds_stop_at_the_least(run):
    done = run("", lambda task: steady(task, 0.001))
    why = "every comparison has its verdict and its precision"
    assert (done.rounds, done.stop) == (6, Stop(rounds=6, cause=why))


def test_noisier_rounds_go_on_until_they_are_decided(run):
    done = run("", lambda task: steady(task, 0.05))
    assert (12 < done.rounds < 100, "has its verdict" in done.stop.cause) == (True, True)


def test_noisy_rounds_go_on_to_the_most(run):
    done = run("rounds: {max: 12}", lambda task: steady(task, 0.3))
    why = "the most rounds allowed, with 1 of 1 comparisons still open"
    assert (done.rounds, done.stop) == (12, Stop(rounds=12, cause=why))


def test_a_run_without_one_ratio_is_not_called_precise(run):
    done = run(
        "", lambda task: Outcome(status="failed") if task.kind == "measure" else steady(task)
    )
    assert done.stop.cause == "there is no ratio that more rounds would sharpen"


def test_the_budget_ends_noisy_rounds(run):
    done = run("rounds: {budget: 1ms}", lambda task: steady(task, 0.3))
    why = "the time limit, with 1 of 1 comparisons still open"
    assert (done.rounds, done.stop) == (6, Stop(rounds=6, cause=why))


def test_a_scheme_whose_proof_failed_is_not_measured(run):
    def leaky(task):
        leaks = task.kind == "proof" and task.scheme == "luks"
        return Outcome(status="failed", reason="leaks") if leaks else steady(task)

    done = run("rounds: 2", leaky)
    assert [task.kind for task in done.tasks if task.scheme == "luks"] == ["proof"]
    measured = [t for t in done.trials if (t.scheme, t.kind) == ("luks", "measure")]
    assert {(t.status, t.reason) for t in measured} == {("skipped", "its proof failed: leaks")}


def test_default_sizes_take_the_size_that_the_warm_up_grew_to(run):
    done = run("workloads: [seq-write, {seq-read: {size: 8MiB}}]\nrounds: 1")
    sizes = {(t.workload, t.workload_options["size"]) for t in done.tasks if t.kind == "measure"}
    default = done.lab.plan.workloads[0].options["size"]
    assert sizes == {("seq-write", 4 * default), ("seq-read", 8 * MIB)}


@pytest.mark.parametrize(
    ("text", "smallest"),
    [
        ("schemes: [{luks: {volume_size: [1GiB, 256MiB]}}]", 256 * MIB),
        ("machine: {disk: {size: [256MiB, 4GiB]}}", 256 * MIB),
        (
            "workloads: [{small-files: {file_size: [4KiB, 256KiB]}}]\nbaseline: {file_size: 4KiB}",
            1024 * MIB,
        ),
    ],
)
def test_grown_sizes_fit_every_volume_that_shares_them(run, text, smallest):
    done = run(
        f"{text}\nrounds: 1",
        lambda task: steady(task).model_copy(update={"options": grown(task, 128)}),
    )
    workloads = done.lab.plan.experiment.registry.workloads
    tasks = [task for task in done.tasks if task.kind == "measure"]
    spaces = [workloads[task.workload].space(task.workload_options) for task in tasks]
    assert smallest / 4 < max(spaces) <= smallest / 2
    assert len({task.workload_options[workloads[task.workload].grows[0]] for task in tasks}) == 1


def test_a_failed_warm_up_is_noted(run):
    done = run("rounds: 1", lambda task: Outcome(status="failed") if task.grow else steady(task))
    assert done.notes == ["seq-write kept its default sizes, as its warm-up failed."]


def test_a_lost_machine_is_replaced_and_the_run_goes_on(run):
    def hangs_once(task):
        hangs = task.id.startswith("round1") and task.scheme == "luks"
        return Outcome(status="timeout") if hangs else steady(task)

    done = run("rounds: 2", hangs_once)
    assert done.lab.events == ["replace"]
    assert Counter(trial.status for trial in done.trials) == {"ok": 6, "timeout": 1}


@pytest.mark.parametrize(("losses", "status"), [(1, "ok"), (2, "failed")])
def test_a_trial_that_loses_its_machine_gets_one_more(run, losses, status):
    def crashes(task):
        nonlocal losses
        if losses and task.id.startswith("round1") and task.scheme == "luks":
            losses -= 1
            ending = session.Ending(task.id, Outcome(status="failed"), {}, 1)
            raise session.MachineLost("it died", ending)
        return steady(task)

    trials = run("rounds: 2", crashes).trials
    assert len(trials) == 7
    assert [(t.status, "it died" in t.notes[0]) for t in trials if t.notes] == [(status, True)]


def test_a_machine_that_always_dies_ends_the_run(run):
    def dies(task):
        raise session.MachineLost("it died", None)

    with pytest.raises(CryptbenchError, match="lost twice before a trial began"):
        run("rounds: 2", dies)


def test_each_round_of_compared_machines_is_a_fresh_start(run):
    done = run("machine: {clone: [1, 2]}\nrounds: 4")
    assert done.lab.events == ["switch off"] * 3
    assert Counter(t.start for t in done.trials if t.kind == "warmup") == {1: 2}
    assert all(task.warms_up for task in done.tasks if task.workload)
    assert all(trial.start == trial.round for trial in done.trials if trial.kind == "measure")


@pytest.mark.parametrize(
    ("text", "first_again"),
    [("rounds: 4", 4), ("machine: {clone: [1, 2]}\nrounds: {min: 4, max: 4, starts: 2}", 3)],
)
def test_resuming_runs_a_cut_round_or_start_again_whole(run, text, first_again):
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            run(text, interrupted_within(4))
    done = run(text)
    measured = [trial for trial in done.trials if trial.kind == "measure"]
    assert len({trial.id for trial in measured}) == len(measured) == 4 * len(done.lab.plan.cells)
    assert all(trial.sitting == (3 if trial.round >= first_again else 1) for trial in measured)
    assert len(done.tasks) == (5 - first_again) * len(done.lab.plan.cells)
    assert "Round 4 was interrupted, so all of it ran again." in done.notes
