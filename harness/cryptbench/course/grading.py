"""Judges a folder of hand-ins again from the secret, and writes the gradebook."""

import csv
import io
from dataclasses import dataclass, field
from functools import partial, reduce
from pathlib import Path

from cryptbench.analysis.summary_csv import spreadsheet_cell
from cryptbench.course import files
from cryptbench.course.assignment import HandIn
from cryptbench.course.labs import LESSONS
from cryptbench.course.lesson import Answer, Lesson, Work, tidy
from cryptbench.course.roster import Course, Member
from cryptbench.errors import InputError
from cryptbench.tabular import read_table

_LONGEST_CELL = 30_000  # a spreadsheet's holds 32,767 characters


@dataclass
class Grade:
    student: Member
    seed: str
    hand_ins: dict[str, HandIn] = field(default_factory=dict)  # by file
    remarks: list[str] = field(default_factory=list)

    def attempts(self, lesson: Lesson) -> list[Work]:
        in_order = sorted(self.hand_ins.values(), key=lambda hand_in: hand_in.created)
        return [each.labs[lesson.name] for each in in_order if lesson.name in each.labs]

    def work(self, lesson: Lesson) -> Work | None:
        attempts = self.attempts(lesson)
        return reduce(partial(lesson.merged, self.seed), attempts) if attempts else None

    def points(self, lesson: Lesson) -> int | None:
        work = self.work(lesson)
        return len(lesson.passed(self.seed, work)) if work else None


def grade(course: Course, folder: Path, gradebook: Path) -> tuple[list[Grade], list[str]]:
    """Every student's grade, and why each refused file was refused."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Put the hand-ins in one, and name it.")
    grades = {s.id.casefold(): Grade(s, course.assignment(s).seed) for s in course.students}
    refused = []
    for file in sorted(folder.rglob("*")):
        is_hidden = any(part.startswith(".") for part in file.relative_to(folder).parts)
        if file.is_file() and not is_hidden and file.resolve() != gradebook.resolve():
            try:
                _accept(file, course, grades)
            except InputError as error:
                refused.append(str(error))
    everyone = list(grades.values())
    for lesson in LESSONS:
        _name_copies(lesson, everyone)
    return everyone, refused


def _accept(file: Path, course: Course, grades: dict[str, Grade]) -> None:
    hand_in = files.read(file, HandIn, "a hand-in from `cryptbench course submit`")
    own = grades.get(hand_in.student.id.casefold())
    if hand_in.course != course.id or not own:
        raise InputError(f"{file} was made without an assignment of this course.")

    def is_signed_by(grade: Grade) -> bool:
        as_made = hand_in.model_copy(update={"student": grade.student})
        return hand_in.is_signed_by(grade.seed) or as_made.is_signed_by(grade.seed)

    if not is_signed_by(own):
        maker = next(filter(is_signed_by, grades.values()), None)
        cause = f"is a renamed copy of {maker.student.name}'s" if maker else "was edited"
        own.remarks.append(f"{file.name} {cause}")
        raise InputError(f"{file} names {own.student.name}, and {cause}.")
    if not (own.student.is_renamed or own.student.is_called(hand_in.student.name)):
        own.remarks.append(f"{file.name} was made by {hand_in.student.name}")
        raise InputError(
            f"{file} was made by {hand_in.student.name}, and its id now belongs to "
            f"{own.student.name}. If they are one person, issue again with --rename "
            f"{own.student.id}."
        )
    own.hand_ins[str(file)] = hand_in


def _name_copies(lesson: Lesson, grades: list[Grade]) -> None:
    names = [check.name for check in lesson.checks if isinstance(check, Answer) and check.is_unique]
    owners: dict[tuple[str, str], list[Grade]] = {}
    for each in grades:
        values = lesson.values(each.seed)
        for name in names:
            owners.setdefault((name, str(values[name])), []).append(each)
    for each in grades:
        answers = {pair for work in each.attempts(lesson) for pair in work.answers.items()}
        sources = set()
        for name, answer in answers:
            right_for = owners.get((name, tidy(answer)), [])
            if len(right_for) == 1 and right_for != [each]:
                sources.add(right_for[0].student.name)
        each.remarks += [f"{lesson.name} has answers of {name}" for name in sorted(sources)]


def require_gradebook(file: Path) -> None:
    try:
        read_table(file, ["id", "name", "total", "remarks"])
    except InputError:
        raise InputError(f"{file} is no gradebook, so it stays. Name another with -o.") from None


def write_gradebook(grades: list[Grade], file: Path) -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(
        [
            *("id", "name", *(f"{each.name} (of {len(each.checks)})" for each in LESSONS)),
            *("total", "remarks", "file", *(f"{each.name} notes" for each in LESSONS)),
        ]
    )
    for each in grades:
        points = [each.points(lesson) for lesson in LESSONS]
        total = sum(filter(None, points)) if each.hand_ins else None
        remarks = "; ".join(each.remarks if each.hand_ins else ["no hand-in", *each.remarks])
        notes = [_shortened((each.work(lesson) or Work()).notes) for lesson in LESSONS]
        sources = "\n".join(each.hand_ins)
        row = (each.student.id, each.student.name, *points, total, remarks, sources, *notes)
        writer.writerow(map(spreadsheet_cell, row))
    # With the byte-order mark, Excel reads names as UTF-8.
    files.write(file, text.getvalue().replace("\0", "").encode("utf-8-sig", "replace"))


def _shortened(notes: str) -> str:
    is_long = len(notes) > _LONGEST_CELL
    return f"{notes[:_LONGEST_CELL]}\n[The rest is in the hand-in]" if is_long else notes
