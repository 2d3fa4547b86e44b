"""On a real machine, what was disturbed runs again before anything is withheld."""

from collections import Counter

import pytest

from cryptbench.analysis.summary import summarise
from cryptbench.results.folder import ResultsFolder
from cryptbench.results.records import Outcome
from cryptbench.run import runner, schedule, session
from cryptbench_guest.contract.record import Timing, Traffic
from cryptbench_guest.options import MIB
from tests import factories
from tests.run.fakes import FakeTestbed

EXPERIMENT = """
target: here
schemes: [plain, luks]
workloads: [seq-read: {size: 64MiB}, seq-write: {size: 64MiB}]
rounds: 6
seed: 1
"""
HOT, CROWDED = {"throttled_seconds": 0.9}, {"others_disk_bytes": 500 * MIB}


class Target:
    """`disturb` gets a task's round, scheme, workload and attempt, and returns timing fields."""

    def __init__(self, plan, path, monkeypatch):
        self.testbed, self.attempts = FakeTestbed(plan, None), Counter()
        self.testbed.clock = "native"
        design = schedule.design(plan, "native")
        factories.results_folder(path, [], clock="native", design=design)
        self.folder = ResultsFolder(path)
        monkeypatch.setattr(session, "run", self._session)

    def run(self, disturb):
        self.disturb = disturb
        runner.Runner([self.testbed], self.folder).run()
        rows = summarise(self.folder.trials(), self.folder.manifest())
        return {row.workload.split()[0]: row for row in rows if not row.is_baseline}

    def _session(self, machine, job, on_start):
        for task in job.tasks:
            if task.kind != "measure":
                yield session.Ending(task.id, Outcome(status="ok"), {}, 1)
                continue
            self.attempts[task.id] += 1
            place = int(task.id[5]), task.scheme, task.workload, self.attempts[task.id]
            fields = dict(self.disturb(*place) or {})
            outcome = Outcome(
                status=fields.pop("status", "ok"),
                metrics=[factories.throughput(10 if fields else 100 - 50 * (place[1] == "luks"))],
                timing=Timing(1, 0.5, 0, **fields),
                traffic=Traffic("cold", 64 * MIB, 0, 64 * MIB, 0, 0),
            )
            yield session.Ending(task.id, outcome, {}, 1)


@pytest.fixture
def target(planned, tmp_path, monkeypatch):
    return Target(planned(EXPERIMENT), tmp_path / "results", monkeypatch)


@pytest.mark.parametrize(("cause", "words"), [(HOT, "it was hot"), (CROWDED, "used the disk")])
def test_one_disturbed_trial_runs_again_with_its_partner_and_the_verdict_stands(
    target, cause, words
):
    rows = target.run(
        lambda *place: place[:3] == (3, "plain", "seq-read") and place[3] < 3 and cause
    )
    assert {(row.n, round(row.ratio, 6), row.verdict) for row in rows.values()} == {
        (6, 0.5, "slower")
    }
    assert Counter(target.attempts.values()) == {1: 22, 3: 2}
    assert any("ran again" in note and words in note for note in target.folder.manifest().notes)


def test_a_neighbour_that_stays_is_given_up_on_and_named(target):
    rows = target.run(lambda *_: CROWDED)
    assert set(target.attempts.values()) == {2}
    assert all(row.verdict is None and "used the disk" in row.reason for row in rows.values())


def test_no_trial_runs_more_than_three_times(target):
    rows = target.run(lambda round, _, workload, __: round > 4 and workload == "seq-read" and HOT)
    assert max(target.attempts.values()) == 3
    assert (rows["seq-read"].verdict, rows["seq-write"].verdict) == (None, "slower")


def test_a_second_attempt_hides_no_failure(target):
    ends = {(2, "plain", "seq-read"): HOT, (2, "luks", "seq-read"): {"status": "failed"}}
    target.run(lambda *place: ends.get(place[:3]))
    assert set(target.attempts.values()) == {1}


def test_a_run_that_is_cut_between_the_two_sides_of_a_repeat_resumes_to_whole_rounds(target):
    def cut(round, scheme, workload, attempt):
        if target.attempts.total() == 26:
            raise KeyboardInterrupt
        return (round, scheme, workload, attempt) == (3, "plain", "seq-read", 1) and HOT

    with pytest.raises(KeyboardInterrupt):
        target.run(cut)
    rows = target.run(lambda *_: None).values()
    assert {(row.n, round(row.ratio, 6)) for row in rows} == {(6, 0.5)}


def test_a_machine_that_shows_no_throttling_says_so(target):
    target.run(lambda *_: None)
    assert any("does not report" in note for note in target.folder.manifest().notes)
