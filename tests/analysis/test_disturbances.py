"""What a real machine bends gets no verdict, and the reason names it."""

import pytest

from cryptbench.analysis.comparability import why_not_pooled
from cryptbench_guest.contract.record import Timing
from tests.analysis.test_comparability import CPU, LATENCY, SPEED, withheld
from tests.factories import machine, manifest


def timing(**fields):
    return {"timing": Timing(1, 0.5, 0, **{"power": "performance, on mains"} | fields)}


def reasons(ours=(), layers=(), **conditions):
    host = {"cores": 4, "store_layers": list(layers)}
    return withheld(ours, both=timing(), clock="native", host=host, **conditions)


@pytest.mark.parametrize(
    ("ours", "layers", "cause"),
    [
        ({}, ["dm-crypt"], "lies on dm-crypt"),
        ({}, ["memory"], "lies on memory"),
        (timing(throttlings=1), [], "throttled"),
        (timing(power="powersave, on battery"), [], "on battery"),
        (timing(others_cpu_seconds=2.1), [], "other programs took over 50%"),
    ],
)
def test_each_cause_is_named(ours, layers, cause):
    found = reasons(ours, layers)
    assert found.keys() == {SPEED, LATENCY, CPU}
    assert all(cause in reason for reason in found.values())


def test_some_load_only_widens_the_intervals():
    assert reasons(timing(others_cpu_seconds=1.9)) == {}


def test_a_coarse_meter_does_not_judge_work_in_soft_interrupts():
    machines = {"vm": machine(cpu_meter="proc_stat")}
    assert reasons({"settings": {"luks.workqueues": False}}, machines=machines).keys() == {CPU}


def test_an_upgrade_of_a_tool_ends_a_run():
    def run(version):
        guest = machine(tools={"fio": version}, disk={"region": 1})
        return manifest(clock="native", machines={"here": guest})

    assert why_not_pooled(run("3.33"), run("3.33")) is None
    assert why_not_pooled(run("3.33"), run("3.39")) == "fio has changed (3.33 -> 3.39)"
