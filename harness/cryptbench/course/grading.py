"""Judges a folder of hand-ins again from the secret, and writes the gradebook."""

import csv
import hmac
from dataclasses import dataclass, field
from pathlib import Path

from cryptbench.analysis.summary_csv import spreadsheet_cell
from cryptbench.course import files
from cryptbench.course.assignment import HandIn, Student
from cryptbench.course.labs import LESSONS
from cryptbench.course.lesson import Answer, Lesson, Work, tidy
from cryptbench.course.roster import Course
from cryptbench.errors import InputError


@dataclass
class Grade:
    student: Student
    seed: str
    file: str = ""
    hand_in: HandIn | None = None
    remarks: list[str] = field(default_factory=list)

    def work(self, lesson: Lesson) -> Work | None:
        return self.hand_in.labs.get(lesson.name) if self.hand_in else None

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
        candidates = (each.signature_by(grade.seed) for each in (hand_in, as_made))
        return any(hmac.compare_digest(c.encode(), hand_in.signature.encode()) for c in candidates)

    if not is_signed_by(own):
        maker = next(filter(is_signed_by, grades.values()), None)
        cause = f"is a renamed copy of {maker.student.name}'s" if maker else "was edited"
        own.remarks.append(f"{file.name} {cause}")
        raise InputError(f"{file} names {own.student.name}, and {cause}.")
    if own.hand_in:
        same = own.hand_in.signature == hand_in.signature
        own.remarks.append(f"{file} and {own.file} are " + ("the same" if same else "two versions"))
    if not own.hand_in or hand_in.created > own.hand_in.created:
        own.hand_in, own.file = hand_in, str(file)


def _name_copies(lesson: Lesson, grades: list[Grade]) -> None:
    names = [check.name for check in lesson.checks if isinstance(check, Answer) and check.is_unique]
    owners: dict[tuple[str, str], list[Grade]] = {}
    for each in grades:
        values = lesson.values(each.seed)
        for name in names:
            owners.setdefault((name, str(values[name])), []).append(each)
    for each in grades:
        answers = (each.work(lesson) or Work()).answers
        sources = set()
        for name, answer in answers.items():
            right_for = owners.get((name, tidy(answer)), [])
            if len(right_for) == 1 and right_for != [each]:
                sources.add(right_for[0].student.name)
        each.remarks += [f"{lesson.name} has answers of {name}" for name in sorted(sources)]


def write_gradebook(grades: list[Grade], file: Path) -> None:
    # With the byte-order mark, Excel reads names as UTF-8.
    with file.open("w", encoding="utf-8-sig", errors="replace", newline="") as opened:
        writer = csv.writer(opened)
        writer.writerow(
            [
                *("id", "name", *(f"{each.name} (of {len(each.checks)})" for each in LESSONS)),
                *("total", "remarks", "file", *(f"{each.name} notes" for each in LESSONS)),
            ]
        )
        for each in grades:
            points = [each.points(lesson) for lesson in LESSONS]
            total = sum(filter(None, points)) if each.hand_in else None
            remarks = "; ".join(each.remarks if each.hand_in else ["no hand-in", *each.remarks])
            notes = [(each.work(lesson) or Work()).notes for lesson in LESSONS]
            row = (each.student.id, each.student.name, *points, total, remarks, each.file, *notes)
            writer.writerow(map(spreadsheet_cell, row))
