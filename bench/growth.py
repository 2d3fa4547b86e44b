"""Time and memory at the usual size of an input, and at ten times that.

Run on an idle host, from the repository's root: .venv/bin/python -m bench.growth
Exit status 1 means that one of them grew more than tenfold.
"""

import random
import sys
from collections.abc import Iterator

from bench.harness import Line, Spent, report, spent
from tests.vm.driver import Driver


def planning(lab: Driver, cells: int) -> Spent:
    sizes = ", ".join(f"{n + 1}MiB" for n in range(cells // 4))
    text = f"schemes: [plain, luks, fscrypt, gocryptfs]\nworkloads: [seq-read: {{size: [{sizes}]}}]"
    return spent(*lab.command("plan", lab.experiment(text)))


def reporting(lab: Driver, cells: int, rounds: int) -> Spent:
    folder = lab.folder / f"run-{next(lab.numbers)}"
    spent(sys.executable, "-m", "bench.synthetic", folder, cells, rounds)
    return spent(*lab.command("report", folder))


def importing(lab: Driver, rows: int) -> Spent:
    chance, table = random.Random(1), lab.folder / f"{rows}.csv"
    lines = (
        f"{scheme},test-{n % 10},{n // 10 + 1},{chance.gauss(speed, 10):.1f},MB/s\n"
        for n in range(rows // 2)
        for scheme, speed in (("plain", 500), ("luks", 400))
    )
    table.write_text("scheme,workload,round,value,unit\n" + "".join(lines))
    return spent(*lab.command("import", table, "-o", table.with_suffix("")))


def checks(lab: Driver) -> Iterator[Line]:
    cases = {
        "`plan`, of {:,} and {:,} cells": (40, lambda n: planning(lab, n)),
        "`report` of 10 rounds, of {:,} and {:,} cells": (40, lambda n: reporting(lab, n, 10)),
        "`report` of 500 cells, of {:,} and {:,} rounds": (10, lambda n: reporting(lab, 500, n)),
        "`import`, of {:,} and {:,} rows": (2000, lambda n: importing(lab, n)),
    }
    for title, (usual, measure) in cases.items():
        small, large = measure(usual), measure(10 * usual)
        times = f"{small.seconds:.1f} and {large.seconds:.1f} s"
        yield Line(
            title.format(usual, 10 * usual),
            f"{times}, {small.mib:.0f} and {large.mib:.0f} MiB",
            all(more <= 10 * less for less, more in zip(small, large, strict=True)),
        )


if __name__ == "__main__":
    sys.exit(report(checks))
