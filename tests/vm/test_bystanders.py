"""A run touches only its own: in a lab machine, and with that machine as a target over SSH."""

import os
import re
import shlex
import signal
import time
from pathlib import Path

import pytest

from tests.vm.driver import Background

pytestmark = pytest.mark.vm
PLUGINS = f"plugins: ['{Path(__file__).parents[1]}/native/faults.py']\n"
FAULTS = f"{PLUGINS}workloads: [fails, hangs, dies]\nrounds: 1\ntimeout: 8s\nexposure: false\n"
STACK = (
    "schemes: [stack: {layers: ext4 on luks on lvm, volume_size: 80MiB}]\n"
    "baseline: ext4 on luks on lvm\n"
)
# Under the names that the harness once took for its own.
PLANT = """set -e
truncate -s 48M /root/theirs; loop=$(losetup --find --show /root/theirs)
vgcreate -q scratch $loop; lvcreate -qy -l 100%FREE -n volume scratch
cheap='--type luks1 --pbkdf-force-iterations 1000'
printf key | cryptsetup luksFormat -q $cheap -d - /dev/scratch/volume
printf key | cryptsetup open -d - /dev/scratch/volume cryptbench
mkfs.ext4 -q /dev/mapper/cryptbench
mount --mkdir /dev/mapper/cryptbench /mnt/cryptbench
echo precious >/mnt/cryptbench/file; echo '# theirs' >/etc/cryptmount/cmtab
sysctl -qw vm.dirty_ratio=33
"""
LOOK = """dmsetup table; losetup --all
cat /mnt/cryptbench/file /etc/cryptmount/cmtab /proc/sys/vm/dirty_ratio
grep -v '^cryptbench /run/cryptbench ' /proc/mounts | grep -v /run/user; pgrep -a sleep; true"""
LOOK_FURTHER = """ls -d /var/tmp/crypt* /var/lib/cryptbench-run /run/cryptbench 2>/dev/null
ls /run/udev/rules.d/*crypt* 2>/dev/null
systemctl is-active systemd-udevd; find /sys/fs/cgroup -name 'cryptbench*'; true"""


@pytest.fixture
def planted(lab):
    lab.cryptbench("up", "quick")
    lab.cryptbench("reset")
    lab.ssh(shlex.join(["sh", "-c", PLANT]))
    yield lab
    lab.cryptbench("reset")


@pytest.fixture
def target(planted, tmp_path):
    user = planted.as_target(tmp_path)
    user.lines += "allow: [sysctl]\n"
    user.look = lambda: planted.ssh(f"{LOOK}; {LOOK_FURTHER}")
    return user


def test_in_the_lab_failed_and_hung_trials_spare_them(planted):
    before = planted.ssh(LOOK)
    run = planted.run(FAULTS.replace(", dies", "") + STACK, status=1)
    assert sorted(trial.status for trial in run.select(kind="measure")) == ["failed", "timeout"]
    assert "precious" in before
    assert planted.ssh(LOOK) == before


@pytest.mark.full
def test_on_a_target_failed_hung_and_killed_trials_spare_them(target):
    before = target.look()
    machine = "machine: {sysctl: {vm.dirty_bytes: 50000000}, disk: {size: 128MiB}}\n"
    run = target.run(f"{target.lines}{machine}{FAULTS}{STACK}", status=1)
    assert [(t.status, t.proof.layers) for t in run.select(kind="proof")] == [("ok", ("luks",))]
    assert sorted(t.status for t in run.select(kind="measure")) == ["failed", "failed", "timeout"]
    assert target.look() == before


@pytest.mark.full
def test_a_spare_disk_is_measured_only_once_it_has_passed_the_guards(target, planted):
    before = target.look()
    spare = planted.ssh("ls /dev/disk/by-id/virtio-cb*").strip()
    planted.ssh(f"echo precious | dd of={spare} conv=fsync")
    schemes = "schemes: [luks, cryptmount, ecryptfs]\nworkloads: [seq-read: {size: 4MiB}]\n"
    schemes += "rounds: 1\nmin_duration: 0\n"
    text = (
        f"{target.lines}{schemes}machine: {{disk: {{device: {spare}, region: 128MiB, serial: %s}}}}"
    )
    assert "its serial is not" in target.run(text % "another", status=1).output
    serial = spare.rpartition("-")[2]
    refusal = target.run(text % serial, status=1).output
    erase = re.search(r"`(erase: \w+)`", refusal)[1]
    run = target.run(text % f"{serial}, {erase}")
    assert [trial.status for trial in run.select(kind="measure")] == ["ok"] * 4
    assert target.look() == before


@pytest.mark.full
def test_a_lost_connection_undoes_everything(target):
    before = target.look()
    text = f"{target.lines}machine: {{disk: {{size: 128MiB}}}}\n{PLUGINS}{STACK}workloads: [hangs]"
    with Background(target, text, after=1) as background:
        while "sleep 86399" not in target.look():
            time.sleep(1)
        background.process.send_signal(signal.SIGSTOP)
        for connection in target.processes("root@127.0.0.1", str(target.folder / "config")):
            os.kill(connection, signal.SIGKILL)
        deadline = time.monotonic() + 300
        while (after := target.look()) != before and time.monotonic() < deadline:
            time.sleep(2)
    assert after == before
