"""Writes an experiment with every default filled in, so that running it repeats the run."""

import io
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from cryptbench.experiment import hosts, keys, values
from cryptbench.experiment.model import UNNAMED, Entry
from cryptbench.experiment.plan import Plan
from cryptbench.support import own_files, private
from cryptbench_guest.options import Option, Options, Value


def write(plan: Plan, clock: str, file: Path) -> None:
    """The files that the experiment names are copied to inputs/ beside it.

    A private value or file gets a stand-in, which `load` resolves for this account alone.
    """
    experiment, writer = plan.experiment, _Writer(file.parent)
    min_duration = plan.min_duration(clock)

    def workload(entry: Entry) -> dict[str, Any]:
        grows = experiment.registry.workloads[entry.name].grows
        is_growing = min_duration and not entry.given.keys() & set(grows)
        return writer.options(entry, automatic=grows if is_growing else ())

    document: dict[str, Any] = {"name": experiment.name}
    if experiment.description:
        document["description"] = experiment.description
    if experiment.plugins:
        document["plugins"] = [writer.copy(plugin) for plugin in experiment.plugins]
    machines = [_nested(_settings(m, clock) | writer.options(m)) for m in experiment.machines]
    document["machine"] = machines if len(machines) > 1 else machines[0]
    document["schemes"] = [{entry.name: writer.options(entry)} for entry in experiment.schemes]
    document["workloads"] = [{entry.name: workload(entry)} for entry in experiment.workloads]
    if (baseline := experiment.baseline) is None:
        document["baseline"] = "plain"
    else:
        level = writer.choice(baseline.level)
        document["baseline"] = {baseline.factor: level} if baseline.factor else level
    rounds = asdict(experiment.rounds)
    document["rounds"] = {key.name: writer.scalar(key, rounds[key.name]) for key in keys.ROUNDS}
    settings = vars(experiment) | {"min_duration": min_duration}
    document |= {key.name: writer.scalar(key, settings[key.name]) for key in keys.RUN}
    if experiment.budget:
        shares = experiment.budget.items()
        document["budget"] = {metric: values.show(keys.BUDGET, share) for metric, share in shares}
    if experiment.claims:
        document["claims"] = [writer.choice(claim.written()) for claim in experiment.claims]
    if experiment.hosts:
        document["hosts"] = [hosts.written(host) for host in experiment.hosts]
    _save(document, file)


def fix_sizes(file: Path, sizes: Mapping[str, Options]) -> None:
    """Puts the sizes that each workload grew to in place of `auto`."""
    document = YAML().load(file)
    for entry in document["workloads"]:
        for name, options in entry.items():
            options.update(sizes.get(name, {}))
    _save(document, file)


def _save(document: dict[str, Any], file: Path) -> None:
    text = io.BytesIO()
    YAML().dump(document, text)
    own_files.write(file, text.getvalue())


def _settings(machine: Entry, clock: str) -> dict[str, Any]:
    named = {} if machine.name == UNNAMED else {"name": machine.name}
    return named | {"clock": clock, "optional": machine.optional}


class _Writer:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.copies: dict[Path, str] = {}
        self.stand_ins: dict[Value, str] = {}

    def choice(self, part: Any) -> Any:
        """A baseline or a claim may choose its cells by a private value."""
        if isinstance(part, dict):
            return {key: self.choice(each) for key, each in part.items()}
        if isinstance(part, list):
            return [self.choice(each) for each in part]
        return self.stand_ins.get(part, part)

    def copy(self, file: Path) -> str:
        if file not in self.copies:
            self.copies[file] = f"inputs/{len(self.copies) + 1}/{file.name}"
            (self.folder / self.copies[file]).parent.mkdir(parents=True)
            shutil.copyfile(file, self.folder / self.copies[file])
        return self.copies[file]

    def scalar(self, option: Option, value: Value | None) -> Value:
        if value is not None and private.is_private(option, value):
            return self.stand_ins.setdefault(value, private.keep(str(value)))
        if value is not None and option.kind in ("flag", "count", "choice"):
            return value
        if value is not None and option.kind == "file":
            return self.copy(Path(str(value)))
        return values.show(option, value)

    def options(self, entry: Entry, automatic: Iterable[str] = ()) -> dict[str, Any]:
        written: dict[str, Any] = {}
        for name, option in entry.accepts.items():
            levels = entry.given.get(name, (None if name in automatic else option.default,))
            scalars = [self.scalar(option, level) for level in levels]
            written[name] = scalars if len(scalars) > 1 else scalars[0]
        return written


def _nested(flat: dict[str, Any]) -> dict[str, Any]:
    machine: dict[str, Any] = {}
    for key, value in flat.items():
        section, dot, name = key.partition(".")
        if dot:
            machine.setdefault(section, {})[name] = value
        else:
            machine[key] = value
    disk = machine["disk"]
    if disk["serial"]:
        del disk["size"]  # beside a host disk it would be taken for a claim about that disk
    return machine
