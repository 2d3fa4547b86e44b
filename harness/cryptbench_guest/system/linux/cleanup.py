"""Frees the scratch disks after a trial, whatever it left behind, and touches nothing else.

A process is ours by its cgroup, a mount by its namespace, and a device by lying on a scratch disk.
No name decides, since plug-ins and vendors' programs choose their own.
"""

from __future__ import annotations

import contextlib
import os
import shutil
import time
from pathlib import Path

from cryptbench_guest import shell
from cryptbench_guest.errors import TrialError
from cryptbench_guest.system.linux import cgroup, devices, mounts, topology, udev
from cryptbench_guest.system.scratch import PREFIX, Scratch

ATTEMPTS = 30
PAUSE = 0.2
LAYER_FILE = ".layer"  # the suffix of a file that a volume keeps behind a loop device


def release(scratch: Scratch) -> None:
    """Raises TrialError if a disk stays in use."""
    scratch.confirm()
    _let_go(scratch)
    disks = [topology.node(disk) for disk in scratch.disks]
    for _ in range(ATTEMPTS):
        cgroup.kill_others()
        mounted = mounts.own()
        tree = _tree(disks, mounted)
        stacked = [each for each in tree if each not in disks and not _is_partition(each)]
        if not (mounted or stacked or any(map(_is_held, scratch.disks))):
            if mounts.ROOT.exists() and not mounts.table(
                lambda at: at.startswith(f"{mounts.ROOT}")
            ):
                # What was written below a mount point that never got its mount.
                shutil.rmtree(mounts.ROOT, ignore_errors=True)
            return
        _take_apart(stacked, mounted, set(tree))
        time.sleep(PAUSE)
    raise TrialError("the scratch disk is still in use, and the machine needs a restart")


def _tree(disks: list[Path], mounted: list[Path]) -> list[Path]:
    def is_own_file(file: Path) -> bool:
        # Once its session is dead, the kernel knows the file by its name alone.
        is_layer = file.name.startswith(PREFIX) and file.suffix == LAYER_FILE
        return is_layer or any(point in file.parents for point in mounted)

    return topology.built_on(disks, is_own_file)


def _is_partition(device: Path) -> bool:
    return (device / "partition").exists()


def _let_go(scratch: Scratch) -> None:
    """A failed workload may have left this very process with a file or folder of the volume."""
    own = Path("/proc/self")
    if mounts.ROOT in Path(os.readlink(own / "cwd")).parents:
        os.chdir(shell.HOME)
    with devices.opened(Path(os.devnull), os.O_RDWR) as nothing:
        for link in list((own / "fd").iterdir()):
            with contextlib.suppress(OSError):  # the listing's own descriptor is gone
                if mounts.ROOT in Path(os.readlink(link)).parents or link.is_block_device():
                    # Not closed, since its owner may yet close that number.
                    os.dup2(nothing, int(link.name))


def _is_held(disk: Path) -> bool:
    """Also by way of a partition."""
    try:
        with devices.opened(disk, os.O_RDONLY | os.O_EXCL):
            return False
    except OSError:
        return True


def _take_apart(stacked: list[Path], mounted: list[Path], tree: set[Path]) -> None:
    """Devices and mounts alternate in any order, so one round may free only some."""
    names = {each: _read(each / "dm/name") for each in stacked}
    # Unmounting would wait for ever on a mapping that a killed program left suspended.
    for device in stacked:
        if _read(device / "dm/suspended") == "1":
            shell.attempt(["dmsetup", "resume", names[device]])
    for point in reversed(mounted):
        shell.attempt(["umount", "--force", point])
    for pool, members in topology.pools().items():
        if members and members <= tree:
            shell.attempt(["zpool", "export", "-f", pool])
    udev.settle()
    for device in reversed(stacked):
        if names[device]:
            shell.attempt(["dmsetup", "remove", names[device]])
        elif (device / "md").exists():
            shell.attempt(["mdadm", "--stop", f"/dev/{device.name}"])
        elif (device / "loop").exists():
            shell.attempt(["losetup", "--detach", f"/dev/{device.name}"])


def _read(file: Path) -> str:
    try:
        return file.read_text().strip()
    except OSError:
        return ""
