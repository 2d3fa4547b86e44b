"""One pytest session in a guest, read as a stream of records."""

import itertools
import json
import os
import select
import subprocess
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import IO, Any

from pydantic import ValidationError

from cryptbench.host import serial_log
from cryptbench.host.patience import Patience
from cryptbench.results.records import Outcome, Status
from cryptbench.support import commands
from cryptbench.support.console import warn
from cryptbench.support.errors import CryptbenchError
from cryptbench.testbeds import harness_copy
from cryptbench.testbeds.vm.machine import Machine
from cryptbench_guest.contract import events
from cryptbench_guest.contract.job import Job

# The guest ends a slow trial itself. The host steps in when the guest no longer can.
GRACE_SECONDS = 90
PAUSE_SECONDS = 120


@dataclass(frozen=True)
class Ending:
    task_id: str
    outcome: Outcome
    raw: dict[str, str]
    wall_seconds: float
    needs_restart: bool = False
    wall_stages: dict[str, float] = field(default_factory=dict)


class MachineLost(Exception):
    """The machine or its connection died. `ending` is for the trial that was running, if any."""

    def __init__(self, reason: str, ending: Ending | None) -> None:
        super().__init__(reason)
        self.ending = ending


@dataclass(frozen=True)
class _Reboot:
    """A trial that goes on in the next session, once its machine has restarted."""

    task_id: str
    began: float
    boot_id: str
    memo: dict[str, Any]


class _Stopwatch:
    def __init__(self) -> None:
        self._marks = [(events.HARNESS, time.monotonic())]

    def enter(self, stage: str) -> None:
        self._marks.append((stage, time.monotonic()))

    def totals(self) -> dict[str, float]:
        spent: dict[str, float] = {}
        for (stage, began), (_, ended) in itertools.pairwise(
            [*self._marks, ("", time.monotonic())]
        ):
            spent[stage] = round(spent.get(stage, 0) + ended - began, 3)
        return spent


def run(machine: Machine, job: Job, on_start: Callable[[str], None]) -> Iterator[Ending]:
    """Stops early after an ending that needs a restart."""
    reboot = None
    while reboot := (yield from _session(machine, job, on_start, reboot)):
        if not _comes_back(machine, reboot.boot_id, job.timeout + machine.boot_stall):
            outcome = Outcome(status="timeout", reason="the machine did not return from its reboot")
            evidence = {"serial.txt": machine.serial_log_ending()}
            seconds = time.monotonic() - reboot.began
            yield Ending(reboot.task_id, outcome, evidence, seconds, needs_restart=True)
            return
        position = [task.id for task in job.tasks].index(reboot.task_id)
        interrupted, *rest = job.tasks[position:]
        job = replace(job, tasks=[replace(interrupted, memo=reboot.memo), *rest])


def _session(
    machine: Machine, job: Job, on_start: Callable[[str], None], after: _Reboot | None
) -> Generator[Ending, None, _Reboot | None]:
    said: deque[str] = deque(maxlen=30)
    current, began = (after.task_id, after.began) if after else (None, time.monotonic())
    ended, watch = 0, _Stopwatch()
    with subprocess.Popen(
        machine.ssh.command(harness_copy.LAYOUTS[machine.ssh.platform].pytest),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=commands.environment(),
        bufsize=0,
    ) as process:
        assert process.stdin and process.stdout
        status: Status = "failed"
        reason = "the connection to the machine was lost"
        try:
            with open(process.stdin.fileno(), "w", closefd=False) as stdin:
                json.dump(asdict(job), stdin)
            process.stdin.close()
            for line in _lines(process.stdout, job.timeout + GRACE_SECONDS):
                if not line.startswith(events.PREFIX):
                    said.append(line)
                    continue
                event = json.loads(line.removeprefix(events.PREFIX))
                if event["event"] == "start":
                    watch = _Stopwatch()
                    if event["id"] != current:
                        current, began = event["id"], time.monotonic()
                        on_start(event["id"])
                    continue
                if event["event"] == "stage":
                    watch.enter(str(event["name"]))
                    continue
                if event["event"] == "reboot":
                    return _Reboot(str(current), began, event["boot_id"], event["memo"])
                ending = _ending(event["id"], event["record"], time.monotonic() - began)
                ending.wall_stages.update(watch.totals())
                if after and after.task_id == current and ending.outcome.status != "ok":
                    ending.raw["serial.txt"] = _console(machine)
                current, ended = None, ended + 1
                yield ending
                if ending.needs_restart or ended == len(job.tasks):
                    return None
        except TimeoutError:
            status, reason = "timeout", "the machine stopped answering"
        except BrokenPipeError:
            pass
        finally:
            process.kill()

    if status == "timeout":
        warn(f"{machine.label} has stalled. {machine.serial_log_ending()}")
    if current:
        evidence = {"session.txt": "\n".join(said), "serial.txt": machine.serial_log_ending()}
        outcome = Outcome(status=status, reason=reason)
        raise MachineLost(reason, Ending(current, outcome, evidence, time.monotonic() - began))
    if ended or not said or not machine.ssh.answers():
        raise MachineLost(reason, None)
    output = commands.tail("\n".join(said))
    raise CryptbenchError(f"pytest did not start on {machine.label}:\n{output}")


def _comes_back(machine: Machine, old_boot_id: str, seconds: float) -> bool:
    """The old system may still answer for a moment, so an answer alone is not enough."""
    patience = Patience(machine.progress, seconds)
    ask = harness_copy.LAYOUTS[machine.ssh.platform].read_boot_id
    seen = len(machine.console())
    while machine.state == "running" and not patience.complaint():
        # Attempts made while it is away all arrive later, and sshd bars a client that abandons
        # many. So they are rare until the console shows the new system's server.
        pause_ends = time.monotonic() + PAUSE_SECONDS
        while not serial_log.shows_ssh(machine.console()[seen:]) and time.monotonic() < pause_ends:
            time.sleep(0.2)
        answer = commands.attempt(machine.ssh.command(ask), timeout=60)
        if answer.returncode == 0 and answer.stdout.strip() != old_boot_id:
            return True
        time.sleep(1)
    return False


def _console(machine: Machine) -> str:
    """Long enough to reach back past the boot that brought the machine home."""
    return machine.console()[-100_000:]


def _lines(stream: IO[bytes], patience: float) -> Iterator[str]:
    pending = b""
    while True:
        if not select.select([stream], [], [], patience)[0]:
            raise TimeoutError
        chunk = os.read(stream.fileno(), 1 << 16)
        if not chunk:
            return
        *complete, pending = (pending + chunk).split(b"\n")
        yield from (line.decode(errors="replace") for line in complete)


def _ending(task_id: str, record: dict[str, Any], wall_seconds: float) -> Ending:
    try:
        outcome = Outcome.model_validate(record)
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
        outcome = Outcome(status="failed", reason=f"the trial's record is malformed ({problem})")
    raw = {str(name): str(text) for name, text in record.get("raw", {}).items()}
    return Ending(task_id, outcome, raw, wall_seconds, bool(record.get("needs_restart")))
