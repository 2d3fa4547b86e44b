"""The base of block schemes that end in one dm-crypt mapping."""

from __future__ import annotations

from pathlib import Path
from typing import ClassVar

from cryptbench_guest import shell
from cryptbench_guest.block import BlockScheme
from cryptbench_guest.options import Options, choice, flag
from cryptbench_guest.probes import crypto
from cryptbench_guest.scheme import Settings
from cryptbench_guest.volumes import ciphers
from cryptbench_guest.volumes.ciphers import Cipher

MAPPING = "cryptbench"
MAPPED_DEVICE = Path("/dev/mapper") / MAPPING
TUNING_OPTIONS = (
    choice("sector_size", [512, 1024, 2048, 4096], "The bytes encrypted as one unit."),
    flag("workqueues", True, "Off, dm-crypt encrypts in the caller's context."),
)


class MappedScheme(BlockScheme):
    """A subclass's `unlock` makes the mapping MAPPING. Its options include CIPHER_OPTIONS."""

    programs: ClassVar[tuple[str, ...]] = ("cryptsetup", "dmsetup")
    modules = ("dm-crypt",)

    @property
    def cipher(self) -> Cipher:
        return ciphers.chosen(self.options)

    @property
    def encrypts(self) -> bool:
        return not self.cipher.is_null

    @classmethod
    def conflict(cls, options: Options) -> str | None:
        return super().conflict(options) or ciphers.conflict({"mode": None, **options})

    def check_needs(self) -> None:
        super().check_needs()
        self.cipher.check_needs()

    def cryptsetup_open(self, backing: Path, *arguments: str, key: str) -> Path:
        bypass = ("--perf-no_read_workqueue", "--perf-no_write_workqueue")
        flags = () if self.options.get("workqueues", True) else bypass
        shell.run(["cryptsetup", "open", *arguments, *flags, backing, MAPPING], stdin=key)
        return MAPPED_DEVICE

    def lock(self) -> None:
        shell.run(["dmsetup", "remove", "--retry", MAPPING])

    def expected(self) -> Settings:
        return {
            **super().expected(),
            "cipher": self.cipher.specification,
            "key_bits": self.cipher.key_bits,
            "sector_size": self.options.get("sector_size", 512),
            "workqueues": self.options.get("workqueues", True),
        }

    def describe(self) -> Settings:
        return {**super().describe(), **crypto.dm_crypt_settings(MAPPING)}
