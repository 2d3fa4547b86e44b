"""manifest.json: the conditions of a run."""

from pydantic import JsonValue

from cryptbench.results.claims import Claim
from cryptbench.results.clocks import Clock
from cryptbench.results.records import Level, Record

FORMAT_VERSION = 1
HEADLINE = "headline"  # in a budget, the first metric of each workload


class Design(Record):
    """The choices that the statistics depend on."""

    compared: str = "scheme"  # the factor in which a cell differs from its baseline
    margin: float = 0.05
    budget: dict[str, float] = {}  # by metric, how much worse than its baseline a cell may be
    min_rounds: int | None = None  # the first stage; None when the rounds were not planned
    max_rounds: int | None = None
    precision: float | None = None  # the half-width asked for; None for a fixed number of rounds
    rounds_per_start: int | None = None  # None when every machine is started once


class MachineRecord(Record):
    settings: dict[str, Level]  # as the experiment asked, with flat keys like "disk.bus"
    image_digest: str
    guest: dict[str, JsonValue]  # kernel, cpu_flags, crypto_drivers, tools, and so on


class Manifest(Record):
    format: int = FORMAT_VERSION
    cryptbench: str  # the version that wrote it
    name: str
    description: str = ""
    created: str  # ISO 8601
    clock: Clock
    seed: int | None = None
    design: Design = Design()
    claims: list[Claim] = []
    host: dict[str, JsonValue] = {}  # name, cpu, cores, governor, load, qemu, and so on
    hosts: dict[str, dict[str, JsonValue]] = {}  # in place of `host`, when the run had `hosts:`
    machines: dict[str, MachineRecord] = {}  # by label
    machine_differences: dict[str, dict[str, JsonValue]] = {}  # property, then machine label
    imported_trials: int | None = None  # how many `import` wrote
    notes: list[str] = []  # warnings, and why the rounds stopped
