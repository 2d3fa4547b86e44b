"""Times the last commit beside release 0.1, each from a new clone and an empty cache.

Run on an idle host that has QEMU and libvirt: make bench
It also splits a run's time, and sets it beside a plain script that does the same trials.
Exit status 1 means that a target was missed.
"""

import os
import shlex
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from bench.harness import Line, Spent, report, spent
from cryptbench.results.folder import ResultsFolder
from cryptbench.results.records import Trial
from tests.vm.driver import Driver

RELEASE = "dc17896"
STAGES = ("warm-up", "set-up", "preparation", "measurement")
MOST_OVER_THE_SCRIPT, MOST_REPORT_MIB = 1.08, 400


class Clone:
    def __init__(self, commit: str, home: Path) -> None:
        self.folder = home / "clone"
        spent("git", "clone", "--no-checkout", ".", self.folder)
        spent("git", "checkout", commit, cwd=self.folder)
        empty = {"XDG_CACHE_HOME": str(home / "cache"), "GOPATH": str(home / "go")}
        self.environment = os.environ | empty | {"PYTHONPATH": "", "PYTHONDONTWRITEBYTECODE": ""}

    def time(self, *command: object) -> Spent:
        return spent(*command, cwd=self.folder, env=self.environment)

    def make(self, target: str) -> float:
        return self.time("make", target).seconds

    def cryptbench(self, *arguments: object) -> Spent:
        return self.time(self.folder / ".venv/bin/cryptbench", *arguments)

    def trials(self) -> list[Trial]:
        return ResultsFolder(self.folder / "results/latest").trials()


@contextmanager
def cloned(commit: str) -> Iterator[Clone]:
    with tempfile.TemporaryDirectory(dir="/var/tmp") as home:
        Path(home).chmod(0o755)
        clone = Clone(commit, Path(home))
        try:
            yield clone
        finally:
            clone.make("down")


def against(what: str, old: float, new: float, most: float) -> Line:
    shown = f"{new:.3g} s against {old:.3g}: {new / old:.2f}"
    return Line(f"{what}: at most {most} times", shown, new / old <= most)


def script_steps(trial: Trial) -> list[str]:
    """A further pass reads the same file again, or writes to a new volume."""
    cell = f"{trial.factors.get('scheme.cipher', trial.scheme)}:{trial.workload}"
    return [f"{cell}:{trial.passes}"] * (1 if trial.workload.endswith("read") else trial.passes)


def script(clone: Clone, trials: list[Trial]) -> float:
    text = Path(__file__).with_name("plain_script.sh").read_text()
    steps = [step for trial in trials for step in script_steps(trial)]
    return clone.cryptbench("ssh", "--", shlex.join(["sh", "-c", text, "sh", *steps])).seconds


def parts(trials: list[Trial], whole: float) -> dict[str, float]:
    stages = sum((Counter(t.wall_stages) for t in trials if t.kind != "proof"), Counter())
    found = {"proofs": sum(trial.wall_seconds for trial in trials if trial.kind == "proof")}
    found |= {stage: stages[stage] for stage in STAGES if stage in stages}
    return found | {"the harness": whole - sum(found.values())}


def beside_the_script(clone: Clone) -> Line:
    """Half of the script comes before the run and half after it, so that a steady drift cancels.

    It needs the trials and the partition that an earlier run has left.
    """
    trials = [trial for trial in clone.trials() if trial.kind == "measure"]
    plain = script(clone, trials[: len(trials) // 2])
    whole = clone.make("run")
    plain += script(clone, trials[len(trials) // 2 :])
    own = whole - parts(clone.trials(), whole)["proofs"]
    return Line(
        f"A run without its proofs, over the plain script: at most {MOST_OVER_THE_SCRIPT} times",
        f"{own:.0f} s against {plain:.0f}: {own / plain:.2f}",
        own / plain <= MOST_OVER_THE_SCRIPT,
    )


def up_after_down(clone: Clone) -> float:
    clone.make("down")
    return clone.make("lab")


def in_the_lab(old: Clone, new: Clone) -> Iterator[Line]:
    first, runs = [old.make("lab")], [old.make("run")]
    again = up_after_down(old)
    old.make("down")
    first.append(new.make("lab"))
    runs.append(new.make("run"))
    yield against("Fresh clone to report", first[0] + runs[0], first[1] + runs[1], 0.6)
    yield Line("… `make lab`", f"{first[1]:.0f} s against {first[0]:.0f}")
    yield against("`make run` on a lab that is up", *runs, 0.7)
    before, now = parts(old.trials(), runs[0]), parts(new.trials(), runs[1])
    for part, seconds in now.items():
        yield Line(f"… {part}", f"{seconds:.0f} s against {before.get(part, 0):.0f}")
    yield beside_the_script(new)
    yield against("`make lab` after `make down`", again, up_after_down(new), 0.3)
    yield Line("`reset`", f"{new.cryptbench('reset').seconds:.1f} s")
    new.make("down")


def on_the_host(old: Clone, new: Clone) -> Iterator[Line]:
    plans = [[clone.cryptbench("plan").seconds for clone in (old, new)] for _ in range(15)]
    yield against("`plan`, the median of 15", *map(median, zip(*plans, strict=True)), 0.6)
    reports = []
    for clone in (old, new):
        folder = clone.folder / "large"
        spent(sys.executable, "-m", "bench.synthetic", folder, 500, 100)
        reports.append(clone.cryptbench("report", folder))
    yield against("A report of 50,000 trials", reports[0].seconds, reports[1].seconds, 0.3)
    shown = f"{reports[1].mib:.0f} MiB against {reports[0].mib:.0f}"
    yield Line(f"… in at most {MOST_REPORT_MIB} MiB", shown, reports[1].mib <= MOST_REPORT_MIB)


def checks(_: Driver) -> Iterator[Line]:
    with cloned(RELEASE) as old, cloned("HEAD") as new:
        yield from in_the_lab(old, new)
        yield from on_the_host(old, new)


if __name__ == "__main__":
    sys.exit(report(checks))
