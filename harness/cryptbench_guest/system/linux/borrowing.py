"""Every change that a run makes to a real machine, each after its reverse is on the undo list."""

from __future__ import annotations

import os
import secrets
import shutil
from pathlib import Path

from cryptbench_guest import data, shell
from cryptbench_guest.contract.config import Loan, Request
from cryptbench_guest.contract.marks import LEAD
from cryptbench_guest.errors import TrialError
from cryptbench_guest.options import GIB, MIB
from cryptbench_guest.system import needs
from cryptbench_guest.system.linux import (
    cgroup,
    devices,
    disk_guards,
    mounts,
    scratch,
    sysctl,
    udev,
    undo,
)
from cryptbench_guest.system.scratch import PREFIX

SPARE_SHARE, LEAST_SPARE, MOST_SPARE = 0.1, GIB, 10 * GIB  # of the file system, left free


def borrow(request: Request) -> Loan:
    """Raises TrialError with the cause and the fix."""
    if shell.WORK.exists():
        raise TrialError(f"{shell.WORK} exists, and this run did not make it. Remove it.")
    undo.record(undo.unmount_work)
    mounts.mount_work()
    unloaded = [name for name in request.modules if not needs.is_loaded(name)]
    undo.record(undo.unload_modules, unloaded, undo.cipher_modules())
    originals = dict(map(sysctl.reverse, request.sysctls))
    for name, value in originals.items():
        undo.record(undo.restore_sysctl, name, value)
    group = cgroup.below_own(f"{PREFIX}{secrets.token_hex(4)}")
    undo.record(undo.remove_cgroup, str(group))
    group.mkdir()
    cgroup.group = group
    if udev.is_running():
        undo.record(undo.remove_udev_rules)
    disks = [_device(request)] if request.device else _files(request)
    if udev.is_running():
        udev.ignore(disks)
    undo.record(undo.end_processes, str(group))
    identities = {str(disk): scratch.identity(disk) for disk in disks}
    return Loan(identities, devices.size(disks[0]) - 2 * LEAD, str(group), originals)


def require_room(folder: Path, size: int) -> None:
    total, _, free = shutil.disk_usage(folder)
    spare = min(max(total * SPARE_SHARE, LEAST_SPARE), MOST_SPARE)
    if size + spare > free:
        raise TrialError(
            f"{folder} has {free / GIB:.1f} GiB free. The run needs {size / GIB:.1f} GiB, and "
            f"leaves {spare / GIB:.1f} GiB for others. Lower disk.size, or name another "
            "disk.directory."
        )


def _device(request: Request) -> Path:
    try:
        disk = disk_guards.named(Path(request.device), request.serial, request.size)
        disk_guards.require_unused(disk)
        disk_guards.require_erasable([disk], request.region, request.erase)
    except disk_guards.Refused as error:
        raise TrialError(f"The disk {request.device} is refused: {error}") from None
    path = disk.path.resolve()
    undo.record(undo.free_disk, str(path), scratch.identity(path))
    return path


def _files(request: Request) -> list[Path]:
    assert request.size
    folder, size = Path(request.directory).resolve(), request.size // MIB * MIB + 2 * LEAD
    if not folder.is_dir():
        raise TrialError(f"There is no folder {request.directory}. Create it, or name another.")
    require_room(folder, size * request.count)
    needs.require("losetup")
    return [_file(folder, size) for _ in range(request.count)]


def _file(folder: Path, size: int) -> Path:
    file = folder / f"{PREFIX}{secrets.token_hex(8)}.scratch"
    undo.record(undo.remove_file, str(file))
    os.close(os.open(file, os.O_CREAT | os.O_EXCL, 0o600))
    if shutil.which("chattr"):
        shell.attempt(["chattr", "+C", file])  # or Btrfs would copy each block that is written
    data.fill(file, size)
    with devices.opened(file) as descriptor:
        os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
    loop = Path(shell.run(["losetup", "--find", "--show", "--partscan", file]).strip())
    # Direct I/O needs sectors at least as large as those of the disk below.
    for sector in (512, 4096):
        shell.run(["losetup", f"--sector-size={sector}", loop])
        shell.attempt(["losetup", "--direct-io=on", loop])
        if (devices.sysfs(loop) / "loop/dio").read_text().strip() == "1":
            return loop
    raise TrialError(
        f"A file in {folder} cannot bypass the page cache, so trials would measure that cache. "
        "Name a disk.directory on another file system, or a spare disk.device."
    )
