"""Finds the host's UEFI firmware, in the descriptions that libvirt also reads."""

import json
from dataclasses import dataclass
from pathlib import Path

from cryptbench.support.errors import CryptbenchError

DESCRIPTIONS = Path("/usr/share/qemu/firmware")


@dataclass(frozen=True)
class Firmware:
    code: str
    variables: str  # a template


def uefi(secure_boot: bool) -> Firmware:
    """The code is always one built for Secure Boot, which it enforces only with keys enrolled."""
    for file in sorted(DESCRIPTIONS.glob("*.json")):
        described = json.loads(file.read_text())
        mapping = described["mapping"]
        if (
            "secure-boot" in described["features"]
            and ("enrolled-keys" in described["features"]) == secure_boot
            and any(target["architecture"] == "x86_64" for target in described["targets"])
            and mapping.get("nvram-template", {}).get("format") == "raw"
        ):
            return Firmware(
                mapping["executable"]["filename"], mapping["nvram-template"]["filename"]
            )
    raise CryptbenchError(
        f"{DESCRIPTIONS} describes no UEFI firmware {'with' if secure_boot else 'without'} "
        "Secure Boot keys. Install the package ovmf, or edk2-ovmf."
    )
