"""Hosts other than this one, with stand-ins for their programs."""

import platform
import subprocess
from pathlib import Path

import pytest

from cryptbench.host import system_packages, tools
from cryptbench.host.system_packages import FOR_BOOTSTRAP, QEMU, REQUIREMENTS, Requirement
from cryptbench.images import bootstrap
from cryptbench.support import commands, paths
from cryptbench.support.errors import CryptbenchError

RELEASES = {
    "debian": {"ID": "debian"},
    "ubuntu": {"ID": "ubuntu", "ID_LIKE": "debian"},
    "mint": {"ID": "linuxmint", "ID_LIKE": "ubuntu debian"},
    "fedora": {"ID": "fedora"},
    "alma": {"ID": "almalinux", "ID_LIKE": "rhel centos fedora"},
    "arch": {"ID": "arch"},
}


@pytest.fixture
def system(monkeypatch):
    return lambda name: monkeypatch.setattr(platform, "freedesktop_os_release", RELEASES[name].copy)


@pytest.mark.parametrize(
    ("name", "manager", "package"),
    [(name, "apt-get", "qemu-system-x86") for name in ("debian", "ubuntu", "mint")]
    + [(name, "dnf", "qemu-kvm") for name in ("fedora", "alma")],
)
def test_an_ordinary_user_installs_through_sudo(system, monkeypatch, name, manager, package):
    system(name)
    monkeypatch.setattr("os.geteuid", lambda: 1000)
    command = system_packages.install_command([QEMU])
    assert (command[0], manager in command, command[-1]) == ("sudo", True, package)


def test_a_host_without_apt_or_dnf_is_told_what_to_install(system):
    system("arch")
    with pytest.raises(CryptbenchError, match="Install these yourself: qemu-system-x86_64"):
        system_packages.install_command([QEMU])


def test_a_dnf_host_gets_all_but_the_bootstrap(system, stand_in, tmp_path, monkeypatch):
    system("alma")
    done = tmp_path / "installed"
    stand_in("sudo", 'exec "$@"')
    stand_in("apt-get", "exit 100")
    stand_in("dnf", f'case "$*" in *mmdebstrap*|*fakeroot*) exit 1;; esac; echo "$*" >{done}')
    monkeypatch.setattr(
        Requirement, "found", lambda self: self in REQUIREMENTS and done.exists() and "yes"
    )
    system_packages.install_missing()
    assert {"qemu-kvm", "swtpm", "edk2-ovmf"} <= set(done.read_text().split())
    with pytest.raises(CryptbenchError, match=r"takes mmdebstrap.*image import"):
        bootstrap.install_tools()


@pytest.mark.parametrize(
    ("manager", "script", "advice"),
    [
        ("apt-cache", '[ "$2" = python3.11-venv ] && echo Package:', "install python3.11-venv`"),
        ("dnf", "", "dnf install python3.12`"),
    ],
)
def test_an_old_python_gets_one_that_the_host_has(stand_in, tmp_path, manager, script, advice):
    for program in ("python3", "python3.11", "python3.12", "python3.13", "apt-cache"):
        stand_in(program, "exit 1")
    stand_in(manager, script)
    make = ["sh", paths.DATA / "scripts/make-venv.sh", "python3", "."]
    done = subprocess.run(make, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, advice in done.stderr) == (1, True)

    stand_in("python3.12", 'echo "python3.12 $*" >>calls')
    subprocess.run(make, cwd=tmp_path, capture_output=True)
    assert "python3.12 -m venv" in (tmp_path / "calls").read_text()


@pytest.mark.parametrize("has_namespaces", [True, False])
def test_the_bootstrap_stays_out_of_tmp_and_of_the_home(stand_in, monkeypatch, has_namespaces):
    monkeypatch.setattr(bootstrap, "install_tools", str)
    monkeypatch.setattr(bootstrap, "_has_user_namespaces", lambda: has_namespaces)
    monkeypatch.setattr("os.geteuid", lambda: 1000)
    stand_in("sudo", 'exec env -u TMPDIR -u KEYRINGS "$@"')
    stand_in("mmdebstrap", 'echo "$TMPDIR"; stat -c %a "$TMPDIR"')
    script = paths.DATA / "images/bootstrap/bootstrap.sh"
    with bootstrap.surrounded(["bash", script, "trixie", "amd64", "fio"]) as command:
        folder, mode = commands.run(command).split()
    assert (Path(folder).parent, mode, Path(folder).exists()) == (Path("/var/tmp"), "755", False)


@pytest.mark.tools
@pytest.mark.parametrize("suite", ["bookworm", "trixie"])
def test_the_shipped_keys_alone_verify_debian(stand_in, tmp_path, monkeypatch, suite):
    """As on Ubuntu, whose apt trusts no key of Debian's, and which may lack gpg."""
    stand_in("gpg", "exit 127")
    monkeypatch.setattr(bootstrap, "HOST_KEYS", tmp_path / "absent")
    script = f'mmdebstrap --keyring="$KEYRINGS" --dry-run --variant=extract {suite} /dev/null'

    def status():
        with bootstrap.surrounded(["sh", "-c", script]) as command:
            return commands.attempt(command).returncode

    assert status() == 0
    monkeypatch.setattr(bootstrap, "SHIPPED_KEYS", tmp_path / "absent")
    assert status() != 0


class TestVagrant:
    @pytest.fixture(autouse=True)
    def apt(self, system, stand_in, tmp_path, monkeypatch):
        """It knows only the storage driver."""
        system("ubuntu")
        self.driver = tmp_path / "storage.so"
        stand_in("sudo", 'exec "$@"')
        stand_in("apt-get", f'case "$*" in *driver-storage) touch {self.driver};; esac')
        monkeypatch.setattr(Requirement, "found", self.found)

    @property
    def found(self):
        there = {
            "Vagrant": lambda: (self.driver.parent / "bin/vagrant").exists(),
            "libvirt's storage pools": self.driver.exists,
        }
        return lambda requirement: there.get(requirement.purpose, lambda: True)()

    def test_without_a_package_it_names_hashicorps(self):
        with pytest.raises(CryptbenchError, match=r"HashiCorp's.*plugin install vagrant-libvirt"):
            tools.install_vagrant()

    def test_without_the_provider_it_names_the_command(self, stand_in):
        stand_in("vagrant", "echo No plugins installed.")
        with pytest.raises(CryptbenchError, match=r"no provider.*plugin install vagrant-libvirt"):
            tools.install_vagrant()

    def test_the_storage_driver_is_installed(self, stand_in):
        stand_in("vagrant", "echo 'vagrant-libvirt (0.12.2, system)'")
        tools.install_vagrant()
        assert self.driver.exists()


@pytest.mark.tools
@pytest.mark.full
def test_debian_13_has_every_package_that_the_lab_asks_for():
    wanted = [*REQUIREMENTS, *FOR_BOOTSTRAP, *system_packages.FOR_PCI]
    wanted += [system_packages.VAGRANT, system_packages.STORAGE_DRIVER]
    names = ",".join(name for each in wanted for name in each.apt.split())
    script = f'mmdebstrap --keyring="$KEYRINGS" --dry-run --include={names} trixie /dev/null'
    with bootstrap.surrounded(["sh", "-c", script]) as command:
        commands.run(command)
