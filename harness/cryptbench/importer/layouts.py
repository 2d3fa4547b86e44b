"""Bringing a table of measurements, long or wide, to one row for each value."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from cryptbench.analysis.quantities import split_quantity, unit_in
from cryptbench.support.errors import InputError
from cryptbench.support.sheets import Sheet
from cryptbench.support.tabular import (
    Header,
    Table,
    TableRow,
    find_header,
    heading_key,
    positions,
    split_heading,
)

REQUIRED = ("scheme", "workload", "value")
COLUMNS = {
    "scheme": ("scheme", "schemes", "encryption", "configuration", "config", "setup", "cipher"),
    "workload": ("workload", "workloads", "test", "benchmark", "operation", "job", "task"),
    "value": ("value", "values", "result"),
    "round": ("round", "rounds", "run", "repeat", "repetition", "rep", "trial", "iteration"),
    "metric": ("metric", "metrics"),
    "unit": ("unit", "units"),
    "machine": ("machine", "machines"),
}
NO_VALUE = {"", "-", "--", "–", "—", "?", "na", "n/a", "n.a.", "#n/a", "nan", "null", "none"}
IMPLIED_UNIT = "implied unit"  # a cell that a row gains from a heading or a name
UNNAMED_WORKLOAD = "measurement"

# These match a `heading_key`.
_SPREAD = r"(st(andar)?d?)?dev(iation)?[ps]?|std?|sd|sem?|std?err(or)?|var(iance)?|cv|ci\d*|range"
_SUMMARY = re.compile(
    rf"(geo(metric)?|arithmetic)?mean|averages?|avg|median|min(imum)?|max(imum)?|{_SPREAD}"
    r"|(grand|sub)?total|sum|summary|overall|warm(ing)?up(run|round)?\d*"
)
_DERIVED = re.compile(
    rf"{_SPREAD}|n|count|error|(.*(overhead|ratio|slowdown|speedup|penalty|loss|delta|change"
    r"|diff(erence)?))|(vs|relative).*"
)
_NOTES = r"notes?|comments?|remarks?"
_ASIDE = re.compile(rf"|{_NOTES}|date|day|timestamp|datetime|id|index|no|source")
_CONDITION = re.compile(
    r"bs|(block|record|file|io|request)?size|(io|queue)?depth|qd|(num)?jobs|threads|clients|rw"
    r"|pattern|direct|(io)?engine"
)
_ROUND = re.compile(r"(?:round|run|repeat|rep|trial|iteration|r)(\d+)")


def long_table(
    path: Path, sheets: Sequence[Sheet], is_baseline: Callable[[str], bool]
) -> tuple[Table, list[str]]:
    """The table with the columns of COLUMNS, and notes on what was left out."""

    def merit(cells: list[str]) -> tuple[int, ...]:
        is_text = not any(cell[:1].isdigit() for cell in cells)
        names_baseline = is_text and any(is_baseline(_label(cell)) for cell in cells[1:])
        return len(positions(cells, COLUMNS)) + names_baseline, is_text, len(cells)

    header = find_header(path, sheets, merit)
    found = positions(header.line.cells, COLUMNS)
    known, is_text, _ = merit(header.line.cells)
    is_data = not (known or is_text)
    if "value" in found or is_data or len(header.line.cells) < 2:
        header.require(COLUMNS, REQUIRED)
    table, notes = _without_footer(header.table(COLUMNS))
    if "value" in found:
        _refuse_spilt_decimals(header, table, found["value"])
    else:
        table = _unfolded(header, table, is_baseline)
    table, summaries = _without_summaries(table)
    table, unread = _with_conditions(table)
    return table, [*notes, *summaries, *unread]


def _without_footer(table: Table) -> tuple[Table, list[str]]:
    """Leave out a caption or a total below the data, and say so."""
    rows, notes = list(table.rows), list[str]()
    while len(rows) > 1 and _is_footer(rows[-1]):
        notes.insert(0, f"Line {rows.pop().line} is no measurement, and was left out.")
    return replace(table, rows=rows), notes


def _is_footer(row: TableRow) -> bool:
    filled = [cell for cell in (*row.cells.values(), *row.others) if cell]
    is_total = any(re.fullmatch(r"(grand )?total:?|sum:?", cell.lower()) for cell in filled)
    return len(filled) < 2 or (is_total and not (row.cells["scheme"] and row.cells["workload"]))


def _refuse_spilt_decimals(header: Header, table: Table, value_at: int) -> None:
    """An unquoted 512,5 puts its 5 under the next heading, where a note would hide it."""
    heading = "".join(header.line.cells[value_at + 1 : value_at + 2])
    if table.delimiter == "," and re.fullmatch(_NOTES, heading_key(heading)):
        at = table.other_headings.index(heading)
        for row in table.rows:
            if re.fullmatch(r"\d+,\d+", joined := f"{row.cells['value']},{row.others[at]}"):
                raise table.error(
                    row, f"the {heading} is a number. If the value is {joined}, put it in quotes."
                )


def _unfolded(header: Header, table: Table, is_baseline: Callable[[str], bool]) -> Table:
    """A wide table has a column of values for each scheme, workload, metric or round."""
    headings, given = table.other_headings, set(table.remarks)
    keys = [heading_key(heading) for heading in headings]
    columns = list(zip(*(row.others for row in table.rows), strict=True))
    free = [at for at, key in enumerate(keys) if not _CONDITION.fullmatch(key)]
    numeric = [at for at in free if _holds_values(columns[at])]
    figures = [at for at in numeric if not _is_aside(keys[at])]
    rounds = [at for at in figures if _ROUND.fullmatch(keys[at])]
    figures = rounds or figures
    if not figures:
        header.require(COLUMNS, REQUIRED)

    # A first column of names needs no known heading.
    names = [at for at in free if at not in numeric and any(columns[at])]
    names = [at for at in names if not (keys[at] and _is_aside(keys[at]))]
    roles = {}
    if "scheme" not in given:
        lists_baseline = [at for at in names if any(map(is_baseline, set(columns[at])))]
        if lists_baseline:
            roles["scheme"] = lists_baseline[0]
            names.remove(lists_baseline[0])
        elif rounds:
            header.require(COLUMNS, ["scheme"])
    if "workload" not in given and names:
        roles["workload"] = names[0]
    given |= set(roles)
    open_roles = ["round"] if rounds else ["scheme", "workload", "metric"]
    across = next((role for role in open_roles if role not in given), "")
    if not across:
        header.require(COLUMNS, REQUIRED)

    rest = [at for at in range(len(headings)) if at not in (*figures, *roles.values())]
    corner_unit = unit_in(header.line.cells[0])
    rows = []
    for row in table.rows:
        shared = row.cells | {name: row.others[at] for name, at in roles.items()}
        if "workload" not in given:
            shared["workload"] = UNNAMED_WORKLOAD
        for at in figures:
            label = headings[at] if across in ("workload", "metric") else _label(headings[at])
            unit = unit_in(headings[at]) or corner_unit
            cells = shared | {across: label, "value": row.others[at], IMPLIED_UNIT: unit}
            rows.append(TableRow(row.line, cells, [row.others[at] for at in rest]))
    return replace(table, other_headings=[headings[at] for at in rest], rows=rows)


def _label(heading: str) -> str:
    """'luks (MB/s)' names luks, and 'luks (serpent)' is a name as it stands."""
    unit = unit_in(heading)
    name, remark = split_heading(heading)
    return (name if remark else heading.removesuffix(unit).rstrip(" _")) if unit else heading


def _holds_values(cells: Sequence[str]) -> bool:
    """A slip among the values must not turn their column into one that is not read."""
    filled = [cell for cell in cells if cell.casefold() not in NO_VALUE]
    return any(cells) and 2 * sum(map(_looks_like_a_value, filled)) >= len(filled)


def _looks_like_a_value(cell: str) -> bool:
    """'4k random read' is a name, though it starts like '4k IOPS'."""
    if quantity := split_quantity(cell):
        return quantity.multiple == 1 or not quantity.unit or bool(unit_in(quantity.unit))
    return bool(re.match(r"[~<>≈] ?\d|[\d.,]+ ?([±(*]|\+/?-)", cell))


def _is_aside(key: str) -> bool:
    return bool(_ASIDE.fullmatch(key) or _DERIVED.fullmatch(key))


def _without_summaries(table: Table) -> tuple[Table, list[str]]:
    schemes = {row.cells["scheme"].casefold() for row in table.rows}

    def is_summary(row: TableRow) -> bool:
        suffixed = re.fullmatch(r"(.+?)[ _(]+(\w+)\)?", row.cells["scheme"].casefold()[:200])
        if suffixed and suffixed[1] in schemes and _SUMMARY.fullmatch(suffixed[2]):
            return True  # "luks (mean)" beside "luks"
        keys = [heading_key(row.cells[name]) for name in ("round", "scheme", "workload")]
        if keys[2] == "total":  # such as a whole boot, beside its stages
            keys.pop()
        labels = (row.cells["round"], row.cells["scheme"], *row.others)
        is_warm_up = any(re.search(r"(?i)(^|\()warm[- _]?up\)?$", label) for label in labels)
        return is_warm_up or any(map(_SUMMARY.fullmatch, keys))

    rows, lines = [], dict[str, None]()
    for row in table.rows:
        if is_summary(row):
            lines[str(row.line)] = None
        else:
            rows.append(row)
    if not rows:
        raise InputError(f"{table.place} holds only summaries. Give each round's own value.")
    shown = ", ".join([*lines][:10]) + (" and more" if len(lines) > 10 else "")
    note = f"Summaries and warm-ups were left out, from line {shown}."
    return replace(table, rows=rows), [note] if lines else []


def _with_conditions(table: Table) -> tuple[Table, list[str]]:
    """A setting such as the block size joins the workload's name. No other column may matter."""
    unread = []
    for at, heading in enumerate(table.other_headings):
        varies = len({row.others[at] for row in table.rows}) > 1
        if varies and _CONDITION.fullmatch(heading_key(heading)):
            table = replace(table, rows=[_with_condition(row, heading, at) for row in table.rows])
        elif heading:
            unread.append(at)
    for at in unread:
        key = heading_key(table.other_headings[at])
        if not (_is_aside(key) or _SUMMARY.fullmatch(key)):
            _refuse_pooling(table, at)
    names = ", ".join(table.other_headings[at] for at in unread)
    return table, [f"These columns were not read: {names}."] if unread else []


