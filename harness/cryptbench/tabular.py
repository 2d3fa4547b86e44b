"""Reading CSV as people and their spreadsheets save it."""

import codecs
import csv
import difflib
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from cryptbench.errors import InputError

DELIMITERS = ",;\t|"
HEADER_WITHIN = 100  # rows
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16, whose mark it starts with
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}

_HEADING = re.compile(r"^#? ?(.*?) ?(?:[(\[](.*)[)\]])?:?$")
_INVISIBLE = re.compile(r"[\ufeff\u200b\x1a]|\x1b\[[\d;]*m")  # the last is a terminal's colour


class TableRow(NamedTuple):
    line: int
    cells: dict[str, str]  # by column; empty for an optional column that the file lacks


@dataclass(frozen=True)
class Table:
    path: Path
    delimiter: str
    remarks: dict[str, str]  # for each column found, what its heading has in brackets
    other_headings: list[str]
    rows: list[TableRow]

    def error(self, row: TableRow, message: str) -> InputError:
        return InputError(f"{self.path}:{row.line}: {message}")


class _Line(NamedTuple):
    number: int
    cells: list[str]


def read_table(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> Table:
    """The rows under the first line that names every required column. Names are in lower case."""
    text = _decode(path)
    delimiter, header = _find_header(path, text, required)
    columns = [*required, *optional]
    headings = [_split_heading(cell, columns) for cell in header.cells]
    names = [name for name, _ in headings]
    for name in columns:
        if names.count(name) > 1:
            raise InputError(f"{path}:{header.number}: two columns are named '{name}'. Keep one.")
    positions = {name: names.index(name) for name in columns if name in names}

    rows = []
    for number, cells in _lines(path, text, delimiter):
        if number <= header.number or _is_decoration(cells, header.cells):
            continue
        if len(cells) > len(names):
            raise InputError(
                f"{path}:{number}: {len(cells)} cells under {len(names)} headings. Put quotes "
                f"around a cell that holds {delimiter!r}, or give every column a heading."
            )
        cells += [""] * (len(names) - len(cells))
        found = {name: cells[position] for name, position in positions.items()}
        rows.append(TableRow(number, dict.fromkeys(columns, "") | found))
    if not rows:
        raise InputError(f"{path} has a header and no rows. Add the data below the header.")
    return Table(
        path,
        delimiter,
        remarks={name: headings[position][1] for name, position in positions.items()},
        other_headings=[
            cell
            for cell, name in zip(header.cells, names, strict=True)
            if cell and name not in columns
        ],
        rows=rows,
    )


def _decode(path: Path) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Name a CSV file.") from None
    if data.startswith(WORKBOOK_SIGNATURES):
        raise InputError(f"{path} is a workbook or an archive. Save the sheet as CSV.")
    for encoding in _likely_encodings(data):
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    raise InputError(f"{path} is not text in a known encoding. Save it as CSV in UTF-8.")


def _likely_encodings(data: bytes) -> list[str]:
    for mark, encoding in BYTE_ORDER_MARKS.items():
        if data.startswith(mark):
            return [encoding]
    if b"\0" in data[:2]:
        return ["utf-16-le" if data[0] else "utf-16-be"]
    return ["utf-8", "cp1252"]


def _lines(path: Path, text: str, delimiter: str, *, strict: bool = True) -> Iterator[_Line]:
    """The rows that hold something, without padding or empty cells at the end."""
    file = io.StringIO(text, newline=None)
    reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True)
    source = file.getvalue().split("\n")
    number = 1
    try:
        for raw in reader:
            if strict and any("\n" in cell for cell in raw):
                _check_quotes(source[number - 1 : reader.line_num], delimiter)
            cells = [" ".join(cell.split()) for cell in raw]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield _Line(number, cells)
            number = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise InputError(
                f"{path}:{number}: cannot read this row ({error}). Is a quote left open?"
            ) from None


def _check_quotes(lines: list[str], delimiter: str) -> None:
    """An unclosed quote would swallow the rows below it without a word."""
    list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))


def _find_header(path: Path, text: str, required: Sequence[str]) -> tuple[str, _Line]:
    candidates = [
        (delimiter, line)
        for delimiter in DELIMITERS
        for line in islice(_lines(path, text, delimiter, strict=False), HEADER_WITHIN)
    ]
    expected = f"It needs a header row with the columns {', '.join(required)}."
    if not candidates:
        raise InputError(f"{path} is empty. {expected}")

    def missing(line: _Line) -> list[str]:
        names = {_split_heading(cell, required)[0] for cell in line.cells}
        return [name for name in required if name not in names]

    delimiter, header = min(candidates, key=lambda each: (len(missing(each[1])), each[1].number))
    absent = missing(header)
    if not absent:
        return delimiter, header
    if len(absent) == len(required):
        raise InputError(
            f"{path} has no header. {expected} Separate them with commas, semicolons or tabs."
        )
    spare = [cell for cell in header.cells if _split_heading(cell, required)[0] not in required]
    nearest = difflib.get_close_matches(absent[0], [cell.lower() for cell in spare], n=1)
    hint = f" Rename '{nearest[0]}'?" if nearest else ""
    raise InputError(
        f"{path}:{header.number}: no column is named {' or '.join(map(repr, absent))}; the header "
        f"has {', '.join(map(repr, header.cells))}. {expected}{hint}"
    )


def _split_heading(cell: str, wanted: Sequence[str]) -> tuple[str, str]:
    """'Value (MB/s)' has the name 'value' and the remark 'MB/s', unless it is wanted whole."""
    if cell.casefold() in wanted:
        return cell.casefold(), ""
    name, remark = _HEADING.findall(cell)[0]
    return name.casefold(), remark.strip()


def _is_decoration(cells: list[str], header: list[str]) -> bool:
    """A comment, a ruled line, or the header again where files were joined."""
    return (
        cells[0].startswith("# ")
        or (len(cells) == 1 and cells[0].startswith("#"))
        or not "".join(cells).strip("-=:+ ")
        or [cell.casefold() for cell in cells] == [cell.casefold() for cell in header]
    )
