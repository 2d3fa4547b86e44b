"""The commands of docs/by-hand.md, as they are printed."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from cryptbench.host import tools
from cryptbench.support import commands, paths

pytestmark = [pytest.mark.vm, pytest.mark.full]

PAGE = (paths.DATA / "docs/by-hand.md").read_text()
START, BUILD, TAKE, APPLY, ENTER, REMOVE = re.findall(r"```bash\n(.*?)```", PAGE, re.DOTALL)
OTHER_STATE = """
other() { TF_DATA_DIR=$work/other terraform -chdir=terraform "$@" -no-color; }
other init -backend-config="path=$work/other.tfstate"
for change in state=other prefix=other "directory=$work/elsewhere"; do
  if other apply -auto-approve -var-file="$work/lab.tfvars" -var "$change"; then exit 1; fi
  other destroy -auto-approve -var-file="$work/lab.tfvars"
done
"""


def shell(*blocks, finally_):
    tools.install_for_machines()
    script = [
        "set -eo pipefail",
        f'cryptbench() {{ {sys.executable!r} -m cryptbench "$@"; }}',
        START,
        f"end() {{\nset +e\n{finally_}\n}}; trap end EXIT",
        *blocks,
    ]
    path = f"{Path(tools.ensure('terraform')).parent}:{commands.search_path()}"
    done = subprocess.run(
        ["bash", "-c", "\n".join(script)],
        cwd=paths.DATA,
        env=commands.environment({"PATH": path}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=3000,
    )
    assert done.returncode == 0, done.stdout[-3000:]
    return " ".join(done.stdout.split())


def test_a_machine_answers_and_no_other_state_replaces_it():
    said = shell(TAKE, APPLY, OTHER_STATE, ENTER, finally_=REMOVE)
    refusals = re.findall(r"Output: \S+ or its folder belongs to \S+/lab\.tfstate", said)
    assert len(refusals) == 3
    assert "by-hand-one running" in said
    assert "vdc scratch vdd scratch-2" in said
    assert "Destroy complete! Resources: 2 destroyed" in said


def test_packer_builds_the_image():
    said = shell(BUILD, 'qemu-img info "$image"', finally_='rm -rf "$work"')
    assert "file format: qcow2" in said
