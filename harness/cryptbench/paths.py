"""Where cryptbench finds its templates, and where it keeps what it makes."""

import hashlib
import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the templates inside the package; a checkout has them at its top.
DATA = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parents[1]
GUEST_HARNESS = _PACKAGE.parent / "cryptbench_guest"


def cache() -> Path:
    """Tools and golden images, shared by all of a user's labs."""
    return platformdirs.user_cache_path("cryptbench")


def lab_id() -> str:
    """Each checkout has a lab of its own, and CRYPTBENCH_LAB names further ones."""
    identity = f"{DATA}\0{os.environ.get('CRYPTBENCH_LAB', '')}\0{_state_root()}"
    return hashlib.sha256(os.fsencode(identity)).hexdigest()[:8]


def state() -> Path:
    return _state_root() / lab_id()


def write_whole(file: Path, text: str, mode: int = 0o666) -> None:
    """A reader finds the old text or the new, even after a crash."""
    draft = file.with_name(f"{file.name}.draft")
    draft.unlink(missing_ok=True)
    draft.touch(mode)
    draft.write_text(text, encoding="utf-8")
    draft.replace(file)


def _state_root() -> Path:
    return platformdirs.user_state_path("cryptbench")
