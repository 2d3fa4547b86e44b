"""The programs that the lab takes from the host's package manager."""

import os
import platform
import shlex
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from cryptbench.host.site import HERE, Site
from cryptbench.support import commands, locks, paths
from cryptbench.support.console import say
from cryptbench.support.errors import CryptbenchError


@dataclass(frozen=True)
class Requirement:
    purpose: str
    any_of: tuple[str, ...]  # programs, or absolute paths of files
    apt: str
    dnf: str = ""

    def found(self, site: Site = HERE) -> str | None:
        for name in self.any_of:
            if site.host:
                if not site.attempt("sh", "-c", 'test -e "$0" || command -v "$0"', name).returncode:
                    return name
            elif Path(name).is_absolute() and Path(name).exists():
                return name
            elif location := commands.which(name):
                return location
        return None


QEMU = Requirement(
    "QEMU", ("qemu-system-x86_64", "/usr/libexec/qemu-kvm"), "qemu-system-x86", "qemu-kvm"
)
FOR_MACHINES = (
    QEMU,
    Requirement("disk images", ("qemu-img",), "qemu-utils", "qemu-img"),
    Requirement(
        "libvirt",
        ("libvirtd", "virtqemud"),
        "libvirt-daemon libvirt-daemon-driver-qemu",
        "libvirt-daemon-driver-qemu",
    ),
    Requirement("libvirt client", ("virsh",), "libvirt-clients", "libvirt-client"),
    Requirement("virtual TPM", ("swtpm_setup",), "swtpm swtpm-tools", "swtpm swtpm-tools"),
    Requirement("UEFI firmware", ("/usr/share/OVMF", "/usr/share/edk2/ovmf"), "ovmf", "edk2-ovmf"),
    Requirement("seed disks", ("xorriso",), "xorriso", "xorriso"),
)
REQUIREMENTS = (*FOR_MACHINES, Requirement("SSH", ("ssh",), "openssh-client", "openssh-clients"))
# Fedora and the RHEL family have no mmdebstrap.
FOR_BOOTSTRAP = (
    Requirement("bootstrap", ("mmdebstrap",), "mmdebstrap"),
    Requirement("user namespaces", ("newuidmap",), "uidmap"),
    Requirement("base disk: owners", ("fakeroot",), "fakeroot"),
    Requirement("base disk: partitions", ("sfdisk",), "fdisk"),
    Requirement("base disk: file system", ("mke2fs",), "e2fsprogs"),
)
VAGRANT = Requirement("Vagrant", ("vagrant",), "vagrant vagrant-libvirt", "vagrant vagrant-libvirt")
STORAGE_DRIVER = Requirement(
    "libvirt's storage pools",
    tuple(
        f"/usr/{folder}/libvirt/connection-driver/libvirt_driver_storage.so"
        for folder in ("lib/x86_64-linux-gnu", "lib64")
    ),
    "libvirt-daemon-driver-storage",
    "libvirt-daemon-driver-storage-core",
)
# Only for an experiment with a job file, which fio reads at `plan`.
FIO = Requirement("reading fio job files", ("fio",), "fio", "fio fio-engine-libaio")
# Only for an image of another architecture.
ARCH_TEST = Requirement("32-bit bootstrap", ("arch-test",), "arch-test")
SYSTEM_DAEMON = Requirement(
    "libvirt's system daemon",
    ("/lib/systemd/system/virtqemud.socket", "/lib/systemd/system/libvirtd.socket"),
    "libvirt-daemon-system",
    "libvirt-daemon-kvm",
)
FOR_PCI = (SYSTEM_DAEMON, Requirement("access lists", ("setfacl",), "acl", "acl"))


def manager() -> Literal["apt", "dnf"] | None:
    """By the system's name, since Fedora also packages apt, and Debian dnf."""
    try:
        release = platform.freedesktop_os_release()
    except OSError:
        return None
    family = {release["ID"], *release.get("ID_LIKE", "").split()}
    if family & {"debian", "ubuntu"}:
        return "apt"
    return "dnf" if family & {"fedora", "rhel"} else None


def qemu(site: Site = HERE) -> str:
    return QEMU.found(site) or QEMU.any_of[0]


def require_on(site: Site) -> None:
    """The lab installs nothing on another host."""
    if wanted := [requirement for requirement in FOR_MACHINES if not requirement.found(site)]:
        raise CryptbenchError(
            f"Packages are missing on {site.title}. Install them there: "
            f"with apt, {' '.join(each.apt for each in wanted)}; "
            f"with dnf, {' '.join(each.dnf for each in wanted)}."
        )


def missing(among: Sequence[Requirement] = REQUIREMENTS) -> list[Requirement]:
    return [requirement for requirement in among if not requirement.found()]


def as_root(command: list[str]) -> list[str]:
    return command if os.geteuid() == 0 else ["sudo", *command]


def install_command(wanted: Sequence[Requirement]) -> list[str]:
    if manager() == "apt":
        packages = [name for requirement in wanted for name in requirement.apt.split()]
        options = ["--yes", "--quiet", "--no-install-recommends"]
        noninteractive = ["env", "DEBIAN_FRONTEND=noninteractive"]
        return as_root([*noninteractive, "apt-get", "install", *options, *packages])
    if manager() == "dnf":
        packages = [name for requirement in wanted for name in requirement.dnf.split()]
        return as_root(["dnf", "install", "--assumeyes", *packages])
    programs = ", ".join(requirement.any_of[0] for requirement in wanted)
    raise CryptbenchError(f"This host has neither apt nor dnf. Install these yourself: {programs}.")


def install_missing(among: Sequence[Requirement] = REQUIREMENTS) -> None:
    if missing(among):
        paths.cache().mkdir(parents=True, exist_ok=True)
        # apt gives up if another command is using it.
        with locks.held(paths.cache() / "packages.lock"):
            _install(missing(among))


def _install(wanted: Sequence[Requirement]) -> None:
    if not wanted:
        return
    command = install_command(wanted)
    if not commands.which(command[0]):
        raise CryptbenchError(f"There is no sudo here. Run as root: {shlex.join(command[1:])}")
    say(f"Installing system packages: {shlex.join(command)}")
    if "apt-get" in command:
        # One unreachable source fails the update, so the install decides whether it mattered.
        _run_visibly(as_root(["apt-get", "update", "--quiet"]))
    _run_visibly(command)
    if still_missing := missing(wanted):
        programs = ", ".join(requirement.any_of[0] for requirement in still_missing)
        raise CryptbenchError(f"Still missing: {programs}. The messages above say why.")


def _run_visibly(command: list[str]) -> None:
    """sudo may ask for a password, so the terminal stays attached."""
    subprocess.run(command, env=commands.environment(), stdout=2, check=False)
