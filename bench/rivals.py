"""One native question, put to the lab, to hyperfine and to a loop over fio.

Run as root on an idle host with hyperfine, fio and gocryptfs: .venv/bin/python -m bench.rivals
"""

import json
import math
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from bench.harness import Line, report, spent
from cryptbench.analysis import estimates
from cryptbench.analysis.estimates import Estimate
from cryptbench.analysis.summary import summarise
from tests.vm.driver import Driver

MIB, ROUNDS, PRECISION = 256, 20, 0.05
QUESTION = f"""
target: here
machine: {{disk: {{size: 1GiB}}}}
schemes: [plain, gocryptfs]
workloads: [seq-write: {{size: {MIB}MiB}}]
min_duration: 0
rounds: {ROUNDS}
"""


def line(tool: str, found: Estimate, seconds: float, fixed: float) -> Line:
    """`fixed` is the part of its time that does not grow with the rounds."""
    spread = found.error * math.sqrt(ROUNDS)
    needed = 2
    while estimates.critical_t(needed - 1) * spread / math.sqrt(needed) > math.log1p(PRECISION):
        needed += 1
    low, high = found.interval
    return Line(
        f"gocryptfs over plain, by {tool}",
        f"{found.ratio:.3f} ({low:.3f} to {high:.3f}) in {seconds:.0f} s; {PRECISION:.0%} takes "
        f"{needed} rounds, or {fixed + (seconds - fixed) / ROUNDS * needed:.0f} s",
    )


def by_the_lab(here: Driver) -> Line:
    began = time.monotonic()
    manifest, trials = here.run(QUESTION).folder.results()
    seconds = time.monotonic() - began
    [row] = (row for row in summarise(trials, manifest) if row.headline and not row.is_baseline)
    in_rounds = sum(trial.wall_seconds for trial in trials if trial.kind == "measure")
    return line("cryptbench", row.estimate, seconds, seconds - in_rounds)


def by_hand() -> Iterator[Line]:
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:

        def run(tool: str, rounds: int) -> float:
            script = Path(__file__).with_suffix(".sh")
            return spent("unshare", "--mount", "sh", script, folder, tool, MIB, rounds).seconds

        def read(name: str) -> dict:
            return json.loads(Path(folder, name).read_text())

        def log_speed(side: str, round: int) -> float:
            return math.log(read(f"{side}-{round + 1}.json")["jobs"][0]["write"]["bw_bytes"])

        fixed, seconds = run("fio", 0), run("hyperfine", ROUNDS)
        plain, upper = (
            estimates.paired([math.log(each) for each in result["times"]])
            for result in read("hyperfine.json")["results"]
        )
        yield line("hyperfine and dd", estimates.quotient(plain, upper), seconds, fixed)
        seconds = run("fio", ROUNDS)
        logs = [log_speed("upper", round) - log_speed("plain", round) for round in range(ROUNDS)]
        yield line("a loop over fio", estimates.paired(logs), seconds, fixed)


def checks(here: Driver) -> Iterator[Line]:
    yield by_the_lab(here)
    yield from by_hand()


if __name__ == "__main__":
    sys.exit(report(checks))
