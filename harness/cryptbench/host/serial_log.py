"""A guest's serial log, for messages about a boot that did not finish."""

import re
from pathlib import Path

from cryptbench.support import commands

_TERMINAL_CODES = re.compile(r"\x1b(?:\[[0-9;?!]*[A-Za-z]|[\]P].*?(?:\x07|\x1b\\)|.)")


def readable(text: str) -> str:
    return _TERMINAL_CODES.sub("", text)


def ending(log: Path, text: str) -> str:
    shown = commands.tail(readable(text))
    return f"The serial log ({log}) ends:\n{shown}" if shown else f"The serial log {log} is empty."


def progress(text: str) -> int:
    """How many different lines it has. Times and counters are ignored: a stall repeats those."""
    return len({re.sub("[^A-Za-z]", "", line) for line in text.splitlines()})


def shows_emulation_panic(text: str) -> bool:
    """Linux patches its own code at boot, and a second emulated CPU may run the stale code."""
    return "Oops: int3" in text and "end Kernel panic" in text[-500:]


def shows_ssh(text: str) -> bool:
    """Whether a Linux guest has lately started its SSH server."""
    return bool(re.search(r"Started .*ssh|login:", text[-2000:]))
