"""Parses scripts with the real PowerShell, and holds them to version 2.0, which Windows 7 has."""

from collections.abc import Sequence
from pathlib import Path

from cryptbench.host import tools
from cryptbench.support import commands

_CHECKER = Path(__file__).with_name("powershell_2.ps1")
_OFFLINE = {
    "POWERSHELL_TELEMETRY_OPTOUT": "1",
    "POWERSHELL_UPDATECHECK": "Off",
    "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
}


def installed() -> tuple[Path, dict[str, str]]:
    """The program, and the environment that it needs."""
    pwsh = Path(tools.ensure("pwsh"))
    env = dict(_OFFLINE)
    if (runtime := pwsh.parents[1] / "lib" / "dotnet").is_dir():
        env["DOTNET_ROOT"] = str(runtime)
    return pwsh, env


def problems(files: Sequence[Path]) -> list[str]:
    """A function that one of the files defines is known to all of them."""
    # Windows PowerShell reads a file without a byte-order mark in the system's code page.
    found = [f"{file}: it is not ASCII" for file in files if not file.read_bytes().isascii()]
    pwsh, env = installed()
    command: commands.Arguments = [pwsh, "-NoProfile", "-NonInteractive", "-File", _CHECKER, *files]
    return found + commands.run(command, env=env).splitlines()
