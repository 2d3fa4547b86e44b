"""How soon, how truly and how surely `target: here` decides.

Run as root on an idle host, after `make lab EXPERIMENT=here`:
.venv/bin/python -m bench.native [CHECK...]
The checks are here, planted and a-a. Exit status 1 means that a target was missed.
"""

import json
import multiprocessing
import os
import random
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from math import log
from pathlib import Path
from statistics import geometric_mean, median

from bench.harness import Line, report, spent
from cryptbench.analysis import estimates
from cryptbench.analysis.summary import Row, summarise
from cryptbench_guest.system.linux import warm_memory
from tests.vm.driver import Driver, Run

SCHEMES, WORKLOADS = ("fscrypt", "gocryptfs"), ("seq-write", "seq-read", "rand-read")
HERE_RUNS, LONG_ROUNDS, REPEATS = 5, 10, 20
TWINS = f"""
target: here
plugins: ['{Path(__file__).with_name("native_plugins.py")}']
machine: {{disk: {{size: 1GiB}}}}
schemes: [plain, twin]
rounds: {{budget: 15s}}
"""


def speeds(run: Run) -> dict[tuple[str, str], Row]:
    manifest, trials = run.folder.results()
    rows = (row for row in summarise(trials, manifest) if row.headline and row.estimate)
    return {(row.scheme, row.workload): row for row in rows}


def shipped_here(here: Driver) -> Iterator[Line]:
    runs, in_time = [], 0
    for number in range(1, HERE_RUNS + 1):
        began = time.monotonic()
        run = here.measure("run", "here")
        seconds, rows = time.monotonic() - began, speeds(run)
        widest = max(row.ratio_high / row.ratio - 1 for row in rows.values())
        in_time += seconds <= 120 and widest <= 0.1 and len(rows) >= len(SCHEMES) * len(WORKLOADS)
        runs.append(rows)
        yield Line(f"`here`, run {number}", f"±{widest:.1%} at the widest, in {seconds:.0f} s")
    yield Line("Runs within ±10% in 2 minutes", f"{in_time} of {HERE_RUNS}", in_time >= 4)
    for cell, theirs in long_runs().items():
        ours = geometric_mean(rows[cell].ratio for rows in runs if cell in rows)
        low, high = theirs.interval
        yield Line(
            f"Bias of {cell[0]} on {cell[1]}",
            f"{ours:.3f} against {theirs.ratio:.3f} ({low:.3f} to {high:.3f}): "
            f"{ours / theirs.ratio - 1:+.0%}",
            abs(ours / theirs.ratio - 1) <= 0.1,
        )


def long_runs() -> dict[tuple[str, str], estimates.Estimate]:
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder, ExitStack() as held:
        # Without warm memory for files so large, the runs by hand vary tenfold in a VM.
        for _ in range(3):
            warm_memory.keep(warm_memory.LARGEST_STOCK, held)
        script = Path(__file__).with_name("long_runs.sh")
        spent("unshare", "--mount", "sh", script, folder, LONG_ROUNDS)

        def speed(scheme: str, workload: str, round: int) -> float:
            [job] = json.loads(Path(folder, f"{workload}-{scheme}-{round}.json").read_text())[
                "jobs"
            ]
            return job["read"]["bw_bytes"] + job["write"]["bw_bytes"]

        return {
            (scheme, workload): estimates.paired(
                [
                    log(speed(scheme, workload, round) / speed("plain", workload, round))
                    for round in range(1, LONG_ROUNDS + 1)
                ]
            )
            for scheme in SCHEMES
            for workload in WORKLOADS
        }


def planted(here: Driver) -> Iterator[Line]:
    found: dict[str, list[Row]] = {workload: [] for workload in WORKLOADS}
    for number in range(REPEATS):
        workload = WORKLOADS[number % len(WORKLOADS)]
        found[workload] += speeds(here.run(f"{TWINS}workloads: [planted-{workload}]")).values()
    for workload, rows in found.items():
        slower, ratio = sum(row.verdict == "slower" for row in rows), median(r.ratio for r in rows)
        yield Line(f"… on {workload}", f"{slower} of {len(rows)}, at a median ratio of {ratio:.3f}")
    slower = sum(row.verdict == "slower" for rows in found.values() for row in rows)
    yield Line("A planted slowdown of 10% is `slower`", f"{slower} of {REPEATS}", slower >= 18)


def come_and_go(seed: int) -> None:
    chance = random.Random(seed)
    while True:
        time.sleep(chance.expovariate(1 / 1.5))
        until = time.monotonic() + chance.expovariate(1)
        while time.monotonic() < until:
            pass


def a_a(here: Driver) -> Iterator[Line]:
    loads = [multiprocessing.Process(target=come_and_go, args=[n]) for n in range(os.cpu_count())]
    for load in loads:
        load.start()
    try:
        runs = [
            here.run(f"{TWINS}workloads: [{WORKLOADS[number % len(WORKLOADS)]}]").rows(
                scheme="twin"
            )
            for number in range(REPEATS)
        ]
    finally:
        for load in loads:
            load.kill()
    wrong = [[r["metric"] for r in rows if r["verdict"] in ("slower", "faster")] for rows in runs]
    false = [" and ".join(metrics) for metrics in wrong if metrics]
    shown = "; ".join([f"{len(false)} of {REPEATS}", *false])
    yield Line("A/A runs with any `slower` or `faster`", shown, len(false) <= 2)
    withheld = sum(not any(row["verdict"] for row in rows) for rows in runs)
    yield Line("… with no verdict, as the machine was too busy", f"{withheld} of {REPEATS}")


CHECKS = {"here": shipped_here, "planted": planted, "a-a": a_a}


def checks(here: Driver) -> Iterator[Line]:
    for name in sys.argv[1:] or CHECKS:
        yield from CHECKS[name](here)


if __name__ == "__main__":
    sys.exit(report(checks))
