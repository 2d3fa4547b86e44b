"""cryptbench installed outside the checkout, as pip users get it."""

import json
import os
import subprocess
import sys

import pytest

from cryptbench import __version__
from cryptbench.images import recipes
from cryptbench.support import paths

pytestmark = [pytest.mark.vm, pytest.mark.full]


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_cryptbench_works_from_an_empty_folder(tmp_path, source):
    home, empty = tmp_path / "a long, spaced café", tmp_path / "empty"
    empty.mkdir()
    run(sys.executable, "-m", "venv", home, cwd=empty)
    wanted = f"git+{paths.DATA.as_uri()}"
    if source == "wheel":
        run(home / "bin/pip", "wheel", "--no-deps", paths.DATA, cwd=tmp_path)
        [wanted] = tmp_path.glob("*.whl")
    run(home / "bin/pip", "install", wanted, cwd=empty)

    def cryptbench(*arguments):
        return run(home / "bin/cryptbench", *arguments, cwd=empty)

    assert cryptbench("--version") == f"cryptbench {__version__}\n"
    assert [each["name"] for each in json.loads(cryptbench("list", "images", "--json"))] == (
        recipes.names()
    )
    assert "Wrote" in cryptbench("init")
    assert "serpent" in cryptbench("plan", "experiment.yaml")
    cryptbench("image", "check", "debian-13")
    if source == "wheel":
        try:
            assert "gocryptfs" in cryptbench("run", "quick")
        finally:
            cryptbench("down")
        assert (empty / "results/latest/report.html").is_file()
