"""Lends a real machine to a run, and puts it back as it was.

The host's launcher holds the machine's lock for it. It reads a Request, or `null` only to clean
up, and prints the Loan. It gives everything back once its standard input closes or falls silent,
and on a signal.
"""

from __future__ import annotations

import json
import os
import select
import shutil
import signal
import sys
from dataclasses import asdict

from cryptbench_guest import shell
from cryptbench_guest.contract import events
from cryptbench_guest.contract.config import REFUSED, Request
from cryptbench_guest.errors import TrialError
from cryptbench_guest.system import tenancy
from cryptbench_guest.system.linux import borrowing, udev, undo

_ENDINGS = (signal.SIGHUP, signal.SIGTERM)


def keep(request: Request | None) -> int:
    tenancy.is_shared = True
    if not udev.is_running():
        udev.do_without()
    # Ctrl-C reaches this process too. The host then closes the input.
    for number in (signal.SIGINT, *_ENDINGS):
        signal.signal(number, signal.SIG_IGN)
    undo.replay()  # of a run that was killed
    try:
        if request:
            for number in _ENDINGS:
                signal.signal(number, lambda *_: sys.exit("The keeper was told to stop."))
            print(f"{events.PREFIX}{json.dumps(asdict(borrowing.borrow(request)))}", flush=True)
            while select.select([0], [], [], request.patience)[0] and os.read(0, 4096):
                pass
    except (TrialError, OSError) as error:
        print(error, file=sys.stderr)
        return REFUSED
    finally:
        for number in _ENDINGS:
            signal.signal(number, signal.SIG_IGN)
        undo.replay()
        shutil.rmtree(shell.HOME)
    return 0


if __name__ == "__main__":
    fields = json.loads(sys.stdin.buffer.readline())
    try:
        sys.exit(keep(fields and Request(**fields)))
    except (TrialError, OSError) as error:
        sys.exit(str(error))
