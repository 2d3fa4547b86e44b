"""Frees the scratch disk after a trial, whatever it left behind."""

from __future__ import annotations

from cryptbench_guest.errors import TrialError
from cryptbench_guest.session.registry import Registry
from cryptbench_guest.system.scratch import Scratch
from cryptbench_guest.system.windows import processes, wmi
from cryptbench_guest.system.windows.scratch import WindowsScratch
from cryptbench_guest.volumes.windows import WindowsScheme
from cryptbench_guest.workloads.windows import system_volume


def release(scratch: Scratch) -> None:
    free(scratch)
    if system_volume.CHANGED.exists():
        raise TrialError("the system volume is still encrypted, and the machine needs a restart")


def free(scratch: Scratch, is_online: bool = True) -> None:
    assert isinstance(scratch, WindowsScratch)
    wmi.stop()
    processes.kill_descendants()
    scratch.confirm()
    try:
        for scheme in Registry(platforms=("windows",)).declared["windows"].values():
            if issubclass(scheme, WindowsScheme):
                scheme.abandon()
        if not (is_online and scratch.is_blank()):
            scratch.claim()
    except (TrialError, OSError) as error:
        raise TrialError(
            f"the scratch disk is still in use, and the machine needs a restart: {error}"
        ) from None
