"""The declarative parts, judged by their own tools."""

import shutil

import pytest

from cryptbench.host import tools
from cryptbench.images import recipes
from cryptbench.support import commands, paths

pytestmark = pytest.mark.tools


def test_shellcheck():
    folders = ("images", "packer", "scripts", "terraform", "harness", "bench", "examples", "tests")
    scripts = [script for name in folders for script in (paths.DATA / name).rglob("*.sh")]
    assert len(scripts) > 5
    commands.run([tools.ensure("shellcheck"), paths.DATA / ".ci/run", *scripts])


@pytest.mark.parametrize("image", recipes.names())
def test_image_check(command, image):
    checked = command("image", "check", image)
    assert checked.status == 0, checked.err
    assert "Packer accepts" in checked.out
    assert ("answer file" if image.startswith("windows") else "cloud-init's schema") in checked.out


def test_terraform_validate_and_test(tmp_path):
    module = shutil.copytree(paths.DATA / "terraform", tmp_path / "terraform")

    def terraform(*arguments):
        return commands.run(
            [tools.ensure("terraform"), f"-chdir={module}", *arguments, "-no-color"]
        )

    terraform("init", "-backend=false")
    terraform("validate")
    terraform("fmt", "-check", "-diff", "-recursive")
    assert " passed, 0 failed" in terraform("test")
