"""The benchmark matrix. `pytest -k luks` in a guest shell runs a part of it."""

from __future__ import annotations

from typing import Any

from cryptbench_guest.contract.job import Task
from cryptbench_guest.measure import exposure, proof, trace, trial, warm_up
from cryptbench_guest.scheme import Scheme
from cryptbench_guest.workload import Workload


def test_trial(
    task: Task, workload: Workload | None, volume: Scheme, record: dict[str, Any]
) -> None:
    if workload is None:
        record.update(proof.prove(volume))
        warm_up.note(volume)
        if task.exposure:
            record.update(exposure.measure(volume))
        return
    if task.warms_up:
        warm_up.once_a_boot(volume, workload)
    if task.kind == "trace":
        record.update(trace.measure(volume, workload))
        return
    floor = trial.Floor(task.min_duration, task.counts_cpu)
    if task.kind == "warmup":
        record.update(trial.grow(volume, workload, task.grow, floor))
    else:
        record.update(trial.measure(volume, workload, floor))
