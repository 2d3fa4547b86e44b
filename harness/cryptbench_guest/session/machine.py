"""Brings the guest into the state that the experiment asked for."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from cryptbench_guest import shell
from cryptbench_guest.contract import platforms
from cryptbench_guest.errors import TrialError
from cryptbench_guest.system import dilation
from cryptbench_guest.system.linux import cgroup, cleanup, devices, media, scratch
from cryptbench_guest.system.linux.scratch import LEAD, Scratch

_UDEV_UNITS = ("systemd-udevd-control.socket", "systemd-udevd-kernel.socket", "systemd-udevd")


@dataclass(frozen=True)
class Machine:
    media: str = media.UNTHROTTLED
    sector_size: int = 512
    region: int | None = None
    sysctls: dict[str, str] = field(default_factory=dict)
    discard: bool = False
    precondition: bool = False
    dilation: float = 1

    def prepare(self) -> Scratch:
        """Safe to repeat: each pytest session starts with it."""
        if platforms.HERE == "windows":
            from cryptbench_guest.session.windows import machine

            return machine.prepare(self.region)
        scratch.lab_serial()
        dilation.factor = self.dilation
        first_time = not shell.WORK.exists()
        cgroup.enter()
        if first_time:
            _stop_udev()
            dilation.stretch_writeback()
            self._set_sysctls()
        disk = self._disk()
        found = Scratch(disk, self.region or devices.size(disk) - 2 * LEAD)
        cleanup.release(found)
        if self.media == media.UNTHROTTLED:
            found.claim()
        shell.WORK.mkdir(exist_ok=True)
        return found

    def _disk(self) -> Path:
        if self.media == media.UNTHROTTLED:
            return scratch.find_disk()
        return media.attach(self.media, (self.region or 0) + LEAD, self.sector_size)

    def _set_sysctls(self) -> None:
        for name, value in self.sysctls.items():
            shell.run(["sysctl", "--write", f"{name}={value}"])
            in_force = shell.run(["sysctl", "--values", name])
            if in_force.split() != value.split():
                raise TrialError(f"sysctl {name} is {in_force.strip()}, not {value}")


def _stop_udev() -> None:
    """udev probes each new volume, which costs time and races with closing it."""
    shell.run(["udevadm", "settle"])
    shell.run(["systemctl", "stop", *_UDEV_UNITS])
