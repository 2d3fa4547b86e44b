"""A hypothesis about a run, in the form that the manifest keeps."""

from dataclasses import dataclass

Labels = tuple[str, str, str]  # a cell's machine, scheme and workload


@dataclass(frozen=True)
class Pair:
    cell: Labels
    against: Labels


@dataclass(frozen=True)
class Claim:
    says: str
    low: float | None = None  # of the ratio expected; None is open
    high: float | None = None
    metric: str = ""  # empty for the workload's headline
    source: str = ""
    published: str = ""
    clocks: tuple[str, ...] = ()  # those that the author accepts; empty for all
    not_tested: str = ""  # why no run of this experiment can judge it
    pairs: tuple[Pair, ...] = ()
