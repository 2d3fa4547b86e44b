"""The whole guest's CPU time and the scratch disk's traffic."""

from __future__ import annotations

import functools
import statistics
import time
from dataclasses import dataclass, replace
from pathlib import Path

from cryptbench_guest.contract import platforms
from cryptbench_guest.probes import cpu
from cryptbench_guest.system.windows import disks, win32

COUNTS_FLUSHES = platforms.HERE == "linux"


@dataclass(frozen=True)
class Usage:
    seconds: float = 0
    cpu_seconds: float = 0
    read_bytes: int = 0
    written_bytes: int = 0
    flushes: int = 0
    queued_seconds: float = 0  # summed over requests; over `seconds` it is the mean queue depth
    requests: int = 0
    stolen_seconds: float = 0
    medium_cpu_seconds: float = 0  # what the meter took off `cpu_seconds` for a modelled medium

    def __add__(self, other: Usage) -> Usage:
        return Usage(*(a + b for a, b in zip(vars(self).values(), vars(other).values())))

    def __sub__(self, other: Usage) -> Usage:
        return Usage(*(a - b for a, b in zip(vars(self).values(), vars(other).values())))

    def without_stolen_time(self) -> Usage:
        """The host also keeps idle vCPUs waiting, so only the busy share of that time is taken."""
        kept = max(0, 1 - self.stolen_seconds / self.seconds) if self.stolen_seconds else 1
        return replace(self, cpu_seconds=self.cpu_seconds * kept)


def cpu_meter() -> str:
    """For the manifest: figures from different meters do not compare."""
    return "GetSystemTimes" if platforms.HERE == "windows" else cpu.meter()


def snapshot(disk: Path) -> Usage:
    if platforms.HERE == "windows":
        read, written, queued_seconds, _ = disks.traffic(disk.name)
        return Usage(time.perf_counter(), win32.busy_seconds(), read, written, 0, queued_seconds)
    spent = cpu.read()
    return parse(time.perf_counter(), spent, Path(f"/sys/block/{disk.name}/stat").read_text())


def parse(seconds: float, spent: cpu.CpuTime, block_stat: str) -> Usage:
    disk = [int(field) for field in block_stat.split()]
    traffic = disk[2] * 512, disk[6] * 512, disk[15], disk[10] / 1000, disk[0] + disk[4]
    return Usage(seconds, spent.busy, *traffic, spent.stolen)


def since(start: Usage, disk: Path) -> Usage:
    """What has been used since that snapshot, apart from reading the counters."""
    used = (snapshot(disk) - start).without_stolen_time()
    return replace(used, cpu_seconds=used.cpu_seconds - reading_cost(disk))


@functools.lru_cache(maxsize=None)
def reading_cost(disk: Path) -> float:
    """The CPU time that an empty window shows."""
    readings = [snapshot(disk).cpu_seconds for _ in range(8)]
    return max(0, statistics.median(b - a for a, b in zip(readings, readings[1:])))


def in_flight(disk: Path) -> int:
    if platforms.HERE == "windows":
        return disks.traffic(disk.name).in_flight
    return sum(map(int, Path(f"/sys/block/{disk.name}/inflight").read_text().split()))
