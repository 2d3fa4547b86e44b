"""The course's JSON files, which travel by mail and through course platforms."""

import json
from pathlib import Path
from typing import TypeVar

from cryptbench import paths
from cryptbench.errors import InputError
from cryptbench.results.records import Record

FORMAT_VERSION = 1
_LARGEST = 2**22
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


def write(file: Path, record: Record, *, private: bool = False) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    paths.write_whole(file, record.model_dump_json(indent=2) + "\n", 0o600 if private else 0o666)
