"""Measures one workload on one open volume, and judges whether the figures can be used."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from cryptbench_guest import data
from cryptbench_guest.contract import events
from cryptbench_guest.contract.record import GridPoint, Metric, Record, Timing, Traffic, Traits
from cryptbench_guest.errors import Invalid, TooFast
from cryptbench_guest.meter import Meter
from cryptbench_guest.options import GIB, Options
from cryptbench_guest.probes import loop_cost, own_cpu, power
from cryptbench_guest.scheme import Scheme
from cryptbench_guest.system.machine_state import this_machine
from cryptbench_guest.system.operating_system import THIS_OS
from cryptbench_guest.system.usage import Usage
from cryptbench_guest.workload import Percentile, Result, Workload, percentile

COLD_SHARE = 0.9
MAX_PASSES = 50


class MinDuration(NamedTuple):
    """How long a trial must last."""

    seconds: float = 0
    counts_cpu: bool = False
    passes: int = 1  # where the host has set one number for every scheme

    def spent(self, usage: Usage) -> float:
        return max(usage.cpu_seconds if self.counts_cpu else usage.seconds, 1e-9)

    def passes_needed(self, usage: Usage, passes: int) -> int:
        """In all, if they go on as these did. Raises TooFast if that is more than are allowed."""
        needed = max(math.ceil(self.seconds / self.spent(usage) * passes), self.passes)
        if needed > max(passes, MAX_PASSES):
            raise TooFast(
                f"{MAX_PASSES} passes would not last as long as min_duration: "
                "raise the workload's size, or lower min_duration"
            )
        return needed


def measure(
    volume: Scheme,
    workload: Workload,
    least: MinDuration,
    record: Record,
    meter: Meter | None = None,
) -> None:
    """Fills in the record, and raises Invalid if its figures cannot be used."""
    meter = meter or Meter(volume)
    results = _passes(volume, workload, least, meter)
    if first_attempt := meter.busy:
        meter.reset()
        renew(volume)
        results = _passes(volume, workload, least, meter)
    if first_attempt and not meter.busy:
        record.notes.append(f"This is its second attempt: before the first, {first_attempt}.")
    conclude(volume, workload, results, meter, record)


def conclude(
    volume: Scheme, workload: Workload, results: list[Result], meter: Meter, record: Record
) -> None:
    """Adds up the passes in the record, and raises Invalid if its figures cannot be used."""
    summarise(workload, results, meter.total, record)
    record.traits = traits(volume, workload)
    if this_machine.is_shared and record.timing:
        record.timing = _with_surroundings(record.timing, meter)
    if meter.busy:
        raise Invalid(f"the guest did not become idle, in two attempts: {meter.busy}")
    if meter.escaped:
        raise Invalid(meter.escaped)
    if workload.cache == "cold" and record.traffic:
        # A file system may compress the zeros away.
        kept = 1 - workload.options.get(data.COMPRESSIBILITY.name, 0)
        check_disk_was_reached(record.traffic, volume.copies, kept)


def traits(volume: Scheme, workload: Workload) -> Traits:
    return Traits(
        durable=volume.durable,
        cheap_kdf=volume.cheap_kdf,
        queues_writes=volume.queues_writes,
        syncs=workload.syncs,
        derives_key=workload.derives_key,
        weighs_memory=workload.weighs_memory,
        reading_metrics=tuple(workload.reading_metrics),
    )


def _with_surroundings(timing: Timing, meter: Meter) -> Timing:
    throttled = meter.total.throttled_seconds
    return replace(
        timing,
        others_cpu_seconds=meter.total.others_cpu_seconds,
        sees_others=own_cpu.sees_every_process(),
        background_cpus=round(meter.background_cpus, 4),
        others_disk_bytes=meter.total.others_disk_bytes,
        throttled_seconds=throttled if throttled or power.shows_throttling() else None,
        loop_seconds=loop_cost.seconds(meter.volume.scratch.disk, meter.total),
        power=power.state(),
    )


def _passes(volume: Scheme, workload: Workload, least: MinDuration, meter: Meter) -> list[Result]:
    """A pass that is too short is repeated, each time from the same state."""
    results = [run_pass(volume, workload, meter)]
    while workload.has_min_duration and not meter.busy:
        if least.passes_needed(meter.total, len(results)) <= len(results):
            break
        if workload.only_reads:
            results.append(_run_again(volume, workload, meter))
        else:
            renew(volume)
            results.append(run_pass(volume, workload, meter))
    return results


def grow(
    volume: Scheme, workload: Workload, names: list[str], least: MinDuration, record: Record
) -> None:
    """Raises the named sizes until one pass lasts long enough, or half the volume is filled.

    With no names it times one pass, from which the host works out how many are needed.
    """
    room = (volume.options.get("volume_size") or volume.scratch.region) // 2
    while True:
        meter = Meter(volume)
        result = run_pass(volume, workload, meter)
        factor = 2 ** math.ceil(math.log2(least.seconds / least.spent(meter.total)))
        while factor > 1 and _takes(volume, _scaled(workload, names, factor), workload) > room:
            factor //= 2
        if factor <= 1 or not names:
            summarise(workload, [result], meter.total, record)
            return
        workload.options = _scaled(workload, names, factor)
        renew(volume)


def _takes(volume: Scheme, options: Options, workload: Workload) -> int:
    return round(workload.space(options) * volume.copies)


def run_pass(volume: Scheme, workload: Workload, meter: Meter) -> Result:
    with events.stage("preparation"):
        workload.prepare(volume)
        volume.flush()
        if workload.cache != "warm" and type(workload).prepare is not Workload.prepare:
            volume.drop_caches()
    volume.verify()
    with events.stage("measurement"):
        return workload.run(volume, meter)


def _run_again(volume: Scheme, workload: Workload, meter: Meter) -> Result:
    with events.stage("preparation"):
        volume.drop_caches()
    with events.stage("measurement"):
        return workload.run(volume, meter)


def renew(volume: Scheme) -> None:
    with events.stage("set-up"):
        volume.renew()


def summarise(workload: Workload, results: list[Result], usage: Usage, record: Record) -> None:
    read = sum(result.read_bytes for result in results)
    written = sum(result.written_bytes for result in results)
    operations = sum(result.operations for result in results)
    metrics = [_added(parts) for parts in zip(*(result.metrics for result in results))]
    metrics = [m for m in metrics if not isinstance(m, Percentile) or m.has_enough_samples]
    cpu_seconds = usage.cpu_seconds if usage.cpu_seconds > 0 else None
    if read + written and not operations:
        metrics.insert(1, Metric("cpu_per_gib", "s/GiB", cpu_seconds, (read + written) / GIB))
    elif usage.seconds:
        metrics.insert(1, Metric("cpu_time", "s", cpu_seconds, operations or len(results)))
    record.metrics = [
        Metric(
            m.name,
            m.unit,
            m.amount and this_machine.in_model_time(m.amount, m.unit),
            m.per,
            m.higher_is_better,
        )
        for m in metrics
    ]
    if not workload.in_memory:
        flushes = usage.flushes if THIS_OS.counts_flushes else None
        record.traffic = Traffic(
            workload.cache, read, written, usage.read_bytes, usage.written_bytes, flushes
        )
    record.timing = Timing(
        this_machine.in_model_time(usage.seconds, "s"),
        this_machine.in_model_time(usage.cpu_seconds, "s"),
        this_machine.in_model_time(usage.medium_cpu_seconds, "s"),
    )
    last = results[-1]
    depth = last.depth or (usage.queued_seconds / usage.seconds if usage.seconds else 0)
    options = {**workload.options, **last.settled}
    record.options = {name: value for name, value in options.items() if value is not None}
    record.passes = len(results)
    record.direct_io = last.direct_io
    record.depth = round(depth, 2) if last.direct_io else None
    record.in_memory = workload.in_memory
    record.notes += last.notes
    record.grid = [
        replace(point, bytes_per_second=this_machine.in_model_time(point.bytes_per_second, "B/s"))
        for point in (GridPoint(**each) for each in last.grid)
    ]
    record.raw.update(last.raw)


def check_disk_was_reached(traffic: Traffic, copies: float, kept: float) -> None:
    """A mirror must write each byte twice, and read it once."""
    for direction, due, reached in (
        ("read", traffic.read_bytes * kept, traffic.device_read_bytes),
        ("written", traffic.written_bytes * kept * copies, traffic.device_written_bytes),
    ):
        if reached < COLD_SHARE * due:
            raise Invalid(
                f"only {reached / due:.0%} of the bytes {direction} passed through the disk"
            )


def _added(parts: tuple[Metric, ...]) -> Metric:
    if isinstance(parts[0], Percentile):
        samples: Counter[float] = Counter()
        for part in parts:
            assert isinstance(part, Percentile)
            samples.update(part.samples)
        return percentile(samples, parts[0].per_mille, parts[0].name)
    amounts = [part.amount for part in parts if part.amount is not None]
    amount = sum(amounts) if len(amounts) == len(parts) else None
    return replace(parts[0], amount=amount, per=sum(part.per for part in parts))


def _scaled(workload: Workload, names: list[str], factor: int) -> Options:
    return {**workload.options, **{name: workload.options[name] * factor for name in names}}
