"""The instructor's class: its students, and the secret from which their seeds come."""

import hashlib
import hmac
import re
import secrets
from collections import defaultdict
from collections.abc import Collection
from datetime import datetime
from pathlib import Path

from pydantic import AwareDatetime

from cryptbench.course import files
from cryptbench.course.assignment import Assignment, Student, name_words
from cryptbench.course.class_list import Listed, id_key
from cryptbench.course.lesson import Lesson
from cryptbench.results.records import Record
from cryptbench.support.errors import InputError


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


def issue(roster: list[Listed], secret_file: Path, folder: Path, renamed: Collection[str]) -> int:
    """Issuing again adds students, and leaves the others' seeds as they are."""
    if folder.resolve() in secret_file.resolve().parents:
        raise InputError(f"The secret would lie among the students' files in {folder}. Move one.")
    is_new = not secret_file.exists()
    earlier = Course(secret=secrets.token_hex(32)) if is_new else Course.read(secret_file)
    students = _enrolled(earlier.students, roster, renamed)
    everyone = {each.id.casefold(): each for each in (*earlier.students, *students)}
    course = earlier.model_copy(update={"students": list(everyone.values())})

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


def _enrolled(known: list[Member], roster: list[Listed], renamed: Collection[str]) -> list[Member]:
    """The roster's students. Those who are known keep their id, from which their seed comes."""
    same_people = {id_key(each) for each in renamed}
    if unknown := same_people - {id_key(new.id) for new in roster}:
        raise InputError(f"--rename takes an id from the roster, and '{min(unknown)}' is none.")
    by_id = {old.id.casefold(): old for old in known}
    listed = {new.id.casefold() for new in roster}
    absent = defaultdict(list)  # by id, by email and by name
    for old in (old for key, old in by_id.items() if key not in listed):
        for clue in {id_key(old.id), old.email.casefold(), name_words(old.name)} - {""}:
            absent[clue].append(old)
    students: dict[str, Member] = {}
    for new in roster:
        is_confirmed = id_key(new.id) in same_people
        clues = (*_possible_ids(new), name_words(new.name))
        near = {o.id: o for clue in clues for o in absent[clue] if o.id not in students}
        same = by_id.get(new.id.casefold()) or _under_another_id(new, near.values(), is_confirmed)
        student = _updated(same, new, is_confirmed) if same else _newcomer(new)
        students[student.id] = student
    return list(students.values())


def _possible_ids(new: Listed) -> list[str]:
    return [id_key(text) for text in _as_once_read(new)]


def _as_once_read(new: Listed) -> list[str]:
    """Earlier releases chose other columns, and took each Windows code page for 1252."""
    garbled = [
        new.name.encode(page, "replace").decode("cp1252", "replace")
        for page in ("cp1250", "cp1251")
    ]
    return [text for text in (new.id, new.name, *new.cells, *garbled) if name_words(text)]


def _under_another_id(new: Listed, absent: Collection[Member], is_confirmed: bool) -> Member | None:
    """A second id would give one student two seeds."""
    for old in absent:
        is_vouched_for = is_confirmed and id_key(old.id) == id_key(new.id)
        if is_vouched_for or (id_key(old.id) in _possible_ids(new) and _has_name(new, old)):
            return old
    email = new.email.casefold()
    alike = [o for o in absent if o.is_called(new.name) or (email and email == o.email.casefold())]
    if not alike:
        return None
    if len(alike) == 1 and (is_confirmed or alike[0].is_called(alike[0].id)):
        return alike[0]
    raise InputError(
        f"{new.name} has the id '{new.id}' in this roster, and {alike[0].name} was issued with "
        f"'{alike[0].id}'. If they are one person, add --rename {new.id}. If not, list both."
    )


def _has_name(new: Listed, old: Member) -> bool:
    return any(map(old.is_called, (new.name, *_as_once_read(new))))


def _updated(old: Member, new: Listed, is_confirmed: bool) -> Member:
    """One id has one seed, so two people under it would get each other's marks."""
    emails = {each.email.casefold() for each in (old, new) if each.email}
    if not is_confirmed and (len(emails) > 1 or not _has_name(new, old)):
        was, now = (f"{e.name} ({e.email})" if e.email else e.name for e in (old, new))
        raise InputError(
            f"The id '{old.id}' belongs to {was}, and this roster gives it to {now}. Another "
            f"class needs a --secret of its own. If they are one person, add --rename {new.id}."
        )
    is_renamed = old.is_renamed or is_confirmed or not old.is_called(new.name)
    return Member(id=old.id, name=new.name, email=new.email or old.email, is_renamed=is_renamed)


def _newcomer(new: Listed) -> Member:
    if re.fullmatch(r"\d([.,]\d+)?[eE]\+\d+", new.id):
        raise InputError(
            f"A spreadsheet has rounded the id of {new.name} to {new.id}. "
            "Export the roster again, and keep the ids as text."
        )
    return Member(id=new.id, name=new.name, email=new.email)
