"""What was measured and on what, and what a run of that kind cannot show."""

from collections.abc import Iterable, Iterator

from cryptbench.analysis.series import CPU_COSTS
from cryptbench.report import words
from cryptbench.report.run import Run
from cryptbench.results.records import Level

EXTENDED = "The run was extended"


def outline(run: Run) -> list[str]:
    """A few words on each, in the order in which they matter."""
    workloads = _workloads(run)
    named = words.listing(workloads)
    parts = [named if len(named) <= 24 else words.counted(len(workloads), "workload")]
    ciphers, sectors = _read_back(run, "cipher"), _read_back(run, "sector_size")
    parts += ciphers if len(ciphers) == 1 else []
    parts += [words.listing(_read_back(run, "filesystem"), 2), _processors(run)]
    parts += [words.listing([short for short, _ in _disks(run)], 1), _rounds(run)]
    parts += [f"{sectors[0]} sectors"] if len(sectors) == 1 else []
    return [part for part in parts if part]


def conditions(run: Run) -> dict[str, str]:
    ciphers = words.listing(_read_back(run, "cipher"), 2)
    sectors = words.listing(_read_back(run, "sector_size"), 2)
    machine = [_processors(run)]
    if not _is_native(run):
        machine = [words.listing(_set(run, key), 2) for key in ("image", "memory")] + machine
    hosts = run.manifest.hosts.values() or [run.manifest.host]
    extended = [note for note in run.manifest.notes if note.startswith(EXTENDED)]
    found = {
        "Workloads": words.listing(_workloads(run)),
        "Ciphers": _joined([ciphers, sectors and f"in sectors of {sectors}"]),
        "File system": words.listing(_read_back(run, "filesystem")),
        "Machine": _joined(machine),
        "Host": words.listing(_distinct(str(host.get("cpu", "")) for host in hosts), 1),
        "Disk": words.listing([full for _, full in _disks(run)], 1),
        "Rounds": " ".join([f"{run.rounds}." if extended else str(run.rounds or ""), *extended]),
    }
    return {name: text for name, text in found.items() if text}


def limits(run: Run) -> Iterator[str]:
    if "1" in _read_back(run, "disks"):
        yield (
            "The members of the RAID share one disk. That shows CPU cost and write "
            "amplification, not the speed of an array."
        )
    if run.memory_rows and not run.disk_rows:
        yield "No disk took part, so this says nothing of what a disk workload will cost."
    elif "counted" in run.clocks:
        yield "It shows no real speed or latency, since instructions differ in the time they take."
    elif any(row.metric in CPU_COSTS and row.verdict for row in run.disk_rows):
        yield "CPU cost is that of these workloads alone, not a whole server's load."
    if "imported" in run.clocks:
        yield "These results were imported, with no proof of encryption or record of the machine."
    yield "It says nothing of other workloads or hardware, or of a cipher's strength."


def _is_native(run: Run) -> bool:
    return "native" in run.clocks


def _workloads(run: Run) -> list[str]:
    return _distinct(row.workload for row in run.answer_rows)


def _rounds(run: Run) -> str:
    if run.rounds:
        return words.counted(run.rounds, "round")
    return words.counted(len(run.measured), "measurement")


def _processors(run: Run) -> str:
    if _is_native(run):
        cores = run.manifest.host.get("cores")
        return f"no VM, {words.counted(cores, 'core')}" if isinstance(cores, int) else "no VM"
    counts = _set(run, "vcpus")
    return f"{words.listing(counts)} vCPU{'' if counts == ['1'] else 's'}" if counts else ""


def _disks(run: Run) -> list[tuple[str, str]]:
    """Each kind of disk, in short and in full."""
    found = []
    for machine in run.manifest.machines.values():
        medium = machine.settings.get("disk.media", "unthrottled")
        if machine.settings.get("disk.directory"):
            found.append(("loop device", "a file behind a direct-I/O loop device"))
        elif device := machine.settings.get("disk.device") or machine.settings.get("disk.pci"):
            found.append(("real disk", f"the device {device}"))
        elif medium != "unthrottled":
            found.append((f"modelled {medium}", f"a model of the medium {medium}"))
        elif not _is_native(run):
            found.append(("virtual disk", "virtual, in a file on the host"))
    return list(dict.fromkeys(found))


def _set(run: Run, key: str) -> list[str]:
    machines = run.manifest.machines.values()
    return _levels(key, (each.settings[key] for each in machines if key in each.settings))


def _read_back(run: Run, key: str) -> list[str]:
    """A layer of a stack puts its name before the key, as in luks.cipher."""
    settings = (pair for trial in run.examples for pair in trial.settings.items())
    return _levels(key, (value for name, value in settings if name.rpartition(".")[2] == key))


def _levels(key: str, values: Iterable[Level]) -> list[str]:
    return _distinct(words.level(key, value) for value in values)


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, texts)))


def _joined(parts: Iterable[str]) -> str:
    return ", ".join(filter(None, parts))
