"""`cryptbench plan`."""

import json
from collections import Counter
from typing import TYPE_CHECKING, Any

from cryptbench.cli.arguments import AsJson, ExperimentName, Scale, ScaleOption, plan_of
from cryptbench.cli.tables import print_table
from cryptbench.results.clocks import MEANING
from cryptbench.support.console import warn

if TYPE_CHECKING:
    from cryptbench.experiment.plan import Plan


def plan(
    experiment: ExperimentName = "quick",
    as_json: AsJson = False,
    scale: ScaleOption = Scale.REDUCED,
) -> None:
    """Check an experiment and show what it would run. It starts no VM."""
    facts = _facts(plan_of(experiment, scale))
    for warning in facts["warnings"]:
        warn(warning)
    if as_json:
        print(json.dumps(facts, indent=2))
    else:
        _print(facts)


def _facts(planned: "Plan") -> dict[str, Any]:
    from cryptbench.experiment import estimate, machines
    from cryptbench.host import kvm
    from cryptbench.host.site import HERE
    from cryptbench.testbeds.vm import capacity, labs, passthrough

    planned, hosts = labs.without_unbuilt(planned), planned.experiment.hosts
    absent_disks = dict.fromkeys(map(str, passthrough.check_early(planned.machines)))
    asked, kvm_works = planned.experiment.clock, None if hosts else kvm.known(HERE)
    why_not = kvm.why_not(HERE) if kvm_works is False else ""
    choice = machines.choose_clock(asked, planned.machines, kvm_works is not False, why_not)
    untried = kvm_works is None and choice.clock == "kvm"
    planned = planned.without(lambda machine: machines.beyond(choice.clock, machine))
    capacity.check_builds(planned)
    if not hosts and choice.clock != "counted":
        capacity.require_cores(planned.machines, HERE)
    # Other hosts are asked nothing before `up`.
    room = len(planned.machines) if hosts else capacity.check(planned, labs.here(planned))
    resident = min(room, len(planned.machines))
    cautions = [] if hosts else capacity.warnings(planned.machines, HERE)
    rounds = planned.experiment.rounds
    return {
        "name": planned.experiment.name,
        "clock": choice.clock,
        "clock_reason": "`up` tests whether KVM works" if untried else choice.reason,
        "compared": planned.compared,
        "hosts": [host.name for host in hosts],
        "machines": [machine.label for machine in planned.machines],
        "schemes": [scheme.label for scheme in planned.schemes],
        "workloads": [workload.label for workload in planned.workloads],
        "cells": [
            dict(zip(("machine", "scheme", "workload"), cell.labels, strict=True))
            | {"baseline": cell.baseline, "skip": cell.skip}
            for cell in planned.cells
        ],
        "rounds": {"min": rounds.min, "max": rounds.max},
        "disk_bytes": capacity.disk_needed(planned),
        "memory_bytes": max(map(capacity.memory_needed, planned.machines)) * resident,
        "estimated_seconds": {
            "min": estimate.seconds(planned, choice.clock, rounds.min),
            "max": estimate.seconds(planned, choice.clock, rounds.max),
        },
        "warnings": [*planned.notes, *cautions, *absent_disks],
    }


def _print(facts: dict[str, Any]) -> None:
    from cryptbench.testbeds.vm.capacity import gib

    def span(ends: dict[str, int], unit: int = 1) -> str:
        return " to ".join(dict.fromkeys(str(max(1, round(end / unit))) for end in ends.values()))

    skips = Counter((c["scheme"], c["skip"]) for c in facts["cells"] if c["skip"])
    axes = ("hosts", "machines", "schemes", "workloads")
    rows = [
        *([axis, "\n".join(facts[axis])] for axis in axes if facts[axis]),
        ["compared", facts["compared"]],
        ["cells", f"{len(facts['cells'])}, of which {skips.total()} are skipped"],
        *(["skip", f"{scheme} ({count}): {reason}"] for (scheme, reason), count in skips.items()),
        ["rounds", span(facts["rounds"])],
        ["clock", f"{facts['clock']}: {facts['clock_reason']}. {MEANING[facts['clock']]}"],
        ["needs", f"{gib(facts['memory_bytes'])} of memory, {gib(facts['disk_bytes'])} of disk"],
        ["time", f"roughly {span(facts['estimated_seconds'], 60)} min, once the lab is up"],
    ]
    print_table(["experiment", facts["name"]], rows)
