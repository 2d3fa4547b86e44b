"""Runs Terraform on a site's state folder."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from cryptbench import commands, paths
from cryptbench.errors import CryptbenchError
from cryptbench.lab import tools
from cryptbench.lab.site import Site

ROOT_MODULE = paths.DATA / "terraform"


def variables(site: Site) -> dict[str, Any]:
    """What was last applied, or is being applied."""
    file = _variables_file(site)
    return dict(json.loads(file.read_text())) if file.exists() else {}


def apply(site: Site, new_variables: dict[str, Any], replace: Iterable[str] = ()) -> None:
    file = _variables_file(site)
    file.with_suffix(".tmp").write_text(json.dumps(new_variables, indent=2))
    file.with_suffix(".tmp").replace(file)
    replaced = (f'-replace=module.vm["{name}"].terraform_data.vm' for name in replace)
    # One at a time: libvirt's session daemon and swtpm's set-up both race when they first start.
    options = ("-auto-approve", "-parallelism=1", f"-var-file={file}")
    if not (site.folder / "terraform" / "terraform.tfstate").exists():
        _terraform(site, "init", f"-backend-config=path={site.folder / 'lab.tfstate'}")
    _terraform(site, "apply", *options, *replaced)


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
