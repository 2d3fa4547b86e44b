"""Measures `plain` on each modelled medium, for 5 seconds a figure, against the model.

Run from the repository's root, on an idle host: .venv/bin/python -m bench.media [MEDIUM...]
Exit status 1 means that a figure is more than 15% from its model, or a CPU ratio is diluted.
"""

import sys
from collections.abc import Iterator

from bench.harness import Line, report
from cryptbench_guest.contract.profiles import PROFILES
from tests.vm.driver import Driver

EXPERIMENT = """
machine: {{memory: 512MiB, disk: {{media: {name}, size: 384MiB}}}}
schemes: [plain]
workloads:
  - seq-read: {{size: {size}}}
  - seq-write: {{size: {size}}}
  - rand-read: {{size: 16MiB, duration: 5s, depth: [1, 8]}}
min_duration: 5s
rounds: 1
"""
CPU_COST = """
machine: {memory: 512MiB, disk: {media: [unthrottled, ssd], size: 256MiB}}
schemes: [plain, luks]
workloads: [seq-read: {size: 64MiB}]
min_duration: 0
rounds: 2
exposure: false
"""


def own_work(lab: Driver) -> Line:
    """The medium's copying must not dilute the cipher's cost."""
    rows = lab.run(CPU_COST).rows(scheme="luks", metric="cpu_per_gib")
    ratios = {row["machine.disk.media"]: float(row["ratio"]) for row in rows}
    on_file, on_medium = ratios["unthrottled"], ratios["ssd"]
    return Line(
        "LUKS's CPU ratio on `ssd` against the scratch file: within 5%",
        f"{on_medium:.2f} against {on_file:.2f}: {on_medium / on_file - 1:+.1%}",
        abs(on_medium / on_file - 1) <= 0.05,
    )


def checks(lab: Driver) -> Iterator[Line]:
    yield own_work(lab)
    for name in sys.argv[1:] or [name for name, found in PROFILES.items() if found.latency]:
        profile = PROFILES[name]
        run = lab.run(EXPERIMENT.format(name=name, size=min(2 * profile.write_rate, 256 << 20)))
        models = {
            "seq-read": (profile.read_rate, 1e6, "MB/s"),
            "seq-write": (profile.write_rate, 1e6, "MB/s"),
            "rand-read depth=1": (1 / profile.latency, 1, "a second"),
            "rand-read depth=8": (min(8, profile.depth) / profile.latency, 1, "a second"),
        }
        for workload, (model, scale, unit) in models.items():
            [trial] = run.select(kind="measure", workload=workload)
            value = trial.metrics[0].value
            yield Line(
                f"`{name}`, {workload}",
                f"{value / scale:.1f} {unit}: {value / model - 1:+.1%}",
                abs(value / model - 1) <= 0.15,
            )


if __name__ == "__main__":
    sys.exit(report(checks))
