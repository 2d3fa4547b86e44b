"""Whether new trials may join those of an interrupted run. Each check gives a reason, or None."""

from collections.abc import Sequence

from cryptbench.analysis.comparability import why_not_pooled
from cryptbench.experiment.plan import Plan
from cryptbench.results.manifest import Manifest
from cryptbench.run import conditions
from cryptbench.testbeds.vm.lab import Lab

_CODE = {"harness": "the guest harness", "inputs": "a plug-in or input file"}
# The lab chooses the first, and the second only permits the run.
_FREE_SETTINGS = {"pinned_cpus", "disk.erase"}


def before_building(then: Manifest, plan: Plan) -> str | None:
    digests = conditions.code_digests(plan)
    for record in then.machines.values():
        if "harness" not in record.guest:
            return "the guest harness and its CPU meter have changed since an older cryptbench ran"
        for key, what in _CODE.items():
            if record.guest.get(key) != digests.get(key):
                return f"{what} has changed"
    for machine in plan.machines:
        if machine.label not in then.machines:
            return f"the machine {machine.label} is new"
        old, new = then.machines[machine.label].settings, conditions.settings(machine)
        for name in sorted((old.keys() | new.keys()) - _FREE_SETTINGS):
            if old.get(name) != new.get(name):
                return f"the machine's {name} has changed ({old.get(name)} -> {new.get(name)})"
    return None


def before_booting(then: Manifest, labs: Sequence[Lab]) -> str | None:
    """So that no host disk is conditioned, and nobody waits, for a run that is refused."""
    machines = {
        label: then.machines[label].model_copy(update={"image_digest": spec.image.digest})
        for label, spec in labs[0].specs.items()
    }
    known = {"clock": labs[0].clock, "machines": machines, **conditions.hosts(labs)}
    return why_not_pooled(then, then.model_copy(update=known))


def after_booting(then: Manifest, labs: Sequence[Lab]) -> str | None:
    """This also confirms again that each machine is the one that was asked for."""
    return why_not_pooled(then, conditions.manifest(labs))
