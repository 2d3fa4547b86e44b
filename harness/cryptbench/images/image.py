"""A built golden image."""

from dataclasses import dataclass
from pathlib import Path

PRODUCT_KEY = "CRYPTBENCH_WINDOWS_KEY"  # the variable that the Windows template reads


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
    def key_mark(self) -> Path:
        """It exists if a product key went into the build."""
        return self.folder / "holds-product-key"

    @property
    def digest(self) -> str:
        """The identity of this very disk: equal inputs can give different ones."""
        return (self.folder / "digest").read_text().strip()
