"""The state that a guest is to be in when trials run."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from cryptbench_guest.contract.profiles import UNTHROTTLED

REFUSED = 3  # the exit status of a keeper that lends nothing, and has left nothing to undo


@dataclass(frozen=True)
class Request:
    """What a run asks to borrow of a real machine."""

    size: int | None  # of each scratch file, or what the experiment says that the device has
    count: int = 1
    region: int | None = None
    directory: str = ""
    device: str = ""
    serial: str = ""
    erase: str = ""
    sysctls: list[str] = field(default_factory=list)  # the names of those that it will write
    modules: list[str] = field(default_factory=list)  # that it may load
    patience: float | None = None  # the seconds of silence after which the host counts as lost


@dataclass(frozen=True)
class Loan:
    """What it was lent. A guest without one must be a lab machine."""

    disks: dict[str, str]  # the identity of each, by its path
    region: int
    cgroup: str
    sysctls: dict[str, str]  # as they were


@dataclass(frozen=True)
class GuestConfig:
    media: str = UNTHROTTLED
    sector_size: int = 512
    region: int | None = None
    disks: int = 1
    sysctls: dict[str, str] = field(default_factory=dict)
    discard: bool = False
    precondition: bool = False
    dilation: float = 1
    loan: Loan | None = None

    @classmethod
    def of(cls, fields: dict[str, Any]) -> GuestConfig:
        return cls(**{**fields, "loan": fields.get("loan") and Loan(**fields["loan"])})
