"""Finds the mistakes in a plug-in's class that would otherwise show in a guest, minutes later."""

from __future__ import annotations

import inspect
import re
import sys
from typing import Any, Iterator, get_args

from cryptbench_guest.block import BlockScheme
from cryptbench_guest.contract.component import Component
from cryptbench_guest.contract.platforms import ALL
from cryptbench_guest.contract.record import Cache
from cryptbench_guest.options import Option
from cryptbench_guest.scheme import Scheme
from cryptbench_guest.stacked import StackedScheme
from cryptbench_guest.workload import Workload

_WORD_LISTS = ("programs", "modules", "packages", "platforms", "disturbs", "grows")
_TO_WRITE: dict[type, tuple[str, ...]] = {
    BlockScheme: ("unlock", "lock"),
    StackedScheme: ("mount",),
    Scheme: ("create", "open", "close", "flush"),
    Workload: ("run",),
}


class Mistake(ValueError):
    """`line` is where the plug-in's file has it."""

    def __init__(self, plugin: type[Component], attribute: str, problem: str) -> None:
        super().__init__(f"`{attribute}` of {plugin.__name__} {problem}.")
        self.line = _line(plugin, rf"(def )?{attribute}\b")


def check(plugin: type[Component]) -> None:
    for attribute, problem in _problems(plugin):
        raise Mistake(plugin, attribute, problem)


def _problems(plugin: Any) -> Iterator[tuple[str, str]]:
    """Only the first counts, so each check may rely on those before it."""
    if not (isinstance(plugin.name, str) and re.fullmatch(r"\S+", plugin.name)):
        yield "name", "must be one word"
    for name, kind in (("accepts", Option), *((each, str) for each in _WORD_LISTS)):
        value = getattr(plugin, name, ())
        if isinstance(value, kind):
            yield name, "must be a tuple. One item needs a comma, as in `(item,)`"
        if not isinstance(value, (tuple, list, set)) or not all(isinstance(v, kind) for v in value):
            yield name, f"must be a tuple of {'options' if kind is Option else 'strings'}"
    options = [option.name for option in plugin.accepts]
    for name in (name for name in options if options.count(name) > 1):
        yield "accepts", f"has the option {name} twice"
    if not plugin.platforms or set(plugin.platforms) - set(ALL):
        yield "platforms", f"takes {' and '.join(ALL)}"
    if getattr(plugin, "cache", "cold") not in get_args(Cache):
        yield "cache", f"is one of {', '.join(get_args(Cache))}"
    if not isinstance(getattr(plugin, "tiny", {}), dict):
        yield "tiny", "must be a dict of options and their values"
    for attribute in ("grows", "tiny"):
        for name in (name for name in getattr(plugin, attribute, ()) if name not in options):
            yield attribute, f"names {name}, which is not in `accepts`: {', '.join(options)}"
    base = next(base for base in _TO_WRITE if issubclass(plugin, base))
    for method in _TO_WRITE[base]:
        if getattr(plugin, method) is getattr(base, method):
            yield method, f"is missing, and every {base.__name__} needs that method"
    if base is StackedScheme and not hasattr(plugin, "mount_type"):
        yield "mount_type", "is missing. It is the type that the mount table shows"
    for name in ("conflict", "space", "target", "implied"):
        if inspect.isfunction(inspect.getattr_static(plugin, name, None)):
            yield name, "must be a @classmethod, since the host calls it"


def _line(plugin: type, start: str) -> int:
    """Of the first such statement in the class, or else of the class."""
    lines = list(enumerate(inspect.getsource(sys.modules[plugin.__module__]).splitlines(), 1))
    first = next((n for n, text in lines if re.match(rf"\s*class {plugin.__name__}\b", text)), 1)
    for number, text in lines[first:]:
        if re.match(rf"\s+{start}", text):
            return number
        if re.match(r"\w", text):
            break
    return first
