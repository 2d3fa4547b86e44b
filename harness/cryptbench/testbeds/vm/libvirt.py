"""The lab's own libvirt session, which shares nothing with the user's or the system's."""

from dataclasses import dataclass
from pathlib import Path

from cryptbench.host.site import Site

SESSION = "qemu:///session"
SYSTEM = "qemu:///system"  # only it can hand a PCI device to a guest


@dataclass(frozen=True)
class Libvirt:
    site: Site
    uri: str = SESSION

    @property
    def environment(self) -> dict[str, str]:
        return {"LIBVIRT_URI": self.uri, "LIBVIRT_SESSION": str(self.site.session)}

    def script(self, name: str, *arguments: str | Path, **variables: str) -> str:
        return self.site.script(name, *arguments, env=self.environment | variables)

    def prepare(self) -> None:
        """Also after a reboot of the host, which empties /tmp."""
        lasting = self.site.home if self.site.host else self.site.folder
        self.script("session.sh", "prepare", lasting / "libvirt")

    def remove(self) -> None:
        self.script("session.sh", "remove")

    def virsh(self, *arguments: str) -> str:
        return self.script("virsh.sh", *arguments)

    def states(self) -> dict[str, str]:
        """Each domain's state, such as "running", "paused" or "shut off"."""
        rows = (line.split(maxsplit=2) for line in self.virsh("list", "--all").splitlines())
        return {row[1]: row[2].strip() for row in rows if len(row) == 3}
