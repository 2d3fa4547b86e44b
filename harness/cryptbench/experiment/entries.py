"""The `schemes:` and `workloads:` of an experiment file."""

import itertools
import re
from collections.abc import Iterator, Mapping

from cryptbench.experiment import keys, platforms, spellings
from cryptbench.experiment.levels import Levels, bounded, levels_of, within_limit
from cryptbench.experiment.model import Entry
from cryptbench.experiment.source import Node
from cryptbench.support.errors import suggest
from cryptbench_guest.options import Option, Options
from cryptbench_guest.session.registry import Registry

_KIND = "layer"


def schemes(node: Node, registry: Registry) -> tuple[Entry, ...]:
    def entries(key: Node, options: Node | None) -> Iterator[Entry]:
        if " on " in key.text("A scheme").lower():
            raise key.error(f"Layers go in a stack: `- stack: {key.text('A scheme')}`.")
        name = key.name("scheme", registry.schemes)
        if registry.schemes[name] is registry.stack:
            yield from _stacks(key, options, registry)
            return
        accepts = registry.accepts(name)
        for levels in _levels(options, name, accepts):
            yield platforms.with_each_default(Entry(name, key.place, accepts, levels), registry)

    return within_limit(entry for pair in _named(node, "scheme") for entry in entries(*pair))


def workloads(node: Node, registry: Registry) -> tuple[Entry, ...]:
    def entries(key: Node, options: Node | None) -> Iterator[Entry]:
        name = key.name("workload", registry.workloads)
        accepts = registry.accepts(name) | {keys.TRACE.name: keys.TRACE}
        return (
            Entry(name, key.place, accepts, levels) for levels in _levels(options, name, accepts)
        )

    return within_limit(entry for pair in _named(node, "workload") for entry in entries(*pair))


def _named(node: Node, what: str) -> list[tuple[Node, Node | None]]:
    found: list[tuple[Node, Node | None]] = []
    for item in bounded(node):
        pairs = item.pairs(what) if item.is_mapping else [(item, None)]
        if node.is_list and len(pairs) > 1:
            raise pairs[1][0].error(f"Indent this under its {what}, or start a new item with '- '.")
        found += pairs
    if not found:
        raise node.error(f"Name at least one {what}.")
    return found


def _levels(node: Node | None, name: str, accepts: Mapping[str, Option]) -> list[Levels]:
    fields = spellings.fields(node, name, accepts) if node else {}
    ciphers = spellings.take_ciphers(fields, accepts)
    return [cipher | levels_of(accepts, fields) for cipher in ciphers]


def _stacks(key: Node, node: Node | None, registry: Registry) -> Iterator[Entry]:
    """An entry for each order, since each has the options of its own layers."""
    if node is None or node.is_empty:
        raise key.error("A stack needs its layers, as in `stack: ext4 on luks`.")
    pairs = node.pairs("stack") if node.is_mapping else []
    sections = {name.text("A key").lower(): section for name, section in pairs} or {"layers": node}
    if "layers" not in sections:
        raise node.error("This stack needs `layers:`, as in `layers: ext4 on luks`.")
    orders = [
        (each, re.split(r"\s+on\s+", each.text("layers").lower()))
        for each in bounded(sections.pop("layers"))
    ]
    own = {
        name: sections.pop(name)
        for name in registry.accepts(registry.stack.name)
        if name in sections
    }
    kinds = {name: kind for name, section in sections.items() if (kind := _kind(section, registry))}
    used = {name for _, names in orders for name in names}
    for name in sections.keys() - used:
        raise sections[name].error(f"'{name}' is not one of the layers. {suggest(name, used)}")
    for order, names in orders:
        options: Options = {"layers": " on ".join(names)}
        options |= {f"{name}.{_KIND}": kinds[name] for name in names if name in kinds}
        for name in names:
            if name not in kinds and name not in registry.layers:
                advice = (
                    "Join layers with `on`."
                    if re.search(r"[\s,]", name)
                    else suggest(name, registry.layers)
                )
                raise order.error(f"Unknown layer '{name}'. {advice}")
        if problem := registry.stack.impossibility(options):
            raise order.error(f"`{options['layers']}` cannot exist: {problem}.")
        accepts = registry.accepts(registry.stack.name, options)
        each = (_of_layer(name, sections[name], accepts) for name in names if name in sections)
        for layers in itertools.product(*each):
            given: Levels = {key: levels for layer in layers for key, levels in layer.items()}
            given |= {key: (value,) for key, value in options.items()} | levels_of(accepts, own)
            yield Entry(registry.stack.name, key.place, accepts, given)


def _kind(section: Node, registry: Registry) -> str | None:
    """Of a layer with a name of its own."""
    kinds = (value for key, value in section.pairs("A layer") if key.text("A key").lower() == _KIND)
    return next((kind.name("layer", registry.layers) for kind in kinds), None)


def _of_layer(name: str, section: Node, accepts: Mapping[str, Option]) -> list[Levels]:
    prefix = f"{name}."
    own = {key.removeprefix(prefix): accepts[key] for key in accepts if key.startswith(prefix)}
    return [
        {prefix + key: each for key, each in levels.items()}
        for levels in _levels(section, name, own)
    ]
