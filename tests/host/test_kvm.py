"""The probe and its reasons, with a stand-in for QEMU. tests/kvm has the real one."""

from pathlib import Path

import pytest

from cryptbench.host import kvm
from cryptbench.host.site import HERE, Site
from cryptbench.support.errors import CryptbenchError
from cryptbench.testbeds.vm import labs

BOOTS = "echo 'VFS: Unable to mount root fs on unknown-block(0,0)'"
FAULTY = "echo 'KVM internal error. Suberror: 1' >&2; echo RAX=0 >&2; cat"


@pytest.fixture
def probe(stand_in, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(kvm, "DEVICE", str(stand_in("kvm", "")))

    def probe(script):
        stand_in("qemu-system-x86_64", script)
        return kvm.probe(HERE, Path("vmlinuz"))

    return probe


def test_a_missing_device_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr(kvm, "DEVICE", str(tmp_path / "kvm"))
    assert kvm.known(HERE) is False
    assert kvm.why_not(HERE).startswith(f"the host has no {tmp_path}/kvm. Turn on virtualisation")


def test_a_closed_device_comes_with_the_whole_fix(monkeypatch, command):
    monkeypatch.setattr(Site, "passes", lambda self, test, *_: test == "-e")
    clock = command("plan", "--json").out
    assert all(part in clock for part in ("may not open", "usermod -aG kvm", "cryptbench down"))


def test_a_boot_is_remembered(probe):
    assert (probe(BOOTS), kvm.known(HERE), kvm.why_not(HERE)) == (True, True, "")


def test_a_busy_hypervisor_is_shown_and_not_remembered(probe):
    assert not probe("echo 'failed to initialize kvm: Device or resource busy' >&2; exit 1")
    assert kvm.known(HERE) is None
    assert "last line: failed to initialize kvm: Device or resource busy" in kvm.why_not(HERE)


def test_a_fault_of_kvm_is_remembered_until_the_host_reboots(probe, monkeypatch):
    assert (probe(FAULTY), kvm.known(HERE)) == (False, False)
    assert "(KVM internal error. Suberror: 1)" in kvm.why_not(HERE)
    monkeypatch.setattr(kvm, "_boot_id", lambda site: "another")
    assert kvm.known(HERE) is None


@pytest.mark.lengthy
def test_a_slow_guest_is_waited_for_and_a_silent_one_is_not(probe, monkeypatch):
    monkeypatch.setattr(kvm, "STALL_SECONDS", 1)
    assert probe(f"for step in a b c d e f g h; do echo $step; sleep 0.2; done; {BOOTS}")
    assert (probe("echo Booting; cat"), kvm.known(HERE)) == (False, None)
    assert "made no progress for 1 s; last line: Booting" in kvm.why_not(HERE)


def test_asking_for_kvm_probes_again(probe, planned, monkeypatch):
    probe(FAULTY)
    assert labs._choose_clock(planned(""), [HERE], {}).clock == "counted"

    def kvm_works(site, built):
        return probe(BOOTS) if kvm.known(site) is None else kvm.known(site)

    monkeypatch.setattr(labs.image_build, "kvm_works", kvm_works)
    assert labs._choose_clock(planned("machine: {clock: kvm}"), [HERE], {}).clock == "kvm"
    monkeypatch.setattr(kvm, "DEVICE", "/nowhere")
    with pytest.raises(CryptbenchError, match="cannot be kvm, because the host has no /nowhere"):
        labs._choose_clock(planned("machine: {clock: kvm}"), [HERE], {})
