"""Copies the guest harness into a machine, so that changing it needs no new image."""

import hashlib
import io
import tarfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from cryptbench.experiment.variants import Variant
from cryptbench.host.ssh import SshTarget
from cryptbench.support import paths
from cryptbench_guest.contract.platforms import Platform
from cryptbench_guest.options import Options
from cryptbench_guest.system.linux.reboot import BOOT_ID


@dataclass(frozen=True)
class Layout:
    """Where the harness lies in a guest, and the remote commands that act on it."""

    home: str
    read_digest: str
    unpack: str  # a tar file from standard input, and then the digest
    python: str
    pytest: str  # with the job on standard input
    read_boot_id: str  # once the boot is over


_WINDOWS_HOME = r"C:\ProgramData\cryptbench\harness"
_WINDOWS_PYTHON = f"cd /d {_WINDOWS_HOME} && python -X utf8"
# Windows has no tar before 10. The digest comes last, so a torn copy is made again.
_WINDOWS_UNPACK = (
    "import os,shutil,sys,tarfile;home=sys.argv[1];shutil.rmtree(home,True);"
    "tarfile.open(fileobj=sys.stdin.buffer,mode='r|').extractall(home);sys.stdin.buffer.read();"
    "open(os.path.join(home,'.harness'),'w').write(sys.argv[2])"
)
LAYOUTS: dict[Platform, Layout] = {
    "linux": Layout(
        home="/root",
        read_digest="cat .harness 2>/dev/null; true",
        unpack="rm -rf cryptbench_guest inputs && tar -xmf - && echo {0} >.harness && sync -f .",
        python="python3",
        pytest="cat >/run/job.json && "
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 exec pytest -q --job=/run/job.json",
        read_boot_id=f"systemctl is-system-running --wait >/dev/null; cat {BOOT_ID}",
    ),
    "windows": Layout(
        home=_WINDOWS_HOME.replace("\\", "/"),
        read_digest=rf"type {_WINDOWS_HOME}\.harness 2>nul & exit 0",
        unpack=f'python -c "{_WINDOWS_UNPACK}" {_WINDOWS_HOME} {{0}}',
        python=_WINDOWS_PYTHON,
        pytest=f"{_WINDOWS_PYTHON} -m cryptbench_guest.session.windows.launch",
        read_boot_id=f"{_WINDOWS_PYTHON} -m cryptbench_guest.system.windows.reboot",
    ),
}


def module_command(target: SshTarget, module: str) -> str:
    return f"{LAYOUTS[target.platform].python} -m cryptbench_guest.{module}"


def guest_path(file: Path, platform: Platform) -> str:
    """Where a plug-in or another of the experiment's files lands."""
    return f"{LAYOUTS[platform].home}/{_member(file)}"


def guest_options(variant: Variant, platform: Platform) -> Options:
    files = {name: guest_path(file, platform) for name, file in variant.files.items()}
    return variant.options | files


def install(target: SshTarget, inputs: Iterable[Path] = ()) -> bool:
    """Returns whether the guest had none yet, and so has never been used."""
    files = {
        str(file.relative_to(paths.GUEST_HARNESS.parent)): file
        for file in sorted(paths.GUEST_HARNESS.rglob("*"))
        if file.is_file() and "__pycache__" not in file.parts
    }
    files["pytest.ini"] = files.pop("cryptbench_guest/pytest.ini")
    files |= {_member(file): file for file in sorted(inputs)}

    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name, file in files.items():
            member = tarfile.TarInfo(name)
            content = file.read_bytes()
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    digest = hashlib.sha256(archive.getvalue()).hexdigest()
    layout = LAYOUTS[target.platform]
    if (found := target.run(layout.read_digest).strip()) != digest:
        target.run(layout.unpack.format(digest), stdin=archive.getvalue())
    return not found


def _member(file: Path) -> str:
    return f"inputs/{hashlib.sha256(bytes(file)).hexdigest()[:8]}/{file.name}"
