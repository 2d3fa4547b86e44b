"""Whether KVM works. /dev/kvm may open and still fail to run a guest, so a kernel is booted."""

import json
import subprocess
import tempfile
import time
from pathlib import Path

from cryptbench import commands, paths
from cryptbench.lab import host
from cryptbench.lab.site import Site
from cryptbench.lab.system_packages import qemu

BOOT_SECONDS = 20
# With no root file system this is the last thing a kernel says, long after the hard parts.
BOOTED = b"Unable to mount root fs"


def accessible(site: Site) -> bool:
    return not site.attempt("test", "-r", "/dev/kvm", "-a", "-w", "/dev/kvm").returncode


def known(site: Site) -> bool | None:
    """The answer, if it needs no boot."""
    if not accessible(site):
        return False
    try:
        remembered = json.loads(_answer_file(site).read_text())
    except (OSError, ValueError):
        return None
    return bool(remembered["works"]) if remembered.get("host") == _boot(site) else None


def probe(site: Site, kernel: Path) -> bool:
    """`kernel` lies on the site."""
    answer = _boots(site, kernel)
    _answer_file(site).write_text(json.dumps({"host": _boot(site), "works": answer}))
    return answer


def _answer_file(site: Site) -> Path:
    return (site.folder if site.host else paths.cache()) / "kvm.json"


def _boot(site: Site) -> str:
    """A reboot may have changed the kernel, the firmware settings or the hypervisor below."""
    return f"{host.name(site)} {site.read('/proc/sys/kernel/random/boot_id').strip()}"


def _boots(site: Site, kernel: Path) -> bool:
    arguments: commands.Arguments = [
        *("timeout", "--foreground", "--kill-after=5", str(BOOT_SECONDS), qemu(site)),
        *("-accel", "kvm", "-cpu", "host", "-m", "256", "-nodefaults", "-no-reboot"),
        *("-display", "none", "-serial", "stdio", "-kernel", kernel),
        *("-append", "console=ttyS0 panic=-1"),
    ]
    with tempfile.NamedTemporaryFile() as log:
        command = site.command(arguments)
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            while process.poll() is None:
                # Here timeout passes the signal on. Over SSH it would not, so its time runs out.
                if not site.host and b"KVM internal error" in Path(log.name).read_bytes():
                    break
                time.sleep(0.1)
        finally:
            process.terminate()
            process.wait()
        return BOOTED in Path(log.name).read_bytes()