def _with_condition(row: TableRow, heading: str, at: int) -> TableRow:
    workload, level = row.cells["workload"], row.others[at]
    if not (workload and level):
        return row
    # The unit that ends the workload's name would be hidden behind the condition.
    unit = row.cells.get(IMPLIED_UNIT) or unit_in(workload)
    named = {"workload": f"{workload} {heading}={level}", IMPLIED_UNIT: unit}
    return row._replace(cells=row.cells | named)


def _refuse_pooling(table: Table, at: int) -> None:
    groups = defaultdict(list)
    for row in table.rows:
        labels = (row.cells[name].casefold() for name in ("machine", *REQUIRED[:2], "metric"))
        groups[*labels].append(row)
    for rows in groups.values():
        first, levels = rows[0], {row.others[at] for row in rows}
        # What changes with each numbered round, such as a temperature, is no setting.
        is_numbered = len({row.cells["round"] for row in rows}) == len(rows)
        if len(levels) > 1 and not (is_numbered and 2 * len(levels) > len(rows)):
            other = next(row for row in rows if row.others[at] != first.others[at])
            raise table.error(
                other,
                f"the column '{table.other_headings[at]}' has '{other.others[at]}' here and "
                f"'{first.others[at]}' on line {first.line}, and the two would be pooled. Put it "
                "into the name of the scheme or workload, head it 'round' if it counts repeats, "
                "or head it 'note' if it does not matter.",
            )
