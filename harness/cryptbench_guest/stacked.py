"""The base of schemes that encrypt files and keep them on a plain lower file system."""

from __future__ import annotations

import time
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar, Iterator

from cryptbench_guest.block import MOUNT_OPTIONS, VOLUME_SIZE
from cryptbench_guest.layers.filesystems import FILE_SYSTEMS
from cryptbench_guest.options import Option, Options, choice
from cryptbench_guest.scheme import Scheme, Settings
from cryptbench_guest.schemes.plain import Plain
from cryptbench_guest.system.linux import cgroup, mounts
from cryptbench_guest.system.linux.scratch import Scratch

LOWER_OPTIONS = (
    choice("filesystem", FILE_SYSTEMS, "The lower file system."),
    MOUNT_OPTIONS,
    VOLUME_SIZE,
)


class StackedScheme(Scheme):
    """A subclass writes `initialise` and `mount`, and adds to `expected` and `describe`."""

    accepts: ClassVar[tuple[Option, ...]] = LOWER_OPTIONS
    mount_type: ClassVar[str]  # as the mount table shows it

    def __init__(self, options: Options, scratch: Scratch) -> None:
        super().__init__(options, scratch)
        self.lower = Plain({o.name: self.options[o.name] for o in LOWER_OPTIONS}, scratch)
        self.lower.directory = mounts.ROOT / "lower"
        self._daemons: set[int] = set()
        self._hides_names: bool | None = None

    @property
    def store(self) -> Path:
        """Where the ciphertext lies."""
        return self.lower.directory / "store"

    def initialise(self) -> None:
        """Set up the empty `store`."""

    def mount(self) -> None:
        """Make the plaintext appear in `directory`."""
        raise NotImplementedError

    def unmount(self) -> None:
        mounts.unmount(self.directory)

    @classmethod
    def smallest_volume(cls, options: Options) -> int:
        return Plain.smallest_volume(options)

    def check_needs(self) -> None:
        super().check_needs()
        self.lower.check_needs()

    def create(self) -> None:
        self.lower.create()
        self.lower.open()
        self.store.mkdir()
        self.initialise()

    def open(self) -> None:
        if not self.lower.device:
            self.lower.open()
        with self.starting():
            self.mount()

    @contextmanager
    def starting(self) -> Iterator[None]:
        """Around a mount, so that `stop` knows which daemons to wait for."""
        self.directory.mkdir(parents=True, exist_ok=True)
        before = set(cgroup.others())
        yield
        self._daemons = set(cgroup.others()) - before

    def stop(self) -> None:
        """Take away the upper layer alone."""
        self.unmount()
        # A FUSE daemon may still be writing after its mount is gone.
        while self._daemons.intersection(cgroup.others()):
            time.sleep(0.005)

    def close(self) -> None:
        self.stop()
        self.lower.close()

    def flush(self) -> None:
        mounts.sync(self.directory)
        self.lower.flush()

    @contextmanager
    def without_key(self) -> Iterator[Path | None]:
        with self.lower.without_key() as view:
            yield view

    def hides_names(self) -> bool:
        """Whether a new file's name is absent from the store. Tried once, as it writes."""
        if self._hides_names is None:
            sample = self.directory / "name-sample"
            sample.touch()
            self._hides_names = not (self.store / sample.name).exists()
            sample.unlink()
        return self._hides_names

    def chosen(self, *names: str) -> Settings:
        return {name: self.options[name] for name in names}

    def expected(self) -> Settings:
        return {**self.lower.expected(), "mount_type": self.mount_type}

    def describe(self) -> Settings:
        return {**self.lower.describe(), "mount_type": mounts.holding(self.directory).type}
