"""Brings a Windows guest into the state that a session starts from."""

from __future__ import annotations

from cryptbench_guest import shell
from cryptbench_guest.session.windows import cleanup
from cryptbench_guest.system.windows import background, disks, scratch, win32
from cryptbench_guest.system.windows.scratch import WindowsScratch

_NO_DIALOG_FOR_A_MISSING_DRIVE = 1


def prepare(region: int | None) -> WindowsScratch:
    found = scratch.find(region)
    shell.WORK.mkdir(parents=True, exist_ok=True)
    win32.attempt("SetErrorMode", _NO_DIALOG_FOR_A_MISSING_DRIVE)
    disks.traffic(found.disk.name)  # the first question switches the counters on
    cleanup.free(found, is_online=False)
    background.stop()
    return found
