"""The one way the host runs other programs."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path

from cryptbench.support import paths
from cryptbench.support.errors import CryptbenchError

Arguments = Sequence[str | Path]


def search_path() -> str:
    """PATH, then the sbin folders that Debian hides from users, then the lab's own tools."""
    own = sorted((paths.cache() / "tools").glob("*/bin"))
    return os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin", "/sbin", *map(str, own)])


def which(program: str) -> str | None:
    return shutil.which(program, path=search_path())


def environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    return {
        **os.environ,
        "PATH": search_path(),
        "LC_ALL": "C.UTF-8",
        "CHECKPOINT_DISABLE": "1",
        **(extra or {}),
    }


def attempt(
    arguments: Arguments,
    *,
    env: Mapping[str, str] | None = None,
    stdin: bytes | Path = b"",
    timeout: float | None = None,
) -> subprocess.CompletedProcess[str]:
    """Run a program to its end. One that is missing or too slow gets a shell's exit status."""
    try:
        with stdin.open("rb") if isinstance(stdin, Path) else nullcontext() as file:
            done = subprocess.run(
                arguments,
                env=environment(env),
                stdin=file,
                input=stdin if isinstance(stdin, bytes) else None,
                capture_output=True,
                timeout=timeout,
            )
    except FileNotFoundError:
        advice = "is not installed. `cryptbench doctor` says how to get it."
        return subprocess.CompletedProcess(arguments, 127, "", f"{arguments[0]} {advice}")
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(arguments, 124, "", f"No answer in {timeout} s.")
    stdout, stderr = (data.decode(errors="replace") for data in (done.stdout, done.stderr))
    return subprocess.CompletedProcess(arguments, done.returncode, stdout, stderr)


def run(
    arguments: Arguments,
    *,
    env: Mapping[str, str] | None = None,
    stdin: bytes | Path = b"",
    timeout: float | None = None,
) -> str:
    """A program's output. Its failure becomes an error that shows what it said last."""
    done = attempt(arguments, env=env, stdin=stdin, timeout=timeout)
    if done.returncode:
        command = shlex.join(map(str, arguments))
        raise CryptbenchError(f"`{command}` failed:\n{tail(done.stdout + done.stderr)}")
    return done.stdout


def tail(text: str, lines: int = 20) -> str:
    kept = [line for line in text.splitlines() if line.strip()][-lines:]
    return "\n".join(f"    {line}" for line in kept)
