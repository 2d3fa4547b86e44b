"""Describes a lab's machines to Vagrant."""

import json
from pathlib import Path

from cryptbench.host import facts, ssh
from cryptbench.host.site import HERE, ON_HOST
from cryptbench.images import box
from cryptbench.support import own_files, paths
from cryptbench.support.errors import CryptbenchError, InputError
from cryptbench.testbeds.vm import libvirt, machine, terraform
from cryptbench.testbeds.vm.lab import Lab

_TEMPLATES = ("Vagrantfile", "lab.rb")


def describe(lab: Lab, folder: Path) -> None:
    """After this, `vagrant up` works in the folder."""
    running = {each.name: each.port for each in machine.of_vagrant()}
    wanted = {spec.name: spec for spec in lab.specs.values()}
    if running.keys() - wanted.keys():
        raise CryptbenchError("Vagrant has other machines. Run `vagrant destroy` first.")
    for recipe in lab.plan.recipes.values():
        box.require_shareable(recipe)
    _copy_templates(folder)
    home, prefix = machine.vagrant_file().parent, f"cryptbench-{HERE.id}-vagrant"
    connection = {"uri": libvirt.SESSION, "session": str(HERE.session)}
    spare = facts.free_ports(HERE, len(wanted), {each.port for each in machine.existing(HERE)})
    machines = {}
    for name, spec in wanted.items():
        recipe = lab.plan.recipe(spec.planned)
        own = spec.terraform | {
            "ssh_port": running.get(name) or spare.pop(),
            "root_disk": str(home / "pool" / f"{prefix}-{name}.img"),
        }
        variables = {
            "name": f"{prefix}-{name}",
            "directory": str(home / name),
            "public_key": ssh.make_key(machine.key_file()),
            "libvirt": connection,
            "machine": own,
        }
        machines[name] = {
            **{key: own[key] for key in ("clock", "ssh_port", "vcpus", "memory_mib")},
            "label": spec.planned.label,
            "box": str(box.cached(spec.image)),
            "user": recipe.ssh_user,
            "platform": recipe.platform,
            "environment": json.loads(terraform.evaluate("jsonencode(local.script)", variables)),
        }
    described = {
        "prefix": prefix,
        "directory": str(home),
        "libvirt": connection,
        "pool": str(home / "pool"),
        "key": str(machine.key_file()),
        "scripts": str(ON_HOST),
        "session_files": str(HERE.home / "libvirt"),
        "environment": libvirt.Libvirt(HERE).environment,
        "machines": machines,
    }
    home.mkdir(exist_ok=True)
    paths.write_whole(machine.vagrant_file(), json.dumps(described, indent=2))
    own_files.link(folder / "machines.json", machine.vagrant_file())


def _copy_templates(folder: Path) -> None:
    shipped = paths.DATA / "vagrant"
    if folder.resolve() == shipped:
        return
    if any(folder.glob("*")) and not (folder / "machines.json").is_symlink():
        raise InputError(f"{folder} holds other files. Name an empty folder with --output.")
    folder.mkdir(parents=True, exist_ok=True)
    for name in _TEMPLATES:
        own_files.write(folder / name, (shipped / name).read_bytes())
