"""Each Windows machine as Terraform makes it, with a Linux guest in place of Windows."""

import json

import pytest

from cryptbench.host import lock, tools
from cryptbench.host.site import HERE
from cryptbench.host.ssh import SshTarget
from cryptbench.images import image_build, recipes
from cryptbench.support import commands, paths
from cryptbench.testbeds import protocol
from cryptbench.testbeds.vm import lab, labs, machine, teardown, terraform

pytestmark = [pytest.mark.vm, pytest.mark.full]

SECURE_BOOT = "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"


@pytest.fixture
def start(planned, monkeypatch):
    monkeypatch.setenv("CRYPTBENCH_LAB", "test-shapes")
    tools.install_missing()
    # This disk has signed boot loaders for UEFI as well as one for a BIOS.
    linux = image_build.ensure(recipes.recipe("debian-13-cloud"))
    monkeypatch.setattr(image_build, "cached", lambda recipe: linux)
    monkeypatch.setattr(lab.Lab, "_make_ready", lambda self, label: None)
    as_root = property(lambda m: SshTarget(m.port, machine.key_file(), m.folder / "known_hosts"))
    monkeypatch.setattr(machine.Machine, "ssh", as_root)

    def start(image, bus):
        keys = f"image: {image}, memory: 4GiB, clock: emulated, disk: {{bus: {bus}, size: 128MiB}}"
        protocol.start(labs.prepare(planned(f"machine: {{{keys}}}\nschemes: [plain]")))
        [started] = machine.existing(HERE)
        started.wait_for_ssh()
        return started

    with lock.exclusive():
        yield start
        teardown.down()


def secrets():
    """The files of firmware variables and TPM state."""
    folder = paths.state() / "libvirt"
    return {file.suffix for file in folder.rglob("*") if file.suffix in (".fd", ".permall")}


@pytest.mark.parametrize(
    ("image", "bus", "tpm", "firmware", "kept"),
    [
        ("windows-7", "scsi", "1", "bios", {".permall"}),
        ("windows-11", "usb", "2", "1", {".permall", ".fd"}),
    ],
)
def test_a_guest_finds_its_firmware_tpm_and_seed(start, image, bus, tpm, firmware, kept):
    started = start(image, bus)
    ask = started.ssh.run
    assert ask("cat /sys/class/tpm/tpm0/tpm_version_major").strip() == tpm
    found = ask(
        f"if [ -d /sys/firmware/efi ]; then od -An -j4 -tu1 {SECURE_BOOT}; else echo bios; fi"
    )
    assert found.strip() == firmware

    uuid = ask("cat /sys/class/dmi/id/product_uuid").strip()
    assert uuid == recipes.recipe(image).windows.hardware["uuid"]

    ask("mount -r /dev/sr0 /mnt")
    serial = ask("cat /mnt/scratch-serial").strip()
    disks = json.loads(ask("lsblk --json -o NAME,TRAN,RM,SERIAL,MOUNTPOINT"))["blockdevices"]
    [system] = [d for d in disks if "/" in [part["mountpoint"] for part in d.get("children", [])]]
    [scratch] = [disk for disk in disks if disk["serial"] == serial]
    assert (system["tran"], scratch["rm"]) == ("sata", bus == "usb")
    assert ask(f"cat /sys/block/{scratch['name']}/queue/discard_max_bytes").strip() == "0"
    assert ask("cat /mnt/authorized_keys") == machine.key_file().with_suffix(".pub").read_text()
    assert 0 < len(ask("cat /mnt/computer-name").strip()) <= 15
    boot_records = ["xorriso", "-indev", started.folder / "seed.iso", "-report_el_torito", "plain"]
    assert "No El Torito information" in commands.attempt(boot_records).stderr

    # The disk, the firmware variables and the TPM's state go together.
    assert secrets() == kept
    terraform.apply(HERE, terraform.variables(HERE) | {"machines": {}})
    assert (secrets(), started.folder.exists()) == (set(), False)
