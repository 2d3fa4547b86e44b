"""`doctor` and `run` make the same check, and agree."""

import shutil
import signal
from pathlib import Path

import pytest

from cryptbench.host import store, system_packages
from cryptbench.host.site import HERE
from tests.loop_devices import attached, needs_loop_devices, run
from tests.native.here import SMALL

pytestmark = [pytest.mark.tools, needs_loop_devices]
PLUGIN = """from cryptbench_guest.schemes.gocryptfs import Gocryptfs
class Absent(Gocryptfs):
    name, disturbs, %s
"""


def refusal(here, text=f"schemes: [gocryptfs]\n{SMALL}", **disk):
    file = here.experiment(text, **disk)
    doctor = here.cryptbench("doctor", file, status=1)
    done = here.measure("run", file, status=1)
    assert not done.folder.path.exists()
    assert "Preparing the scratch disk" not in done.output
    assert done.output[done.output.index("error:") :] in doctor
    return doctor


@pytest.mark.parametrize("state", ["missing", "a link to itself"])
def test_a_folder_that_is_none(here, state):
    (folder := here.folder / "scratch").rmdir()
    if state != "missing":
        folder.symlink_to(folder)
    assert f"There is no folder {folder}." in refusal(here)
    folder.unlink(missing_ok=True)
    folder.mkdir()


def test_a_read_only_folder(here):
    with here.scratch_on("mkfs.ext4", "-q"):
        run("mount", "-o", "remount,ro", here.folder / "scratch")
        assert "is read-only" in refusal(here)


def test_too_little_room(here):
    with here.scratch_on("mkfs.ext4", "-q"):  # so that no other writer changes the free space
        free = shutil.disk_usage(here.folder / "scratch").free - (512 << 20)
        assert "GiB for others" in refusal(here, disk=f"size: {free}")


def test_a_missing_program_stops_the_run_though_other_schemes_could_go_on(here):
    (here.folder / "absent.py").write_text(PLUGIN % "programs = 'absent', (), ('nonesuch',)")
    said = refusal(here, f"plugins: [absent.py]\nschemes: [gocryptfs, absent]\n{SMALL}")
    assert "nonesuch (for absent)" in said


def test_a_scheme_that_the_kernel_lacks_is_a_skip_unless_it_is_the_only_one(here):
    lacking = "programs, modules = 'absent', (), ('nonesuch',), ('nonesuch',)"
    (here.folder / "absent.py").write_text(PLUGIN % lacking)
    said = refusal(here, f"plugins: [absent.py]\nschemes: [absent]\n{SMALL}")
    assert "No scheme that encrypts can run on this machine" in said
    both = here.experiment(f"plugins: [absent.py]\nschemes: [gocryptfs, absent]\n{SMALL}")
    assert "skips absent, because this kernel has no nonesuch" in here.cryptbench("doctor", both)


def test_a_container_whose_dev_is_a_copy(here):
    run("losetup", "--find")  # so that the copy has a free loop device
    copy = 'cp -a /dev/loop* /dev/null /dev/urandom /dev/fuse "$0"; mount --bind "$0" /dev'
    (nodes := here.folder / "dev").mkdir()
    script = f'set -e; mount -t tmpfs none "$0"; {copy}; exec "$@"'
    here.wrapper = ("unshare", "--mount", "sh", "-c", script, str(nodes))
    assert "--volume /dev:/dev" in refusal(here)


def test_a_container_without_privileges(here):
    here.wrapper = ("setpriv", "--bounding-set=-sys_admin")
    assert "A container needs `--privileged" in refusal(here)


def test_a_container_with_its_own_processes_is_told_what_it_loses(here):
    here.wrapper = ("unshare", "--pid", "--fork", "--mount-proc")
    said = here.cryptbench("doctor", here.experiment(f"schemes: [gocryptfs]\n{SMALL}"))
    assert "CPU cost gets no verdict" in said


def test_a_folder_on_a_loop_device_is_traced_through_it(here):
    with here.scratch_on("mkfs.ext4", "-q", size=64 << 20):
        assert store.of_folder(HERE, here.folder / "scratch") == store.Store("ext4", [])
    run("mount", "-t", "tmpfs", "none", memory := here.folder / "scratch")
    try:
        with attached(memory / "disk", 8 << 20) as disk:
            assert store.MEMORY in store.of_disk(HERE, str(disk)).layers
    finally:
        run("umount", "--lazy", memory)


@pytest.mark.skipif("btrfs" not in Path("/proc/filesystems").read_text(), reason="needs Btrfs")
def test_on_btrfs_no_read_is_served_from_the_page_cache(here):
    system_packages.install_missing([system_packages.providing("mkfs.btrfs")])
    with here.scratch_on("mkfs.btrfs", "-q"), here.hanging() as background:
        [loop] = (each.parents[1] for each in here.traces() if str(each).endswith("backing_file"))
        sector = (loop / "queue/logical_block_size").read_text().strip()
        below = Path("/sys/class/block", Path(source_of(here.folder / "scratch")).name, "stat")
        reads = []
        for _ in range(2):
            run(
                "dd",
                f"if=/dev/{loop.name}",
                "of=/dev/null",
                f"bs={sector}",
                "count=64",
                "iflag=direct",
            )
            reads.append(int(below.read_text().split()[0]))
        background.process.send_signal(signal.SIGINT)
        background.finish()
    assert reads[1] - reads[0] >= 64


def source_of(folder):
    return run("findmnt", "-no", "SOURCE", folder)
