"""Refuses a run that an evaluation copy of Windows would interrupt."""

from cryptbench.experiment import estimate, platforms
from cryptbench.support.console import warn
from cryptbench.support.errors import CryptbenchError
from cryptbench.testbeds.vm.lab import Lab

_ADVICE = "Build the image afresh, on a host that lets it activate, or use licensed media."


def check(lab: Lab) -> None:
    minutes = estimate.seconds(lab.plan, lab.clock, lab.plan.experiment.rounds.max) // 60 + 1
    for machine in lab.plan.machines:
        if platforms.of(machine) != "windows":
            continue
        licence = lab.guest_facts(machine.label)["licence"]
        left, name = licence["minutes_left"], machine.label
        if not licence["evaluation"]:
            if not licence["activated"]:
                warn(f"{name} is not activated.")
        elif not licence["activated"] or not left:
            raise CryptbenchError(
                f"{name} is an evaluation copy that has expired or is not activated (Windows "
                f"gives the reason {licence['reason']}), so it shuts down every hour. {_ADVICE}"
            )
        elif left < minutes:
            raise CryptbenchError(
                f"The evaluation licence of {name} ends in {left} min, and the run may take "
                f"{minutes} min. {_ADVICE}"
            )
