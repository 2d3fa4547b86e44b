"""A new kernel knows nothing of the scratch partition, so for one boot it is written down."""

from __future__ import annotations

import os
import secrets

from cryptbench_guest import shell
from cryptbench_guest.contract.marks import LEAD, MARK
from cryptbench_guest.errors import Unsupported
from cryptbench_guest.system.linux import devices
from cryptbench_guest.system.scratch import Scratch


def write(scratch: Scratch) -> str:
    """Returns the partition's PARTUUID."""
    sector = int((devices.sysfs(scratch.disk) / "queue/logical_block_size").read_text())
    sectors = devices.size(scratch.partition) // sector
    if sectors >= 1 << 32:
        raise Unsupported("the volume is too large for an MBR partition table: set volume_size")
    identifier = secrets.randbits(32) | 1
    table = f"label: dos\nlabel-id: {identifier:#010x}\nstart={LEAD // sector}, size={sectors}\n"
    # The partition is in use, and holds the volume.
    flags = ("--no-reread", "--no-tell-kernel", "--wipe=never", "--wipe-partitions=never")
    scratch.confirm()
    shell.run(["sfdisk", *flags, scratch.disk], stdin=table)
    return f"{identifier:08x}-01"


def erase(scratch: Scratch) -> None:
    # sfdisk writes a whole sector, which may have this many bytes.
    content = MARK[:4096]
    scratch.confirm()
    with devices.opened(scratch.disk, os.O_WRONLY) as descriptor:
        os.pwrite(descriptor, content, 0)
        os.fsync(descriptor)
