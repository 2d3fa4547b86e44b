"""The guest's part of the manifest. As a program it reads a Machine and prints facts, as JSON."""

from __future__ import annotations

import json
import os
import platform
import sys
from pathlib import Path
from typing import Any

from cryptbench_guest import shell
from cryptbench_guest.contract import platforms
from cryptbench_guest.errors import TrialError
from cryptbench_guest.probes import counters, crypto
from cryptbench_guest.session.machine import Machine
from cryptbench_guest.system.linux import devices
from cryptbench_guest.system.linux.scratch import Scratch

CPU_FLAGS = ("aes", "vaes", "pclmulqdq", "vpclmulqdq", "gfni", "sha_ni", "avx", "avx2", "avx512f")
TOOLS = (
    *("cryptsetup-bin", "cryptmount", "tcplay", "fscrypt", "ecryptfs-utils", "gocryptfs", "encfs"),
    *("cryfs", "zfsutils-linux", "e2fsprogs", "fio", "bonnie++", "iozone3", "postmark", "dbench"),
    *("gcc", "python3", "python3-pytest"),
    *("cryptsetup", "fuse-encfs", "iozone"),  # as the RHEL family names them
)


def collect(scratch: Scratch) -> dict[str, Any]:
    if platforms.HERE == "windows":
        from cryptbench_guest.session.windows import facts

        return {**facts.collect(scratch), "cpu_meter": counters.cpu_meter()}
    queue = devices.sysfs(scratch.disk) / "queue"
    cpu = _fields(Path("/proc/cpuinfo"), ":")
    # This makes the kernel pick its drivers for AES.
    shell.attempt(["modprobe", "--all", "crypto-aes", "xts", "cbc"])
    tpm = Path("/sys/class/tpm/tpm0/tpm_version_major")
    return {
        "system": _fields(Path("/etc/os-release"), "=")["PRETTY_NAME"].strip('"'),
        "kernel": platform.release(),
        "kernel_command_line": Path("/proc/cmdline").read_text().strip(),
        "cpu": cpu["model name"],
        "cpus": os.cpu_count(),
        "cpu_flags": [flag for flag in CPU_FLAGS if flag in cpu["flags"].split()],
        "cpu_meter": counters.cpu_meter(),
        "crypto_drivers": {"aes": crypto.driver("aes")},
        "memory": _fields(Path("/proc/meminfo"), ":")["MemTotal"],
        "disk": {
            "name": scratch.disk.name,
            "region": scratch.region,
            "sector_size": int((queue / "logical_block_size").read_text()),
            "queues": len(list((queue.parent / "mq").iterdir())),
            "scheduler": (queue / "scheduler").read_text().strip(),
        },
        "tpm": tpm.read_text().strip() if tpm.exists() else None,
        "tools": tools(Path("/var/lib/cryptbench/packages.txt")),
    }


def tools(package_list: Path) -> dict[str, str]:
    """The version of each installed tool that bears on a result."""
    packages = _fields(package_list, "\t")
    return {name: packages[name] for name in TOOLS if name in packages}


def _fields(file: Path, separator: str) -> dict[str, str]:
    pairs = (line.partition(separator) for line in file.read_text().splitlines())
    return {key.strip(): value.strip() for key, _, value in pairs}


if __name__ == "__main__":
    try:
        print(json.dumps(collect(Machine(**json.load(sys.stdin)).prepare())))
    except TrialError as error:
        sys.exit(str(error))
