"""The wheel holds nothing private that lay in the checkout where it was built."""

import shutil
import sys
import zipfile

import pytest

from cryptbench.support import commands, paths

STRAY_FILES = (
    "course-secret.json",
    "docs/course/course-secret.json",
    "docs/course/assignments/1.assignment.json",
    "experiments/results/run/experiment.yaml",
    "experiments/aes.img",
    "packer/windows/mine.auto.pkrvars.hcl",
    "packer/windows/packer.log",
    "terraform/lab.tfvars.json",
    "terraform/terraform.tfstate",
    "terraform/.terraform/modules/modules.json",
    "vagrant/machines.json",
)


@pytest.mark.tools
def test_stray_files_solutions_and_the_builders_path_stay_out(tmp_path):
    checkout = tmp_path / "left-lying-home"
    for folder in ("docs", "experiments", "harness", "images", "packer", "terraform", "vagrant"):
        shutil.copytree(paths.DATA / folder, checkout / folder, symlinks=True)
    for name in (".gitignore", "LICENSE", "README.md", "pyproject.toml"):
        shutil.copy(paths.DATA / name, checkout)
    for name in STRAY_FILES:
        (checkout / name).parent.mkdir(parents=True, exist_ok=True)
        (checkout / name).unlink(missing_ok=True)
        (checkout / name).write_text("left-lying secret")
    commands.run([sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, checkout])
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert "cryptbench/data/terraform/main.tf" in wheel.namelist()
        assert "cryptbench/data/docs/course/keys.md" in wheel.namelist()
        for text in (b"left-lying", b"## Solution"):
            assert [name for name in wheel.namelist() if text in wheel.read(name)] == []
