"""Lets `run` and `resume` go from the command line to the report, with no machine and no SSH."""

from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace

from cryptbench.host import facts
from cryptbench.host.site import Site
from cryptbench.results.manifest import MachineRecord
from cryptbench.results.records import Outcome
from cryptbench.run import session
from cryptbench.testbeds.vm import labs
from tests import factories
from tests.run.fakes import FakeTestbed
from tests.run.test_new_manifest import GUEST


class NearSite(Site):
    """Whichever host it is, its commands run here."""

    def command(self, arguments):
        return arguments


@dataclass
class StandIn:
    """A test changes these between two commands."""

    guest: dict = field(default_factory=lambda: GUEST | {"cpu_meter": "halts"})
    host: dict = field(default_factory=dict)  # in place of the real facts
    image_digest: str = "sha256:1"
    says: str = ""  # in each place where a guest can put text
    trials_left: float = float("inf")  # until Ctrl-C
    plans: list = field(default_factory=list)
    starts: int = 0
    tasks: list = field(default_factory=list)
    rate: object = lambda task: 100
    settings: object = lambda task: {}  # what is read back from the volume

    def install(self, monkeypatch):
        monkeypatch.setattr(labs, "prepare", self._prepare)
        monkeypatch.setattr(session, "run", self._session)
        return self

    def _prepare(self, plan, all_hosts, with_copies=False):
        self.plans.append(plan)
        return [self._lab(plan, each) for each in plan.experiment.hosts or [None]]

    @contextmanager
    def _starting(self):
        self.starts += 1
        yield

    def _lab(self, plan, remote):
        lab = FakeTestbed(plan, remote)
        image = SimpleNamespace(digest=self.image_digest, base=None, packages=Path(__file__))
        lab.images = {machine.label: image for machine in plan.machines}
        lab.warnings = [self.says] if self.says else []
        lab.facts = lambda: facts.computer(NearSite(remote)) | self.host
        lab.describe = lambda label: MachineRecord(
            settings={}, image_digest=image.digest, guest=self.guest
        )
        lab.starting, lab.release = self._starting, str
        return lab

    def _session(self, machine, job, on_start):
        for task in job.tasks:
            if not self.trials_left:
                raise KeyboardInterrupt
            self.trials_left -= 1
            self.tasks.append(task)
            said = {"said": self.says} if self.says else {}
            outcome = Outcome(
                status="ok",
                metrics=[factories.throughput(self.rate(task))],
                reason=self.says,
                notes=list(said.values()),
                settings=self.settings(task) | said,
                options={"size": 1 << 26, **said},
            )
            yield session.Ending(task.id, outcome, said, 1)
