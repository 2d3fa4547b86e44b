"""A scheme turns the scratch disk into a directory, and a block device where it has one."""

from __future__ import annotations

import secrets
from contextlib import contextmanager
from pathlib import Path
from typing import Dict, Iterator

from cryptbench_guest.contract.component import Component
from cryptbench_guest.errors import TrialError
from cryptbench_guest.options import MIB, Options, Value
from cryptbench_guest.system.linux import mounts
from cryptbench_guest.system.linux.scratch import Scratch

Settings = Dict[str, Value]


class Scheme(Component):
    """Most schemes extend BlockScheme or StackedScheme, which do the common work."""

    def __init__(self, options: Options, scratch: Scratch) -> None:
        super().__init__(options)
        self.scratch = scratch
        self.passphrase = secrets.token_hex(16)
        self.directory = mounts.ROOT / "volume"
        self.device: Path | None = None  # the decrypted device, while open

    @classmethod
    def baseline(cls, options: Options) -> tuple[str, Options]:
        """The scheme to compare with, and the options that it must share."""
        names = ("filesystem", "mount_options", "volume_size", "backing")
        shared = {name: options[name] for name in names if name in options}
        return "plain", {"backing": "device", **shared}

    @classmethod
    def smallest_volume(cls, options: Options) -> int:
        """The proof searches a volume of this size."""
        return 64 * MIB

    @classmethod
    def has_directory(cls, options: Options) -> bool:
        return True

    @classmethod
    def has_device(cls, options: Options) -> bool:
        return False

    @property
    def encrypts(self) -> bool:
        """False for a control, whose marker must be found on the disk."""
        return True

    def file_or_device(self, name: str) -> Path:
        """A file in the volume, or the raw device of a volume without a file system."""
        if self.device and not self.has_directory(self.options):
            return self.device
        return self.directory / name

    def create(self) -> None:
        """Make a new, empty volume, on a device from `self.scratch.carve`."""
        raise NotImplementedError

    def open(self) -> None:
        raise NotImplementedError

    def close(self) -> None:
        """Leave nothing running and nothing on top of the scratch disk."""
        raise NotImplementedError

    def renew(self) -> None:
        """Give the next pass of a trial an empty, open volume."""
        self.close()
        self.create()
        self.open()

    def flush(self) -> None:
        """Return when all that was written has reached the scratch disk."""
        raise NotImplementedError

    @contextmanager
    def flushed(self) -> Iterator[None]:
        """The meter stops inside it, so what a scheme must redo after a flush goes untimed."""
        self.flush()
        yield

    def drop_caches(self) -> None:
        self.close()
        self.open()

    @contextmanager
    def without_key(self) -> Iterator[Path | None]:
        """What a thief could mount of the closed volume. None if the scheme cannot say."""
        yield None

    def expected(self) -> Settings:
        """What `describe` must report, given the options."""
        return {}

    def describe(self) -> Settings:
        """What is really in force, read from the open volume. Never a key."""
        return {}

    def check_mounted(self) -> None:
        mount = mounts.holding(self.directory)
        if mounts.ROOT not in mount.point.parents:
            raise TrialError(f"the volume is not mounted: {self.directory} is on {mount.source}")

    def verify(self) -> Settings:
        """The live settings, once they are known to be the ones asked for."""
        if self.has_directory(self.options):
            self.check_mounted()
        live = self.describe()
        for name, wanted in self.expected().items():
            if live.get(name) != wanted:
                raise TrialError(f"the live volume's {name} is {live.get(name)}, not {wanted}")
        return live
