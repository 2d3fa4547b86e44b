from __future__ import annotations

from pathlib import Path

from cryptbench_guest import shell
from cryptbench_guest.block import VOLUME_OPTIONS
from cryptbench_guest.options import Options
from cryptbench_guest.volumes.ciphers import CIPHER_OPTIONS, FAMILIES
from cryptbench_guest.volumes.mapped import MAPPED_DEVICE, MAPPING, MappedScheme

TABLE = Path("/etc/cryptmount/cmtab")
KEY_FILE = shell.WORK / "cryptmount.key"


class Cryptmount(MappedScheme):
    name = "cryptmount"
    summary = "dm-crypt, set up by cryptmount from a key file in its built-in format."
    programs = ("cryptmount", "dmsetup")
    accepts = (*CIPHER_OPTIONS, *VOLUME_OPTIONS)
    variants = (
        *({"cipher": name} for name in FAMILIES if name not in ("aes", "null")),
        {"mode": "cbc-plain"},
    )

    @classmethod
    def conflict(cls, options: Options) -> str | None:
        if options["cipher"] == "null":
            return "cryptmount always passes a key, which the null cipher refuses: use dm-crypt"
        return super().conflict(options)

    def format(self, backing: Path) -> None:
        KEY_FILE.unlink(missing_ok=True)
        self._cryptmount(backing, "--generate-key", str(self.cipher.key_bytes))

    def unlock(self, backing: Path) -> Path:
        self._cryptmount(backing, "--prepare")
        return MAPPED_DEVICE

    def lock(self) -> None:
        shell.run(["cryptmount", "--release", MAPPING])

    def _cryptmount(self, backing: Path, *action: str) -> None:
        # It wants a mount point and a type, although the harness does the mounting.
        target = {
            "dev": backing,
            "dir": self.directory,
            "fstype": "auto",
            "cipher": self.cipher.specification,
            "keyformat": "builtin",
            "keyfile": KEY_FILE,
        }
        lines = "".join(f"    {name}={value}\n" for name, value in target.items())
        TABLE.write_text(f"{MAPPING} {{\n{lines}}}\n")
        command = ["cryptmount", "--passwd-fd", "0", *action, MAPPING]
        shell.run(command, stdin=f"{self.passphrase}\n")
