"""A volume as BitLocker sees it: WMI's Win32_EncryptableVolume."""

from __future__ import annotations

import time

from cryptbench_guest.errors import TrialError
from cryptbench_guest.system.windows import time_limit, wmi

NAMESPACE = r"root\CIMV2\Security\MicrosoftVolumeEncryption"
DECRYPTED, ENCRYPTED, ENCRYPTING, DECRYPTING = range(4)
_STATES = (
    *("decrypted", "encrypted", "encrypting", "decrypting"),
    *("paused while encrypting", "paused while decrypting"),
)
POLL_SECONDS = 0.25


class EncryptableVolume:
    def __init__(self, drive: str) -> None:
        self.drive = drive
        self.query = f"SELECT * FROM Win32_EncryptableVolume WHERE DriveLetter='{drive}'"

    def exists(self) -> bool:
        return bool(wmi.first(NAMESPACE, self.query))

    def call(self, method: str, **arguments: object) -> dict[str, str]:
        return wmi.call(NAMESPACE, self.query, method, **arguments)

    def conversion(self) -> int:
        """Not the percentage, which is rounded."""
        return int(self.call("GetConversionStatus")["ConversionStatus"])

    def method(self) -> int:
        return int(self.call("GetEncryptionMethod")["EncryptionMethod"])

    def state(self) -> str:
        """Not the protection status, which is also "off" for encrypted data with a clear key."""
        if not self.exists():
            return _STATES[DECRYPTED]
        conversion = self.conversion()
        return "keyed" if conversion == DECRYPTED and self.method() else _STATES[conversion]

    def wait_until(self, wanted: int) -> None:
        on_the_way = ENCRYPTING if wanted == ENCRYPTED else DECRYPTING
        percentage = None
        while True:
            status = self.call("GetConversionStatus")
            conversion = int(status["ConversionStatus"])
            if conversion != on_the_way:
                break
            # A large volume may take hours, which is no hang while it advances.
            if percentage != status["EncryptionPercentage"]:
                percentage = status["EncryptionPercentage"]
                time_limit.renew()
            time.sleep(POLL_SECONDS)
        if conversion != wanted:
            raise TrialError(f"{self.drive} is {_STATES[conversion]}, not {_STATES[wanted]}")
