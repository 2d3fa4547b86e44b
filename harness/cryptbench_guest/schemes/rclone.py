from __future__ import annotations

from cryptbench_guest import shell
from cryptbench_guest.errors import TrialError
from cryptbench_guest.options import flag
from cryptbench_guest.scheme import Settings
from cryptbench_guest.stacked import LOWER_OPTIONS, StackedScheme

_MAGIC = b"RCLONE\0\0"


class Rclone(StackedScheme):
    """Without rclone's own cache, which would keep the plaintext on another disk."""

    name = "rclone"
    summary = "rclone's crypt on a local folder, mounted. It writes whole files, from start to end."
    programs = ("rclone", "fusermount3")
    modules = ("fuse",)
    mount_type = "fuse.rclone"
    carries_layers = False
    overwrites = False
    accepts = (flag("encrypt_names", True, "Encrypt file names too, with AES-EME."), *LOWER_OPTIONS)
    variants = ({"encrypt_names": False},)

    _cipher = ""  # found once, while the volume is empty: to read its files would cache them

    def initialise(self) -> None:
        self._obscured = shell.run(["rclone", "obscure", "-"], stdin=self.passphrase).strip()

    def mount(self) -> None:
        names = "standard" if self.options["encrypt_names"] else "off"
        self.serve(
            [
                *("rclone", "mount", ":crypt:", self.directory, "--config=/dev/null"),
                *(f"--crypt-remote={self.store}", f"--crypt-filename-encryption={names}"),
                f"--cache-dir={shell.WORK / 'rclone'}",
            ],
            {"RCLONE_CRYPT_PASSWORD": self._obscured},
        )

    def expected(self) -> Settings:
        return {**super().expected(), **self.chosen("encrypt_names"), "cipher": "xsalsa20-poly1305"}

    def describe(self) -> Settings:
        if not self._cipher:
            sample = self.directory / "name-sample"
            sample.write_bytes(b"sample")
            if not (stored := [file for file in self.store.iterdir() if file.is_file()]):
                raise TrialError("rclone stored no file")
            self._hides_names = not any(sample.name in file.name for file in stored)
            # The format has one cipher.
            self._cipher = (
                "xsalsa20-poly1305" if stored[0].read_bytes().startswith(_MAGIC) else "none"
            )
            sample.unlink()
        return {**super().describe(), "cipher": self._cipher, "encrypt_names": self.hides_names()}
