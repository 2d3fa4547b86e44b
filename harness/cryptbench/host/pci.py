"""Looks at a PCI device of the host."""

import re
import time
from dataclasses import dataclass
from pathlib import Path

from cryptbench.support import commands

DEVICES = Path("/sys/bus/pci/devices")
NODES = Path("/dev")
RETURN_SECONDS = 60
_NVME, _BRIDGE = "0x0108", "0x0604"


@dataclass(frozen=True)
class PciDevice:
    address: str

    @property
    def sysfs(self) -> Path:
        return DEVICES / self.address

    @property
    def is_nvme(self) -> bool:
        return (self.sysfs / "class").read_text().startswith(_NVME)

    @property
    def driver(self) -> str | None:
        link = self.sysfs / "driver"
        return link.resolve().name if link.exists() else None

    @property
    def serial(self) -> str:
        return next((file.read_text().strip() for file in self.sysfs.glob("nvme/*/serial")), "")

    @property
    def namespaces(self) -> list[Path]:
        """With multipath, sysfs has nvme0c0n1 for the device nvme0n1."""
        names = (entry.name for entry in self.sysfs.glob("nvme/*/nvme*n*"))
        return sorted(NODES / re.sub(r"c\d+", "", name) for name in names)

    def wait_for_namespaces(self) -> None:
        """A drive that a machine has just given back gets its nodes, and their owner, late."""
        deadline = time.monotonic() + RETURN_SECONDS
        while self.driver == "nvme" and time.monotonic() < deadline:
            if self.namespaces and all(node.exists() for node in self.namespaces):
                break
            time.sleep(0.1)
        commands.attempt(["udevadm", "settle"])

    @property
    def has_iommu(self) -> bool:
        return (self.sysfs / "iommu_group").exists()

    @property
    def neighbours(self) -> list["PciDevice"]:
        """The devices that a guest could reach together with this one."""
        members = sorted((self.sysfs / "iommu_group" / "devices").iterdir())
        return [
            PciDevice(member.name)
            for member in members
            if member.name != self.address
            and not (member / "class").read_text().startswith(_BRIDGE)
        ]
