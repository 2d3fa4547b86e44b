"""A new kernel knows nothing of the scratch partition, so for one boot it is written down."""

from __future__ import annotations

import os
import secrets
import struct

from cryptbench_guest.errors import Unsupported
from cryptbench_guest.system.linux import devices
from cryptbench_guest.system.linux.scratch import LEAD, MARK, Scratch

_LINUX = 0x83


def write(scratch: Scratch) -> str:
    """Returns the partition's PARTUUID."""
    sector = int((devices.sysfs(scratch.disk) / "queue/logical_block_size").read_text())
    sectors = devices.size(scratch.partition) // sector
    if sectors >= 1 << 32:
        raise Unsupported("the volume is too large for an MBR partition table: set volume_size")
    identifier = secrets.randbits(32) | 1
    table = struct.pack("<440xI2x4xB3xII48xH", identifier, _LINUX, LEAD // sector, sectors, 0xAA55)
    _write_first_sector(scratch, table)
    return f"{identifier:08x}-01"


def erase(scratch: Scratch) -> None:
    _write_first_sector(scratch, MARK[:512])


def _write_first_sector(scratch: Scratch, content: bytes) -> None:
    scratch.confirm()
    with devices.opened(scratch.disk, os.O_WRONLY) as descriptor:
        os.pwrite(descriptor, content, 0)
        os.fsync(descriptor)
