"""The reverse of each change to a real machine, written down before the change is made.

The list outlives a kill and a power cut. Each reverse may be replayed twice, or without its change.
"""

from __future__ import annotations

import contextlib
import json
import os
import time
from pathlib import Path
from typing import Any, Callable

from cryptbench_guest import shell
from cryptbench_guest.contract.marks import BOOT_ID
from cryptbench_guest.system import needs
from cryptbench_guest.system.linux import (
    cgroup,
    cleanup,
    devices,
    mounts,
    scratch,
    sysctl,
    topology,
    udev,
)
from cryptbench_guest.system.linux.scratch import LinuxScratch

LIST = shell.HOME / "undo.jsonl"


def record(reverse: Callable[..., None], *arguments: Any) -> None:
    """`reverse` is one of REVERSES."""
    _append({"boot": _boot(), "reverse": reverse.__name__, "arguments": arguments})


def replay() -> None:
    """The last first. Raises TrialError at one that fails, and keeps the list."""
    lines = LIST.read_text().split("\n")[:-1] if LIST.exists() else []  # a torn line had no change
    for step in map(json.loads, reversed(lines)):
        reverse = REVERSES[step["reverse"]]
        # A restart has undone the rest, and given the names of devices to others.
        if step["boot"] == _boot() or reverse is remove_file:
            reverse(*step["arguments"])
    LIST.unlink(missing_ok=True)


def remove_file(path: str) -> None:
    for loop, file in topology.loops().items():
        if file == Path(path):
            device = Path("/dev", loop.name)
            free_disk(str(device), scratch.identity(device))
            shell.run(["losetup", "--detach", device])
    Path(path).unlink(missing_ok=True)


def free_disk(path: str, identity: str) -> None:
    disk = Path(path)
    # Without the mark, nothing on it is the run's: it may have been put to use since.
    if scratch.identity(disk) == identity and scratch.is_claimed(disk):
        cleanup.release(LinuxScratch({disk: identity}, 0))
        for number in devices.partitions(disk):
            devices.delete_partition(disk, number)


def end_processes(group: str) -> None:
    cgroup.group = Path(group)
    for _ in range(cleanup.ATTEMPTS * 5):
        if not cgroup.others():
            return
        cgroup.kill_others()
        time.sleep(cleanup.PAUSE / 5)


def remove_cgroup(group: str) -> None:
    end_processes(group)
    with contextlib.suppress(FileNotFoundError):
        Path(group).rmdir()


def unmount_work() -> None:
    if shell.WORK.is_mount():
        mounts.unmount(shell.WORK)
    with contextlib.suppress(FileNotFoundError):
        shell.WORK.rmdir()


def remove_udev_rules() -> None:
    udev.settle()
    udev.RULES.unlink(missing_ok=True)
    udev.reload()


def restore_sysctl(name: str, value: str) -> None:
    sysctl.write(name, value)


def unload_modules(names: list[str], known_ciphers: list[str]) -> None:
    """The kernel keeps one that something else has come to use."""
    unwanted = [*names, *(set(cipher_modules()) - set(known_ciphers))]
    for name in 2 * unwanted:  # one may hold another
        needs.modprobe("--remove", name)


def cipher_modules() -> list[str]:
    """The kernel loads these by itself."""
    lines = Path("/proc/crypto").read_text().splitlines()
    return sorted({line.split()[-1] for line in lines if line.startswith("module ")})


REVERSES: dict[str, Callable[..., None]] = {
    "remove_file": remove_file,
    "free_disk": free_disk,
    "end_processes": end_processes,
    "remove_cgroup": remove_cgroup,
    "unmount_work": unmount_work,
    "remove_udev_rules": remove_udev_rules,
    "restore_sysctl": restore_sysctl,
    "unload_modules": unload_modules,
}


def _boot() -> str:
    return Path(BOOT_ID).read_text().strip()


def _append(step: dict[str, Any]) -> None:
    with LIST.open("a") as file:
        print(json.dumps(step), file=file, flush=True)
        os.fsync(file.fileno())
    devices.flush(LIST.parent)
