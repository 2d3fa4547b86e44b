"""The kernel's settings under /proc/sys."""

from __future__ import annotations

from pathlib import Path

from cryptbench_guest.errors import TrialError

# Writing one of a pair sets the other to zero, and the kernel refuses a zero for the bytes.
_PAIRS = [(f"vm.dirty{kind}_ratio", f"vm.dirty{kind}_bytes") for kind in ("", "_background")]


def read(name: str) -> str:
    try:
        return " ".join(_file(name).read_text().split())
    except OSError as error:
        raise TrialError(f"sysctl {name} cannot be read: {error.strerror}") from None


def write(name: str, value: str) -> None:
    try:
        _file(name).write_text(value)
    except OSError as error:
        raise TrialError(f"sysctl {name} cannot be {value}: {error.strerror}") from None
    if (in_force := read(name)).split() != value.split():
        raise TrialError(f"sysctl {name} is {in_force}, not {value}")


def reverse(name: str) -> tuple[str, str]:
    """The name and the value to write, to take back a change that is about to be made."""
    for ratio, size in _PAIRS:
        if name in (ratio, size):
            name = ratio if read(size) == "0" else size
    return name, read(name)


def _file(name: str) -> Path:
    return Path("/proc/sys", *name.split("."))
