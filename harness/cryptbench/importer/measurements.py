"""The rows of a table of measurements, checked and brought to one spelling and one unit."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from cryptbench.analysis import quantities
from cryptbench.analysis.quantities import DecimalMark, Quantity, parse_unit, unit_in
from cryptbench.importer.layouts import IMPLIED_UNIT, NO_VALUE, REQUIRED
from cryptbench.results.records import Cell, Level
from cryptbench.support.errors import InputError
from cryptbench.support.tabular import Table, TableRow
from cryptbench_guest.contract.record import Status

UNNAMED_MACHINE = "imported"
METRIC_OF_UNIT = {"B/s": "throughput", "s": "time"}
USUAL_MARK: dict[str, DecimalMark] = {",": ".", ";": ","}  # by delimiter
LARGEST = 1e100  # leaves room to convert and to divide


@dataclass(frozen=True)
class Measurement:
    source: str  # where it stands in its file, such as line-7
    cell: Cell
    round: int  # 0 when there are no rounds
    metric: str
    value: float | None
    unit: str
    without_value: tuple[Status, str] = ("skipped", "the table has no value")
    in_memory: bool = False
    options: Mapping[str, Level] = field(default_factory=dict)


class _Entry(NamedTuple):
    row: TableRow
    cell: Cell
    round: int
    metric: str
    written: Quantity | None


def read_measurements(table: Table, decimal: DecimalMark | None = None) -> list[Measurement]:
    machines = [label or UNNAMED_MACHINE for label in _labels(table, "machine")]
    entries = list(
        map(
            _Entry,
            table.rows,
            map(Cell, machines, _labels(table, "scheme"), _labels(table, "workload")),
            _rounds(table),
            _labels(table, "metric"),
            [_written(table, row) for row in table.rows],
        )
    )
    _refuse_repeats(table, entries)
    mark = decimal or quantities.evident_mark(e.written.number for e in entries if e.written)
    groups = defaultdict(list)
    for at, entry in enumerate(entries):
        groups[entry.cell.workload, entry.metric].append(at)
    found: dict[int, Measurement] = {}
    for group in groups.values():
        own = [entries[at] for at in group]
        converted = _in_one_unit(table, own, mark or _usual_mark(table, own))
        found.update(zip(group, converted, strict=True))
    return [found[at] for at in range(len(entries))]


def _labels(table: Table, column: str) -> list[str]:
    """A column of names, each in its commonest spelling. An optional one may be all empty."""
    labels = [row.cells[column] for row in table.rows]
    if "" in labels and (column in REQUIRED or any(labels)):
        row = table.rows[labels.index("")]
        raise table.error(row, f"the {column} is empty. Fill it in, or delete the row.")
    spellings: dict[str, str] = {}
    for label, _ in Counter(labels).most_common():
        spellings.setdefault(name_key(label), label)
    return [spellings[name_key(label)] for label in labels]


def name_key(label: str) -> str:
    """What two spellings of one name have in common."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".")


def _rounds(table: Table) -> list[int]:
    """Round numbers from 1. Any other names for rounds are numbered as they appear."""
    labels = _labels(table, "round")
    if not any(labels):
        return [0] * len(labels)
    labels = [re.sub(r"^0*(\d+)(?:[.,]0+)?$", r"\1", label) for label in labels]
    kinds = [(label.isdigit(), bool(re.search(r"\d", label))) for label in labels]
    usual = max(kinds)
    for row, kind in zip(table.rows, kinds, strict=True):
        if kind != usual:
            raise table.error(
                row,
                f"the round '{row.cells['round']}' is not numbered as others are. "
                "Number it if it is a measurement, or delete the row.",
            )
    if all(re.fullmatch(r"[1-9]\d{0,8}", label) for label in labels):
        return [int(label) for label in labels]
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels), start=1)}
    return [numbers[label] for label in labels]


def _written(table: Table, row: TableRow) -> Quantity | None:
    """The value with its unit, wherever that is given."""
    text, unit = row.cells["value"], row.cells["unit"]
    if re.match(r"[-+]?\d(?!/)", unit):
        raise table.error(
            row,
            f"the unit '{unit}' is a number. If the value is {text},{unit}, put it in quotes.",
        )
    if text.casefold() in NO_VALUE:
        return None
    if not (written := quantities.split_quantity(text)):
        raise _not_a_number(table, row)
    if written.unit and unit and parse_unit(written.unit) != parse_unit(unit):
        raise table.error(
            row, f"the value is in '{written.unit}' and the unit is '{unit}'. Keep one."
        )
    unit = unit or written.unit or _implied_unit(table, row)
    # Tools that print sizes mean powers of 1024 by these letters.
    may_be_bytes = parse_unit(unit).base in ("B", "B/s") if unit else written.multiple > 1000
    if written.multiple > 1 and may_be_bytes:
        raise table.error(
            row, f"'{text}' has half a unit. Write it whole, as in 1.5 MiB/s or 1.5M IOPS."
        )
    return written._replace(unit=unit)


