"""Two private libvirt sessions, each behind an SSH server of its own on loopback."""

import contextlib
import os
import signal
import subprocess
import time
from collections import defaultdict
from pathlib import Path

import pytest

from cryptbench.host import facts, ssh, system_packages
from cryptbench.host.site import HERE
from cryptbench.support import commands
from tests.vm.driver import Background, Run

pytestmark = [pytest.mark.vm, pytest.mark.full]
SSHD = system_packages.Requirement("these tests", ("sshd",), "openssh-server", "openssh-server")
MATRIX = "schemes: [plain, luks]\nworkloads: [seq-read: {size: 4MiB}]\nrounds: 6\nexposure: false\n"


class Server:
    def __init__(self, name, folder, port):
        self.name, self.folder, self.port = name, folder / name, port
        self.folder.mkdir()
        settings = {
            "ListenAddress": f"127.0.0.1:{port}",
            "HostKey": folder / "key",
            "AuthorizedKeysFile": folder / "key.pub",
            "PidFile": "none",
            "StrictModes": "no",
            "PasswordAuthentication": "no",
            # The account's start-up files may be slow, and `stop` would kill them half-way.
            "SetEnv": f"HOME={self.folder}",
        }
        self.command = [commands.which("sshd"), "-D", "-f", os.devnull]
        self.command += [f"-o{key}={value}" for key, value in settings.items()]
        self.start()

    def start(self):
        self.process = subprocess.Popen(self.command)
        time.sleep(1)

    def stop(self):
        """With the connections that are open."""
        pending = [self.process.pid]
        for pid in pending:
            with contextlib.suppress(OSError):
                pending += map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())
                os.kill(pid, signal.SIGKILL)
        self.process.wait()


@pytest.fixture(scope="module")
def hosts(lab, tmp_path_factory):
    system_packages.install_missing([SSHD])
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    folder = tmp_path_factory.mktemp("hosts")
    ssh.make_key(folder / "key")
    (folder / "config").write_text(
        f"IdentityFile {folder}/key\nUserKnownHostsFile {folder}/known\n"
        "StrictHostKeyChecking accept-new\n"
    )
    ports = facts.free_ports(HERE, 2, set())
    servers = [Server(name, folder, port) for name, port in zip("ab", ports, strict=True)]
    yield servers
    lab.cryptbench("down")
    for server in servers:
        server.stop()
    assert not [disk for server in servers for disk in server.folder.rglob("scratch.raw")]


def experiment(hosts):
    return MATRIX + "hosts:\n" + "".join(
        f"- {{name: {h.name}, ssh: 127.0.0.1, port: {h.port}, directory: '{h.folder}', "
        f"config: '{h.folder.parent}/config'}}\n"
        for h in hosts
    )  # fmt: skip


def whole_rounds(run):
    """By round, the hosts that measured both of its trials."""
    schemes = defaultdict(set)
    for trial in run.select(kind="measure", status="ok"):
        schemes[trial.round, trial.host].add(trial.scheme)
    return sorted(place for place, found in schemes.items() if len(found) == 2)


def test_the_rounds_are_shared_and_only_ratios_are_pooled(lab, hosts):
    run = lab.run(experiment(hosts))
    rounds, places = zip(*whole_rounds(run), strict=True)
    assert (rounds, set(places)) == ((1, 2, 3, 4, 5, 6), {"a", "b"})
    assert len(run.select(kind="measure")) == 12
    assert run.folder.manifest().hosts.keys() == {"a", "b"}
    rows = {row["host"]: row for row in run.rows(scheme="luks", metric="cpu_per_gib")}
    [pooled] = (row for name, row in rows.items() if name not in ("a", "b"))
    assert (pooled["n"], pooled["value"], pooled["verdict"]) == ("6", "", "slower")
    assert run.output.count("disk.qcow2 to the host") == 2


def test_the_other_host_finishes_the_rounds_of_one_that_drops_out(lab, hosts):
    with Background(lab, experiment(hosts), after=7) as running:
        hosts[1].stop()
        run = Run(running.results, running.finish())
        hosts[1].start()
    assert running.process.returncode == 0, run.output
    assert "b dropped out" in run.output
    assert "Copying" not in run.output
    assert [number for number, _ in whole_rounds(run)] == [1, 2, 3, 4, 5, 6]
    assert {trial.status for trial in run.trials} == {"ok"}
