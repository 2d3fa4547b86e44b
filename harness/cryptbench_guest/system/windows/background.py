"""What Windows does unasked, which would take CPU time from a trial or read its files."""

from __future__ import annotations

from cryptbench_guest import shell
from cryptbench_guest.errors import TrialError
from cryptbench_guest.system.windows import wmi

SERVICES = {
    "updates": "wuauserv",
    "indexing": "WSearch",
    "prefetch": "SysMain",
    "scanning": "WinDefend",
}
_DEFENDER = r"root\Microsoft\Windows\Defender"
_LAB_DRIVES = {"s:", "v:"}


def active() -> dict[str, bool]:
    """Whether each can touch a trial. Windows may have undone the image's settings."""
    found = {purpose: _runs(service) for purpose, service in SERVICES.items()}
    # Defender's provider fails while its service is stopped.
    return {**found, "scanning": found["scanning"] and _scans_the_labs_drives()}


def stop() -> None:
    for service in _culprits():
        shell.attempt(["sc", "config", service, "start=", "disabled"])
        shell.attempt(["net", "stop", service, "/y"])
    if left := _culprits():
        raise TrialError(
            f"Windows keeps {' and '.join(left)} running, which would skew every trial. Turn that "
            "off in packer/windows/scripts/quieten.ps1; for WinDefend, excluding S: and V: will do"
        )


def _culprits() -> list[str]:
    return [SERVICES[purpose] for purpose, is_active in active().items() if is_active]


def _runs(service: str) -> bool:
    query = f"SELECT Started FROM Win32_Service WHERE Name='{service}'"
    return wmi.first(wmi.SYSTEM, query).get("Started") == "True"


def _scans_the_labs_drives() -> bool:
    """Windows 7 has no provider to ask, so there a service that runs also scans."""
    status = wmi.first(_DEFENDER, "SELECT * FROM MSFT_MpComputerStatus")
    if status.get("RealTimeProtectionEnabled") == "False":
        return False
    paths = wmi.first(_DEFENDER, "SELECT * FROM MSFT_MpPreference").get("ExclusionPath", "")
    return not _LAB_DRIVES.issubset(path.rstrip("\\") for path in paths.lower().split(","))
