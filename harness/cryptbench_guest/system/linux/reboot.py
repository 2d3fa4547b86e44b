"""Lets a trial outlive a restart of its machine.

The trial leaves a memo with the host. Once the machine is back, the host runs the same task
again, and the workload finds the memo in `Workload.memo`.
"""

from __future__ import annotations

import signal
from pathlib import Path
from typing import Any, NoReturn

from cryptbench_guest import shell
from cryptbench_guest.contract import events
from cryptbench_guest.contract.marks import BOOT_ID


def into_loaded_kernel(memo: dict[str, Any]) -> NoReturn:
    events.send(events.Reboot(Path(BOOT_ID).read_text().strip(), memo))
    # Forced, it still ends every process and unmounts, without stopping units one by one.
    shell.run(["systemctl", "kexec", "--force"])
    while True:
        signal.pause()
