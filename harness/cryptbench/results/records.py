"""One line of trials.jsonl."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from cryptbench.results.clocks import Clock

Level = bool | int | float | str
Kind = Literal["measure", "warmup", "proof", "trace"]
Status = Literal["ok", "invalid", "skipped", "failed", "timeout", "too-fast"]

CPU_BOUND = 0.8  # the share of one CPU from which more CPU work makes a trial longer


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Cell(NamedTuple):
    """The labels of one point of the matrix. Each starts with a name, then what varies."""

    machine: str
    scheme: str
    workload: str


class Metric(Record):
    """A quotient kept in parts, such as bytes over seconds. A plain figure has `per` 1."""

    name: str
    unit: str  # from the lab: B/s, ops/s, s, s/GiB, B
    amount: float | None  # None: the tool withheld it as too fast to measure
    per: float = 1
    higher_is_better: bool | None  # None: it was imported, and nobody has said

    @property
    def value(self) -> float | None:
        return None if self.amount is None or self.per <= 0 else self.amount / self.per


class Traffic(Record):
    """What the workload moved, beside what reached the backing device in the same time."""

    cache: Literal["cold", "mixed", "warm"]
    read_bytes: int
    written_bytes: int
    device_read_bytes: int
    device_written_bytes: int
    device_flushes: int | None  # None: Windows does not count them

    @property
    def share(self) -> float | None:
        moved = self.read_bytes + self.written_bytes
        return (self.device_read_bytes + self.device_written_bytes) / moved if moved else None


class Timing(Record):
    """The sum of a trial's windows."""

    seconds: float
    cpu_seconds: float  # the whole guest's, without the next
    medium_cpu_seconds: float  # a modelled medium copies on the guest's CPU, which a disk does not

    @property
    def medium_drag(self) -> float:
        """The share of the time that the medium's own work took from a CPU-bound trial."""
        busy = self.cpu_seconds + self.medium_cpu_seconds
        return self.medium_cpu_seconds / busy if busy > CPU_BOUND * self.seconds else 0


class Proof(Record):
    """The search of the closed backing store for what was written through the scheme."""

    marker_expected: bool  # true for plain and null ciphers: the control
    marker_found: bool
    pattern_found: bool | None = None  # equal blocks stayed equal. None: it was not looked for
    searched_bytes: int
    read_back: bool


class Exposure(Record):
    """What the closed volume shows without its key. None: it was not measured."""

    names: Literal["readable", "hidden"] | None = None
    sizes: Literal["readable", "rounded", "hidden"] | None = None
    shape: Literal["readable", "hidden"] | None = None  # of the tree of directories
    flipped_bit: Literal["detected", "unnoticed"] | None = None
    garbled_bytes: int | None = None  # from the first wrong byte to the last, if unnoticed


class GridPoint(Record):
    """One cell of IOzone's table."""

    operation: str
    file_bytes: int
    record_bytes: int
    bytes_per_second: float


class TraceRequest(NamedTuple):
    seconds: float
    offset: int
    write: bool


class TraceInterval(NamedTuple):
    seconds: float  # where the interval starts
    read_bytes: int
    written_bytes: int
    seeks: int


class Trace(Record):
    """A block trace: totals for every interval, and an even sample of the requests."""

    interval_seconds: float
    intervals: list[TraceInterval]
    requests: list[TraceRequest]


class Outcome(Record):
    """The guest's account of a trial."""

    status: Status
    reason: str = ""
    metrics: list[Metric] = []  # the first is the headline
    traffic: Traffic | None = None
    timing: Timing | None = None
    settings: dict[str, Level] = {}  # read back from the live volume
    options: dict[str, Level] = {}  # the workload's, after default sizes grew
    passes: int = 1  # repetitions that were needed to reach the minimum duration
    direct_io: Literal["honoured", "ignored", "refused"] | None = None
    depth: float | None = None  # the queue depth that was reached
    in_memory: bool = False  # no disk took part, so it is shown apart
    notes: list[str] = []
    phases: dict[str, float] = {}  # guest seconds of set-up, trial and teardown
    proof: Proof | None = None
    exposure: Exposure | None = None
    grid: list[GridPoint] = []
    trace: Trace | None = None


class Trial(Outcome):
    """An outcome and its place in the run. Only `measure` trials that are `ok` enter ratios."""

    id: str  # also the name of its folder under raw/
    kind: Kind = "measure"
    round: int  # from 1; 0 for the kinds that are not measured
    machine: str
    scheme: str
    workload: str  # empty for a proof
    baseline: Cell | None = None  # None: this cell is a baseline, or has none
    # The names under "scheme" and "workload", and each level that varies in the run under
    # keys like "machine.vcpus", "scheme.cipher" and "workload.block_size". Sizes are bytes.
    factors: dict[str, Level] = {}
    clock: Clock
    host: str
    start: int = 1  # which fresh start of the machines the round belongs to
    sitting: int = 1  # it rises each time that the run is resumed
    ended: str = ""  # ISO 8601, by the host
    wall_seconds: float | None = None  # by the host, set-up and teardown included
    wall_stages: dict[str, float] = {}  # its parts: set-up, preparation, measurement, harness
    host_load: float | None = None

    @property
    def cell(self) -> Cell:
        return Cell(self.machine, self.scheme, self.workload)


def standing(trials: Sequence[Trial]) -> list[Trial]:
    """Without the trials of rounds that were interrupted, and that a later sitting ran again."""
    latest = {trial.round: trial.sitting for trial in trials if trial.kind == "measure"}
    return [t for t in trials if t.kind != "measure" or t.sitting == latest[t.round]]
