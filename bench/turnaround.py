"""Splits the wall time of `quick`, beside a plain script that does the same trials.

Run on an idle host: make bench
Exit status 1 means that a target was missed.
"""

import os
import shlex
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

from bench.harness import Line, report
from cryptbench.results.folder import ResultsFolder
from cryptbench.results.records import Trial
from tests.vm.driver import Driver

STAGES = ("set-up", "preparation", "measurement")


def timed(action: Callable[..., object], *arguments: object) -> float:
    began = time.monotonic()
    action(*arguments)
    return time.monotonic() - began


def run_quick(lab: Driver, folder: Path) -> tuple[float, int]:
    """Its seconds, and the runner's greatest resident memory in KiB."""
    began = time.monotonic()
    command = lab.command("run", "quick", "-o", folder)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=lab.environment, **quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"`{shlex.join(command)}` failed"
    return time.monotonic() - began, usage.ru_maxrss


def daemons_kib(lab: Driver) -> int:
    """libvirt's and swtpm's."""
    state = Path(lab.cryptbench("status").rpartition("Disks and logs: ")[2].strip())
    others = (pid for pid, words in lab.processes(state.name).items() if "qemu-" not in words[0])
    pages = sum(int(Path(f"/proc/{pid}/statm").read_text().split()[1]) for pid in others)
    return pages * os.sysconf("SC_PAGE_SIZE") // 1024


def script_steps(trial: Trial) -> list[str]:
    """A further pass reads the same file again, or writes to a new volume."""
    cell = f"{trial.factors.get('scheme.cipher', trial.scheme)}:{trial.workload}"
    return [f"{cell}:{trial.passes}"] * (1 if trial.workload.endswith("read") else trial.passes)


def checks(lab: Driver) -> Iterator[Line]:
    lab.cryptbench("down")
    lab.cryptbench("image", "build", "debian-13")
    yield Line("Boot: `up`, with the image built", f"{timed(lab.cryptbench, 'up'):.0f} s")
    for command in ("--help", "plan"):
        seconds = median(timed(lab.cryptbench, command) for _ in range(9))
        yield Line(
            f"`{command}`, the median of 9: at most 0.5 s", f"{seconds:.2f} s", seconds <= 0.5
        )

    whole, kib = run_quick(lab, lab.folder / "quick")
    trials = ResultsFolder(lab.folder / "quick").trials()
    proofs = sum(trial.wall_seconds for trial in trials if trial.kind == "proof")
    others = [trial for trial in trials if trial.kind != "proof"]
    spent = sum((Counter(trial.wall_stages) for trial in others), Counter())
    yield Line(f"`make run`, {len(trials)} trials: at most 240 s", f"{whole:.0f} s", whole <= 240)
    yield Line("… proofs, with what each scheme leaves readable", f"{proofs:.0f} s")
    for stage in STAGES:
        yield Line(f"… {stage}", f"{spent[stage]:.0f} s")
    rest = whole - proofs - sum(spent[stage] for stage in STAGES)
    yield Line("… the harness: pytest, checks, records and the report", f"{rest:.0f} s")

    order = [step for trial in others for step in script_steps(trial)]
    script = Path(__file__).with_name("plain_script.sh").read_text()
    plain = timed(lab.ssh, shlex.join(["sh", "-c", script, "sh", *order]))
    ratio = (whole - proofs) / plain
    yield Line("The plain script", f"{plain:.0f} s")
    yield Line("The run without proofs, over it: at most 1.15", f"{ratio:.2f}", ratio <= 1.15)

    mib = (kib + daemons_kib(lab)) / 1024
    yield Line("Peak memory beside QEMU: at most 300 MiB", f"{mib:.0f} MiB", mib <= 300)
    seconds = timed(lab.cryptbench, "reset")
    yield Line("`reset`: at most 15 s", f"{seconds:.1f} s", seconds <= 15)


if __name__ == "__main__":
    sys.exit(report(checks))
