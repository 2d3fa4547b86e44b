"""The guards that stand between an experiment and a host disk, whose data it destroys."""

import getpass
import hashlib
import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from cryptbench.experiment import machines
from cryptbench.experiment.variants import Variant
from cryptbench.host import system_daemon
from cryptbench.host.host_disk import HostDisk, is_block_device
from cryptbench.host.pci import PciDevice
from cryptbench.host.site import HERE
from cryptbench.support.errors import InputError
from cryptbench.testbeds.vm import terraform
from cryptbench_guest.system.linux.scratch import LEAD

_SHIFTING_NAME = re.compile(r"/dev/((sd|vd|xvd|hd)[a-z]+|nvme\d+n\d+|mmcblk\d+|dm-\d+|md\d+)p?\d*")
_RULES = "/etc/udev/rules.d/99-cryptbench.rules"


class Refusal(InputError):
    def __init__(self, machine: Variant, reason: str) -> None:
        name = machine.options["disk.device"] or machine.options["disk.pci"]
        super().__init__(f"{machine.place}: The host disk {name} is refused: {reason}")


class Absent(Refusal):
    """The experiment may be meant for another host."""


def check(machine: Variant) -> None:
    """Call before each start of the machine: the host may have put the disk to use since."""
    if not machines.is_passthrough(machine):
        return
    disks = _namespaces(machine) if machine.options["disk.pci"] else [_device(machine)]
    for disk in disks:
        if use := disk.use():
            which = f"{disk.path} is in use" if machine.options["disk.pci"] else "the host uses it"
            raise Refusal(machine, f"{which}: {use}. Release it, or choose a spare disk.")
        if not os.access(disk.path, os.R_OK | os.W_OK):
            raise Refusal(machine, f"this account may not write to it. Run `{_grant(disk)}`")
    if (machines.region(machine) or 64 * LEAD) + 2 * LEAD > disks[0].size:
        raise Refusal(machine, f"it has only {disks[0].size} bytes. Lower disk.region.")
    contents = [found for disk in disks for found in disk.contents()]
    if contents and machine.options["disk.erase"].lower() != (code := _erase_code(disks)):
        raise Refusal(
            machine,
            f"it holds {'; '.join(contents)}. "
            f"To destroy that, add `erase: {code}` to the experiment's disk.",
        )


def check_early(planned: Sequence[Variant]) -> list[Absent]:
    """Refuses before anything is built, except for absent disks, which it returns."""
    # The host cannot see into a PCI drive that a machine holds. Its next start checks it.
    held = terraform.variables(HERE).get("machines", {}).values()
    lent = {known["disk"]["pci_address"] for known in held}
    absent = []
    for machine in planned:
        try:
            if machine.options["disk.pci"] not in lent:
                check(machine)
        except Absent as refusal:
            absent.append(refusal)
    return absent


def _grant(disk: HostDisk) -> str:
    """A rule, since the node is made anew at each boot, and whenever a PCI drive comes back."""
    node = shlex.quote(str(disk.path.resolve()))
    if not (match := disk.udev_match):
        return f'sudo chown "$USER" {node}'
    rule = f'SUBSYSTEM=="block", ENV{{DEVTYPE}}=="disk", {match}, OWNER="{getpass.getuser()}"'
    return (
        f"echo {shlex.quote(rule)} | sudo tee -a {_RULES} && "
        f"sudo udevadm control --reload && sudo udevadm trigger --settle {node}"
    )


def _device(machine: Variant) -> HostDisk:
    disk = HostDisk(Path(machine.options["disk.device"]))
    stable = "Take its name from /dev/disk/by-id."
    if not disk.path.is_absolute() or _SHIFTING_NAME.fullmatch(os.path.normpath(disk.path)):
        raise Refusal(machine, f"that name may mean another disk tomorrow. {stable}")
    if not disk.path.exists():
        raise Absent(machine, f"this host has no such disk. {stable}")
    if not is_block_device(disk.path):
        raise Refusal(machine, f"it is not a block device. {stable}")
    if disk.is_partition:
        raise Refusal(machine, "it is a partition. Name a whole spare disk.")
    # The true values are not shown: to copy them from here would confirm the wrong disk.
    look = "Check that it is the disk you mean: lsblk -dbo NAME,MODEL,SERIAL,SIZE"
    if machine.options["disk.serial"] not in ("", disk.serial):
        raise Refusal(machine, f"its serial is not the experiment's disk.serial. {look}")
    if machine.given.get("disk.size", disk.size) != disk.size:
        raise Refusal(machine, f"its size in bytes is not the experiment's disk.size. {look}")
    return disk


def _namespaces(machine: Variant) -> list[HostDisk]:
    drive = PciDevice(machine.options["disk.pci"])
    if not drive.sysfs.exists():
        raise Absent(machine, "this host has no such PCI device. `lspci -D` lists them.")
    if not drive.is_nvme:
        raise Refusal(machine, "it is not an NVMe drive. `lspci -D` lists them.")
    if not drive.has_iommu:
        raise Refusal(machine, "it is in no IOMMU group. `cryptbench doctor` says what to do.")
    for neighbour in drive.neighbours:
        if neighbour.driver or neighbour.is_nvme:
            raise Refusal(
                machine,
                f"its IOMMU group also holds {neighbour.address}, which the guest could reach. "
                "Move the drive to another slot, or use disk.device.",
            )
    drive.wait_for_namespaces()
    if not drive.namespaces:
        raise Refusal(machine, "the host cannot see what it holds. Bind it to the nvme driver.")
    if drive.serial != machine.options["disk.serial"]:
        raise Refusal(machine, "its serial is not disk.serial. Check it with `nvme list`.")
    if obstacle := system_daemon.obstacle():
        raise Refusal(machine, f"{obstacle}.")
    return [HostDisk(path) for path in drive.namespaces]


def _erase_code(disks: list[HostDisk]) -> str:
    """It fits these disks with these contents only."""
    digest = hashlib.sha256()
    for disk in disks:
        identity = (disk.serial or disk.sysfs.name, disk.size, disk.contents())
        digest.update(repr(identity).encode() + disk.sample())
    return digest.hexdigest()[:10]
