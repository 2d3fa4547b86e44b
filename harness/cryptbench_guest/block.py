"""The base of schemes that encrypt a block device and put a file system on it."""

from __future__ import annotations

from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar, Iterator

from cryptbench_guest import shell
from cryptbench_guest.layers.backing import BACKINGS
from cryptbench_guest.layers.filesystems import FILE_SYSTEMS, NONE, FileSystem
from cryptbench_guest.options import MIB, Option, Options, choice, size, text
from cryptbench_guest.scheme import Scheme, Settings
from cryptbench_guest.system.linux import devices, mounts
from cryptbench_guest.system.linux.scratch import Scratch

IN_PLACE_RESERVE = 8 * MIB
MOUNT_OPTIONS = text("mount_options", "", "Added to the file system's, separated by commas.")
VOLUME_SIZE = size("volume_size", None, "By default the disk's whole region.", minimum=64 * MIB)
VOLUME_OPTIONS = (
    choice("filesystem", [*FILE_SYSTEMS, NONE], "`none` leaves the raw device."),
    MOUNT_OPTIONS,
    VOLUME_SIZE,
    choice("backing", BACKINGS, "What holds the volume. A file is reached through a loop device."),
)


class BlockScheme(Scheme):
    """A subclass writes `format`, `unlock` and `lock`, and adds to `expected` and `describe`."""

    accepts: ClassVar[tuple[Option, ...]] = VOLUME_OPTIONS

    def __init__(self, options: Options, scratch: Scratch) -> None:
        super().__init__(options, scratch)
        self.filesystem: FileSystem | None = FILE_SYSTEMS.get(self.options["filesystem"])
        self.backing = BACKINGS[self.options["backing"]](scratch)
        self.mkfs_arguments: tuple[str, ...] = ()
        self._is_blank = True

    def format(self, backing: Path) -> None:
        """Write the header, if the scheme has one."""

    def unlock(self, backing: Path) -> Path:
        """Return the decrypted device."""
        raise NotImplementedError

    def lock(self) -> None:
        raise NotImplementedError

    def encrypt_in_place(self, backing: Path) -> None:
        """As `format`, but keep the data, except for the last IN_PLACE_RESERVE bytes."""
        raise NotImplementedError

    @classmethod
    def encrypts_in_place(cls, options: Options) -> bool:
        return False

    @classmethod
    def conflict(cls, options: Options) -> str | None:
        if options["mount_options"] and options["filesystem"] == NONE:
            return "mount_options need a file system"
        return None

    @classmethod
    def smallest_volume(cls, options: Options) -> int:
        filesystem = FILE_SYSTEMS.get(options["filesystem"])
        least = filesystem.smallest if filesystem else super().smallest_volume(options)
        return least + BACKINGS[options.get("backing", "device")].overhead

    @classmethod
    def has_directory(cls, options: Options) -> bool:
        return bool(options["filesystem"] != NONE)

    @classmethod
    def has_device(cls, options: Options) -> bool:
        return True

    def check_needs(self) -> None:
        super().check_needs()
        self.backing.check_needs()
        if self.filesystem:
            self.filesystem.check_needs()

    def create(self) -> None:
        self.format(self.backing.create(self.options["volume_size"]))
        self._is_blank = True

    def open(self) -> None:
        self.device = self.unlock(self.backing.attach())
        if self.filesystem and self._is_blank:
            self.scratch.confirm()
            self.filesystem.make(self.device, self.mkfs_arguments)
        self._is_blank = False
        self._mount()

    def close(self) -> None:
        self._unmount()
        self.lock()
        self.device = None
        self.backing.detach()

    def flush(self) -> None:
        if self.filesystem:
            mounts.sync(self.directory)
        # Some file systems leave the device's own cache alone when they sync.
        if self.device:
            devices.flush(self.device)

    def drop_caches(self) -> None:
        self._unmount()
        if self.device:
            devices.drop_cache(self.device)
        self.backing.drop_cache()
        self._mount()

    @contextmanager
    def without_key(self) -> Iterator[Path | None]:
        assert self.filesystem
        self.directory.mkdir(parents=True, exist_ok=True)
        command = ("mount", "-r", "-t", self.filesystem.type, self.backing.attach(), self.directory)
        is_mounted = shell.attempt(command).returncode == 0
        yield self.directory
        if is_mounted:
            self._unmount()
        self.backing.detach()

    def expected(self) -> Settings:
        wanted: Settings = {"backing": self.options["backing"]}
        if self.filesystem:
            wanted["filesystem"] = self.filesystem.type
        return wanted

    def describe(self) -> Settings:
        live: Settings = {"backing": self.backing.describe()}
        if self.filesystem:
            mount = mounts.holding(self.directory)
            live.update(filesystem=mount.type, mount_options=",".join(mount.options))
        return live

    def _mount(self) -> None:
        if self.filesystem and self.device:
            self.filesystem.mount(self.device, self.directory, self.options["mount_options"])

    def _unmount(self) -> None:
        if self.filesystem:
            mounts.unmount(self.directory)
