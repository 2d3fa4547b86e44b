"""A built golden image."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

PRODUCT_KEY = "CRYPTBENCH_WINDOWS_KEY"  # the variable that the Windows template reads


def checksum(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@dataclass(frozen=True)
class Image:
    folder: Path

    @property
    def disk(self) -> Path:
        return self.folder / "disk.qcow2"

    @property
    def kernel(self) -> Path:
        """Only a bootstrapped image has one."""
        return self.folder / "vmlinuz"

    @property
    def name(self) -> str:
        return self.folder.name.rpartition("-")[0]

    @property
    def base(self) -> "Image | None":
        """An image with another kernel holds only what differs from this one."""
        return Image(self.folder / "base") if (self.folder / "base").is_dir() else None

    @property
    def release(self) -> str | None:
        """Of that other kernel."""
        return (self.folder / "release").read_text().strip() if self.base else None

    @property
    def packages(self) -> Path:
        """The name and version of each. Only a Linux image has the list."""
        return (self.base or self).folder / "packages.txt"

    @property
    def key_mark(self) -> Path:
        """It exists if a product key went into the build."""
        return self.folder / "holds-product-key"

    @property
    def digest(self) -> str:
        """The identity of this very disk: equal inputs can give different ones."""
        return (self.folder / "digest").read_text().strip()
