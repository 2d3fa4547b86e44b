"""What is done to a scratch disk before a run's first trial.

As a program it reads a GuestConfig, and prints what it did, as JSON.
"""

from __future__ import annotations

import json
import sys
import threading
import time
from pathlib import Path
from typing import Any, Sequence

from cryptbench_guest import shell
from cryptbench_guest.contract.config import GuestConfig
from cryptbench_guest.options import KIB, MIB
from cryptbench_guest.session import machine
from cryptbench_guest.system.linux import devices
from cryptbench_guest.system.scratch import Scratch

# Modelled on the steady state of SNIA's Solid State Storage Performance Test Specification.
WINDOW, MOST_ROUNDS, ROUND_SECONDS = 5, 25, 60
RANGE, TREND = 0.2, 0.1


def apply(scratch: Scratch, discard: bool, precondition: bool) -> dict[str, Any]:
    done: dict[str, Any] = {"discarded": discard}
    if discard:
        shell.run(["blkdiscard", "--force", scratch.carve()])
    if precondition:
        rates = _write_until_steady(scratch)
        done.update(steady=is_steady(rates), write_iops=[round(rate) for rate in rates])
    return done


def is_steady(rates: Sequence[float]) -> bool:
    """The last rounds lie close together, and a line fitted through them is nearly flat."""
    window = rates[-WINDOW:]
    if len(window) < WINDOW:
        return False
    mean = sum(window) / WINDOW
    positions = [index - (WINDOW - 1) / 2 for index in range(WINDOW)]
    slope = sum(x * y for x, y in zip(positions, window)) / sum(x * x for x in positions)
    return max(window) - min(window) <= RANGE * mean and abs(slope) * (WINDOW - 1) <= TREND * mean


def _show_progress(disk: Path) -> None:
    """The host waits for as long as this goes on."""
    last = None
    while True:
        counters = (devices.sysfs(disk) / "stat").read_text().split()
        if (sectors := int(counters[6]) + int(counters[13])) != last:
            print(f"{sectors} sectors written or discarded", file=sys.stderr, flush=True)
        last = sectors
        time.sleep(20)


def _write_until_steady(scratch: Scratch) -> list[float]:
    _write(scratch, "--rw=write", f"--bs={MIB // 8}", "--loops=2")
    rates: list[float] = []
    while len(rates) < MOST_ROUNDS and not is_steady(rates):
        pattern = ("--rw=randwrite", f"--bs={4 * KIB}", "--norandommap", "--randrepeat=0")
        rates.append(_write(scratch, *pattern, f"--runtime={ROUND_SECONDS}"))
    return rates


def _write(scratch: Scratch, *settings: str) -> float:
    """Returns operations a second."""
    job = ("--name=precondition", f"--filename={scratch.carve()}", "--output-format=json")
    output = shell.run(["fio", *job, "--direct=1", "--ioengine=libaio", "--iodepth=32", *settings])
    return float(json.loads(output[output.index("{") :])["jobs"][0]["write"]["iops"])


if __name__ == "__main__":
    config = GuestConfig.of(json.load(sys.stdin))
    found = machine.prepare(config)
    threading.Thread(target=_show_progress, args=[found.disk], daemon=True).start()
    json.dump(apply(found, config.discard, config.precondition), sys.stdout)
