"""Reads an image.yaml. Each mistake is reported with its file and key."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from cryptbench.support import paths, user_text
from cryptbench.support.errors import InputError, suggest

SHIPPED = paths.DATA / "images"
_MAX_BYTES = 256 * 1024
_WORD = re.compile(r"\w[\w.+:=~/-]*")


@dataclass(frozen=True)
class Bootstrap:
    suite: str | None = None
    architecture: Literal["amd64", "i386"] | None = None


@dataclass(frozen=True)
class Declaration:
    summary: str
    extends: str | None = None
    bootstrap: dict[str, Any] | None = None
    packages: dict[str, list[str]] = field(default_factory=dict)  # in groups, whose names are free
    renamed: dict[str, str] = field(default_factory=dict)
    checks: Sequence[str] = ()
    modules: Sequence[str] = ()
    without_modules: Sequence[str] = ()
    cloud: dict[str, Any] | None = None
    windows: dict[str, Any] | None = None
    min_memory_mib: int | None = None


def read(file: Path) -> Declaration:
    text = user_text.decode(user_text.read_bytes(file, _MAX_BYTES), file)
    try:
        stated = YAML(typ="safe").load(text)
    except (YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or "it cannot be read"
        raise InputError(
            f"{file}:{mark.line + 1 if mark else 1}: Not valid YAML: {problem}."
        ) from None
    if not isinstance(stated, dict):
        raise InputError(f"{file}: It takes keys and values, such as `summary:` and `extends:`.")
    _refuse_unknown(file, "", stated, [each.name for each in fields(Declaration)])
    declared: Declaration = _validated(file, "", Declaration, stated)
    names = {
        "packages": [name for group in declared.packages.values() for name in group],
        "renamed": declared.renamed.values(),
        "modules": declared.modules,
        "bootstrap.suite": [str((declared.bootstrap or {}).get("suite"))],
    }
    for key in (key for key, words in names.items() if not all(map(_WORD.fullmatch, words))):
        raise InputError(f"{file}: `{key}` takes names without spaces or commas.")
    return declared


def section(file: Path, kind: type, inherited: Any, stated: Mapping[str, Any] | None) -> Any:
    """`bootstrap`, `cloud` or `windows`: the stated keys replace the inherited ones."""
    if stated is None:
        return inherited
    prefix = f"{kind.__name__.lower()}."
    _refuse_unknown(file, prefix, stated, [each.name for each in fields(kind)])
    return _validated(file, prefix, kind, {**(asdict(inherited) if inherited else {}), **stated})


def _refuse_unknown(file: Path, prefix: str, stated: Iterable[Any], valid: Iterable[str]) -> None:
    for key in map(str, stated):
        if key == "kernel":
            raise InputError(f"{file}: `kernel` belongs in the experiment, under `machine:`.")
        if key not in valid:
            raise InputError(f"{file}: Unknown key '{prefix}{key}'. {suggest(key, valid)}")


def _validated(file: Path, prefix: str, kind: type, stated: Mapping[str, Any]) -> Any:
    # pydantic would double the time of `plan`, so a test checks the shipped ones.
    if file.is_relative_to(SHIPPED):
        return kind(**stated)
    from pydantic import TypeAdapter, ValidationError

    try:
        return TypeAdapter(kind).validate_python(stated)
    except ValidationError as error:
        first = error.errors()[0]
    key = prefix + ".".join(part for part in first["loc"] if isinstance(part, str))
    problem = {
        "missing": "is missing",
        "dict_type": "takes keys and values, as in {group: [a, b]}",
        "list_type": "takes a list, as in [a, b]",
        "sequence_str": "takes a list, as in [a, b]",
        "string_type": "takes text. Put the value in quotes",
    }.get(first["type"], f"is wrong. {first['msg']}")
    raise InputError(f"{file}: `{key}` {problem}.")
