"""Expands entries into variants, and labels each by what sets it apart."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cryptbench.experiment import keys, values
from cryptbench.experiment.model import UNNAMED, Entry
from cryptbench.images.kernels import Kernel
from cryptbench.support import private
from cryptbench.support.errors import InputError
from cryptbench_guest.options import Option, Options, Value

# These mean the same for every scheme, so they vary as soon as any two schemes differ in them.
_COMMON = ("filesystem", "mount_options", "mkfs_options", "compression", "volume_size", "backing")
STACK, LAYERS = "stack", "layers"


@dataclass(frozen=True, eq=False)
class Variant:
    """One machine, scheme or workload, with one value for each option."""

    name: str
    place: str
    accepts: Mapping[str, Option]
    given: Options
    varying: tuple[str, ...] = ()
    label: str = ""
    optional: bool = False
    beside: Path | None = None

    @property
    def options(self) -> Options:
        return {name: option.default for name, option in self.accepts.items()} | self.given

    @property
    def files(self) -> dict[str, Path]:
        return {n: Path(value) for n, value in self.given.items() if self.accepts[n].kind == "file"}

    @property
    def is_stack(self) -> bool:
        return self.name == STACK and LAYERS in self.accepts

    @property
    def levels(self) -> dict[str, Value]:
        options = self.options
        return {name: options[name] for name in self.varying if options[name] is not None}


def expand(entries: Iterable[Entry]) -> list[Variant]:
    return [
        Variant(
            entry.name,
            entry.place,
            entry.accepts,
            given,
            optional=entry.optional,
            beside=entry.beside,
        )
        for entry in entries
        for given in entry.combinations()
    ]


def labelled(variants: Sequence[Variant]) -> list[Variant]:
    seen: dict[tuple[str, str], set[Value | None]] = {}
    for variant in variants:
        for name, value in variant.options.items():
            seen.setdefault(_family(variant, name), set()).add(value)
    for family, levels in seen.items():
        if family[1].startswith("sysctl.") and any(family[1] not in v.accepts for v in variants):
            levels.add(None)

    by_label: dict[str, Variant] = {}
    for variant in variants:
        varying = tuple(name for name in variant.accepts if len(seen[_family(variant, name)]) > 1)
        variant = replace(variant, varying=varying)
        text = label(variant)
        if text in by_label:
            raise InputError(f"{variant.place}: '{text}' is listed twice. Delete one of them.")
        by_label[text] = replace(variant, label=text)
    return list(by_label.values())


def _family(variant: Variant, option: str) -> tuple[str, str]:
    return ("" if option in _COMMON else variant.name, option)


def shown(option: Option, value: Value) -> Value:
    """As results may hold it."""
    return Kernel(str(value)).name if option == keys.KERNEL else private.shown(option, value)


def label(variant: Variant) -> str:
    levels = variant.levels
    words = [variant.name]
    if variant.name == UNNAMED and "image" in variant.accepts:
        words = [str(levels.pop("image", variant.options["image"]))]
    if variant.is_stack:
        words = [variant.options[LAYERS]]
        levels.pop(LAYERS, None)
    for name, level in levels.items():
        option = variant.accepts[name]
        if text := values.show(option, shown(option, level)):
            words.append(f"{name}={text}")
    return " ".join(words)
