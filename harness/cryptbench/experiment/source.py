"""An experiment's YAML as nodes that know their line.

Scalars stay text until an option's kind says what they are, so `no` and `010` hold no surprise.
Only the shapes that an experiment has are ever walked, which also defuses alias bombs.
"""

import codecs
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ruamel.yaml import YAML, MappingNode, ScalarNode, SequenceNode
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from cryptbench.errors import InputError, suggest

MAX_FILE_BYTES = 256 * 1024
SCALES = ("reduced", "full")


@dataclass(frozen=True)
class Node:
    file: Path
    yaml: ScalarNode | SequenceNode | MappingNode
    scale: str = SCALES[0]

    @property
    def place(self) -> str:
        return f"{self.file}:{self.yaml.start_mark.line + 1}"

    @property
    def is_list(self) -> bool:
        return isinstance(self.yaml, SequenceNode)

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.yaml, MappingNode)

    @property
    def is_empty(self) -> bool:
        return isinstance(self.yaml, ScalarNode) and not self.yaml.value and not self.yaml.style

    def error(self, message: str) -> InputError:
        return InputError(f"{self.place}: {message}")

    def text(self, what: str) -> str:
        if not isinstance(self.yaml, ScalarNode):
            raise self.error(
                f"{what} takes one value, not a {'list' if self.is_list else 'mapping'}."
            )
        if self.is_empty:
            raise self.error(f"{what} has no value. Give it one, or delete the key.")
        return str(self.yaml.value).strip()

    def name(self, what: str, valid: Iterable[str]) -> str:
        """One of `valid`, in any letter case."""
        word = self.text(f"A {what}")
        known = {name.lower(): name for name in valid}
        if word.lower() in known:
            return known[word.lower()]
        if word[:1].isdigit() and what == "key":
            raise self.error(f"'{word}' was cut off by a comma inside braces. Quote the value.")
        raise self.error(f"Unknown {what} '{word}'. {suggest(word, known.values())}")

    def levels(self) -> list["Node"]:
        """A list's items, or the one value that stands in place of a list."""
        if not self.is_list:
            return [self]
        if not self.yaml.value:
            raise self.error("This list is empty. Give it at least one item.")
        return [self._child(item) for item in self.yaml.value]

    def pairs(self, what: str) -> list[tuple["Node", "Node"]]:
        if self.is_empty:
            return []
        if not self.is_mapping:
            raise self.error(f"{what} takes keys and values, as in {{key: value}}.")
        pairs = [(Node(self.file, key), self._child(value)) for key, value in self.yaml.value]
        seen = set()
        for key, _ in pairs:
            word = key.text("A key").lower()
            if word in seen:
                raise key.error(f"'{word}' is given twice. For several levels, write a list.")
            seen.add(word)
        return pairs

    def fields(self, what: str, valid: Iterable[str]) -> dict[str, "Node"]:
        names = list(valid)
        return {key.name("key", names): value for key, value in self.pairs(what)}

    def _child(self, yaml: ScalarNode | SequenceNode | MappingNode) -> "Node":
        """Any value may be {reduced: ..., full: ...}, which stands for that of the chosen scale."""
        child = Node(self.file, yaml, self.scale)
        pairs = yaml.value if child.is_mapping else []
        by_scale = {k.value.lower(): v for k, v in pairs if isinstance(k, ScalarNode)}
        if not by_scale.keys() & set(SCALES):
            return child
        if len(pairs) != len(SCALES) or by_scale.keys() != set(SCALES):
            raise child.error("Give both scales and nothing else, as in {reduced: 8MiB, full: 1G}.")
        return Node(self.file, by_scale[self.scale], self.scale)


def read(file: Path, scale: str = SCALES[0]) -> Node:
    try:
        with file.open("rb") as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{file} is larger than an experiment may be ({MAX_FILE_BYTES} bytes).")
    try:
        root = YAML(typ="safe", pure=True).compose(_as_typed(_decode(data)))
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = " Indent with spaces, not tabs." if "'\\t'" in str(error.problem) else ""
        raise InputError(f"{file}:{line}: Not valid YAML: {error.problem}.{hint}") from None
    except (YAMLError, RecursionError):
        raise InputError(f"{file}:1: Not valid YAML. Save it as plain UTF-8 text.") from None
    if root is None:
        raise InputError(f"{file}:1: The file is empty. It needs `schemes:` and `workloads:`.")
    return Node(file, root, scale)


def _decode(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


def _as_typed(text: str) -> str:
    """Text copied from a web page brings no-break spaces and Markdown's fences with it."""
    return re.sub(r"^```\w*\r?$", "", text.replace("\N{NO-BREAK SPACE}", " "), flags=re.MULTILINE)
