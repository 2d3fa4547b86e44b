"""`cryptbench doctor`."""

import shlex

from cryptbench.cli.tables import print_table
from cryptbench.console import out
from cryptbench.errors import CryptbenchError


def doctor() -> None:
    """Show what the host has and lacks, and the command that fixes it."""
    from cryptbench.lab import capacity, host, kvm, passthrough, system_packages, tools
    from cryptbench.lab.site import HERE

    needed = {
        requirement.purpose: requirement.found() for requirement in system_packages.REQUIREMENTS
    }
    for tool in ("packer", "terraform"):
        location = tools.find(tool)
        needed[tool] = location and f"{tools.version(location)}, {location}"
    needed["Packer's QEMU plug-in"] = "installed" if tools.has_packer_plugin() else None
    rows = [["ok" if found else "missing", what, found or ""] for what, found in needed.items()]

    kvm_states = {
        True: "a guest boots under it, so results are in real time",
        False: "it opens, but no guest boots under it, so runs use the counted clock",
        None: "it opens; `cryptbench up` tests whether a guest boots under it",
    }
    no_access = "no access to /dev/kvm, so runs use the counted clock. If it exists: "
    no_access += "sudo usermod -aG kvm $USER, and log in again"
    state = kvm_states[kvm.known(HERE)] if kvm.accessible(HERE) else no_access
    rows.append(["ok" if kvm.known(HERE) else "note", "KVM", state])
    memory, disk = host.available_memory(HERE), host.free_disk(HERE, HERE.home)
    room = f"{capacity.gib(memory)} of free memory, {capacity.gib(disk)} of disk"
    rows.append(["note", "room", f"{len(host.cpus(HERE))} CPUs, {room}"])
    rows += [["note", what, advice] for what, advice in passthrough.advice().items()]
    print_table(["", "what", "found"], rows)

    if wanted := system_packages.missing():
        out.print(
            f"\nSystem packages: {shlex.join(system_packages.install_command(wanted))}",
            soft_wrap=True,
        )
    if not all(needed.values()):
        raise CryptbenchError(
            "Something is missing. `make lab` or `cryptbench up` installs it all."
        )
