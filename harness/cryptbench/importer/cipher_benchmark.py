"""The measurements in the table that `cryptsetup benchmark` prints."""

import re
from pathlib import Path

from cryptbench.importer.measurements import Measurement
from cryptbench.results.records import Cell
from cryptbench.support.errors import InputError

NOTE = (
    "`cryptsetup benchmark` tests ciphers in memory, so it says nothing of a disk's speed. "
    "Its lines on key derivation are not read."
)
USUAL_BASELINES = ("aes-xts 512b", "aes-xts", "aes-xts 256b")

_CIPHER = r"[ \t]{0,40}([a-z][\w,()-]{0,60})[ \t]+(\d+b)[ \t]"
_SPEED = r"\s*(?:(\d{1,9}(?:[.,]\d{1,2})?)\s+MiB/s|N/A)"


def is_cipher_benchmark(text: str) -> bool:
    return bool(re.search(f"(?m)^{_CIPHER}{_SPEED}{_SPEED}", text))


def read_cipher_benchmark(path: Path, text: str, machine: str) -> list[Measurement]:
    """Each cipher is a scheme, named with its key size where the table has several."""
    rows = []
    for number, line in enumerate(text.splitlines(), start=1):
        if row := re.fullmatch(f"{_CIPHER}{_SPEED}{_SPEED}", line.rstrip()):
            rows.append((number, row[1], row[2], (row[3], row[4])))
        elif re.match(_CIPHER, line):
            raise InputError(
                f"{path}:{number}: this line lacks two speeds in MiB/s. Copy it whole."
            )
    several_sizes = len({key for _, _, key, _ in rows}) > 1
    return [
        Measurement(
            f"line-{number}",
            Cell(machine, f"{cipher} {key}" if several_sizes else cipher, workload),
            0,
            "throughput",
            float(speed.replace(",", ".")) if speed else None,
            "MiB/s",
            without_value=("skipped", "the kernel lacks this cipher"),
            in_memory=True,
        )
        for number, cipher, key, speeds in rows
        for workload, speed in zip(("encryption", "decryption"), speeds, strict=True)
    ]
