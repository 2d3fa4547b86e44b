"""Ends a trial that takes too long, by raising TimedOut wherever it is."""

from __future__ import annotations

import signal
from types import FrameType

from cryptbench_guest.errors import TimedOut


def start(seconds: float) -> None:
    signal.signal(signal.SIGALRM, time_out)
    signal.setitimer(signal.ITIMER_REAL, seconds)


def stop() -> None:
    signal.setitimer(signal.ITIMER_REAL, 0)


def time_out(number: int, frame: FrameType | None) -> None:
    raise TimedOut("it did not end within the experiment's timeout")
