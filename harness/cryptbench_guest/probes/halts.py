"""Has the kernel's tracer add up how long the CPUs were halted, to the nanosecond.

The kernel's own idle timers start again when an interrupt arrives during a soft interrupt, and
so count part of its work as idleness. Here a halt ends with the first sign of work.
"""

from __future__ import annotations

import os
import re
from pathlib import Path

_TRACING = Path("/sys/kernel/tracing")
_INSTANCE = _TRACING / "instances/cryptbench"  # apart from blktrace and from the user's traces
_EVENT = "cryptbench_halt"
_TOTAL = _INSTANCE / f"events/synthetic/{_EVENT}/hist"
_LEAVES_IDLE = 2**32 - 1  # as cpu_idle's state
_FOR_EACH_CPU = "hist:keys=common_cpu:size=256:clock=mono"
# An expression uses up the variable that it reads, so only the first of these events counts.
_END = (
    f"{_FOR_EACH_CPU}:{{0}}=common_timestamp-$began:onmatch(power.cpu_idle).trace({_EVENT},${{0}})"
)
_TRIGGERS = (
    ("power/cpu_idle", f"{_FOR_EACH_CPU}:began=common_timestamp if state != {_LEAVES_IDLE}"),
    ("irq/irq_handler_entry", _END.format("device")),
    ("irq_vectors/local_timer_entry", _END.format("timer")),
    ("irq/softirq_entry", _END.format("soft")),
    ("power/cpu_idle", f"{_END.format('woken')} if state == {_LEAVES_IDLE}"),
    (f"synthetic/{_EVENT}", "hist:keys=common_type:vals=nanoseconds:size=128"),
)


def are_traceable() -> bool:
    needed = ("synthetic_events", *(f"events/{event}/hist" for event, _ in _TRIGGERS[:-1]))
    return all((_TRACING / name).exists() for name in needed)


def start() -> None:
    """Once a boot is enough."""
    if _TOTAL.exists() and _TOTAL.read_text():
        return
    _append(_TRACING / "synthetic_events", f"{_EVENT} u64 nanoseconds")
    _INSTANCE.mkdir()
    _append(_INSTANCE / "buffer_size_kb", "4")  # no event is kept
    for event, trigger in _TRIGGERS:
        _append(_INSTANCE / "events" / event / "trigger", trigger)


def seconds() -> float:
    """Of all CPUs together, since `start`."""
    _wake_each_cpu()
    return parse(_TOTAL.read_text())


def parse(histogram: str) -> float:
    return sum(map(int, re.findall(r" nanoseconds: +(\d+)", histogram))) / 1e9


def _wake_each_cpu() -> None:
    """A halt that is still going on is not in the total, and would look like work."""
    cpus = os.cpu_count() or 1
    if cpus > 1:
        allowed = os.sched_getaffinity(0)
        for number in range(cpus):
            os.sched_setaffinity(0, {number})
        os.sched_setaffinity(0, allowed)


def _append(file: Path, line: str) -> None:
    """Truncating would delete what is there, and these files cannot seek."""
    descriptor = os.open(file, os.O_WRONLY | os.O_APPEND)
    try:
        os.write(descriptor, f"{line}\n".encode())
    finally:
        os.close(descriptor)
