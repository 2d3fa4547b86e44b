"""The course's JSON files, which travel by mail and through course platforms."""

import json
from pathlib import Path
from typing import TypeVar

from cryptbench import own_files
from cryptbench.errors import InputError
from cryptbench.results.records import Record

FORMAT_VERSION = 1
PRIVATE = 0o600
_LARGEST = 2**24
R = TypeVar("R", bound=Record)


def read(file: Path, model: type[R], what: str) -> R:
    try:
        with file.open("rb") as opened:
            fields = json.loads(opened.read(_LARGEST))
        version = fields.get("format") if isinstance(fields, dict) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise InputError(f"{file} comes from a newer cryptbench. Upgrade cryptbench.")
        return model.model_validate(fields)
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None
    except (ValueError, RecursionError):
        raise InputError(f"{file} is damaged, or is not {what}.") from None


def encoded(record: Record) -> bytes:
    content = f"{record.model_dump_json(indent=2)}\n".encode()
    if len(content) > _LARGEST:
        raise InputError(
            f"A course file may hold {_LARGEST >> 20} MiB, and this one would not fit."
        )
    return content


def write(file: Path, content: Record | bytes) -> None:
    """Among the user's files. All that the course writes is for one person's eyes."""
    for folder in reversed(file.parents):
        folder.mkdir(0o700, exist_ok=True)
    own_files.write(file, encoded(content) if isinstance(content, Record) else content, PRIVATE)
