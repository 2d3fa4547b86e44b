"""The measurements in the JSON that fio prints."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import AliasChoices, Field, NonNegativeFloat

from cryptbench.importer.measurements import UNNAMED_MACHINE, Measurement
from cryptbench.results.records import Cell, Level, Record
from cryptbench.support.errors import InputError

PERCENTILES = (50, 99, 99.9)
# The options that make a job the same work on both sides, with fio's defaults.
WORK = {"rw": "read", "bs": "4k", "iodepth": "1", "numjobs": "1", "direct": "0"}
WORK |= {"rwmixread": "50", "fsync": "0", "fdatasync": "0"}

_START = re.compile(r'\{\s*"fio version"')


class _Latency(Record):
    mean: NonNegativeFloat = 0
    percentile: dict[float, NonNegativeFloat] = Field(default={})


class _Direction(Record):
    bw: NonNegativeFloat = 0  # KiB/s
    bw_bytes: NonNegativeFloat = 0
    iops: NonNegativeFloat = 0
    lat_ns: _Latency = _Latency()
    clat_ns: _Latency = _Latency()


class _Job(Record):
    jobname: str
    groupid: int = 0
    error: int = 0
    options: dict[str, str] = Field(default={}, alias="job options")
    read: _Direction = _Direction()
    write: _Direction = _Direction()
    trim: _Direction = _Direction()
    mixed: _Direction = _Direction()
    sync: _Direction = _Direction()


class _Report(Record):
    options: dict[str, str] = Field(default={}, alias="global options")
    jobs: list[_Job] = Field(validation_alias=AliasChoices("jobs", "client_stats"))


def is_fio_output(text: str) -> bool:
    return '"fio version"' in text


def read_fio_reports(path: Path, text: str, scheme: str) -> list[Measurement]:
    """Each job is a workload, and each report in the file a repeat."""
    measurements = []
    for report in _reports(path, text):
        clones = defaultdict(list)
        for job in report.jobs:
            if job.jobname != "All clients":
                clones[job.jobname, job.groupid].append(job)
        uses = Counter(name for name, _ in clones)
        for (name, group), jobs in clones.items():
            cell = Cell(
                UNNAMED_MACHINE, scheme, f"{name} group={group}" if uses[name] > 1 else name
            )
            if any(job.options != jobs[0].options for job in jobs):
                raise InputError(f"{path}: different jobs are named '{name}'. Name each in fio.")
            given = report.options | jobs[0].options
            options: dict[str, Level] = {key: given.get(key, WORK[key]).lower() for key in WORK}
            error = max(job.error for job in jobs)
            cause = f"fio ended with error {error}" if error else "the job moved no data"
            measurements += [
                Measurement(
                    path.stem,
                    cell,
                    0,
                    metric,
                    None if error else value or None,
                    unit,
                    without_value=("failed", cause),
                    options=options,
                )
                for metric, value, unit in _figures(jobs)
            ]
    return measurements


def _reports(path: Path, text: str) -> list[_Report]:
    """fio prints its warnings around a report."""
    starts = [match.start() for match in _START.finditer(text)] or [max(text.find("{"), 0)]
    try:
        return [_Report.model_validate(json.JSONDecoder().raw_decode(text, at)[0]) for at in starts]
    except (ValueError, RecursionError):
        raise InputError(
            f"{path} is cut off or damaged. Write it with fio's --output-format=json."
        ) from None


def _figures(clones: Sequence[_Job]) -> Iterator[tuple[str, float, str]]:
    """Clones run together, so their rates add up. Their percentiles cannot be merged."""
    names = ("read", "write", "trim", "mixed")
    sides: dict[str, list[_Direction]] = {n: [getattr(job, n) for job in clones] for n in names}
    sides = {name: parts for name, parts in sides.items() if any(part.iops for part in parts)}
    everything = [part for parts in sides.values() for part in parts]
    yield "throughput", _bytes_per_second(everything), "B/s"
    yield "iops", sum(part.iops for part in everything), "ops/s"
    for name, parts in sides.items():
        if len(sides) > 1:
            yield f"{name}_throughput", _bytes_per_second(parts), "B/s"
        waited = sum(part.lat_ns.mean * part.iops for part in parts)
        if waited:
            yield f"{name}_latency_mean", waited / sum(part.iops for part in parts) / 1e9, "s"
    if len(clones) == 1:
        for name, (part,) in (sides | {"sync": [clones[0].sync]}).items():
            known = part.lat_ns.percentile or part.clat_ns.percentile
            for rank in (rank for rank in PERCENTILES if known.get(rank)):
                yield f"{name}_latency_p{rank}", known[rank] / 1e9, "s"


def _bytes_per_second(parts: Sequence[_Direction]) -> float:
    return sum(part.bw_bytes or part.bw * 1024 for part in parts)
