"""Reads an experiment file. Each mistake is reported with its file and line."""

import re
import secrets
import traceback
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from ruamel.yaml import ScalarNode

from cryptbench.experiment import claims, hosts, keys, platforms, source, values
from cryptbench.experiment.model import UNNAMED, Baseline, Entry, Experiment, Rounds
from cryptbench.experiment.source import Node
from cryptbench.results.manifest import HEADLINE
from cryptbench.support import paths, private
from cryptbench.support.errors import InputError, suggest
from cryptbench_guest.options import Option, Options, Value
from cryptbench_guest.session.registry import Registry

SHIPPED = paths.DATA / "experiments"
MAX_CELLS = 5000
_SECTIONS = ("name", "description", "plugins", "machine", "schemes", "workloads", "baseline")

Levels = dict[str, tuple[Value | None, ...]]


def shipped() -> dict[str, Path]:
    return {file.stem: file for file in sorted(SHIPPED.rglob("*.yaml"))}


def locate(name_or_path: str) -> Path:
    path = Path(name_or_path).expanduser()
    if path.is_file():
        return path
    if name_or_path in shipped():
        return shipped()[name_or_path]
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"There is no file {path}. `cryptbench list experiments` shows others.")
    raise InputError(f"Unknown experiment '{name_or_path}'. {suggest(name_or_path, shipped())}")


def load(file: Path, scale: str = source.SCALES[0]) -> Experiment:
    root = source.read(file, scale)
    _put_back_private_values(root)
    top = root.fields(
        "An experiment",
        [*_SECTIONS, "rounds", "budget", "claims", "hosts", *(key.name for key in keys.RUN)],
    )
    for required in ("schemes", "workloads"):
        if required not in top:
            raise root.error(f"`{required}:` is missing. `cryptbench list {required}` shows them.")
    clock, machines = _machines(top.get("machine"), root)
    registry = Registry(platforms=platforms.used_by(machines))
    plugins = (
        tuple(_plugin(n, registry) for n in top["plugins"].levels()) if "plugins" in top else ()
    )
    schemes = {name: registry.accepts(name).values() for name in registry.schemes}
    workloads = {
        name: (*registry.accepts(name).values(), keys.TRACE) for name in registry.workloads
    }
    settings = _settings(keys.RUN, top)
    if settings["seed"] is None:
        settings["seed"] = secrets.randbelow(10**9)
    if settings["cells"] == "claimed" and "claims" not in top:
        raise top["cells"].error("There are no `claims:` to choose the cells by. Add some.")
    return Experiment(
        file=file,
        name=top["name"].text("name") if "name" in top else file.stem,
        description=top["description"].text("description") if "description" in top else "",
        plugins=plugins,
        registry=registry,
        clock=clock,
        machines=machines,
        schemes=tuple(
            platforms.with_each_default(entry, registry)
            for entry in _entries(top["schemes"], "scheme", schemes)
        ),
        workloads=_entries(top["workloads"], "workload", workloads),
        baseline=_baseline(top["baseline"]) if "baseline" in top else None,
        rounds=_rounds(top.get("rounds")),
        budget=_budget(top["budget"]) if "budget" in top else {},
        claims=tuple(map(claims.read, _bounded(top["claims"]))) if "claims" in top else (),
        hosts=hosts.read(_bounded(top["hosts"])) if "hosts" in top else (),
        **settings,
    )


def _put_back_private_values(root: Node) -> None:
    """The experiment in a results folder has stand-ins for them."""
    pending, seen = [root.yaml], set()
    while pending:
        if id(yaml := pending.pop()) in seen:
            continue
        seen.add(id(yaml))
        if not isinstance(yaml, ScalarNode):
            pending += [item[1] if isinstance(item, tuple) else item for item in yaml.value]
        elif private.STAND_IN.fullmatch(name := yaml.value):
            yaml.value = private.look_up(name)
            if yaml.value is None:
                raise Node(root.file, yaml).error(
                    f"{name} stands for a private value, which stayed with the account that made "
                    "this run. Write your own in its place."
                )


def _value(option: Option, node: Node) -> Value | None:
    text = node.text(option.name)
    if text.lower() == "auto" and "auto" not in option.choices:
        return None
    if option.kind == "file":
        return str(_file(node))
    try:
        return values.parse(option, text)
    except ValueError as error:
        hint = f" For several levels, write [{text}]." if ", " in text else ""
        raise node.error(f"{option.name}: {error}{hint}") from None


def _levels(accepts: Mapping[str, Option], fields: Mapping[str, Node]) -> Levels:
    found: Levels = {}
    for name, node in fields.items():
        found[name] = tuple(_value(accepts[name], level) for level in _bounded(node))
        if len(set(found[name])) < len(found[name]):
            raise node.error(f"{name} lists one level twice. Delete one of them.")
    return found


def _bounded(node: Node) -> list[Node]:
    levels = node.levels()
    if len(levels) > 200:
        raise node.error("A list may hold 200 items at most. Split the experiment.")
    return levels


def _settings(accepts: Iterable[Option], fields: Mapping[str, Node]) -> Options:
    """Options that take one value and are no factor."""
    settings = {}
    for option in accepts:
        given = _value(option, fields[option.name]) if option.name in fields else None
        settings[option.name] = option.default if given is None else given
    return settings


