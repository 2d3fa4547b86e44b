"""What each platform's time limit raises, wherever the trial is."""

from __future__ import annotations

from types import FrameType

from cryptbench_guest.errors import TimedOut


def time_out(number: int, frame: FrameType | None) -> None:
    raise TimedOut("it did not end within the experiment's timeout")
