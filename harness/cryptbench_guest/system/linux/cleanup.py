"""Frees the scratch disk after a trial that failed or hung, whatever it left behind."""

from __future__ import annotations

import contextlib
import os
import shutil
import time
from pathlib import Path

from cryptbench_guest import shell
from cryptbench_guest.errors import TrialError
from cryptbench_guest.system.linux import cgroup, devices, mounts
from cryptbench_guest.system.linux.scratch import Scratch

ATTEMPTS = 20


def release(scratch: Scratch) -> None:
    scratch.confirm()
    _let_go(scratch)
    for _ in range(ATTEMPTS):
        cgroup.kill_others()
        if not (_mounted() or _loops(scratch) or _is_held(scratch.partition)):
            # What was written below a mount point that never got its mount.
            shutil.rmtree(mounts.ROOT, ignore_errors=True)
            return
        _remove_one_layer(scratch)
        time.sleep(0.2)
    raise TrialError("the scratch disk is still in use, and the machine needs a restart")


def _is_ours(path: Path | str) -> bool:
    # TrueCrypt and VeraCrypt keep a FUSE mount of their own for each volume.
    return str(path).startswith(f"{mounts.ROOT}/") or "crypt_aux_mnt" in str(path)


def _let_go(scratch: Scratch) -> None:
    """A failed workload may have left this very process with a file or folder of the volume."""
    own = Path("/proc/self")
    if _is_ours(Path(os.readlink(own / "cwd"))):
        os.chdir(Path.home())
    with devices.opened(Path(os.devnull), os.O_RDWR) as nothing:
        for link in list((own / "fd").iterdir()):
            with contextlib.suppress(OSError):  # the listing's own descriptor is gone
                path = Path(os.readlink(link))
                if _is_ours(path) or path == scratch.partition or path.match("/dev/dm-*"):
                    # Not closed, since its owner may yet close that number.
                    os.dup2(nothing, int(link.name))


def _mounted() -> list[Path]:
    return [mount.point for mount in mounts.table(_is_ours)]


def _loops(scratch: Scratch) -> list[Path]:
    """A loop device claims nothing, so an exclusive open would not reveal it."""
    found = []
    for record in Path("/sys/block").glob("loop*/loop/backing_file"):
        with contextlib.suppress(OSError):  # it may be going away
            file = Path(record.read_text().strip())
            if file == scratch.partition or _is_ours(file):
                found.append(Path("/dev") / record.parts[3])
    return found


def _is_held(partition: Path) -> bool:
    try:
        with devices.opened(partition, os.O_RDONLY | os.O_EXCL):
            return False
    except FileNotFoundError:
        return False
    except OSError:
        return True


def _remove_one_layer(scratch: Scratch) -> None:
    """Layers stack in any order, so each kind is tried until none is left."""
    # Unmounting would wait for ever on a mapping that a killed program left suspended.
    for state in Path("/sys/block").glob("dm-*/dm/suspended"):
        if state.read_text().strip() == "1":
            shell.attempt(["dmsetup", "resume", state.with_name("name").read_text().strip()])
    for point in reversed(_mounted()):
        shell.attempt(["umount", "--force", point])
    if Path("/sys/module/zfs").exists():
        shell.attempt(["zpool", "export", "-a", "-f"])
    shell.attempt(["dmsetup", "remove_all"])
    for loop in _loops(scratch):
        shell.attempt(["losetup", "--detach", loop])
