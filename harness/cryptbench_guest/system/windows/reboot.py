"""Restarts Windows in a trial, as on Linux. As a program it names this boot."""

from __future__ import annotations

import ctypes
import time
from typing import NoReturn

from cryptbench_guest import shell
from cryptbench_guest.contract import events
from cryptbench_guest.system.windows import processes, win32, wmi

_SSH_SERVER = "SELECT ProcessId FROM Win32_Service WHERE Name='sshd'"


def restart() -> NoReturn:
    boot_id = str(_ssh_started())
    # Asked for first: the host hangs up on the announcement, and sshd then ends this process.
    shell.run(["shutdown", "/r", "/f", "/t", "5"])
    events.send(events.Reboot(boot_id, {}))
    while True:
        time.sleep(1)


def seconds_until_ssh() -> float:
    started = _ssh_started()
    now = ctypes.c_uint64()
    win32.attempt("GetSystemTimeAsFileTime", ctypes.byref(now))
    milliseconds_since_boot = win32.attempt("GetTickCount") % 2**32
    return milliseconds_since_boot / 1000 - (now.value - started) / 1e7


def _ssh_started() -> int:
    return processes.started(int(wmi.first(wmi.SYSTEM, _SSH_SERVER)["ProcessId"]))


if __name__ == "__main__":
    print(_ssh_started())
