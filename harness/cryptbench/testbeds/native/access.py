"""Runs commands as root on a target."""

import os
import shlex
import subprocess
import sys
from dataclasses import dataclass

from cryptbench.host.remote import Host
from cryptbench.host.site import Site
from cryptbench.support import commands
from cryptbench.support.errors import CryptbenchError
from cryptbench.testbeds.harness_copy import Layout

HOME = "/var/lib/cryptbench-run"  # it outlives a restart, with the list of what to undo


@dataclass(frozen=True)
class RootSite(Site):
    sudo: bool = False

    @property
    def title(self) -> str:
        return f"the target {self.host.name}" if self.host else "this machine"

    @property
    def python(self) -> str:
        return "python3" if self.host else sys.executable

    @property
    def layout(self) -> Layout:
        python = f"cd {HOME} && exec {shlex.quote(self.python)} -Es"
        plain = "export PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 PYTEST_ADDOPTS= PYTEST_PLUGINS="
        pytest = f"{plain}; cat >{HOME}/job.json && {python} -m pytest -q --job={HOME}/job.json"
        return Layout(HOME, python, pytest)

    def command(self, arguments: commands.Arguments) -> commands.Arguments:
        return super().command(["sudo", "-n", *arguments] if self.sudo else arguments)


def connect(host: Host | None) -> RootSite:
    site = RootSite(host)
    site.require_answer()
    system, user = site.run("sh", "-c", "uname -s; id -u").split()[-2:]
    if system != "Linux":
        raise CryptbenchError(f"A target must run Linux, and {site.title} runs {system}.")
    if site.attempt(site.python, "-V").returncode:
        raise CryptbenchError(f"A run needs python3 on {site.title}. Install that package there.")
    if user == "0":
        return site
    if not host and os.isatty(0) and commands.which("sudo"):
        subprocess.run(
            ["sudo", "-v", "-p", "A run makes and mounts volumes. Password of %p: "], check=False
        )
    site = RootSite(host, sudo=True)
    if site.attempt("true").returncode:
        raise CryptbenchError(
            f"A run makes and mounts volumes, so it needs root on {site.title}. "
            "Be root there, or use an account for which `sudo -n true` works."
        )
    return site
