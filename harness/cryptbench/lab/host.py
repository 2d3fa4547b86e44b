"""Facts about a host: what it has room for, and what may disturb a measurement."""

import os
import platform
import random
import shutil
from pathlib import Path
from typing import Any

from cryptbench.lab import system_packages, tools
from cryptbench.lab.site import Site

# Below the ports that outgoing connections take, so that a restarted machine finds its own free.
_PORTS = range(20000, 32000)


def name(site: Site) -> str:
    return site.host.name if site.host else platform.node()


def cpus(site: Site) -> list[int]:
    """Those that a process may use: whole cores before their siblings, and CPU 0 late."""
    allowed = _cpu_list(_field(site, "/proc/self/status", "Cpus_allowed_list"))
    cores = map(_cpu_list, _of_each_cpu(site, "topology/thread_siblings_list"))
    siblings = {cpu for core in cores for cpu in core[1:]}
    return sorted(allowed, key=lambda cpu: (cpu in siblings, -cpu))


def available_memory(site: Site) -> int:
    return int(_field(site, "/proc/meminfo", "MemAvailable").split()[0]) * 1024


def load(site: Site) -> float | None:
    if not site.host:
        return round(os.getloadavg()[0], 2)
    return next(map(float, site.read("/proc/loadavg").split()), None)


def free_disk(site: Site, folder: Path) -> int:
    if site.host:
        return int(site.run("df", "--output=avail", "-B1", site.remote_directory).split()[-1])
    return shutil.disk_usage(_existing_parent(folder)).free


def file_system(site: Site) -> tuple[str, str]:
    """The type and the mount options of the file system that holds the machines' disks."""
    target = site.remote_directory or _existing_parent(site.home)
    found = site.attempt("findmnt", "-n", "-o", "FSTYPE,OPTIONS", "--target", target)
    type, _, options = found.stdout.strip().split("\n")[-1].partition(" ")
    return type, options.strip()


def free_ports(site: Site, count: int, promised: set[int]) -> list[int]:
    sockets = (site.read(f"/proc/net/{table}").splitlines()[1:] for table in ("tcp", "tcp6"))
    used = {int(line.split()[1].rpartition(":")[2], 16) for lines in sockets for line in lines}
    return random.sample(sorted(set(_PORTS) - used - promised), count)


def facts(site: Site) -> dict[str, Any]:
    def first_line(*command: str) -> str:
        return site.attempt(*command).stdout.partition("\n")[0]

    governors = sorted(set(_of_each_cpu(site, "cpufreq/scaling_governor")))
    return {
        "name": name(site),
        "cpu": _field(site, "/proc/cpuinfo", "model name"),
        "cores": len(cpus(site)),
        "memory": _field(site, "/proc/meminfo", "MemTotal"),
        "kernel": first_line("uname", "-r"),
        "governor": ", ".join(governors) or "none exposed",
        "load": load(site),
        "file_system": file_system(site)[0],
        "qemu": first_line(system_packages.qemu(site), "--version"),
        "libvirt": first_line("virsh", "--version"),
        "terraform": tools.version(tools.ensure("terraform")),
    }


def _existing_parent(path: Path) -> Path:
    return next(folder for folder in (path, *path.parents) if folder.exists())


def _of_each_cpu(site: Site, file: str) -> list[str]:
    return site.attempt("sh", "-c", f"cat /sys/devices/system/cpu/cpu[0-9]*/{file}").stdout.split()


def _cpu_list(text: str) -> list[int]:
    """From the kernel's form, such as 0-3,8."""
    spans = (part.split("-") for part in text.split(","))
    return [cpu for span in spans for cpu in range(int(span[0]), int(span[-1]) + 1)]


def _field(site: Site, file: str, name: str) -> str:
    lines = site.read(file).splitlines()
    return next((line.partition(":")[2].strip() for line in lines if line.startswith(name)), "")
