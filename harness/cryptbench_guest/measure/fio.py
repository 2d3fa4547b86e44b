"""Runs fio with the meter's window around its I/O alone, leaving out its slow start."""

from __future__ import annotations

import json
import os
import sys
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Callable, Mapping, Sequence

from cryptbench_guest import data, shell
from cryptbench_guest.contract import platforms
from cryptbench_guest.contract.record import Handling, Metric
from cryptbench_guest.errors import TrialError
from cryptbench_guest.meter import Meter
from cryptbench_guest.options import KIB, Value
from cryptbench_guest.scheme import Scheme
from cryptbench_guest.system import dilation
from cryptbench_guest.system.usage import Usage
from cryptbench_guest.workload import Result, latencies, rate, throughput

if sys.platform == "win32":
    from cryptbench_guest.system.windows import fio_gates
else:
    from cryptbench_guest.system.linux import fio_gates

Job = Mapping[str, Value]

# File systems compress up to this much at once, so smaller writes must differ from each other.
COMPRESSION_UNIT = 128 * KIB
COMMON: dict[str, Value] = {
    "thread": 1,
    "group_reporting": 1,
    "fallocate": "none",
    **({"disk_util": 0} if platforms.HERE == "linux" else {}),  # elsewhere fio refuses it
    "lat_percentiles": 1,
    "percentile_list": "50:99:99.9",
}
_DIRECTIONS = ("read", "write")
_idle_threads: list[float] = []  # their CPU seconds, measured once a session


@dataclass(frozen=True)
class Stage:
    """Jobs that run at the same time, in one window. Each is one of fio's reporting groups."""

    jobs: tuple[int, ...]  # the threads of each
    flush: bool = True
    is_timed: bool = True

    @property
    def threads(self) -> int:
        return sum(self.jobs)


@dataclass(frozen=True)
class Report:
    """fio's account of one stage, or of several together."""

    groups: list[dict[str, Any]]
    usage: Usage  # of the window, so with the flush

    @property
    def read_bytes(self) -> int:
        return self._total("read", "io_bytes")

    @property
    def written_bytes(self) -> int:
        return self._total("write", "io_bytes")

    @property
    def requests(self) -> int:
        return self._total("read", "total_ios") + self._total("write", "total_ios")

    @property
    def files_handled(self) -> int:
        """An engine that moves no data takes one sample of latency for each file."""
        return sum(group[kind]["clat_ns"]["N"] for group in self.groups for kind in _DIRECTIONS)

    @property
    def longest_seconds(self) -> float:
        """By fio's own clock."""
        return max(int(g[kind]["runtime"]) for g in self.groups for kind in _DIRECTIONS) / 1000

    def throughput(self, name: str = "throughput") -> Metric:
        return throughput(self.read_bytes + self.written_bytes, self.usage.seconds, name)

    def iops(self) -> Metric:
        return rate(self.requests, self.usage.seconds, "iops")

    def latencies(self, direction: str) -> list[Metric]:
        """Of `read`, `write` or `sync`. Several groups do different work, and get none."""
        bins = self.groups[0][direction]["lat_ns"].get("bins")
        if len(self.groups) > 1 or not bins:
            return []
        return latencies({int(nanoseconds) / 1e9: count for nanoseconds, count in bins.items()})

    def all_latencies(self) -> list[Metric]:
        """Where there are several kinds of request, each kind's are under names of its own."""
        kinds = {kind: each for kind in ("sync", "read", "write") if (each := self.latencies(kind))}
        return [
            replace(metric, name=f"{kind}_{metric.name}") if len(kinds) > 1 else metric
            for kind, metrics in kinds.items()
            for metric in metrics
        ]

    def _total(self, direction: str, field: str) -> int:
        return sum(int(group[direction][field]) for group in self.groups)


@dataclass(frozen=True)
class FioRun:
    output: str
    stages: list[Report]

    @property
    def whole(self) -> Report:
        groups = [group for stage in self.stages for group in stage.groups]
        return Report(groups, sum((stage.usage for stage in self.stages), Usage()))

    def result(self, metrics: list[Metric], direct_io: Handling | None) -> Result:
        return Result(
            metrics,
            self.whole.read_bytes,
            self.whole.written_bytes,
            raw={"fio.json": self.output},
            direct_io=direct_io,
            depth=max(stage.usage.queued_seconds / stage.usage.seconds for stage in self.stages),
        )


def parse(output: str) -> list[dict[str, Any]]:
    """fio puts warnings and errors before its JSON, and may exit with 0 after a job failed."""
    preamble, brace, rest = output.partition("{")
    try:
        jobs: list[dict[str, Any]] = json.JSONDecoder().raw_decode(brace + rest)[0]["jobs"]
    except (ValueError, KeyError):
        raise TrialError(f"fio gave no results: {_first_words(output)}") from None
    for job in jobs:
        if job["error"]:
            raise TrialError(f"fio: {os.strerror(job['error'])}. {_first_words(preamble)}")
    return jobs


