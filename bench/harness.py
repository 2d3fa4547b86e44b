"""What the benchmarks that boot machines share."""

import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from tests.vm.driver import Driver

_VERDICTS = {True: "met", False: "**missed**", None: ""}


class Line(NamedTuple):
    check: str
    result: str
    met: bool | None = None  # None: it has no target


def report(checks: Callable[[Driver], Iterable[Line]]) -> int:
    """Prints a Markdown table, and returns the exit status."""
    print("| Check | Result | Target |\n|---|---|---|")
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        lab = Driver(Path(folder))
        try:
            for check, result, met in checks(lab):
                print(f"| {check} | {result} | {_VERDICTS[met]} |", flush=True)
                missed |= met is False
        finally:
            lab.close()
    return int(missed)
