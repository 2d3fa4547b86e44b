"""`inspect` over SSH, on volumes that a user might have.

The machine has the counted clock, because real-time emulation ranks Serpent above AES.
"""

import json
import re
import shlex
import subprocess
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.vm
SERPENT = "--cipher serpent-xts-plain64 --sector-size 512"
BEST = "--cipher aes-xts-plain64 --sector-size 4096"
# The hash and the written sectors of each disk, and all that an inspection could leave behind.
LOOK = """[ ! -e /dev/ram0 ] || blockdev --flushbufs /dev/ram0
sha1sum /dev/shm/disk-*; awk '{print $7}' /sys/block/loop[01]/stat
dmsetup ls | sort; ls -d /var/lib/cryptbench-run /run/cryptbench 2>/dev/null; pgrep -lx fio; true"""
SETTINGS = "cryptsetup status payroll | grep -E 'cipher|keysize|sector size|flags'"


class Server:
    def __init__(self, lab, folder):
        self.user = lab.as_target(folder)
        self.config = folder / "config"
        port = re.search(r"port: (\d+)", self.user.lines)[1]
        self.config.write_text(f"{self.config.read_text()}Port {port}\nLogLevel ERROR\n")

    def ssh(self, command, stdin=""):
        done = subprocess.run(
            ["ssh", "-F", self.config, "root@127.0.0.1", command],
            input=stdin,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
        return done.stdout

    def make(self, layout, options="", **variables):
        script = Path(__file__).with_name("existing_volume.sh").read_text()
        settings = [f"{name}={value}" for name, value in variables.items()]
        self.ssh(
            shlex.join(["env", *settings, "bash", "-c", script, "-", layout, *options.split()])
        )

    def arguments(self, *more, account="root"):
        target = ("--target", f"ssh:{account}@127.0.0.1", "--ssh-config", self.config)
        return ("inspect", "--rounds", "3", *more, *target)

    def inspect(self, *more, status=0):
        """Every inspection must leave the disks and the machine as they were."""
        before = self.ssh(LOOK)
        run = self.user.measure(*self.arguments(*more), status=status)
        assert self.ssh(LOOK) == before
        return run

    def follow(self, text):
        """Runs the commands that were printed, as they were printed."""
        commands = re.findall(r"(?m)^ +((?:cryptsetup|modprobe|vgchange) .*)$", text)
        assert commands, text
        for command in commands:
            if command.startswith("vgchange --activate n"):
                self.ssh("! mountpoint -q /mnt/data || umount /mnt/data")
            self.ssh(command, stdin="secret\n")

    def data(self, top="/dev/mapper/payroll"):
        """From a fresh mount, so that it comes from the disk."""
        mount = f"umount /mnt/data; blockdev --flushbufs {top}; mount -o ro {top} /mnt/data"
        return self.ssh(f"{mount} && sha1sum /mnt/data/file")


def serve(lab, machine, folder):
    text = f"machine: {{clock: counted, {machine}}}\nschemes: [luks]\nworkloads: [seq-read]"
    lab.cryptbench("up", lab.experiment(text))
    lab.cryptbench("reset")  # a machine that has run the lab's trials is refused as a target
    yield Server(lab, folder)
    lab.cryptbench("reset")


@pytest.fixture
def usual_server(lab, tmp_path):
    """The machine that other tests have booted already."""
    yield from serve(lab, "image: debian-13, vcpus: 1, memory: 1GiB", tmp_path)


@pytest.fixture(scope="module")
def server(lab, tmp_path_factory):
    """A slow CPU has fewer instructions to emulate in each turn."""
    yield from serve(lab, "cpu_speed: 0.25", tmp_path_factory.mktemp("user"))


def advice_and_undo(run):
    return run.output.partition("The command")[2].split("To undo it")


def prose(run):
    return " ".join(run.output.split())


def finalist(run):
    inspection = run.folder.manifest().inspection
    return inspection.tried[inspection.finalist]


def test_a_flag_is_advised_and_works_and_nothing_is_written_or_named(usual_server):
    server = usual_server
    server.make("plain", BEST, DATA="40M")
    uuid, settings = server.ssh("cryptsetup luksUUID /dev/loop0").strip(), server.ssh(SETTINGS)
    # The flag gains about 15%, and on a busy host three rounds are too few to confirm that.
    run = server.inspect("/mnt/data", "--rounds", "8")
    assert run.rows(scheme="current", workload="seq-read", metric="throughput", verdict="slower")
    advice, undo = advice_and_undo(run)
    server.follow(advice)
    assert "no_read_workqueue" in server.ssh(SETTINGS)
    server.follow(undo)
    assert server.ssh(SETTINGS) == settings
    assert "no_read_workqueue --persistent NAME" in run.folder.report_file.read_text()
    stored = b"".join(file.read_bytes() for file in run.folder.path.rglob("*") if file.is_file())
    for private in ("payroll", uuid, "/mnt/data", "/dev/loop0"):
        assert private.encode() not in stored


@pytest.mark.full
@pytest.mark.parametrize(
    ("layout", "top", "layers"),
    [
        ("plain", "/dev/mapper/payroll", "ext4 on dm-crypt (LUKS2) on loop device"),
        ("lvm", "/dev/payroll_vg/home", "ext4 on LVM on dm-crypt (LUKS2) on loop device"),
        ("raid", "/dev/mapper/payroll", "ext4 on dm-crypt (LUKS2) on RAID 1 on 2 × loop device"),
    ],
)
def test_serpent_with_small_sectors_gets_commands_that_keep_the_data(server, layout, top, layers):
    server.make(layout, SERPENT, OPEN="--allow-discards")
    data, settings = server.data(top), server.ssh(SETTINGS)
    server.ssh("sleep 1; sync")  # an array marks itself clean a moment after its last write
    run = server.inspect("/mnt/data")
    assert " on ".join(run.folder.manifest().inspection.layers) == layers
    advice, undo = advice_and_undo(run)
    assert re.search(r"(?s)Back up the data.*cryptsetup reencrypt", advice)
    server.follow(advice)
    changed = server.ssh(SETTINGS)
    assert re.search(r"(?s)aes-xts-plain64.*512 bits.*4096.*discards", changed)
    assert ("no_read_workqueue" in changed) == ("no_read_workqueue" in finalist(run).flags)
    assert server.data(top) == data
    if layout == "plain":
        after = server.inspect("/dev/loop0")
        folders = (run.folder.path, after.folder.path)
        compared = json.loads(server.user.cryptbench("compare", *folders, "--format", "json"))
        assert "faster" in [
            m["verdict"] for m in compared["measurements"] if m["scheme"] == "current"
        ]
    server.follow(undo)
    assert (server.ssh(SETTINGS), server.data(top)) == (settings, data)


@pytest.mark.full
@pytest.mark.parametrize(
    ("layout", "top"), [("plain", "/dev/mapper/payroll"), ("lvm", "/dev/payroll_vg/home")]
)
def test_luks1_is_reencrypted_while_closed_and_keeps_its_sectors(server, layout, top):
    server.make(layout, "--type luks1 --cipher serpent-xts-plain64")
    data, settings = server.data(top), server.ssh(SETTINGS)
    run = server.inspect("/dev/mapper/payroll")
    assert "LUKS1 has only sectors of 512 bytes" in prose(run)
    for text, cipher in zip(advice_and_undo(run), ("aes-xts", "serpent-xts"), strict=True):
        server.ssh("umount /mnt/data")
        server.follow(text)
        assert cipher in server.ssh(SETTINGS)
        assert server.data(top) == data
    assert server.ssh(SETTINGS) == settings


@pytest.mark.full
@pytest.mark.parametrize("version", ["luks1", "luks2"])
def test_a_flag_alone_is_changed_without_rewriting(server, version):
    """Small blocks rule out large sectors, which leaves only the flag.

    The volume is on a RAM disk. On a loop device the flag also slows parallel reads by about the
    margin of 5%, so the right answer there is sometimes a change and sometimes a trade-off.
    """
    server.make("ram", f"--type {version} --cipher aes-xts-plain64 --sector-size 512", BLOCK=1024)
    data, settings = server.data(), server.ssh(SETTINGS)
    run = server.inspect("/mnt/data", "--rounds", "8")
    assert ("uses blocks of 1024 bytes" in prose(run)) == (version == "luks2")
    advice, undo = advice_and_undo(run)
    assert "reencrypt" not in advice
    assert ("crypttab" in advice) == (version == "luks1")
    server.follow(advice)
    assert "no_read_workqueue" in server.ssh(SETTINGS)
    server.follow(undo)
    assert (server.ssh(SETTINGS), server.data()) == (settings, data)


@pytest.mark.full
def test_the_best_settings_get_no_advice(server):
    server.make("plain", BEST, OPEN="--perf-no_read_workqueue")
    run = server.inspect("/mnt/data")
    assert "Keep what you have" in prose(run)
    assert "cryptsetup re" not in prose(run)
    told = json.loads(server.user.cryptbench("report", run.folder.path, "--format", "json"))
    assert (told["recommendation"], told["instructions"]) == ("keep", [])


@pytest.mark.full
def test_unused_aes_instructions_are_found_and_put_to_use(server):
    server.make("none")
    server.ssh("echo 'blacklist aesni_intel' >/etc/modprobe.d/slow.conf; rmmod aesni_intel")
    server.make("plain", BEST, OPEN="--perf-no_read_workqueue", DATA="40M")
    server.ssh("rm /etc/modprobe.d/slow.conf")
    data, run = server.data(), server.inspect("/mnt/data")
    assert "the volume does NOT use them" in prose(run)
    server.follow(advice_and_undo(run)[0])
    assert "the volume uses them" in prose(server.inspect("/mnt/data"))
    assert server.data() == data


@pytest.mark.full
@pytest.mark.parametrize("wipe", ["", "--integrity-no-wipe"])
def test_integrity_gets_its_cost_and_no_advice(server, wipe):
    if wipe:  # mkfs cannot read unwritten sectors, so this one holds raw data
        server.make("none")
        server.ssh(
            "set -e; { yes || true; } | head -c 80M >/dev/shm/disk-1; losetup -f /dev/shm/disk-1\n"
            "printf secret | cryptsetup luksFormat -q --pbkdf pbkdf2 --pbkdf-force-iterations 1000 "
            f"--offset 8192 --sector-size 4096 --integrity hmac-sha256 {wipe} -d - /dev/loop0\n"
            "printf secret | cryptsetup open -d - /dev/loop0 payroll\n"
            "dd if=/dev/zero of=/dev/mapper/payroll bs=1M count=32 oflag=direct"
        )
    else:
        server.make("plain", f"{BEST} --integrity hmac-sha256")
    server.ssh("sync /dev/mapper/payroll; sleep 12")  # until dm-integrity has emptied its journal
    run = server.inspect("/dev/mapper/payroll")
    assert run.folder.manifest().inspection.layers[-3:-1] == ["dm-crypt (LUKS2)", "dm-integrity"]
    assert "would fail its authentication" in prose(run)
    assert run.rows(scheme="current", workload="seq-read", metric="throughput", verdict="slower")


@pytest.mark.full
@pytest.mark.parametrize("victim", ["here", "there"])
def test_after_a_kill_nothing_is_written_or_left(server, victim):
    server.make("plain", SERPENT)
    before, user = server.ssh(LOOK), server.user
    command = user.command(*server.arguments("/mnt/data"))
    with subprocess.Popen(command, cwd=user.folder, env=user.environment) as process:
        while not server.ssh("pgrep -f '^fio .*--readonly'; true"):
            assert process.poll() is None
            time.sleep(0.5)
        assert "cryptbench_" in server.ssh("dmsetup ls")
        if victim == "there":
            setup = server.ssh("pgrep -f 'session[.]setup_process$'").split()
            members = "cat $(find /sys/fs/cgroup -path '*/cryptbench_*/cgroup.procs')"
            server.ssh(f"kill -9 {' '.join(setup)}; kill -9 $({members}); true")
            assert "cryptbench_" in server.ssh("dmsetup ls")
        process.kill()
    if victim == "there":
        user.cryptbench("down")
    deadline = time.monotonic() + 120
    while (after := server.ssh(LOOK)) != before and time.monotonic() < deadline:
        time.sleep(1)
    assert after == before


@pytest.mark.full
def test_what_cannot_be_timed_is_named(server):
    server.make("plain", BEST, DATA="1M")
    assert "store a large file on it first" in prose(server.inspect("/mnt/data", status=1))
    assert "There is no /mnt/date" in server.inspect("/mnt/date", status=2).output
    server.ssh("mv /usr/bin/fio /usr/bin/fio.away")
    missing = server.inspect("/mnt/data", status=1).output
    server.ssh("mv /usr/bin/fio.away /usr/bin/fio; umount /mnt/data; cryptsetup close payroll")
    assert re.search(r"(?s)needs fio.*apt-get install.*fio", missing)
    assert "is closed" in server.inspect("/dev/loop0", status=2).output
    vault = (
        "cd /tmp; mkdir hidden shown; echo secret | gocryptfs -q -init -scryptn 10 hidden && "
        "echo secret | gocryptfs -q hidden shown >/dev/null 2>&1"
    )
    server.ssh(shlex.join(["runuser", "-u", "nobody", "--", "sh", "-c", vault]))
    found = server.inspect("/tmp/shown", status=2).output
    server.ssh("umount /tmp/shown")
    assert re.search(r"(?s)encrypted by gocryptfs.* run laptop", found)
    server.ssh(
        "set -e; mkfs.ext4 -qF -O encrypt /dev/loop0; mount /dev/loop0 /mnt/data\n"
        "mkdir /mnt/data/vault; echo secret | e4crypt add_key -S 0x12345678 /mnt/data/vault\n"
        "mount -o remount,ro /mnt/data"
    )
    found = server.inspect("/mnt/data/vault", status=2).output
    assert re.search(r"(?s)encrypted by fscrypt.* run laptop", found)


@pytest.mark.full
def test_without_a_path_it_takes_the_root_and_lists_the_others(server):
    """It comes last, because its mounts keep the volume busy until the machine is reset."""
    server.make("root", SERPENT)
    elsewhere = server.user.cryptbench(*server.arguments(), status=2)
    assert "ext4 on partition on virtio disk" in elsewhere
    assert "inspect /dev/mapper/payroll" in elsewhere
    data = server.ssh("sha1sum /mnt/data/file")
    run = server.user.measure(*server.arguments(account="owner"))
    assert "rebuild the initramfs" in prose(run)
    for text in advice_and_undo(run):
        server.follow(text)
        assert server.ssh("sync; sysctl -q vm.drop_caches=3; sha1sum /mnt/data/file") == data
