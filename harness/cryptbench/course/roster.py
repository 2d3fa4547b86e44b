"""The instructor's class: its students, and the secret from which their seeds come."""

import hashlib
import hmac
import secrets
from collections.abc import Collection
from datetime import datetime
from pathlib import Path

from pydantic import AwareDatetime

from cryptbench.course import files
from cryptbench.course.assignment import Assignment, Student
from cryptbench.course.lesson import Lesson
from cryptbench.errors import InputError
from cryptbench.results.records import Record
from cryptbench.tabular import read_table


class Member(Student):
    """A student as the instructor's secret lists them."""

    email: str = ""
    is_renamed: bool = False  # then hand-ins under an earlier name are theirs too


class Terms(Record):
    """What the instructor has set for one lab."""

    due: AwareDatetime | None = None
    extensions: dict[str, AwareDatetime] = {}  # by student
    written: int = 0  # the points for the notes

    def due_for(self, student: Member) -> datetime | None:
        return self.extensions.get(student.id.casefold(), self.due)

    def with_due(self, due: datetime | None, student: Member | None) -> "Terms":
        if not student:
            return self.model_copy(update={"due": due})
        changed = {**self.extensions, student.id.casefold(): due}
        return self.model_copy(update={"extensions": {k: v for k, v in changed.items() if v}})


class Course(Record):
    format: int = files.FORMAT_VERSION
    secret: str
    students: list[Member] = []
    labs: dict[str, Terms] = {}

    @classmethod
    def read(cls, file: Path) -> "Course":
        if not file.exists():
            raise InputError(f"{file} is missing. Name the file from `course issue` with --secret.")
        return files.read(file, cls, "a secret from `cryptbench course issue`")

    @property
    def id(self) -> str:
        return hashlib.sha256(self.secret.encode()).hexdigest()[:12]

    def member(self, id: str) -> Member | None:
        return next((each for each in self.students if each.id.casefold() == id.casefold()), None)

    def terms(self, lesson: Lesson) -> Terms:
        return self.labs.get(lesson.name, Terms())

    def assignment(self, member: Member) -> Assignment:
        student = Student(id=member.id, name=member.name)
        seed = hmac.digest(self.secret.encode(), student.id.casefold().encode(), "sha256")
        return Assignment(course=self.id, student=student, seed=seed.hex())


def read_roster(file: Path) -> list[Member]:
    table = read_table(file, ["name"], ["id", "email"])
    found: dict[str, Member] = {}
    for row in table.rows:
        name, email = row.cells["name"], row.cells["email"]
        if not name:
            raise table.error(row, "this student has no name.")
        student = Member(id=row.cells["id"] or email or name, name=name, email=email)
        if found.setdefault(student.id.casefold(), student) is not student:
            raise table.error(
                row, f"'{student.id}' is listed twice. Tell students apart in a column `id`."
            )
    return list(found.values())


def issue(students: list[Member], secret_file: Path, folder: Path, renamed: Collection[str]) -> int:
    """Issuing again adds students, and leaves the others' seeds as they are."""
    if folder.resolve() in secret_file.resolve().parents:
        raise InputError(f"The secret would lie among the students' files in {folder}. Move one.")
    is_new = not secret_file.exists()
    earlier = Course(secret=secrets.token_hex(32)) if is_new else Course.read(secret_file)
    course = earlier.model_copy(update={"students": _enrolled(earlier.students, students, renamed)})

    assignments: dict[str, Assignment] = {}
    for own in map(course.assignment, course.students):
        stem = own.student.file_stem.lower()
        assignments[f"{stem}-{own.fingerprint[:6]}" if stem in assignments else stem] = own
    listed = {student.id.casefold() for student in students}
    targets = {
        folder / f"{stem}.assignment.json": own
        for stem, own in assignments.items()
        if own.student.id.casefold() in listed
    }
    for file in targets:
        if file.exists() and Assignment.read(file).course != course.id:
            raise InputError(
                f"{file} belongs to another course. Name its --secret, or a new folder with -o."
            )
    files.write(secret_file, course)
    for file, own in targets.items():
        files.write(file, own)
    return len(targets)


def _enrolled(known: list[Member], listed: list[Member], renamed: Collection[str]) -> list[Member]:
    """One id has one seed, so two people under it would get each other's marks."""
    same_people = {each.casefold() for each in renamed}
    if unknown := same_people - {new.id.casefold() for new in listed}:
        raise InputError(f"--rename takes an id from the roster, and '{min(unknown)}' is none.")
    everyone = {old.id.casefold(): old for old in known}
    for new in listed:
        key = new.id.casefold()
        old = everyone.get(key, new)
        emails = {each.email.casefold() for each in (old, new) if each.email}
        if key not in same_people and (len(emails) > 1 or not old.is_called(new.name)):
            was, now = (f"{e.name} ({e.email})" if e.email else e.name for e in (old, new))
            raise InputError(
                f"The id '{new.id}' belongs to {was}, and this roster gives it to {now}. Another "
                f"class needs a --secret of its own. If they are one person, add --rename {new.id}."
            )
        kept = {"email": new.email or old.email, "is_renamed": old.is_renamed or key in same_people}
        everyone[key] = new.model_copy(update=kept)
    return list(everyone.values())
