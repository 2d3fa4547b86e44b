"""The scratch disk: the only disk that the harness may destroy."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from cryptbench_guest import shell
from cryptbench_guest.errors import TrialError
from cryptbench_guest.options import MIB
from cryptbench_guest.system.linux import devices, media

MARKER = Path("/etc/cryptbench-scratch-serial")  # cloud-init writes it in lab machines only
LEAD = MIB  # holds no volume at either end of a host disk, so that the host sees no signature
# Fills the first MiB of a disk that the lab used last. Whatever else takes a disk writes there.
MARK = b"cryptbench scratch: may erase.\r\n" * (LEAD // 32)
CHUNK = 4 * MIB


def lab_serial() -> str:
    if not MARKER.exists():
        raise TrialError(f"this is not a lab machine ({MARKER} is missing), so no disk is touched")
    return MARKER.read_text().strip()


def serial_of(disk: Path) -> str:
    """From udev's records, which cover every bus and outlive the daemon."""
    record = Path("/run/udev/data") / f"b{devices.sysfs(disk).name}"
    lines = record.read_text().splitlines() if record.exists() else []
    properties = dict(line[2:].partition("=")[::2] for line in lines if line.startswith("E:"))
    names = ("ID_SCSI_SERIAL", "ID_SERIAL_SHORT", "ID_SERIAL")
    return next((properties[name] for name in names if name in properties), "")


def find_disk() -> Path:
    serial = lab_serial()
    disks = (Path("/dev") / entry.name for entry in sorted(Path("/sys/block").iterdir()))
    for disk in disks:
        if disk.exists() and serial_of(disk) == serial:
            return disk
    raise TrialError(f"no disk has the scratch disk's serial, {serial}")


@dataclass(frozen=True)
class Scratch:
    disk: Path
    region: int  # bytes; volumes lie within them

    @property
    def partition(self) -> Path:
        separator = "p" if self.disk.name[-1].isdigit() else ""
        return Path(f"{self.disk}{separator}1")

    def confirm(self) -> None:
        """Call before each destructive step."""
        serial = lab_serial()
        if self.disk != media.DEVICE and serial_of(self.disk) != serial:
            raise TrialError(f"{self.disk} is not the scratch disk, so it is not touched")

    def claim(self) -> None:
        """Marks it. A host disk may come with partitions, and with active logical volumes."""
        self.confirm()
        with self.disk.open("rb") as disk:
            if disk.read(LEAD) == MARK:
                return
        shell.attempt(["dmsetup", "remove_all"])
        with devices.opened(self.disk, os.O_WRONLY | os.O_EXCL) as descriptor:
            os.pwrite(descriptor, bytes(LEAD), devices.size(self.disk) - LEAD)
            os.pwrite(descriptor, MARK, 0)
            os.fsync(descriptor)
        devices.reread_partitions(self.disk)

    def carve(self, size: int | None = None) -> Path:
        """A device of `size` bytes, or the whole region, without old signatures."""
        self.confirm()
        length = (size or self.region) // MIB * MIB
        if length > self.region:
            raise TrialError(f"a volume of {length} bytes exceeds the region of {self.region}")
        if self.partition.exists() and devices.size(self.partition) != length:
            devices.delete_partition(self.disk)
        if not self.partition.exists():
            devices.add_partition(self.disk, LEAD, length)
        # An exclusive open fails while anything still holds the last volume.
        with devices.opened(self.partition, os.O_WRONLY | os.O_EXCL) as descriptor:
            for offset in (0, length - MIB // 2):
                os.pwrite(descriptor, bytes(MIB // 2), offset)
            os.fsync(descriptor)
        return self.partition

    def contents(self) -> Iterator[bytes]:
        """The partition as it lies on the disk, past every cache."""
        devices.drop_cache(self.partition)
        with self.partition.open("rb", buffering=0) as store:
            while chunk := store.read(CHUNK):
                yield chunk
