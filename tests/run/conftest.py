from types import SimpleNamespace

import pytest

from cryptbench.run import runner, schedule, session
from tests import factories
from tests.run.fakes import FakeTestbed, steady


@pytest.fixture
def run(planned, tmp_path, monkeypatch):
    """Runs an experiment on fake testbeds. `outcome` stands for the guest."""

    def run(text, outcome=steady, turns=False, copies=1):
        plan, tasks, sessions = planned(f"{text}\nseed: 1\nturns: {turns}"), [], []
        lab, *others = [
            FakeTestbed(plan, host) for host in plan.experiment.hosts or [None] * copies
        ]
        folder = runner.ResultsFolder(tmp_path / "results")
        if not folder.path.exists():
            factories.results_folder(folder.path, [], design=schedule.design(lab.plan, lab.clock))

        def guest(machine, job, on_start):
            sessions.append(job)
            for task in job.tasks:
                tasks.append(task)
                result = outcome(task, machine.host.name) if machine.host else outcome(task)
                yield session.Ending(task.id, result, {}, 1, result.status == "timeout")
                if result.status == "timeout":
                    return

        monkeypatch.setattr(session, "run", guest)
        runner.Runner([lab, *others], folder).run()
        trials = folder.trials()
        rounds = max(trial.round for trial in trials)
        notes, stop = folder.manifest().notes, folder.manifest().stopped
        return SimpleNamespace(
            trials=trials,
            rounds=rounds,
            notes=notes,
            stop=stop,
            tasks=tasks,
            lab=lab,
            sessions=sessions,
        )

    return run