def _implied_unit(table: Table, row: TableRow) -> str:
    return (
        table.remarks.get("value")
        or row.cells.get(IMPLIED_UNIT)
        or unit_in(row.cells["metric"])
        or unit_in(row.cells["workload"])
    )


def _usual_mark(table: Table, group: Sequence[_Entry]) -> DecimalMark:
    """The delimiter decides between 1.234 and 1234 only where no ratio depends on it."""
    numbers = [(each.row, each.written.number) for each in group if each.written]
    unclear = [(row, number) for row, number in numbers if quantities.is_ambiguous(number)]
    mark = USUAL_MARK.get(table.delimiter)
    for row, number in unclear:
        if len(unclear) < len(numbers) or mark is None or mark not in number:
            raise table.error(
                row,
                f"'{number}' could have decimals or thousands. "
                "Name the file's decimal mark with --decimal point or --decimal comma.",
            )
    return mark or "."


def _value(table: Table, row: TableRow, written: Quantity, mark: DecimalMark) -> float:
    number = written.number
    value = quantities.parse_number(number, mark)
    if value is None:
        raise _not_a_number(table, row)
    if value < 0:
        raise table.error(row, f"{number} is negative. Give the measurement, not a difference.")
    if value and not 1 / LARGEST < value < LARGEST:
        raise table.error(row, f"{number} is out of range for a measurement. Correct it.")
    return value * written.multiple


def _not_a_number(table: Table, row: TableRow) -> InputError:
    return table.error(
        row,
        f"the value '{row.cells['value']}' is not a number. "
        "Write one like 123.4, or leave it empty if nothing was measured.",
    )


def _in_one_unit(table: Table, group: Sequence[_Entry], mark: DecimalMark) -> list[Measurement]:
    """One metric of one workload, in the first unit that it names."""
    named = [(each.row, each.written.unit) for each in group if each.written and each.written.unit]
    first, first_unit = named[0] if named else (group[0].row, group[0].row.cells["unit"])
    target = parse_unit(first_unit)
    metric = group[0].metric or METRIC_OF_UNIT.get(target.base, "value")
    _refuse_bare_numbers(table, group)
    measurements = []
    for row, cell, number, _, written in group:
        value = None
        if written:
            unit = parse_unit(written.unit or first_unit)
            if unit.base != target.base:
                raise table.error(
                    row,
                    f"'{written.unit}' does not convert to '{first_unit}', which line "
                    f"{first.line} has for the same workload. Correct the unit, or tell "
                    "the two apart in a 'metric' column.",
                )
            value = _value(table, row, written, mark) * (unit.scale / target.scale)
        measurements.append(
            Measurement(f"line-{row.line}", cell, number, metric, value, first_unit)
        )
    return measurements


def _refuse_bare_numbers(table: Table, group: Sequence[_Entry]) -> None:
    """The unit column may name a known unit once, for the workload or for each scheme."""
    units = {parse_unit(each.written.unit) for each in group if each.written and each.written.unit}
    in_column = [each for each in group if unit_in(f"({each.row.cells['unit']})")]
    covered = {each.cell.scheme for each in (group if in_column == group[:1] else in_column)}
    for each in group:
        is_bare = each.written and not each.written.unit
        if is_bare and units and (len(units) > 1 or each.cell.scheme not in covered):
            raise table.error(
                each.row,
                f"the unit of '{each.row.cells['value']}' is missing, and other values of this "
                "workload have one. Fill it in.",
            )


def _refuse_repeats(table: Table, entries: Sequence[_Entry]) -> None:
    rows: dict[tuple[Cell, str, int], TableRow] = {}
    for each in entries:
        earlier = rows.setdefault((each.cell, each.metric, each.round), each.row)
        if each.round and earlier is not each.row:
            raise table.error(
                each.row,
                f"line {earlier.line} already has round {each.row.cells['round']} of "
                f"{each.cell.scheme} / {each.cell.workload}. Give each repeat its own round, "
                "or name what differs in the scheme, workload, metric or machine.",
            )
