"""What the benchmarks share."""

import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from tests.vm.driver import Driver

_VERDICTS = {True: "met", False: "**missed**", None: ""}


class Line(NamedTuple):
    check: str
    result: str
    met: bool | None = None  # None: it has no target


class Spent(NamedTuple):
    seconds: float
    mib: float  # the greatest resident memory of any one of its processes


def spent(*command: object, **settings: object) -> Spent:
    """`settings` are those of Popen."""
    words, began = list(map(str, command)), time.monotonic()
    with tempfile.TemporaryFile("w+") as log:
        with subprocess.Popen(words, stdout=log, stderr=log, **settings) as process:
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - began
        log.seek(0)
        assert status == 0, f"`{shlex.join(words)}` failed:\n{log.read()[-3000:]}"
    return Spent(seconds, usage.ru_maxrss / 1024)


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
