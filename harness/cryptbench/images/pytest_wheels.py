"""The one pytest that every guest and target runs."""

import hashlib
import shutil
import sys
import tempfile
from pathlib import Path

from cryptbench.images import recipes
from cryptbench.support import commands, paths

_REQUIREMENTS = recipes.PYTEST / "requirements.txt"


def wheels() -> list[Path]:
    """They are pure Python, so those for the oldest guest serve all."""
    folder = paths.cache() / f"pytest-{hashlib.sha256(_REQUIREMENTS.read_bytes()).hexdigest()[:12]}"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        draft = tempfile.mkdtemp(prefix=".draft-", dir=folder.parent)
        try:
            commands.run(
                [
                    *(sys.executable, "-m", "pip", "download", "--only-binary=:all:", "--no-deps"),
                    *("--platform=any", "--python-version=3.8", "--require-hashes"),
                    *("--requirement", _REQUIREMENTS, "--dest", draft),
                ]
            )
            if not folder.exists():  # another command may have been quicker
                Path(draft).rename(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return sorted(folder.glob("*.whl"))


def copy_to(folder: Path) -> None:
    """With the script that installs them on Linux."""
    folder.mkdir(parents=True, exist_ok=True)
    for file in (*wheels(), recipes.PYTEST / "install-pytest.sh"):
        shutil.copyfile(file, folder / file.name)
