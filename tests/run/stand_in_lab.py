"""Lets `run` and `resume` go from the command line to the report, with no machine and no SSH."""

from dataclasses import dataclass, field
from types import SimpleNamespace

from cryptbench.host import facts, tools
from cryptbench.host.site import Site
from cryptbench.results.records import Outcome
from cryptbench.run import session
from cryptbench.testbeds.vm import labs
from tests import factories
from tests.run.test_conditions import GUEST
from tests.run.test_runner import FakeLab


class NearSite(Site):
    """Whichever host it is, its commands run here."""

    def command(self, arguments):
        return arguments


@dataclass
class StandIn:
    """A test changes these between two commands."""

    guest: dict = field(default_factory=lambda: GUEST | {"cpu_meter": "timer_list"})
    host: dict = field(default_factory=dict)  # in place of the real facts
    image_digest: str = "sha256:1"
    says: str = ""  # in each place where a guest can put text
    trials_left: float = float("inf")  # until Ctrl-C
    plans: list = field(default_factory=list)
    starts: int = 0

    def install(self, monkeypatch):
        real_facts = facts.facts
        monkeypatch.setattr(tools, "ensure", str)
        monkeypatch.setattr(tools, "version", str)
        monkeypatch.setattr(facts, "facts", lambda site: real_facts(site) | self.host)
        monkeypatch.setattr(labs, "prepare", self._prepare)
        monkeypatch.setattr(labs, "up", self._up)
        monkeypatch.setattr(session, "run", self._session)
        return self

    def _prepare(self, plan, all_hosts=True):
        self.plans.append(plan)
        return [self._lab(plan, each) for each in plan.experiment.hosts or [None]]

    def _up(self, ready):
        self.starts += 1

    def _lab(self, plan, remote):
        lab = FakeLab(plan, remote)
        lab.site, lab.warnings = NearSite(remote), [self.says] if self.says else []
        licence = {"minutes_left": 0, "evaluation": False, "activated": True}
        lab.guest_facts = lambda label: self.guest | {"licence": licence}
        lab.resume_paused = str
        for machine in plan.machines:
            spec = lab.specs[machine.label]
            spec.planned, spec.terraform = machine, {"pinned_cpus": []}
            spec.image = SimpleNamespace(digest=self.image_digest)
        return lab

    def _session(self, machine, job, on_start):
        for task in job.tasks:
            if not self.trials_left:
                raise KeyboardInterrupt
            self.trials_left -= 1
            said = {"said": self.says} if self.says else {}
            outcome = Outcome(
                status="ok",
                metrics=[factories.throughput(100)],
                reason=self.says,
                notes=list(said.values()),
                settings=said,
                options={"size": 1 << 26, **said},
            )
            yield session.Ending(task.id, outcome, said, 1)
