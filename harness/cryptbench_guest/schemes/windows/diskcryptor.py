from __future__ import annotations

from cryptbench_guest import shell
from cryptbench_guest.errors import TrialError
from cryptbench_guest.options import choice
from cryptbench_guest.scheme import Settings
from cryptbench_guest.system.windows import win32
from cryptbench_guest.system.windows.scratch import DRIVE
from cryptbench_guest.volumes.windows import VOLUME_OPTIONS, WindowsScheme

CIPHERS = (
    *("aes", "serpent", "twofish"),
    *("aes-twofish", "twofish-serpent", "serpent-aes", "aes-twofish-serpent"),
)


class DiskCryptor(WindowsScheme):
    name = "diskcryptor"
    summary = "DiskCryptor's driver, on a partition that its console program encrypts."
    accepts = (
        choice("cipher", CIPHERS, "One cipher or a cascade, in XTS mode at 256 bits."),
        *VOLUME_OPTIONS,
    )
    variants = tuple({"cipher": name} for name in CIPHERS[1:])
    installed = "dcrypt/dccon.exe"
    encrypts_in_place = True

    def encrypt(self) -> None:
        initials = "".join(name[0] for name in self.options["cipher"].split("-"))
        said = self.run("-encrypt", DRIVE, "-p", self.passphrase, f"-{initials}")
        if self._state()["encrypted_percent"] != 100:
            raise TrialError(f"DiskCryptor did not encrypt the volume: {shell.last_words(said)}")

    def unlock(self) -> None:
        self.run("-mount", DRIVE, "-p", self.passphrase)

    def lock(self) -> None:
        self.abandon()

    @classmethod
    def abandon(cls) -> None:
        if cls.program() and win32.has_drive(DRIVE):
            # Without -f it waits for a key press when a file is open.
            cls.run("-unmount", DRIVE, "-f")

    def expected(self) -> Settings:
        return {**super().expected(), "cipher": self.options["cipher"], "encrypted_percent": 100}

    def describe(self) -> Settings:
        return {**super().describe(), **self._state()}

    def _state(self) -> Settings:
        """dccon speaks English only. It names no cipher for a volume that it does not serve."""
        pairs = (line.partition(":") for line in self.run("-info", DRIVE).splitlines())
        fields = {key: value.split()[0] for key, _, value in pairs if value.strip()}
        return {
            "cipher": fields.get("Cipher", "none").lower(),
            "encrypted_percent": float(fields.get("Encrypted portion", "0").rstrip("%")),
        }
