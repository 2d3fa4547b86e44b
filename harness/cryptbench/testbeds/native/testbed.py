"""A real machine, which is both the Testbed and its one Guest."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict
from typing import Any

from cryptbench.experiment import machines, targets
from cryptbench.experiment.plan import Plan
from cryptbench.host import facts, store, turns
from cryptbench.host.site import Site
from cryptbench.images.image import Image
from cryptbench.results.clocks import MEANING, Clock
from cryptbench.results.manifest import MachineRecord
from cryptbench.support import commands
from cryptbench.support.console import say, warn
from cryptbench.support.errors import CryptbenchError
from cryptbench.testbeds.native import access, needs
from cryptbench.testbeds.native.lending import Lending
from cryptbench_guest.contract.config import GuestConfig, Loan


def prepare(plan: Plan, all_hosts: bool = True) -> list["NativeTestbed"]:
    assert plan.experiment.target
    return [NativeTestbed(plan, access.connect(plan.experiment.target.host))]


class NativeTestbed:
    clock: Clock = "native"
    host = None
    warnings: Sequence[str] = ()

    def __init__(self, plan: Plan, site: access.RootSite) -> None:
        self.plan, self.site = plan, site
        self.label, self.layout = site.title, site.layout
        self.images: Mapping[str, Image] = {}
        self._request = needs.request(plan)
        self._lending = Lending(site)
        self._loan: Loan | None = None
        self._conditioning: dict[str, Any] = {}

    def facts(self) -> dict[str, Any]:
        folder = self._request.directory
        return facts.computer(self.site) | {
            "busy_cpus": facts.busy_cpus(self.site),
            "file_system": store.mount(self.site, folder)[0] if folder else "none",
            "store_layers": self._store_layers(),
        }

    def load(self) -> float | None:
        """It is asked while the next trial runs, which a login would disturb."""
        return None if self.site.host else facts.load(self.site)

    @contextmanager
    def starting(self) -> Iterator[None]:
        say(f"Clock: native. {MEANING['native']} Preparing the scratch disk on {self.site.title}")
        if layers := self._store_layers():
            warn(f"The scratch disk lies on {' and '.join(layers)}, so disk work gets no verdict.")
        self._loan = self._lending.begin(self._request, self.plan)
        yield

    def describe(self, label: str) -> MachineRecord:
        config, guest = self.config(label), self._ask("session.facts", label)
        if config.discard or config.precondition:
            say(f"Conditioning the disk of {self.site.title}")
            self._conditioning = self._conditioning or self._ask("session.conditioning", label)
            guest["disk"]["conditioning"] = self._conditioning
        # Neither bears on a result, and both may name the machine's own disks.
        del guest["kernel_command_line"], guest["disk"]["name"]
        settings = {"disk.directory": targets.DEFAULT_DIRECTORY} if self._request.directory else {}
        return MachineRecord(settings=settings, image_digest="", guest=guest)

    def config(self, label: str) -> GuestConfig:
        [machine] = (each for each in self.plan.machines if each.label == label)
        return GuestConfig(
            region=machines.region(machine),
            sysctls=targets.sysctls(machine),
            discard=machine.options["disk.discard"],
            precondition=machine.options["disk.precondition"],
            loan=self._loan,
        )

    def turn(self) -> AbstractContextManager[None]:
        return turns.take(Site(self.site.host), "measuring", alone=True)

    def activate(self, label: str) -> "NativeTestbed":
        if not self._lending.is_alive:
            raise CryptbenchError(f"The run has lost its hold on {self.site.title}.")
        return self

    def fresh_start(self) -> None:
        """A real machine is never restarted."""

    def recover(self, label: str) -> None:
        """Each session begins by freeing the disk, and this one shows whether that works."""
        self.activate(label)._ask("session.facts", label)

    def release(self) -> None:
        self._lending.end()

    def command(self, script: str) -> list[str]:
        return list(map(str, self.site.command(["sh", "-c", script])))

    def answers(self) -> bool:
        return self._lending.is_alive and not self.site.attempt("true").returncode

    def console(self) -> str:
        return ""

    def console_ending(self) -> str:
        return ""

    def comes_back(self, old_boot_id: str, seconds: float) -> bool:
        return False

    def _store_layers(self) -> list[str]:
        if self._request.device:
            return store.layers_of_disk(self.site, self._request.device)
        return store.layers_of_folder(self.site, self._request.directory)

    def _ask(self, module: str, label: str) -> dict[str, Any]:
        config = json.dumps(asdict(self.config(label))).encode()
        done = commands.attempt(self.command(self.layout.module(module)), stdin=config)
        if done.returncode:
            raise CryptbenchError(
                f"Preparing the disk of {self.site.title} failed:\n{commands.tail(done.stderr)}"
            )
        return dict(json.loads(done.stdout.splitlines()[-1]))
