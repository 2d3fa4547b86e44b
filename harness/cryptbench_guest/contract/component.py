"""What schemes and workloads have in common: a declaration that the host can read."""

from __future__ import annotations

import functools
import shutil
from typing import ClassVar

from cryptbench_guest import shell
from cryptbench_guest.contract.platforms import Platforms
from cryptbench_guest.errors import Unsupported
from cryptbench_guest.options import Option, Options


class Component:
    name: ClassVar[str]
    summary: ClassVar[str]
    accepts: ClassVar[tuple[Option, ...]] = ()
    platforms: ClassVar[Platforms] = ("linux",)  # elsewhere the plan skips it
    programs: ClassVar[tuple[str, ...]] = ()  # a missing one is a skip
    modules: ClassVar[tuple[str, ...]] = ()  # of the kernel; likewise
    packages: ClassVar[tuple[str, ...]] = ()  # what a plug-in adds to the image
    variants: ClassVar[tuple[Options, ...]] = ()  # what `selftest` tries beside the defaults

    def __init__(self, options: Options) -> None:
        self.options: Options = {**self.defaults(), **options}

    @classmethod
    def defaults(cls) -> Options:
        return {option.name: option.default for option in cls.accepts}

    @classmethod
    def conflict(cls, options: Options) -> str | None:
        """Why no guest could run with these options. The plan skips or refuses the cell."""
        return None

    def check_needs(self) -> None:
        """Raise Unsupported if this guest lacks something."""
        require(*self.programs, modules=self.modules)


def require(*programs: str, modules: tuple[str, ...] = ()) -> None:
    for program in programs:
        if not shutil.which(program):
            raise Unsupported(f"this image has no {program}")
    for module in modules:
        if not _loads(module):
            raise Unsupported(f"this kernel has no {module} module")


@functools.lru_cache(maxsize=None)
def _loads(module: str) -> bool:
    return shell.attempt(["modprobe", module]).returncode == 0
