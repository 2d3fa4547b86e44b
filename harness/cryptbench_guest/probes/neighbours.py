"""What goes on around a trial on a machine that is shared: other processes, heat and power."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

from cryptbench_guest.system import tenancy
from cryptbench_guest.system.linux import cgroup
from cryptbench_guest.system.usage import Usage

PROC, SYSFS = Path("/proc"), Path("/sys")
_TICKS = 100  # a second
_KERNEL_THREAD = 0x00200000


def snapshot() -> Usage:
    """Only differences mean anything. In a lab machine there are none."""
    if not tenancy.is_shared:
        return Usage()
    counts = SYSFS.glob("devices/system/cpu/cpu[0-9]*/thermal_throttle/*_throttle_count")
    return Usage(others_cpu_seconds=cpu_seconds(), throttlings=sum(map(int, map(_read, counts))))


def cpu_seconds() -> float:
    """Of the processes that are not the run's, with their ended children.

    Kernel threads are left out, since they do the run's own encrypting and writing.
    """
    own, ticks = {str(pid) for pid in (os.getpid(), *cgroup.others())}, 0
    for name in os.listdir(PROC):  # noqa: PTH208, as a Path for each would cost more than the rest
        if name.isdigit() and name not in own:
            with contextlib.suppress(OSError), open(f"{PROC}/{name}/stat", "rb") as file:  # noqa: PTH123
                fields = file.read().rpartition(b")")[2].split()
                # An ended child is in no cgroup any more.
                if fields and not (int(fields[6]) & _KERNEL_THREAD or fields[1].decode() in own):
                    ticks += sum(map(int, fields[11:15]))
    return ticks / _TICKS


def power() -> str:
    if not tenancy.is_shared:
        return ""
    governors = SYSFS.glob("devices/system/cpu/cpu[0-9]*/cpufreq/scaling_governor")
    batteries = SYSFS.glob("class/power_supply/*/status")
    on_battery = any(
        # That of a mouse has the scope of a device.
        _read(status) == "Discharging" and _read(status.with_name("scope")) != "Device"
        for status in batteries
    )
    governor = ", ".join(sorted(set(map(_read, governors)))) or "no governor"
    return f"{governor}, on {'battery' if on_battery else 'mains'}"


def _read(file: Path) -> str:
    try:
        return file.read_text().strip()
    except OSError:
        return "0"
