"""A Windows guest's part of the manifest."""

from __future__ import annotations

import os
import time
import timeit
from typing import Any

from cryptbench_guest.system.scratch import Scratch
from cryptbench_guest.system.windows import background, cpu, disks, scratch, win32, wmi
from cryptbench_guest.system.windows.encryptable import EncryptableVolume
from cryptbench_guest.workloads.windows import system_volume

_DEVICE_GUARD = r"root\Microsoft\Windows\DeviceGuard"
_RUNNING = "2"
LICENCE = (
    "SELECT Description, LicenseStatus, LicenseStatusReason, GracePeriodRemaining "
    "FROM SoftwareLicensingProduct WHERE "
    "ApplicationID='55c92734-d682-4d71-983e-d6ec3f16059f' AND PartialProductKey IS NOT NULL"
)
_LICENSED = "1"


def collect(found: Scratch) -> dict[str, Any]:
    system = wmi.first(wmi.SYSTEM, "SELECT * FROM Win32_OperatingSystem")
    packages = (scratch.HOME / "packages.txt").read_text(encoding="utf-8-sig").splitlines()
    return {
        "system": system["Caption"].strip(),
        "kernel": ".".join(map(str, win32.version())),
        "cpu": wmi.first(wmi.SYSTEM, "SELECT Name FROM Win32_Processor")["Name"].strip(),
        "cpus": os.cpu_count(),
        "cpu_flags": cpu.flags(),
        "memory": f"{system['TotalVisibleMemorySize']} kB",
        "disk": {
            "name": found.disk.name,
            "region": found.region,
            "sector_size": disks.geometry(found.disk.name).sector_size,
        },
        "tpm": system_volume.tpm_version(),
        "system_volume": EncryptableVolume(win32.system_drive()).state(),
        "background": background.active(),
        "clock": _clock(),
        "virtualization_based_security": _has_own_hypervisor(),
        "licence": licence(),
        "tools": dict(line.partition("\t")[::2] for line in packages if line),
    }


def _clock() -> dict[str, int]:
    """Without Hyper-V's clock each time stamp leaves the guest, and slows small requests."""
    calls = 1000
    seconds = min(timeit.repeat(time.perf_counter, number=calls, repeat=5))
    return {
        "hertz": round(1 / time.get_clock_info("perf_counter").resolution),
        "nanoseconds_a_reading": round(seconds / calls * 1e9),
    }


def _has_own_hypervisor() -> bool:
    query = "SELECT VirtualizationBasedSecurityStatus FROM Win32_DeviceGuard"
    return wmi.first(_DEVICE_GUARD, query).get("VirtualizationBasedSecurityStatus") == _RUNNING


def licence() -> dict[str, Any]:
    product = wmi.first(wmi.SYSTEM, LICENCE)
    is_activated = product.get("LicenseStatus") == _LICENSED
    minutes = int(product.get("GracePeriodRemaining") or 0)
    return {
        # The channel's name, which is not translated.
        "evaluation": "TIMEBASED_EVAL" in product.get("Description", ""),
        "activated": is_activated,
        "reason": f"0x{int(product.get('LicenseStatusReason') or 0):08X}",
        "minutes_left": None if is_activated and not minutes else minutes,
    }
