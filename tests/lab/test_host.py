"""Other people's CPUs and disks, made up."""

from fnmatch import fnmatch

import pytest

from cryptbench.host import facts, store
from cryptbench.host.site import HERE
from cryptbench.support.errors import CryptbenchError, InputError
from cryptbench.testbeds.vm import capacity, labs

CPU = "/sys/devices/system/cpu"


@pytest.fixture
def computer(monkeypatch):
    def computer(allowed, online, cores, performance=""):
        files = {
            "/proc/self/status": f"Cpus_allowed_list:\t{allowed}\n",
            f"{CPU}/online": f"{online}\n",
            "/sys/devices/cpu_core/cpus": performance,
        }
        monkeypatch.setattr(type(HERE), "read", lambda self, file: files[file])
        monkeypatch.setattr(facts, "_of_each_cpu", lambda *_: cores)

    return computer


def test_offline_cpus_are_not_pinned_to(computer):
    computer("0-7", "0-3", ["0", "1", "2", "3"])
    assert (facts.cpus(HERE), facts.core_kind(HERE)) == ([3, 2, 1, 0], None)


HYBRID = [f"{cpu}-{cpu + 1}" for cpu in range(0, 12, 2)] + list(map(str, range(12, 20)))


def test_a_hybrid_cpu_is_measured_on_its_performance_cores(computer, planned):
    computer("0-19", "0-19", HYBRID, "0-11\n")
    assert facts.cpus(HERE) == [10, 8, 6, 4, 2, 0, 11, 9, 7, 5, 3, 1]
    assert facts.core_kind(HERE) == "performance"
    capacity.require_cores(planned("machine: {vcpus: 12}").machines, HERE)
    with pytest.raises(InputError, match=r"13 vCPUs.* offer 12 CPUs"):
        capacity.require_cores(planned("machine: {vcpus: 13}").machines, HERE)


def test_a_lab_confined_to_efficiency_cores_says_so(computer):
    computer("12-13", "0-19", HYBRID, "0-11\n")
    assert (facts.cpus(HERE), facts.core_kind(HERE)) == ([13, 12], "efficiency")


@pytest.mark.parametrize(
    ("mount", "below", "attributes", "layers"),
    [
        ("ext4 /dev/sda1", "part disk", "--------------e-------", []),
        ("ext4 /dev/mapper/vg-root", "lvm crypt part disk", "------e-", ["dm-crypt"]),
        ("ext4 /dev/sda1", "part disk", "-----E-e-", ["fscrypt"]),
        ("btrfs /dev/sda1", "part disk", "-------C-", []),
        ("btrfs /dev/dm-0", "crypt disk", "---------", ["dm-crypt", "Btrfs copy-on-write"]),
        ("zfs tank/home", "", "", ["ZFS"]),
        ("fuse.gocryptfs /cipher", "", "", ["FUSE"]),
    ],
)
def test_what_lies_under_the_scratch_file(stand_in, mount, below, attributes, layers):
    stand_in("qemu-img", "")
    stand_in("findmnt", f"echo {mount}")
    stand_in("lsblk", f"printf '%s\\n' {below}")
    stand_in("lsattr", f'printf "%s %s" "{attributes}" "$1"')
    assert store.layers(HERE) == layers


def test_a_home_without_direct_io_is_refused_and_left_clean(stand_in, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    stand_in("qemu-img", "")
    stand_in("findmnt", "echo ecryptfs /home/.ecryptfs")
    stand_in("qemu-io", "echo 'filesystem does not support O_DIRECT' >&2; exit 1")
    with pytest.raises(CryptbenchError) as refusal:
        store.require_direct_writes(HERE)
    assert fnmatch(str(refusal.value), "*its ecryptfs failed*O_DIRECT*XDG_STATE_HOME*")
    assert [file.name for file in tmp_path.iterdir()] == ["bin"]


def test_a_qemu_without_nvme_loses_only_that_bus(stand_in, planned):
    plan = planned("machine: {disk: {bus: [virtio, nvme]}}")
    stand_in("qemu-system-x86_64", """echo 'name "nvme", bus PCI'""")
    assert labs._without_missing_buses(plan, HERE) == plan
    stand_in("qemu-system-x86_64", """echo 'name "ich9-ahci", bus PCI'""")
    left = labs._without_missing_buses(plan, HERE)
    assert [machine.options["disk.bus"] for machine in left.machines] == ["virtio"]
    assert {cell.skip for cell in left.cells} == {
        None,
        "the QEMU of the host emulates no NVMe disk",
    }
