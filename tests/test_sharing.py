"""What is made to be shared holds no secret, and what is private has a private mode."""

import base64
import gzip
import os
import platform
import re
import shutil
import tarfile
from types import SimpleNamespace

import pytest

from cryptbench.experiment.planning import plan
from cryptbench.experiment.reading import load
from cryptbench.host import system_packages
from cryptbench.images import box, image_build, recipes, windows_image
from cryptbench.images.image import PRODUCT_KEY
from cryptbench.results.folder import ResultsFolder
from cryptbench.run import selftest_report
from cryptbench.support import commands, paths, private
from cryptbench.testbeds.vm import vagrant
from cryptbench_guest import options
from tests.run.stand_in_lab import StandIn

KEY = "PLANT-EDKEY-12345-ABCDE-FGHIJ"
# Each planted value holds this word, so one search finds them all, in any letter case.
PLANTED = re.compile(rb"plant-?ed|port 47113|port: '?47113", re.IGNORECASE)

DISKS = """
machine:
  disk:
  - {device: /dev/disk/by-id/nvme-planted_1, serial: PLANTED1, erase: planted0}
  - {device: /dev/disk/by-id/nvme-planted_2, serial: PLANTED2}
schemes: [luks]
workloads: [fio: {job_file: [a.fio, b.fio]}]
claims: [{says: It is cheap., of: {disk.serial: PLANTED2, scheme: luks}, ratio: {min: 0.5}}]
"""
HOSTS = """
hosts:
- {name: bench-a, ssh: planted@planted.invalid, port: 47113, config: ~/.ssh/planted,
   directory: /srv/planted}
- planted-too@planted-b.invalid
- bench-c
schemes: [luks]
workloads: [seq-read]
"""
PASSPHRASES = """
machine: {image: windows-10, memory: 4GiB}
schemes:
- bestcrypt: {partition: aes.img, volume_size: 256MiB, passphrase: [planted one, planted two]}
workloads: [seq-read]
baseline: {passphrase: planted two}
"""
EVERYWHERE = f"planted-account on planted-pc.invalid (planted-pc) typed {KEY} in {{home}}/key."
SAID = {
    DISKS: "nvme0 /dev/disk/by-id/nvme-planted_1: serial=PLANTED1",
    HOSTS: "planted@planted.invalid port 47113: {home}/.ssh/planted: /srv/planted/x",
    PASSPHRASES: "bcfmgr -Pplanted one failed",
}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    home = tmp_path / "planted-home"
    home.mkdir()
    for name in ("DATA", "STATE", "CACHE"):
        monkeypatch.setenv(f"XDG_{name}_HOME", str(home / name.lower()))
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("LOGNAME", "planted-account")
    monkeypatch.setenv(PRODUCT_KEY, KEY)
    monkeypatch.setattr(platform, "node", lambda: "planted-pc.invalid")
    monkeypatch.chdir(home)
    (home / "aes.img").write_text("planted partition")
    for name in ("a.fio", "b.fio"):
        (home / name).write_text(f"[{name}]\nrw=read\nsize=1m\n")
    umask = os.umask(0o022)
    yield home
    os.umask(umask)


def leaks(folder):
    """Files' names and contents, and the figures that a report embeds."""
    found = []
    for path in folder.rglob("*"):
        content = path.read_bytes() if path.is_file() else b""
        embedded = map(base64.b64decode, re.findall(rb"base64,([\w+/=]+)", content))
        name = bytes(path.relative_to(folder))
        found += [name for text in (name, *embedded) if PLANTED.search(text)]
        # Base64 can spell anything by chance.
        if hit := PLANTED.search(re.sub(rb"base64,[\w+/=]+", b"", content)):
            found.append((name, hit.string[max(hit.start() - 40, 0) : hit.end() + 40]))
    return found


def mode(path):
    return path.stat().st_mode & 0o777


def interrupted_run(command, monkeypatch, home, text):
    lab = StandIn(says=f"{SAID[text]} {EVERYWHERE}".format(home=home), trials_left=6)
    lab.install(monkeypatch)
    (home / "mine.yaml").write_text(f"{text}rounds: 3\nseed: 1")
    first = command("run", home / "mine.yaml", "-o", "run")
    assert "Interrupted" in first.err
    lab.trials_left = 1000
    return lab


def everything(planned):
    variants = (*planned.machines, *planned.schemes)
    cells = [(cell.labels, cell.baseline) for cell in planned.cells]
    secrets = [
        {name: value for name, value in variant.options.items() if isinstance(value, str)}
        for variant in variants
    ]
    return planned.experiment.hosts, planned.claims, cells, secrets


@pytest.mark.lengthy
@pytest.mark.parametrize("text", SAID, ids=["disks", "hosts", "passphrases"])
def test_results_hold_nothing_private_and_resume_after_down(command, monkeypatch, home, text):
    lab = interrupted_run(command, monkeypatch, home, text)
    assert command("down").status == 0
    folder = ResultsFolder((home / "run").rename(home / "moved"))
    resumed = command("resume", folder.path)
    assert resumed.status == 0, resumed.err
    assert everything(lab.plans[1]) == everything(lab.plans[0])

    selftest_report.write(lab.plans[0], folder)
    assert leaks(folder.path) == []
    assert "ACCOUNT on local" in next(folder.path.glob("raw/*/said")).read_text()
    assert "ACCOUNT on local" in folder.report_file.read_text()
    assert leaks(paths.private())
    assert {mode(path) for path in paths.private().iterdir()} == {0o600}
    assert mode(paths.private()) == 0o700


