"""The instructor's spreadsheet, and the files that Moodle and Canvas import."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from cryptbench.course.grading import Grade
from cryptbench.course.labs import LESSONS
from cryptbench.course.lesson import Lesson
from cryptbench.course.roster import Course, Member
from cryptbench.report.summary_csv import spreadsheet_cell
from cryptbench.support.errors import InputError
from cryptbench.support.tabular import Table, TableRow, read_table

_LONGEST_CELL = 30_000  # a spreadsheet's holds 32,767 characters
_LARGEST = 256 * 2**20  # it holds the notes of a whole class


def title(counted: Sequence[Lesson]) -> str:
    numbers = " ".join(str(LESSONS.index(lesson) + 1) for lesson in counted)
    return f"Encryption lab{'s' if len(counted) > 1 else ''} {numbers}"


def spreadsheet(course: Course, grades: Sequence[Grade], counted: Sequence[Lesson]) -> bytes:
    marked = [lesson for lesson in LESSONS if course.terms(lesson).written]
    headings = [
        *("id", "name", *(f"{each.name} (of {len(each.checks)})" for each in LESSONS), "total"),
        *(f"{each.name} written (of {course.terms(each).written})" for each in marked),
        *(f"percent ({title(counted)})", "email", "remarks", "file"),
        *(f"{each.name} notes" for each in LESSONS),
    ]

    def row(own: Grade) -> list[object]:
        labs = [own.labs.get(lesson) for lesson in LESSONS]
        points = [len(lab.passed) if lab else None for lab in labs]
        return [
            *(own.student.id, own.student.name, *points),
            sum(filter(None, points)) if own.receipts else None,
            *(own.written.get(lesson.name) for lesson in marked),
            *(own.percent, own.student.email),
            own.all_remarks,
            "\n".join(dict.fromkeys(receipt.file for receipt in own.receipts)),
            *(_shortened(lab.notes) if lab else "" for lab in labs),
        ]

    # With the byte-order mark, Excel reads names as UTF-8.
    return _csv([headings, *map(row, grades)], "utf-8-sig")


def for_moodle(grades: Sequence[Grade], counted: Sequence[Lesson]) -> bytes:
    rows = [(g.student.email, g.student.id, g.student.name, g.percent) for g in final(grades)]
    return _csv([("Email address", "ID number", "Full name", title(counted)), *rows])


def for_canvas(grades: Sequence[Grade], counted: Sequence[Lesson]) -> bytes:
    """Canvas's own ID stays empty: in a zip it names who uploaded a file, not who made it."""
    return _csv(
        [
            ("Student", "ID", "SIS User ID", "SIS Login ID", "Section", title(counted)),
            ("Points Possible", "", "", "", "", 100),
            *(
                (g.student.name, "", g.student.id, g.student.email, "", g.percent)
                for g in final(grades)
            ),
        ]
    )


def final(grades: Sequence[Grade]) -> list[Grade]:
    """An empty cell would erase the mark that the platform has."""
    return [each for each in grades if each.percent is not None]


def written_marks(course: Course, file: Path) -> dict[str, dict[str, float]]:
    """What the instructor entered in an earlier gradebook, by student and lab."""
    columns = {f"{lesson.name} written": lesson for lesson in LESSONS}
    try:
        table = read_table(file, ["id", "name", "total", "remarks"], list(columns), _LARGEST)
    except InputError as error:
        raise InputError(
            f"{file} cannot be read as a gradebook, so it stays. Name another with -o. {error}"
        ) from None
    marks: dict[str, dict[str, float]] = {}
    for row in table.rows:
        if given := {lesson: text for name, lesson in columns.items() if (text := row.cells[name])}:
            student = _owner(course, table, row)
            if student.id in marks:
                raise table.error(row, f"{student.name} has marks in two rows. Keep one.")
            marks[student.id] = {
                lesson.name: _mark(table, row, text, lesson, course.terms(lesson).written)
                for lesson, text in given.items()
            }
    return marks


def _owner(course: Course, table: Table, row: TableRow) -> Member:
    """A spreadsheet turns the id 007 into 7 and a long one into 2.1E+11, so names count too."""
    text, name = row.cells["id"].removeprefix("'"), row.cells["name"]
    by_id = course.member(text)
    if by_id and (by_id.is_renamed or by_id.is_called(name)):
        return by_id
    named = [each for each in course.students if each.is_called(name)]
    if len(named) > 1:
        named = [each for each in named if each.id.lstrip("0") == text]
    if len(named) != 1:
        raise table.error(row, f"no student is '{text}, {name}'. Correct the id and the name.")
    return named[0]


def _mark(table: Table, row: TableRow, text: str, lesson: Lesson, most: int) -> float:
    if re.fullmatch(r"\d+([.,]\d+)?", text) and (mark := float(text.replace(",", "."))) <= most:
        return mark
    raise table.error(
        row,
        f"'{text}' is no mark from 0 to {most} for the notes of {lesson.name}. Correct it, or "
        f"change the limit with `cryptbench course set {lesson.name} --written POINTS`.",
    )


def _shortened(notes: str) -> str:
    is_long = len(notes) > _LONGEST_CELL
    return f"{notes[:_LONGEST_CELL]}\n[The rest is on the page of the class]" if is_long else notes


def _csv(rows: Iterable[Iterable[object]], encoding: str = "utf-8") -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(spreadsheet_cell, row) for row in rows)
    return text.getvalue().replace("\0", "").encode(encoding, "replace")
