"""`cryptbench doctor`."""

import shlex

from cryptbench.cli.tables import print_table
from cryptbench.support.console import out
from cryptbench.support.errors import CryptbenchError


def doctor() -> None:
    """Show what the host has and lacks, and the command that fixes it."""
    from cryptbench.host import facts, store, system_packages, tools
    from cryptbench.host.site import HERE
    from cryptbench.testbeds.vm import capacity

    can_bootstrap = system_packages.manager() == "apt"
    packages = [*system_packages.REQUIREMENTS, *system_packages.FOR_BOOTSTRAP * can_bootstrap]
    needed = {requirement.purpose: requirement.found() for requirement in packages}
    for tool in ("packer", "terraform"):
        location = tools.find(tool)
        needed[tool] = location and f"{tools.version(location)}, {location}"
    needed["Packer's QEMU plug-in"] = "installed" if tools.has_packer_plugin() else None
    rows = [["ok" if found else "missing", what, found or ""] for what, found in needed.items()]
    memory, disk = facts.available_memory(HERE), facts.free_disk(HERE, HERE.home)
    room = f"{capacity.gib(memory)} of free memory, {capacity.gib(disk)} of disk"
    rows.append(["note", "room", f"{len(facts.cpus(HERE))} CPUs, {room}"])
    print_table(["", "what", "found"], rows)

    # Not in the table, which would fold a command.
    advice = [f"KVM: {_kvm()}.", f"PCI passthrough: {_pci()}."]
    if layers := store.layers(HERE):
        advice.append(
            f"Scratch disks: they lie on {' and '.join(layers)}, so only CPU cost gets a verdict. "
            "For speeds too, point XDG_STATE_HOME at another disk."
        )
    if not can_bootstrap and system_packages.missing(system_packages.FOR_BOOTSTRAP):
        advice.append("Images: this host cannot build the Debian ones. Import one, or use another.")
    if wanted := system_packages.missing(packages):
        advice.append(f"System packages: `{shlex.join(system_packages.install_command(wanted))}`")
    out.print("", *advice, sep="\n", soft_wrap=True)

    if not all(needed.values()):
        raise CryptbenchError(
            "Something is missing. `make lab` or `cryptbench up` installs it all."
        )
    capacity.require_disk_not_memory(HERE)
    store.require_direct_writes(HERE)


def _kvm() -> str:
    from cryptbench.host import kvm
    from cryptbench.host.site import HERE

    if kvm.known(HERE):
        return "a guest boots under it, so results are in real time"
    if why_not := kvm.why_not(HERE):
        return f"runs use the counted clock, because {why_not}"
    return "it opens, and `make lab` tests whether a guest boots under it"


def _pci() -> str:
    from cryptbench.host import system_daemon

    return system_daemon.obstacle() or (
        "the host is ready. `cryptbench plan` checks an experiment's own drive, "
        "and shows how to grant access to it"
    )