def test_a_name_that_the_user_gave_a_host_stays(planned):
    first, second, third = (host.name for host in planned(HOSTS).experiment.hosts)
    assert (first, third) == ("bench-a", "bench-c")
    assert re.fullmatch("host-[0-9a-f]{10}", second)


def test_another_account_is_told_which_value_to_fill_in(command, monkeypatch, home):
    interrupted_run(command, monkeypatch, home, DISKS)
    own = private.stand_in("PLANTED1")
    shutil.rmtree(paths.private())
    refused = command("plan", "run/experiment.yaml")
    line = int(re.search(r"experiment.yaml:(\d+): (private-\w+)", refused.err)[1])
    assert refused.status == 2
    assert "private-" in (home / "run/experiment.yaml").read_text().splitlines()[line - 1]
    assert private.stand_in("PLANTED1") != own


def test_an_ordinary_experiment_needs_nothing_private(command, monkeypatch, home):
    lab = StandIn(trials_left=0).install(monkeypatch)
    for name in ("first", "second"):
        command("run", "quick", "-o", name)
    assert not paths.private().exists()
    assert everything(plan.make(load.load(home / "first/experiment.yaml"))) == everything(
        lab.plans[0]
    )
    first, second = (ResultsFolder(home / name).manifest().host for name in ("first", "second"))
    assert (first["name"], first["id"]) == ("local", second["id"])


@pytest.mark.parametrize(
    ("name", "is_private"),
    [("password", True), ("recovery_key", True), ("keyfile", True), ("key_format", False)],
)
def test_a_plug_ins_option_is_private_by_its_name(name, is_private):
    assert private.is_private(options.text(name, "default", ""), "given") == is_private
    assert not private.is_private(options.text(name, "default", ""), "default")


def test_an_assignment_holds_only_its_students_own(command, home):
    (home / "roster.csv").write_text("id,name\n1,Student A\n2,Planted Student\n")
    assert command("course", "issue", home / "roster.csv", "-o", home / "out").status == 0
    [secret] = re.findall(r'"secret": "(\w+)"', (home / "course-secret.json").read_text())
    [own] = (home / "out").rglob("1.assignment.json")
    assert not PLANTED.search(own.read_bytes())
    assert secret not in own.read_text()


@pytest.fixture
def build(monkeypatch):
    """Builds windows-10 with a stand-in for Packer, which puts the key on the disk as it would."""
    modes = []

    def stages(recipe, work):
        def boot(kvm):
            modes.append(mode(work))
            (work / "output").mkdir()
            (work / "output/disk.qcow2").write_text(f"disk {os.environ.get(PRODUCT_KEY)}")

        return [SimpleNamespace(work=work, output=work / "output", build=boot)]

    monkeypatch.setattr(windows_image, "prepare", lambda *_: None)
    monkeypatch.setattr(windows_image, "stages", stages)
    for step in ("install_for_machines", "install_missing"):
        monkeypatch.setattr(image_build.tools, step, lambda: None)
    monkeypatch.setattr(image_build, "kvm_works", lambda *_: True)
    monkeypatch.setattr(image_build.downloads, "ensure", len)
    return lambda: (image_build.ensure(recipes.recipe("windows-10")), modes)


def test_no_other_account_can_use_a_builds_screen(build):
    templates = [file.read_text() for file in (paths.DATA / "packer").rglob("*.pkr.hcl")]
    sources = [block for text in templates for block in text.split('source "qemu"')[1:]]
    assert len(sources) >= 3
    assert all(re.search(r"^ +vnc_use_password += true$", block, re.M) for block in sources)
    assert build()[1] == [0o700]


@pytest.mark.parametrize("cause", ["product key", "bestcrypt.zip"])
def test_an_image_with_a_licence_is_not_packed(command, monkeypatch, home, build, planned, cause):
    if cause == "bestcrypt.zip":
        monkeypatch.delenv(PRODUCT_KEY)
        assert command("image", "supply", cause, "aes.img").status == 0
    unbuilt = command("image", "export", "windows-10", "class.box")
    image, _ = build()
    monkeypatch.delenv(PRODUCT_KEY, raising=False)
    for refused in (unbuilt, command("image", "export", "windows-10", "class.box")):
        assert (refused.status, cause in refused.err) == (2, True)
    lab = SimpleNamespace(
        plan=planned("machine: {image: windows-10, memory: 4GiB}\nschemes: [efs]"), specs={}
    )
    with pytest.raises(box.InputError, match=cause):
        vagrant.describe(lab, home / "vagrant")
    assert (list(home.rglob("*.box")), mode(image.folder)) == ([], 0o700)


@pytest.mark.tools
def test_an_export_and_a_box_name_no_account(command, monkeypatch, home, build):
    system_packages.install_missing(system_packages.FOR_MACHINES)
    monkeypatch.delenv(PRODUCT_KEY)
    image, _ = build()
    image.disk.unlink()
    commands.run(["qemu-img", "create", "-f", "qcow2", image.disk, "1M"])
    monkeypatch.setattr("pwd.getpwuid", lambda uid: ["planted-account"])
    monkeypatch.setattr("grp.getgrgid", lambda gid: ["planted-group"])
    monkeypatch.setenv(PRODUCT_KEY, KEY)  # too late to be in the image
    assert command("image", "export", "windows-10", home / "class.box").status == 0
    exported = (home / "class.box").read_bytes()
    for content in (exported[:200], gzip.decompress(exported), box.cached(image).read_bytes()):
        assert not PLANTED.search(content)
    with tarfile.open(home / "class.box") as archive:
        assert {(each.uid, each.gid, each.uname) for each in archive} == {(0, 0, "")}
