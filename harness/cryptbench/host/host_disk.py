"""Looks at a block device of the host. Nothing here writes to one."""

import errno
import json
import os
import re
import stat
from dataclasses import dataclass
from pathlib import Path

from cryptbench.support import commands
from cryptbench_guest.system.linux.scratch import LEAD, MARK

_SAMPLES, _SAMPLE_SIZE = 256, 4096


@dataclass(frozen=True)
class HostDisk:
    """Devices are compared by number, since one disk has many names."""

    path: Path

    @property
    def sysfs(self) -> Path:
        return _sysfs(self.path)

    @property
    def is_partition(self) -> bool:
        return (self.sysfs / "partition").exists()

    @property
    def size(self) -> int:
        return int((self.sysfs / "size").read_text()) * 512

    @property
    def serial(self) -> str:
        return commands.attempt(["lsblk", "-dno", "SERIAL", self.path]).stdout.strip()

    @property
    def udev_match(self) -> str | None:
        """What picks out this disk in a udev rule, whatever its name."""
        listing = commands.attempt(["udevadm", "info", "--query=property", self.path]).stdout
        known = dict(line.partition("=")[::2] for line in listing.splitlines())
        for name in ("ID_SERIAL_SHORT", "ID_SERIAL"):
            if re.fullmatch(r"[\w .:#+=@-]+", known.get(name, "")):
                return f'ENV{{{name}}}=="{known[name]}"'
        return None

    def use(self) -> str | None:
        """How the host is using the disk or one of its partitions, if it is."""
        partitions = [marker.parent for marker in self.sysfs.glob("*/partition")]
        users = _users()
        for part in (self.sysfs, *partitions):
            subject = "it" if part == self.sysfs else f"its partition {part.name}"
            if part in users:
                return f"{subject} {users[part]}"
            if holders := sorted(holder.name for holder in (part / "holders").glob("*")):
                return f"{subject} is held by {', '.join(holders)}"
        try:
            os.close(os.open(self.path, os.O_RDONLY | os.O_EXCL))
        except PermissionError:
            return None  # the guard on access comes next
        except OSError as error:
            if error.errno != errno.EBUSY:
                raise
            return "it cannot be opened exclusively"
        return None

    def sample(self) -> bytes:
        """Its first MiB, and blocks from all over it, most densely where volumes begin."""
        last = self.size // _SAMPLE_SIZE - 1
        blocks = {last * number // _SAMPLES for number in range(_SAMPLES + 1)}
        blocks |= {min(last, LEAD // _SAMPLE_SIZE * number) for number in range(_SAMPLES)}
        return self._read([(0, LEAD), *((b * _SAMPLE_SIZE, _SAMPLE_SIZE) for b in sorted(blocks))])

    def contents(self) -> list[str]:
        """What it may hold. Empty only if the lab used it last."""
        listing = commands.run(["wipefs", "--no-act", "--json", self.path]) or "{}"
        found = [
            " ".join(filter(None, (signature["type"], signature["label"], signature["uuid"])))
            for signature in json.loads(listing).get("signatures", [])
        ]
        if found or self._read([(0, LEAD), (self.size - LEAD, LEAD)]) == MARK + bytes(LEAD):
            return list(dict.fromkeys(found))
        # A TrueCrypt volume has no signature, and a lost partition table leaves none.
        if any(self.sample()):
            return ["data of an unknown kind"]
        return ["no data where the lab looked, but perhaps elsewhere"]

    def _read(self, spans: list[tuple[int, int]]) -> bytes:
        with self.path.open("rb") as disk:
            # A guest writes past the host's cache, which may be stale.
            os.posix_fadvise(disk.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            return b"".join(os.pread(disk.fileno(), size, offset) for offset, size in spans)


def is_block_device(path: Path) -> bool:
    try:
        return stat.S_ISBLK(path.stat().st_mode)
    except OSError:
        return False


def _sysfs(device: Path) -> Path:
    number = device.stat().st_rdev
    return Path(f"/sys/dev/block/{os.major(number)}:{os.minor(number)}").resolve()


def _users() -> dict[Path, str]:
    """The devices that are mounted, swapped on or behind a loop device."""
    named = [(row[0], f"is mounted on {row[1]}") for row in _rows("/proc/self/mounts")]
    named += [(row[0], "is swap") for row in _rows("/proc/swaps")]
    for file in Path("/sys/block").glob("loop*/loop/backing_file"):
        named.append((file.read_text().strip(), f"is held by {file.parents[1].name}"))
    return {_sysfs(Path(name)): use for name, use in named if is_block_device(Path(name))}


def _rows(table: str) -> list[list[str]]:
    text = Path(table).read_text(errors="replace") if Path(table).exists() else ""
    return [line.split() for line in text.splitlines()]
