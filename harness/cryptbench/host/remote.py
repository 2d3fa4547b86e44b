"""A libvirt host that is reached over SSH."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Host:
    name: str
    ssh: str  # a destination, as ssh takes it
    port: int | None = None
    config: str = ""  # an ssh_config file, in place of the user's own
    directory: str = ".local/state/cryptbench"  # below the account's home, unless absolute

    def command(self, *options: str) -> list[str]:
        """ssh with the user's own keys and settings, up to the remote command."""
        return [
            *("ssh", "-T", "-oBatchMode=yes", "-oConnectTimeout=20", "-oLogLevel=ERROR"),
            *("-oServerAliveInterval=15", "-oServerAliveCountMax=4"),
            *(("-F", self.config) if self.config else ()),
            *(("-p", str(self.port)) if self.port else ()),
            *(*options, self.ssh),
        ]
