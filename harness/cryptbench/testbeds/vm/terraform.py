"""Runs Terraform on a site's state folder."""

import base64
import json
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from cryptbench.host import tools
from cryptbench.host.site import Site
from cryptbench.support import commands, paths
from cryptbench.support.errors import CryptbenchError

ROOT_MODULE = paths.DATA / "terraform"


def variables(site: Site) -> dict[str, Any]:
    """What was last applied, or is being applied."""
    file = _variables_file(site)
    return dict(json.loads(file.read_text())) if file.exists() else {}


def apply(site: Site, new_variables: dict[str, Any], replace: Iterable[str] = ()) -> None:
    file = _variables_file(site)
    state = site.folder / "lab.tfstate"
    paths.write_whole(file, json.dumps(new_variables | {"state": str(state)}, indent=2))
    replaced = (f'-replace=module.vm["{name}"].terraform_data.vm' for name in replace)
    # One at a time: libvirt's session daemon and swtpm's set-up both race when they first start.
    options = ("-auto-approve", "-parallelism=1", f"-var-file={file}")
    if not (site.folder / "terraform" / "terraform.tfstate").exists():
        _terraform(site, "init", f"-backend-config=path={state}")
    _terraform(site, "apply", *options, *replaced)


def evaluate(expression: str, vm_variables: dict[str, Any]) -> str:
    """A text that the vm module computes. Nothing is made."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "vm.tfvars.json")
        file.write_text(json.dumps(vm_variables))
        command = [tools.ensure("terraform"), f"-chdir={ROOT_MODULE / 'modules/vm'}", "console"]
        options = [f"-var-file={file}", f"-state={folder}/state"]
        # The console prints HCL, whose escapes differ from JSON's.
        printed = commands.run([*command, *options], stdin=f"base64encode({expression})".encode())
    return base64.b64decode(printed.strip().strip('"')).decode()


def _variables_file(site: Site) -> Path:
    return site.folder / "lab.tfvars.json"


def _terraform(site: Site, action: str, *arguments: str) -> None:
    command = [tools.ensure("terraform"), f"-chdir={ROOT_MODULE}", action, "-no-color"]
    done = commands.attempt(
        [*command, "-input=false", *arguments],
        env={"TF_DATA_DIR": str(site.folder / "terraform"), "TF_IN_AUTOMATION": "1"},
    )
    if done.returncode:
        raise CryptbenchError(f"terraform {action} failed:\n{commands.tail(done.stderr, 25)}")