def _within_limit(entries: Iterable[Entry]) -> tuple[Entry, ...]:
    kept, total = [], 0
    for entry in entries:
        total += entry.count
        if total > MAX_CELLS:
            raise InputError(f"{entry.place}: The lists multiply to over {MAX_CELLS} cells.")
        kept.append(entry)
    return tuple(kept)


def _entries(node: Node, what: str, known: Mapping[str, Iterable[Option]]) -> tuple[Entry, ...]:
    def entry(key: Node, options: Node | None) -> Entry:
        name = key.name(what, known)
        accepts = {option.name: option for option in known[name]}
        fields = options.fields(name, accepts) if options else {}
        return Entry(name, key.place, accepts, _levels(accepts, fields))

    def named(item: Node) -> list[tuple[Node, Node]] | list[tuple[Node, None]]:
        if not item.is_mapping:
            return [(item, None)]
        pairs = item.pairs(what)
        if node.is_list and len(pairs) > 1:
            raise pairs[1][0].error(f"Indent this under its {what}, or start a new item with '- '.")
        return pairs

    entries = _within_limit(entry(*pair) for item in _bounded(node) for pair in named(item))
    if not entries:
        raise node.error(f"Name at least one {what}.")
    return entries


def _machines(node: Node | None, root: Node) -> tuple[str, tuple[Entry, ...]]:
    accepts = {option.name: option for option in keys.MACHINE}
    accepts |= {f"disk.{option.name}": option for option in keys.DISK}
    if node is None:
        return "auto", (Entry(UNNAMED, root.place, accepts, {}),)
    clocks: set[str] = set()

    def entries(machine: Node) -> Iterable[Entry]:
        single = [key.name for key in keys.MACHINE_SETTINGS]
        fields = machine.fields("machine", [*accepts, *single, "disk", "sysctl"])
        settings = _settings(keys.MACHINE_SETTINGS, fields)
        clocks.add(settings["clock"])
        fields = {name: field for name, field in fields.items() if name not in single}
        sysctls = _sysctls(fields.pop("sysctl")) if "sysctl" in fields else {}
        own = accepts | {name: keys.sysctl(name) for name in sysctls}
        disks = _bounded(fields.pop("disk")) if "disk" in fields else [None]
        shared = _levels(own, fields | sysctls)
        for disk in disks:
            parts = disk.fields("disk", (option.name for option in keys.DISK)) if disk else {}
            levels = _levels(own, {f"disk.{name}": part for name, part in parts.items()})
            name = settings["name"] or UNNAMED
            yield Entry(name, machine.place, own, shared | levels, settings["optional"])

    machines = _within_limit(entry for machine in _bounded(node) for entry in entries(machine))
    if all(machine.optional for machine in machines):
        raise node.error("Every machine is optional. Leave `optional:` off one of them.")
    if len(clocks) > 1:
        raise node.error("One run has one clock. Give every machine the same.")
    return clocks.pop(), machines


def _sysctls(node: Node) -> dict[str, Node]:
    for key, _ in node.pairs("sysctl"):
        if not re.fullmatch(r"\w+(\.[\w-]+)+", key.text("A sysctl"), re.ASCII):
            raise key.error("A sysctl's name looks like vm.dirty_ratio.")
    return {f"sysctl.{key.text('A sysctl')}": value for key, value in node.pairs("sysctl")}


def _rounds(node: Node | None) -> Rounds:
    if node is None:
        return Rounds(**_settings(keys.ROUNDS, {}))
    if not node.is_mapping:
        number = _value(replace(keys.ROUNDS[0], name="rounds"), node)
        return Rounds(**_settings(keys.ROUNDS, {"min": node, "max": node} if number else {}))
    fields = node.fields("rounds", (option.name for option in keys.ROUNDS))
    settings = _settings(keys.ROUNDS, fields)
    if "min" in fields and "max" in fields and settings["min"] > settings["max"]:
        raise node.error("rounds: min is above max. Swap them.")
    if "max" in fields:
        settings["min"] = min(settings["min"], settings["max"])
    settings["max"] = max(settings["min"], settings["max"])
    return Rounds(**settings)


def _budget(node: Node) -> dict[str, float]:
    """By metric. A bare share is for each workload's headline."""
    pairs = node.pairs("budget") if node.is_mapping else []
    shares = {key.text("A metric").lower(): value for key, value in pairs} or {HEADLINE: node}
    return {metric: float(_value(keys.BUDGET, share) or 0) for metric, share in shares.items()}


def _baseline(node: Node) -> Baseline:
    if not node.is_mapping:
        return Baseline(None, node.text("baseline"), node.place)
    pairs = node.pairs("baseline")
    if len(pairs) != 1:
        raise node.error("baseline names one level of one factor, as in {vcpus: 1}.")
    factor, level = pairs[0]
    return Baseline(factor.text("A factor").lower(), level.text("baseline"), node.place)


def _file(node: Node) -> Path:
    file = node.file.parent / Path(node.text("A file")).expanduser()
    if not file.is_file():
        raise node.error(f"There is no file {file}. Paths start from the experiment's folder.")
    return file.resolve()


def _plugin(node: Node, registry: Registry) -> Path:
    file = _file(node)
    try:
        registry.add_plugin(file)
    except Exception as error:  # users' code may raise anything
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(file)]
        place = f"{file}:{lines[-1]}" if lines else file
        raise node.error(f"Cannot load the plug-in {place}: {error}") from None
    return file
