"""Checks settings against cloud-init's own schema."""

import json
import tarfile
import tempfile
from pathlib import Path
from typing import Any

from jsonschema import Draft4Validator

from cryptbench.images import bootstrap
from cryptbench.support import commands, paths
from cryptbench.support.console import say

_SCHEMA = "./usr/lib/python3/dist-packages/cloudinit/config/schemas/schema-cloud-config-v1.json"
_EXTRACT = 'mmdebstrap --keyring="$KEYRINGS" --variant=extract --include=cloud-init trixie "$0"'


def problems(settings: dict[str, Any]) -> list[str]:
    validator = Draft4Validator(json.loads(_schema_file().read_text()))
    return [f"{error.json_path}: {error.message}" for error in validator.iter_errors(settings)]


def _schema_file() -> Path:
    """Taken from Debian's package: installing cloud-init would let it reconfigure the host."""
    file = paths.cache() / "cloud-config-schema.json"
    if not file.exists():
        say("Taking cloud-init's schema from Debian's package")
        file.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=file.parent) as folder:
            tree, draft = Path(folder) / "tree.tar", Path(folder) / "schema"
            with bootstrap.surrounded(["sh", "-c", _EXTRACT, str(tree)]) as command:
                commands.run(command)
            with tarfile.open(tree) as archive:
                member = archive.extractfile(_SCHEMA)
                assert member
                draft.write_bytes(member.read())
            draft.replace(file)
    return file
