"""A testbed without machines, and outcomes for its trials."""

import random
import time
from contextlib import nullcontext
from types import SimpleNamespace

from cryptbench.results.records import Outcome
from cryptbench.testbeds.harness_copy import LAYOUTS
from cryptbench_guest.contract.config import GuestConfig
from tests import factories


class FakeTestbed:
    clock, warnings = "kvm", ()

    def __init__(self, plan, host):
        self.plan, self.host, self.events = plan, host, []

    def load(self):
        return 0.5

    def config(self, label):
        return GuestConfig()

    def reserved(self):
        return nullcontext()

    def activate(self, label):
        return SimpleNamespace(host=self.host, layout=LAYOUTS["linux"])

    def fresh_start(self):
        self.events.append("switch off")

    def recover(self, label):
        self.events.append("replace")


def grown(task, factor=4):
    return {name: task.workload_options[name] * factor for name in task.grow}


def steady(task, noise=0.0):
    rate = 100 * random.Random(task.id).lognormvariate(0, noise)
    return Outcome(status="ok", metrics=[factories.throughput(rate)], options=grown(task))


def unhurried(task, host):
    time.sleep(0.01)
    return steady(task)


def interrupted_within(round):
    """At that round's second trial."""
    seen = set()

    def outcome(task, host=None):
        if task.id.startswith(f"round{round}-"):
            seen.add(task.id)
            if len(seen) > 1:
                raise KeyboardInterrupt
        return unhurried(task, host)

    return outcome
