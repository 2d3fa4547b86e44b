"""Finds every scheme and workload: the shipped ones, and those in users' plug-in files."""

from __future__ import annotations

import hashlib
import importlib
import importlib.util
import pkgutil
import sys
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Iterable, Iterator, cast

from cryptbench_guest import schemes, workloads
from cryptbench_guest.contract.component import Component
from cryptbench_guest.contract.platforms import ALL, HERE, Platform, Platforms
from cryptbench_guest.options import Option
from cryptbench_guest.scheme import Scheme
from cryptbench_guest.schemes import windows as windows_schemes
from cryptbench_guest.workload import Workload
from cryptbench_guest.workloads import windows as windows_workloads


class Registry:
    """Each platform may declare a name its own way, as both do for `plain`.

    `schemes` and `workloads` hold every name, as the first of `platforms` declares it that does.
    """

    def __init__(self, plugins: Iterable[Path] = (), platforms: Platforms = (HERE,)) -> None:
        self.platforms = platforms
        self.declared: dict[Platform, dict[str, type[Component]]] = {each: {} for each in ALL}
        self.schemes: dict[str, type[Scheme]] = {}
        self.workloads: dict[str, type[Workload]] = {}
        for package in (schemes, workloads, windows_schemes, windows_workloads):
            for found in pkgutil.iter_modules(package.__path__):
                with _unless_it_needs_linux():
                    self._add(importlib.import_module(f"{package.__name__}.{found.name}"))
        for plugin in plugins:
            with _unless_it_needs_linux():
                self.add_plugin(plugin)

    def runs_here(self, name: str) -> bool:
        return name in self.declared[HERE]

    def scheme(self, platform: Platform, name: str) -> type[Scheme]:
        return cast("type[Scheme]", self.declared[platform][name])

    def workload(self, platform: Platform, name: str) -> type[Workload]:
        return cast("type[Workload]", self.declared[platform][name])

    def declarations(self, name: str) -> list[type[Component]]:
        """Those of `platforms`, or the others' if they have none."""
        own = [self.declared[each][name] for each in self.platforms if name in self.declared[each]]
        return own or [names[name] for names in self.declared.values() if name in names]

    def accepts(self, name: str) -> dict[str, Option]:
        """Every option and choice that one of its declarations has."""
        merged: dict[str, Option] = {}
        for component in self.declarations(name):
            for option in component.accepts:
                known = merged.get(option.name, option)
                choices = tuple(dict.fromkeys((*known.choices, *option.choices)))
                merged[option.name] = replace(known, choices=choices)
        return merged

    def add_plugin(self, file: Path) -> None:
        name = f"cryptbench_plugin_{hashlib.sha256(bytes(file)).hexdigest()[:12]}"
        specification = importlib.util.spec_from_file_location(name, file)
        if not specification or not specification.loader:
            raise ValueError("a plug-in is a file that ends in .py")
        module = sys.modules[name] = importlib.util.module_from_spec(specification)
        specification.loader.exec_module(module)
        if not self._add(module):
            raise ValueError("it defines no Scheme or Workload class with a name")

    def _add(self, module: ModuleType) -> int:
        declared = [
            found
            for found in vars(module).values()
            if isinstance(found, type)
            and issubclass(found, (Scheme, Workload))
            and found.__module__ == module.__name__
            and "name" in vars(found)
        ]
        for component in declared:
            name, is_scheme = component.name, issubclass(component, Scheme)
            is_other_kind = name in (self.workloads if is_scheme else self.schemes)
            if is_other_kind or any(name in self.declared[each] for each in component.platforms):
                raise ValueError(f"the name '{name}' is taken")
            for platform in component.platforms:
                self.declared[platform][name] = component
            preferred = self.declarations(name)[0]
            if issubclass(preferred, Scheme):
                self.schemes[name] = preferred
            elif issubclass(preferred, Workload):
                self.workloads[name] = preferred
        return len(declared)


@contextmanager
def _unless_it_needs_linux() -> Iterator[None]:
    """Python on Windows lacks pty, fcntl and the like. The plan sends it no task that uses them."""
    try:
        yield
    except (ImportError, AttributeError):
        if HERE == "linux":
            raise
