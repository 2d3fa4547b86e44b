"""The host's end of the keeper, the process on a target that makes each change and undoes it."""

import contextlib
import json
import subprocess
import tempfile
import threading
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path

from cryptbench.experiment.plan import Plan
from cryptbench.host.remote import Host
from cryptbench.images import pytest_wheels
from cryptbench.support import commands, paths
from cryptbench.support.errors import CryptbenchError
from cryptbench.testbeds import harness_copy
from cryptbench.testbeds.native import access
from cryptbench.testbeds.native.access import RootSite
from cryptbench_guest.contract import events
from cryptbench_guest.contract.config import REFUSED, Loan, Request

HEARTBEAT = 10  # seconds
PATIENCE = 90  # of a keeper whose connection has fallen silent


class Lending:
    def __init__(self, site: RootSite) -> None:
        self.site = site
        self._keeper: subprocess.Popen[bytes] | None = None
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self._has_ended = threading.Event()
        self._has_lent = False

    @property
    def is_alive(self) -> bool:
        return bool(self._keeper and self._keeper.poll() is None)

    def begin(self, request: Request, plan: Plan) -> Loan:
        files = harness_copy.contents(plan) | dict(_pytest())
        paths.private_folder(_note(self.site.host).parent)
        paths.write_whole(
            _note(self.site.host), json.dumps(self.site.host and asdict(self.site.host))
        )
        # The keeper of a run that was killed a moment ago may still be cleaning up.
        command, message = _launch(self.site, files, request, wait=HEARTBEAT)
        self._keeper = keeper = subprocess.Popen(
            command,
            env=commands.environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
        )
        assert keeper.stdout
        self._send(message)
        threading.Thread(target=self._beat, daemon=True).start()
        for line in keeper.stdout:
            if line.startswith(events.PREFIX.encode()):
                self._has_lent = True
                return Loan(**json.loads(line[len(events.PREFIX) :]))
        keeper.wait()
        self._errors.seek(0)
        said = " ".join(self._errors.read().decode(errors="replace").split())
        raise CryptbenchError(f"The run cannot use {self.site.title}. {said}")

    def end(self) -> None:
        self._has_ended.set()
        if keeper := self._keeper:
            if not self._has_lent:
                keeper.terminate()  # it may have gigabytes left to write
            with contextlib.suppress(subprocess.TimeoutExpired):
                keeper.communicate(timeout=PATIENCE)
            if keeper.returncode not in (0, REFUSED):
                keeper.terminate()
                clean_up(self.site)
            _note(self.site.host).unlink(missing_ok=True)
        self._errors.close()

    def _send(self, data: bytes) -> None:
        assert self._keeper
        assert self._keeper.stdin
        with contextlib.suppress(OSError, ValueError):  # it has ended, or its input is closed
            self._keeper.stdin.write(data)
            self._keeper.stdin.flush()

    def _beat(self) -> None:
        while not self._has_ended.wait(HEARTBEAT) and self._keeper:
            self._send(b"\n")
            if self.site.sudo and not self.site.host:
                commands.attempt(["sudo", "-nv"])  # or it would forget the password in a long run


def clean_up(site: RootSite) -> None:
    """Replays what a keeper has left undone. It waits for one that is still at it."""
    command, message = _launch(site, harness_copy.contents(None), None, wait=PATIENCE + HEARTBEAT)
    if (done := commands.attempt(command, stdin=message)).returncode:
        raise CryptbenchError(
            f"The run's changes to {site.title} may not be undone: {' '.join(done.stderr.split())} "
            "`cryptbench down` tries again, and so does the next run there."
        )


def clean_up_all() -> int:
    """Each target on which a run did not end in order. Returns their number."""
    notes = sorted(_note(None).parent.glob("*.json"))
    for note in notes:
        fields = json.loads(note.read_text())
        try:
            clean_up(access.connect(fields and Host(**fields)))
        except CryptbenchError as error:
            raise CryptbenchError(f"{error}\nIf that machine is gone, delete {note}.") from None
        note.unlink()
    return len(notes)


def _note(host: Host | None) -> Path:
    return paths.state().with_suffix(".targets") / f"{'ssh-' + host.name if host else 'here'}.json"


def _launch(
    site: RootSite, files: Mapping[str, bytes], request: Request | None, wait: float
) -> tuple[commands.Arguments, bytes]:
    packed = harness_copy.archive(files)
    launcher = (paths.GUEST_HARNESS / "session" / "launcher.py").read_text()
    command = site.command(
        [site.python, "-I", "-c", launcher, access.HOME, str(wait), str(len(packed))]
    )
    return command, packed + f"{json.dumps(request and asdict(request))}\n".encode()


def _pytest() -> Iterator[tuple[str, bytes]]:
    for wheel in pytest_wheels.wheels():
        with zipfile.ZipFile(wheel) as members:
            yield from (
                (name, members.read(name)) for name in members.namelist() if name[-1] != "/"
            )
