"""One command at a time may change a lab or measure in it."""

import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from cryptbench.support import locks, paths
from cryptbench.support.errors import CryptbenchError


@contextmanager
def exclusive() -> Iterator[None]:
    paths.private_folder(paths.state())  # guests' disks hold keys, and students' work
    holder = paths.state() / "holder"

    def refuse() -> None:
        who = holder.read_text() if holder.exists() else "another command"
        raise CryptbenchError(f"The lab is in use by {who}. Wait for it, or stop it.")

    with locks.held(paths.state().with_suffix(".lock"), refuse):
        holder.write_text(f"`cryptbench {shlex.join(sys.argv[1:])}` (process {os.getpid()})")
        yield