def arguments(settings: Job) -> list[str]:
    """Sizes must be plain byte counts: fio reads "GiB" as decimal."""
    return [f"--{key}={value}" for key, value in settings.items()]


def escaped(path: Path) -> str:
    """A colon, as after a drive letter, would separate two files."""
    return str(path).replace(":", "\\:")


def engine(depth: int) -> str:
    if platforms.HERE == "windows":
        return "windowsaio"  # no other does direct I/O there
    return "libaio" if depth > 1 else "psync"


def content(block_size: int, compressibility: float = 0) -> Job:
    """fio writes one buffer again and again, unless it is told to spend time on new data."""
    job: dict[str, Value] = {"refill_buffers": int(block_size < COMPRESSION_UNIT)}
    if compressibility:
        job["buffer_compress_percentage"] = round(100 * compressibility)
        job["buffer_compress_chunk"] = data.CHUNK
    return job


def lasting(seconds: float) -> Job:
    return {"time_based": 1, "runtime": f"{round(dilation.stretched(seconds) * 1000)}ms"}


def run(jobs: Sequence[Job], meter: Meter) -> FioRun:
    """One job after the other."""
    stages = [
        Stage((int(job.get("numjobs", 1)),), not str(job["rw"]).endswith("read")) for job in jobs
    ]
    sections = (["--name=job", "--stonewall", *arguments(job)] for job in jobs)
    return run_stages([word for section in sections for word in section], stages, meter)


def run_stages(words: Sequence[str], stages: Sequence[Stage], meter: Meter) -> FioRun:
    """fio starts once. Each stage finds the cache cold. Those that are not timed get no report."""
    return _run(words, stages, meter, meter.volume.drop_caches, _gate_cost(meter.volume))


def _gate_cost(volume: Scheme) -> float:
    """The CPU time of a thread that does no I/O, which would pull every ratio towards 1."""
    if platforms.HERE == "windows":
        return 0  # too little for a meter that counts in ticks
    if not _idle_threads:
        job = ["--name=idle", "--stonewall", "--ioengine=null", "--size=4096"]
        done = _run(3 * job, 3 * [Stage((1,), flush=False)], Meter(volume), lambda: None, 0)
        _idle_threads.extend(stage.usage.cpu_seconds for stage in done.stages)
    return max(0, min(_idle_threads))


def _run(
    words: Sequence[str],
    stages: Sequence[Stage],
    meter: Meter,
    between_stages: Callable[[], None],
    gate_cost: float,
) -> FioRun:
    log = shell.WORK / "fio.log"
    most_jobs = sum(stage.threads for stage in stages) + 1
    command = ["fio", "--output-format=json+", "--eta=never", f"--max-jobs={most_jobs}"]
    usages: list[Usage | None] = []

    def goes_on() -> bool:
        if process.poll() is not None:
            return False
        # A job that fails outside its gates would leave the others waiting at theirs.
        if ", err=" in (output := log.read_text(errors="replace")):
            raise TrialError(f"fio: {_first_words(output.partition('{')[0])}")
        return True

    with ExitStack() as stack:
        gates = fio_gates.Gates([stage.threads for stage in stages], stack)
        settings = arguments({**COMMON, **fio_gates.SETTINGS})
        process = shell.spawn([*command, *settings, *words], log=log, cwd=shell.WORK)
        for stage in stages:
            gates.await_ready(goes_on)
            if usages:
                between_stages()
            if not stage.is_timed:
                gates.open()
                gates.await_done(goes_on)
                meter.volume.flush()
                usages.append(None)
                continue
            with meter.window(
                stage.flush,
                timed_by_tool=len(stage.jobs) > 1,
                cpu_overhead=stage.threads * gate_cost,
            ) as window:
                gates.open()
                gates.await_done(goes_on)
                # The I/O is over, so the flush need not wait for fio's report.
            usages.append(window.usage)
        status = process.wait()
    output = log.read_text(errors="replace")
    groups = parse(output)
    if status:
        raise shell.failure("fio", status, output.partition("{")[0])
    if len(groups) != (expected := sum(len(stage.jobs) for stage in stages)):
        raise TrialError(f"fio reported {len(groups)} groups of jobs, not {expected}")
    left = iter(groups)
    shares = [[next(left) for _ in stage.jobs] for stage in stages]
    return FioRun(output, [Report(own, usage) for own, usage in zip(shares, usages) if usage])


def _first_words(output: str) -> str:
    """fio names the cause first, and may go on with pages of help."""
    lines = (line for line in output.splitlines() if "Saving output of" not in line)
    return " ".join(" ".join(lines).split())[:300]
