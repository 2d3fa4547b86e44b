"""Copies what a boot reads: systemd, the machine's services, and one program."""

from __future__ import annotations

import re
import shutil
from pathlib import Path
from typing import Iterable, NamedTuple

from cryptbench_guest import shell


class Program(NamedTuple):
    command: str
    executables: tuple[str, ...]
    data: tuple[str, ...] = ()


# Patterns below /.
PROGRAMS = {
    "python": Program(
        "python3 -c 'import argparse, asyncio, email.message, json, logging'",
        ("usr/bin/python3",),
        ("usr/lib/python3.*",),
    ),
    "gcc": Program(
        "echo 'int main() {}' | /usr/libexec/gcc/*/*/cc1 -quiet -nostdinc -o /dev/null",
        ("usr/libexec/gcc/*/*/cc1",),
    ),
    "ssh": Program("ssh -V", ("usr/bin/ssh",)),
}
_DATA = (
    *(f"etc/{name}" for name in ("passwd", "group", "shadow", "nsswitch.conf", "ld.so.cache")),
    *(f"etc/{name}" for name in ("hostname", "machine-id", "os-release", "systemd")),
    *("etc/ssh/sshd_config*", "etc/ssh/ssh_host_*", "usr/lib/os-release"),
    *(f"usr/lib/{name}" for name in ("systemd", "udev/rules.d", "udev/*_id", "tmpfiles.d")),
    "usr/lib/sysctl.d",
)
_EXECUTABLES = (
    *(f"usr/bin/{name}" for name in ("bash", "sh", "cat", "cp", "mkdir", "sleep", "mount")),
    *(f"usr/bin/{name}" for name in ("umount", "systemctl", "journalctl", "udevadm")),
    *(
        "usr/bin/systemd-tmpfiles",
        "usr/bin/networkctl",
        "usr/lib/systemd/systemd",
        "usr/lib/openssh/sshd-*",
    ),
    *(f"usr/sbin/{name}" for name in ("agetty", "dmsetup", "sshd")),
)
_FOLDERS = ("dev", "proc", "sys", "run", "tmp", "root", "var/lib", "var/log", "var/tmp")
# These belong to programs that are left out.
_MASKED = ("dracut-shutdown.service", "modprobe@.service")
_OWN_FILES = {
    "measure.sh": "usr/lib/cryptbench/measure.sh",
    "measure.service": "etc/systemd/system/measure.service",
    "report.sh": "usr/lib/systemd/system-shutdown/report.sh",
}


def copy_to(root: Path, program: Program) -> None:
    # Debian 12's cp fails to preserve the parents of an absolute path.
    data = (path.relative_to("/") for path in _found(_DATA + program.data))
    shell.run(["cp", "--archive", "--parents", *data, root], cwd=Path("/"))
    executables = _found(_EXECUTABLES + program.executables)
    # A library folder is named as if below /usr, where the links at the top lead.
    files = {file.parent.resolve() / file.name for file in (*executables, *_libraries(executables))}
    shell.run(["cp", "--dereference", "--parents", *sorted(files), root])
    for name in ("bin", "sbin", "lib", "lib64"):
        (root / name).symlink_to(f"usr/{name}")
    (root / "usr/sbin/init").symlink_to("../lib/systemd/systemd")
    for name in _FOLDERS:
        (root / name).mkdir(parents=True)

    units = root / "etc/systemd/system"
    for unit in _MASKED:
        (units / unit).symlink_to("/dev/null")
    (root / "usr/lib/systemd/system-generators/cloud-init-generator").unlink(missing_ok=True)
    for name, place in _OWN_FILES.items():
        (root / place).parent.mkdir(exist_ok=True)
        shutil.copyfile(Path(__file__).with_name(name), root / place)
        (root / place).chmod(0o755 if name.endswith(".sh") else 0o644)
    (units / "multi-user.target.wants/measure.service").symlink_to("../measure.service")


def _found(patterns: Iterable[str]) -> list[Path]:
    return [path for pattern in patterns for path in Path("/").glob(pattern)]


def _libraries(executables: list[Path]) -> list[Path]:
    listed = re.findall(r"(/\S+) \(0x", shell.run(["ldd", *executables]))
    return [Path(library) for library in listed]
