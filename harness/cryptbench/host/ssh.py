"""SSH to a lab machine: loopback only, with the lab's own key and none of the user's settings."""

import os
from dataclasses import dataclass
from pathlib import Path

from cryptbench.support import commands
from cryptbench_guest.contract.platforms import Platform


def make_key(path: Path) -> str:
    """Create the key unless it exists, and return its public half."""
    public = path.with_name(f"{path.name}.pub")
    if not (path.exists() and public.exists()):
        path.unlink(missing_ok=True)
        commands.run(
            ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "cryptbench", "-f", path]
        )
    return public.read_text().strip()


@dataclass(frozen=True)
class SshTarget:
    port: int
    key: Path
    known_hosts: Path
    user: str = "root"
    platform: Platform = "linux"  # on Windows, cmd.exe reads the remote command
    alias: str = ""  # its name in `known_hosts`, where the port is not enough
    via: str = ""  # a command that connects to the port, which is on another host's loopback

    def command(self, *remote: str, terminal: bool = False) -> list[str]:
        options = {
            "IdentityFile": _quoted(self.key),
            "IdentitiesOnly": "yes",
            "IdentityAgent": "none",
            "UserKnownHostsFile": _quoted(self.known_hosts),
            "StrictHostKeyChecking": "accept-new",
            "BatchMode": "yes",
            "ConnectTimeout": "20",
            "ServerAliveInterval": "30",
            "ServerAliveCountMax": "6",
            "LogLevel": "ERROR",
            # The post-quantum default costs an emulated guest much more.
            "KexAlgorithms": "curve25519-sha256",
        }
        if self.via:
            options |= {"HostKeyAlias": self.alias, "ProxyCommand": self.via.replace("%", "%%")}
        return [
            *("ssh", "-F", os.devnull, "-t" if terminal else "-T", "-p", str(self.port)),
            *(f"-o{name}={value}" for name, value in options.items()),
            *(f"{self.user}@127.0.0.1", *remote),
        ]

    def run(self, remote: str, *, stdin: bytes = b"", timeout: float = 300) -> str:
        return commands.run(self.command(remote), stdin=stdin, timeout=timeout)

    def answers(self, timeout: float = 20) -> bool:
        return commands.attempt(self.command("exit 0"), timeout=timeout).returncode == 0


def _quoted(path: Path) -> str:
    escaped = str(path).replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return f'"{escaped}"'
