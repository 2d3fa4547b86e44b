"""The benchmark matrix. `pytest -k luks` in a guest shell runs a part of it."""

from __future__ import annotations

from typing import Any

from cryptbench_guest import exposure, proof, trace, trial
from cryptbench_guest.job import Task
from cryptbench_guest.scheme import Scheme
from cryptbench_guest.workload import Workload


def test_trial(
    task: Task, workload: Workload | None, volume: Scheme, record: dict[str, Any]
) -> None:
    if workload is None:
        record.update(proof.prove(volume))
        if task.exposure:
            record.update(exposure.measure(volume))
        return
    if task.kind == "trace":
        record.update(trace.measure(volume, workload))
        return
    if task.grow:
        trial.grow(volume, workload, task.grow, task.min_duration)
    min_duration = task.min_duration if task.kind == "measure" else 0
    record.update(trial.measure(volume, workload, min_duration))
