"""What bends a figure on a machine that the run does not control."""

from collections.abc import Iterator

from cryptbench.analysis.circumstances import store_layers
from cryptbench.analysis.series import Series

MOST_BUSY = 0.5  # the share of the machine's CPUs that other programs may take


def on_a_real_machine(ours: Series, theirs: Series) -> Iterator[str]:
    if ours.clock != "native":
        return
    if ours.key.unit == "B":
        if ours.key.metric == "memory":
            yield "other programs' memory comes and goes on a real machine: measure it in the lab"
        return
    sides = (ours, theirs)
    for side in (side for side in sides if not side.in_memory):
        if layers := [each for host in side.circumstances.hosts for each in store_layers(host)]:
            yield (
                f"the scratch disk lies on {' and '.join(layers)}, whose work bends speed and CPU "
                "cost alike: name another disk.directory, or a spare disk.device"
            )
    timings = [[trial.timing for trial, _ in side.samples if trial.timing] for side in sides]
    if any(each.throttlings for side in timings for each in side):
        yield "the CPU was throttled for its heat: let it cool, and run again"
    if len(states := sorted({each.power for side in timings for each in side})) > 1:
        yield f"the governor or the power changed ({'; '.join(states)}): keep both the same"
    for side, own in zip(sides, timings, strict=True):
        capacity = side.circumstances.cpus * sum(each.seconds for each in own)
        if sum(each.others_cpu_seconds for each in own) > MOST_BUSY * capacity:
            yield f"other programs took over {MOST_BUSY:.0%} of the CPUs: run at a quieter time"
