"""Ends a trial that takes too long. Windows has no alarm signal, so a thread stands in."""

from __future__ import annotations

import signal
import threading

from cryptbench_guest.system.alarm import time_out
from cryptbench_guest.system.windows import processes

_timers: list[threading.Timer] = []


def start(seconds: float) -> None:
    _timers.append(threading.Timer(seconds, _interrupt))
    _timers[-1].daemon = True
    signal.signal(signal.SIGINT, time_out)
    _timers[-1].start()


def renew() -> None:
    """Grant the whole time again. The line keeps the host waiting too."""
    if _timers:
        seconds = _timers[-1].interval
        stop()
        start(seconds)
        print("still at work", flush=True)


def stop() -> None:
    while _timers:
        _timers.pop().cancel()
    signal.signal(signal.SIGINT, signal.default_int_handler)


def _interrupt() -> None:
    signal.raise_signal(signal.SIGINT)
    # The signal does not end a wait for another program. That program's end does.
    processes.kill_descendants()
