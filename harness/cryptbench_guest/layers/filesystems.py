"""The file systems that a volume can carry."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from cryptbench_guest import shell
from cryptbench_guest.contract.component import require
from cryptbench_guest.options import MIB
from cryptbench_guest.system.linux import mounts

NONE = "none"


@dataclass(frozen=True)
class FileSystem:
    type: str  # as mount knows it
    make_command: tuple[str, ...]
    mount_options: tuple[str, ...] = ()
    smallest: int = 64 * MIB

    def check_needs(self) -> None:
        require(self.make_command[0], modules=(f"fs-{self.type}",))

    def make(self, device: Path, extra_arguments: tuple[str, ...] = ()) -> None:
        shell.run([*self.make_command, *extra_arguments, device])

    def mount(self, device: Path, point: Path, extra_options: str) -> None:
        options = [*self.mount_options, *filter(None, extra_options.split(","))]
        mounts.mount(device, point, self.type, options)


def _extended(type: str) -> FileSystem:
    # "-T default" keeps mke2fs from changing the block size on a small volume.
    command = ("mke2fs", "-q", "-F", "-T", "default", "-t", type)
    # ext4's inode tables are zeroed neither by mkfs, which is slow, nor during a trial.
    extended = ("-E", "nodiscard,lazy_itable_init=1,lazy_journal_init=1")
    return FileSystem(type, (*command, *extended), ("noinit_itable", "no_prefetch_block_bitmaps"))


# None of them discards, which would reach the disk under `plain` and stop at dm-crypt.
FILE_SYSTEMS = {
    "ext4": _extended("ext4"),
    "ext3": _extended("ext3"),
    "ext2": _extended("ext2"),
    "xfs": FileSystem("xfs", ("mkfs.xfs", "-q", "-f", "-K"), smallest=320 * MIB),
    "btrfs": FileSystem("btrfs", ("mkfs.btrfs", "-q", "-f", "-K"), ("nodiscard",), 128 * MIB),
    # FAT32 with 4 KiB clusters, whatever the volume's size and sector size.
    "vfat": FileSystem("vfat", ("mkfs.vfat", "-I", "-F", "32", "-S", "4096", "-s", "1")),
    "ntfs": FileSystem("ntfs3", ("mkntfs", "--quiet", "--quick", "--force")),
    "reiserfs": FileSystem("reiserfs", ("mkreiserfs", "-q", "-f", "-f")),
}
