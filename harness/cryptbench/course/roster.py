"""The instructor's class: its students, and the secret from which their seeds come."""

import hashlib
import hmac
import secrets
from pathlib import Path

from cryptbench.course import files
from cryptbench.course.assignment import Assignment, Student
from cryptbench.errors import InputError
from cryptbench.results.records import Record
from cryptbench.tabular import read_table


class Course(Record):
    format: int = files.FORMAT_VERSION
    secret: str
    students: list[Student] = []

    @classmethod
    def read(cls, file: Path) -> "Course":
        if not file.exists():
            raise InputError(f"{file} is missing. Name the file from `course issue` with --secret.")
        return files.read(file, cls, "a secret from `cryptbench course issue`")

    @property
    def id(self) -> str:
        return hashlib.sha256(self.secret.encode()).hexdigest()[:12]

    def assignment(self, student: Student) -> Assignment:
        seed = hmac.digest(self.secret.encode(), student.id.casefold().encode(), "sha256")
        return Assignment(course=self.id, student=student, seed=seed.hex())


def read_roster(file: Path) -> list[Student]:
    table = read_table(file, ["name"], ["id", "email"])
    found: dict[str, Student] = {}
    for row in table.rows:
        name = row.cells["name"]
        if not name:
            raise table.error(row, "this student has no name.")
        student = Student(id=row.cells["id"] or row.cells["email"] or name, name=name)
        if found.setdefault(student.id.casefold(), student) is not student:
            raise table.error(
                row, f"'{student.id}' is listed twice. Tell students apart in a column `id`."
            )
    return list(found.values())


def issue(students: list[Student], secret_file: Path, folder: Path) -> int:
    """Issuing again adds students, and leaves the others' seeds as they are."""
    if folder.resolve() in secret_file.resolve().parents:
        raise InputError(f"The secret would lie among the students' files in {folder}. Move one.")
    is_new = not secret_file.exists()
    earlier = Course(secret=secrets.token_hex(32)) if is_new else Course.read(secret_file)
    everyone = {student.id.casefold(): student for student in [*earlier.students, *students]}
    course = earlier.model_copy(update={"students": list(everyone.values())})

    assignments: dict[str, Assignment] = {}
    for own in map(course.assignment, course.students):
        stem = own.student.file_stem.lower()
        assignments[f"{stem}-{own.fingerprint[:6]}" if stem in assignments else stem] = own
    targets = {folder / f"{stem}.assignment.json": own for stem, own in assignments.items()}
    for file in targets:
        if file.exists() and Assignment.read(file).course != course.id:
            raise InputError(
                f"{file} belongs to another course. Name its --secret, or a new folder with -o."
            )
    files.write(secret_file, course, private=True)
    for file, own in targets.items():
        files.write(file, own)
    return len(targets)
