from __future__ import annotations

from pathlib import Path

from cryptbench_guest.block import VOLUME_OPTIONS
from cryptbench_guest.contract.ciphers import FAMILIES
from cryptbench_guest.volumes.ciphers import CIPHER_OPTIONS
from cryptbench_guest.volumes.mapped import TUNING_OPTIONS, MappedScheme


class DmCrypt(MappedScheme):
    name = "dm-crypt"
    summary = "dm-crypt with no header. In `cbc-plain` mode it stands in for Cryptoloop."
    accepts = (*CIPHER_OPTIONS, *TUNING_OPTIONS, *VOLUME_OPTIONS)
    variants = (
        *({"cipher": name} for name in [*FAMILIES][1:]),
        {"mode": "cbc-plain", "key_bits": 192, "backing": "preallocated-file"},
        {"mode": "cbc-essiv", "key_bits": 128, "backing": "sparse-file"},
        {"sector_size": 4096, "workqueues": False, "filesystem": "none"},
    )

    def unlock(self, backing: Path) -> Path:
        return self.cryptsetup_open(
            backing,
            *("--type=plain", "--hash=sha512", "--key-file=-", *self.cipher.arguments),
            f"--sector-size={self.options['sector_size']}",
            key=self.passphrase,
        )
