"""Models a CPU that is faster than the counted clock's, by stretching time.

The guest's medium is slowed by a factor, and every time that is measured is divided by it. The
medium is then back at its own speed, and the CPU is faster by that factor.
"""

from __future__ import annotations

from pathlib import Path

factor = 1.0  # of this machine; the session sets it
_TIME_UNITS = ("ns", "us", "µs", "ms", "s", "min", "h")
_WRITEBACK_TIMERS = {"dirty_expire_centisecs": 3000, "dirty_writeback_centisecs": 500}
_DEADLINES = ("read_expire", "write_expire")


def stretched(seconds: float) -> float:
    """The guest's seconds for these of the model."""
    return seconds * factor


def modelled(amount: float, unit: str) -> float:
    """A figure that the guest measured, in the model's time."""
    over, _, under = unit.partition("/")
    return float(amount * factor ** ((under in _TIME_UNITS) - (over in _TIME_UNITS)))


def stretch_writeback() -> None:
    for name, default in _WRITEBACK_TIMERS.items() if factor > 1 else ():
        Path("/proc/sys/vm", name).write_text(str(round(stretched(default))))


def stretch_deadlines(queue: Path) -> None:
    for file in (queue / "iosched" / name for name in _DEADLINES):
        if file.exists():
            file.write_text(str(round(stretched(int(file.read_text())))))
