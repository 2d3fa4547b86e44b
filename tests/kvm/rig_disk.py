"""Builds the disk of the emulated host, and caches it by its inputs.

What needs a network is fetched out here: system packages, wheels, Packer and Terraform, and the
bootstrap of debian-13. The rest of `make lab` is left for the host itself.
"""

import hashlib
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from cryptbench.host import ssh, system_packages, tools
from cryptbench.images import bootstrap, image_build, linux_image, recipes
from cryptbench.support import commands, locks, paths

SCRIPTS = Path(__file__).with_name("rig")
LOCK = paths.DATA / "requirements.lock"  # `make` installs these versions and no others
RECIPE = recipes.recipe("debian-13")
NEEDS = (*system_packages.REQUIREMENTS, *system_packages.FOR_BOOTSTRAP, *system_packages.FOR_PCI)
PACKAGES = [name for need in NEEDS for name in need.apt.split()]


def ensure():
    """A folder with disk.raw, vmlinuz, initrd.img, key and qemu/."""
    scripts = [file.read_text() for file in sorted(SCRIPTS.iterdir())]
    inputs = repr([scripts, PACKAGES, _requirements(), LOCK.read_text(), RECIPE.inputs_hash])
    folder = paths.cache() / "rig" / hashlib.sha256(inputs.encode()).hexdigest()[:12]
    folder.parent.mkdir(parents=True, exist_ok=True)
    with locks.held(f"{folder}.lock", lambda: print("Waiting for another shard's build")):
        if not folder.exists():
            _build(folder)
    return folder


def _build(folder):
    work = folder.with_suffix(".building")
    work.mkdir(parents=True, exist_ok=True)
    tools.install_missing()
    _supply(work / "supplies", ssh.make_key(work / "key"))
    script = ["bash", SCRIPTS / "bootstrap.sh", "../../../images/bootstrap/overlay"]
    with (
        bootstrap.surrounded([*script, ",".join(PACKAGES)]) as command,
        (work / "tree.tar").open("wb") as tree,
    ):
        subprocess.run(command, env=commands.environment(), stdout=tree, check=True)
    command = ["fakeroot", "bash", SCRIPTS / "make-disk.sh"]
    subprocess.run(command, env=commands.environment(), cwd=work, check=True)
    work.rename(folder)


def _requirements():
    project = tomllib.loads((paths.DATA / "pyproject.toml").read_text())
    return [*project["project"]["dependencies"], *project["build-system"]["requires"], "editables"]


def _supply(root, public_key):
    home, programs = root / "home/tester", root / "usr/local/bin"
    cache = home / ".cache/cryptbench"
    build = cache / "images" / image_build.work_folder(RECIPE).name
    for folder in (home / ".ssh", programs, build):
        folder.mkdir(parents=True, exist_ok=True)
    (home / ".ssh/authorized_keys").write_text(public_key)
    for tool in ("packer", "terraform"):
        shutil.copy(tools.ensure(tool), programs / tool)
    plugins = tools.packer_environment()["PACKER_PLUGIN_PATH"]
    shutil.copytree(plugins, cache / "packer/plugins", dirs_exist_ok=True)
    linux_image.prepare(RECIPE, build)
    commands.run(
        [
            *(sys.executable, "-m", "pip", "download", "--dest", root / "opt/wheels"),
            *("--python-version=3.13", "--only-binary=:all:", "--platform=manylinux2014_x86_64"),
            *("--platform=manylinux_2_28_x86_64", "--constraint", LOCK, *_requirements()),
        ]
    )
