"""Turning measurements that were made elsewhere into a results folder."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from cryptbench import __version__
from cryptbench.analysis.quantities import DecimalMark
from cryptbench.importer import cipher_benchmark, fio_reports
from cryptbench.importer.direction import Directions
from cryptbench.importer.layouts import long_table
from cryptbench.importer.measurements import (
    UNNAMED_MACHINE,
    Measurement,
    name_key,
    read_measurements,
)
from cryptbench.results.folder import ResultsFolder
from cryptbench.results.manifest import Manifest
from cryptbench.results.records import Metric, Trial
from cryptbench.support import sheets
from cryptbench.support.errors import InputError, suggest

UNKNOWN_HOST = "unknown"
PLAIN_SYNONYMS = {"none", "unencrypted", "noencryption", "notencrypted", "plaintext", "baseline"}

_REPEAT = re.compile(r"(.+?)[-_. ](?:(?:run|round|r)[-_ ]?)?\d\d?")


def import_files(
    sources: Sequence[Path],
    destination: Path,
    baseline: str | None = None,
    decimal: DecimalMark | None = None,
    better: Sequence[str] = (),
) -> ResultsFolder:
    """The folder is created only once everything has been understood."""
    measurements, notes = _read(sources, baseline, decimal)
    if all(each.value is None for each in measurements):
        raise InputError(f"{sources[0]} has no number that was measured. Fill in the values.")
    if not measurements[0].round:
        notes.append("There are no rounds, so the measurements are not paired.")
    schemes = list(dict.fromkeys(each.cell.scheme for each in measurements))
    if baseline is None:
        baseline = _default_baseline(schemes, are_ciphers=measurements[0].in_memory)
    baseline = _named(baseline, schemes)
    trials = list(_trials(measurements, baseline, Directions(better, measurements)))
    names = [_valid(source.name) for source in sources]
    manifest = Manifest(
        cryptbench=__version__,
        name=_valid(destination.name if names[1:] else sources[0].stem),
        description=f"Imported from {', '.join(dict.fromkeys(names))}.",
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        clock="imported",
        imported_trials=len(trials),
        notes=notes,
    )
    folder = ResultsFolder.create(destination)
    folder.write_manifest(manifest)
    folder.append(trials)
    return folder


def _read(
    sources: Sequence[Path], baseline: str | None, decimal: DecimalMark | None
) -> tuple[list[Measurement], list[str]]:
    if len({source.resolve() for source in sources}) < len(sources):
        raise InputError("A file is named twice, and would count twice. Name each once.")
    readings = [sheets.read(source) for source in sources]
    texts = [sheets.text_of(each) for each in readings]
    outputs = list(zip(sources, texts, _file_labels(sources), strict=True))
    if all(map(fio_reports.is_fio_output, texts)):
        found = [each for output in outputs for each in fio_reports.read_fio_reports(*output)]
        return found, []
    if all(map(cipher_benchmark.is_cipher_benchmark, texts)):
        if len(outputs) == 1:
            outputs = [(sources[0], texts[0], UNNAMED_MACHINE)]
        found = [each for one in outputs for each in cipher_benchmark.read_cipher_benchmark(*one)]
        return found, [cipher_benchmark.NOTE]
    if len(sources) > 1:
        raise InputError(
            "Several files must all be JSON reports of fio, or all come from "
            "`cryptsetup benchmark`. Join tables into one file."
        )
    if re.search(r"(?m)^Run status group \d", texts[0]):
        raise InputError(f"{sources[0]} is fio's text. Run fio with --output-format=json.")

    def is_baseline(name: str) -> bool:
        if baseline is None:
            return _letters(name) in ("plain", *PLAIN_SYNONYMS)
        return name_key(name) == name_key(baseline)

    table, notes = long_table(sources[0], readings[0], is_baseline)
    return read_measurements(table, decimal), notes


def _file_labels(sources: Sequence[Path]) -> list[str]:
    """What each file measured: luks for luks.json, luks/fio.json or luks-2.json."""
    labels = [source.stem for source in sources]
    # Only if all are numbered, since luks-1 and luks-2 beside plain may be two formats.
    repeats = [match[1] for label in labels if (match := _REPEAT.fullmatch(label))]
    if len(repeats) == len(labels) > len(set(repeats)):
        labels = repeats
    if len(set(labels)) == 1 and len({source.absolute().parent for source in sources}) > 1:
        labels = [source.absolute().parent.name for source in sources]
    return [_valid(label) for label in labels]


def _valid(name: str) -> str:
    """A file's name need not be valid Unicode, and JSON must be."""
    return name.encode(errors="replace").decode()


def _letters(scheme: str) -> str:
    return re.sub("[ _-]", "", name_key(scheme))


def _named(name: str, schemes: Sequence[str]) -> str:
    for scheme in schemes:
        if name_key(scheme) == name_key(name):
            return scheme
    raise InputError(f"The baseline '{name}' is none of the schemes. {suggest(name, schemes)}")


def _default_baseline(schemes: Sequence[str], are_ciphers: bool) -> str:
    for names in ({"plain"}, PLAIN_SYNONYMS):
        found = [scheme for scheme in schemes if _letters(scheme) in names]
        if len(found) == 1:
            return found[0]
    for usual in cipher_benchmark.USUAL_BASELINES if are_ciphers else ():
        if usual in schemes:
            return usual
    if len(schemes) == 1:
        return schemes[0]
    raise InputError(
        "No scheme is named 'plain', so the baseline is unclear. "
        f"Name one with --baseline: {', '.join(schemes)}."
    )


def _trials(
    measurements: Sequence[Measurement], baseline: str, directions: Directions
) -> Iterator[Trial]:
    uses = Counter[str]()
    for each in measurements:
        cell, source = each.cell, _valid(each.source)
        uses[source] += 1
        status, reason = each.without_value if each.value is None else ("ok", "")
        metric = Metric(
            name=each.metric,
            unit=each.unit,
            amount=each.value,
            higher_is_better=directions.higher_is_better(each),
        )
        yield Trial(
            id=f"{source}#{uses[source]}" if uses[source] > 1 else source,
            round=each.round,
            machine=cell.machine,
            scheme=cell.scheme,
            workload=cell.workload,
            baseline=None if cell.scheme == baseline else cell._replace(scheme=baseline),
            factors={"scheme": cell.scheme, "workload": cell.workload},
            status=status,
            reason=reason,
            metrics=[metric],
            options=dict(each.options),
            in_memory=each.in_memory,
            clock="imported",
            host=UNKNOWN_HOST,
        )
