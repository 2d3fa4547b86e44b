from __future__ import annotations

from pathlib import Path

from cryptbench_guest.block import BlockScheme
from cryptbench_guest.layers.backing import BACKINGS
from cryptbench_guest.layers.filesystems import FILE_SYSTEMS, NONE


class Plain(BlockScheme):
    name = "plain"
    summary = "No encryption: the baseline, and the control of the proof."
    variants = (
        *({"filesystem": name} for name in [*FILE_SYSTEMS, NONE][1:]),
        *({"backing": name} for name in [*BACKINGS][1:]),
    )

    @property
    def encrypts(self) -> bool:
        return False

    def unlock(self, backing: Path) -> Path:
        return backing

    def lock(self) -> None:
        pass
