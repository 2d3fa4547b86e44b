"""Values that must not be shared, and the stand-ins that take their place in results.

A stand-in is a keyed hash, so a value has the same one in each of a user's runs, and nobody else
can test a guess. The key and the values stay in `paths.private()`.
"""

import hmac
import os
import re
import secrets
from pathlib import Path

from cryptbench.support import locks, paths
from cryptbench_guest.options import Option, Value

STAND_IN = re.compile(r"private-[0-9a-f]{10}")
_PRIVATE_OPTION = re.compile(
    r"(\w+_)?(passphrase|password|secret|token|key)(_?file)?|partition|device|directory|serial|erase"
)


def is_private(option: Option, value: Value | None) -> bool:
    """It goes by the option's name, so that a plug-in is covered without asking."""
    is_given = value not in (None, "", option.default)
    is_free_text = option.kind in ("text", "file")
    return is_given and is_free_text and bool(_PRIVATE_OPTION.fullmatch(option.name))


def shown(option: Option, value: Value) -> Value:
    """An option's value as results may hold it. Of a file, that is the name without its folder."""
    if option.kind == "file":
        return Path(str(value)).name
    return stand_in(str(value)) if is_private(option, value) else value


def stand_in(value: str, kind: str = "private") -> str:
    return f"{kind}-{hmac.new(_key(), os.fsencode(value), 'sha256').hexdigest()[:10]}"


def keep(value: str) -> str:
    """The value's stand-in, which `look_up` knows from now on."""
    name = stand_in(value)
    paths.write_whole(paths.private() / name, os.fsencode(value), 0o600)
    return name


def look_up(name: str) -> str | None:
    file = paths.private() / name
    return os.fsdecode(file.read_bytes()) if file.exists() else None


def _key() -> bytes:
    file = paths.private() / "key"
    if not file.exists():
        paths.private_folder(file.parent)
        with locks.held(f"{file}.lock"):
            if not file.exists():
                paths.write_whole(file, secrets.token_hex(32), 0o600)
    return file.read_bytes()
