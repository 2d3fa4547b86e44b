"""What users wrote after the docs of release 0.1. The files in 0.1/ are never edited."""

import importlib
import json
from dataclasses import replace
from pathlib import Path

import pytest

from cryptbench.experiment import load, plan
from cryptbench.run import schedule

RELEASE = Path(__file__).with_name("0.1")
PLANS = json.loads((RELEASE / "plans.json").read_text())
DOCUMENTED = {
    "errors": "Unsupported",
    "shell": "run",
    "data": "fill",
    "probes.crypto": "dm_crypt_settings",
    "options": "choice flag count size duration text file",
    "trees": "layout space write read total",
    "scheme": "Scheme",
    "block": "BlockScheme",
    "stacked": "StackedScheme",
    "meter": "Meter",
    "workload": "throughput rate elapsed latencies Result Workload",
}


@pytest.mark.parametrize("name", PLANS)
def test_its_experiments_have_the_same_cells_and_trials_in_the_same_order(name):
    planned = plan.make(replace(load.load(RELEASE / "experiments" / name), seed=1))
    cells = [
        [*c.labels, c.baseline and " / ".join(c.baseline), bool(c.skip)] for c in planned.cells
    ]
    slots = schedule.proofs(planned) + schedule.round_of(planned, 1) + schedule.traces(planned)
    assert {"cells": cells, "trials": [slot.id for slot in slots]} == PLANS[name]


@pytest.mark.parametrize("module", DOCUMENTED)
def test_each_documented_module_is_the_home_of_its_names(module):
    found = importlib.import_module(f"cryptbench_guest.{module}")
    homes = {getattr(found, name).__module__ for name in DOCUMENTED[module].split()}
    assert homes == {found.__name__}


def test_a_plug_in_that_uses_every_documented_name_plans():
    planned = plan.make(load.load(RELEASE / "every-name.yaml"))
    assert len(planned.runnable) == 6


@pytest.mark.parametrize(("filesystem", "mib"), [("ext4", 64), ("btrfs", 128), ("xfs", 320)])
@pytest.mark.parametrize(
    ("backing", "more"), [("device", 0), ("lvm", 8), ("sparse-file", 32), ("preallocated-file", 32)]
)
def test_its_smallest_volumes_still_plan(planned, filesystem, mib, backing, more):
    luks = f"{{filesystem: {filesystem}, backing: {backing}, volume_size: {mib + more}MiB}}"
    assert planned(f"schemes: [luks: {luks}]").runnable
