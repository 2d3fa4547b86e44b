"""Checks `cpu_speed` above 1: the disk must keep its speed, and the CPU must gain the factor.

Run from the repository's root, on an idle host: .venv/bin/python -m bench.dilation
Exit status 1 means that a figure is more than 10% from what the model predicts.
"""

import sys
from collections.abc import Iterator

from bench.harness import Line, report
from cryptbench_guest.contract.profiles import PROFILES
from tests.vm.driver import Driver

FACTOR = 8
EXPERIMENT = f"""
machine:
  memory: 512MiB
  aes_ni: false
  cpu_speed: [1, {FACTOR}]
  disk: {{media: ssd, size: 256MiB}}
schemes: [plain, luks]
workloads:
  - seq-read: {{size: 96MiB}}
  - rand-read: {{size: 4MiB, duration: 200ms}}
  - cipher: {{size: 4MiB}}
rounds: 1
min_duration: 0
exposure: false
"""


def checks(lab: Driver) -> Iterator[Line]:
    run, ssd = lab.run(EXPERIMENT), PROFILES["ssd"]

    def value(speed: int, scheme: str, workload: str) -> float:
        trials = run.select(kind="measure", scheme=scheme, workload=workload)
        [trial] = (each for each in trials if each.factors["machine.cpu_speed"] == speed)
        return trial.metrics[0].value

    for title, scheme, workload, predicted in (
        ("Disk-bound: `plain`, `seq-read`", "plain", "seq-read", ssd.read_rate),
        ("Disk-bound: `plain`, `rand-read`", "plain", "rand-read", 1 / ssd.latency),
        ("CPU-bound: AES in memory", "luks", "cipher", FACTOR * value(1, "luks", "cipher")),
        ("CPU-bound: LUKS, `seq-read`", "luks", "seq-read", FACTOR * value(1, "luks", "seq-read")),
    ):
        measured = value(FACTOR, scheme, workload)
        scale, unit = (1, "a second") if workload == "rand-read" else (1e6, "MB/s")
        error = measured / predicted - 1
        figures = f"{measured / scale:.1f} against {predicted / scale:.1f} {unit}: {error:+.1%}"
        yield Line(title, figures, abs(error) <= 0.1)


if __name__ == "__main__":
    sys.exit(report(checks))
