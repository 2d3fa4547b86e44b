"""Ends a trial that takes too long, by raising TimedOut wherever it is."""

from __future__ import annotations

import signal

from cryptbench_guest.system.alarm import time_out


def start(seconds: float) -> None:
    signal.signal(signal.SIGALRM, time_out)
    signal.setitimer(signal.ITIMER_REAL, seconds)


def stop() -> None:
    signal.setitimer(signal.ITIMER_REAL, 0)
