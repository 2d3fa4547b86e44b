"""Loop devices on files of the test's own. They are the only disks that tests hand to the lab."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from cryptbench.support import commands

needs_loop_devices = pytest.mark.skipif(
    not os.access("/dev/loop-control", os.W_OK), reason="needs the right to create loop devices"
)


def run(*arguments, stdin=None):
    done = subprocess.run(
        arguments, env=commands.environment(), input=stdin, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@contextmanager
def attached(backing, size=None):
    if size:
        with backing.open("wb") as file:
            file.truncate(size)
    device = Path(run("losetup", "--find", "--show", "--partscan", backing))
    try:
        yield device
    finally:
        run("losetup", "--detach", device)
