"""What lies between the scratch disk and a block scheme."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from cryptbench_guest import data, shell
from cryptbench_guest.contract.component import require
from cryptbench_guest.layers.filesystems import FILE_SYSTEMS
from cryptbench_guest.options import MIB
from cryptbench_guest.system.linux import devices, mounts
from cryptbench_guest.system.linux.scratch import Scratch


class Backing:
    """The scratch disk's partition itself."""

    overhead = 0  # the most that it takes from a small volume

    def __init__(self, scratch: Scratch) -> None:
        self.scratch = scratch
        self.device = scratch.partition

    def check_needs(self) -> None:
        pass

    def create(self, size: int | None) -> Path:
        """A blank device, attached, that takes `size` bytes of the disk."""
        return self.scratch.carve(size)

    def attach(self) -> Path:
        """Does nothing if it is attached already."""
        return self.device

    def detach(self) -> None:
        devices.drop_cache(self.scratch.partition)

    def drop_cache(self) -> None:
        devices.drop_cache(self.device)

    def describe(self) -> str:
        """The kind of device that is really there."""
        node = devices.sysfs(self.device)
        if (node / "partition").exists():
            return "device"
        if (node / "loop").exists():
            file = Path((node / "loop/backing_file").read_text().strip()).stat()
            return "preallocated-file" if file.st_blocks * 512 >= file.st_size else "sparse-file"
        return "lvm" if (node / "dm/uuid").read_text().startswith("LVM-") else "unknown"


class LogicalVolume(Backing):
    overhead = 8 * MIB
    _GROUP, _VOLUME = "scratch", "backing"

    def __init__(self, scratch: Scratch) -> None:
        super().__init__(scratch)
        self.device = Path(f"/dev/mapper/{self._GROUP}-{self._VOLUME}")

    def check_needs(self) -> None:
        require("lvm")

    def create(self, size: int | None) -> Path:
        partition = super().create(size)
        # The links of a failed trial's group, which would make LVM refuse the name.
        shutil.rmtree(Path("/dev") / self._GROUP, ignore_errors=True)
        self._lvm("vgcreate", self._GROUP, str(partition))
        self._lvm("lvcreate", "--extents=100%FREE", f"--name={self._VOLUME}", self._GROUP)
        return self.device

    def attach(self) -> Path:
        if not self.device.exists():
            self._lvm("vgchange", "--activate=y", self._GROUP)
        return self.device

    def detach(self) -> None:
        self._lvm("vgchange", "--activate=n", self._GROUP)
        super().detach()

    def _lvm(self, command: str, *arguments: str) -> None:
        settings = (
            "backup/backup=0 backup/archive=0 activation/monitoring=0 "
            # Not --devices, which Ubuntu 22.04 lacks. RHEL's devices file would void the filter.
            "devices/use_devicesfile=0 devices/obtain_device_list_from_udev=0 "
            f'devices/filter=["a|^{self.scratch.partition}$|","r|.*|"]'
        )
        shell.run(["lvm", command, "--yes", f"--config={settings}", *arguments])


class SparseFile(Backing):
    """A loop device on a file that fills an ext4 file system."""

    overhead = 32 * MIB
    _HOLDER = FILE_SYSTEMS["ext4"]
    _FILE = mounts.ROOT / "backing" / "container"

    def check_needs(self) -> None:
        require("losetup", modules=("loop",))
        self._HOLDER.check_needs()

    def create(self, size: int | None) -> Path:
        partition = super().create(size)
        self._HOLDER.make(partition, ("-m", "0", "-N", "16"))
        self._HOLDER.mount(partition, self._FILE.parent, "")
        # The rest is for the file's extent tree.
        self.allocate(shutil.disk_usage(self._FILE.parent).free * 99 // 100 // MIB * MIB)
        self._attach_loop()
        self.drop_cache()
        return self.device

    def allocate(self, size: int) -> None:
        with self._FILE.open("wb") as file:
            file.truncate(size)

    def attach(self) -> Path:
        if not self._FILE.exists():
            self._HOLDER.mount(self.scratch.partition, self._FILE.parent, "")
            self._attach_loop()
        return self.device

    def detach(self) -> None:
        shell.run(["losetup", "--detach", self.device])
        mounts.unmount(self._FILE.parent)
        super().detach()

    def drop_cache(self) -> None:
        super().drop_cache()
        with devices.opened(self._FILE) as descriptor:
            os.fsync(descriptor)
            os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)

    def _attach_loop(self) -> None:
        self.device = Path(shell.run(["losetup", "--find", "--show", self._FILE]).strip())


class PreallocatedFile(SparseFile):
    def allocate(self, size: int) -> None:
        # Not fallocate, whose unwritten extents would be converted during the trial.
        data.fill(self._FILE, size)


BACKINGS = {
    "device": Backing,
    "lvm": LogicalVolume,
    "preallocated-file": PreallocatedFile,
    "sparse-file": SparseFile,
}
