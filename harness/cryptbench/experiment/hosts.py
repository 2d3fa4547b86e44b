"""The `hosts:` of an experiment file."""

import re
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from cryptbench.experiment.source import Node
from cryptbench.remote import Host

KEYS = ("ssh", "name", "port", "config", "directory")
_WORD = r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,62}"


def read(nodes: Iterable[Node]) -> tuple[Host, ...]:
    hosts: dict[str, Host] = {}
    for node in nodes:
        host = _host(node)
        if host.name in hosts:
            raise node.error(f"Two hosts are called '{host.name}'. Give each its own `name:`.")
        hosts[host.name] = host
    return tuple(hosts.values())


def written(host: Host) -> dict[str, Any]:
    return {key: value for key, value in asdict(host).items() if value}


def _host(node: Node) -> Host:
    fields = node.fields("A host", KEYS) if node.is_mapping else {"ssh": node}
    if "ssh" not in fields:
        raise node.error("This host needs `ssh:`, as in {ssh: user@server}.")
    given: dict[str, Any] = {key: field.text(key) for key, field in fields.items()}
    for key, text in given.items():
        if not text.isprintable():
            raise fields[key].error(f"{key} must fit on one line.")
    if not re.fullmatch(rf"({_WORD}@)?\w[\w.:-]*", given["ssh"], re.ASCII):
        raise fields["ssh"].error("ssh takes a destination, such as server or user@server.")
    given.setdefault("name", given["ssh"].rpartition("@")[2].replace(":", "-"))
    if not re.fullmatch(_WORD, given["name"]):
        raise node.error("Give this host a short `name:` of letters, digits, dots and hyphens.")
    if "port" in given:
        if not (re.fullmatch(r"[0-9]{1,5}", given["port"]) and 0 < int(given["port"]) < 65536):
            raise fields["port"].error("port is a number from 1 to 65535.")
        given["port"] = int(given["port"])
    if "config" in given:
        # The file need not exist where an old run is only read.
        given["config"] = str((node.file.parent / Path(given["config"]).expanduser()).absolute())
    if "directory" in given:
        given["directory"] = given["directory"].removeprefix("~/")
    return Host(**given)
