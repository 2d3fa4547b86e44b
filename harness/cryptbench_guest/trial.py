"""Measures one workload on one open volume, and judges whether the figures can be used."""

from __future__ import annotations

import math
from dataclasses import asdict, replace
from typing import Any

from cryptbench_guest import events
from cryptbench_guest.errors import Invalid, TooFast
from cryptbench_guest.meter import Meter
from cryptbench_guest.options import GIB
from cryptbench_guest.probes.counters import COUNTS_FLUSHES, Usage
from cryptbench_guest.scheme import Scheme
from cryptbench_guest.workload import Metric, Result, Workload

COLD_SHARE = 0.9
MAX_PASSES = 50


def measure(
    volume: Scheme, workload: Workload, min_duration: float, meter: Meter | None = None
) -> dict[str, Any]:
    """A pass that is too short is repeated on a new volume, and the passes are added up."""
    meter = meter or Meter(volume)
    results = [run_pass(volume, workload, meter)]
    while workload.has_min_duration and meter.total.seconds < min_duration:
        if meter.total.seconds / len(results) * MAX_PASSES < min_duration:
            raise TooFast(
                f"{MAX_PASSES} passes would not last {min_duration:g} s: "
                "raise the workload's size, or lower min_duration"
            )
        renew(volume)
        results.append(run_pass(volume, workload, meter))
    record = summarise(workload, results, meter.total)
    if not meter.started_quiet:
        record["notes"].append("The guest was still busy when the measurement started.")
    if workload.cache == "cold" and not workload.in_memory:
        check_disk_was_reached(record)
    return record


def grow(volume: Scheme, workload: Workload, names: list[str], min_duration: float) -> None:
    """Raise the named sizes until one pass lasts long enough, or half the volume is filled."""
    room = (volume.options.get("volume_size") or volume.scratch.region) // 2
    while True:
        meter = Meter(volume)
        run_pass(volume, workload, meter)
        renew(volume)
        factor = 2 ** math.ceil(math.log2(min_duration / meter.total.seconds))
        while factor > 1 and workload.space(_scaled(workload, names, factor)) > room:
            factor //= 2
        if factor <= 1:
            return
        workload.options = _scaled(workload, names, factor)


def run_pass(volume: Scheme, workload: Workload, meter: Meter) -> Result:
    with events.stage("preparation"):
        workload.prepare(volume)
        volume.flush()
        if workload.cache != "warm" and type(workload).prepare is not Workload.prepare:
            volume.drop_caches()
    volume.verify()
    with events.stage("measurement"):
        return workload.run(volume, meter)


def renew(volume: Scheme) -> None:
    with events.stage("set-up"):
        volume.close()
        volume.create()
        volume.open()


def summarise(workload: Workload, results: list[Result], usage: Usage) -> dict[str, Any]:
    read = sum(result.read_bytes for result in results)
    written = sum(result.written_bytes for result in results)
    metrics = [_added(parts) for parts in zip(*(result.metrics for result in results))]
    if read + written:
        metrics.insert(1, Metric("cpu_per_gib", "s/GiB", usage.cpu_seconds, (read + written) / GIB))
    elif usage.seconds:
        metrics.insert(1, Metric("cpu_time", "s", usage.cpu_seconds, len(results)))
    traffic = {
        "cache": workload.cache,
        "read_bytes": read,
        "written_bytes": written,
        "device_read_bytes": usage.read_bytes,
        "device_written_bytes": usage.written_bytes,
        "device_flushes": usage.flushes if COUNTS_FLUSHES else None,
    }
    last = results[-1]
    depth = last.depth or (usage.queued_seconds / usage.seconds if usage.seconds else 0)
    return {
        "metrics": [asdict(metric) for metric in metrics],
        "traffic": None if workload.in_memory else traffic,
        "options": {name: value for name, value in workload.options.items() if value is not None},
        "passes": len(results),
        "direct_io": last.direct_io,
        "depth": round(depth, 2) if last.direct_io else None,
        "in_memory": workload.in_memory,
        "notes": list(last.notes),
        "grid": last.grid,
        "raw": last.raw,
    }


def check_disk_was_reached(record: dict[str, Any]) -> None:
    for direction in ("read", "written"):
        moved = record["traffic"][f"{direction}_bytes"]
        reached = record["traffic"][f"device_{direction}_bytes"]
        if reached < COLD_SHARE * moved:
            reason = f"only {reached / moved:.0%} of the bytes {direction} passed through the disk"
            raise Invalid(reason, **record)


def _added(parts: tuple[Metric, ...]) -> Metric:
    amounts = [part.amount for part in parts if part.amount is not None]
    amount = sum(amounts) if len(amounts) == len(parts) else None
    return replace(parts[0], amount=amount, per=sum(part.per for part in parts))


def _scaled(workload: Workload, names: list[str], factor: int) -> dict[str, Any]:
    return {**workload.options, **{name: workload.options[name] * factor for name in names}}
