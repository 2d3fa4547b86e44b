"""Times commands that take turns of a few seconds, so that the host's drift hits them alike."""

import os
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

TURN_SECONDS = 2.0


@dataclass
class Contender:
    process: "subprocess.Popen[bytes]"  # the leader of its process group
    helpers: Sequence[int]  # the ids of processes outside that group that work for it
    seconds: float = 0  # that it was let run

    def send(self, number: signal.Signals) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)
        for helper in self.helpers:
            os.kill(helper, number)


def race(contenders: Sequence[Contender]) -> None:
    """Until all have ended. While one runs, the others are stopped."""
    try:
        for each in contenders:
            each.send(signal.SIGSTOP)
        while left := [each for each in contenders if each.process.returncode is None]:
            for each in left:
                began = time.monotonic()
                each.send(signal.SIGCONT)
                with suppress(subprocess.TimeoutExpired):
                    each.process.wait(TURN_SECONDS)
                each.send(signal.SIGSTOP)
                each.seconds += time.monotonic() - began
    finally:
        for each in contenders:
            each.send(signal.SIGCONT)
