"""Collects the manifest, and confirms that each machine is the one that was asked for."""

import hashlib
import hmac
import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from cryptbench import __version__
from cryptbench.experiment.plan import Plan
from cryptbench.experiment.variants import Variant
from cryptbench.host import facts
from cryptbench.host.site import Site
from cryptbench.images import box
from cryptbench.results.manifest import MachineRecord, Manifest
from cryptbench.results.records import Level
from cryptbench.run import schedule
from cryptbench.support import paths, private
from cryptbench.support.errors import CryptbenchError
from cryptbench.testbeds.vm.lab import Lab
from cryptbench.testbeds.vm.spec import MachineSpec

_AES_FAMILY = {"aes", "vaes", "pclmulqdq", "vpclmulqdq"}


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def manifest(labs: Sequence[Lab]) -> Manifest:
    """Every host's machines are checked, and the first host's are recorded."""
    lab, experiment = labs[0], labs[0].plan.experiment
    machines, *_ = [{label: _record(each, label) for label in each.specs} for each in labs]
    return Manifest(
        cryptbench=__version__,
        name=experiment.name,
        description=experiment.description,
        created=now(),
        clock=lab.clock,
        seed=experiment.seed,
        design=schedule.design(lab.plan, lab.clock),
        claims=list(lab.plan.claims),
        **hosts(labs),
        machines=machines,
        machine_differences=differences(machines),
        notes=[*lab.plan.notes, *dict.fromkeys(note for each in labs for note in each.warnings)],
    )


def hosts(labs: Sequence[Lab]) -> dict[str, Any]:
    """The manifest's `host` or its `hosts`."""
    if labs[0].plan.experiment.hosts:
        return {"hosts": {facts.name(lab.site): _host_facts(lab.site) for lab in labs}}
    return {"host": _host_facts(labs[0].site)}


def settings(machine: Variant) -> dict[str, Level]:
    return {
        name: private.shown(machine.accepts[name], value)
        for name, value in machine.options.items()
        if value not in (None, "")
    }


def differences(machines: Mapping[str, MachineRecord]) -> dict[str, dict[str, Any]]:
    properties = {
        label: {
            **record.settings,
            "image_digest": record.image_digest,
            **{f"guest.{name}": value for name, value in record.guest.items()},
        }
        for label, record in machines.items()
    }
    found = {}
    for name in dict.fromkeys(name for own in properties.values() for name in own):
        values = {label: own.get(name) for label, own in properties.items()}
        if len({json.dumps(value) for value in values.values()}) > 1:
            found[name] = values
    return found


def mismatch(options: Mapping[str, Any], guest: Mapping[str, Any]) -> str | None:
    if guest["cpus"] != options["vcpus"]:
        return f"it sees {guest['cpus']} CPUs, not {options['vcpus']}"
    in_force = guest.get("kernel_command_line", "").split()
    if missing := set(options["kernel_args"].split()) - set(in_force):
        return f"its kernel command line lacks {' '.join(sorted(missing))}"
    if not options["disk.pci"] and guest["disk"]["sector_size"] != options["disk.sector_size"]:
        return f"its disk has sectors of {guest['disk']['sector_size']} bytes"
    driver = guest.get("crypto_drivers", {}).get("aes", "unknown")
    if not options["aes_ni"] and ("aesni" in driver or _AES_FAMILY & set(guest["cpu_flags"])):
        return f"aes_ni is false, and it still has AES instructions (driver {driver})"
    return None


def _host_facts(site: Site) -> dict[str, Any]:
    """`id` tells whether two runs shared a host. The machine id is its key, so it names none."""
    key = site.read("/etc/machine-id").strip()
    name = site.read("/proc/sys/kernel/hostname").strip()
    digest = hmac.new(key.encode(), f"cryptbench {name}".encode(), "sha256").hexdigest()
    return facts.facts(site) | {"id": digest[:12] if key else None}


def code_digests(plan: Plan) -> dict[str, str]:
    """Of what is copied into a guest at each run."""
    harness = (f for f in paths.GUEST_HARNESS.rglob("*") if "__pycache__" not in f.parts)
    digests = {"harness": _digest(filter(Path.is_file, harness))}
    if plan.input_files:
        digests["inputs"] = _digest(plan.input_files)
    variants = (*plan.schemes, *plan.workloads)
    if any(
        private.is_private(v.accepts[name], v.given[name]) for v in variants for name in v.files
    ):
        # A plain digest would confirm a guess at a key file.
        digests["inputs"] = private.stand_in(digests["inputs"])
    return digests


def _digest(files: Iterable[Path]) -> str:
    """By content alone, since a results folder has its own copies."""
    return hashlib.sha256(" ".join(sorted(map(box.checksum, files))).encode()).hexdigest()[:12]


def _record(lab: Lab, label: str) -> MachineRecord:
    spec: MachineSpec = lab.specs[label]
    options = spec.planned.options
    guest = lab.guest_facts(label) | code_digests(lab.plan)
    problem = mismatch(options, guest)
    if "aes_ni" in spec.planned.varying and options["aes_ni"] and "aes" not in guest["cpu_flags"]:
        problem = "the host's CPU has no AES instructions to compare with"
    if problem:
        raise CryptbenchError(f"The machine {label} is not the one asked for: {problem}.")
    pinned = " ".join(map(str, spec.terraform["pinned_cpus"])) or "none"
    asked = settings(spec.planned) | {"pinned_cpus": pinned}
    return MachineRecord(settings=asked, image_digest=spec.image.digest, guest=guest)
