"""A Windows guest's part of the manifest."""

from __future__ import annotations

import os
from typing import Any

from cryptbench_guest.scratch import Scratch
from cryptbench_guest.windows import cpu, disks, scratch, system_volume, win32, wmi
from cryptbench_guest.windows.encryptable import EncryptableVolume

DEFENDER = r"root\Microsoft\Windows\Defender"
SERVICES = {"updates": "wuauserv", "indexing": "WSearch", "prefetch": "SysMain"}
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
        "background": background(),
        "licence": licence(),
        "tools": dict(line.partition("\t")[::2] for line in packages if line),
    }


def background() -> dict[str, bool]:
    """What really runs. Tamper protection can undo the image's settings."""

    def runs(service: str) -> bool:
        query = f"SELECT Started FROM Win32_Service WHERE Name='{service}'"
        return wmi.first(wmi.SYSTEM, query).get("Started") == "True"

    found = {purpose: runs(name) for purpose, name in SERVICES.items()}
    found["scanning"] = runs("WinDefend")
    # Its provider fails while the service is stopped, and Windows 7 has none.
    if found["scanning"] and (status := wmi.first(DEFENDER, "SELECT * FROM MSFT_MpComputerStatus")):
        found["scanning"] = status["RealTimeProtectionEnabled"] == "True"
    return found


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
