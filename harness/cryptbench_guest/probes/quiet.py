"""Waits until CPU and disk are idle. On a machine that is shared, only the disk can be."""

from __future__ import annotations

import time

from cryptbench_guest.contract import platforms
from cryptbench_guest.probes import counters, cpu
from cryptbench_guest.system import tenancy
from cryptbench_guest.system.linux import udev

PATIENCE = 15.0
FIRST_LOOK = 0.03 if platforms.HERE == "linux" else 0.25  # Windows counts CPU time in ticks
LONGEST_LOOK = 1.0
IDLE_SHARE, SLOWEST_IDLE_SHARE = 0.1, 0.75  # of one CPU
POLLS = 100  # a second, by a tool that waits for its window, as fio does


def wait(disks: counters.Disks) -> str | None:
    """None once the guest is idle, or what still kept it busy when patience ran out."""
    udev.settle()
    # On a very slow guest, waiting is itself work. Reading the counters shows how slow it is.
    cost = counters.reading_cost(disks)
    allowed = min(max(IDLE_SHARE, POLLS * cost), SLOWEST_IDLE_SHARE)
    look = min(max(FIRST_LOOK, 10 * cost), LONGEST_LOOK)
    deadline = time.monotonic() + PATIENCE
    while True:
        before = counters.snapshot(disks)
        time.sleep(look)
        used = counters.since(before, disks)
        disk_is_busy = used.read_bytes or used.written_bytes or counters.in_flight(disks)
        share = used.cpu_seconds / used.seconds
        if not disk_is_busy and (share < allowed or tenancy.is_shared):
            return None
        if time.monotonic() > deadline:
            activity = "the disk" if disk_is_busy else f"{share:.0%} of a CPU"
            return f"{activity} was in use{_users()}"
        look = min(look * 1.2, LONGEST_LOOK)


def _users() -> str:
    if platforms.HERE != "linux":
        return ""
    before = {task: seconds for task, (seconds, _) in cpu.by_task().items()}
    time.sleep(LONGEST_LOOK)
    spent = ((total - before.get(task, 0), name) for task, (total, name) in cpu.by_task().items())
    busiest = sorted(spent, reverse=True)[:3]
    return f", and the busiest tasks were {', '.join(name for _, name in busiest)}"
