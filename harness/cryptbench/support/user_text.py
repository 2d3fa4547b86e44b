"""The bytes of a user's file, and their text."""

from pathlib import Path

import chardet

from cryptbench.support.errors import InputError

# Among all the encodings there are, a short file would fit too many.
ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252"),
)


def read_bytes(path: Path, largest: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(largest + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > largest:
        limit = f"{largest >> 20} MiB" if largest >> 20 else f"{largest >> 10} KiB"
        raise InputError(f"{path} is larger than the limit of {limit}. Is it the right file?")
    return data


def decode(data: bytes, path: Path) -> str:
    found = chardet.detect(data, include_encodings=ENCODINGS, max_bytes=len(data) + 1)
    refusal = InputError(f"{path} is not text in a known encoding. Save it as UTF-8.")
    if not found["encoding"]:
        raise refusal
    try:
        return data.decode(found["encoding"])
    except UnicodeDecodeError:
        raise refusal from None
