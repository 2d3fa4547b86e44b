"""The job of a bare `pytest` in a guest shell."""

from __future__ import annotations

from cryptbench_guest import shell
from cryptbench_guest.contract.job import Job, Task
from cryptbench_guest.session.registry import Registry


def job() -> Job:
    """Each scheme's proof and each workload at its tiniest, with the last experiment's plug-ins."""
    plugins = sorted(shell.HOME.glob("plugins/*/*.py"))
    registry = Registry(plugins)
    workloads = {
        name: workload
        for name, workload in registry.workloads.items()
        if registry.runs_here(name)
        and not (workload.reboots or workload.conflict({**workload.defaults(), **workload.tiny}))
    }
    tasks = []
    for name, scheme in registry.schemes.items():
        if registry.runs_here(name) and not scheme.conflict(scheme.defaults()):
            tasks.append(Task(f"{name}-proof", "proof", name))
            tasks += [
                Task(f"{name}-{work}", "measure", name, {}, work, workload.tiny)
                for work, workload in workloads.items()
            ]
    return Job(tasks, plugins=list(map(str, plugins)))
