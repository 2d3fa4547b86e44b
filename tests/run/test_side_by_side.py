"""How the runner shares a run among several hosts, or among copies of a machine."""

import time
from collections import Counter, defaultdict

import pytest

from cryptbench.results.records import Outcome
from cryptbench.support.errors import CryptbenchError
from tests.run.fakes import FakeTestbed, interrupted_within, steady, unhurried


def rounds_by_host(trials):
    return Counter((trial.round, trial.host) for trial in trials if trial.kind == "measure")


def test_hosts_share_the_rounds_and_each_has_its_own_proofs(run):
    done = run("hosts: [a, b]\nrounds: 6", unhurried)
    rounds = rounds_by_host(done.trials)
    assert sorted(number for number, _ in rounds) == [1, 2, 3, 4, 5, 6]
    assert ({host for _, host in rounds}, set(rounds.values())) == ({"a", "b"}, {2})
    assert Counter(t.host for t in done.trials if t.kind == "proof") == {"a": 2, "b": 2}


def test_the_round_of_a_lost_host_is_run_again_whole_by_another(run):
    measured = Counter()

    def b_drops_out(task, host):
        measured[host] += task.kind == "measure"
        if measured["b"] == 2 and host == "b":
            raise CryptbenchError("no route")
        return unhurried(task, host)

    done = run("hosts: [a, b]\nrounds: 6", b_drops_out)
    assert sorted(rounds_by_host(done.trials).values()) == [1, 2, 2, 2, 2, 2, 2]
    assert done.notes == ["The host b dropped out, and the others took its rounds."]


def test_the_loss_of_every_host_ends_the_run(run):
    def unreachable(task, host):
        raise CryptbenchError("no route")

    with pytest.raises(CryptbenchError, match="no route"):
        run("hosts: [a, b]", unreachable)


def test_an_interrupted_round_is_run_again_whole_by_one_host(run):
    with pytest.raises(KeyboardInterrupt):
        run("hosts: [a, b]\nrounds: 4", interrupted_within(3))
    time.sleep(0.1)
    trials = run("hosts: [a, b]\nrounds: 4", unhurried).trials
    assert list(rounds_by_host(trials).values()) == [2] * 4
    assert {trial.sitting for trial in trials if trial.round == 3} == {2}


MIXED = "workloads: [seq-write, seq-read, small-files]\nrounds: 3\n"


def copies_by(trials, key):
    found = defaultdict(set)
    for trial in trials:
        if trial.kind == "measure":
            found[key(trial)].add(trial.machine_copy)
    return found


def test_copies_share_the_work_and_each_pair_stays_on_one(run, monkeypatch):
    monkeypatch.setattr(FakeTestbed, "clock", "counted")
    done = run(MIXED, turns=True, copies=2)
    assert len({trial.id for trial in done.trials}) == len(done.tasks) == 2 + 3 * 6
    assert sorted(t.machine_copy for t in done.trials if t.kind == "proof") == [1, 2]
    found = copies_by(done.trials, lambda trial: (trial.workload, trial.round))
    assert {name: [found[name, n] for n in (1, 2, 3)] for name, _ in found} == {
        "seq-write": [{1}, {2}, {1}],
        "seq-read": [{1}, {2}, {1}],  # it shares its volumes with seq-write
        "small-files": [{2}, {1}, {2}],
    }
    assert len(done.sessions) == 4  # on each copy, one for proofs and one for rounds


def test_copies_take_whole_rounds_where_workloads_are_compared(run):
    text = "workloads: [dd: {block_size: [4KiB, 8KiB]}]\nbaseline: {block_size: 4KiB}\nrounds: 3"
    found = copies_by(run(text, copies=2).trials, lambda trial: trial.round)
    assert found == {1: {1}, 2: {2}, 3: {1}}


def test_a_proof_that_fails_on_one_copy_stops_its_scheme_on_all(run):
    def leaky(task):
        leaks = task.kind == "proof" and task.scheme == "luks"
        return Outcome(status="failed", reason="leaks") if leaks else steady(task)

    done = run(MIXED, leaky, copies=2)
    assert [task.kind for task in done.tasks if task.scheme == "luks"] == ["proof"]


def test_a_copy_that_fails_ends_the_run_and_its_round_is_resumed_whole(run):
    seen = set()

    def fails_within_round_2(task):
        if task.id.startswith("round2-"):
            seen.add(task.id)
            if len(seen) > 1:
                raise CryptbenchError("it cannot be replaced")
        return unhurried(task, None)

    with pytest.raises(CryptbenchError, match="it cannot be replaced"):
        run("rounds: 2", fails_within_round_2, copies=2)
    time.sleep(0.1)
    done = run("rounds: 2", copies=2)
    assert [t.sitting for t in done.trials if t.round == 2] == [2, 2]
    assert not any("dropped out" in note for note in done.notes)
