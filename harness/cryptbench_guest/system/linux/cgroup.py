"""The cgroup that holds the harness and all that it starts, daemons included."""

from __future__ import annotations

import contextlib
import os
import signal
from pathlib import Path

_ROOT = Path("/sys/fs/cgroup")
_GROUP = _ROOT / "cryptbench"


def enter() -> None:
    _GROUP.mkdir(exist_ok=True)
    (_GROUP / "cgroup.procs").write_text(str(os.getpid()))


def limit_io(rule: str) -> None:
    # Write-back is charged to a cgroup only with both controllers on.
    (_ROOT / "cgroup.subtree_control").write_text("+io +memory")
    (_GROUP / "io.max").write_text(rule)


def others() -> list[int]:
    """Every process that a trial started and that is still running."""
    members = map(int, (_GROUP / "cgroup.procs").read_text().split())
    return [pid for pid in members if pid != os.getpid()]


def has_a_job() -> bool:
    """Whether the host's pytest session is running."""
    with contextlib.suppress(OSError):
        return any(b"--job=" in Path(f"/proc/{pid}/cmdline").read_bytes() for pid in others())
    return False


def kill_others() -> None:
    for pid in others():
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
