"""The ways a trial ends without a usable figure. Each becomes a status with a reason."""

from __future__ import annotations

from cryptbench_guest.contract.record import Status


class TrialError(Exception):
    status: Status = "failed"


class Unsupported(TrialError):
    """This guest or scheme cannot do it."""

    status = "skipped"


class Invalid(TrialError):
    """It ran, and did not measure what it claims to."""

    status = "invalid"


class TooFast(TrialError):
    status = "too-fast"


class TimedOut(TrialError):
    status = "timeout"
