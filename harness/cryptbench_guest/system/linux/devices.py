"""Block device operations that need no other program."""

from __future__ import annotations

import ctypes
import os
import struct
import sys
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

if sys.platform != "win32":  # Windows imports this module, and calls nothing in it
    import fcntl

_BLKRRPART = 0x125F
_BLKFLSBUF = 0x1261
_BLKPG = 0x1269
_ADD_PARTITION, _DELETE_PARTITION = 1, 2


@contextmanager
def opened(device: Path, flags: int = os.O_RDONLY) -> Iterator[int]:
    descriptor = os.open(device, flags)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def sysfs(device: Path) -> Path:
    number = device.stat().st_rdev
    return Path(f"/sys/dev/block/{os.major(number)}:{os.minor(number)}")


def size(device: Path) -> int:
    return int((sysfs(device) / "size").read_text()) * 512


def flush(device: Path) -> None:
    with opened(device) as descriptor:
        os.fsync(descriptor)


def drop_cache(device: Path) -> None:
    with opened(device) as descriptor:
        fcntl.ioctl(descriptor, _BLKFLSBUF)


def reread_partitions(disk: Path) -> None:
    with opened(disk) as descriptor:
        fcntl.ioctl(descriptor, _BLKRRPART)


def add_partition(disk: Path, start: int, length: int) -> None:
    """Partition 1, known to the kernel alone: it bounds a volume and adds no layer."""
    _partition_call(disk, _ADD_PARTITION, start, length)


def delete_partition(disk: Path) -> None:
    _partition_call(disk, _DELETE_PARTITION, 0, 0)


def _partition_call(disk: Path, operation: int, start: int, length: int) -> None:
    partition = ctypes.create_string_buffer(struct.pack("qqi64s64s0q", start, length, 1, b"", b""))
    request = struct.pack("iiiP", operation, 0, len(partition), ctypes.addressof(partition))
    with opened(disk) as descriptor:
        fcntl.ioctl(descriptor, _BLKPG, request)
