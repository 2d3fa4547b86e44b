"""Reads an image.yaml. Each mistake is reported with its file and key."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, fields
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, StringConstraints, TypeAdapter, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from cryptbench.support import user_text
from cryptbench.support.errors import InputError, suggest

_MAX_BYTES = 256 * 1024
Word = Annotated[str, StringConstraints(pattern=r"^\w[\w.+:=~/-]*$")]


class Bootstrap(BaseModel):
    suite: Word | None = None
    architecture: Literal["amd64", "i386"] | None = None


class Declaration(BaseModel):
    summary: str
    extends: str | None = None
    bootstrap: Bootstrap = Bootstrap()
    packages: dict[str, list[Word]] = {}  # in groups, whose names are free
    renamed: dict[str, Word] = {}
    checks: list[str] = []
    modules: list[Word] = []
    without_modules: list[Word] = []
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
    _refuse_unknown(file, "", stated, Declaration.model_fields)
    if isinstance(bootstrap := stated.get("bootstrap"), dict):
        _refuse_unknown(file, "bootstrap.", bootstrap, Bootstrap.model_fields)
    declared: Declaration = _validated(file, "", Declaration, stated)
    return declared


def section(file: Path, kind: type, inherited: Any, stated: Mapping[str, Any] | None) -> Any:
    """`cloud` or `windows`: the stated keys replace the inherited ones."""
    if stated is None:
        return inherited
    prefix = f"{kind.__name__.lower()}."
    _refuse_unknown(file, prefix, stated, [field.name for field in fields(kind)])
    return _validated(file, prefix, kind, {**(asdict(inherited) if inherited else {}), **stated})


def _refuse_unknown(file: Path, prefix: str, stated: Iterable[Any], valid: Iterable[str]) -> None:
    for key in map(str, stated):
        if key == "kernel":
            raise InputError(f"{file}: `kernel` belongs in the experiment, under `machine:`.")
        if key not in valid:
            raise InputError(f"{file}: Unknown key '{prefix}{key}'. {suggest(key, valid)}")


def _validated(file: Path, prefix: str, kind: type, stated: Mapping[str, Any]) -> Any:
    try:
        return TypeAdapter(kind).validate_python(stated)
    except ValidationError as error:
        first = error.errors()[0]
    key = prefix + ".".join(part for part in first["loc"] if isinstance(part, str))
    problem = {
        "missing": "is missing",
        "model_type": "takes keys and values",
        "dict_type": "takes keys and values, as in {group: [a, b]}",
        "list_type": "takes a list, as in [a, b]",
        "sequence_str": "takes a list, as in [a, b]",
        "string_type": "takes text. Put the value in quotes",
        "string_pattern_mismatch": "takes names without spaces or commas",
    }.get(first["type"], f"is wrong. {first['msg']}")
    raise InputError(f"{file}: `{key}` {problem}.")
