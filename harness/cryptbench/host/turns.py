"""Lets the labs on one host take turns, whatever their checkout or account.

A turn is flock(1) on the host's own directory of CPUs. So it needs no file, works over SSH, and
ends when its holder dies.
"""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from cryptbench.host.site import Site
from cryptbench.support import commands
from cryptbench.support.console import say
from cryptbench.support.errors import CryptbenchError

LOCKED = "/sys/devices/system/cpu"
_HOLD = "echo held; read line"
_BUSY = 75


@contextmanager
def take(site: Site, doing: str, *, alone: bool = False) -> Iterator[None]:
    """Real time is measured `alone`. Counted trials, boots and builds share the host."""
    title = f"cryptbench, {doing} (process {os.getpid()})"
    mode = "--exclusive" if alone else "--shared"
    for waiting in (["--nonblock", f"--conflict-exit-code={_BUSY}"], []):
        with subprocess.Popen(
            site.command(["flock", mode, *waiting, LOCKED, "sh", "-c", _HOLD, title]),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=commands.environment(),
            text=True,
        ) as holder:
            if (said := _until_held(holder)) is None:
                yield
                return
        if holder.returncode != _BUSY:
            site.require_answer()
            raise CryptbenchError(f"flock failed on {site.title}:\n{commands.tail(said)}")
        say(f"Waiting for a turn on {site.title}, which is in use by {_holders(site)}")


def _until_held(holder: "subprocess.Popen[str]") -> str | None:
    """None once it has the lock, or all that it said before it ended."""
    said = ""
    try:
        for line in holder.stdout or ():
            if line == "held\n":
                return None
            said += line
    except KeyboardInterrupt:
        holder.kill()
        raise
    return said


def _holders(site: Site) -> str:
    lines = site.attempt("ps", "-C", "sh", "-o", "args=").stdout.splitlines()
    titles = (line.partition(_HOLD)[2].strip() for line in lines)
    return " and ".join(filter(None, titles)) or "another lab"
