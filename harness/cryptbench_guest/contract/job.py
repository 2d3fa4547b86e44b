"""What the host asks of one pytest session."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cryptbench_guest.options import Options
from cryptbench_guest.session.machine import Machine
from cryptbench_guest.session.registry import Registry


@dataclass(frozen=True)
class Task:
    id: str
    kind: str  # measure, warmup, proof or trace
    scheme: str
    scheme_options: Options = field(default_factory=dict)
    workload: str = ""
    workload_options: Options = field(default_factory=dict)
    grow: list[str] = field(default_factory=list)  # the sizes that may grow
    min_duration: float = 0
    counts_cpu: bool = False  # min_duration is CPU time
    warms_up: bool = False  # its scheme and workload first run untimed, if this boot has not yet
    exposure: bool = False  # a proof goes on to measure what the volume shows
    memo: dict[str, Any] | None = None  # what the trial said before it rebooted the machine


@dataclass(frozen=True)
class Job:
    tasks: list[Task]
    machine: Machine = field(default_factory=Machine)
    plugins: list[str] = field(default_factory=list)
    timeout: float = 600

    @classmethod
    def load(cls, file: Path) -> Job:
        fields = json.loads(file.read_text(encoding="utf-8"))
        tasks = [Task(**task) for task in fields.pop("tasks")]
        return cls(tasks, Machine(**fields.pop("machine")), **fields)

    @classmethod
    def by_hand(cls) -> Job:
        """For pytest in a guest shell: each scheme's proof, and each workload at its tiniest."""
        registry = Registry()
        tasks = []
        for scheme in filter(registry.runs_here, registry.schemes):
            if registry.schemes[scheme].conflict(registry.schemes[scheme].defaults()):
                continue
            tasks.append(Task(f"{scheme}-proof", "proof", scheme))
            for name, workload in registry.workloads.items():
                options = {**workload.defaults(), **workload.tiny}
                if registry.runs_here(name) and not (
                    workload.reboots or workload.conflict(options)
                ):
                    tasks.append(
                        Task(f"{scheme}-{name}", "measure", scheme, {}, name, workload.tiny)
                    )
        return cls(tasks)
